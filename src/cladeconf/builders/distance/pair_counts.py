"""Weighted counts of site patterns for every pair of sequences, at far less than patterns x pairs.

Similar sequences are put next to each other, so that each differs from the one before in few
patterns. A count for the pair (i, j) is then the running sum, over i and over j, of a table to
which only the patterns that change at both i and j contribute. The work is thus the sum over
patterns of the squared number of changes. Weights are scaled to integers, which makes the running
sums exact, and replicates lie along the vector lanes.
"""

from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.jit import kernel, vector_kernel

ORDERING_PATTERNS = 4096


class Changes(NamedTuple):
    """What a kernel needs to add up the counts.

    Attributes
    ----------
    tables
        For each count, what a pair of codes adds to it.
    merged
        For each count and pattern, the column that holds it; patterns that one count cannot tell
        apart share a column. The last column takes those that add nothing.
    taxa, moves
        Each change of code along a column: the sequence, and the old code << 8 | the new one.
    jobs
        In order of sequence, a change's count, column and move, the range of earlier changes to
        pair it with, and what it adds to the sequence's count with itself.
    job_starts
        The first job of each sequence.
    """

    tables: Ints
    merged: Ints
    taxa: Ints
    moves: Ints
    jobs: Ints
    job_starts: Ints

    @property
    def work(self) -> float:
        """The number of table entries that a replicate adds."""
        return float(np.sum(self.jobs[:, 4] - self.jobs[:, 3], dtype=np.float64))


def neighbourly_order(codes: Ints) -> Ints:
    """Return an order of the sequences in which each is near the one before."""
    return _short_tour(np.ascontiguousarray(codes[:, :: -(-codes.shape[1] // ORDERING_PATTERNS)]))


def list_changes(codes: Ints, tables: Ints) -> Changes:
    """List the changes for each count. The last code is that of missing data, and adds nothing."""
    n, missing = len(codes), tables.shape[1] - 1
    merged, parts = [], []
    n_columns = n_changes = 0
    for count, table in enumerate(tables):
        columns, places = _distinct_columns(codes, table)
        before = np.hstack([np.full_like(columns[:, :1], missing), columns[:, :-1]])
        column, taxon = np.nonzero(columns != before)
        old, new = before[column, taxon].astype(np.int64), columns[column, taxon].astype(np.int64)
        # Gaps in a column's usual state are many, and often add nothing to one another.
        to_gaps = np.bincount(
            (column * missing + old)[new == missing], minlength=len(columns) * missing
        )
        usual = to_gaps.reshape(-1, missing).argmax(axis=1)
        is_gap = (np.minimum(old, new) == usual[column]) & (np.maximum(old, new) == missing)
        keys = (2 * column + is_gap) * n + taxon
        order = np.argsort(keys)
        sorted_keys, move = keys[order], old << 8 | new
        own = (table[new, new] - table[old, old]).astype(np.int64)
        jobs = []
        for gaps in (False, True):
            first = (2 * column + gaps) * n
            start, stop = (
                n_changes + np.searchsorted(sorted_keys, key) for key in (first, first + taxon)
            )
            idle = gaps & is_gap & (table[usual, usual][column] == 0)
            wanted = ((stop > start) & ~idle) | ((own != 0) & (not gaps))
            fields = (
                taxon,
                np.full_like(taxon, count),
                n_columns + column,
                move,
                start,
                stop,
                own * (not gaps),
            )
            jobs.append(np.column_stack([field[wanted].astype(np.int32) for field in fields]))
        merged.append(np.where(places < 0, -1, n_columns + places))
        parts.append((taxon[order], move[order], np.vstack(jobs)))
        n_columns, n_changes = n_columns + len(columns), n_changes + len(taxon)
    taxa, moves, every_job = (np.concatenate(part) for part in zip(*parts, strict=True))
    every_job = every_job[np.argsort(every_job[:, 0].astype(np.uint16), kind="stable")]
    return Changes(
        tables,
        np.array(merged) % (n_columns + 1),
        taxa.astype(np.uint16),
        moves.astype(np.uint16),
        np.ascontiguousarray(every_job[:, 1:]),
        np.searchsorted(every_job[:, 0], np.arange(n + 1)),
    )


def _distinct_columns(codes: Ints, table: Ints) -> tuple[Ints, Ints]:
    """Return the columns as one count sees them, and each pattern's; -1 if it adds nothing."""
    behaviour = np.hstack([table, table.T])
    alike = (behaviour[:, None] == behaviour).all(axis=2)
    last_alike = (len(table) - 1 - alike[:, ::-1].argmax(axis=1)).astype(np.uint8)
    columns = np.ascontiguousarray(last_alike[codes].T)
    present = np.array([(columns == code).any(axis=1) for code in range(len(table))])
    useful = np.flatnonzero(np.any(present & ((table != 0) @ present), axis=0))
    rows = columns[useful].view(f"V{len(codes)}").ravel()
    _, first, which = np.unique(rows, return_index=True, return_inverse=True)
    places = np.full(len(columns), -1)
    places[useful] = which
    return columns[useful[first]], places


@kernel
def _short_tour(codes: Ints) -> Ints:
    """Order the sequences by going each time to the nearest that is left."""
    order = np.arange(len(codes))
    for done in range(1, len(codes)):
        here, nearest, least = codes[order[done - 1]], done, codes.shape[1] + 1
        for place in range(done, len(codes)):
            there, differences = codes[order[place]], np.int32(0)
            for pattern in range(len(here)):
                differences = np.int32(differences + (here[pattern] != there[pattern]))
            if differences < least:
                nearest, least = place, int(differences)
        order[done], order[nearest] = order[nearest], order[done]
    return order


@vector_kernel
def column_weights(weights: Floats, merged: Ints) -> tuple[Ints, Ints]:
    """Return whole weights by column and lane, and each lane's total, which is near 2**30."""
    whole = np.empty((weights.shape[1], len(weights)), dtype=np.int32)
    for lane in range(len(weights)):
        row, total, least = weights[lane], 1e-300, 1e300
        for pattern in range(len(row)):
            total += row[pattern]
            least = min(least, row[pattern] if row[pattern] > 0 else 1e300)
        factor = 2.0**30 / total
        # A whole least weight keeps the exact ties of a bootstrap sample.
        if 2 < least * factor < 2.0**31:
            factor = np.floor(least * factor) / least
        for pattern in range(len(row)):
            whole[pattern, lane] = np.int32(row[pattern] * factor + 0.5)
    sums = np.zeros((merged.max() + 2, len(weights)), dtype=np.int32)
    for pattern in range(len(whole)):
        for count in range(len(merged) + 1):
            source, target = (
                whole[pattern],
                sums[merged[count, pattern] if count < len(merged) else -1],
            )
            for lane in range(len(source)):
                target[lane] += source[lane]
    return sums, sums[-1]
