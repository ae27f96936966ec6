"""Adjusting the built-in calibration to the case at hand, and testing it there.

The case supplies pairs whose answers are known: training problems, or pairs that are made from its background. Their
built-in log ratios get a new slope and intercept. Each pair is tested with those from the other folds' pairs.
"""

from typing import NamedTuple

import numpy as np

from dtgrams.methods.calibration.logistic import Answers, fit_logistic
from dtgrams.methods.calibration.model import abstain

# How far the slope and the intercept are expected to differ between collections of texts.
_PRIOR_DEVIATIONS = np.array([0.3, 0.7])
_UNCHANGED = np.array([1.0, 0.0])


class Adjustment(NamedTuple):
    """A slope and an intercept for log ratios.

    With `only_down`, no ratio is raised above both 1 and its built-in value. That suits pairs from a background. Its
    authors may differ in kind more than the case's do, and then pairs of them are too easy to tell apart.
    """

    slope: float = 1.0
    intercept: float = 0.0
    only_down: bool = False

    def apply(self, log_ratios: np.ndarray, abstains: np.ndarray) -> np.ndarray:
        """Return the final log ratios. Pairs that are outside the calibration are not adjusted, but weakened."""
        adjusted = self.slope * log_ratios + self.intercept
        if self.only_down:
            adjusted = np.minimum(adjusted, np.maximum(log_ratios, 0))
        return abstain(np.where(abstains, log_ratios, adjusted)[..., None], abstains)[..., 0]


class Validation(NamedTuple):
    """The adjustment that some solved pairs call for, each pair's log ratio when held out, and its true answer."""

    adjustment: Adjustment
    log_ratios: np.ndarray
    same: np.ndarray
    from_background: bool


def validate(
    log_ratios: np.ndarray, abstains: np.ndarray, same: np.ndarray, folds: np.ndarray, from_background: bool
) -> Validation:
    """Fit an adjustment to solved pairs, given their built-in log ratios, and cross-validate it."""

    def fit(is_used: np.ndarray) -> Adjustment:
        answers = same[is_used]
        if len(set(answers)) < 2:
            return Adjustment()
        # Both answers get the same total weight, so that the odds are a likelihood ratio. The rarer one sets it.
        counts = np.bincount(answers)
        truth = Answers(np.arange(len(answers)), answers, counts.min() / counts[answers.astype(int)])
        features = np.column_stack([log_ratios[is_used], np.ones(len(answers))])
        slope, intercept = fit_logistic(features, truth, _UNCHANGED, _PRIOR_DEVIATIONS).tolist()
        # A negative slope would turn the evidence round.
        return Adjustment(max(slope, 0.0), intercept, from_background)

    held_out = np.zeros(len(same))
    for fold in np.unique(folds):
        in_fold = folds == fold
        held_out[in_fold] = fit(~in_fold & ~abstains).apply(log_ratios[in_fold], abstains[in_fold])
    return Validation(fit(~abstains), held_out, same, from_background)
