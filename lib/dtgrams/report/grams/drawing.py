"""Compute the layout of three kinds of picture: a sentence's dependency tree, a DT-gram, and a syntactic graph.

A DT-gram is a small pattern of ancestors and siblings in a dependency tree. A syntactic graph merges all trees of a
text. Nothing is drawn here: the page templates turn these layouts into SVG.
"""

from collections import defaultdict
from typing import NamedTuple

from dtgrams.corpus.text.words import text_length
from dtgrams.features.graphs.graph import ROOT, Graph, Node
from dtgrams.features.names import feature_named
from dtgrams.report.grams.examples import Example
from dtgrams.trees import Parse

# These three are in pixels.
_LETTER_WIDTH = 6.6
_WORD_GAP = 14
_ARC_LEVEL_HEIGHT = 20
# A sentence with more words than this is shortened to the marked words (those of the gram that is shown), their heads,
# and `_CONTEXT_WORDS` words on each side of a marked word.
_MAX_WORDS_DRAWN_WHOLE = 16
_CONTEXT_WORDS = 3
_MAX_TOKEN_CHARS = 30


class Spot(NamedTuple):
    """A labelled node's position on a grid. `parent` is the index of the spot that it hangs from, if any."""

    label: str
    column: float
    row: int
    parent: int | None


class Edge(NamedTuple):
    """An edge between the spots at two indices. `on_path` is true if a shortest path from the root uses it."""

    head: int
    dependent: int
    label: str
    on_path: bool


class Label(NamedTuple):
    """A token or a tag below a tree, centred on `x` pixels. It is marked if it belongs to the gram that is shown."""

    x: float
    text: str
    is_marked: bool


class Arc(NamedTuple):
    """An arrow from a head at `start` to its dependent at `end`, in pixels. The arrow to a root has no `start`."""

    start: float | None
    end: float
    height: float
    label: str
    is_marked: bool


class SentenceLayout(NamedTuple):
    """A dependency tree, laid out over the tokens as they were written.

    The parser may split a token into several words, as it splits the French `du` into `de le`. Such a token has a
    part-of-speech tag and an arc for each of its words. `height` is that of the arcs alone.
    """

    width: float
    height: float
    tokens: list[Label]
    tags: list[Label]
    arcs: list[Arc]


def sentence_layout(example: Example) -> SentenceLayout:
    """Lay out the dependency tree of an example, which must have a parse. An ellipsis stands for omitted words."""
    parse = example.parse
    assert parse is not None
    marked_words = set(example.marked_words)
    parents = parse.parents().tolist()

    tokens = []
    word_centres: dict[int, float] = {}
    line_width = 0.0
    next_word = 0
    for words in _tokens_to_draw(example, parents):
        if words[0] > next_word:
            tokens.append(Label(line_width + _WORD_GAP / 2, "…", is_marked=False))
            line_width += _WORD_GAP
        start, _ = example.word_spans[words[0]]
        _, end = example.word_spans[words[-1]]
        text = example.text[start:end][:_MAX_TOKEN_CHARS]
        word_width = _word_width(parse, text, words)
        for index, word in enumerate(words):
            word_centres[word] = line_width + (index + 0.5) * word_width
        is_marked = not marked_words.isdisjoint(words)
        tokens.append(Label(line_width + word_width * len(words) / 2, text, is_marked))
        line_width += word_width * len(words)
        next_word = words[-1] + 1
    if next_word < len(parents):
        tokens.append(Label(line_width + _WORD_GAP / 2, "…", is_marked=False))
        line_width += _WORD_GAP

    tags = [Label(centre, parse.upos[word], word in marked_words) for word, centre in word_centres.items()]
    arcs, height = _lay_out_arcs(parse, parents, word_centres, marked_words)
    return SentenceLayout(line_width, height, tokens, tags, arcs)


def _tokens_to_draw(example: Example, parents: list[int]) -> list[list[int]]:
    """Return the word numbers of each token to draw. In a long sentence, only tokens near the gram are drawn."""
    tokens = _words_by_token(example)
    marked_words = set(example.marked_words)
    if len(parents) <= _MAX_WORDS_DRAWN_WHOLE or len(marked_words) >= len(parents):
        return tokens
    nearby_words = set()
    for word in marked_words:
        nearby_words.add(parents[word])
        nearby_words.update(range(word - _CONTEXT_WORDS, word + _CONTEXT_WORDS + 1))
    return [words for words in tokens if not nearby_words.isdisjoint(words)]


def _words_by_token(example: Example) -> list[list[int]]:
    """Group the numbers of the parser's words by written token. Words of one token have overlapping spans."""
    tokens: list[list[int]] = []
    previous_end = 0
    for word, (start, end) in enumerate(example.word_spans):
        if tokens and start < previous_end:
            tokens[-1].append(word)
        else:
            tokens.append([word])
        previous_end = end
    return tokens


def _word_width(parse: Parse, token_text: str, words: list[int]) -> float:
    """Return the pixels that each word of a token needs for its share of the text, its tag and its relation."""
    letters = text_length(token_text) / len(words)
    for word in words:
        letters = max(letters, len(parse.upos[word]), len(parse.deprels[word]))
    return _LETTER_WIDTH * letters + _WORD_GAP


def _lay_out_arcs(
    parse: Parse, parents: list[int], word_centres: dict[int, float], marked_words: set[int]
) -> tuple[list[Arc], int]:
    """Return the arcs between the words that are drawn, and the height of the arrows to roots, which are tallest."""
    levels = _arc_levels([(parents[word], word) for word in word_centres if parents[word] in word_centres])
    arcs = []
    for (head, word), level in levels.items():
        is_marked = head in marked_words and word in marked_words
        height = _ARC_LEVEL_HEIGHT * level
        arcs.append(Arc(word_centres[head], word_centres[word], height, parse.deprels[word], is_marked))

    root_height = _ARC_LEVEL_HEIGHT * (max(levels.values(), default=0) + 1)
    for word, centre in word_centres.items():
        if parents[word] < 0:
            arcs.append(Arc(None, centre, root_height, "root", is_marked=False))
    return arcs, root_height


def _arc_levels(arcs: list[tuple[int, int]]) -> dict[tuple[int, int], int]:
    """Give each (head, dependent) arc a level, from 1, so that it lies above all shorter arcs that it overlaps."""
    levels: dict[tuple[int, int], int] = {}
    shortest_first = sorted(arcs, key=lambda arc: abs(arc[0] - arc[1]))
    for arc in shortest_first:
        overlapped = (level for other, level in levels.items() if min(other) < max(arc) and min(arc) < max(other))
        levels[arc] = max(overlapped, default=0) + 1
    return levels


def gram_layout(labels: list[str], feature_name: str) -> list[Spot]:
    """Lay out a DT-gram from the top down. `labels` is its text, split at spaces.

    A DT-gram has up to three parts: a chain of ancestors, a row of siblings below the chain, and a path that leads
    down from one of the siblings or from another child of their head. The path is drawn beside the siblings.

    `feature_name`, such as `pq-2-3-upos`, starts with the gram's shape: `anc` is a chain, `pq` a chain and siblings,
    `sib` only siblings, and `inv` siblings and a path. It also gives the length of the chain or path (`vertical`) and
    the number of siblings (`horizontal`).
    """
    feature = feature_named(feature_name)
    if feature.kind in ("anc", "pq"):
        chain = labels[: feature.vertical]
        siblings = labels[feature.vertical :]
        path = []
    else:
        # The siblings' head is no part of the gram, so they hang from a node without a label.
        chain = [""]
        siblings = labels[: feature.horizontal]
        path = labels[feature.horizontal :]
    column_count = len(siblings) + 1 if path else len(siblings)
    middle_column = max(0, column_count - 1) / 2

    spots = []
    for row, label in enumerate(chain):
        spots.append(Spot(label, middle_column, row, parent=row - 1 if row else None))
    for column, label in enumerate(siblings):
        spots.append(Spot(label, column, row=len(chain), parent=len(chain) - 1))
    parent = 0
    for row, label in enumerate(path, start=1):
        spots.append(Spot(label, feature.horizontal, row, parent))
        parent = len(spots) - 1
    return spots


def graph_layout(graph: Graph) -> tuple[list[Spot], list[Edge]]:
    """Lay out a syntactic graph as the tree of its shortest paths from the root, and list all of its edges.

    Each node has a row to itself, in depth-first order. Its column is its depth in that tree.
    """
    children = defaultdict(list)
    # `graph.steps` has, for each node but the root, the last edge of its shortest path from the root.
    for node, last_step in graph.steps.items():
        children[last_step.head].append(node)

    spot_indices: dict[Node, int] = {}
    spots: list[Spot] = []
    stack = [(ROOT, 0)]
    while stack:
        node, depth = stack.pop()
        spot_indices[node] = len(spots)
        # A node is a name and a tag, as in `cat_NOUN`, but the root's name is empty.
        label = "_".join(part for part in node if part)
        spots.append(Spot(label, column=depth, row=len(spots), parent=None))
        stack += [(child, depth + 1) for child in reversed(children[node])]

    edges = []
    for (head, dependent, relation), weight in sorted(graph.weights().items()):
        last_step = graph.steps[dependent]
        on_path = last_step.head == head and last_step.relation == relation
        edges.append(Edge(spot_indices[head], spot_indices[dependent], f"{relation} {weight}", on_path))
    return spots, edges
