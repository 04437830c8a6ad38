import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from cladeconf.errors import InputError
from cladeconf.formats.sitelh import read_site_likelihoods, site_likelihoods_from_object

VALUES = np.array([[-1.25, -1.25, -2.75, -3.25], [-1.75, -1.75, -2.25, -4.25]])
A, B = "-1.25 -1.25 -2.75 -3.25", "-1.75 -1.75 -2.25 -4.25"
PUZZLE = f"2 4\nTree1 {A}\nTree2 {B}\n"
PAML = (
    "  2 4 3\n\n 1\n\n 1 2 -1.25 0.28 1.1 AAA\n 2 1 -2.75 0.06 0.2 AAC\n 3 1 -3.25 0.04 0.1 ACG\n"
    "\n 2\n\n 1 2 -1.75 0.17 0.7 AAA\n 2 1 -2.25 0.10 0.4 AAC\n 3 1 -4.25 0.01 0.1 ACG\n"
)
OLD_PAML = "".join(
    " ".join(words[:3] + words[4:]) + "\n" for words in map(str.split, PAML.splitlines())
)
PAUP_HEADER = "Tree\t-lnL\tSite\t-lnL\n"
PAUP_A, PAUP_B = ("".join(f"\t\t{i}\t{-v}\n" for i, v in enumerate(row, 1)) for row in VALUES)
PAUP = f"{PAUP_HEADER}1\t8.5\t-\t-\n{PAUP_A}2\t10.0\t-\t-\n{PAUP_B}"
NUMBERED, NAMED = ("1", "2"), ("ml", "alt")


def tall(header, row):
    return header + "".join(row.format(i=i, a=a, b=b) for i, (a, b) in enumerate(VALUES.T, 1))


def phyml(likelihoods):
    rows = "".join(f"{i} {p:g} 256 {i} 0.5 2\n" for i, p in enumerate(likelihoods, 1))
    return f"Note : P(D|M) is ...\n\nSite P(D|M) Scaler Pattern Posterior mean States\n{rows}"


LAYOUTS = {
    "iqtree": (PUZZLE, ("Tree1", "Tree2")),
    "raxml": (f"  2  4\ntr1\t{A} \ntr2\t{B} \n", ("tr1", "tr2")),
    "wrapped": (f"2 4\nml -1.25 -1.25\n -2.75\n-3.25\nalt\n{B}\n", NAMED),
    "joined rows": (f"2 4\nSite_Lh {A}\nSite_Lh {B}\n", NUMBERED),
    "numbered rows": (f"2 4\n7 {A}\n9 {B}\n", ("7", "9")),
    "consel": (f"#!MAT:\n2 4\n# row: 0\n-1.25 -1.25\n-2.75 -3.25\n# row: 1\n{B}\n", NUMBERED),
    "bare consel": (f"2 4\n{A}\n{B}\n", NUMBERED),
    "paml": (PAML, NUMBERED),
    "old paml": (OLD_PAML, NUMBERED),
    "paup": (PAUP, NUMBERED),
    "paup as csv": (PAUP.replace("\t", ","), NUMBERED),
    "paup with decimal commas": (PAUP.replace("\t", ";").replace(".", ","), NUMBERED),
    "paup, totals last": (f"{PAUP_HEADER}{PAUP_A}1\t8.5\n{PAUP_HEADER}{PAUP_B}2\t10\n", NUMBERED),
    "wide": (f"{A}\n{B}\n", NUMBERED),
    "wide, named": (f"ml {A}\nalt {B}\n", NAMED),
    "wide, header": (f"tree 1 2 3 4\nml {A}\nalt {B}\n".replace(" ", ","), NAMED),
    "tall": (tall("", "{a}\t{b}\n"), NUMBERED),
    "site column": (tall("Site,ml,alt\n", "{i},{a},{b}\n"), NAMED),
    "site column last": (tall("ml,alt,pos\n", "{a},{b},{i}\n"), NAMED),
    "site column, no header": (tall("", "{i}.0e+00 {a} {b}\n"), NUMBERED),
    "gene column": (tall("site,gene,ml,alt\n", "{i},cox1,{a},{b}\n"), NAMED),
    "pandas": (tall(",ml,alt\n", "{i},{a},{b}\n"), NAMED),
    "numbered header": (tall("1 2\n", "{a} {b}\n"), NUMBERED),
    "r table": (tall('"ml" "a b"\n', '"{i}" {a} {b}\n'), ("ml", "a b")),
    "r csv": (tall('"","ml","a,b"\n', '"{i}",{a},{b}\n'), ("ml", "a,b")),
    "decimal commas": (tall("ml;alt;\n;;\n", "{a};{b};\n").replace(".", ","), NAMED),
    "quoted commas": (tall("ml,alt\n", '"{a}","{b}"\n').replace(".", ","), NAMED),
    "blanks and commas": (tall("ml alt\n", "{a} {b}\n").replace(".", ","), NAMED),
}


@pytest.mark.parametrize(("text", "names"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(write, resave, text, names):
    result = read_site_likelihoods([write(resave(text))])
    np.testing.assert_array_equal(result.values, VALUES)
    assert result.names == names
    assert result.in_site_order == (text not in (PAML, OLD_PAML))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"2 4\nTree1 {A}\n", "2 trees, but there are 1"),
        (f"1000000000 1000000000\nTree1 {A}\n", "line 1: .* over the limit"),
        (f"2 4\nTree1 -1 -2\nTree2 {B}\n", "line 2: tree 1 has 2 values"),
        (f"2 4\nTree1 {A} -1\nTree2 {B}\n", "line 2: tree 1 has 5 values"),
        (f"#!MAT:\n2 4\n-1 -2 -3\n{B} -4\n", "line 3: tree 1 has 3 values"),
        (PUZZLE + PUZZLE, "line 4: .* follows the 2 trees"),
        (PUZZLE[:-2], "line 3: the last number, -4.2,"),
        (PUZZLE.replace("-2.25", "-nan"), "line 3: '-nan' is not a finite"),
        (PUZZLE.replace("-2.25", "-inf"), "line 3: '-inf' is not a finite"),
        (PUZZLE.replace("-", ""), "minus lnL"),
        ("2 3\na 1e-30 1e-20 1e-9\nb 1e-31 1e-21 1e-9\n", "plain likelihoods"),
        (PUZZLE.replace("-2.25", "2.25"), "Tree2 has 2.25 at site 3"),
        (f"2 4\na {A}\nb 0 0 0 0\n", "All its values are 0"),
        ("2 2\nTree1 -7864.8 -915.8\nTree2 -7865.8 -916.8\n", "partlh"),
        ("# By category\nSite\tLnL\tLnLW_1\tLnLW_2\n1\t-2.1\t-3.1\t-2.5\n", "-wslr"),
        ("Site\tp1\tp2\n1\t0.2\t0.8\n", "siteprob"),
        ("((a,b),c);\n", "trees or sequences"),
        (PAML[:-28], "tree 2 of 2 has 2 of 3 patterns"),
        (PAML[:-16], "line 13: .* not pattern 3"),
        (PAML.replace("2 4 3", "2 5 3"), "sum to 4"),
        (PAML + PAML, "follows the 2 trees"),
        (PAUP.replace("10.0", "11.0"), "tree 2 sum to 10.0000, but its total is 11"),
        (PAUP[:-9], "the 3 sites of tree 2"),
        ("Tree\t-lnL\n1\t8.5\n", "sitelikes=yes"),
        (phyml([0.1, 0]), "site 2 is 0: it has underflowed"),
        (phyml([0.1, 0.25])[:-15], "2 columns, not 6"),
        (phyml([0.1]) * 2, "site 2 belongs here"),
        ("-1.5,-2.5\n-2.5,-3.5\n", "unclear whether"),
        (tall("", "{a},{b}\n") + "-1.5\n", "line 5: .* has 1 cells"),
        (tall("a,b\nNA,-1.5\n", "{a},{b}\n"), "line 2: 'NA'"),
        (tall("a,b\n", "NA,{b}\n"), "line 2: 'NA'"),
        (tall("a,b\n", ",{b}\n"), "line 2: an empty cell"),
        (tall("site,a,b\n0,,\n", "{i},{a},{b}\n"), "the first row has 1"),
        (tall("site,a,b\ns0,,\n", "s{i},{a},{b}\n"), "line 2: .* holds no log-likelihoods"),
        (tall("a,a\n", "{a},{b}\n"), "'a' are repeated"),
        (tall("a,b,c\n", "{a},{b}\n"), "header has 3 cells"),
        (tall("a,b,note\n", "{a},{b},ok\n"), "'ok' is not a number"),
        (tall("count,a,b\n", "2,{a},{b}\n"), "'count' holds neither"),
        (tall("tree,site,lnl\n", "a,{i},{a}\n") + tall("", "b,{i},{b}\n"), "'site' holds neither"),
        (tall("site,a,b\n", "{i},{a},{b}\n") + "Total,-8.5,-10\n", "line 6: 'Total'"),
        (tall("a,b,Delta\n", "{a},{b},-0.5\n"), "'Delta' is a summary"),
        ("-1.5,-2.5\n" * 10 + "-15,-25\n", "sum of its others"),
        (tall("a;b\n", "{a};{b}\n") + "-1,234;-1,5\n", "both points and commas"),
    ],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(InputError, match=f"input.txt: .*{message}"):
        read_site_likelihoods([write(text)])


@pytest.mark.parametrize("text", [PUZZLE, PAML, PAUP, LAYOUTS["consel"][0]])
def test_no_truncation_is_misread(write, text):
    for length in range(len(text)):
        try:
            values = read_site_likelihoods([write(text[:length])]).values
        except InputError:
            continue
        # Only PAUP*'s file, having no count, can lose whole trees unnoticed.
        np.testing.assert_array_equal(values, VALUES[: len(values)] if text is PAUP else VALUES)


def test_all_gap_sites(write):
    values = read_site_likelihoods([write("0,0\n1e-9,-0\n-1.5,-2.5\n")]).values
    assert values.tolist() == [[0, 1e-9, -1.5], [0, 0, -2.5]]


def test_labels_overrule_the_longer_axis(write):
    result = read_site_likelihoods([write(tall("tree,a,b\n", "h{i},{a},{b}\n"))])
    assert result.names == ("h1", "h2", "h3", "h4")
    with pytest.raises(InputError, match="unclear"):
        read_site_likelihoods([write(tall("", "h{i},{a},{b}\n"))])


def test_large_tables_keep_every_value(write):
    values = -np.random.default_rng(1).exponential(size=(3, 15_000))
    for frame in (pd.DataFrame(values), pd.DataFrame(values.T)):
        np.testing.assert_array_equal(read_site_likelihoods([write(frame.to_csv())]).values, values)


def test_consel_matrix_sorted_by_pattern_has_no_site_order(write):
    row = np.repeat(-np.arange(1.5, 30), 3)
    for values, in_order in ((row, False), (np.random.default_rng(1).permutation(row), True)):
        path = write(f"#!MAT:\n1 {len(row)}\n{' '.join(map(str, values))}\n")
        assert read_site_likelihoods([path]).in_site_order == in_order


def test_phyml_files_are_stacked_and_named_by_stem(write, resave):
    paths = [write(resave(phyml(np.exp(VALUES[i]))), f"{NAMED[i]}.txt") for i in (0, 1)]
    result = read_site_likelihoods(paths)
    np.testing.assert_allclose(result.values, VALUES, atol=1e-5)
    assert (result.names, result.source) == (NAMED, "PhyML")


def test_stacked_names_are_distinct(write):
    a, b, lnf = write(PUZZLE, "a.sitelh"), write(PUZZLE, "b.sitelh"), write(PAML, "lnf")
    assert read_site_likelihoods([a, b]).names == ("a:Tree1", "a:Tree2", "b:Tree1", "b:Tree2")
    assert len(set(read_site_likelihoods([a, a]).names)) == 4
    assert read_site_likelihoods([lnf, write(OLD_PAML)]).names == ("1", "2", "3", "4")


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("1 3\na -1 -2 -3\n", "3 sites, but .* has 4"),
        (PUZZLE, "PAML's patterns"),
        (PAML.replace("ACG", "ACT"), "patterns are not those"),
    ],
)
def test_files_that_cannot_be_stacked(write, other, message):
    with pytest.raises(InputError, match=message):
        read_site_likelihoods([write(PAML, "lnf"), write(other)])


def test_reading_imports_no_heavy_library(write):
    code = (
        "import sys; from cladeconf.formats.sitelh import read_site_likelihoods as read; "
        "read(sys.argv[1:]); assert not {'pandas', 'scipy', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, write(PUZZLE)], check=True)


@pytest.mark.parametrize(
    ("obj", "names"),
    [
        (VALUES.tolist(), NUMBERED),
        (VALUES.T, NUMBERED),
        (np.column_stack([[1, 2, 3, 4], VALUES.T]), NUMBERED),
        (dict(zip(NAMED, VALUES, strict=True)), NAMED),
        (pd.DataFrame(VALUES), NUMBERED),
        (pd.DataFrame(VALUES, index=NAMED), NAMED),
        (pd.DataFrame(VALUES, index=NAMED).reset_index(), NAMED),
        (pd.DataFrame(VALUES.T, columns=NAMED).reset_index(), NAMED),
    ],
)
def test_objects(obj, names):
    result = site_likelihoods_from_object(obj)
    np.testing.assert_array_equal(result.values, VALUES)
    assert result.names == names


@pytest.mark.parametrize("values", [VALUES, VALUES.T, np.array([[1.0, 2, 0], [2, 1, 3]])])
def test_arrays_are_kept_whole_and_not_copied(values):
    result = site_likelihoods_from_object(values)
    assert result.values.size == values.size
    assert np.shares_memory(result.values, values)


@pytest.mark.parametrize(
    ("obj", "message"),
    [
        (-np.ones((3, 3)), "unclear"),
        ([-1.0, -2.0], "shape"),
        ({}, "shape"),
        ({"a": [-1, -2], "b": [-1]}, "not a matrix"),
        ({"a": [-1, -2], "b": [-1, np.nan]}, "tree b has nan at site 2"),
        (np.ma.masked_less(VALUES, -4), "masked"),
    ],
)
def test_unusable_objects(obj, message):
    with pytest.raises(InputError, match=message):
        site_likelihoods_from_object(obj)
