"""How far a phylogenetic tree, a clade, a cluster or any selected hypothesis can be trusted."""
