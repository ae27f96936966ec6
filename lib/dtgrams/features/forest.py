"""The four DT-gram shapes (Murauer and Specht 2021), as arrays over many trees at once.

A gram joins one or two *pieces*: a chain of ancestors, a window of siblings, or a downward path. Each kind of piece
is a table of word positions, with -1 for padding, that every size and label shares.
"""

from collections.abc import Callable
from functools import reduce
from operator import iadd
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dtgrams.features.names import Feature
from dtgrams.features.vectors.ids import PADDING, PLACES, hash_of
from dtgrams.syntax.trees import Parse

T = TypeVar("T")
_ALL = slice(None)


class Piece(NamedTuple):
    """Each gram has the row of `table` that `rows` gives for it."""

    table: np.ndarray
    rows: np.ndarray | slice


def node_labels(parse: Parse, label: str) -> list[str]:
    if label == "both":
        return [f"{tag}#{relation}" for tag, relation in zip(parse.upos, parse.deprels, strict=True)]
    return list(parse.upos if label == "upos" else parse.deprels)


def depth_first(parents: np.ndarray) -> np.ndarray:
    """The words in the order of a walk through each tree."""
    children: list[list[int]] = [[] for _ in range(len(parents) + 1)]
    for word, parent in enumerate(parents.tolist()):
        children[parent].append(word)
    order, waiting = [], children[-1][::-1]
    while waiting:
        order.append(word := waiting.pop())
        waiting += children[word][::-1]
    return np.array(order, dtype=np.int64)


class Forest:
    """Any number of trees.

    Args:
        parents: Each word's head, or -1.
        order: The words in the order in which their grams are to come.
        labels: Gives each word's hash under a kind of label.
    """

    def __init__(self, parents: np.ndarray, order: np.ndarray, labels: Callable[[str], np.ndarray]) -> None:
        self.order, self._labels = order, labels
        # One entry more than there are words, so that position -1 stands for padding.
        self.parents, turns = np.append(parents, -1), np.zeros(len(parents), dtype=np.int64)
        turns[order] = np.arange(len(order))
        # A family is a word's children. A root is one by itself, and comes just before its children's.
        families = np.where(parents < 0, 2 * turns, 2 * turns[parents] + 1)
        self.members = np.argsort(families, kind="stable")
        self.sizes = (sizes := np.bincount(families))[sizes > 0]
        self.family_heads = self.parents[self.members[_starts(self.sizes)]]
        self.child_counts = np.bincount(parents[parents >= 0], minlength=len(self.parents))
        # Where a word's children start among the members; for a leaf, at padding after the last member.
        self.first_child = np.full(len(self.parents), len(self.members))
        self.first_child[self.family_heads] = _starts(self.sizes)
        self.first_child[-1] = len(self.members)
        self._kept: dict[tuple, Any] = {}

    def ids(self, feature: Feature) -> np.ndarray:
        """The id of every gram, in a new array."""
        parts, place = [], 0
        for table, rows in self._keep(self._pieces, feature.kind, feature.vertical, feature.horizontal):
            # Tables are kept for as long as the forest, so their identity can stand for them.
            key = (id(table), feature.label, place)
            if key not in self._kept:
                labels = self._keep(self._hashes, feature.label)
                self._kept[key] = labels.take(table) @ PLACES[place : place + table.shape[1]]
            parts.append(self._kept[key].copy() if isinstance(rows, slice) else self._kept[key].take(rows))
            place += table.shape[1]
        return reduce(iadd, parts)

    def grams_before(self, feature: Feature, words: np.ndarray) -> np.ndarray:
        """For words that start a sentence, how many grams the earlier sentences have."""
        table, rows = self._keep(self._pieces, feature.kind, feature.vertical, feature.horizontal)[0]
        # Every row has a word, and the rows of a sentence lie together.
        before = np.searchsorted(reduce(np.maximum, table.T), words)
        return before if isinstance(rows, slice) else np.searchsorted(rows, before)

    def positions(self, feature: Feature, places: np.ndarray | slice = _ALL) -> np.ndarray:
        """A row for every gram, or for those at some places in `ids`, with the positions of its words."""
        pieces = self._keep(self._pieces, feature.kind, feature.vertical, feature.horizontal)
        return np.hstack([table[places if isinstance(rows, slice) else rows[places]] for table, rows in pieces])

    def _keep(self, compute: Callable[..., T], *sizes: object) -> T:
        key = (compute.__name__, *sizes)
        if key not in self._kept:
            self._kept[key] = compute(*sizes)
        return self._kept[key]

    def _hashes(self, label: str) -> np.ndarray:
        return np.append(self._labels(label), hash_of(PADDING))

    def _pieces(self, shape: str, height: int, width: int) -> list[Piece]:
        if not len(self.order):
            return [Piece(np.zeros((0, height + width), dtype=np.int64), slice(None))]
        if shape == "anc":
            return [Piece(self._sliding_chains(height), slice(None))]
        windows, family = self._keep(self._windows, width)
        if shape == "sib":
            return [Piece(windows, slice(None))]
        if shape == "pq":
            below_a_word = np.flatnonzero(self.family_heads[family] >= 0)
            chains = self._keep(self._chains, height)
            return [Piece(chains, self.family_heads[family[below_a_word]]), Piece(windows, below_a_word)]
        paths, per_family = self._keep(self._paths, height)
        window, step = _spread(per_family[family])
        return [Piece(windows, window), Piece(paths, _starts(per_family)[family][window] + step)]

    def _chains(self, height: int) -> np.ndarray:
        """Each word below its nearest ancestors."""
        columns = [np.arange(len(self.parents) - 1)]
        while len(columns) < height:
            columns.insert(0, self.parents[columns[0]])
        return np.column_stack(columns)

    def _sliding_chains(self, height: int) -> np.ndarray:
        """Each word's chain, which below a leaf slides on into padding."""
        chains = np.pad(self._keep(self._chains, height), ((0, 0), (0, height - 1)), constant_values=-1)
        visit, slide = _spread(np.where(self.child_counts[self.order] == 0, height, 1))
        return chains[self.order[visit, None], slide[:, None] + np.arange(height)]

    def _windows(self, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Each family's windows, and the family of each. Neighbouring families share the padding between them."""
        row = np.full(len(self.members) + (len(self.sizes) + 1) * (width - 1), -1)
        row[np.arange(len(self.members)) + (_spread(self.sizes)[0] + 1) * (width - 1)] = self.members
        return np.ascontiguousarray(sliding_window_view(row, width)), _spread(self.sizes + width - 1)[0]

    def _paths(self, height: int) -> tuple[np.ndarray, np.ndarray]:
        """The downward paths from each family's members, and how many each family has."""
        paths, family = self.members[:, None], _spread(self.sizes)[0]
        for _ in range(height - 1):
            path, child = _spread(np.maximum(self.child_counts[paths[:, -1]], 1))
            below = np.append(self.members, -1)[self.first_child[paths[path, -1]] + child]
            paths, family = np.column_stack([paths[path], below]), family[path]
        return paths, np.bincount(family)


def _starts(counts: np.ndarray) -> np.ndarray:
    return counts.cumsum() - counts


def _spread(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Repeat each position by its count, and number its repeats: [2, 1] gives [0, 0, 1] and [0, 1, 0]."""
    owners = np.repeat(np.arange(len(counts)), counts)
    steps = np.arange(len(owners))
    steps -= _starts(counts).take(owners)
    return owners, steps
