"""The data model: trees, splits, site likelihoods and partitions."""
