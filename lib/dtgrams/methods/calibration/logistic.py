"""Logistic regression that starts from built-in weights, and moves as far as its examples warrant."""

import numpy as np
from scipy import optimize


def fit_logistic(
    evidence: np.ndarray, is_yes: np.ndarray, counts: np.ndarray, centre: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    """The likeliest weights under a normal prior. `counts` says how many examples each row is worth."""
    signs = np.where(is_yes, 1, -1)

    def loss(shift: np.ndarray) -> float:
        return counts @ np.logaddexp(0, -signs * (evidence @ (centre + shift * spread))) + shift @ shift / 2

    return centre + optimize.minimize(loss, np.zeros(len(centre))).x * spread
