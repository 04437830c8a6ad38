"""Figures of results. Importing a module of this package loads matplotlib, but never pyplot."""
