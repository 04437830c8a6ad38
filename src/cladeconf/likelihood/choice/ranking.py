"""Ranks the candidate models of one part by an information criterion, on a fixed tree.

Few of them are fitted in full. The matrices are compared under gamma rates, and the kinds of rates
under the best matrix. Then those pairs are fitted that the two comparisons leave a chance.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from cladeconf.data.substitution import Substitution
from cladeconf.execution.runner import Mapper
from cladeconf.likelihood.alignment import Fit
from cladeconf.likelihood.choice.candidates import MOST_FREE_RATES, Candidates
from cladeconf.likelihood.choice.parts import Piece
from cladeconf.likelihood.model_fitting import Fitter

ROUGH, FINE = 0.1, 0.01
# A model that trails by this much has under 1% of the best one's weight.
MARGIN = 10.0
# The share of its lag that a matrix, or a kind of rates, may make up with another partner.
RECOVERED = 0.3
GAMMA = "+G4"


@dataclass(frozen=True)
class Criterion:
    """BIC, AIC or AICc. ``n_others`` counts the parameters of what is not being compared."""

    name: str
    n_sites: int
    n_others: int = 0

    def score(self, lnl: float, n_parameters: int) -> float:
        """Return the criterion, which is lower for a better model."""
        k = n_parameters + self.n_others
        if self.name == "bic":
            return k * math.log(self.n_sites) - 2 * lnl
        correction = k * (k + 1) / max(self.n_sites - k - 1, 1) if self.name == "aicc" else 0
        return 2 * (k + correction - lnl)


class Scored(NamedTuple):
    """A candidate by its name, with its fit and its criterion."""

    name: str
    fit: Fit
    score: float


class Ranking:
    """``start`` has the tree, and this part's usual model. Its lengths are fitted unless shared."""

    def __init__(
        self, piece: Piece, start: Fit, criterion: Criterion, mapper: Mapper = map, *, shared: bool
    ) -> None:
        self.piece, self.start, self.criterion = piece, start, criterion
        self.mapper, self.shared = mapper, shared
        self.fitted: dict[tuple[str, str], Scored] = {}

    def run(self, candidates: Candidates) -> list[Scored]:
        """Return the candidates that were fitted in full, the best first."""
        for ending in candidates.endings[::-1]:
            self._matrices(candidates.matrices, GAMMA + ending)
            matrix = min((self.fitted[key].score, key[0]) for key in self.fitted)[1]
            self._rates(matrix, ending, with_invariant=candidates.with_invariant)
            self._pairs(matrix, ending)
        for name in candidates.whole:
            self._fit((name, ""), self.start)
        for key, scored in self.fitted.items():
            if scored.score < self._best + MARGIN or key[0] in candidates.whole:
                self._fit(key, scored.fit, tolerance=FINE)
        distinct = {each.name: each for each in self.fitted.values()}
        return sorted(distinct.values(), key=lambda each: (each.score, each.name))

    @property
    def _best(self) -> float:
        return min((each.score for each in self.fitted.values()), default=math.inf)

    def _fit(
        self,
        key: tuple[str, str],
        like: Fit,
        rates_like: Fit | None = None,
        tolerance: float = ROUGH,
        worst: float = math.inf,
    ) -> float:
        """Fit a matrix with some rates, unless it turns out hopeless. Return its best lnL."""
        data = self.piece.modelled(self.piece.parse("".join(key)))
        [model], source = like.estimate.models, rates_like or like
        near = replace(
            source.estimate.models[0], rate_classes=model.rate_classes, rates=model.rates
        )
        values = data.values_like([near], source.estimate.speeds)
        if tolerance == FINE:
            values = like.estimate.values
        k = len(like.branches) + data.n_parameters
        needed = (self.criterion.score(0, k) - worst) / 2
        fitter = Fitter(data, mapper=self.mapper, needed=needed)
        fit = (fitter.parameters if self.shared else fitter.model)(
            source.branches, values, tolerance
        )
        if fit.lnl > needed and not (key in self.fitted and self.fitted[key].fit.lnl > fit.lnl):
            self.fitted[key] = Scored(data.model_name, fit, self.criterion.score(fit.lnl, k))
        return fit.lnl

    def _matrices(self, matrices: list[str], rates: str) -> None:
        """Fit the richer matrices first: their likelihoods bound those of their special cases."""
        models = {matrix: self.piece.parse(matrix + rates) for matrix in matrices}
        ceilings: list[tuple[Substitution, float]] = []
        like, best = self.start, math.inf
        for matrix in sorted(matrices, key=lambda matrix: -_n_free_rates(models[matrix])):
            model, worst = models[matrix], best + 2 * MARGIN / (1 - RECOVERED)
            ceiling = min((lnl for each, lnl in ceilings if _holds(each, model)), default=0.0)
            k = len(like.branches) + _n_free_rates(model) + 1
            if self.criterion.score(ceiling, k) > worst:
                continue
            ceilings.append((model, self._fit((matrix, rates), like, worst=worst)))
            if (scored := self.fitted.get((matrix, rates))) and scored.score < best:
                best = scored.score
                like = like if model.rates is None or self.piece.data_type == "dna" else scored.fit

    def _rates(self, matrix: str, ending: str, *, with_invariant: bool) -> None:
        if (matrix, GAMMA + ending) not in self.fitted:
            self._fit((matrix, GAMMA + ending), self.start)
        gamma = self.fitted[matrix, GAMMA + ending].fit
        for rates in ("", "+I") if with_invariant else ("",):
            self._fit((matrix, rates + ending), gamma, worst=self._best + 2 * MARGIN)
        if with_invariant:
            self._fit((matrix, "+I" + GAMMA), gamma)
        last = None
        for count in range(2, MOST_FREE_RATES + 1):
            key = matrix, f"+R{count}{ending}"
            self._fit(key, gamma)
            if last and self.fitted[key].score > last.score:
                self._fit(key, last.fit)
            fewer, scored = (matrix, f"+I+R{count - 1}"), self.fitted[key]
            # Invariant sites are a free category whose rate is 0.
            ceiling = self.criterion.score(scored.fit.lnl, scored.fit.n_parameters - 1)
            if with_invariant and count > 2 and ceiling < self._best + MARGIN:
                self._fit(fewer, scored.fit)
            if last and scored.score > last.score:
                break
            last = scored

    def _pairs(self, best_matrix: str, ending: str) -> None:
        fitted, centre = dict(self.fitted), self.fitted[best_matrix, GAMMA + ending].score
        by_matrix = {m: each for (m, rates), each in fitted.items() if rates == GAMMA + ending}
        by_rates = {rates: each for (m, rates), each in fitted.items() if m == best_matrix}
        leader = min(each.score for each in by_rates.values())
        hopes = [
            (leader + (1 - RECOVERED) * (one.score - centre + other.score - leader), matrix, rates)
            for matrix, one in by_matrix.items()
            for rates, other in by_rates.items()
        ]
        for hope, matrix, rates in sorted(hopes):
            if hope < self._best + MARGIN and (matrix, rates) not in self.fitted:
                self._fit((matrix, rates), by_matrix[matrix].fit, by_rates[rates].fit)


def _n_free_rates(model: Substitution) -> int:
    counted = (model.n_states - 1) * isinstance(model.frequencies, str)
    return max(model.rate_classes) * (model.rates is None) + counted


def _holds(general: Substitution, special: Substitution) -> bool:
    """Say whether one matrix is a special case of another."""
    ties = set(zip(general.rate_classes, special.rate_classes, strict=True))
    is_nested = general.rates is None and len(ties) == len(set(general.rate_classes))
    return is_nested and general.frequencies == special.frequencies
