"""One true tree, its rivals, and data made from them without any of cladeconf's code."""

import numpy as np

from benchmarks.simulate import evolve, newick

HEN, DUCK, CAIMAN, GAVIAL = "Gallus_gallus", "Anas_crecca", "Caiman_yacare", "Tomistoma_sp"
TURTLE, LIZARD, HUMAN, TOAD = "Emys_trinacris", "Podarcis_sicula", "Homo_sapiens", "Bufo_bufo"
# In the order of the files, which is that of neither the tree nor the alphabet.
TAXA = (LIZARD, HEN, TOAD, CAIMAN, TURTLE, DUCK, HUMAN, GAVIAL)

BIRDS, CROCS = frozenset({HEN, DUCK}), frozenset({CAIMAN, GAVIAL})
ARCHOSAURS = BIRDS | CROCS
TURTLE_BIRDS, TURTLE_CROCS = BIRDS | {TURTLE}, CROCS | {TURTLE}
AMNIOTES = frozenset(TAXA) - {TOAD}
# Each by its side without the toad.
CLADES = frozenset({BIRDS, CROCS, ARCHOSAURS, ARCHOSAURS | {TURTLE}, AMNIOTES - {HUMAN}})
GROUPS = {
    "turtles": {TURTLE},
    "crocs": CROCS,
    "lizards": {LIZARD},
    "birds": BIRDS,
    "others": {HUMAN, TOAD},
}


def _ladder(first, second, *later):
    """Join subtrees, each given with its height, one by one under a strict clock."""
    tree, height = first
    for (other, its_height), join in zip(
        (second, *later), (0.09, 0.15, 0.2, 0.26, 0.36), strict=True
    ):
        tree, height = [(tree, join - height), (other, join - its_height)], join
    return tree


_BIRDS, _CROCS = ([(HEN, 0.02), (DUCK, 0.02)], 0.02), ([(CAIMAN, 0.04), (GAVIAL, 0.04)], 0.04)
_TURTLE, _LIZARD, _HUMAN, _TOAD = ((name, 0) for name in (TURTLE, LIZARD, HUMAN, TOAD))
TRUE = "archosaurs"
TREES = {
    "with_birds": _ladder(_BIRDS, _TURTLE, _CROCS, _LIZARD, _HUMAN, _TOAD),
    "diapsids": _ladder(_BIRDS, _CROCS, _LIZARD, _TURTLE, _HUMAN, _TOAD),
    TRUE: _ladder(_BIRDS, _CROCS, _TURTLE, _LIZARD, _HUMAN, _TOAD),
    "with_crocs": _ladder(_CROCS, _TURTLE, _BIRDS, _LIZARD, _HUMAN, _TOAD),
    "ancient": _ladder(_BIRDS, _HUMAN, _CROCS, _LIZARD, _TURTLE, _TOAD),
}
# Each gene's sites and the tree that it follows. One dissents, but is outvoted.
GENES = {"rag_1": (600, TRUE), "cyt_b": (400, "with_crocs"), "bdnf": (1400, TRUE)}
CLEAR, FAINT = 2000, 100


def side(members):
    """Return the one name of a split: its side without the toad."""
    members = frozenset(members)
    return frozenset(TAXA) - members if TOAD in members else members


def listed(members):
    return ",".join(name for name in TAXA if name in members)


def sequences(n_sites=CLEAR, tree=TRUE, seed=0):
    found = evolve(np.random.default_rng(seed), TREES[tree], n_sites)
    return {name: found[name] for name in TAXA}


def genes():
    return {name: sequences(*gene, seed) for seed, (name, gene) in enumerate(GENES.items())}


def joined(alignments):
    return {name: "".join(each[name] for each in alignments) for name in TAXA}


def site_likelihoods(alignment):
    """Return each tree's site log-likelihoods under Jukes-Cantor, by Felsenstein's pruning."""

    def below(node):
        if isinstance(node, str):
            return np.array(list(alignment[node]))[:, None] == np.array(list("ACGT"))
        product = 1.0
        for child, length in node:
            stays = np.exp(-4 * length / 3)
            product = product * (below(child) @ (stays * np.eye(4) + (1 - stays) / 4))
        return product

    return {name: np.log(below(tree).mean(axis=1)).round(6) for name, tree in TREES.items()}


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def write_trees(path, trees=TREES):
    return write_lines(path, (f"{name} {newick(tree)};" for name, tree in trees.items()))


def write_groups(path, groups):
    return write_lines(path, (f"{name}: {listed(members)}" for name, members in groups.items()))


def write_sitelh(path, values):
    rows = [f"{name} {' '.join(map(str, row))}" for name, row in values.items()]
    return write_lines(path, [f"{len(values)} {len(values[TRUE])}", *rows])


def write_partitions(path, sizes):
    ends = np.cumsum(list(sizes.values()))
    ranges = zip(sizes.items(), ends, strict=True)
    return write_lines(path, (f"DNA, {name} = {end - n + 1}-{end}" for (name, n), end in ranges))
