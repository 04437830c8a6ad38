"""The `test` command: which trees, and which of their clades, do the data reject?"""
