"""The jackknife after the bootstrap (Efron 1992): what becomes of a hypothesis without one unit.

The replicates that did not draw a unit are a bootstrap of the data without it. Each replicate is
kept as a bit for each unit and for each hypothesis, so no table of units by hypotheses is held.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import special

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.execution.runner import Runner, block_sizes
from cladeconf.execution.stages import Stage
from cladeconf.resampling.problem import Problem, Sampler
from cladeconf.resampling.schemes import Scheme

WORD = 64
MOST_REPLICATES, MOST_BITS, ENOUGH_REPLICATES = 4096, 2**31, 1024
# The chance, for one hypothesis, that Monte Carlo noise passes for the influence of any unit.
FALSE_ALARMS = 0.01

Words = NDArray[np.uint64]


def influences(
    problem: Problem, inside: Bools, replicates: int, runner: Runner, least: float
) -> list[dict[int, float]]:
    """Return for each hypothesis the units whose influence exceeds ``least``, strongest first.

    An influence is how far the normal score of BP moves, away from the side on which the data lie,
    when the unit is left out. A unit is a gene if genes are drawn, and otherwise a row or one site
    of a pattern, by the pattern's number.
    """
    affordable = max(MOST_BITS // problem.sampler.centre.size, ENOUGH_REPLICATES)
    size = _whole_words(min(replicates, MOST_REPLICATES, affordable))
    sizes = block_sizes(size, _whole_words(problem.batch_size))
    blocks = list(runner.map(Stage.JACKKNIFE, partial(_block, problem, inside), sizes))
    absent = [word for words, _ in blocks for word in words]
    agreeing = np.concatenate([words for _, words in blocks])
    without = _count(absent, ~np.zeros(len(absent), dtype=np.uint64))
    return [
        _influential(_count(absent, own), without, int(np.bitwise_count(own).sum()), size, least)
        for own in agreeing.T
    ]


def _whole_words(count: int) -> int:
    return -(-count // WORD) * WORD


def _block(
    problem: Problem, inside: Bools, rng: np.random.Generator, size: int
) -> tuple[Words, Words]:
    """Return the units that each replicate lacks, and the hypotheses on which it agrees."""
    absent, agreeing = [], []
    for count in block_sizes(size, problem.batch_size):
        points = problem.sampler.draw(rng, 1, count)
        agreeing.append((problem.judge(rng, points) > 0) == inside)
        absent.append(absent_units(rng, problem.sampler, points))
    return _packed(np.concatenate(absent)), _packed(np.concatenate(agreeing))


def absent_units(rng: np.random.Generator, sampler: Sampler, points: Floats) -> Bools:
    """Say which units each replicate at scale 1 did not draw."""
    absent: Bools
    if not isinstance(sampler, Scheme):
        absent = np.ones(points.shape, dtype=bool)
        np.put_along_axis(absent, points.astype(np.int64), False, axis=1)
    elif sampler.draws_genes:
        absent = sampler.gene_totals(points) == 0
    else:
        absent = points == 0
        # Each draw of a pattern falls on any one of its sites with the same chance.
        shared = np.flatnonzero(sampler.counts > 1)
        missed = np.exp(np.log1p(-1 / sampler.counts[shared]) * points[:, shared])
        absent[:, shared] = rng.random(missed.shape) < missed
    return absent


def _packed(bits: Bools) -> Words:
    """Return a row of words for each 64 rows of bits."""
    octets = np.packbits(np.ascontiguousarray(bits.T), axis=1)
    return np.ascontiguousarray(octets.view(np.uint64).T)


def _count(absent: list[Words], chosen: Words) -> Ints:
    """Return for each unit how many of the chosen replicates lack it."""
    total = np.zeros(len(absent[0]), dtype=np.int32)
    for words, mask in zip(absent, chosen, strict=True):
        total += np.bitwise_count(words & mask)
    return total


def _influential(
    hits: Ints, without: Ints, total: int, size: int, least: float
) -> dict[int, float]:
    """``hits`` of the replicates ``without`` each unit agree with the data; ``total`` of all."""
    score, shares = special.ndtri((total + 0.5) / (size + 1)), (hits + 0.5) / (without + 1)
    units = np.flatnonzero(shares < special.ndtr(score - least))
    # Among many units, some are absent from the dissenting replicates by chance alone.
    units = units[_chance(hits[units], without[units], total, size) < FALSE_ALARMS / len(hits)]
    units = units[np.argsort(shares[units], kind="stable")]
    return dict(zip(units.tolist(), (score - special.ndtri(shares[units])).tolist(), strict=True))


def _chance(hits: Ints, without: Ints, total: int, size: int) -> Floats:
    """Return a close upper bound of Fisher's one-sided p-value, by a geometric series."""
    misses, dissenting = without - hits, size - total
    log_term = _log_choose(total, hits) + _log_choose(dissenting, misses)
    term = np.exp(log_term - _log_choose(size, without))
    ratio = hits / (total - hits + 1) * (dissenting - misses) / (misses + 1)
    bound: Floats = np.where(ratio < 1, term / np.maximum(1 - ratio, 1e-9), 1)
    return bound


def _log_choose(n: int, k: Ints) -> Floats:
    logs: Floats = -np.log(n + 1) - special.betaln(n - k + 1, k + 1)
    return logs
