"""Populations near real data, in which one tree is the best but ties with some others.

Each has ``gaps``, every tree's expected lead over that one in standard deviations, and ``draw``,
which returns the site log-likelihoods of a new data set.
"""

from functools import cached_property

import numpy as np
from scipy import optimize, special

from calibration.sampling import standard_rows

N_NORMAL_ROWS = 200
TIED_GAP = 1e-3
N_GENES_IN_ALL = 2000
# About how many of its standard deviations a gene gives to the tree that it favours.
DISCORDANCE = 2


class Null:
    """The rivals' ``leads`` over the tree at each site, scaled so that their sums have variance 1.

    The nearest population is found through its Lagrange multipliers, one for each rival. They are
    positive, unless the rival is one of ``level``, which are made to tie.
    """

    def __init__(self, values, tree, level=()):
        self.values, self.tree = values, tree
        self.rivals = np.delete(np.arange(len(values)), tree)
        leads = values[self.rivals] - values[tree]
        self.spreads = leads.std(axis=1) * np.sqrt(leads.shape[1])
        self.leads = leads / self.spreads[:, None]
        self.multipliers = optimize.minimize(
            self.dual,
            np.zeros(len(leads)),
            jac=True,
            bounds=[(None if rival in level else 0, None) for rival in self.rivals],
            options={"ftol": 0, "gtol": 1e-7},
        ).x
        self.gaps = np.insert(-self.dual(self.multipliers)[1], tree, 0)
        self.tied = np.flatnonzero(self.gaps > -TIED_GAP)
        if self.gaps.max() > TIED_GAP or not set(level) <= set(self.tied):
            raise ValueError(f"no population was found in which tree {tree + 1} is the best")


class Normal(Null):
    """Normal totals, with the data's covariance and the nearest mean."""

    name = "normal"

    def dual(self, multipliers):
        totals, shift = self.leads.sum(axis=1), np.corrcoef(self.leads) @ multipliers
        return multipliers @ (shift / 2 - totals), shift - totals

    @cached_property
    def root(self):
        variances, axes = np.linalg.eigh(np.corrcoef(self.leads))
        # The symmetric root does not depend on the signs that LAPACK gives the axes.
        return axes * np.sqrt(np.maximum(variances, 0)) @ axes.T

    def draw(self, rng):
        root, n_rows = self.root, max(N_NORMAL_ROWS, 10 * len(self.root))
        totals = self.gaps[self.rivals] + rng.normal(size=len(root)) @ root
        rows = standard_rows(rng, n_rows, len(root)) @ root + totals / n_rows
        return np.insert((rows * self.spreads).T, self.tree, 0, axis=0)


class Tilted(Null):
    """The real sites, drawn with the exponentially tilted weights that are nearest to equal."""

    name = "sites"

    def dual(self, multipliers):
        exponents, n_sites = -multipliers @ self.leads, self.leads.shape[1]
        value = special.logsumexp(exponents) - np.log(n_sites)
        return n_sites * value, -n_sites * self.leads @ special.softmax(exponents)

    def choose(self, rng, size):
        weights = special.softmax(-self.multipliers @ self.leads)
        return rng.choice(len(weights), size, p=weights)

    def draw(self, rng, n_sites=None):
        return self.values[:, self.choose(rng, n_sites or self.values.shape[1])]


class Discordant(Tilted):
    """Genes that each lean towards a tree of their own. It is the genes that are tilted."""

    def __init__(self, rng, sites, n_genes):
        values, self.n_genes = sites.values, n_genes
        size, centred = values.shape[1] // n_genes, values - values.mean(axis=0)
        leaning = np.clip(centred / centred.std(axis=1, keepdims=True), -3, 3) / np.sqrt(size)
        chances = special.softmax(DISCORDANCE * leaning - sites.multipliers @ sites.leads, axis=1)
        favoured = rng.integers(len(values), size=N_GENES_IN_ALL)
        genes = [rng.choice(values.shape[1], size, p=chances[tree]) for tree in favoured]
        self.genes = values[:, genes]
        super().__init__(self.genes.sum(axis=2), sites.tree, sites.tied)

    def draw(self, rng):
        drawn = self.genes[:, self.choose(rng, self.n_genes)]
        return drawn.reshape(len(drawn), -1)
