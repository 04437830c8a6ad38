import pytest

from cladeconf.analyses.inputs.groups import named_groups, requested_groups
from cladeconf.data.splits import TaxonSet
from cladeconf.errors import InputError

TAXA = TaxonSet(["Homo sapiens", "Pan", "C", "D", "E", "F"])
GROUPS = {"apes": ["Homo sapiens", "Pan"], "x": ["C"], "y": ["D"], "z": ["E", "F"]}
BY_TAXON = "taxon,group\nHomo sapiens,apes\nPan,apes\nC,x\nD,y\nE,z\nF,z\n"
LAYOUTS = {
    "typed": "apes : Homo_sapiens Pan\nx = C;\n# remark\ny: D\nz: E, F\n",
    "by taxon": BY_TAXON,
    "by group": "apes;Homo sapiens;Pan\nx;C;\ny;D;\nz;E;F\n",
    "lists in cells": 'group,taxa\napes,"Homo sapiens, Pan"\nx,C\ny,D\nz,"E,F"\n',
    "lines in cells": '"apes: Homo sapiens, Pan"\nx: C\ny: D\n"z: E, F"\n',
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(write, resave, text):
    groups = named_groups(write(resave(text)), TAXA)
    assert {name: TAXA.members(group) for name, group in groups.items()} == GROUPS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("w,x,y,z\nHomo sapiens,C,D,E\nPan,,,\n,,,F\n", "may be the columns or the lines"),
        (BY_TAXON.replace("Pan,apes", "Pan,Apes"), "line 3: 'Apes' and 'apes' may be one group"),
        (BY_TAXON.replace("Pan,apes", "Pan,"), "line 3 names no group"),
        ("Homo sapiens, Pann\nC\nD\nE, F\n", "line 1 has 'Pann', which is not a taxon"),
    ],
)
def test_ambiguous_groups_are_refused(write, text, message):
    with pytest.raises(InputError, match=f"input.txt: .*{message}"):
        named_groups(write(text), TAXA)


def test_padded_clades_are_read_and_wrapped_ones_refused(write):
    groups, _ = requested_groups(write("C,D,\nPan,E,F\n"), TAXA)
    assert list(map(TAXA.members, groups)) == [["C", "D"], ["Pan", "E", "F"]]
    with pytest.raises(InputError, match="line 1 ends in a comma"):
        requested_groups(write("C, D,\n  E, F\n"), TAXA)
