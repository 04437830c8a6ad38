"""Sequences that evolve under any model, whose parameters must all be fixed.

The classes are worked out here in the plainest way, and apart from the package's own, so that
they can serve as the truth for it.
"""

import numpy as np
from scipy import linalg, stats

from cladeconf.data.alignment import DISCRETE_STATES, DNA_STATES, PROTEIN_STATES
from cladeconf.likelihood.parameters import LEAST_FREQUENCY


def generator(model, rates, frequencies):
    """Return a rate matrix with one change per unit of time, and its frequencies."""
    pi = np.maximum(np.array(frequencies) / np.sum(frequencies), LEAST_FREQUENCY)
    pi, q = pi / pi.sum(), np.zeros((len(pi), len(pi)))
    q[np.triu_indices(len(pi), 1)] = np.array([1, *rates])[list(model.rate_classes)]
    q = (q + q.T) * pi
    q -= np.diag(q.sum(axis=1))
    return q / -(pi @ np.diag(q)), pi


def categories(model):
    """Return the weight and the rate of each category."""
    if model.free_rates:
        weights, rates = np.reshape(model.categories, (-1, 2)).T
        weights = weights / weights.sum()
        return list(zip(weights, rates / (weights @ rates), strict=True))
    gamma, k = stats.gamma(model.shape, scale=1 / model.shape), model.n_categories
    cuts = gamma.ppf(np.arange(k + 1) / k)
    return [(1 / k, k * gamma.expect(lb=cuts[i], ub=cuts[i + 1])) for i in range(k)]


def classes(model, site_frequencies=None):
    """Return the weight, rate matrix and frequencies of each class, the invariant ones too."""
    mixture, rates = model.mixture, categories(model)
    if site_frequencies is not None or not mixture:
        own = model.frequencies if site_frequencies is None else site_frequencies
        found = [(weight, rate, *generator(model, model.rates, own)) for weight, rate in rates]
    elif mixture.exchanges:
        matrices = zip(rates, mixture.exchanges, mixture.frequencies, strict=True)
        found = [(*category, *generator(model, *matrix)) for category, *matrix in matrices]
    else:
        profiles = [model.frequencies] * bool(model.frequency_suffix) + [*mixture.frequencies]
        found = [
            (share / sum(mixture.weights) * weight, rate, *generator(model, model.rates, profile))
            for share, profile in zip(mixture.weights, profiles, strict=True)
            for weight, rate in rates
        ]
    variable = 1 - model.invariant
    mean = sum(weight * pi for weight, _, _, pi in found)
    return [
        *((weight * variable, q * rate / variable, pi) for weight, rate, q, pi in found),
        (model.invariant, np.zeros((len(mean), len(mean))), mean),
    ]


def _states(rng, tree, n_sites, q, pi):
    found, stack = {}, [(tree, rng.choice(len(pi), size=n_sites, p=pi))]
    while stack:
        node, states = stack.pop()
        if isinstance(node, str):
            found[node] = states
            continue
        for child, length in node:
            limits = np.cumsum(linalg.expm(q * length), axis=1)[states, :-1]
            stack.append((child, np.sum(rng.random((n_sites, 1)) > limits, axis=1)))
    return found


def evolve_under(rng, tree, n_sites, model, speed=1.0):
    """Return a sequence for each taxon. Under +ASC, all the sites are variable."""
    kinds, columns = classes(model), []
    while sum(map(len, columns)) < n_sites:
        counts = rng.multinomial(n_sites, [weight for weight, _, _ in kinds])
        drawn = [
            _states(rng, tree, count, q * speed, pi)
            for count, (_, q, pi) in zip(counts, kinds, strict=True)
        ]
        sites = rng.permutation(np.concatenate([np.array([*each.values()]).T for each in drawn]))
        columns.append(sites[np.ptp(sites, axis=1) > 0] if model.conditioned else sites)
    discrete = model.matrix.startswith(("MK", "MULTI"))
    letters = {4: DNA_STATES, 20: PROTEIN_STATES}.get(0 if discrete else model.n_states)
    alphabet = np.frombuffer((letters or DISCRETE_STATES).encode(), dtype=np.uint8)
    rows = alphabet[np.concatenate(columns)[:n_sites].T]
    return {name: row.tobytes().decode() for name, row in zip(drawn[0], rows, strict=True)}
