"""Find DT-grams (Murauer and Specht 2021) in many dependency trees at once, with array operations.

A DT-gram is a small pattern of neighbouring words in a dependency tree. It is built from these parts:

- A *chain* is a word with its nearest ancestors, from the top down.
- A *family* is the children of one word. A root is a family by itself. A *window* is a run of siblings in a family,
  which is padded at both ends so that each sibling appears once at every position of a window.
- A *path* leads from a word down through its descendants, and is padded below a leaf.

The four shapes are `anc` (a chain), `sib` (a window), `pq` (a word's chain, then a window of its children) and `inv`
(a window, then a path from any member of its family). A feature is a shape with its sizes and a kind of label:
`pq-2-3-upos` has a chain of 2 and a window of 3, labelled with part-of-speech tags. A gram's id is a 64-bit hash of its
labels.

Words are numbered by their position in the text, and -1 stands for padding, a place that no word fills. All parts of
one kind and size form a table, with a row of word numbers for each part. Tables are cached, because many features use
the same ones.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dtgrams.features.names import Feature
from dtgrams.features.vectors.ids import PADDING, POSITION_MULTIPLIERS, hash_label
from dtgrams.trees import Parse

T = TypeVar("T")
_ALL = slice(None)


class _GramPart(NamedTuple):
    """One part of all grams of a feature: gram `i` has the words in row `rows[i]` of `table`.

    `rows` is the slice `_ALL` if the table has exactly one row for each gram, in order.
    """

    table: np.ndarray
    rows: np.ndarray | slice


def node_labels(parse: Parse, label: str) -> list[str]:
    """Return each word's part-of-speech tag (`upos`), its dependency relation (`dep`), or `both` as `NOUN#obj`."""
    if label == "both":
        return [f"{tag}#{relation}" for tag, relation in zip(parse.upos, parse.deprels, strict=True)]
    return list(parse.upos if label == "upos" else parse.deprels)


def depth_first_order(parents: np.ndarray) -> np.ndarray:
    """Return the word numbers in pre-order, tree after tree. `parents` has each word's head, or -1 for a root."""
    # The extra list at index -1 collects the roots.
    children: list[list[int]] = [[] for _ in range(len(parents) + 1)]
    for word, parent in enumerate(parents.tolist()):
        children[parent].append(word)
    order = []
    stack = children[-1][::-1]
    while stack:
        word = stack.pop()
        order.append(word)
        stack += children[word][::-1]
    return np.array(order, dtype=np.int64)


class Forest:
    """Any number of dependency trees, and their DT-grams.

    Args:
        parents: The number of each word's head, or -1 for a root.
        order: The word numbers in the order in which their grams are to be listed.
        label_hashes: Takes a kind of label (`upos`, `dep` or `both`), and returns the hash of each word's label.
    """

    def __init__(self, parents: np.ndarray, order: np.ndarray, label_hashes: Callable[[str], np.ndarray]) -> None:
        self._order = order
        self._label_hashes = label_hashes
        self._cache: dict[tuple, Any] = {}
        # Arrays that are indexed by word number have one extra entry at the end, which index -1 (padding) reaches.
        self._parents = np.append(parents, -1)
        self._child_counts = np.bincount(parents[parents >= 0], minlength=len(self._parents))

        # Families follow the order of their heads. A root's family of one comes just before that of its children.
        ranks = np.zeros(len(parents), dtype=np.int64)
        ranks[order] = np.arange(len(order))
        family_keys = np.where(parents < 0, 2 * ranks, 2 * ranks[parents] + 1)
        # The members are all words, listed family after family.
        self._members = np.argsort(family_keys, kind="stable")
        size_by_key = np.bincount(family_keys)
        self._family_sizes = size_by_key[size_by_key > 0]
        family_starts = _group_starts(self._family_sizes)
        self._family_heads = self._parents[self._members[family_starts]]

        # This is the index in the members of each word's first child. For a leaf, or padding, it is just past the end.
        self._first_child = np.full(len(self._parents), len(self._members))
        self._first_child[self._family_heads] = family_starts
        self._first_child[-1] = len(self._members)

    def ids(self, feature: Feature) -> np.ndarray:
        """Return the id of every gram, in a new array that the caller may change."""
        # An id is a weighted sum of label hashes, so each table's rows are summed once and reused for many grams.
        summands = []
        offset = 0
        for table, rows in self._parts(feature):
            row_sums = self._row_sums(table, feature.label, offset)
            summands.append(row_sums.copy() if isinstance(rows, slice) else row_sums.take(rows))
            offset += table.shape[1]
        ids = summands[0]
        for summand in summands[1:]:
            ids += summand
        return ids

    def grams_before(self, feature: Feature, sentence_starts: np.ndarray) -> np.ndarray:
        """Return how many grams come before each of some sentences, which are given by their first words' numbers."""
        table, rows = self._parts(feature)[0]
        # Every row has a real word, so its maximum is a word of its sentence. The maxima are not sorted, but they come
        # sentence after sentence, which is enough for a binary search for the start of a sentence.
        last_words = reduce(np.maximum, table.T)
        rows_before = np.searchsorted(last_words, sentence_starts)
        if isinstance(rows, slice):
            return rows_before
        return np.searchsorted(rows, rows_before)

    def positions(self, feature: Feature, gram_indices: np.ndarray | slice = _ALL) -> np.ndarray:
        """Return a row of word numbers for every gram, or only for the grams at some indices in `ids(feature)`."""
        columns = []
        for table, rows in self._parts(feature):
            selected_rows = gram_indices if isinstance(rows, slice) else rows[gram_indices]
            columns.append(table[selected_rows])
        return np.hstack(columns)

    def _cached(self, method: Callable[..., T], *arguments: object) -> T:
        """Return `method(*arguments)`, which is computed only once for this forest."""
        key = (method.__name__, *arguments)
        if key not in self._cache:
            self._cache[key] = method(*arguments)
        return self._cache[key]

    def _row_sums(self, table: np.ndarray, label: str, offset: int) -> np.ndarray:
        """Return what each row adds to a gram's id when the row starts at position `offset` within the gram."""
        # Tables stay in the cache for as long as the forest lives, so a table's identity can serve as its key.
        key = (id(table), label, offset)
        if key not in self._cache:
            label_hashes = self._cached(self._padded_label_hashes, label)
            self._cache[key] = label_hashes.take(table) @ POSITION_MULTIPLIERS[offset : offset + table.shape[1]]
        return self._cache[key]

    def _padded_label_hashes(self, label: str) -> np.ndarray:
        return np.append(self._label_hashes(label), hash_label(PADDING))

    def _parts(self, feature: Feature) -> list[_GramPart]:
        return self._cached(self._build_parts, feature.kind, feature.vertical, feature.horizontal)

    def _build_parts(self, shape: str, height: int, width: int) -> list[_GramPart]:
        """Return the one or two parts that make up the grams of a shape, from left to right."""
        if not len(self._order):
            return [_GramPart(np.zeros((0, height + width), dtype=np.int64), _ALL)]
        if shape == "anc":
            return [_GramPart(self._sliding_chains(height), _ALL)]

        windows, window_families = self._cached(self._windows, width)
        if shape == "sib":
            return [_GramPart(windows, _ALL)]
        if shape == "pq":
            # A root's family has no head, and so no chain to go with its windows.
            window_rows = np.flatnonzero(self._family_heads[window_families] >= 0)
            chain_rows = self._family_heads[window_families[window_rows]]
            return [_GramPart(self._cached(self._chains, height), chain_rows), _GramPart(windows, window_rows)]

        # The shape `inv` pairs each window with each path of the same family.
        paths, paths_per_family = self._cached(self._paths, height)
        window_rows, path_numbers = _expand_groups(paths_per_family[window_families])
        first_path_of_window = _group_starts(paths_per_family)[window_families]
        return [_GramPart(windows, window_rows), _GramPart(paths, first_path_of_window[window_rows] + path_numbers)]

    def _chains(self, height: int) -> np.ndarray:
        """Return a table of shape (words, height), in which row `w` has the ancestors of word `w` and then `w`."""
        columns = [np.arange(len(self._parents) - 1)]
        while len(columns) < height:
            columns.insert(0, self._parents[columns[0]])
        return np.column_stack(columns)

    def _sliding_chains(self, height: int) -> np.ndarray:
        """Return a table of all `anc` grams. These are the chains, and each leaf's chain slid on down into padding.

        With a height of 3, a leaf c with the ancestors a and b has the grams (a, b, c), (b, c, -1) and (c, -1, -1).
        """
        padded_chains = np.pad(self._cached(self._chains, height), ((0, 0), (0, height - 1)), constant_values=-1)
        is_leaf = self._child_counts[self._order] == 0
        ranks, shifts = _expand_groups(np.where(is_leaf, height, 1))
        return padded_chains[self._order[ranks, None], shifts[:, None] + np.arange(height)]

    def _windows(self, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a table of all windows, with shape (windows, width), and the number of each window's family."""
        # All families are laid out in one line. Neighbouring families share the padding between them.
        padding = width - 1
        line = np.full(len(self._members) + (len(self._family_sizes) + 1) * padding, -1)
        member_families, _ = _expand_groups(self._family_sizes)
        line[np.arange(len(self._members)) + (member_families + 1) * padding] = self._members
        window_families, _ = _expand_groups(self._family_sizes + padding)
        return np.ascontiguousarray(sliding_window_view(line, width)), window_families

    def _paths(self, height: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a table of all paths, with shape (paths, height), and how many start in each family.

        The paths are listed family after family.
        """
        padded_members = np.append(self._members, -1)
        paths = self._members[:, None]
        path_families, _ = _expand_groups(self._family_sizes)
        for _level in range(height - 1):
            # A path branches into one for each child of its last word. Below a leaf it goes on once, with padding.
            branch_counts = np.maximum(self._child_counts[paths[:, -1]], 1)
            path_rows, child_numbers = _expand_groups(branch_counts)
            next_words = padded_members[self._first_child[paths[path_rows, -1]] + child_numbers]
            paths = np.column_stack([paths[path_rows], next_words])
            path_families = path_families[path_rows]
        return paths, np.bincount(path_families)


def _group_starts(sizes: np.ndarray) -> np.ndarray:
    """Return where each group starts when groups of these sizes follow one another: [2, 1, 3] gives [0, 2, 3]."""
    return sizes.cumsum() - sizes


def _expand_groups(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each item's group and its index within that group: the sizes [2, 1] give [0, 0, 1] and [0, 1, 0]."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    indices = np.arange(len(groups))
    indices -= _group_starts(sizes).take(groups)
    return groups, indices
