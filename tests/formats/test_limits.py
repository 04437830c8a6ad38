import gzip
import io
import os
import subprocess
import sys
import zipfile

import openpyxl
import pytest
from click.testing import CliRunner

import cladeconf
from cladeconf import options
from cladeconf.cli.main import main
from cladeconf.errors import InputError
from cladeconf.execution import memory
from cladeconf.formats import bounded
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.partitions import read_partitions
from cladeconf.formats.tables import read_table
from cladeconf.formats.text import open_text

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
from cladeconf.cli.main import main
for command in sys.argv[1:]:
    try:
        main(command.split())
    except SystemExit as end:
        print(end.code)
"""


def gzip_bomb(unit):
    """Return about 10 GB of text."""
    return gzip.compress(unit * (2**22 // len(unit))) * 2500


def workbook(far_cell="B2", padding=0):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active[far_cell] = 1
    book.save(content)
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * padding)
    return content.getvalue()


@linux_only
def test_huge_claims_are_refused_within_2_gb(write, tmp_path):
    nexus = "#NEXUS\nbegin data; dimensions ntax=1000000000 nchar=4; matrix\na ACGT\n;end;"
    cases = [
        ("support", "1000000000 1000000000\na ACGT\n", "announces 1000000000 sequences"),
        ("support", nexus, "announces 1000000000 sequences"),
        ("test", "1 999999999 1\n1\n1 999999999 -1.5 0.1 A\n", "over the limit"),
        ("test --replicates 1000000000000000", "", "give a whole number"),
        ("support", gzip_bomb(b"A"), "expand over"),
        ("test", gzip_bomb(b"-1.5,-2.5\n"), "expand over"),
        ("consensus", gzip_bomb(b"((a,b),(c,d));\n"), "expand over"),
        ("report", gzip_bomb(b"\n"), "line breaks in a row"),
        ("consensus", "(" * 10**6 + "a,b,c,d" + ")" * 10**6 + ";", "pairs of brackets"),
        ("report", "[" * 10**6, "not a whole result.json"),
        ("cluster", workbook("XFD1048576"), "stray cells"),
        ("cluster", workbook(padding=2**25), "unpacks to"),
    ]
    commands = [f"{case[0]} {write(case[1], str(n)).name}" for n, case in enumerate(cases)]
    run = subprocess.run(
        [sys.executable, "-c", CAPPED, *commands],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        check=True,
    )
    assert run.stdout.split() == ["2"] * len(cases)
    for line, (_, _, cause) in zip(run.stderr.splitlines(), cases, strict=True):
        assert cause in line


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_across_chunks(write, monkeypatch, pack, end):
    monkeypatch.setattr(bounded, "_CHUNK", 7)
    monkeypatch.setattr(bounded, "is_bomb", lambda *_: False)
    monkeypatch.setattr(options, "MAX_LINE_BYTES", 30)
    lines = ["é" * length + "\n" for length in range(1, 15)]
    with open_text(write(pack("".join(lines).replace("\n", end).encode()))) as text:
        assert list(text) == lines
    with pytest.raises(InputError, match="a line has over 30"):
        read_table(write(pack(b"1," * 30)))


def test_a_header_is_sought_only_near_the_top(write):
    with pytest.raises(InputError, match="starts no known format"):
        read_alignment(write("title\n" * options.MAX_TITLE_LINES + ">a\nACGT\n"))


def test_charsets_that_double_or_nest_without_end(write):
    def doubling(depth):
        charsets = "".join(f"charset s{n + 1} = s{n} s{n};" for n in range(depth))
        return write(f"charset s0 = 1-9; {charsets} charpartition p = x: s{depth};")

    assert read_partitions(doubling(80), 9).gene_of_site.tolist() == [0] * 9
    with pytest.raises(InputError, match="neither a range nor another charset"):
        read_partitions(doubling(2000), 9)


def test_running_out_of_memory_is_one_message(write, monkeypatch):
    def exhaust(*_, **__):
        raise MemoryError

    with pytest.raises(InputError, match="does not fit in memory"), open_text(write("a")):
        exhaust()
    monkeypatch.setattr(cladeconf, "consensus", exhaust)
    run = CliRunner().invoke(main, ["consensus", "trees"])
    assert run.exit_code == 2
    assert "ran out of memory" in run.stderr


@linux_only
def test_the_process_limit_counts_as_the_memory(monkeypatch):
    monkeypatch.setattr("resource.getrlimit", lambda _: (10**6, 10**6))
    assert memory.installed_bytes() == 10**6
