import pytest

from cladeconf import InputError
from cladeconf.formats.manifest import looks_like_manifest, read_manifest
from tests.genes import ALIGNMENT, SITELH


@pytest.mark.parametrize(
    "content",
    [
        "gene\tfile\ttrees\na\tmy a.fa\t\nb\tb.fa\tb.nwk\n",
        "\ufeffGene;File;Trees;\r\n;;;\r\na;my a.fa;;\r\n\r\nb;b.fa;b.nwk;\r\n",
        '# Genes\n"","Locus","Alignment","tree_file"\n"1","a","my a.fa",NA\n"2","b","b.fa","b.nwk"',
        'NAME  PATH       TREES\na     "my a.fa"\nb     b.fa       b.nwk\n',
        "Study of 2020,,\nMade in March\ngene,file,trees\na,my a.fa\nb,b.fa,b.nwk\n",
        "sep=,\rfile, gene, trees\rmy a.fa, a\rb.fa, b, b.nwk\r",
    ],
)
def test_manifests_as_they_are_saved(tmp_path, content):
    (file := tmp_path / "m").write_bytes(content.encode())
    assert looks_like_manifest(file)
    assert read_manifest(file).rows == [
        {"gene": "a", "file": "my a.fa"},
        {"gene": "b", "file": "b.fa", "trees": "b.nwk"},
    ]


def test_a_list_of_paths_needs_no_header(tmp_path):
    (file := tmp_path / "m").write_text("my a.fa\n\nb.fa\n")
    assert read_manifest(file).rows == [{"file": "my a.fa"}, {"file": "b.fa"}]


def test_a_gene_is_no_manifest(tmp_path):
    (tmp_path / "a.aln").write_text("CLUSTAL W (1.83) multiple sequence alignment\n\nA ACGT\n")
    assert not any(map(looks_like_manifest, [ALIGNMENT, SITELH, tmp_path / "a.aln"]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "lists no gene"),
        ("gene,file\n", "lists no gene"),
        ("gene,trees\na,b\n", "line 1: no column is headed 'file'"),
        ("file,path\na,b\n", "two columns"),
        ("gene,file\na,\n", "line 2: .* names no file"),
        ("file,trees\na,(A,B,(C,D));\n", "line 2: there are 5 cells"),
    ],
)
def test_bad_manifests(tmp_path, content, message):
    (file := tmp_path / "m").write_text(content)
    with pytest.raises(InputError, match=message):
        read_manifest(file)
