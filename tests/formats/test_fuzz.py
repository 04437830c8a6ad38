"""Whatever is done to a file, a reader gives a result or an InputError."""

import random

import pytest

from cladeconf.analyses.inputs.groups import named_groups
from cladeconf.data.splits import TaxonSet
from cladeconf.errors import InputError
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.partitions import read_linked_genes, read_partitions
from cladeconf.formats.sitelh import read_site_likelihoods
from cladeconf.formats.substitution import parse_model
from cladeconf.formats.tables import read_table
from cladeconf.formats.trees import read_trees

READERS = {
    "alignment": read_alignment,
    "groups": lambda path: named_groups(path, TaxonSet("abcde")),
    "model": lambda path: parse_model(path.read_text("utf-8"), "dna"),
    "partitions": lambda path: read_partitions(path, 9),
    "linked": read_linked_genes,
    "sample": lambda path: read_trees(path, []),
    "sitelh": read_site_likelihoods,
    "table": read_table,
    "trees": read_trees,
}
SEEDS = [
    ("alignment", ">a x\nACGT\nAC\n>b\nAC-TRN\n"),
    ("alignment", "2 8 GI\nG 2 4 4\na  ACGT\nb  AC.T\n\nACGT\nAC-T\n// note\n"),
    ("alignment", "CLUSTAL\n\na ACGT 4\nb AC-T 3\n  ** *\n"),
    (
        "alignment",
        "#NEXUS\nbegin data; dimensions ntax=2 nchar=4; format datatype=mixed(standard:1-2,dna:3-4)"
        ";matrix\n'a b' 0{01}AC\nb 11(AG)T\n;end;begin paup; charset x=1-2\\2; exset * e = x;"
        "wtset * w = 1: all; include 1; end;",
    ),
    (
        "alignment",
        "#mega\n!Title t;\n!Format DataType=DNA NSeqs=2 NSites=4 identical=.;\n"
        "#a_{g} AC [2]\n#b .T\n\n#a GT\n#b .-\n",
    ),
    (
        "alignment",
        "xread 't'\n4 2\n&[num]\na 0[01]\nb 11\n&[dna]\na AC\n;\nccode -[/1 0.3;\nproc/;",
    ),
    ("linked", "#nexus\nbegin sets; charset a = x.fa:DNA, 1-4; charset b = 'y z.fa': *; end;"),
    ("partitions", "begin sets; charpartition p = a: 1-3, b: remainder;"),
    ("table", "#1.3\n2\t2\t1\t1\nid\tkind\ta\tb\nsex\tna\tM\tF\nx\tu\t1\t2\ny\tv\t3\t5\n"),
    (
        "table",
        '!Series_title\t"t"\n"ID_REF"\t"a"\t"b"\n1\t2\t3\n2\t4\t9\n!series_matrix_table_end\n',
    ),
    ("table", "group,x,x\ngene,a,b,note\ng,1,2\nh,3,4,odd\n__ambiguous,5,6\nTotal,4,6\n"),
    ("trees", "tread 'of x'\n(a (b (c d )=9 ))*\n(a (c (b d )));\nproc-;\n"),
    ("sample", "#NEXUS\nbegin trees; tree a = (a,b,(c,d));\ntree b [&lnP=-1"),
    ("groups", "name,taxa\nw: a, b\nx = c\n'd',y\nz;e\n"),
    ("model", "GTR{1,2,3,4,5}+F{.2,.3,.2,.3}+I{0.1}+G4{0.5}"),
    ("partitions", "DNA, a = 1-6\\3, 2-6\\3\nGTR{1/2}, b = 3, 6-.\n"),
    ("partitions", "begin sets; charset a = 1-4; charset 'b' = 5-.; charpartition p = JC:a, 2:b;"),
    ("sitelh", "2 3\nTree1 -1.5 -2.5\n-3.5\nTree2 -1.25 -2.25 -3.25\n"),
    ("sitelh", "1 3 2\n\n1\n 1 2 -1.5 0.2 3.1 AAC\n 2 1 -2.5 0.1 1.0 ACC\n"),
    ("sitelh", "Tree\t-lnL\tSite\t-lnL\n1\t4.0\n\t\t1\t1.5\n\t\t2\t2.5\n"),
    ("sitelh", "Site P(D|M) Scaler\n1 0.25 0\n2 0.125 0\n"),
    ("sitelh", 'site,a,b\n1,-1.5,-2.5\n"2",-1.25,-2.25\n3,-3.5,-4.5\n'),
    ("table", 'Title\ngene;a;b\n"x";1,5;2\ny;NA;3,25\nz;4;5\n'),
    ("trees", "2\n(a:1,'b c',[&W 1/2](c,d)90:0.5); t1\n(a,c,('b c',d))[0.5000]; t2\n"),
    ("trees", "#NEXUS\nbegin trees; translate 1 a, 2 'b'; tree t = [&U] (1,2,(c,d)); end;"),
]
PIECES = [*"()[]{},;:='\"*#>-.\\/|? \t\n0\0²é\xa0\ufeff", "", "", "'0'", "1e999", "9" * 5000]
PIECES += ["!", "&", "\ufffd"]


def outcome(kind, path):
    try:
        return READERS[kind](path)
    except InputError as error:
        return error


@pytest.mark.parametrize(("kind", "text"), SEEDS, ids=[kind for kind, _ in SEEDS])
def test_mutations(write, kind, text):
    assert not isinstance(outcome(kind, write(text)), InputError)
    draw = random.Random(1)
    for _ in range(200):
        mutant = text
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(mutant) + 1)
            mutant = mutant[:at] + draw.choice(PIECES) + mutant[at + draw.choice([0, 1, 1, 8]) :]
        found = outcome(kind, write(mutant))
        assert found is not None
        assert not isinstance(found, InputError) or len(str(found)) < 1000


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("partitions", "DNA, a = '0'", "neither a range"),
        ("sitelh", "a,b\n-1.5,-2.5\n-1.5\t-1,-2.5\t-2\n-1.5,-3.5\n", "line 3"),
        ("sitelh", "a,b\n-1.5,-2.5\n-1.5,\xa0\n-1.5,-3.5\n", "line 3: an empty cell"),
        ("alignment", " " * 10**5 + "#\n>a\n", "are empty"),
        ("table", "a,b\n1,2\n3," + "1" * 10**5 + "x\n4,5\n", "not a finite number"),
        ("model", "GT" + " " * 10**5 + "R", "unknown"),
    ],
    ids=range(6),
)
def test_what_fuzzing_found(write, kind, text, cause):
    with pytest.raises(InputError, match=cause):
        READERS[kind](write(text))
