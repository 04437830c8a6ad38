"""Short trees, from which another method starts its search."""

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.data.alignment import Alignment
from cladeconf.data.constraint import Constraint
from cladeconf.data.splits import TaxonSet
from cladeconf.data.topology import ConstraintKeys, obeys
from cladeconf.jit import new_stream
from cladeconf.parsimony import search
from cladeconf.parsimony.patterns import Patterns


class Starts:
    """Finds parsimony trees of an alignment under any weights."""

    def __init__(self, alignment: Alignment) -> None:
        self.n_leaves, self.patterns = len(alignment.taxa), Patterns(alignment)
        self.unconstrained = Constraint.of(TaxonSet(alignment.taxa)).keys

    def short_tree(
        self,
        rng: np.random.Generator,
        weights: Floats,
        start: Ints | None = None,
        constraints: ConstraintKeys | None = None,
    ) -> Ints:
        """Return ``back`` after one search.

        ``constraints`` need a ``start`` that obeys them.
        """
        stream, patterns = new_stream(rng), self.patterns
        packed, _ = patterns.pack(weights[patterns.variable[: patterns.n_informative]])
        if start is None:
            start = search.add_stepwise(stream, packed, self.n_leaves, self.unconstrained)
        back, constraints = start.copy(), constraints or self.unconstrained
        if not obeys(back, constraints):
            raise ValueError("The starting tree must obey the constraints.")
        search.rearrange(stream, packed, back, constraints)
        return back
