"""The double bootstrap of trees, and the library's overhead around a user's estimator."""

import time

import numpy as np
from scipy import special

import cladeconf
from benchmarks.timing import real_file, report_limit, time_call
from cladeconf.formats.sitelh import read_site_likelihoods


def run(scratch):
    if mam15 := real_file("mam15/mam15.mt"):
        values = read_site_likelihoods([mam15]).values
        report_limit("DAU, 15 trees", time_call(lambda: dau(values)), 0.5)
        p = np.array([dau(values, seed=seed).to_frame().dau for seed in range(30)])
        spreads = special.ndtri(p).std(axis=0, ddof=1)[p.mean(axis=0) > 0.01]
        report_limit("  largest spread in z where DAU > 0.01", spreads.max(), 0.07, "")
        values = read_site_likelihoods([mam15.with_name("mam105.mt.gz")]).values
        trees = mam15.with_name("mam105.nwk")
        report_limit("DAU, 105 trees and 25 clades", time_call(lambda: dau(values, trees=trees)), 3)
    report_limit("overhead around a vectorised regression", 100 * overhead(), 20, "%")


def dau(values, **options):
    return cladeconf.topology_test(values, measures="dau", threads=1, **options)


def overhead():
    """Time the choice of a degree from 0 to 4 by Cp, by weighted least squares on 164 rows."""
    rng = np.random.default_rng(1)
    x = rng.uniform(-1, 1, 164)
    table = np.column_stack([np.vander(x, 5, increasing=True), x + x**2 / 2 + rng.normal(size=164)])
    spent = []

    def degree(rows, weights):
        start = time.perf_counter()
        triangles = np.linalg.qr(np.sqrt(weights)[..., None] * rows, mode="r")
        chosen = np.cumsum(triangles[:, :5, 5] ** 2 - 2, axis=1).argmax(axis=1)
        spent.append(time.perf_counter() - start)
        return chosen

    def call():
        spent.clear()
        cladeconf.region_test(table, estimator=degree, weighted=True, vectorized=True)

    call()
    return time_call(call, repeats=1) / sum(spent) - 1
