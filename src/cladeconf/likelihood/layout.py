"""Puts patterns and models into the arrays that the kernels take."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.likelihood.alignment import Group, ModelledAlignment
from cladeconf.likelihood.lanes import LANES, MOST_STATES, QUAD
from cladeconf.likelihood.parameters import Spectra
from cladeconf.likelihood.partials import PART, Partials

CACHE_LINE = 64
ANY_STATE = 2**32 - 1


def part_records(data: ModelledAlignment, n_patterns: Ints) -> Any:
    """Return a `PART` for each part. What concerns the model is laid out group by group."""
    parts, n_classes, n_rates = np.zeros(len(n_patterns), dtype=PART), 0, 0
    for parameters, own, _ in data.groups:
        model, each = parameters.model, len(parameters.matrix_of_class)
        by_site = parameters.site_frequencies is not None
        size = max(-(-model.n_states // len(QUAD)), 1 + by_site) * len(QUAD)
        before = np.arange(len(own)) * each
        parts["size"][own], parts["by_site"][own] = size, by_site
        parts["n_unseen"][own] = model.n_states * model.conditioned
        parts["first_class"][own] = n_classes + before
        parts["end_class"][own] = n_classes + before + each
        parts["rates_at"][own] = n_rates + before * size
        n_classes, n_rates = n_classes + len(own) * each, n_rates + len(own) * each * size
    # An empty part gets a block too.
    n_blocks = np.maximum(-(-(n_patterns + parts["n_unseen"]) // LANES), 1)
    parts["end_block"] = np.cumsum(n_blocks)
    parts["first_block"] = parts["end_block"] - n_blocks
    for name, sizes in (
        ("place", n_blocks * block_size(parts)),
        ("transitions_at", squares(parts)),
    ):
        parts[name] = np.cumsum(sizes) - sizes
    return parts


def block_size(parts: Any) -> Ints:
    """Return the numbers that a block of each part takes in a row."""
    sizes: Ints = (parts["end_class"] - parts["first_class"]) * (parts["size"] + 1) * LANES
    return sizes


def row_size(parts: Any) -> int:
    """Return the numbers in a row."""
    return int((parts["end_block"] - parts["first_block"]) @ block_size(parts))


def squares(parts: Any) -> Ints:
    """Return the numbers in each part's transition matrices for one branch."""
    sizes: Ints = (parts["end_class"] - parts["first_class"]) * parts["size"] ** 2
    return sizes


class Layout:
    """The patterns that have some weight, in lanes, and a model.

    Attributes
    ----------
    used
        The lanes that hold a pattern. The others are unseen ones, or fill up a part's last block.
    spectra, invariant_masses
        Each group's matrices, and any chance that a site is invariant in each state.
    steady
        For each group, what `_steady_lanes` returns.
    """

    def __init__(
        self, data: ModelledAlignment, weights: Floats | None, precision: type[np.floating[Any]]
    ) -> None:
        self.data, weights = data, data.counts if weights is None else weights
        kept = np.flatnonzero(weights > 0)
        own_parts = data.part_of_pattern[kept]
        sizes = np.bincount(own_parts, minlength=len(data.models))
        self.parts = parts = part_records(data, sizes)
        first_lanes, n_lanes = parts["first_block"] * LANES, parts["end_block"][-1] * LANES
        shifts = np.repeat(first_lanes + parts["n_unseen"] - np.cumsum(sizes) + sizes, sizes)
        self.used = np.empty_like(kept)
        self.used[np.argsort(own_parts, kind="stable")] = np.arange(len(kept)) + shifts
        self.part_of_lane = np.repeat(np.arange(len(parts)), np.diff([*first_lanes, n_lanes]))
        self.weights, self.patterns = np.zeros(n_lanes), np.zeros(n_lanes, dtype=np.int64)
        self.weights[self.used], self.patterns[self.used] = weights[kept], kept
        parts["n_sites"] = np.add.reduceat(self.weights, first_lanes)

        self.state_sets = data.alignment.state_sets[
            data.alignment.codes.take(self.patterns, axis=1)
        ]
        self.state_sets[:, self.weights == 0] = ANY_STATE
        own_place = np.arange(n_lanes) - first_lanes[self.part_of_lane]
        self.unseen = np.flatnonzero(own_place < parts["n_unseen"][self.part_of_lane])
        self.state_sets[:, self.unseen] = 1 << own_place[self.unseen]

        n_classes = parts["end_class"].max()
        self.class_rates, self.class_weights = np.empty((2, n_classes), dtype=precision)
        n_rates = (parts["end_class"] - parts["first_class"]) @ parts["size"]
        self.decay_rates = np.zeros(n_rates + LANES, dtype=precision)
        self.invariant = np.zeros(n_lanes, dtype=precision)
        self.sites = np.zeros((3, n_lanes))
        self._lay_out_matrices(precision)
        self.steady = [self._steady_lanes(group) for group in data.groups]

    def _lay_out_matrices(self, precision: type[np.floating[Any]]) -> None:
        pieces, places, self._matrix_starts = [], [], [0]
        for parameters, parts, _ in self.data.groups:
            part, start = self.parts[parts[0]], self._matrix_starts[-1]
            size, own = part["size"], parameters.matrix_of_class
            if (spectra := parameters.site_spectra) is None:
                width, n_matrices = size * (2 + 3 * size + size**2), own[-1] + 1
                piece = np.zeros(-(-len(parts) * n_matrices * width // LANES) * LANES, precision)
                place = start + width * (n_matrices * np.arange(len(parts))[:, None] + own)
                if not parameters.has_free_matrices:
                    packed = _packed(parameters.spectra(parameters.start), size, by_site=False)
                    piece[: packed.size] = packed.ravel()
            else:
                lanes = slice(part["first_block"] * LANES, part["end_block"] * LANES)
                packed = _packed(spectra, size, by_site=True).astype(precision)
                packed = packed[self._within(parts[0], lanes)]
                piece = packed.reshape(-1, LANES, packed.shape[1]).swapaxes(1, 2).ravel()
                place = np.full(len(own), start // LANES - part["first_block"] * packed.shape[1])
            pieces.append(piece)
            places.append(place.ravel())
            self._matrix_starts.append(start + len(piece))
        self.matrices = aligned((self._matrix_starts[-1],), precision)
        np.concatenate(pieces, out=self.matrices)
        self.matrix_at = np.concatenate(places)

    def _within(self, part: int, lanes: Ints | slice) -> Ints:
        """Return which of a part's patterns some of its lanes hold."""
        return np.searchsorted(
            np.flatnonzero(self.data.part_of_pattern == part), self.patterns[lanes]
        )

    def _steady_lanes(self, group: Group) -> tuple[Ints, Ints, Floats]:
        """Return the lanes that may be invariant, their rows in the group, and in what states."""
        parameters, parts, _ = group
        if parameters.model.invariant == 0:
            return np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64), np.empty((0, 1))
        lanes = np.flatnonzero(np.isin(self.part_of_lane, parts))
        common = np.bitwise_and.reduce(self.state_sets, axis=0)[lanes]
        lanes, common = lanes[common > 0], common[common > 0]
        states = (common[:, None] >> np.arange(parameters.model.n_states) & 1).astype(np.float64)
        if (spectra := parameters.site_spectra) is not None:
            shared = parameters.spectra(parameters.start).frequencies[0]
            states *= spectra.frequencies[self._within(parts[0], lanes)] / shared
        return lanes, np.searchsorted(parts, self.part_of_lane[lanes]), states

    def set_values(self, values: Floats) -> None:
        """Change the free parameters. The transitions of any partials are then out of date."""
        self.spectra, self.invariant_masses = [], {}
        for number, group in enumerate(self.data.groups):
            start = self._matrix_starts[number]
            parameters, own, part = group.parameters, group.own(values), self.parts[group.parts[0]]
            spectra, classes = parameters.spectra(own), parameters.classes(own)
            self.spectra.append(spectra)
            size, first, at = part["size"], part["first_class"], part["rates_at"]
            if parameters.has_free_matrices:
                packed = _packed(spectra, size, by_site=False)
                self.matrices[start : start + packed.size] = packed.ravel()
            self.class_rates[first : first + classes.rates.size] = classes.rates.ravel()
            self.class_weights[first : first + classes.rates.size] = classes.weights.ravel()
            decay_rates = self.decay_rates[at : at + classes.rates.size * size]
            decay_rates.reshape(len(own), -1, size)[..., : parameters.model.n_states] = (
                spectra.eigenvalues[:, parameters.matrix_of_class] * classes.rates[..., None]
            )
            lanes, rows, states = self.steady[number]
            if len(lanes):
                masses = parameters.masses(classes, spectra.frequencies)[:, -1]
                self.invariant_masses[number] = masses
                self.invariant[lanes] = np.einsum("ls,ls->l", masses[rows], states)

    def partials(self, parts: Any, n_rows: int, width: int, meetings: Floats) -> Partials:
        """Return room for rows of some width, which holds the transitions of some parts."""
        n_slots, precision = 4 * len(self.data.taxa) - 6, self.matrices.dtype
        most_rates = (
            (self.parts["end_class"] - self.parts["first_class"]) * self.parts["size"]
        ).max()
        ones = aligned((MOST_STATES + 1, LANES), precision)
        ones[0], ones[1:] = 0, 1
        return Partials(
            parts=parts,
            state_sets=self.state_sets,
            weights=self.weights,
            matrices=self.matrices,
            matrix_at=self.matrix_at,
            class_rates=self.class_rates,
            class_weights=self.class_weights,
            decay_rates=self.decay_rates,
            invariant=self.invariant,
            rows=aligned((n_rows, width), precision),
            transitions=aligned((n_slots, squares(parts).sum()), precision),
            transition_lengths=np.full(n_slots, np.nan),
            meetings=meetings,
            sites=self.sites,
            decays=aligned((3 * (most_rates + LANES),), precision),
            ones=ones,
        )

    def meetings(self, count: int) -> Floats:
        """Return room for some meetings."""
        return aligned((2 * count * len(self.weights),), self.matrices.dtype)


def _packed(spectra: Spectra, size: int, *, by_site: bool) -> Floats:
    """Return each matrix as `Matrix` describes it, with zeros for the states that fill it up."""
    n_states, shape = spectra.frequencies.shape[-1], spectra.eigenvalues.shape[:-1]
    packed = np.zeros((*shape, 2 + size * (3 if by_site else 3 + size), size))
    packed[..., 0, :n_states], packed[..., 1, :n_states] = spectra.frequencies, spectra.eigenvalues
    by_column = packed[..., 2:, :].reshape(*shape, -1, size, size)[..., :n_states, :n_states]
    matrices = by_column.swapaxes(-1, -2)
    matrices[..., 0, :, :], matrices[..., 1, :, :] = spectra.generators, spectra.to_eigen
    matrices[..., 2, :, :] = spectra.to_states if by_site else np.eye(n_states)
    if not by_site:
        matrices[..., 3 : 3 + n_states, :, :] = (
            spectra.to_states.swapaxes(-1, -2)[..., None] * spectra.to_eigen[..., None, :]
        )
    return packed.reshape(*shape, -1)


def aligned(shape: Sequence[int], precision: Any) -> Floats:
    """Return room in which no row of lanes straddles two cache lines."""
    size = int(np.prod(shape))
    room = np.empty(size + CACHE_LINE, dtype=precision)
    start = -room.ctypes.data % CACHE_LINE // room.itemsize
    return room[start : start + size].reshape(shape)
