"""Plain pruning, and the cases on which the engine is compared with it."""

import numpy as np
from scipy import linalg, special
from threadpoolctl import threadpool_limits

from benchmarks import evolution, simulate
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.substitution import parse_model
from cladeconf.formats.trees import read_trees
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.engine import Engine
from cladeconf.likelihood.model_fitting import Fitter


def data_of(source, model="GTR+F+G4", genes=None, data_type=None):
    alignment, parts = read_alignment(source, data_type), None
    if genes is not None:
        alignment, starts = alignment.by_gene(genes)
        parts = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    parsed = parse_model(model, alignment.data_type, len(alignment.states))
    return ModelledAlignment(alignment, parsed, parts)


def branches_of(data, source, length=None):
    tree = read_trees(source)[0].unrooted()
    splits = list(map(data.taxa.split, data.taxa.groups_below(tree)[:-1]))
    return dict(zip(splits, length(len(splits)) if length else tree.lengths, strict=False))


def engine_at(data, branches, values=None, weights=None):
    engine = Engine(data, data.estimate(data.start if values is None else values), weights)
    engine.set_branches(branches)
    return engine


def exact_sites(data, branches, values=None):
    estimate = data.estimate(data.start if values is None else values)
    return Fitter(data).exact(Fit(branches, estimate, 0))[1]


def random_case(rng, n_taxa, n_sites, letters="ACGT", unsure="-NRY", mean_length=0.1):
    tree = simulate.random_tree(rng, n_taxa, mean_length)
    sequences = {
        name: "".join(np.where(rng.random(n_sites) < 0.1, rng.choice([*unsure], n_sites), [*row]))
        for name, row in simulate.evolve(rng, tree, n_sites, letters).items()
    }
    return sequences, simulate.newick(tree) + ";"


def _pruned(allowed, kinds, tree, speed):
    terms = []
    with np.errstate(divide="ignore"):
        for weight, q, pi in kinds:
            logs = [*np.log(allowed), *np.zeros((tree.n_nodes - len(allowed), *allowed.shape[1:]))]
            for node, parent in enumerate(tree.parent[:-1]):
                step = np.log(np.maximum(linalg.expm(q * speed * tree.lengths[node]), 0))
                logs[parent] += np.logaddexp.reduce(step + logs[node][:, None, :], axis=2)
            terms.append(np.logaddexp.reduce(logs[-1] + np.log(pi * weight), axis=1))
    return special.logsumexp(terms, axis=0)


@threadpool_limits.wrap(1)
def plain_sites(alignment, model, tree, speed=1.0, patterns=slice(None), site_frequencies=None):
    """Prune in logarithms, with a matrix exponential for each branch and class."""
    states = np.arange(model.n_states)
    allowed = alignment.state_sets[alignment.codes[:, patterns]][..., None] >> states & 1
    if site_frequencies is not None:
        each = (evolution.classes(model, own) for own in site_frequencies)
        return np.concatenate(
            [_pruned(allowed[:, [site]], kinds, tree, speed) for site, kinds in enumerate(each)]
        )
    kinds = evolution.classes(model)
    sites = _pruned(allowed, kinds, tree, speed)
    if model.conditioned:
        constant = np.tile(np.eye(len(states)), (len(allowed), 1, 1))
        sites -= np.log1p(-np.exp(_pruned(constant, kinds, tree, speed)).sum())
    return sites
