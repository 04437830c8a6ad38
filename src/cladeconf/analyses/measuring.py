"""Computes the measures that any problem has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cladeconf import options
from cladeconf.analyses import checks
from cladeconf.arrays import Bools, Ints
from cladeconf.confidence.estimates import Estimates, proportion
from cladeconf.confidence.multiscale import PRESETS, MultiscaleFit
from cladeconf.confidence.probit import Counts
from cladeconf.resampling.problem import Problem, tally_scales
from cladeconf.resampling.runner import Runner

MULTISCALE_MEASURES = frozenset({"au", "au2", "si"})


@dataclass(frozen=True)
class Plan:
    """What to compute, and from how many replicates."""

    measures: Sequence[str]
    replicates: int
    scales: str
    fit: str

    @classmethod
    def checked(cls, measures: Sequence[str], replicates: int, scales: str, fit: str) -> "Plan":
        """Make a plan from a user's options."""
        scales = checks.choice("scales", scales, options.SCALES)
        return cls(measures, replicates, scales, checks.choice("fit", fit, options.FITS))

    @property
    def multiscale(self) -> bool:
        return not MULTISCALE_MEASURES.isdisjoint(self.measures)


class Bootstrap:
    """A problem's replicates at scale 1 and, if the plan needs them, at the other scales."""

    def __init__(self, problem: Problem, plan: Plan, runner: Runner) -> None:
        self.problem, self.plan = problem, plan
        self.scales = PRESETS[plan.scales].realise(problem.sampler) if plan.multiscale else [1.0]
        self.tallies = tally_scales(problem, runner, self.scales, plan.replicates)
        self.plain = self.tallies[self.scales.index(1.0)]
        self.counts = Counts(
            np.column_stack([tally.hits for tally in self.tallies]),
            np.array([tally.size for tally in self.tallies], dtype=np.float64),
        )

    @cached_property
    def fit(self) -> MultiscaleFit:
        return MultiscaleFit(
            np.array(self.scales),
            self.counts,
            PRESETS[self.plan.scales],
            method=self.plan.fit,
            variance_inflation=self.problem.variance_inflation,
        )

    def estimates(self, inside: Bools, ceiling: Estimates | None = None) -> dict[str, Estimates]:
        """Return BP, AU and SI as planned, given which hypotheses hold in the data."""
        plain = self.plain
        makers: dict[str, Callable[[], Estimates]] = {
            "bp": lambda: proportion(plain.hits, plain.size, self.problem.variance_inflation),
            "au": lambda: self.fit.au(3, ceiling),
            "au2": lambda: self.fit.au(2, ceiling),
            "si": lambda: self.fit.si(inside, 3, ceiling),
        }
        return {name: make() for name, make in makers.items() if name in self.plan.measures}

    def diagnostics(self, hypotheses: Ints) -> dict[str, Any]:
        """Return the counts and fits of some hypotheses; -1 stands for one that has none."""
        counts = [*self.counts.hits.tolist(), None]
        fits = [*self.fit.describe(), []] if self.plan.multiscale else None
        return {
            "scales": self.scales,
            "replicates": [tally.size for tally in self.tallies],
            "counts": [counts[row] for row in hypotheses],
            "fits": [fits[row] if fits else [] for row in hypotheses],
        }
