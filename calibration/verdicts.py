"""How often each test rejects a true tree, and how often a false one, on resampled likelihoods."""

from collections import defaultdict
from functools import partial
from itertools import pairwise

import numpy as np

from calibration import sources
from calibration.nulls import Discordant, Normal, Tilted
from calibration.sampling import new_seed, stream
from calibration.scoring import MEASURES, REPLICATES, Score, report
from calibration.trees import TIED_TREES, TIES
from cladeconf import topology_test

DATA_SETS_A_ROW, DATA_SETS_A_SOURCE = 1200, 600
FEW_SITES, N_GENES = 300, 30
# Where the sites of each gene are drawn, AU would cost more than all the rest of the suite.
QUICK = [name for name in MEASURES if name != "au"]
# In the ranking of the 105 trees: the tree under test, and those that are made to tie with it.
AMONG_105 = {"Poor best tree": (50, 0), "30 tied": (0, 30)}


def run(scratch):
    rows = defaultdict(list)
    for source, tied_sets in TIED_TREES.items():
        if (values := source(scratch)) is None:
            continue
        for ties, tied in zip(TIES, tied_sets, strict=True):
            normal, sites = Normal(values, tied[0], tied), Tilted(values, tied[0], tied)
            cases = {null.name: (null, null.draw, {}) for null in (normal, sites)}
            if len(tied) >= 5:
                cases[f"{FEW_SITES} sites"] = sites, partial(sites.draw, n_sites=FEW_SITES), {}
                cases |= gene_cases(scratch, sites)
            for name, (null, draw, options) in cases.items():
                case = f"{ties}, {name}"
                rows[case].append(
                    score((case, source.__name__), DATA_SETS_A_SOURCE, null, draw, options)
                )
    if (values := sources.mam105(scratch)) is not None:
        ranked = np.argsort(-values.sum(axis=1)).tolist()
        for name, (place, n_tied) in AMONG_105.items():
            for kind in Normal, Tilted:
                null = kind(values, ranked[place], ranked[:n_tied])
                case = f"105 trees, {name.lower()}, {null.name}"
                rows[case].append(score((case,), DATA_SETS_A_ROW, null, null.draw, {}))
    report(rows)


def gene_cases(scratch, sites):
    """Genes that are alike but for their lengths, and genes of one length that disagree."""
    rng, n_sites = stream("genes"), sites.values.shape[1]
    lengths = rng.gamma(4, size=N_GENES)
    ends = np.rint(np.cumsum(lengths) / lengths.sum() * n_sites).astype(int)
    unequal = write_genes(scratch / "unequal.txt", ends)
    equal = write_genes(scratch / "equal.txt", np.arange(1, N_GENES + 1) * (n_sites // N_GENES))
    discordant = Discordant(rng, sites, N_GENES)
    return {
        f"{name}, `{scheme}`": (
            null,
            null.draw,
            {"partitions": genes, "site_order": "alignment", "resample": scheme}
            | ({} if scheme == "genes" else {"measures": QUICK}),
        )
        for name, null, genes, schemes in [
            ("unequal genes", sites, unequal, ("within-genes", "genes")),
            ("discordant genes", discordant, equal, ("genes", "genes-then-sites")),
        ]
        for scheme in schemes
    }


def write_genes(path, ends):
    spans = enumerate(pairwise([0, *ends]))
    path.write_text("".join(f"DNA, gene{n} = {start + 1}-{end}\n" for n, (start, end) in spans))
    return path


def score(case, size, null, draw, options):
    rng, found = stream("verdicts", *case), Score(case)
    options = {"measures": MEASURES, "replicates": REPLICATES, "threads": 1} | options
    false = np.setdiff1d(np.arange(len(null.gaps)), null.tied)
    for _ in range(size):
        trees = topology_test(draw(rng), seed=new_seed(rng), **options).trees
        found.add_rejections(trees[null.tree], [trees[place] for place in false])
    return found.done()
