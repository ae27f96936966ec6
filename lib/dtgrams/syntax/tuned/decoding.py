"""Find the highest-scoring dependency tree, with the Chu-Liu/Edmonds algorithm.

This replaces Stanza's `chuliu_edmonds_one_root`. Both are exact, so they find the same tree unless two trees tie.
Stanza always penalises arcs from the root, to get a tree with a single root word. That is slow, since it leaves the
algorithm a cycle to resolve for nearly every word. So here the penalty is applied only if the best tree without it has
several root words.

Node 0 is the artificial root, and nodes 1 to n are the words.
"""

from typing import NamedTuple

import numpy as np

from dtgrams.trees import find_cycle


class _Contraction(NamedTuple):
    """What is needed to expand a cycle again, after it was contracted into its first node.

    Attributes:
        cycle: The cycle's nodes, of shape [members].
        heads_in_cycle: Each member's head within the cycle, of shape [members].
        best_dependent: For each node, the member to attach to it if the cycle depends on that node, of shape [nodes].
        best_head: For each node, the member to attach it to if that node depends on the cycle, of shape [nodes].

    `best_dependent` and `best_head` hold indices into `cycle`.
    """

    cycle: np.ndarray
    heads_in_cycle: np.ndarray
    best_dependent: np.ndarray
    best_head: np.ndarray


def best_tree(scores: np.ndarray) -> np.ndarray:
    """Return each node's head in the best tree in which exactly one word depends on node 0.

    `scores[dependent, head]` is the score of an arc, and has the shape [nodes, nodes]. The result has the shape
    [nodes], and its element 0 means nothing.
    """
    scores = scores.astype(np.float64)
    heads = _maximum_spanning_tree(scores.copy())
    if np.count_nonzero(heads[1:] == 0) > 1:
        # The penalty is more than any choice of other arcs can make up for, so only one arc from the root is used.
        finite_scores = scores[np.isfinite(scores)]
        scores[:, 0] -= (np.ptp(finite_scores) + 1) * len(scores)
        heads = _maximum_spanning_tree(scores)
    return heads


def _maximum_spanning_tree(scores: np.ndarray) -> np.ndarray:
    """Return each node's head in the best tree with any number of root words. This overwrites `scores`.

    Every node takes its best head. While that leaves a cycle, the cycle is contracted into one node and the heads are
    chosen again. Then the cycles are expanded in reverse order.
    """
    # No node is its own head, and the root has no head.
    np.fill_diagonal(scores, -np.inf)
    scores[0] = -np.inf

    contractions = []
    heads = scores.argmax(axis=1)
    while cycle := find_cycle(heads.tolist()):
        contractions.append(_contract(scores, heads, np.array(cycle)))
        heads = scores.argmax(axis=1)
    for contraction in reversed(contractions):
        heads = _expand(heads, contraction)
    return heads


def _contract(scores: np.ndarray, heads: np.ndarray, cycle: np.ndarray) -> _Contraction:
    """Change `scores` in place, so that the cycle's first node stands for the whole cycle."""
    heads_in_cycle = heads[cycle]
    # What a member gains or loses by giving up its head in the cycle for another node.
    as_dependent = scores[cycle] - scores[cycle, heads_in_cycle][:, None]  # [members, nodes]
    as_head = scores[:, cycle]  # [nodes, members]

    merged_node = cycle[0]
    scores[merged_node] = as_dependent.max(axis=0)
    scores[:, merged_node] = as_head.max(axis=1)
    scores[merged_node, merged_node] = -np.inf
    # The other members drop out. With no finite score, their best head is node 0, which makes no cycle.
    scores[cycle[1:]] = -np.inf
    scores[:, cycle[1:]] = -np.inf
    return _Contraction(cycle, heads_in_cycle, as_dependent.argmax(axis=0), as_head.argmax(axis=1))


def _expand(heads: np.ndarray, contraction: _Contraction) -> np.ndarray:
    """Return the heads with a contracted cycle put back, and broken at the member that takes a head outside it."""
    cycle = contraction.cycle
    merged_node = cycle[0]
    outside_head = heads[merged_node]
    heads = np.where(heads == merged_node, cycle[contraction.best_head], heads)
    heads[cycle] = contraction.heads_in_cycle
    heads[cycle[contraction.best_dependent[outside_head]]] = outside_head
    return heads
