"""Computes the measures that any problem has, and turns measures into the fields of rows."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from cladeconf.analyses.inputs.settings import Plan
from cladeconf.arrays import Bools, Ints
from cladeconf.caveats import MIN_SAMPLE_SIZE, Caveat
from cladeconf.confidence import projected
from cladeconf.confidence.efron import efron
from cladeconf.confidence.estimates import Estimates, proportion
from cladeconf.confidence.multiscale import PRESETS, MultiscaleFit
from cladeconf.confidence.nested import nested_bootstrap
from cladeconf.confidence.probit import Counts
from cladeconf.confidence.projected import Projection
from cladeconf.confidence.two_step import two_step
from cladeconf.errors import InputError
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from cladeconf.resampling.problem import Problem, enough_answers, tally_posterior, tally_scales
from cladeconf.results.rows import NOTE_SEPARATOR


class Bootstrap:
    """A problem's replicates at scale 1 and, if the plan needs them, at the other scales.

    Attributes
    ----------
    inside
        Which hypotheses hold in the data.
    on_boundary
        Those for which the data are an exact tie.
    doubled
        Those that get the double bootstrap, if the plan has it.
    events
        How often each notable thing happened, over all scales.
    """

    def __init__(
        self,
        problem: Problem,
        inside: Bools,
        plan: Plan,
        runner: Runner,
        on_boundary: Bools | bool = False,
        doubled: Bools | bool = True,
    ) -> None:
        self.on_boundary, self.doubled = on_boundary, np.broadcast_to(doubled, len(inside))
        self.problem, self.inside, self.plan, self.runner = problem, inside, plan, runner
        grid = PRESETS[plan.scales].scales if plan.multiscale else np.ones(1)
        scales = problem.sampler.realise_all(grid[grid <= problem.largest_scale], MIN_SAMPLE_SIZE)
        tallies = tally_scales(problem, runner, scales, plan.size)
        self.events = sum((tally.events for tally in tallies), Counter[str]())
        self.n_drawn = len(scales) * plan.size
        self.plain = tallies[scales.index(1.0)]
        usable = [enough_answers(tally.size, plan.size) for tally in tallies]
        if not usable[scales.index(1.0)]:
            raise InputError(
                f"The estimator failed on {plan.size - self.plain.size:,} of "
                f"{plan.size:,} replicates, too many to leave out. Make it return an outcome "
                "for any resample, without an exception or NaN."
            )
        self.scales, self.tallies = list(compress(scales, usable)), list(compress(tallies, usable))

    def adopt(self, problem: Problem, keys: Sequence[Hashable]) -> None:
        """Go on with a problem that also lists these hypotheses, which the replicates found."""
        self.problem, self.inside = problem, np.append(self.inside, np.zeros(len(keys), dtype=bool))
        for tally in self.tallies:
            tally.hits = np.append(tally.hits, [tally.found[key] for key in keys])

    @cached_property
    def fit(self) -> MultiscaleFit:
        return MultiscaleFit(
            np.array(self.scales),
            Counts.of(self.tallies),
            PRESETS[self.plan.scales],
            method=self.plan.fit,
            variance_inflation=self.problem.variance_inflation,
            inside=self.inside,
        )

    @cached_property
    def projections(self) -> list[Projection]:
        """The data's projection on each far side; none if the problem has no normal form."""
        rng, projections = self.runner.rng(Stage.PROJECTING), []
        for hypothesis, inside in enumerate(self.inside):
            if region := self.problem.region(hypothesis):
                origin = np.zeros((1, self.problem.dimension))
                far = ~region if inside else region
                projections.append(Projection(far, origin[0], far.step_in(rng, origin)[0]))
        return projections

    @cached_property
    def _double(self) -> dict[str, Estimates]:
        if self.projections:
            return projected.double_bootstrap(
                self.projections, self.doubled, self.plan.size, self.runner
            )
        return nested_bootstrap(
            self.problem, self.inside, self.plain, self.plan.measures, self.runner
        )

    def _bayes(self) -> Estimates:
        tally = tally_posterior(self.problem, self.runner, self.plan.size)
        self.events += tally.events
        self.n_drawn += self.plan.size
        if not enough_answers(tally.size, self.plan.size):
            return Estimates.missing(len(self.inside), Caveat.FAILS_ON_WEIGHTS)
        return proportion(tally.hits, tally.size)

    def _si(self, ceiling: Estimates | None) -> Estimates:
        sideless = Estimates.missing(len(self.inside), Caveat.ON_BOUNDARY)
        si = self.fit.si(self.inside, self.plan.au_terms, ceiling)
        return si.replaced(np.broadcast_to(self.on_boundary, len(si)), sideless)

    def estimates(self, ceiling: Estimates | None = None) -> dict[str, Estimates]:
        """Return the planned measures. ``ceiling`` is a conservative test, for sparse counts."""
        problem, plan, runner, plain = self.problem, self.plan, self.runner, self.plain
        if not len(self.inside):
            return dict.fromkeys(plan.measures, Estimates.of(np.empty(0)))
        of_hypothesis: dict[str, Callable[[], Estimates]] = {
            "bp": lambda: proportion(plain.hits, plain.size, problem.variance_inflation),
            "bayes": self._bayes,
            "au": lambda: self.fit.au(plan.au_terms, ceiling),
            "au2": lambda: self.fit.au(2, ceiling),
            "si": lambda: self._si(ceiling),
            "two_step": lambda: two_step(problem, plan.size, runner),
        }
        of_far_side: dict[str, Callable[[], Estimates]] = {
            "efron": lambda: efron(problem, self.inside, plain, runner, plan.acceleration, ceiling),
            "dbp": lambda: self._double["dbp"],
            "dau": lambda: self._double["dau"],
            "iterated": lambda: projected.iterated(self.projections, plan.size, runner),
            "distance": lambda: projected.by_distance(self.projections, plan.size, runner),
            "normal": lambda: projected.normal_test(self.projections),
        }
        found = {name: make() for name, make in of_hypothesis.items() if name in plan.measures}
        for name, make in of_far_side.items():
            if name in plan.measures:
                found[name] = make().complemented(self.inside)
        return found

    def diagnostics(self, hypotheses: Ints) -> dict[str, Any]:
        """Return the counts and fits of some hypotheses; -1 stands for one that has none."""
        columns: dict[str, list[Any]] = {
            "counts": Counts.of(self.tallies).hits.tolist(),
            "fits": self.fit.describe()
            if self.plan.multiscale and len(self.inside)
            else [[] for _ in self.inside],
        }
        if projections := vars(self).get("projections"):
            columns["projections"] = [
                {"distance": -p.distance if inside else p.distance, "faces": p.faces}
                if np.isfinite(p.distance)
                else None
                for p, inside in zip(projections, self.inside, strict=True)
            ]
        return {
            "scales": self.scales,
            "replicates": [tally.size for tally in self.tallies],
            **{
                name: [column[row] if row >= 0 else None for row in hypotheses]
                for name, column in columns.items()
            },
        }


def row_fields(
    measures: Mapping[str, Estimates],
    caveats: Mapping[Caveat, Bools] | None = None,
    details: Sequence[str] = (),
) -> list[dict[str, Any]]:
    """Return each hypothesis's values, and last the words of their caveats and of these others.

    A hypothesis's ``details`` fill the gap in a sentence that has one.
    """
    sources = [*(estimates.caveats for estimates in measures.values()), caveats or {}]
    applying = [(c, where) for source in sources for c, where in source.items() if where.any()]
    rows = []
    for place in range(len(next(iter(measures.values())))):
        fields: dict[str, Any] = {}
        for name, estimates in measures.items():
            fields[name], fields[f"{name}_se"], fields[f"{name}_status"] = estimates[place]
        own = dict.fromkeys(caveat for caveat, where in applying if where[place])
        sentences = (caveat.sentence.format(*details[place : place + 1]) for caveat in own)
        rows.append(fields | {"note": NOTE_SEPARATOR.join(sentences), "caveats": [*map(str, own)]})
    return rows
