"""Markdown tables."""

import numpy as np


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print_row(*cells)
    print("|" + "---|" * len(cells))


def compare_shares(ours, our_size, theirs, their_size):
    """Return cells of the largest difference between two lists of counts, its z, and the RMS z."""
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    difference = ours / our_size - theirs / their_size
    pooled = (ours + theirs) / (our_size + their_size)
    se = np.sqrt(pooled * (1 - pooled) * (1 / our_size + 1 / their_size))
    z = difference[se > 0] / se[se > 0]
    return (
        f"{np.abs(difference).max():.3f}",
        f"{np.abs(z).max():.1f}",
        f"{np.sqrt(np.mean(z**2)):.2f}",
    )
