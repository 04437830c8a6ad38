"""Names of models, and files of rates."""

import numpy as np
import pytest

from cladeconf import InputError
from cladeconf.formats.substitution import PROTEIN_MATRICES, parse_model


@pytest.mark.parametrize(
    ("text", "data_type", "name"),
    [
        (None, "dna", "GTR+F+G4"),
        (None, "protein", "LG+G4"),
        ("gtr + g", "dna", "GTR+F+G4"),
        ("HKY85+G8+I", "dna", "HKY+F+I+G8"),
        ("k2p{2e+0}+i{0.2}", "dna", "K80{2}+I{0.2}"),
        ("JC69+FO", "dna", "JC+FO"),
        ("TN{2/3}+F{0.1,0.2,0.3,0.4}+G{0.5}", "dna", "TN93{2,3}+F{0.1,0.2,0.3,0.4}+G4{0.5}"),
        ("mtrev24+f", "protein", "mtREV+F"),
    ],
)
def test_spellings(text, data_type, name):
    model = parse_model(text, data_type)
    assert str(model) == name
    assert parse_model(name, data_type) == model


@pytest.mark.parametrize(
    ("text", "data_type", "message"),
    [
        ("GRT", "dna", "'GRT' is unknown.*GTR"),
        ("LG", "dna", "LG is for protein data"),
        ("HKY+G", "protein", "HKY is for dna data"),
        ("JC", "discrete", "parsimony"),
        ("GTR+R3", "dna", r"\+R3 is not available"),
        ("GTR+G+G8", "dna", "twice"),
        ("GTR{1,2}", "dna", "5 numbers"),
        ("JC{1}", "dna", "no numbers"),
        ("JC+G{nan}", "dna", "1 number from"),
        ("JC+I{1}", "dna", "to 0.99"),
        ("HKY+F{0.5,0.5,0.5,0.5}", "dna", "sum to 2"),
        ("GTR++G", "dna", "not spelled"),
        ("", "dna", "not spelled"),
        ("A" * 5000, "protein", "unknown"),
    ],
)
def test_refusals(text, data_type, message):
    with pytest.raises(InputError, match=message):
        parse_model(text, data_type)


def test_a_file_of_rates(tmp_path):
    path = tmp_path / "own.dat"
    rows = [" ".join(str(100 * row + column) for column in range(row)) for row in range(20)]
    path.write_bytes("\r\n".join([*rows, "0.05 " * 20, "A R N D: a remark"]).encode())
    model = parse_model(f"{path}+G", "protein")
    assert model.rates == tuple(100 * j + i for i, j in zip(*np.triu_indices(20, 1), strict=True))
    path.write_text("\n".join(rows))
    with pytest.raises(InputError, match=r"own\.dat: this is not 190"):
        parse_model(str(path), "protein")


def test_the_built_in_rates_are_the_published_ones(shared):
    for name in PROTEIN_MATRICES:
        [path] = (shared / "data/matrices").glob(f"{name.lower()}*.dat")
        ours, theirs = parse_model(name, "protein"), parse_model(str(path), "protein")
        assert (ours.rates, ours.frequencies) == (theirs.rates, theirs.frequencies)
