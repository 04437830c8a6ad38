"""Trees with values on their branches, as Newick labels and as NEXUS attributes."""

from collections.abc import Mapping

from cladeconf.data.tree import Tree
from cladeconf.formats.newick import PLAIN_WORD, format_newick, quote


def format_nexus(
    tree: Tree, attributes: Mapping[int, Mapping[str, object]], *, rooted: bool
) -> str:
    """Write a tree with named values at its nodes, in the form that FigTree and ggtree read."""
    labels = {
        node: "[&" + ",".join(f"{name}={_value(value)}" for name, value in values.items()) + "]"
        for node, values in attributes.items()
        if values
    }
    taxa = "".join(f"\t\t{quote(name, PLAIN_WORD)}\n" for name in tree.taxa)
    return (
        f"#NEXUS\nbegin taxa;\n\tdimensions ntax={len(tree.taxa)};\n\ttaxlabels\n{taxa}\t;\nend;\n"
        f"begin trees;\n\ttree support = [&{'R' if rooted else 'U'}] "
        f"{format_newick(tree, labels, plain=PLAIN_WORD)}\nend;\n"
    )


def _value(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)
