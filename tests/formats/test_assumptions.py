import numpy as np
import pytest

import cladeconf
from cladeconf.errors import InputError
from cladeconf.formats.alignments import read_alignment_file
from cladeconf.formats.partitions import read_partition_file
from tests.support import nj_support

# Sites 1-6 group a with b, and sites 7-10 group a with c.
ROWS = {"a": "AAAAAACCCC", "b": "AAAAAAGGGG", "c": "TTTTTTCCCC", "d": "TTTTTTGGGG"}
ROWS = {name: row + "ACGT" * 5 for name, row in ROWS.items()}
QUICK = {"replicates": 100, "measures": "bp", "seed": 1, "threads": 1}
TREES = ["((a,b),c,d);", "((a,c),b,d);"]


def nexus(commands, block="assumptions"):
    matrix = "".join(f"{name} {row}\n" for name, row in ROWS.items())
    return (
        f"#NEXUS\nbegin data; dimensions ntax=4 nchar=30; format datatype=dna; matrix\n{matrix};"
        f"end;\nbegin {block};\n{commands}\nend;\n"
    )


@pytest.mark.parametrize(
    ("commands", "excluded"),
    [
        ("EXSET * UNTITLED  = ;", []),
        ("exset unused = 1-6;", []),
        ("exset * 'my set' = 1 - 3 28-.\\2;", [1, 2, 3, 28, 30]),
        ("exset * x (CHARACTERS = 'A matrix') = 2;", [2]),
        (f"exset * x (vector) = 0110 {'0' * 26};", [2, 3]),
        ("exset * x = 1; exset * y = 2;", [2]),
        ("charset bad = 4-5; charset unused; exset *x = BAD 9;", [4, 5, 9]),
        ("exset x = 7; assume exset=x;", [7]),
        ("exclude 1-3; charset x = 5; exclude x; include 2; mcmc;", [1, 3, 5]),
        ("exclude all; include 3-.; hsearch;", [1, 2]),
        ("exset * x = 1; exclude 2 / only;", [2]),
        ("include 2-. /only;", [1]),
        ("typeset * t = unord: 1-30; wtset * w = 1: all, 2: ; options deftype=unord;", []),
        ("typeset t = ord: 1-3; wtset w = 2: 1-3;", []),
    ],
)
def test_excluded_sites_are_left_out(write, commands, excluded):
    alignment, kept, notes = read_alignment_file(write(nexus(commands)))
    assert (np.flatnonzero(~kept) + 1).tolist() == excluded
    first = "".join("ACGT"[code] for code in alignment.codes[0, alignment.pattern_of_site])
    assert first == "".join(x for site, x in enumerate(ROWS["a"], 1) if site not in excluded)
    assert not notes


@pytest.mark.parametrize(
    ("commands", "note"),
    [
        ("exclude 1-3; hsearch; include all; hsearch;", "line 9 on were not applied"),
        ("delete a;", "every taxon is used"),
        ("pset gapmode=NewState;", "Gaps are missing data"),
    ],
)
def test_what_is_not_applied_is_noted(write, commands, note):
    _, kept, notes = read_alignment_file(write(nexus(commands, "paup")))
    assert kept.all()
    assert note in notes[0]


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ("typeset * t = unord: 1-3, ord: 4-.;", "line 9, typeset: .* the type 'ord'"),
        ("options deftype=ord;", "the type 'ord'"),
        ("ctype ordered: 1-3;", "the type 'ordered'"),
        ("wtset * w = 2: 1-3;", "the weight '2'"),
        ("wtset * w (vector) = 1 1 0.5;", "the weight '0.5'"),
        ("wtset w = 2: 1-3; assume wtset=w;", "the weight '2'"),
        ("weights 0: 3-.\\3;", "the weight '0'"),
        ("exclude uninf;", "line 9, exclude: 'uninf' is neither"),
        ("exset * x = 1-31;", "past the last site"),
        ("exclude all;", "every site is excluded"),
    ],
)
def test_what_cannot_be_applied_is_refused(write, commands, message):
    with pytest.raises(InputError, match=message):
        read_alignment_file(write(nexus(commands)))


def test_genes_count_the_original_sites(write):
    kept = np.arange(9) > 3
    read = read_partition_file(write("DNA, gone = 1-2\nDNA, a = 4-6\nDNA, b = 4, 7-9\n"), kept)
    assert read.partitions.names == ("a", "b")
    assert read.partitions.gene_of_site.tolist() == [0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("text", "models"),
    [
        ("DNA, a = 1-4\nBIN, b = 5-9\n", [None, None]),
        ("WAGF, a = 1-4\nGTR{1/2}+G, b = 5-9\n", ["WAG+F+G4", "GTR{1/2}+G"]),
        (
            "charset a = 1-4; charset b = 5-9; charpartition p = HKY{2}:a, JC+I:b;",
            ["HKY{2}", "JC+I"],
        ),
        (
            "charset a = 1-4; charset b = 5-9; charpartition p = MIX{LG4M1:1:1,LG4M2:1:1}*G4{0.5}: "
            "a{1.2}, MIX{WAG+F+F:1:0.3,WAG+FC10pi1:1:0.7}+G4{2}: b{3};",
            ["LG4M+G4{0.5}", "WAG+C10{0.3,0.7}+F+G4{2}"],
        ),
        ("charset a = 1-4; charset b = 5-9; charpartition p = tim:a, 2:b;", [None, None]),
    ],
)
def test_models_of_a_partition_file(write, text, models):
    assert read_partition_file(write(text), np.ones(9, dtype=bool)).models == models


def test_support_leaves_out_excluded_sites_and_says_so(write):
    path = write(nexus("exset * x = 1-6; charset one = 1-18; charset two = 19-.;"))
    result = nj_support(path, resample="within-genes", **QUICK)
    assert sorted(result.clades[0]["members"]) == ["a", "c"]
    assert (result.input["n_units"], result.input["n_excluded"]) == (24, 6)
    assert "6 of the 30 sites were left out" in result.notes[0]


def test_a_topology_test_says_what_it_did_not_use(write):
    genes = "charset a = 1-18; charset b = 19-.; charpartition p = HKY:a, GTR+G:b; exclude 9;"
    result = cladeconf.topology_test(
        write(nexus("exset * x = 1-6;")),
        trees=TREES,
        model="JC",
        partitions=write(genes, "genes.nex"),
        **QUICK,
    )
    assert result.trees[1].delta == 0 < result.trees[0].delta
    for note in ("6 of the 30 sites", "(HKY, GTR+G) were not used", "partition file was not"):
        assert note in " ".join(result.notes)
