"""Dendrograms of a table's items."""
