"""The methods of `support`. A builder's module is loaded only when it is used."""

import importlib
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from cladeconf.builders.base import Builder, Request


class Method(NamedTuple):
    """A tree builder.

    Attributes
    ----------
    module
        In `cladeconf.builders`. It has a function ``builder(request)``.
    description
        For the methods paragraph, with a place for the model.
    approximates
        Whether it has a quick bootstrap beside the full one.
    """

    module: str
    title: str
    description: str
    is_rooted: bool = False
    counts_changes: bool = False
    models_each_gene: bool = False
    approximates: bool = False

    def builder(self, request: "Request") -> "Builder":
        made: Builder = importlib.import_module(f"{__package__}.{self.module}").builder(request)
        return made


_DISTANCES, _SEARCH = "distance.trees", "a heuristic search for maximum"
METHODS = {
    "ml": Method(
        "ml",
        "ML",
        f"{_SEARCH} likelihood (Felsenstein 1981) under {{}}",
        models_each_gene=True,
        approximates=True,
    ),
    "nj": Method(_DISTANCES, "NJ", "neighbour joining (Saitou & Nei 1987) from {} distances"),
    "bionj": Method(_DISTANCES, "BIONJ", "BIONJ (Gascuel 1997) from {} distances"),
    "upgma": Method(
        _DISTANCES, "UPGMA", "UPGMA (Sokal & Michener 1958) from {} distances", is_rooted=True
    ),
    "parsimony": Method(
        "parsimony", "parsimony", f"{_SEARCH} parsimony (Fitch 1971)", counts_changes=True
    ),
}
MethodName = Literal["ml", "nj", "bionj", "upgma", "parsimony"]
"""For type checkers alone."""
