"""The best tree under a matrix of arc scores (Chu-Liu/Edmonds)."""

import numpy as np

from dtgrams.syntax.trees import find_cycle


def best_tree(scores: np.ndarray) -> np.ndarray:
    """Heads of the best tree in which one word hangs from node 0. `scores[d, h]` rates `h` as the head of `d`."""
    scores = scores.astype(np.float64)
    heads = _spanning_tree(scores.copy())
    if np.count_nonzero(heads[1:] == 0) > 1:
        # Making every root arc dear gives one root, but also a cycle for nearly every word: so only when needed.
        finite = scores[np.isfinite(scores)]
        scores[:, 0] -= (np.ptp(finite) + 1) * len(scores)
        heads = _spanning_tree(scores)
    return heads


def _spanning_tree(scores: np.ndarray) -> np.ndarray:
    """Merge each cycle into its first node, in place, until the best arcs form a tree; then undo the merges."""
    np.fill_diagonal(scores, -np.inf)
    scores[0] = -np.inf
    merges = []
    while found := find_cycle((heads := scores.argmax(axis=1)).tolist()):
        cycle = np.array(found)
        leaving = scores[cycle] - scores[cycle, heads[cycle]][:, None]
        entering = scores[:, cycle]
        merges.append((cycle, heads[cycle], leaving.argmax(axis=0), entering.argmax(axis=1)))
        scores[cycle[0]], scores[:, cycle[0]] = leaving.max(axis=0), entering.max(axis=1)
        scores[cycle[1:]] = scores[:, cycle[1:]] = scores[cycle[0], cycle[0]] = -np.inf
    for cycle, inner_heads, leaves_from, enters_at in reversed(merges):
        outer_head = heads[cycle[0]]
        heads = np.where(heads == cycle[0], cycle[enters_at], heads)
        heads[cycle] = inner_heads
        heads[cycle[leaves_from[outer_head]]] = outer_head
    return heads
