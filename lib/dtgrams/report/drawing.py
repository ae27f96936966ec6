"""Where the nodes of a gram or a graph go in a picture."""

from collections import defaultdict
from typing import NamedTuple

from dtgrams.features.graph import ROOT, Graph, Node
from dtgrams.features.names import feature_named


class Spot(NamedTuple):
    """A node on a grid, and the number of the node above it."""

    label: str
    column: float
    row: int
    parent: int | None


class Edge(NamedTuple):
    head: int
    dependent: int
    label: str
    on_path: bool


def gram_layout(labels: list[str], feature_name: str) -> list[Spot]:
    """Siblings whose head is no part of the gram hang from a node without a label."""
    feature = feature_named(feature_name)
    width = feature.horizontal
    if feature.kind in ("anc", "pq"):
        chain, window, path = labels[: feature.vertical], labels[feature.vertical :], []
    else:
        chain, window, path = [""], labels[:width], labels[width:]
    middle = max(0, len(window) + bool(path) - 1) / 2
    spots = [Spot(label, middle, row, row - 1 if row else None) for row, label in enumerate(chain)]
    spots += [Spot(label, column, len(chain), len(chain) - 1) for column, label in enumerate(window)]
    for step, label in enumerate(path):
        spots.append(Spot(label, width, 1 + step, len(spots) - 1 if step else 0))
    return spots


def graph_layout(graph: Graph) -> tuple[list[Spot], list[Edge]]:
    """The tree of shortest paths from left to right, a row for each node, and all edges with their weights."""
    below = defaultdict(list)
    for node, step in graph.steps.items():
        below[step.head].append(node)
    numbers: dict[Node, int] = {}
    spots: list[Spot] = []
    waiting = [(ROOT, 0)]
    while waiting:
        node, depth = waiting.pop()
        numbers[node] = len(spots)
        spots.append(Spot("_".join(filter(None, node)), depth, len(spots), None))
        waiting += [(each, depth + 1) for each in reversed(below[node])]
    return spots, [
        Edge(numbers[head], numbers[node], f"{relation} {weight}", graph.steps[node][:2] == (head, relation))
        for (head, node, relation), weight in sorted(graph.weights().items())
    ]
