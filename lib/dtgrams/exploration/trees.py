"""Hierarchical clustering of texts: a dendrogram, and a majority-rule consensus of many such trees, as in R's stylo.

Leaf i of a tree is `items[i]`, a text or a sample of one. A branch is the set of the leaves below it, and a tree is a
list of branches. Each tree of a consensus is built from a different vocabulary, which is a choice among the most
frequent grams. A gram is one thing that is counted, such as a word.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from dtgrams.exploration.items import Item
from dtgrams.methods.classifiers.distances import Distance

LINKAGES = ("ward", "average", "complete")
DEFAULT_RESAMPLES = 10
_VOCABULARY_SIZES = 10

Branch = frozenset[int]


def cluster(distances: np.ndarray, linkage: str) -> dict[Branch, float]:
    """Cluster a square matrix of distances, and return each branch with the height at which it forms, lowest first."""
    merges = hierarchy.linkage(squareform(distances, checks=False), linkage)
    # SciPy numbers the leaves first, and then gives each merge the next number.
    branches = [frozenset([leaf]) for leaf in range(len(distances))]
    heights = {}
    for left, right, height, _ in merges.tolist():
        merged = branches[int(left)] | branches[int(right)]
        branches.append(merged)
        heights[merged] = height
    return heights


def vocabulary_sizes(words: int, available: float = np.inf) -> list[int]:
    """Return ten evenly spaced sizes of vocabulary for a consensus, such as 100, 200, ... 1,000 if `words` is 300.

    `words` is the size of the dendrogram's vocabulary. The largest size is ten thirds of that, or `available`, the
    number of grams to choose from, if that is smaller.
    """
    largest = min(words * _VOCABULARY_SIZES // 3, available)
    return [max(2, int(largest * step // _VOCABULARY_SIZES)) for step in range(1, _VOCABULARY_SIZES + 1)]


def draw_vocabularies(sizes: Sequence[int], resamples: int, seed: int) -> list[np.ndarray]:
    """Return vocabularies, each as an array of the grams' ranks by frequency, from 0.

    For each size n, the n most frequent grams are resampled with replacement `resamples` times. If `resamples` is 0,
    they are taken once as they are.
    """
    if not resamples:
        return [np.arange(size) for size in sizes]
    random = np.random.default_rng(seed)
    vocabularies = []
    for size in sizes:
        for _ in range(resamples):
            vocabularies.append(np.sort(random.integers(size, size=size)))
    return vocabularies


def tree_for_vocabulary(
    frequencies: np.ndarray, z_scores: np.ndarray, ranks: np.ndarray, distance: Distance, linkage: str
) -> list[Branch]:
    """Cluster the texts, which are the rows of both matrices, on the columns that `ranks` lists."""
    # `distance.rows` takes whichever of the two matrices this distance is defined on, and rescales it.
    rows = distance.rows(frequencies.take(ranks, axis=1), z_scores.take(ranks, axis=1))
    return list(cluster(distance.between(rows, rows), linkage))


def consensus(trees: Sequence[Sequence[Branch]]) -> dict[Branch, float]:
    """Return the branches that more than half of the trees have, each with the share of trees that have it.

    Any two such branches occur together in some tree, so they cannot conflict, and the result is a tree too.
    """
    votes = Counter(branch for tree in trees for branch in tree)
    return {branch: count / len(trees) for branch, count in votes.items() if 2 * count > len(trees)}


class _Node(NamedTuple):
    """A row of `tree_table`. Only a leaf has a `text` and a `group`, and only an inner node has a `value`."""

    node: int
    parent: int
    text: str | None
    group: str | None
    texts: int
    value: float


def tree_table(branches: Mapping[Branch, float], items: Sequence[Item], value_column: str) -> pd.DataFrame:
    """Return a row for each node of a tree, depth first. Nodes are numbered from 1, and the root's parent is 0.

    `branches` gives each branch a number, such as its height, which goes into the column named `value_column`.
    """
    # Going from small branches to large ones, a branch's children are the largest branches so far that hold its leaves.
    children: dict[Branch, list[Branch]] = {}
    largest_branch_of = {leaf: frozenset([leaf]) for leaf in range(len(items))}
    for branch in sorted(branches, key=len):
        children[branch] = sorted({largest_branch_of[leaf] for leaf in branch}, key=min)
        largest_branch_of.update(dict.fromkeys(branch, branch))
    root = largest_branch_of[0]

    nodes: list[_Node] = []
    stack = [(root, 0)]
    while stack:
        branch, parent = stack.pop()
        number = len(nodes) + 1
        if branch in children:
            nodes.append(_Node(number, parent, text=None, group=None, texts=len(branch), value=branches[branch]))
            stack += [(child, number) for child in reversed(children[branch])]
        else:
            (leaf,) = branch
            nodes.append(_Node(number, parent, text=items[leaf].name, group=items[leaf].group, texts=1, value=np.nan))
    return pd.DataFrame(nodes).rename(columns={"value": value_column})


def groups_table(trees: Sequence[Sequence[Branch]], items: Sequence[Item], distances: np.ndarray) -> pd.DataFrame:
    """Return a row for each group of several texts, such as an author's, that says how well the group holds together.

    `support` is the share of the trees in which the group has a branch to itself. `strays` counts the group's texts
    whose nearest neighbour is in another group, and `nearest` names the text of another group that is closest to any
    of them. Unknown texts, which have no group, are ignored throughout.
    """
    groups = np.array([item.group or "" for item in items], dtype=object)
    is_unknown = groups == ""
    known_leaves = frozenset(np.flatnonzero(~is_unknown).tolist())
    votes = Counter[Branch]()
    for tree in trees:
        # Two branches can become equal once unknown texts are removed, and the set lets them vote only once.
        votes.update({branch & known_leaves for branch in tree})
    # Neither the text itself nor an unknown text may be a text's nearest neighbour.
    neighbour_distances = np.where(is_unknown | np.eye(len(items), dtype=bool), np.inf, distances)

    rows = []
    for group in sorted(set(groups) - {""}):
        members = np.flatnonzero(groups == group)
        if not 1 < len(members) < len(known_leaves):
            continue
        from_members = neighbour_distances[members]  # (members, items)
        neighbour_groups = groups[from_members.argmin(axis=1)]
        outsider_distances = np.where(groups == group, np.inf, from_members.min(axis=0))
        row = {
            "group": group,
            "texts": len(members),
            "support": votes[frozenset(members.tolist())] / len(trees),
            "strays": int(np.sum(neighbour_groups != group)),
            "nearest": items[int(outsider_distances.argmin())].name,
        }
        rows.append(row)
    return pd.DataFrame(rows)
