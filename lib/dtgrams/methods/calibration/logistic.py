"""Logistic regression with a normal prior, so that a few examples move the weights only a little."""

import numpy as np
from scipy import optimize


def fit_logistic(
    features: np.ndarray,
    is_positive: np.ndarray,
    sample_weights: np.ndarray,
    prior_means: np.ndarray,
    prior_deviations: np.ndarray,
) -> np.ndarray:
    """Return the maximum a posteriori weights of a logistic regression.

    Args:
        features: A row for each example. For an intercept, include a column of ones.
        is_positive: Each example's class.
        sample_weights: How many examples each row counts for.
        prior_means: The mean of each weight's normal prior.
        prior_deviations: The standard deviation of each weight's prior. A weight with 0 stays at its mean.
    """
    signs = np.where(is_positive, 1, -1)

    def loss(offsets: np.ndarray) -> float:
        """Return the negative log posterior. `offsets` count from the prior means, in prior deviations."""
        log_odds = features @ (prior_means + offsets * prior_deviations)
        return sample_weights @ np.logaddexp(0, -signs * log_odds) + offsets @ offsets / 2

    best_offsets = optimize.minimize(loss, np.zeros(len(prior_means))).x
    return prior_means + best_offsets * prior_deviations
