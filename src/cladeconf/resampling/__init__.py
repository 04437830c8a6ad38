"""Samplers, random streams, blocks of work and the interface of a problem."""
