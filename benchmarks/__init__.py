"""Timings beside the peers. Run them with `make bench`, or `make bench ONLY=topology`."""
