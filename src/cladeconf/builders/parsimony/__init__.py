"""Maximum parsimony, for unordered characters."""

from cladeconf.builders.parsimony.steps import tree_length
from cladeconf.builders.parsimony.trees import ParsimonyTrees

__all__ = ["ParsimonyTrees", "tree_length"]
