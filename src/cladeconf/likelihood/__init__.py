"""Maximum likelihood: the pruning kernels, the fitting of models, and the tree search."""
