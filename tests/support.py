"""Helpers that several test files use."""

import csv
import math

import numpy as np

import cladeconf


def read_tsv(path):
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def binomial_se(p, size):
    return math.sqrt(p * (1 - p) / size)


def normal_sites(totals, n_sites=4000, seed=0):
    """Site values with exactly these totals, unit variances of the totals, and no skewness."""
    half = np.random.default_rng(seed).normal(size=(n_sites // 2, len(totals)))
    noise, _ = np.linalg.qr(np.vstack([half, -half]))
    return (noise + np.asarray(totals) / n_sites).T - 3


def nj_support(alignment, **options):
    """Call `clade_support` by neighbour joining, unless another method is named."""
    return cladeconf.clade_support(alignment, **{"method": "nj"} | options)
