from cladeconf.data.splits import TaxonSet
from cladeconf.formats.trees import read_trees


def test_splits_do_not_depend_on_rooting_or_order():
    taxa = TaxonSet("ABCDE")
    trees = read_trees("((A,B),C,(D,E));((E,D),(C,(B,A)));(A,(B,((C),(D,E))));")
    for tree in trees:
        clades = sorted(taxa.members(taxa.clade(split)) for split in taxa.splits(tree))
        assert clades == [["A", "B"], ["D", "E"]]


def test_an_outgroup_chooses_the_side():
    taxa = TaxonSet("ABCDE")
    split = taxa.split(taxa.group("AB"))
    assert taxa.members(taxa.clade(split, taxa.group("A"))) == ["C", "D", "E"]
