"""Result classes, and their tables and files."""
