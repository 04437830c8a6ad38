"""What is shown of a tree, whether in the terminal, a figure or the report."""
