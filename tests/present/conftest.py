from pathlib import Path

import numpy as np
import pytest

import cladeconf
from cladeconf.formats.newick import quote
from tests.support import nj_support

EXAMPLES = Path(__file__).parents[2] / "examples"
AWKWARD = (
    "<script>alert(1)</script>",
    "$x^$",
    "=1+1",
    "Ёж 刺猬 قنفذ",
    "bell\x07 \u202eturn",
    "long " * 60 + "name",
    '--> "&amp;" \\frac',
)


@pytest.fixture(scope="session")
def support():
    return nj_support(EXAMPLES / "simulated.fasta", outgroup="Fish", replicates=500, seed=1)


@pytest.fixture(scope="session")
def topology(tmp_path_factory):
    genes = tmp_path_factory.mktemp("genes") / "genes.part"
    genes.write_text("DNA, $a^$ = 1-300\nDNA, b = 301-500\nDNA, c = 501-800\n")
    values = np.loadtxt(EXAMPLES / "simulated.sitelh", skiprows=1, usecols=range(1, 801))
    return cladeconf.topology_test(
        dict(zip(AWKWARD, values, strict=False)),
        trees=EXAMPLES / "simulated.nwk",
        partitions=genes,
        measures="bp,au,wsh",
        replicates=1000,
        seed=1,
    )


@pytest.fixture(scope="session")
def awkward():
    """Unrooted, with a requested clade that the tree lacks."""
    a, b, c, d, e, f, g = map(quote, AWKWARD)
    trees = [f"(({a},{b}),({c},{d}),({e},({f},{g})));"] * 70
    trees += [f"(({a},{b}),({c},{e}),({d},({f},{g})));"] * 20
    trees += [f"(({a},{b}),({c},{d}),({f},({e},{g})));"] * 10
    return cladeconf.consensus(trees, clade=[[AWKWARD[0], AWKWARD[6]]])


@pytest.fixture(scope="session")
def clusters():
    rng = np.random.default_rng(1)
    table = rng.normal(size=(60, 3))[:, np.arange(12) % 3] + rng.normal(size=(60, 12))
    return cladeconf.cluster_support(table, replicates=300, seed=1)


@pytest.fixture(scope="session")
def cone():
    region = cladeconf.regions.Surface(lambda u: np.abs(u) / np.sqrt(3))
    return cladeconf.region_test([0.7, 1.6], region, measures="bp,au,si", replicates=1000, seed=1)
