"""One-against-rest ridge regression from dot products, with scores that are comparable between candidates."""

from typing import NamedTuple

import numpy as np

from dtgrams.methods.base import balanced_weights

# The deviation that few texts are drawn towards, in cosines, and how many texts it counts for.
_USUAL_DEVIATION, _USUAL_TEXTS = 0.04, 10


class Ridge(NamedTuple):
    """A text's scores are (its dot products with the known texts) @ `coefficients` + `intercepts`.

    `held_out` has each known text's scores from the model that lacks its fold.
    """

    coefficients: np.ndarray
    intercepts: np.ndarray
    held_out: np.ndarray


def fit_ridge(kernel: np.ndarray, labels: np.ndarray, folds: np.ndarray, penalty: float, bias: float = 1) -> Ridge:
    """Each candidate gives other people's unseen texts a mean score of 0 and a deviation near 1 (Z-norm).

    That is what keeps the candidate with the most text from winning: their raw scores are higher for everyone.
    """
    sizes = np.bincount(labels)
    is_own = labels[:, None] == np.arange(len(sizes))
    targets = is_own - 1 / len(sizes)
    # `bias` is a constant feature. The penalty makes each candidate's texts weigh the same in all.
    inverse = np.linalg.inv(kernel + bias + np.diag(penalty * sizes[labels] / sizes.mean()))
    coefficients, held_out = inverse @ targets, targets.copy()
    for fold in np.unique(folds):
        members = np.flatnonzero(folds == fold)
        held_out[members] -= np.linalg.solve(inverse[np.ix_(members, members)], coefficients[members])

    others = ~is_own * balanced_weights(labels)[:, None]
    mean = np.average(held_out, axis=0, weights=others)
    variance = np.average((held_out - mean) ** 2, axis=0, weights=others)
    squares = np.maximum(np.sum(coefficients * (kernel @ coefficients), axis=0), 1e-12)
    spread = float(np.mean(variance / squares)) + 1e-12
    # Few texts give a rough variance, so each candidate's is drawn halfway to the mean of all.
    pooled = (len(labels) * spread + _USUAL_TEXTS * _USUAL_DEVIATION**2) / (len(labels) + _USUAL_TEXTS)
    scale = np.sqrt((variance / spread + squares) / 2 * pooled)
    intercepts = bias * coefficients.sum(axis=0) - mean
    return Ridge(coefficients / scale, intercepts / scale, (held_out - mean) / scale)
