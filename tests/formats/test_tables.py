import io
import os
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

from cladeconf.errors import InputError
from cladeconf.formats.tables import looks_like_distances, read_table

VALUES = np.array([[1.5, -2.25, 3], [4.5, np.nan, 6.5], [0.25, 8.5, 9.75], [7.5, 1.25, 2.5]])
BODY = "{}1.5,-2.25,3\n{}4.5,NA,6.5\n{}0.25,8.5,9.75\n{}7.5,1.25,2.5\n"
GENES, ODD, ABC = ("p53", "myc", "ras", "myc"), ("007", "NA", "1e5", "8"), ("a", "b", "c")
ROWS, COLUMNS, YEARS = ("1", "2", "3", "4"), ("1", "2", "3"), ("2001", "2002", "2005")


def body(names=None):
    return BODY.format(*([f"{name}," for name in names] if names else [""] * 4))


CSV = "gene,a,b,c\n" + body(GENES)
SPACED = tuple(f"day {n} rep 1" for n in ROWS)
LAYOUTS = {
    "csv": (CSV, GENES, ABC),
    "tsv": (("x,a,b,c\n" + body(SPACED)).replace(",", "\t"), SPACED, ABC),
    "blanks in names": ("x,a,b,c\n" + body(SPACED), SPACED, ABC),
    "blanks": (CSV.replace(",", "  "), GENES, ABC),
    "padded": (CSV.replace(",", ", "), GENES, ABC),
    "padded, no names": (("a,b,c\n" + body()).replace(",", ", "), ROWS, ABC),
    "semicolons": (CSV.replace(",", ";").replace(".", ","), GENES, ABC),
    "blanks, commas": (("a,b,c\n" + body()).replace(",", " ").replace(".", ","), ROWS, ABC),
    "short header": ("a,b,c\n" + body(ODD), ODD, ABC),
    "r table": ('"a" "b b" "c"\n' + body(ODD).replace(",", " "), ODD, ("a", "b b", "c")),
    "empty corner": ('"","a,1","b\n2",NA\n' + body(ODD), ODD, ("a,1", "b\n2", "NA")),
    "no names": ("a,b,c\n" + body(), ROWS, ABC),
    "no header": (body(GENES), GENES, COLUMNS),
    "bare": (body(), ROWS, COLUMNS),
    "empty columns": (CSV.replace("\n", ",,\n"), GENES, ABC),
    "margin": ("," + CSV.replace("\n", "\n,"), GENES, ABC),
    "rows end in commas": ("a,b,c\n" + body().replace("\n", ",\n"), ROWS, ABC),
    "padded title": ("Table 1,,,\n,,,\nMade by,me,,\n" + CSV, GENES, ABC),
    "years": ("2001,2002,2005\n" + body(), ROWS, YEARS),
    "years and names": ("country,2001,2002,2005\n" + body(GENES), GENES, YEARS),
    "numbers and corner": (",0.5,1,1e5\n" + body(GENES), GENES, ("0.5", "1", "1e5")),
    "quoted numbers": ('"0.5","1","2"\n' + body(), ROWS, ("0.5", "1", "2")),
    "id": ("ID,a,b,c\n" + body(ODD), ODD, ABC),
    "counter": ("k,a,b,c\n" + body("0123"), tuple("0123"), ABC),
    **{f"missing {m}": (CSV.replace("NA", m), GENES, ABC) for m in ("", "nan", "N/A", "#N/A")},
}


def check(table, rows, columns):
    np.testing.assert_array_equal(table.values, VALUES)
    assert (table.row_names, table.column_names) == (rows, columns)


@pytest.mark.parametrize(("text", "rows", "columns"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(write, resave, text, rows, columns):
    if "b\n2" in text:
        resave = str  # Blank lines would go inside the name.
    table = read_table(write(resave(text)))
    check(table, rows, columns)
    assert table.set_aside == ()


@pytest.mark.parametrize(
    ("text", "shape", "note"),
    [
        ("id,a,b,c\n" + body("9753"), (4, 3), "'id', was read as row names"),
        ("k,a,b,c\n" + body(ROWS), (4, 3), "counts the rows"),
        ("k,a,b,c\n" + body("1358"), (4, 4), "identifiers: column 'k'"),
        ("2001,2002\n3,4\n5,1\n", (2, 2), "line 1 were read as column names"),
        ("7,2\n3,4\n5,1\n", (3, 2), "line 1 was read as data"),
        ("a,b\n" + body(), (4, 2), "the header gives it no name"),
        ("Results\n" + CSV, (4, 3), "Line 1 was skipped as a title"),
        (CSV + "Total,1,2,3\n", (5, 3), "summary: row 'Total'"),
        ("g,a,b\nx,,\ny,1,2\nz,3,4\n", (3, 2), "no values: row 'x'"),
    ],
)
def test_assumptions_are_noted(write, text, shape, note):
    table = read_table(write(text))
    assert table.values.shape == shape
    assert note in " ".join(table.notes)


def test_text_and_identifiers_are_set_aside(write):
    table = read_table(write("a,gene,entrez_id,b,kind\n1.5,x,71,2,up\n2.5,y,12,4,up\n"))
    assert table.values.tolist() == [[1.5, 2], [2.5, 4]]
    assert (table.row_names, table.set_aside) == (("x", "y"), ("entrez_id", "kind"))


def test_columns_that_start_late(write):
    table = read_table(write("a,b,note\n" + "1.5,,\n" * 50 + "2.5,3.5,odd\n"))
    assert table.values[-1].tolist() == [2.5, 3.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b,c\n", "no rows of numbers"),
        ("a,b\nx,y\nz,w\n", "no column holds numbers"),
        (CSV.replace("8.5", "<0.1"), r"line 4 \('ras'\), column 'b': '<0.1'"),
        (CSV.replace("8.5", "high"), "line 4.*column 'b': 'high'"),
        (CSV.replace("8.5", "-Inf"), "line 4.*'-Inf' is not a finite"),
        (CSV.replace("8.5", "1e999"), "'1e999' is not a finite"),
        (CSV.replace("8.5", "1_0"), "'1_0'"),
        ("a,b\n1.5,2\nx,3\n2.5,4\n", "line 3, column 'a': 'x'"),
        ("a,b\n1.5,ND\n2.5,ND\n3.5,4\n", "line 2, column 'b': 'ND'"),
        ("a,b\n5%,1\n6%,2\n", "line 2, column 'a': '5%'"),
        (body().replace("-2.25", "x"), "line 1, column 2: 'x'"),
        (CSV.replace("8.5", '"1,234.5"'), "line 4.*separator of thousands"),
        (CSV.replace("8.5", '"1,234"'), "line 4.*column 'b'.*both points and commas"),
        ("a\tb\n12\t1,234\n15\t987\n", "line 2, column 'b': '1,234' is ambiguous"),
        ("a;b\n12;1.234\n15;987\n", "'1.234' is ambiguous"),
        (CSV.replace("8.5,", ""), "line 4: .* has 3 cells, but line 2 has 4"),
        ("a,b\n" + body(GENES), "line 1: the header has 2 cells"),
        ("a,b,c,\n" + body(GENES), "column 4 holds numbers but has no name"),
        ("gene a b\nw 5 6\nx ND high\ny 1 2\nz 3 4\n", "line 3.*column 'a': 'ND'"),
        (CSV + CSV, "line 6.*'a' is not"),
        (CSV.replace("ras", '"ras'), "line 4: a quote never ends"),
        ("4\na\nb 1\nc 2 3\nd 4 5 6\n", "looks like a distance matrix"),
        (",a,b,c\na,0\nb,1,0\nc,2,3,0\n", "looks like a distance matrix"),
        (b"PK\x03\x04 cut short", "not a readable workbook"),
    ],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(InputError, match=f"input.txt: .*{message}"):
        read_table(write(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n", True),
        ("3\na 0 1 2\nb 1 0 3\nc 2 3 0\n", True),
        ("0,1,2\n1,0,3\n2,3,0\n", True),
        ("1,.5,-.2\n.5,1,.3\n-.2,.3,1\n", True),
        (",a,b,c\na,0,,\nb,1,0,\nc,2,3,0\n", True),
        (",a,b,c\na,,,\nb,1,,\nc,2,3,\n", True),
        ("0,0,0\n4,0,0\n2,3,0\n", True),
        ("0,1,2\n5,0,3\n2,3,0\n", False),
        ("4,1,2\n1,5,3\n2,3,6\n", False),
        (CSV, False),
    ],
)
def test_distance_matrices(write, text, expected):
    assert looks_like_distances(read_table(write(text))) is expected


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def test_workbook(write):
    cells = np.where(np.isnan(VALUES), "#N/A", VALUES.astype(object))
    rows = [[name, *row] for name, row in zip(("007", "NA", "1e5", 8), cells, strict=True)]
    table = read_table(
        write(workbook(data=[["Title"], [], [None, 2001, 2002, 2005], *rows], z=rows))
    )
    check(table, ODD, YEARS)
    assert table.notes[0] == "Sheet 'data' was read, and not 'z'."
    with pytest.raises(InputError, match="sheet 's': row 4, column 'b': '#DIV/0!'"):
        read_table(write(workbook(s=[[], ["a", "b"], [5, 2], [3, "#DIV/0!"]])))


@pytest.mark.parametrize(
    "content", [CSV.encode(), workbook(s=[ABC, *VALUES[[0, 2]].tolist()])], ids=["text", "xlsx"]
)
def test_pipe(content):
    reading, writing = os.pipe()
    os.write(writing, content)
    os.close(writing)
    assert read_table(f"/dev/fd/{reading}").column_names == ABC
    os.close(reading)


def test_text_files_need_no_pandas(write):
    code = (
        "import sys; from cladeconf.formats.tables import read_table; "
        "read_table(sys.argv[1]); assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, write(CSV)], check=True)


FRAME = pd.DataFrame(VALUES, columns=ABC)


@pytest.mark.parametrize(
    ("obj", "rows", "columns"),
    [
        (VALUES, ROWS, COLUMNS),
        (VALUES.tolist(), ROWS, COLUMNS),
        (np.ma.masked_equal(np.nan_to_num(VALUES, nan=99), 99), ROWS, COLUMNS),
        (FRAME.astype("Float64"), ROWS, ABC),
        (FRAME.astype(object), ROWS, ABC),
        (FRAME.set_axis(ODD), ODD, ABC),
        (FRAME.set_axis([9, 7, 5, 3]), tuple("9753"), ABC),
        (FRAME.reset_index(), tuple("0123"), ABC),
        (FRAME.assign(gene=GENES).set_axis([9, 7, 5, 3]), GENES, ABC),
        ({"gene": GENES, **FRAME.to_dict("list")}, GENES, ABC),
    ],
)
def test_objects(obj, rows, columns):
    check(read_table(obj), rows, columns)


def test_arrays_keep_every_column():
    assert read_table([[1, 5], [2, 3], [3, 9]]).values.shape == (3, 2)


@pytest.mark.parametrize(
    ("obj", "message"),
    [
        ([1, 2], "shape"),
        ([[1, 2], [3]], "equal length"),
        ({}, "empty"),
        ({"a": [1, 2], "b": [1]}, "same length"),
        (VALUES * 1j, "complex"),
        ({"a": [5, 2], "b": [1, np.inf]}, "row 2, column 'b': inf"),
        ({"a": [5, 2, 4], "b": [1, "<2", 3]}, "row 2, column 'b': '<2'"),
    ],
)
def test_unusable_objects(obj, message):
    with pytest.raises(InputError, match=f"the table: .*{message}"):
        read_table(obj)


@pytest.mark.parametrize(
    ("name", "shape"),
    [("lung", (916, 73)), ("boston", (506, 14)), ("dune", (20, 30)), ("cholost", (164, 2))],
)
def test_real_tables(shared, name, shape):
    path = shared / "data" / "tables" / f"{name}.csv"
    table = read_table(path)
    expected = pd.read_csv(path).iloc[:, -shape[1] :]
    assert (table.values.shape, table.notes, table.set_aside) == (shape, (), ())
    assert table.column_names == tuple(expected.columns)
    np.testing.assert_allclose(table.values, expected, rtol=1e-14)
