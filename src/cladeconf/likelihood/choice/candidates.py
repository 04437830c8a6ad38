"""The models among which to choose."""

from collections.abc import Sequence
from typing import NamedTuple

from cladeconf.errors import InputError
from cladeconf.formats.model_names import DNA_MATRICES, PROTEIN_MATRICES
from cladeconf.formats.substitution import data_type_of, split_model
from cladeconf.likelihood.choice.parts import Piece

USUAL = {"dna": "GTR", "protein": "LG", "discrete": "MK"}
MOST_FREE_RATES = 10


class Candidates(NamedTuple):
    """Matrices, to be tried with every kind of rates, and whole models, to be tried as they are.

    Attributes
    ----------
    endings
        What follows the rates in a name: nothing, or ``+ASC``.
    """

    matrices: list[str]
    endings: list[str]
    with_invariant: bool
    whole: list[str]

    @classmethod
    def of(cls, piece: Piece, named: Sequence[str]) -> "Candidates":
        """Return those for some sites. Any that are ``named`` for another type are passed over."""
        named = [name for name in named if data_type_of(name) in (piece.data_type, None)]
        models = [piece.parse(name) for name in named]
        if any(model.by_site for model in models):
            raise InputError(
                "candidates: +PMSF takes its frequencies from the data, so no criterion can "
                "compare it with other models. Compare the mixture that it stands in for."
            )
        mixtures = [name for name, model in zip(named, models, strict=True) if model.mixture]
        plain = [name for name in named if name not in mixtures]
        if any(len(split_model(name)) > 1 or "{" in name for name in plain):
            return cls([], [], False, named)
        matrices = plain or _usual_matrices(piece)
        if piece.data_type == "protein":
            matrices = [matrix + frequencies for matrix in matrices for frequencies in ("", "+F")]
        is_variable = not piece.n_constant
        return cls(matrices, ["", "+ASC"] if is_variable else [""], not is_variable, mixtures)

    @property
    def n_models(self) -> int:
        n_rates = (MOST_FREE_RATES + 1) * (len(self.endings) + self.with_invariant)
        return len(self.matrices) * n_rates + len(self.whole)


def _usual_matrices(piece: Piece) -> list[str]:
    if piece.data_type == "discrete":
        return ["MK", "GTR2"] if piece.n_states == 2 else ["MK"]
    return list(DNA_MATRICES if piece.data_type == "dna" else PROTEIN_MATRICES)


def usual_model(piece: Piece) -> str:
    """Return the model under which a first tree is found, and parts are merged."""
    return USUAL[piece.data_type] + "+G4" + "+ASC" * (not piece.n_constant)
