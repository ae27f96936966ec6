"""scikit-learn's `LinearSVC`, solved exactly from dot products.

A trial has far fewer documents than grams, and all trials of a feature can share one matrix of dot products.
"""

from itertools import count

import numpy as np

_TOLERANCE = 1e-10
_BOLD_STEPS = 25


def svm_coefficients(kernel: np.ndarray, labels: np.ndarray, c: float) -> np.ndarray:
    """One-against-rest with squared hinge loss. A text's scores are (its dot products + 1) @ the result.

    `labels` count from 0. The 1 is the intercept, which LinearSVC also treats as a feature.
    """
    inverse = np.linalg.inv(kernel + 1 + np.eye(len(kernel)) / (2 * c))
    signs = np.where(labels == np.arange(labels.max() + 1)[:, None], 1.0, -1.0)
    return np.column_stack([_solve(inverse, sign) for sign in signs])


def _solve(inverse: np.ndarray, sign: np.ndarray) -> np.ndarray:
    """Start with every text a support vector, and hold at zero those that lie beyond the margin."""
    coefficients = free = inverse @ sign
    held, beyond = np.zeros(len(sign), dtype=bool), np.zeros(0)
    steps = count()
    while True:
        misplaced = coefficients * sign < -_TOLERANCE
        misplaced[held] = beyond * sign[held] < -_TOLERANCE
        if not misplaced.any():
            return coefficients
        # Moving all at once nearly always ends in a few steps; moving the first alone is sure to end (Murty's rule).
        held[misplaced if next(steps) < _BOLD_STEPS else misplaced.argmax()] ^= True
        columns = inverse[:, held]
        beyond = np.linalg.solve(columns[held], -free[held])
        coefficients = free + columns @ beyond
