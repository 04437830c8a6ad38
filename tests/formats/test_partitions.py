import pytest

from cladeconf.errors import InputError
from cladeconf.formats.partitions import read_partitions

CHARSETS = "charset a = 1-6\\3 2 - 6 \\ 3;\nCHARSET b=3 6 [third];\ncharset c = 7-.;\n"


def sets(commands):
    return f"#NEXUS\nbegin sets;\n{commands}\nend;\n"


FILES = {
    "raxml": "DNA, a = 1-6\\3, 2-6\\3\nDNA, b = 3, 6\nWAG, c = 7-9\n",
    "raxml-ng": "GTR{1/2/3}+G, a=1-6/3,2-6/3\n# note\nJC+I, b=3-6/3\nHKY, c=7-9\n",
    "charsets": sets(CHARSETS),
    "references": sets(
        "charset x=1-2; charset 'y z'=4 5; charset a=X 'y z'; charset b=3 6; charset c=7-9;"
        "charpartition p = 1:a, 2:b, 3:c;"
    ),
    "iqtree": sets(CHARSETS + "charpartition m = GTR{1,2}+G: c{0.5}, HKY:a, HKY:b;"),
    "iqtree with a file": sets(CHARSETS.replace("=", "= x.phy: DNA, ")),
    "ranges": sets("charpartition p = a: 1 2 4 5, b: 3-6\\3, c: 7-9;"),
    "starred": sets(CHARSETS + "charpartition one = x: all; charpartition * p = 1:a, 2:b, 3:c;"),
    "mrbayes": "#NEXUS\nbegin data; matrix\n'x;y' ACGTACGTA\n; end;\nbegin mrbayes;\n"
    f"{CHARSETS}partition p = 3: a, b, c; partition q = 2: a b, c; set partition=p; end;\n",
}


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_dialects(write, resave, text):
    partitions = read_partitions(write(resave(text)), 9)
    assert partitions.names == ("a", "b", "c")
    assert partitions.gene_of_site.tolist() == [0, 0, 1, 0, 0, 1, 2, 2, 2]


def test_charsets_need_no_block(write):
    assert read_partitions(write(CHARSETS), 9).names == ("a", "b", "c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (sets(CHARSETS + "charset d = 1-2;"), "line 6, gene d: it overlaps a at sites 1-2"),
        ("DNA, a = 1-10\n", "gene a: 1-10 runs past the last site, 9"),
        ("DNA, a = 0-9\n", "not a range"),
        ("DNA, a = 9-1\n", "not a range"),
        ("DNA, a = 1-9\\0\n", "not a range"),
        ("DNA, a = 1-9\nDNA, b =\n", "gene b: it has no sites"),
        ("DNA, a = 1-3\nDNA, a = 4-9\n", "used twice"),
        ("DNA, a = 1-9\nDNA, b", "line 2: .* not a gene"),
        (sets("charset a = b; charset b = a;"), "neither a range nor another charset"),
        (sets("charset a = 1-3; charset A = 4-9;"), "defined twice"),
        (sets("charset a = x.phy: 1-3; charset b = y.phy: 4-9;"), "different alignment files"),
        (sets("charpartition p = a: all; charpartition q = b: all;"), "several partitions"),
        (sets("charset a (vector) = 1111;"), "a 0 or 1 for each of the 9 sites"),
        ("#NEXUS\nbegin sets; charset a = 1-9", "cut short"),
        (sets("charset a = 1-.; exset * x = 2;"), "line 3 excludes sites"),
    ],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(InputError, match=f"input.txt: .*{message}"):
        read_partitions(write(text), 9)
