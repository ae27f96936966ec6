"""Where the nodes of a gram, a sentence or a graph go in a picture."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from dtgrams.corpus.text.words import text_length
from dtgrams.features.graphs.graph import ROOT, Graph, Node
from dtgrams.features.names import feature_named
from dtgrams.report.grams.examples import Example

# In pixels.
_LETTER, _GAP, _LEVEL = 6.6, 14, 20
# Of a longer sentence only the words round the gram's are drawn.
_MOST_WORDS = 16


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


class Label(NamedTuple):
    x: float
    text: str
    is_marked: bool


class Arc(NamedTuple):
    """From a head to a dependent. A root's has no `start`."""

    start: float | None
    end: float
    height: float
    label: str
    is_marked: bool


class Sentence(NamedTuple):
    """A dependency tree over the tokens as they were written. A token has a tag for each of its words."""

    width: float
    height: float
    tokens: list[Label]
    tags: list[Label]
    arcs: list[Arc]


def sentence_layout(example: Example) -> Sentence:
    """Of an example that has trees."""
    parse, marked = example.parse, set(example.words)
    assert parse is not None
    parents, groups = parse.parents().tolist(), _written_tokens(example)
    if len(parents) > _MOST_WORDS and len(marked) < len(parents):
        near = {word + step for word in marked for step in range(-3, 4)} | {parents[word] for word in marked}
        groups = [group for group in groups if near & set(group)]
    places: dict[int, float] = {}
    tokens, right = [], 0.0
    for before, group in pairwise([[-1], *groups, [len(parents)]]):
        if group[0] > before[-1] + 1:
            tokens.append(Label(right + _GAP / 2, "…", False))
            right += _GAP
        if group[0] < len(parents):
            text = example.text[example.spans[group[0]][0] : example.spans[group[-1]][1]][:30]
            labels = (len(label) for word in group for label in (parse.upos[word], parse.deprels[word]))
            width = _LETTER * max(text_length(text) / len(group), *labels) + _GAP
            places |= {word: right + (step + 0.5) * width for step, word in enumerate(group)}
            tokens.append(Label(right + width * len(group) / 2, text, bool(marked & set(group))))
            right += width * len(group)
    levels = _levels([(parents[word], word) for word in places if parents[word] in places])
    top = _LEVEL * (max(levels.values(), default=0) + 1)
    arcs = [
        Arc(places[head], places[word], _LEVEL * level, parse.deprels[word], {head, word} <= marked)
        for (head, word), level in levels.items()
    ]
    arcs += [Arc(None, places[word], top, "root", False) for word in places if parents[word] < 0]
    return Sentence(right, top, tokens, [Label(x, parse.upos[at], at in marked) for at, x in places.items()], arcs)


def _written_tokens(example: Example) -> list[list[int]]:
    groups: list[list[int]] = []
    for word, (start, _) in enumerate(example.spans):
        if groups and start < example.spans[word - 1][1]:
            groups[-1].append(word)
        else:
            groups.append([word])
    return groups


def _levels(arcs: list[tuple[int, int]]) -> dict[tuple[int, int], int]:
    """An arc lies above all shorter ones that it overlaps."""
    levels: dict[tuple[int, int], int] = {}
    for arc in sorted(arcs, key=lambda arc: abs(arc[0] - arc[1])):
        below = (level for other, level in levels.items() if min(other) < max(arc) and min(arc) < max(other))
        levels[arc] = max(below, default=0) + 1
    return levels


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
