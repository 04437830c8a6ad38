"""Fits a tree's branch lengths together with the parameters of all parts."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from cladeconf.arrays import Bools, Floats
from cladeconf.data.topology import Branches, to_slots, walk
from cladeconf.execution.runner import Mapper
from cladeconf.likelihood.alignment import Estimate, Fit, ModelledAlignment
from cladeconf.likelihood.ascent import LARGEST_STEP, Point, ascend
from cladeconf.likelihood.gradient import Slopes, Sweep
from cladeconf.likelihood.lengths import MAX_LENGTH, MIN_LENGTH

# A length is fitted as the logarithm of its changes plus this many, so it can reach 0 and leave it.
SHIFT = 0.5
FLAT = 1e-3
# Beyond this length the likelihood is too flat to show the way back, so a fit to within
# this tolerance tries a shorter one too.
SATURATED, CAREFUL = 3.0, 0.05
FIRST_LENGTH, LEAST_TREE_LENGTH = 0.02, 0.005
# A difference of so many times the usual rounding may still be due to it.
NOISE = 30
UNEVEN: dict[str, Any] = {"free_rates": False, "categories": None, "shape": 0.25, "invariant": 0.02}


class Fitter:
    """Fits trees to the data, or to the patterns under other weights.

    A fit that cannot reach the ``needed`` log-likelihood is given up, with a ceiling as its own.
    """

    def __init__(
        self,
        data: ModelledAlignment,
        weights: Floats | None = None,
        mapper: Mapper = map,
        needed: float = -np.inf,
    ) -> None:
        self.data, self.weights, self.mapper, self.needed = data, weights, mapper, needed

    @cached_property
    def _exact(self) -> Sweep:
        return Sweep(self.data, np.float64, self.weights, self.mapper)

    @cached_property
    def _quick(self) -> Sweep:
        if self.data.precision is np.float64:
            return self._exact
        return Sweep(self.data, np.float32, self.weights, self.mapper)

    def sites(self, branches: Branches, values: Floats, *, exact: bool = False) -> Floats:
        """Return the log-likelihood of each pattern that has some weight."""
        back, splits = to_slots(self.data.taxa, branches)
        lengths = np.array([branches.get(split, 0.0) for split in splits])
        return (self._quick if lengths.all() and not exact else self._exact).sites(
            back, lengths, values
        )

    def exact(self, fit: Fit) -> tuple[Fit, Floats]:
        """Return a fit with its log-likelihood in double precision, and that of each pattern."""
        sites = self.sites(fit.branches, fit.estimate.values, exact=True)
        return replace(fit, lnl=float(sites @ self._exact.weights[self._exact.layout.used])), sites

    def lengths(self, branches: Branches, estimate: Estimate, tolerance: float) -> Fit:
        """Fit the lengths, from those given. A multifurcation stays one."""
        fitted, _, lnl = self._fit(branches, estimate.values, tolerance, "model")
        return Fit(fitted, estimate, lnl)

    def parameters(self, branches: Branches, values: Floats, tolerance: float) -> Fit:
        """Fit the parameters and the speeds, from those given."""
        _, values, lnl = self._fit(branches, values, tolerance, "lengths")
        return Fit(branches, self.data.estimate(values), lnl)

    def afresh(self, topology: Iterable[int], tolerance: float) -> Fit:
        """Fit the lengths and the parameters, of which nothing is known yet."""
        data, splits = self.data, list(topology)
        starts, models = [(FIRST_LENGTH, data.start)], [g.parameters.model for g in data.groups]
        if any(model.conditioned for model in models):
            # Variable sites may be a few fast ones on a short tree, or many on a long one.
            starts.append((SATURATED / 10, data.start))
        if any(
            model.free_rates or (model.invariant is None and model.shape is None)
            for model in models
        ):
            # These rates have several optima.
            others = [replace(each, **UNEVEN) for each in data.estimate(data.start).models]
            starts.append((FIRST_LENGTH, data.values_like(others, np.ones(len(others)))))
        fits = (self.model(dict.fromkeys(splits, x), values, tolerance) for x, values in starts)
        return max(fits, key=lambda fit: fit.lnl)

    def model(self, branches: Branches, values: Floats, tolerance: float) -> Fit:
        """Fit the lengths and the parameters, from those given."""
        data = self.data
        # A lone part's speed only helps the lengths along, and would carry them past their bound.
        is_bounded = len(data.models) == 1 and max(branches.values()) > SATURATED
        held = "model" if len(values) == 1 else "speeds" if is_bounded else ""
        fitted, values, lnl = self._fit(branches, values, tolerance, held)
        # The parts' mean speed is kept at 1, so that a length is in changes per site.
        speed = np.average(np.exp(values[data.speed_places]), weights=data.part_sizes)
        values[data.speed_places] -= np.log(speed)
        stretched = np.array([*fitted.values()]) * speed
        # Without constant sites a tree can shrink for ever, until the bound hides its shape.
        grown = max(LEAST_TREE_LENGTH / stretched.sum(), 1) if data.is_conditioned else 1
        bounded = np.clip(stretched * grown, MIN_LENGTH, MAX_LENGTH)
        fitted = dict(zip(fitted, bounded.tolist(), strict=True))
        if np.abs(bounded - stretched).max() * data.sites_behind(bounded.sum()) > tolerance:
            fitted, values, lnl = self._fit(fitted, values, tolerance, "speeds")
        return Fit(fitted, data.estimate(values), lnl)

    def _fit(
        self, branches: Branches, values: Floats, tolerance: float, held: str
    ) -> tuple[Branches, Floats, float]:
        """Fit all but what is held, if anything: the "lengths", the "speeds" or the "model"."""
        data, of_model = self.data, held != "model"
        back, splits = to_slots(data.taxa, branches)
        order, lengths = walk(back), np.array([branches.get(split, 0.0) for split in splits])
        # Single precision has not the range for a product of many branches' transitions.
        sweep = self._quick if lengths.all() else self._exact
        free = (lengths[order] > 0) & (held != "lengths")
        slots, shift = order[free], SHIFT / data.sites_behind(lengths.sum() / 2)

        def unpack(x: Floats) -> Floats:
            found = np.minimum(np.maximum(np.exp(x[: len(slots)]) - shift, MIN_LENGTH), MAX_LENGTH)
            lengths[slots] = lengths[back[slots]] = found
            return x[len(slots) :] if of_model else values.copy()

        def measure(x: Floats) -> Point:
            lnl, slopes = sweep.slopes(back, lengths, unpack(x), of_model=of_model)
            shifted, by_value = lengths[slots] + shift, (each.ravel() for each in slopes.by_value)
            gradient = np.concatenate([slopes.by_length[free] * shifted, *by_value])
            information = slopes.length_information[free] * shifted**2
            return Point(lnl, gradient, partial(_divide, gradient, information, slopes))

        start, lower, upper = (
            np.append(np.log(np.broadcast_to(x, len(slots)) + shift), own[: len(own) * of_model])
            for x, own in (
                (lengths[slots], values),
                (MIN_LENGTH, data.lower),
                (MAX_LENGTH, data.upper),
            )
        )
        if held == "speeds":
            places = len(slots) + data.speed_places
            lower[places] = upper[places] = start[places]
        noise = NOISE * data.rounding * (sweep.meetings.dtype == np.float32)
        climb = partial(ascend, measure, (lower, upper), tolerance, noise, self.needed)
        x, lnl = climb(start)
        saturated = np.flatnonzero(x[: len(slots)] > np.log(SATURATED))
        if len(saturated) and tolerance <= CAREFUL:
            start = x.copy()
            start[saturated] = np.log(SATURATED / 3)
            x, lnl = max((x, lnl), climb(start), key=lambda each: each[1])
        values = unpack(x)
        return {splits[slot]: lengths[slot].item() for slot in order if lengths[slot]}, values, lnl


def _divide(
    gradient: Floats, of_lengths: Floats, slopes: Slopes, vector: Floats, free: Bools
) -> Floats:
    # The damping bounds the step along a flat direction, and vanishes at the optimum.
    damping = np.where(free, np.abs(gradient) / LARGEST_STEP + FLAT, 1e30)
    at = len(of_lengths)
    pieces: list[Floats] = [vector[:at] / (of_lengths + damping[:at])]
    for information in slopes.information:
        n_parts, size, _ = information.shape
        own = slice(at, at := at + n_parts * size)
        damped = information + damping[own].reshape(n_parts, size, 1) * np.eye(size)
        pieces.append(np.linalg.solve(damped, vector[own].reshape(n_parts, size, 1)).ravel())
    return np.concatenate(pieces) * free
