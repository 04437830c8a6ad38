"""False clusters in tables of noise, and the real ones that are still picked."""

from functools import partial

import numpy as np

from benchmarks.timing import real_file
from calibration import null_tables
from calibration.limits import Rule, under_rules
from calibration.sampling import new_seed, stream
from calibration.tables import print_header, print_row
from calibration.trials import record, supports
from cladeconf import cluster_support

REPLICATES = 1000
N_NULLS, N_WIDE, N_PLANTED = 1200, 100, 200
NULLS = {
    "Normal": (null_tables.normal, "correlation"),
    "Lognormal": (null_tables.lognormal, "correlation"),
    "Sparse counts": (null_tables.sparse_counts, "correlation"),
    "Presence and absence": (null_tables.presence, "jaccard"),
    "One large row": (null_tables.one_large_row, "correlation"),
    "70% missing": (null_tables.missing, "correlation"),
}
WIDE = ("Normal", "Sparse counts", "70% missing")
RULES = {"No rule": Rule(0, 0, 0), "3 units alone": Rule(units_per_correction=0)}
PLANTED = (["1", "2", "3"], ["4", "5", "6"])


def run(scratch):
    print_header("Real clusters", "Tables", "Clusters", "SI reaches 0.95", *RULES)
    for correlation in (0.35, 0.6):
        planted(correlation)
    if path := real_file("tables/lung.csv"):
        trials = [analyse(path, stream("lung"))]
        counts = (sum(map(is_strong, rows)) for rows in trials[0].values())
        print_row("Lung", 1, len(trials[0]["In use"]), *counts)
    print()
    shares = ("Clusters at 0.95 in SI", "In BP", "Without SI", "Tables with a pick")
    print_header("Null", "Items", "Tables", *shares, *RULES)
    for name in NULLS:
        null(name, 8, N_NULLS)
    for name in WIDE:
        null(name, 20, N_WIDE)


def analyse(table, rng, **options):
    """Return the rows as they are reported, and as they would be under each other rule."""
    analysis = partial(cluster_support, table, seed=new_seed(rng), threads=1, **options)
    result, others = under_rules(analysis, RULES)
    return {"In use": result.clades, **others}


def is_strong(row, measure="si"):
    return supports(row, measure, 0.05)


def null(name, n_items, size):
    (draw, distance), rng = NULLS[name], stream("clusters", name, n_items)
    options = {"distance": distance, "replicates": REPLICATES}
    trials = [analyse(draw(rng, n_items), rng, **options) for _ in range(size)]
    rows = [row for trial in trials for row in trial["In use"]]
    record(f"{name}, {n_items} items", rows)
    picks = [np.mean([any(map(is_strong, t[rule])) for t in trials]) for rule in trials[0]]
    error = np.sqrt(max(picks[0], 1 / size) * (1 - picks[0]) / size)
    print_row(
        name,
        n_items,
        size,
        *(f"{100 * np.mean([is_strong(row, m) for row in rows]):.1f}" for m in ("si", "bp")),
        f"{100 * np.mean([row.si is None for row in rows]):.0f}",
        f"{100 * picks[0]:.1f} ({100 * error:.1f})",
        *(f"{100 * share:.1f}" for share in picks[1:]),
    )


def planted(correlation):
    rng = stream("clusters", "planted", correlation)
    trials = [
        analyse(null_tables.planted(rng, 8, correlation), rng, replicates=REPLICATES)
        for _ in range(N_PLANTED)
    ]
    counts = (
        sum(row.members in PLANTED and is_strong(row) for trial in trials for row in trial[rule])
        for rule in trials[0]
    )
    print_row(f"Planted, correlation {correlation}", N_PLANTED, 2 * N_PLANTED, *counts)
