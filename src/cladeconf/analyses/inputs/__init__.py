"""Reads and checks what the analyses are given."""
