"""The parts of an alignment, before they have their models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from cladeconf.arrays import Ints
from cladeconf.data.alignment import DATA_TYPES, Alignment
from cladeconf.data.substitution import Substitution
from cladeconf.errors import InputError
from cladeconf.formats.substitution import parse_model
from cladeconf.likelihood.alignment import ModelledAlignment

FEW_CONSTANT = 0.05


@dataclass(frozen=True, eq=False)
class Piece:
    """Some patterns of an alignment, which are of one type of data.

    Attributes
    ----------
    genes
        The names of the genes that it consists of; none, if it is the whole alignment.
    named
        The model that a partition file gives it.
    """

    whole: Alignment
    patterns: Ints
    data_type: str
    genes: tuple[str, ...] = ()
    named: str | None = None

    @property
    def name(self) -> str:
        return "+".join(self.genes)

    @cached_property
    def alignment(self) -> Alignment:
        """Its own patterns, as an alignment."""
        sites = np.repeat(np.arange(len(self.patterns)), self.whole.counts[self.patterns])
        codes = self.whole.codes.take(self.patterns, axis=1)
        return replace(self.whole, codes=codes, pattern_of_site=sites, type_of_site=None)

    @cached_property
    def n_states(self) -> int:
        """The states up to the last one that occurs."""
        seen = np.bincount(self.alignment.codes.ravel(), minlength=len(self.whole.state_sets)) > 0
        seen[len(self.whole.states)] = False
        return int(np.bitwise_or.reduce(self.whole.state_sets[seen])).bit_length()

    @cached_property
    def n_constant(self) -> int:
        """The sites at which all sequences may have one state."""
        common = np.bitwise_and.reduce(self.whole.state_sets[self.alignment.codes], axis=0)
        return int(self.alignment.counts @ (common > 0))

    @property
    def is_nearly_variable(self) -> bool:
        """Whether it has constant sites, but so few that they may have slipped in."""
        return (
            0 < self.n_constant < FEW_CONSTANT * self.alignment.n_sites
            and self.data_type != "protein"
        )

    def parse(self, text: str) -> Substitution:
        """Return a model, or refuse it if it does not suit these sites."""
        n_states = self.n_states if self.data_type == "discrete" else 0
        model = parse_model(text, self.data_type, n_states)
        if model.conditioned and self.n_constant:
            raise InputError(
                "model: +ASC is for data without constant sites, and "
                f"{self.name or 'the alignment'} has {self.n_constant:,}, counting those that "
                "vary only by gaps or ambiguities. Remove them, or leave out +ASC."
            )
        return model

    def modelled(self, model: Substitution) -> ModelledAlignment:
        """Return it alone, under a model."""
        return ModelledAlignment(self.alignment, model)

    def __or__(self, other: "Piece") -> "Piece":
        patterns = np.union1d(self.patterns, other.patterns)
        return replace(self, patterns=patterns, genes=self.genes + other.genes)


def pieces_of(
    alignment: Alignment, starts: Ints | None, names: Sequence[str], models: Sequence[str | None]
) -> list[Piece]:
    """Return the genes, whose patterns have some starts; or else the sites of each type of data."""
    types = np.full(alignment.codes.shape[1], DATA_TYPES.index(alignment.data_type))
    if alignment.type_of_site is not None:
        types[alignment.pattern_of_site] = alignment.type_of_site
    if starts is None:
        kinds = [(np.flatnonzero(types == kind), DATA_TYPES[kind]) for kind in dict.fromkeys(types)]
        return [Piece(alignment, own, kind, (kind,) * (len(kinds) > 1)) for own, kind in kinds]
    if alignment.type_of_site is not None:
        genes = np.searchsorted(starts, alignment.pattern_of_site, side="right") - 1
        if len(mixed := genes[alignment.type_of_site != types[starts[genes]]]):
            raise InputError(
                f"partitions: gene {names[mixed[0]]} has sites of different types of data, which "
                "no one model fits. Give each type its own genes."
            )
    return [
        Piece(alignment, np.arange(*ends), DATA_TYPES[types[ends[0]]], (name,), model)
        for ends, name, model in zip(pairwise(starts), names, models, strict=True)
    ]


def part_of_pattern(pieces: list[Piece]) -> Ints:
    """Return which of the pieces of an alignment each pattern is in."""
    parts = np.empty(pieces[0].whole.codes.shape[1], dtype=np.int64)
    for part, piece in enumerate(pieces):
        parts[piece.patterns] = part
    return parts
