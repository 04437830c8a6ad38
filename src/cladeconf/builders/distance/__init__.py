"""Trees from the distances between sequences."""
