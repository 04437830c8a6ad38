"""How often each correction rejects a tree that ties for best, or a false one; and for clades."""

from collections import defaultdict
from functools import partial

import numpy as np

from calibration import sources
from calibration.nulls import Normal, Tilted
from calibration.rates import TITLES, Rates, report
from calibration.trials import simulate, supports
from cladeconf import options
from cladeconf.analyses.inputs.settings import Plan
from cladeconf.analyses.measuring import Bootstrap, row_fields
from cladeconf.analyses.test.selection import Selection, tied_classes
from cladeconf.execution.runner import Runner
from cladeconf.resampling.schemes import Scheme

N_DATA_SETS, N_FOR_POWER = 400, 100
# Efron's second level weights every site, which at the default would cost more than all the rest.
EFRON_REPLICATES_ON_SITES = 2000
TIES = ("2 tied", "3 tied", "5 tied", "All tied")
# The tree under test comes first. But for the last, these are the ties at its normal projection.
TIED_TREES = {
    sources.mam15: ([2, 0], [1, 0, 2], [14, 2, 4, 5, 6], [*range(15)]),
    sources.dna8: ([1, 0], [4, 0, 2], [6, 1, 2, 3, 5], [*range(14)]),
    sources.reptiles: ([11, 10], [14, 10, 11], [6, 5, 9, 10, 11], [10, *range(10), *range(11, 15)]),
}


def run(scratch):
    groups, powers, clades = defaultdict(list), defaultdict(list), []
    for source, tied_sets in TIED_TREES.items():
        if (values := source(scratch)) is None:
            continue
        for ties, tied in zip(TIES, tied_sets, strict=True):
            for null in Normal(values, tied[0], tied), Tilted(values, tied[0], tied):
                if len(null.tied) != len(tied):
                    raise ValueError(f"{source.__name__}: {ties} were meant, not {len(null.tied)}")
                group = f"{ties}, {null.name}"
                groups[group].append(rates(f"{group}, {source.__name__}", null, tied[:1]))
                if len(tied) < len(values):
                    powers[group].append(power(f"Power, {group}, {source.__name__}", null))
        if source is sources.mam15:
            clades = false_support(values)
    if groups:
        pooled = [Rates.pooled(group, parts) for group, parts in groups.items()]
        report("trees", [*pooled, *clades, *(part for parts in groups.values() for part in parts)])
        report("power", [Rates.pooled(group, parts) for group, parts in powers.items()])


def false_support(mam15):
    """Trees 1 to 3 share a clade. In the nearest population without it, tree 6 ties with tree 1."""
    measures = [name for name in TITLES if name != "wsh"]  # A high WSH does not claim support.
    return [
        rates(f"False clade, {null.name}", null, [0, 1, 2], erred=supports, measures=measures)
        for null in (Normal(mam15, 5), Tilted(mam15, 5))
    ]


def rates(case, null, members, **counting):
    test = partial(measure_sites if isinstance(null, Tilted) else measure_trees, members)
    size = N_DATA_SETS * (3 if len(members) > 1 else 1)
    return simulate(case, size, null.draw, test, **counting)


def power(case, null):
    """Each data set tests one false tree, drawn at random."""
    false = np.setdiff1d(np.arange(len(null.gaps)), null.tied)
    measure = measure_sites if isinstance(null, Tilted) else measure_trees
    return simulate(
        case,
        N_FOR_POWER,
        lambda rng: ([rng.choice(false)], null.draw(rng)),
        lambda data, *settings: measure(*data, *settings),
    )


def measure_sites(members, values, measures, scales, seed):
    row = measure_trees(
        members, values, [name for name in measures if name != "efron"], scales, seed
    )
    if "efron" in measures:
        efron = measure_trees(members, values, ["efron"], scales, seed, EFRON_REPLICATES_ON_SITES)
        row |= efron | {"note": row["note"]}
    return row


def measure_trees(members, values, measures, scales, seed, replicates=options.DEFAULT_REPLICATES):
    """Do what `topology_test` does, for the one hypothesis that the best tree is a member."""
    classes = tied_classes(values, values.sum(axis=1))
    shares = np.array([[np.isin(tied, members).any() for tied in classes]], dtype=float)
    scheme = Scheme(np.ones(values.shape[1], dtype=np.int64))
    best_members = np.array([tied[0] for tied in classes])
    problem = Selection(values, best_members, shares, scheme, measures=["wsh"])
    plan = Plan(measures, replicates, scales, "ml")
    bootstrap = Bootstrap(problem, shares[:, 0] > 0, plan, Runner(seed))
    found = problem.tests.estimates(bootstrap.plain, problem.variance_inflation)
    found |= bootstrap.estimates(ceiling=found["wsh"])
    return row_fields({name: found[name] for name in measures})[0]
