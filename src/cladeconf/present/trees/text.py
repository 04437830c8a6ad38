"""A tree in the characters of a terminal."""

from cladeconf.present.trees.diagram import Diagram
from cladeconf.present.trees.layout import Layout

LONGEST_TIP = 38
USUAL_SPAN = 48
# By whether a fork's upright goes on above, and below.
_TO_CHILD = {(False, True): "┌", (True, True): "├", (True, False): "└", (False, False): "─"}


def format_tree(diagram: Diagram, width: int) -> str:
    """Return a line for each tip, and between them a line for each fork with its numbers."""
    layout, names = diagram.layout, diagram.tip_names(LONGEST_TIP)
    texts = {node: names[node] for node in layout.tips} | diagram.labels
    for node in texts:
        texts[node] += " *" * (node in diagram.marked)
        texts[node] += f"  cluster {diagram.picked[node]}" if node in diagram.picked else ""
    columns = _columns(layout, {node: width - 2 - len(text) for node, text in texts.items()})
    line_of = {node: round(2 * layout.y[node]) for node in layout.nodes}
    lines = [[" "] * (max(columns.values()) + 1) for _ in range(2 * len(layout.tips) - 1)]
    for node, below in layout.forks.items():
        column, top, bottom = columns[node], line_of[below[0]], line_of[below[-1]]
        for line in lines[top:bottom]:
            line[column] = "│"
        lines[line_of[node]][column] = "│" if node == layout.nodes[0] else "┤"
        for child in below:
            corner = _TO_CHILD[line_of[child] > top, line_of[child] < bottom]
            branch = corner + "─" * (columns[child] - column - (child in layout.forks))
            lines[line_of[child]][column : column + len(branch)] = branch
    for node, text in texts.items():
        lines[line_of[node]][columns[node] + 1 :] = f" {text}"
    return "\n".join("".join(line).rstrip() for line in lines)


def _columns(layout: Layout, limits: dict[int, int]) -> dict[int, int]:
    """Return each node's column: to scale as far as the limits allow, and past its parent's."""
    root = layout.nodes[0]
    depth = (layout.x - layout.x[root]) / (layout.reach[root] - layout.x[root] or 1)
    for span in range(USUAL_SPAN, -1, -4):
        columns = {root: 0}
        for node in layout.nodes:
            for child in layout.forks.get(node, ()):
                columns[child] = max(columns[node] + 1, round(span * depth[child]))
        if all(columns[node] <= limit for node, limit in limits.items()):
            break
    return columns
