"""Small phrases that messages and results share."""


def count_of(number: int, noun: str) -> str:
    """Return a number with its noun."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tree_called(name: str) -> str:
    """Return a tree's name as a sentence uses it."""
    return name if "tree" in name.lower() else f"tree {name}"


def capitalized(label: str) -> str:
    """Return a label as a title, without changing a name of the user's own."""
    return label.replace("tree ", "Tree ", label.startswith("tree "))
