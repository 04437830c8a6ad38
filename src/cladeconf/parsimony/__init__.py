"""Fitch parsimony, for unordered characters: the kernels and the tree search."""
