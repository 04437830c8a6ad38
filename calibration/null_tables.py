"""Tables whose columns are exchangeable, so that no cluster is real, and tables with real ones."""

import numpy as np

N_ROWS = 100


def normal(rng, n_items):
    return rng.normal(size=(N_ROWS, n_items))


def lognormal(rng, n_items):
    return np.exp(1.5 * normal(rng, n_items))


def sparse_counts(rng, n_items):
    """Like counts of microbes: a few rows hold most of the reads, and half of the cells are 0."""
    means = np.exp(rng.normal(0, 2.5, (N_ROWS, 1)))
    return rng.poisson(means * rng.gamma(0.7, 1 / 0.7, (N_ROWS, n_items))).astype(float)


def presence(rng, n_items):
    return (rng.random((N_ROWS, n_items)) < rng.beta(1, 3, (N_ROWS, 1))).astype(float)


def one_large_row(rng, n_items):
    table = normal(rng, n_items)
    table[0] *= 50
    return table


def missing(rng, n_items):
    return np.where(rng.random((N_ROWS, n_items)) < 0.7, np.nan, normal(rng, n_items))


def planted(rng, n_items, correlation):
    """The first three columns have this correlation, and so have the next three."""
    table = np.sqrt(1 - correlation) * normal(rng, n_items)
    table[:, :6] += np.sqrt(correlation) * np.repeat(normal(rng, 2), 3, axis=1)
    return table
