"""The problem of regions."""
