"""What `support`, `consensus` and `cluster` share: one tree, and values on its clades."""
