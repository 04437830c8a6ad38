"""Real site log-likelihoods of 15 or 105 trees, with a row for each tree."""

from benchmarks.timing import peer, real_file, run_command
from cladeconf.analyses.test.selection import tied_classes
from cladeconf.formats.sitelh import read_site_likelihoods

N_TREES = 15
OTHER_VERTEBRATES = (
    "((Frog,(LngfishAu,(LngfishSA,LngfishAf))),"
    "((Platypus,Opossum),((Mouse,Rat),(Human,(Seal,(Cow,Whale))))))"
)


def mam15(scratch):
    path = real_file("mam15/mam15.mt")
    return path and read_site_likelihoods([path]).values


def mam105(scratch):
    path = real_file("mam15/mam105.mt.gz")
    return path and read_site_likelihoods([path]).values


def dna8(scratch):
    """The best distinct trees of 20."""
    if not (path := real_file("sitelh/dna8.raxml.siteLH")):
        return None
    values = read_site_likelihoods([path]).values
    return values[[tied[0] for tied in tied_classes(values, values.sum(axis=1))[:N_TREES]]]


def reptiles(scratch):
    """All arrangements of four groups of reptiles and birds, and the other vertebrates."""
    alignment, iqtree = real_file("alignments/example.phy"), peer("iqtree2", "iqtree")
    if not (alignment and iqtree):
        return None
    shapes = ["Turtle"]
    for group in ("Crocodile", "Bird", "(Sphenodon,Lizard)"):
        shapes = [grown for shape in shapes for grown in _attachments(shape, group)]
    trees = scratch / "reptiles.nwk"
    lines = [f"{OTHER_VERTEBRATES[:-1]},{_newick(shape)});\n" for shape in shapes]
    trees.write_text("".join(lines))
    options = ("-m", "GTR+F+G4", "-n", 0, "-wsl", "-seed", 1, "-nt", 1)
    run_command(iqtree, "-s", alignment, "-z", trees, "-pre", scratch / "reptiles", *options)
    return read_site_likelihoods([scratch / "reptiles.sitelh"]).values


def _attachments(shape, group):
    """Yield a rooted tree of nested pairs with a group added on each branch in turn."""
    yield shape, group
    if isinstance(shape, tuple):
        for changed, kept in (shape, shape[::-1]):
            yield from ((grown, kept) for grown in _attachments(changed, group))


def _newick(shape):
    return shape if isinstance(shape, str) else f"({','.join(map(_newick, shape))})"
