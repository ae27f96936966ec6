"""One-against-rest kernel ridge regression, with scores that are comparable between candidate authors."""

from typing import NamedTuple

import numpy as np

from dtgrams.methods.base import balanced_weights

# The cosine between a candidate's weight vector and other people's texts is expected to have this standard deviation.
_PRIOR_DEVIATION = 0.04
# That expectation counts for as much as this many known texts.
_PRIOR_TEXTS = 10


class Ridge(NamedTuple):
    """A fitted model. A text's scores are `(its dot products with the known texts) @ coefficients + intercepts`.

    Attributes:
        coefficients: A row for each known text and a column for each candidate.
        intercepts: A value for each candidate.
        held_out: Each known text's scores from the model that is fitted without its fold.
    """

    coefficients: np.ndarray
    intercepts: np.ndarray
    held_out: np.ndarray


def fit_ridge(kernel: np.ndarray, labels: np.ndarray, folds: np.ndarray, penalty: float, bias: float = 1) -> Ridge:
    """Fit ridge regression for each candidate against the rest, and Z-normalise each candidate's scores.

    After Z-normalisation, a candidate's scores for other people's unseen texts have the mean 0 and a standard deviation
    near 1. Without it the candidate with the most text would win too often, since their raw scores are higher for
    everyone.

    Args:
        kernel: The dot products between all the known texts.
        labels: The number of each text's candidate, counted from 0.
        folds: A fold number for each text. The texts of one fold are held out together.
        penalty: The strength of the L2 regularisation.
        bias: A constant that is added to the kernel, which acts as a constant feature. With 0 there is none.
    """
    texts_per_candidate = np.bincount(labels)
    is_author = labels[:, None] == np.arange(len(texts_per_candidate))  # (texts, candidates)
    targets = is_author - 1 / len(texts_per_candidate)
    # A text's penalty grows with the number of its candidate's texts, so that every candidate weighs the same in total.
    penalties = penalty * texts_per_candidate[labels] / texts_per_candidate.mean()
    inverse = np.linalg.inv(kernel + bias + np.diag(penalties))
    coefficients = inverse @ targets

    # The residuals of a held-out fold have a closed form, so nothing needs to be fitted again.
    held_out = targets.copy()
    for fold in np.unique(folds):
        members = np.flatnonzero(folds == fold)
        held_out[members] -= np.linalg.solve(inverse[np.ix_(members, members)], coefficients[members])

    # Each candidate's column is averaged over the texts by other people.
    impostor_weights = np.where(is_author, 0, balanced_weights(labels)[:, None])
    means = np.average(held_out, axis=0, weights=impostor_weights)
    variances = np.average((held_out - means) ** 2, axis=0, weights=impostor_weights)
    deviations = _shrunken_deviations(variances, kernel, coefficients)
    intercepts = bias * coefficients.sum(axis=0) - means
    return Ridge(coefficients / deviations, intercepts / deviations, (held_out - means) / deviations)


def _shrunken_deviations(variances: np.ndarray, kernel: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Return a standard deviation for each candidate's scores that is steadier than the root of its raw variance.

    A score's variance is the squared length of the candidate's weight vector times the variance of that vector's cosine
    with a text. Few texts give only a rough estimate of that cosine variance. So each candidate's estimate is moved
    halfway to the mean over all candidates, and all are then rescaled so that their mean moves towards
    `_PRIOR_DEVIATION` squared.
    """
    texts = len(kernel)
    squared_lengths = np.maximum(np.sum(coefficients * (kernel @ coefficients), axis=0), 1e-12)
    mean_cosine_variance = float(np.mean(variances / squared_lengths)) + 1e-12
    pooled_variance = (texts * mean_cosine_variance + _PRIOR_TEXTS * _PRIOR_DEVIATION**2) / (texts + _PRIOR_TEXTS)
    return np.sqrt((variances / mean_cosine_variance + squared_lengths) / 2 * pooled_variance)
