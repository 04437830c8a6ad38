"""The public functions: each checks its input and joins a problem to measures."""
