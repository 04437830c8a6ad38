"""Names of models, and files of rates."""

import numpy as np
import pytest

from cladeconf import InputError
from cladeconf.formats.model_names import DNA_MATRICES, PROTEIN_MATRICES
from cladeconf.formats.substitution import parse_model


@pytest.mark.parametrize(
    ("text", "data_type", "name"),
    [
        ("k3pu+r", "dna", "K81u+F+R4"),
        ("TIM2+F+I+R5", "dna", "TIM2+F+I+R5"),
        ("120120+FQ+ASC", "dna", "120120+FQ+ASC"),
        ("q.INSECT+r3", "protein", "Q.insect+R3"),
        ("C20", "protein", "Poisson+C20+G4"),
        ("LG+F+c60", "protein", "LG+C60+F+G4"),
        ("LG+C10+R3", "protein", "LG+C10+R3"),
        ("LG+F+PMSF", "protein", "LG+C20+F+G4+PMSF"),
        ("lg4x+R4", "protein", "LG4X"),
        ("LG4M+I+G{0.5}", "protein", "LG4M+I+G4{0.5}"),
        ("mk+asc+g", "discrete", "MK+G4+ASC"),
        # As IQ-TREE writes them into .best_model.nex.
        ("LG+FU+G4{0.7}", "protein", "LG+G4{0.7}"),
        ("TNe{3,5}+FQ+R2{0.8,0.5,0.2,3}", "dna", "TNe{3,5}+FQ+R2{0.8,0.5,0.2,3}"),
        ("HKY{4,1}+FO{0.1,0.2,0.3,0.4}", "dna", "HKY{4}+F{0.1,0.2,0.3,0.4}"),
        # As RAxML-NG means them.
        ("GTR+G4m", "dna", "GTR+FO+G4"),
        ("TIM2+G4m", "dna", "TIM2e+G4"),
        ("TIM2uf+FC+IO+G4m+B", "dna", "TIM2+F+I+G4"),
        ("GTR{2/4/6/8/10/2}+FU{0.1/0.2/0.3/0.4}", "dna", "GTR{1,2,3,4,5}+F{0.1,0.2,0.3,0.4}"),
        ("HKY{1/4}+FE+IU{0.2}+BU{1.3}", "dna", "HKY{4}+FQ+I{0.2}"),
        ("K80{2/8/2/2/8/2}+R2{0.5/3}{0.8/0.2}", "dna", "K80{4}+R2{0.8,0.5,0.2,3}"),
        ("MULTI5_MK+ASC_LEWIS", "discrete", "MULTI5_MK+ASC"),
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
        ("GRT", "dna", "'GRT' is unknown. Did you mean GTR"),
        ("Q.insects+R3", "protein", r"Did you mean Q.insect\+R3\?"),
        ("LG+C25", "protein", r"Did you mean \+C[25]0"),
        ("GY+F3X4", "dna", "a codon model.*site likelihoods"),
        ("UNREST", "dna", "non-reversible.*site likelihoods"),
        ("NQ.pfam", "protein", "non-reversible"),
        ("LG", "dna", "LG is for protein, and the data are DNA"),
        ("HKY+G", "protein", "HKY is for DNA"),
        ("JC", "discrete", "such as MK"),
        ("GTR+C20", "dna", r"\+C20 is not available with GTR"),
        ("GTR+G+R3", "dna", "twice"),
        ("GTR+I+ASC", "dna", "goes with neither"),
        ("GTR+PMSF", "dna", "one protein matrix"),
        ("LG4X+G", "protein", "its own"),
        ("HKY{2,3}", "dna", "leave out the rate of GT"),
        ("HKY{1,2,3,4,5,6}", "dna", "ties rates"),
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


def test_the_named_models_of_dna_are_all_different():
    models = [parse_model(name, "dna") for name in DNA_MATRICES]
    assert len({(model.rate_classes, model.frequencies) for model in models}) == 22
    assert parse_model("012032", "dna").rate_classes == parse_model("TIM3", "dna").rate_classes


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
        [path] = (shared / "data").glob(f"m*/{name.lower().replace('mtrev', 'mtrev24')}.dat")
        ours, theirs = parse_model(name, "protein"), parse_model(str(path), "protein")
        assert (ours.rates, ours.frequencies) == (theirs.rates, theirs.frequencies)
