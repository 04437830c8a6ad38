"""For each kind of result: its words, its tables and its files."""
