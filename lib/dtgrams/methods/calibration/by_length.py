"""Adjusting the built-in calibration of attribution scores to the known texts, separately for each length of text.

The built-in calibration is a `Prior`. It has an inverse temperature for the softmax over the candidates, and weights
for `p_in_set`, the probability that any candidate wrote the text. Scores of held-out known texts move both a little.
Some candidates are left out of training altogether, so that their texts stand for those of a stranger, who is none of
the candidates.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from dtgrams.methods.base import balanced_weights
from dtgrams.methods.calibration.held_out import STRANGER_LABEL, HeldOutScores
from dtgrams.methods.calibration.logistic import fit_logistic
from dtgrams.methods.calibration.priors import P_STRANGER, Prior, in_set_features

# How far the known texts are expected to move a prior, as standard deviations. Of the five weights for `p_in_set`, only
# the first two may move: the intercept, and the weight of the best candidate's lead over the second best.
_LOG_INVERSE_TEMPERATURE_DEVIATION = 0.3
_IN_SET_WEIGHT_DEVIATIONS = np.array([0.3, 0.5, 0, 0, 0])


class LengthCalibration(NamedTuple):
    """The calibration for texts of one length. `interpolate` gives each field an extra first axis, over the texts.

    Attributes:
        mean: The mean score that candidates get for texts that they did not write.
        deviation: The standard deviation of those scores. A standard score is `(score - mean) / deviation`.
        typical_scores: Each candidate's median standard score for their own held-out texts.
        log_inverse_temperature_offset: What is added to the logarithm of the prior's inverse temperature.
        in_set_weight_offsets: What is added to the prior's weights for `p_in_set`.
    """

    mean: Any
    deviation: Any
    typical_scores: np.ndarray
    log_inverse_temperature_offset: Any
    in_set_weight_offsets: np.ndarray


def neutral_calibration(candidates: int) -> LengthCalibration:
    """Return a calibration that changes neither the scores nor the prior, for when no text was held out."""
    return LengthCalibration(0, 1, np.zeros(candidates), 0, np.zeros(len(_IN_SET_WEIGHT_DEVIATIONS)))


def interpolate(
    calibrations: Sequence[LengthCalibration], calibrated_lengths: Sequence[float], text_lengths: np.ndarray
) -> LengthCalibration:
    """Return a calibration for each text, linear in log length between the two nearest calibrated lengths.

    A text that is shorter or longer than all the calibrated lengths gets the calibration of the nearest.
    """
    log_text_lengths = np.log(text_lengths)
    log_calibrated_lengths = np.log(calibrated_lengths)
    # Interpolating a calibration's one-hot vector gives that calibration's weight for each text.
    weights = np.column_stack(
        [np.interp(log_text_lengths, log_calibrated_lengths, one_hot) for one_hot in np.eye(len(calibrations))]
    )
    fields = {}
    for name in LengthCalibration._fields:
        fields[name] = weights @ np.array([getattr(calibration, name) for calibration in calibrations])
    return LengthCalibration(**fields)


def fit_length_calibration(held_out: HeldOutScores, prior: Prior) -> LengthCalibration:
    """Fit the calibration for one length to the scores of held-out texts of that length."""
    is_true_author = held_out.authors[:, None] == np.arange(held_out.scores.shape[1])  # (texts, candidates)
    wrong_scores = held_out.scores[np.isfinite(held_out.scores) & ~is_true_author]
    mean = wrong_scores.mean()
    deviation = wrong_scores.std() + 1e-6
    standard_scores = (held_out.scores - mean) / deviation
    typical = _typical_scores(standard_scores, is_true_author)

    # Only texts whose work, such as a novel, had no part in training may move the prior.
    standard_scores = standard_scores[held_out.is_independent]
    authors = held_out.authors[held_out.is_independent]
    is_in_set = authors != STRANGER_LABEL
    # Held-out texts share authors and subjects, so they count for much less than their number.
    effective_size = math.sqrt(len(authors))
    inverse_temperature = prior.inverse_temperature(standard_scores, held_out.length)

    log_offset = 0.0
    if is_in_set.any():
        logits = inverse_temperature * standard_scores
        sample_weights = effective_size * balanced_weights(authors[is_in_set])
        log_offset = fit_log_inverse_temperature(
            logits[is_in_set], authors[is_in_set], sample_weights, _LOG_INVERSE_TEMPERATURE_DEVIATION
        )

    prior_weights = np.array(prior.in_set_weights)
    in_set_weights = prior_weights
    if is_in_set.any() and not is_in_set.all():
        inverse_temperature *= np.exp(log_offset)
        features = in_set_features(
            inverse_temperature * standard_scores,
            inverse_temperature * typical,
            domain_shift=0,
            lengths=held_out.length,
        )
        # Together, the strangers' texts weigh as much as the prior probability of a stranger.
        shares = np.where(is_in_set, (1 - P_STRANGER) / is_in_set.sum(), P_STRANGER / (~is_in_set).sum())
        sample_weights = effective_size * shares
        in_set_weights = fit_logistic(features, is_in_set, sample_weights, prior_weights, _IN_SET_WEIGHT_DEVIATIONS)
    return LengthCalibration(mean, deviation, typical, log_offset, in_set_weights - prior_weights)


def _typical_scores(standard_scores: np.ndarray, is_true_author: np.ndarray) -> np.ndarray:
    """Return each candidate's median score for their own texts. One who has no such text gets everyone's median."""
    overall_median = np.median(standard_scores[is_true_author]) if is_true_author.any() else 0
    medians = []
    for scores, is_by_candidate in zip(standard_scores.T, is_true_author.T, strict=True):
        medians.append(np.median(scores[is_by_candidate]) if is_by_candidate.any() else overall_median)
    return np.array(medians)


def fit_log_inverse_temperature(
    logits: np.ndarray, labels: np.ndarray, sample_weights: np.ndarray, spread: float
) -> float:
    """Fit temperature scaling, and return the logarithm of the factor by which the logits should be multiplied.

    The estimate is the maximum a posteriori, under a normal prior with the mean 0 and the standard deviation `spread`.
    `labels` has the true column of each row, and `sample_weights` says how many examples each row counts for.
    """

    def loss(log_inverse_temperature: float) -> float:
        log_probabilities = special.log_softmax(np.exp(log_inverse_temperature) * logits, axis=1)
        log_likelihoods = log_probabilities[np.arange(len(labels)), labels]
        return (log_inverse_temperature / spread) ** 2 / 2 - sample_weights @ log_likelihoods

    return float(optimize.minimize_scalar(loss, bounds=(-7, 7), method="bounded").x)
