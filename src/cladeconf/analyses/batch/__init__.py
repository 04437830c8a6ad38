"""The same analysis of many genes."""
