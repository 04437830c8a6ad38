"""Real alignments, against their stated shapes and against Biopython and DendroPy."""

import gzip
import re

import dendropy
import numpy as np
import pytest
from Bio import AlignIO
from Bio.Data.IUPACData import ambiguous_dna_values, extended_protein_values

from cladeconf.formats.alignments import looks_like_alignment, read_alignment

# The type of each file, and the format in which a peer reads it.
FILES = {
    "alignments/avian_ovomucoids.nex": ("protein", "nexus"),
    "alignments/brown.nuc": ("dna", None),
    "alignments/chloroplast.fasta": ("protein", "fasta"),
    "alignments/dna1288.phy.gz": ("dna", "phylip-relaxed"),
    "alignments/example.phy": ("dna", "phylip-relaxed"),
    "alignments/globins45.sto": ("protein", "stockholm"),
    "alignments/laurasiatherian.fasta": ("dna", "fasta"),
    "alignments/mites.nex": ("discrete", "nexus"),
    "alignments/opuntia.aln": ("dna", "clustal"),
    "alignments/phyml_proteic.phy": ("protein", "phylip"),
    "alignments/primates.nex": ("dna", "nexus"),
    "alignments/primates20.phy": ("dna", "phylip-relaxed"),
    "alignments/primates_short.phy": ("dna", "phylip"),
    "alignments/pythonidae.nex": ("dna", "nexus"),
    "alignments/pythonidae_interleaved.nex": ("dna", "nexus"),
    "alignments/stewart.aa": ("protein", None),
    "alignments/turtle.fasta": ("dna", "fasta"),
    "alignments/turtle_full.phy.gz": ("dna", "phylip-relaxed"),
    "alignments/woodmouse.fasta": ("dna", "fasta"),
    "mam15/mam15.aa": ("protein", None),
    "mam15/mam15.phy": ("protein", "phylip-relaxed"),
}
PEER_READS = {name: schema for name, (_, schema) in FILES.items() if schema}


def peer_rows(path, schema):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as text:
        if schema != "nexus":
            return {record.id: str(record.seq) for record in AlignIO.read(text, schema)}
        data = dendropy.DataSet.get(file=text, schema=schema, preserve_underscores=True)
    return {taxon.label: row.symbols_as_string() for taxon, row in data.char_matrices[0].items()}


def test_every_alignment_has_its_stated_shape(shared):
    data = shared / "data"
    listed = re.findall(
        r"^\| `(.*?)` .* (\d+) taxa x (\d+) sites", (data / "README.md").read_text(), re.MULTILINE
    )
    shapes = {name: (int(n_taxa), int(n_sites)) for name, n_taxa, n_sites in listed}
    shapes["mam15/mam15.phy"] = shapes["mam15/mam15.aa"]
    assert shapes.keys() == FILES.keys()
    for name, shape in shapes.items():
        alignment = read_alignment(data / name)
        assert (len(alignment.taxa), alignment.n_sites) == shape, name
        assert alignment.data_type == FILES[name][0], name
        assert looks_like_alignment(data / name), name


@pytest.mark.parametrize("name", PEER_READS)
def test_every_letter_agrees_with_a_peer(shared, name):
    alignment = read_alignment(shared / "data" / name)
    rows = peer_rows(shared / "data" / name, PEER_READS[name])
    assert alignment.taxa == tuple(rows)
    meanings = {"dna": ambiguous_dna_values, "protein": extended_protein_values}.get(
        alignment.data_type, {state: state for state in alignment.states}
    )
    sets = np.zeros(128, np.uint32)
    for letter, states in (meanings | dict.fromkeys("-?*", alignment.states)).items():
        sets[ord(letter)] = sum(1 << i for i, s in enumerate(alignment.states) if s in states)
    expected = sets[[np.frombuffer(row.upper().encode(), np.uint8) for row in rows.values()]]
    found = alignment.state_sets[alignment.codes[:, alignment.pattern_of_site]]
    assert np.array_equal(found, expected)


def test_pamls_layout_gives_the_same_as_its_export(shared):
    paml, plain = (read_alignment(shared / f"data/mam15/mam15.{end}") for end in ("aa", "phy"))
    assert paml.taxa == plain.taxa
    assert paml.codes.shape == (6, 1054)
    assert np.array_equal(paml.codes, plain.codes)


def test_no_site_likelihood_file_looks_like_an_alignment(shared):
    paths = [*(shared / "data/sitelh").iterdir(), *(shared / "data/mam15").glob("*.[ml][tn]*")]
    assert not [path.name for path in paths if looks_like_alignment(path)]
