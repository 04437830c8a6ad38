"""Samplers, pooled sums, and the interface of a problem."""
