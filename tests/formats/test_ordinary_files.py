"""Files as other programs write them, each beside the plain file that it stands for."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cladeconf
from cladeconf import InputError
from cladeconf.analyses.inputs.spellings import renamed
from cladeconf.data.splits import TaxonSet
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.partitions import read_partitions
from cladeconf.formats.tables import read_table
from cladeconf.formats.trees import read_trees
from tests.support import nj_support

CASES = Path(__file__).parents[1] / "cases"
QUICK = {"measures": "bp", "replicates": 200, "seed": 1}
CLEAN = (CASES / "clean.tsv").read_text()
HEADER, *ROWS = CLEAN.splitlines()


def counts(result):
    return {frozenset(row.members): row.count for row in result.clades}


def sets(source):
    alignment = read_alignment(source)
    allowed = alignment.state_sets[alignment.codes[:, alignment.pattern_of_site]]
    return dict(zip(alignment.taxa, allowed.tolist(), strict=True))


def splits(tree):
    taxa = TaxonSet(sorted(tree.taxa))
    return {frozenset(taxa.members(split)) for split in taxa.splits(tree)}


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [
        ("htseq.tsv", {}, "rows are set aside: __no_feature, __ambiguous, __too_low_aQual"),
        ("length-column.txt", {}, "columns are set aside: Chr, Start, End, Strand, Length."),
        ("semicolons.txt", {}, "columns are set aside: Chr, Start, End, Strand, Length."),
        ("gct.gct", {}, ""),
        ("mothur.shared", {"items": "rows"}, "columns are set aside: label, numOtus."),
    ],
)
def test_counts_give_the_clusters_of_the_clean_table(name, options, said):
    result = cladeconf.cluster_support(CASES / name, **options, **QUICK)
    assert counts(result) == counts(cladeconf.cluster_support(CASES / "clean.tsv", **QUICK))
    assert said in " ".join(result.notes)


def table(header=HEADER, above=(), under=(), end=(), row=lambda n, text: text):
    return "\n".join([*above, header, *under, *(row(n, r) for n, r in enumerate(ROWS)), *end, ""])


def line(name, *cells):
    return "\t".join([name, *map(str, cells)])


GROUPS = line("group", *["control"] * 3, *["treated"] * 3)
TOTALS = np.array([row.split("\t")[1:] for row in ROWS], dtype=int).sum(axis=0)
TABLES = {
    "STAR": table(under=[line(f"N_{kind}", *[900] * 6) for kind in ("unmapped", "noFeature")]),
    "DESeq2": table(f"{HEADER}\tbaseMean\tstat\tpadj", row=lambda n, r: f"{r}\t{n}.5\t-1.25\tNA"),
    "length": table(f"{HEADER}\tLength", row=lambda n, r: f"{r}\t{1000 + 7 * n}"),
    "above": table(above=[GROUPS]),
    "under": table(under=[GROUPS, line("batch", 1, 2, 1, 2, 1, 2), line("sex", *"MFMFFM")]),
    "remarks": table(f"{HEADER}\tseen", row=lambda n, r: r + "\tcheck, twice" * (n % 9 == 4)),
    "late remarks": table(f"{HEADER}\tNotes", row=lambda n, r: r + "\tlow" * (n == 35)),
    "untitled remarks": table(row=lambda n, r: r + "\tlow" * (n in (0, 35))),
    "total": table(end=[line("Total", *TOTALS)]),
    "total of all": table(end=[line("__ambiguous", *[9000] * 6), line("Sum", *TOTALS + 9000)]),
    "commas": (CASES / "length-column.txt").read_text().replace("\t", ","),
    "biom": table(
        f"#OTU ID{HEADER[4:]}\ttaxonomy", ["# From biom"], row=lambda n, r: f"{r}\tk; p{n}"
    ),
    "GCT 1.3": table(
        HEADER.replace("\t", "\tposition\t", 1),
        ["#1.3", "40\t6\t1\t1"],
        [line("dose", "na", 0, 0, 0, 5, 5, 5)],
        row=lambda n, r: r.replace("\t", f"\t{n * n}\t", 1),
    ),
}


@pytest.mark.parametrize("text", TABLES.values(), ids=TABLES)
def test_what_is_no_data_is_set_aside(text, write, resave):
    read, clean = read_table(write(resave(text))), read_table(CASES / "clean.tsv")
    np.testing.assert_array_equal(read.values, clean.values)
    assert (read.row_names, read.column_names) == (clean.row_names, clean.column_names)


def test_geo_and_a_data_frame():
    clean = read_table(CASES / "clean.tsv")
    geo = read_table(CASES / "geo.txt")
    np.testing.assert_array_equal(geo.values, clean.values)
    assert geo.column_names[0] == "GSM100"
    for name in ("htseq.tsv", "length-column.txt"):
        frame = pd.read_csv(CASES / name, sep="\t", comment="#", index_col=0)
        np.testing.assert_array_equal(read_table(frame).values, clean.values)


def test_traits_and_samples_keep_such_names(write):
    read = read_table(write("species,length,width,B,t\nx,1,2,3,4\ny,2,4,9,1\nTotal,9,9,9,9\n"))
    assert (read.values.shape, read.set_aside) == ((3, 4), ())


def test_exclude(write):
    text = table(f"{HEADER}\tpool", end=[line("spike", *["<5"] * 7)], row=lambda n, r: f"{r}\t5%")
    result = cladeconf.cluster_support(write(text), exclude="pool,spike", **QUICK)
    assert counts(result) == counts(cladeconf.cluster_support(CASES / "clean.tsv", **QUICK))
    assert "rows are set aside: spike." in " ".join(result.notes)
    assert read_table(np.eye(4), {"2"}).row_names == ("1", "3", "4")
    with pytest.raises(InputError, match="no row or column is named poll"):
        cladeconf.cluster_support(write(CLEAN), exclude="poll")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("dense.biom", (CASES / "dense.biom").read_bytes(), "BIOM table. Convert it with: biom"),
        ("otus.biom", b"\x89HDF\r\n\x1a\n\0\0", "BIOM table. Convert it with: biom"),
        (
            "geo.txt",
            (CASES / "geo.txt").read_bytes().rsplit(b'"40_at', 1)[0],
            "ends before its table",
        ),
        (
            "gct.gct",
            (CASES / "gct.gct").read_bytes().rsplit(b"g40", 1)[0],
            "40 rows, but there are 39",
        ),
        ("x.tsv", re.sub(r"\t(\d)(\d{3})", r"\t\1.\2", CLEAN).encode(), "'1.980' is ambiguous"),
        ("x.tsv", CLEAN.replace("g7", "gé").encode("latin-1"), "line 8: the name .* not UTF-8"),
    ],
)
def test_tables_that_are_refused(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / name)


def test_a_tree_with_the_names_that_iqtree_made():
    result = nj_support(CASES / "iqtree-names.fasta", tree=CASES / "iqtree-names.nwk", **QUICK)
    assert result["Gamma sp. voucher,Delta sp. voucher"].in_tree
    assert "Alpha for Alpha sp. voucher" in " ".join(result.notes)
    originals = ["Mus (lab)", "Homo sapiens", "Homo erectus", "a:b", "Pan x"]
    assert renamed(["Mus", "Homo", "a_b", "Pan y"], originals) == {"Mus": "Mus (lab)", "a_b": "a:b"}
    other = (CASES / "iqtree-names.nwk").read_text().replace("Zeta", "Eta")
    with pytest.raises(
        InputError, match=r"Only the tree has Eta. The tree lacks Zeta sp. voucher."
    ):
        nj_support(CASES / "iqtree-names.fasta", tree=other)


def test_sites_in_no_gene_are_left_out():
    options = {"model": "LG", "measures": "alrt", "seed": 1}
    result = cladeconf.clade_support(
        CASES / "six-protein.fasta", partitions=CASES / "spacer.txt", **options
    )
    assert (result.input["n_units"], result.input["n_excluded"]) == (65, 5)
    assert "5 of the 70 sites are in no gene, and were left out: 31-35." in " ".join(result.notes)
    genes = read_partitions(CASES / "remainder.nex", 800)
    assert (genes.names, np.bincount(genes.gene_of_site).tolist()) == (("a", "b"), [300, 500])


def test_genes_deleted_from_the_partition_file(shared):
    options = {"trees": shared / "data/trees/turtle_3hyp.nwk", "model": "HKY+F", **QUICK}
    turtles, outliers = shared / "data/alignments/turtle.fasta", ("8916", "11434")
    result = cladeconf.topology_test(
        turtles, partitions=shared / "cases/turtle-27-genes.nex", **options
    )
    assert "993 of the 20,820 sites are in no gene" in " ".join(result.notes)
    names = [f"ENSGALG{number:0>11}.macse_DNA_gb" for number in outliers]
    whole = shared / "data/partitions/turtle.nex"
    excluded = cladeconf.topology_test(turtles, partitions=whole, exclude_genes=names, **options)
    assert [row.lnl for row in result.trees] == [row.lnl for row in excluded.trees]


@pytest.mark.parametrize(("name", "mark"), [("snp-star.phy", "*"), ("frameshift.fasta", "!")])
def test_marks_of_pipelines_are_missing_data(name, mark, write):
    assert sets(CASES / name) == sets(write((CASES / name).read_text().replace(mark, "?")))
    assert (
        f"'{mark}' was read as missing data, in 3 places."
        in nj_support(CASES / name, **QUICK).notes
    )


def test_a_sequence_without_data_is_left_out(write):
    text = (CASES / "empty-taxon.fasta").read_text()
    expected = counts(nj_support(write(text.partition(">Eta")[0]), **QUICK))
    for source in (CASES / "empty-taxon.fasta", write(text.replace("-", ""))):
        result = nj_support(source, **QUICK)
        assert counts(result) == expected
        assert "Left out for having no data: Eta." in result.notes


MEGA = """#MEGA
!Title two [genes];
!Description
  # Made by hand;
!Format DataType=Nucleotide NSeqs=2 NSites=8 Identical=. Missing=* Indel=-;
!Gene=one;
[ 1234 ]
#a_{group} AC GT [4]
#b_{group} .T -* [4]
!Gene=two;
#a
TTTT
#b
..CC
"""
TNT = (
    "mxram 9; nstates 8;\nxread\n'a; title'\n5 2\n&[num]\na 0[01]\nb 1?\n&[dna]\na ACG\n;\ncc -.;\n"
)
MIXED = (
    "#nexus\nbegin data; dimensions ntax=2 nchar=5; format datatype=mixed(standard:1-2,dna:3-5);"
    "matrix\na 0{01}ACG\nb 1????\n;end;"
)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        (MEGA, ">a\nACGTTTTT\n>b\nAT-?TTCC\n"),
        ('#mega\nTITLE: old\n#a ACGT\n#b AC"note"GA\n', ">a\nACGT\n>b\nACGA\n"),
        (
            (CASES / "mega.meg").read_text(),
            (CASES / "empty-taxon.fasta").read_text().split(">Eta")[0],
        ),
        (TNT, MIXED),
        ("xread 4 2\na 01\n10\nb 1111;", ">a\n0110\n>b\n1111\n"),
        ((CASES / "tnt.tnt").read_text(), (CASES / "latin1-comment.nex").read_bytes()),
    ],
    ids=range(6),
)
def test_mega_and_tnt(text, plain, write, resave):
    assert sets(write(resave(text))) == sets(write(plain))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TNT.replace("cc -.", "ccode + 0"), "orders, weights or drops"),
        (TNT.replace("[num]", "[cont]"), "'cont' characters"),
        (TNT.partition("\n;")[0], "cut short"),
        (MEGA.replace("Nucleotide", "Distance"), "holds distance data"),
        (MEGA.replace("..CC", "..C"), "'b' has 7 sites"),
        (
            "3 8\na ACGTACGT\nb ACGTACGTACGTACGTACG\nc ACGTACGT\n",
            "line 3: sequence 'b' has 19 sites",
        ),
        ("2 8\na ACGTACGTAC\nb ACGTACGTAC\n", "sequence 'a' has 10 sites"),
        ("2 4\na ACGTACGT\nb ACGT\n", "sequence 'a' has 8 sites"),
        (MIXED.replace("1????", "1????ACGTACGT"), "'b' has 13 sites"),
        (">a\nACGT\n>Müller\nACGT\n".encode("latin-1"), "line 3: the name .* is not UTF-8"),
    ],
)
def test_alignments_that_are_refused(text, message, write):
    with pytest.raises(InputError, match=message):
        read_alignment(write(text))


def test_tnt_trees(write):
    text = "tread 'tree(s) from TNT'\n(a (b (c d )=95 e ))*\n(a ((b c )(d e )));\nproc-;\n"
    expected = read_trees(["(a,(b,(c,d),e));", "(a,((b,c),(d,e)));"])
    assert list(map(splits, read_trees(write(text)))) == list(map(splits, expected))
    numbered = write("tread\n(0 (1 ((2 4)(3 5))));\n")
    assert nj_support(CASES / "tnt.tnt", tree=numbered, **QUICK)["Gamma,Epsilon"].in_tree


@pytest.mark.parametrize("cut", ["tree c = [&U] ((a,c", "tree c [&lnP=-1", "tre", "tree c = ('a"])
def test_a_file_that_is_still_being_written(cut, write):
    whole = "#NEXUS\nbegin trees;\ntree a = ((a,b),c,d);\ntree b = ((a,b),c,d);\n"
    for text in (whole + cut, "((a,b),c,d);\n((a,b),c,d);\n((a:0.1,c:0."):
        result = cladeconf.consensus(write(text), burn_in=0.1)
        assert result.input["n_units"] == 2
        assert "still being written" in " ".join(result.notes)
    with pytest.raises(InputError):
        cladeconf.consensus(write(whole.partition("tree a")[0] + cut))


def test_the_cut_run():
    assert cladeconf.consensus(CASES / "cut-run.t").input["n_units"] == 12


def test_messages_name_the_cause(tmp_path):
    notes = " ".join(nj_support(CASES / "ambiguity.fasta", **QUICK).notes)
    assert "Distances drop such letters" in notes
    assert "--method ml and parsimony use them" in notes
    assert cladeconf.clade_support(CASES / "ambiguity.fasta", model="JC", measures="alrt").clades
    with pytest.raises(InputError, match="takes all as unordered"):
        cladeconf.clade_support(CASES / "ordered.nex", method="parsimony")
    with pytest.raises(InputError, match="log-likelihoods are negative") as caught:
        cladeconf.topology_test(CASES / "positive.sitelh")
    assert len(str(caught.value)) < len(str(CASES)) + 200
    (tmp_path / "mam.rmt").write_bytes(bytes([15, 0, 0, 0]) * 9)
    with pytest.raises(InputError, match=r"CONSEL's file of replicates. Give the .mt"):
        cladeconf.topology_test(tmp_path / "mam.rmt")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no full device")
def test_a_full_disk_on_standard_output():
    command = [sys.executable, "-m", "cladeconf", "consensus", CASES / "cut-run.t"]
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert run.returncode == 2
    assert run.stderr.endswith("Error: Cannot write to standard output: No space left on device.\n")
