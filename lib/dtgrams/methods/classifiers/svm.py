"""The linear support vector machine of scikit-learn's `LinearSVC`, solved exactly from the texts' dot products.

This is faster than `LinearSVC` when the Spark pipeline measures accuracy. Each of its many fits has far fewer texts
than dimensions, and all the fits on the same kind of vector can share one matrix of dot products.
"""

import numpy as np

_TOLERANCE = 1e-10
_MAX_BLOCK_PIVOTS = 25


def svm_coefficients(kernel: np.ndarray, labels: np.ndarray, c: float) -> np.ndarray:
    """Fit a one-against-rest SVM with squared hinge loss, and return its dual coefficients.

    The result has a row for each training text and a column for each class. A text's scores are
    `(its dot products with the training texts + 1) @ coefficients`. The 1 is the intercept, which `LinearSVC` also
    treats as a constant feature.

    Args:
        kernel: The dot products between all the training texts.
        labels: The class of each text, counted from 0.
        c: The inverse of the regularisation strength, as in `LinearSVC`.
    """
    inverse = np.linalg.inv(kernel + 1 + np.eye(len(kernel)) / (2 * c))
    classes = np.arange(labels.max() + 1)
    targets_by_class = np.where(labels == classes[:, None], 1.0, -1.0)
    return np.column_stack([_solve_dual(inverse, targets) for targets in targets_by_class])


def _solve_dual(inverse: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Solve the dual problem for one class by block principal pivoting, an active-set method.

    `inverse` is the inverse of the regularised kernel, and `targets` are 1 or -1. At first every text is a support
    vector. A text whose coefficient gets the wrong sign is clamped to 0, and is released again if it then lies inside
    the margin. The solution is optimal once no text needs to change sides.
    """
    unconstrained = inverse @ targets
    coefficients = unconstrained
    is_clamped = np.zeros(len(targets), dtype=bool)
    # Each clamped text's score minus its target. It has the target's sign if the text lies beyond the margin.
    surplus = np.zeros(0)
    pivots = 0
    while True:
        must_switch = coefficients * targets < -_TOLERANCE
        must_switch[is_clamped] = surplus * targets[is_clamped] < -_TOLERANCE
        if not must_switch.any():
            return coefficients
        if pivots < _MAX_BLOCK_PIVOTS:
            # Switching all of them at once nearly always ends in a few steps, but may cycle.
            is_clamped[must_switch] ^= True
        else:
            # Switching only the first is sure to end (Murty's rule).
            is_clamped[must_switch.argmax()] ^= True
        pivots += 1
        clamped_columns = inverse[:, is_clamped]
        surplus = np.linalg.solve(clamped_columns[is_clamped], -unconstrained[is_clamped])
        coefficients = unconstrained + clamped_columns @ surplus
