"""The log-likelihood of a tree with its gradient, in memory that hardly grows with the sites."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.data.topology import walk
from cladeconf.execution.runner import Mapper
from cladeconf.likelihood import chain_rule, sweeping
from cladeconf.likelihood.alignment import ModelledAlignment
from cladeconf.likelihood.chain_rule import MatrixScores, SiteScores
from cladeconf.likelihood.lanes import LANES, MOST_STATES
from cladeconf.likelihood.layout import Layout, block_size, squares
from cladeconf.likelihood.lengths import State
from cladeconf.likelihood.profiles import LEAST_OBSERVABLE
from cladeconf.likelihood.sweeping import Pending, Tallies

# The numbers in a row: enough to make a call worthwhile, and few enough for the cache.
ROW_SIZE = 4096
# The blocks are shared out in a way that does not depend on the threads, and so nor do the sums.
MOST_SHARES, SHARE_SECONDS = 8, 2e-4


class Slopes(NamedTuple):
    """The gradient, with estimates of the information, which is minus the second derivative.

    Attributes
    ----------
    by_length, length_information
        By branch, in the order of `walk`.
    by_value, information
        For each group, by part: a vector, and a matrix.
    """

    by_length: Floats
    length_information: Floats
    by_value: list[Floats]
    information: list[Floats]


class _Blocks(NamedTuple):
    """A group's rows of the scores, its blocks, and the start and number of each part's."""

    rows: slice
    blocks: Ints
    starts: Ints
    sizes: Ints


class Sweep:
    """Computes with one tree and model at a time. ``mapper`` may do its work side by side."""

    def __init__(
        self,
        data: ModelledAlignment,
        precision: type[np.floating[Any]],
        weights: Floats | None = None,
        mapper: Mapper = map,
    ) -> None:
        self.data, self.mapper = data, mapper
        self.layout = layout = Layout(data, weights, precision)
        self.weights, self.meetings = layout.weights.copy(), layout.meetings(1)
        self.spans, self.free = layout.parts.copy(), np.zeros(len(layout.parts), dtype=bool)
        for group in data.groups:
            self.free[group.parts] = group.parameters.has_free_matrices
        sizes = squares(self.spans) * self.free
        self.spans["transitions_at"], self.n_entries = np.cumsum(sizes) - sizes, sizes.sum()
        self._lay_out_scores(precision)
        self.shares = self._shares()
        self._idle: list[Any] = []
        self.values: Floats | None = None

    def _lay_out_scores(self, precision: type[np.floating[Any]]) -> None:
        """Give each group's blocks a run of the scores."""
        spans, self.blocks, end = self.spans, [], 0
        for parameters, parts, _ in self.data.groups:
            sizes = (spans["end_block"] - spans["first_block"])[parts]
            starts, width = np.cumsum(sizes) - sizes, 2 * len(parameters.matrix_of_class)
            spans["place"][parts] = end + width * (starts - spans["first_block"][parts])
            blocks = np.arange(sizes.sum()) + np.repeat(spans["first_block"][parts] - starts, sizes)
            rows = slice(end, end := end + width * len(blocks))
            self.blocks.append(_Blocks(rows, blocks, starts, sizes))
        self.scores = np.empty((end, LANES), dtype=precision)

    def _shares(self) -> list[tuple[Any, Any]]:
        """Divide the blocks into runs of about equal work."""
        spans, n_shares = self.spans, int(np.clip(self.data.cost / SHARE_SECONDS, 1, MOST_SHARES))
        work = np.cumsum(np.repeat(squares(spans), spans["end_block"] - spans["first_block"]))
        n_shares = min(1 << n_shares.bit_length() - 1, max(len(work) // 16 * 2, 1))
        ends = np.searchsorted(work, np.arange(n_shares + 1) * work[-1] / n_shares, side="right")
        shares = []
        for first, end in pairwise(ends):
            own = (spans["end_block"] > first) & (spans["first_block"] < end)
            cut = spans[own]
            cut["first_block"] = np.maximum(cut["first_block"], first)
            cut["end_block"] = np.minimum(cut["end_block"], end)
            shares.append((cut, self.free[own]))
        return shares

    def _workspace(self) -> tuple[Any, Pending]:
        try:
            return self._idle.pop()  # type: ignore[no-any-return]
        except IndexError:
            parts, n, precision = self.spans, len(self.data.taxa), self.meetings.dtype
        largest = parts[[np.argmax(squares(parts))]]
        width = max(ROW_SIZE, block_size(parts).max())
        n_pairs = (2 * n - 3) * (squares(parts) * self.free).max()
        tallied = (np.zeros(size, precision) for size in (width, n_pairs * LANES))
        pending = Pending._make([self.scores, *tallied, np.empty((2, MOST_STATES**2))])
        return self.layout.partials(largest, 3 * n, width, self.meetings), pending

    def _run(
        self, back: Ints, lengths: Floats, shares: list[tuple[Any, Any]], differentiate: bool
    ) -> Tallies:
        order, layout = walk(back), self.layout
        if differentiate:
            self.scores.fill(0)
        sizes = (len(order), len(order), len(layout.decay_rates))

        def tallied(share: tuple[Any, Any]) -> Tallies:
            tallies = Tallies._make(map(np.zeros, (*sizes, self.n_entries)))
            partials, pending = space = self._workspace()
            state = State.of(back, lengths)
            sweeping.sweep(partials, state, order, *share, pending, tallies, differentiate)
            self._idle.append(space)
            return tallies

        if len(shares) == 1:
            return tallied(shares[0])
        return Tallies._make(map(sum, zip(*self.mapper(tallied, shares), strict=True)))

    def _measure(
        self, back: Ints, lengths: Floats, values: Floats, differentiate: bool
    ) -> tuple[Floats, Tallies]:
        """Return each lane's log-likelihood, and the tallies."""
        layout = self.layout
        if self.values is None or not np.array_equal(values, self.values):
            self.values = values.copy()
            layout.set_values(values)
        if not len(layout.unseen):
            return layout.sites[0], self._run(back, lengths, self.shares, differentiate)
        # The gradient is that of all sites, if the unseen ones are there in their expected numbers.
        heads = self.spans.copy()
        heads["end_block"] = heads["first_block"] - (-heads["n_unseen"] // LANES)
        self._run(back, lengths, [(heads, self.free)], False)
        chances, parts = np.exp(layout.sites[0, layout.unseen]), layout.part_of_lane[layout.unseen]
        observable = np.maximum(1 - np.bincount(parts, chances, len(heads)), LEAST_OBSERVABLE)
        layout.weights[layout.unseen] = chances * (heads["n_sites"] / observable)[parts]
        tallies = self._run(back, lengths, self.shares, differentiate)
        return layout.sites[0] - np.log(observable)[layout.part_of_lane], tallies

    def sites(self, back: Ints, lengths: Floats, values: Floats) -> Floats:
        """Return the log-likelihood of each pattern that has some weight."""
        return self._measure(back, lengths, values, False)[0][self.layout.used]

    def slopes(
        self, back: Ints, lengths: Floats, values: Floats, *, of_model: bool
    ) -> tuple[float, Slopes]:
        """Return the log-likelihood, and its gradient by the lengths and perhaps the values."""
        sites, tallies = self._measure(back, lengths, values, True)
        slopes = Slopes(tallies.slopes, tallies.squares, [], [])
        for number, group in enumerate(self.data.groups if of_model else ()):
            parameters, nudged = group.parameters, chain_rule.nudged(group.own(values))
            classes = parameters.classes(nudged)
            found = [chain_rule.through_classes(classes, self._site_scores(number))]
            # The frequencies of invariant sites are the mean of a mixture's.
            if parameters.has_free_matrices or (parameters.mixture and classes.invariant.any()):
                spectra, scores = self.layout.spectra[number], self._matrix_scores(number, tallies)
                found.append(
                    chain_rule.through_matrices(
                        parameters, nudged, classes, spectra, scores, lengths
                    )
                )
            gradient, information = (
                np.sum([each[0] for each in found], 0),
                np.sum([each[1] for each in found], 0),
            )
            slopes.by_value.append(gradient)
            slopes.information.append(information)
        return float(sites @ self.weights), slopes

    def _site_scores(self, number: int) -> SiteScores:
        rows, blocks, starts, sizes = self.blocks[number]
        weights, observed = (
            each.reshape(-1, LANES)[blocks] for each in (self.layout.weights, self.weights)
        )
        return SiteScores(
            self.scores[rows].reshape(len(blocks), -1, LANES), weights, observed, starts, sizes
        )

    def _matrix_scores(self, number: int, tallies: Tallies) -> MatrixScores:
        (parameters, parts, _), layout = self.data.groups[number], self.layout
        n_classes, n_states = len(parameters.matrix_of_class), parameters.model.n_states
        first, size = self.spans[parts[0]], self.spans["size"][parts[0]]
        roots = np.zeros((len(parts), n_classes + 1, n_states))
        tallied = tallies.roots[first["rates_at"] :][: len(parts) * n_classes * size]
        roots[:, :-1] = tallied.reshape(len(parts), n_classes, size)[..., :n_states]
        lanes, rows, states = layout.steady[number]
        if len(lanes):
            shares = layout.weights[lanes] * np.exp(-np.maximum(layout.sites[0, lanes], -700))
            np.add.at(roots[:, -1], rows, states * shares[:, None])
            roots[:, -1] *= layout.invariant_masses[number]
        if not parameters.has_free_matrices:
            return MatrixScores(roots, None)
        at = self.spans["transitions_at"][parts, None] + np.arange(n_classes * size**2)
        by_generator = tallies.by_generator[at].reshape(len(parts), n_classes, size, size)
        return MatrixScores(roots, by_generator[..., :n_states, :n_states])
