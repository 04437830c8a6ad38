"""Which model each part gets: one that was named, or the best of some candidates."""
