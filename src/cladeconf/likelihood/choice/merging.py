"""Joins parts greedily, for as long as the criterion gains (Lanfear et al. 2012).

Every gene is evaluated under every part's parameters. If two parts lose a and b under each other's,
and the likelihood is about quadratic, they lose ab / (a + b) by sharing. So only the most promising
pairs are fitted. The same table then shows the genes that would do better in another part.
"""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.data.substitution import Substitution
from cladeconf.execution.runner import Mapper
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.choice.parts import Piece
from cladeconf.likelihood.choice.ranking import ROUGH, Criterion
from cladeconf.likelihood.model_fitting import Fitter

# The pairs that are fitted in vain before merging ends.
MOST_FAILURES = 3
MOST_EXCHANGES = 10


class _Part(NamedTuple):
    """Some genes, their fit, and the log-likelihood of each of all genes under it."""

    genes: tuple[int, ...]
    fit: Fit
    lnls: Floats


class Merger:
    """Merges genes that have one model, on a tree whose lengths are held."""

    def __init__(
        self, genes: Sequence[Piece], model: Substitution, criterion: Criterion, mapper: Mapper
    ) -> None:
        self.genes, self.model, self.criterion, self.mapper = genes, model, criterion, mapper
        self.all = reduce(operator.or_, genes)
        self.gene_of_pattern = np.empty(len(self.all.patterns), dtype=np.int64)
        for number, gene in enumerate(genes):
            self.gene_of_pattern[np.searchsorted(self.all.patterns, gene.patterns)] = number

    def run(self, fits: Sequence[Fit]) -> list[tuple[Piece, Fit]]:
        """Return the parts with their fits, given those of the genes."""
        parts = [self._part((gene,), self._fit((gene,), fit)) for gene, fit in enumerate(fits)]
        for _ in range(MOST_EXCHANGES):
            while merged := self._with_best_pair(parts):
                parts = merged
            best = np.argmax([part.lnls for part in parts], axis=0)
            wanted = [tuple(np.flatnonzero(best == place).tolist()) for place in range(len(parts))]
            if wanted == [part.genes for part in parts]:
                break
            parts = [
                part if genes == part.genes else self._part(genes, self._fit(genes, part.fit))
                for genes, part in zip(wanted, parts, strict=True)
                if genes
            ]
        parts.sort(key=lambda part: part.genes)
        return [(self._piece(part.genes), part.fit) for part in parts]

    def _piece(self, genes: tuple[int, ...]) -> Piece:
        return reduce(operator.or_, (self.genes[gene] for gene in genes))

    def _fit(self, genes: tuple[int, ...], like: Fit) -> Fit:
        data = self._piece(genes).modelled(self.model)
        values = data.values_like(like.estimate.models, like.estimate.speeds)
        return Fitter(data, mapper=self.mapper).parameters(like.branches, values, ROUGH)

    def _part(self, genes: tuple[int, ...], fit: Fit) -> _Part:
        data = ModelledAlignment(self.all.alignment, fit.estimate.models)
        values = np.log(fit.estimate.speeds)
        sites = Fitter(data, mapper=self.mapper).sites(fit.branches, values)
        return _Part(
            genes, fit, np.bincount(self.gene_of_pattern, sites * data.counts).astype(float)
        )

    def _with_best_pair(self, parts: list[_Part]) -> list[_Part] | None:
        """Return the parts after a merger, if one gains."""
        each = parts[0].fit.estimate.n_parameters + 1
        before, after = (self.criterion.score(0, each * (len(parts) - n)) for n in (0, 1))
        table = np.array([part.lnls for part in parts])
        under = np.array([table[:, part.genes].sum(axis=1) for part in parts])
        alone = np.maximum(np.diag(under)[:, None] - under, 1e-9)
        pairs = np.transpose(np.triu_indices(len(parts), 1))
        losses = (alone * alone.T / (alone + alone.T))[tuple(pairs.T)]
        for one, other in pairs[np.argsort(losses, kind="stable")[:MOST_FAILURES]]:
            genes = tuple(sorted(parts[one].genes + parts[other].genes))
            nearer = other if alone[one, other] < alone[other, one] else one
            fit = self._fit(genes, parts[nearer].fit)
            if 2 * (parts[one].fit.lnl + parts[other].fit.lnl - fit.lnl) < before - after:
                rest = [part for place, part in enumerate(parts) if place not in (one, other)]
                return [*rest, self._part(genes, fit)]
        return None
