"""From the derivatives by classes and matrices to those by a group's free parameters.

How classes and matrices depend on the parameters is cheap to compute, and is taken by differences.
"""

from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.likelihood.parameters import Classes, Parameters, Spectra

NUDGE = 1e-6


class SiteScores(NamedTuple):
    """What a sweep found for each pattern of a group.

    Attributes
    ----------
    scores
        By block; the derivative by the logarithm of each class's weight and rate in turn; and lane.
    weights, observed
        By block and lane, with and without the patterns that cannot be seen.
    starts, sizes
        Of each part's blocks.
    """

    scores: Floats
    weights: Floats
    observed: Floats
    starts: Ints
    sizes: Ints


class MatrixScores(NamedTuple):
    """What a sweep found for each part and class of a group.

    Attributes
    ----------
    roots
        The sites that are expected to have each state at the root. The last class is invariant.
    by_generator
        The derivative by each entry of the rate matrix in its eigenvectors, if that is free.
    """

    roots: Floats
    by_generator: Floats | None


def nudged(values: Floats) -> Floats:
    """Return the values, and then the same with each column in turn a little higher."""
    size = values.shape[1]
    stack: Floats = values + NUDGE * np.eye(size + 1, size, -1)[:, None]
    return stack


def _log_slopes(amounts: Floats) -> Floats:
    """Return derivatives of logarithms by part, parameter and amount, from `nudged` values."""
    flat = amounts.reshape(*amounts.shape[:2], -1) + 1e-300
    slopes: Floats = ((flat[1:] / flat[0] - 1) / NUDGE).swapaxes(0, 1)
    return slopes


def through_classes(classes: Classes, found: SiteScores) -> tuple[Floats, Floats]:
    """Return each part's gradient, and the covariance of its sites' as the information.

    That is the approximation of Berndt, Hall, Hall & Hausman (1974). It knows how nearly such as
    +I and +G can stand in for each other.
    """
    by_invariant = _log_slopes(classes.invariant)
    jacobian = _log_slopes(np.stack([classes.weights, classes.rates], axis=-1))
    # The invariant sites have what the other classes leave of a pattern.
    jacobian[..., ::2] -= by_invariant
    by_block = np.repeat(jacobian.astype(found.scores.dtype), found.sizes, axis=0)
    sites = by_block @ found.scores + np.repeat(by_invariant, found.sizes, axis=0)

    def by_part(blocks: Floats) -> Floats:
        sums: Floats = np.add.reduceat(blocks, found.starts)
        return sums

    gradient = by_part(sites @ found.weights[..., None])[..., 0]
    weighted = sites * found.observed[:, None]
    total, n_sites = by_part(weighted.sum(axis=2)), by_part(found.observed.sum(axis=1)) + 1
    return gradient, by_part(weighted @ sites.mT) - total[:, None] * (total.T / n_sites).T[
        ..., None
    ]


def through_matrices(
    parameters: Parameters,
    values: Floats,
    classes: Classes,
    spectra: Spectra,
    found: MatrixScores,
    lengths: Floats,
) -> tuple[Floats, Floats]:
    """Return the rest of each part's gradient, and the information if all changes had been seen.

    The ``values`` and the ``classes`` are `nudged`, and the ``lengths`` are by slot.
    """
    matrices = parameters.matrices(values) if parameters.has_free_matrices else spectra
    masses = parameters.masses(classes, matrices.frequencies)
    roots = found.roots.reshape(len(found.roots), -1)
    jacobian = _log_slopes((masses + 1e-300) / (masses + 1e-300).sum(axis=-1, keepdims=True))
    gradient, weights = roots, roots
    if found.by_generator is not None:
        kinds = parameters.matrix_of_class
        generators = matrices.generators[:, :, kinds]
        by_entry = (
            spectra.to_eigen[:, kinds].mT @ found.by_generator @ spectra.to_states[:, kinds].mT
        )
        # Changes on a long branch hide each other.
        times = classes.rates[0, ..., None] * lengths
        changes = found.roots[:, :-1].sum(axis=-1) * (times / (2 + 4 * times)).sum(axis=-1)
        flows = np.maximum(generators[0], 0) * spectra.frequencies[:, kinds, :, None]
        jacobian = np.concatenate([jacobian, _log_slopes(np.abs(generators))], axis=-1)
        gradient, weights = (
            np.concatenate([roots, each.reshape(len(roots), -1)], axis=-1)
            for each in (by_entry * generators[0], flows * changes[..., None, None])
        )
    return (jacobian @ gradient[..., None])[..., 0], (jacobian * weights[:, None]) @ jacobian.mT
