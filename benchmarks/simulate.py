"""Simulated trees and alignments. A tree is a name, or a list of (subtree, length) pairs."""

import copy

import numpy as np


def random_tree(rng, n_taxa, mean_length=0.02):
    """Join taxa at random, with exponential branch lengths."""
    nodes = [f"t{number}" for number in range(n_taxa)]
    while len(nodes) > 3:
        pair = [nodes.pop(rng.integers(len(nodes))) for _ in range(2)]
        nodes.append([(node, rng.exponential(mean_length)) for node in pair])
    return [(node, rng.exponential(mean_length)) for node in nodes]


def newick(tree):
    """Return the topology in Newick form, without the closing semicolon."""
    if isinstance(tree, str):
        return tree
    return "(" + ",".join(newick(child) for child, _ in tree) + ")"


def interchange(rng, tree):
    """Return a copy of a tree after one random nearest-neighbour interchange."""
    tree = copy.deepcopy(tree)
    branches, stack = [], [tree]
    while stack:
        node = stack.pop()
        inner = [place for place, (child, _) in enumerate(node) if not isinstance(child, str)]
        branches += [(node, place) for place in inner]
        stack += [node[place][0] for place in inner]
    node, place = branches[rng.integers(len(branches))]
    child, nephew = node[place][0], rng.integers(2)
    node[place - 1], child[nephew] = child[nephew], node[place - 1]
    return tree


def evolve(rng, tree, n_sites, letters="ACGT", rates=1.0):
    """Return a sequence for each taxon, with all changes equally likely (Jukes-Cantor)."""
    size, alphabet = len(letters), np.frombuffer(letters.encode(), dtype=np.uint8)
    sequences, stack = {}, [(tree, rng.integers(size, size=n_sites))]
    while stack:
        node, states = stack.pop()
        if isinstance(node, str):
            sequences[node] = alphabet[states].tobytes().decode()
            continue
        for child, length in node:
            redrawn = rng.random(n_sites) > np.exp(-length * rates * size / (size - 1))
            stack.append((child, np.where(redrawn, rng.integers(size, size=n_sites), states)))
    return sequences


def letters_of(alignment):
    """Return an alignment's sequences, with a gap for any ambiguity."""
    codes = np.minimum(alignment.codes, len(alignment.states))[:, alignment.pattern_of_site]
    letters = np.array([*alignment.states, "-"])[codes]
    return dict(zip(alignment.taxa, map("".join, letters), strict=True))


def write_fasta(path, sequences):
    path.write_text("".join(f">{name}\n{letters}\n" for name, letters in sequences.items()))
    return path
