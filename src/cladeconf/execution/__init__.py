"""Runs blocks of work on threads, processes or a cluster, and saves them in checkpoints."""
