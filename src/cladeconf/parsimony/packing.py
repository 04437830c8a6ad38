"""Weighted patterns as bits: a bit for each pattern, in a block for each state."""

from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.jit import kernel, step
from cladeconf.parsimony.blocks import BITS, WORDS

PRECISION = 24
"""Real weights are rounded to this many binary digits of the largest."""


class Packed(NamedTuple):
    """Patterns of positive weight, heaviest first so that a poor move shows early.

    Attributes
    ----------
    sets
        Fitch's sets by block, row and state. Each slot has a row, and so has each branch.
    digits
        The binary digits of the weights, by block and place.
    n_digits
        How many places each block uses.
    """

    sets: Ints
    digits: Ints
    n_digits: Ints


@step
def _common_unit(weights: Floats, finest: float) -> float:
    """Return the greatest common divisor by Euclid's algorithm, or ``finest`` if there is none."""
    unit = 0.0
    for weight in weights:
        rest = weight
        while rest > finest:
            unit, rest = rest, abs(unit - rest * np.rint(unit / rest))
        if weight > finest:
            unit = weight / np.rint(weight / unit)  # Sheds the error that the remainders gathered.
    for weight in weights:
        if abs(weight - unit * np.rint(weight / unit)) > finest:
            return finest
    return unit


@kernel
def whole_weights(weights: Floats) -> tuple[Ints, float]:
    """Return weights as whole multiples of a unit, so that ties are exact, and the unit.

    Rounding error hides a fractional unit among multiples beyond about 100,000. Ties are then
    too rare to matter, and the weights count as real.
    """
    largest = 0.0
    for weight in weights:
        largest = max(largest, weight)
    unit = _common_unit(weights, largest / 2**PRECISION) if largest else 1.0
    whole = np.empty(len(weights), dtype=np.int64)
    for pattern, weight in enumerate(weights):
        whole[pattern] = np.rint(weight / unit)
    return whole, unit


@kernel
def _aligned_words(size: int) -> Ints:
    """Return room in which no block straddles two cache lines."""
    words = np.empty(size + WORDS, dtype=np.uint64)
    start = -(np.int64(words.ctypes.data) // 8) % WORDS
    return words[start : start + size]


@kernel
def pack(tips: Ints, n_states: int, weights: Ints) -> Packed:
    """Pack the first ``len(weights)`` rows of ``tips``, which hold the leaves' sets of states."""
    n, size = tips.shape[1], 0
    order = np.empty(len(weights), dtype=np.int64)
    digits = np.zeros((len(weights) // BITS + 1, PRECISION + 1, WORDS), dtype=np.uint64)
    n_digits = np.zeros(len(digits), dtype=np.int64)
    for top in range(PRECISION, -1, -1):
        for pattern, weight in enumerate(weights):
            if weight >> top == 1:
                block, word, bit = size // BITS, size % BITS // 64, size % 64
                n_digits[block] = max(n_digits[block], top + 1)
                for place in range(top + 1):
                    digits[block, place, word] |= np.uint64((weight >> place & 1) << bit)
                order[size], size = pattern, size + 1

    n_rows, n_blocks = 2 * (4 * n - 6), -(-size // BITS)
    words = _aligned_words(n_rows * n_blocks * n_states * WORDS)
    sets = words.reshape((n_blocks, n_rows, n_states, WORDS))
    lacking = np.zeros(n, dtype=np.int64)
    for word in range(n_blocks * WORDS):
        for state in range(n_states):
            for bit, pattern in enumerate(order[64 * word : min(64 * word + 64, size)]):
                for leaf in range(n):
                    lacking[leaf] |= (~np.int64(tips[pattern, leaf]) >> state & 1) << bit
            # The spare bits allow every state, and so never change.
            for leaf in range(n):
                sets[word // WORDS, leaf, state, word % WORDS], lacking[leaf] = ~lacking[leaf], 0
    return Packed(sets, digits, n_digits)
