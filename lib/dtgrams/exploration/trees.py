"""A dendrogram, and the branches that most of many such trees share. A branch is the set of its leaves."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from dtgrams.exploration.items import Item
from dtgrams.methods.classifiers.distances import Distance

LINKAGES = ("ward", "average", "complete")
SIZES, RESAMPLES = 10, 10

Branch = frozenset[int]


def clustered(distances: np.ndarray, linkage: str) -> dict[Branch, float]:
    """Each branch with the height at which it forms, lowest first."""
    branches, heights = [frozenset([leaf]) for leaf in range(len(distances))], {}
    for left, right, height, _ in hierarchy.linkage(squareform(distances, checks=False), linkage).tolist():
        branches.append(branches[int(left)] | branches[int(right)])
        heights[branches[-1]] = height
    return heights


def vocabulary_sizes(words: int, available: float = np.inf) -> list[int]:
    """From a third of `words` to ten thirds: 100 to 1,000 for 300."""
    most = min(words * SIZES // 3, available)
    return [max(2, int(most * step // SIZES)) for step in range(1, SIZES + 1)]


def vocabularies(sizes: Sequence[int], resamples: int, seed: int) -> list[np.ndarray]:
    """For each size, the ranks of the most frequent words: drawn with replacement so often, or else as they are."""
    random = np.random.default_rng(seed)
    drawn = [np.sort(random.integers(size, size=size)) for size in sizes for _ in range(resamples)]
    return drawn or list(map(np.arange, sizes))


def tree_of(
    frequencies: np.ndarray, z_scores: np.ndarray, ranks: np.ndarray, distance: Distance, linkage: str
) -> list[Branch]:
    rows = distance.rows(frequencies.take(ranks, axis=1), z_scores.take(ranks, axis=1))
    return list(clustered(distance.between(rows, rows), linkage))


def consensus(trees: Sequence[Sequence[Branch]]) -> dict[Branch, float]:
    """The branches that more than half of the trees have, with that share. No two of those can conflict."""
    votes = Counter(branch for tree in trees for branch in tree)
    return {branch: count / len(trees) for branch, count in votes.items() if 2 * count > len(trees)}


def tree_table(branches: Mapping[Branch, float], items: Sequence[Item], measure: str) -> pd.DataFrame:
    """A row for each node, from the root down and depth first. A leaf has its text, and a branch its `measure`."""
    below: dict[Branch, list[Branch]] = {}
    top = {leaf: frozenset([leaf]) for leaf in range(len(items))}
    for branch in sorted(branches, key=len):
        below[branch] = sorted({top[leaf] for leaf in branch}, key=min, reverse=True)
        top |= dict.fromkeys(branch, branch)
    rows: list[tuple] = []
    waiting = [(top[0], 0)]
    while waiting:
        branch, parent = waiting.pop()
        leaf = (None, None) if branch in below else (items[min(branch)].name, items[min(branch)].group)
        rows.append((len(rows) + 1, parent, *leaf, len(branch), branches.get(branch, np.nan)))
        waiting += [(each, len(rows)) for each in below.get(branch, ())]
    return pd.DataFrame(rows, columns=["node", "parent", "text", "group", "texts", measure])


def groups_table(trees: Sequence[Sequence[Branch]], items: Sequence[Item], distances: np.ndarray) -> pd.DataFrame:
    """For each group of several texts: the share of trees that give it a branch of its own, unknown texts aside.

    `strays` counts its texts whose nearest neighbour is in another group. `nearest` is the closest such outsider.
    """
    groups = np.array([item.group or "" for item in items], dtype=object)
    known = frozenset(np.flatnonzero(groups != "").tolist())
    votes = Counter(branch for tree in trees for branch in {each & known for each in tree})
    apart = np.where((groups == "") | np.eye(len(items), dtype=bool), np.inf, distances)
    rows = []
    for group in sorted(set(groups) - {""}):
        own = np.flatnonzero(groups == group)
        if 1 < len(own) < len(known):
            outsider = int(np.where(groups == group, np.inf, apart[own].min(axis=0)).argmin())
            strays = int(np.sum(groups[apart[own].argmin(axis=1)] != group))
            rows.append((group, len(own), votes[frozenset(own.tolist())] / len(trees), strays, items[outsider].name))
    return pd.DataFrame(rows, columns=["group", "texts", "support", "strays", "nearest"])
