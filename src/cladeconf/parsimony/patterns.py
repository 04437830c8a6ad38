"""The patterns of an alignment that need a change."""

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.data.alignment import Alignment
from cladeconf.parsimony import packing
from cladeconf.parsimony.packing import Packed
from cladeconf.parsimony.steps import step_range


class Patterns:
    """An alignment's variable patterns, with the informative ones first.

    A pattern is informative if some tree explains it in fewer steps than a star does.

    Attributes
    ----------
    variable
        Their numbers in the alignment.
    tips
        The set of states, by pattern and leaf.
    fewest_steps, star_steps
        The length of the alignment if each site had its own best tree, and on a star.
    """

    def __init__(self, alignment: Alignment) -> None:
        fewest, on_star = step_range(alignment)
        informative = np.flatnonzero(fewest < on_star)
        self.variable = np.append(informative, np.flatnonzero((fewest == on_star) & (fewest > 0)))
        self.n_informative, self.n_states = len(informative), len(alignment.states)
        self.tips = np.ascontiguousarray(alignment.state_sets[alignment.codes.T[self.variable]])
        self.counts: Ints = alignment.counts[self.variable]
        self.fewest_steps = int(fewest @ alignment.counts)
        self.star_steps = int(on_star @ alignment.counts)

    def pack(self, weights: Floats | Ints) -> tuple[Packed, float]:
        """Pack the first ``len(weights)`` patterns. Also return the weight of one step."""
        whole, unit = packing.whole_weights(weights.astype(np.float64))
        return packing.pack(self.tips, self.n_states, whole), unit
