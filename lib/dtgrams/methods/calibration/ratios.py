"""Turning the evidence of a verification problem into a likelihood ratio.

A problem asks whether a questioned text and some known texts have one author. Its evidence is a few scores that are
measured against references, which are texts by other people. The log ratio is a weighted sum of those scores. It is
then bounded, and shrunk towards 0 where the references are too few or too unlike the problem's texts to support it.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dtgrams.methods.calibration.bounds import apply_soft_bounds, empirical_bounds
from dtgrams.methods.calibration.logistic import fit_logistic
from dtgrams.methods.reasons import Reason


class Calibration(NamedTuple):
    """The weight of each kind of evidence in the log ratio, and the lower and upper bound of the ratio itself."""

    weights: dict[str, float]
    bounds: tuple[float, float]


class TrustRange(NamedTuple):
    """The values of a condition between which trust rises linearly from 0 to 1. A log ratio is multiplied by trust."""

    no_trust: float
    full_trust: float


# There is a calibration for each method within one language, and one for problems across languages. They come from
# `python -m benchmarks.ratios weights`. The more training problems a user gives, the further `calibrate` moves the
# weights.
#
# The kinds of evidence are:
#   lambdag    the mean log-likelihood ratio of the questioned text's tokens under the known author's grammar
#   impostors  the share of random rounds in which a known text is nearer the questioned text than some references
#   lead       how much nearer it is than the average reference, in standard deviations
#   masked     the similarity of the known and questioned texts once all but the commonest words are starred out
#   style      their similarity in patterns that languages share, such as sequences of tags
#   unlike     the domain shift: how far the problem's texts differ in kind from the references
#   few        one over the number of references
# Any two texts of one kind seem alike beside references that are of another kind, or few. `unlike` and `few` let the
# weights correct for that.
BUILT_IN_CALIBRATIONS = {
    "combined": Calibration(
        {"lambdag": 5.49, "lead": 0.36, "masked": 0.1, "unlike": -1.13, "few": -9.46, "intercept": -0.14}, (0.085, 9.8)
    ),
    "impostors": Calibration({"impostors": 2.93, "unlike": -0.65, "few": -9.92, "intercept": -0.8}, (0.3, 6.8)),
    "lambdag": Calibration({"lambdag": 8.15, "unlike": -0.69, "few": -2.1, "intercept": 0.28}, (0.1, 6.5)),
    "across": Calibration({"style": 0.67, "unlike": -1.41, "few": 2.01, "intercept": -0.21}, (0.32, 5.0)),
}
# How far each weight is expected to differ between collections of texts, as the standard deviation of its prior.
WEIGHT_DEVIATIONS = {
    "lambdag": 4,
    "impostors": 2,
    "lead": 0.5,
    "masked": 0.5,
    "style": 0.5,
    "unlike": 0.2,
    "few": 1,
    "intercept": 1,
}
# Fewer training problems than this hardly move the weights, so the built-in bounds are kept.
MIN_PROBLEMS_FOR_BOUNDS = 40
_NO_BOUNDS = (1e-9, 1e9)
# The conditions under which a ratio can be trusted.
TRUST_RANGES = {
    # The domain shift, in standard deviations. Despite the name, less is better.
    "likeness": TrustRange(no_trust=1.5, full_trust=0.3),
    "references": TrustRange(no_trust=4, full_trust=20),
    "reference authors": TrustRange(no_trust=1, full_trust=5),
    # The characters in the questioned text or in all the known texts, whichever are fewer.
    "length": TrustRange(no_trust=100, full_trust=1_000),
}
# Between this ratio and its inverse, the answer is "don't know".
UNDECIDED_RATIO = 1.1


class Evidence(NamedTuple):
    """Everything that was measured for one problem.

    Attributes:
        calibration_name: The name of the calibration that applies, which is a key of `BUILT_IN_CALIBRATIONS`.
        values: The value of each kind of evidence.
        conditions: The value of each condition in `TRUST_RANGES`.
        reasons: A function that returns the patterns in the questioned text that moved its score most.
    """

    calibration_name: str
    values: dict[str, float]
    conditions: dict[str, float]
    reasons: Callable[[], Iterable[Reason]]

    @property
    def trust(self) -> dict[str, float]:
        """How well each condition is met, from 0 to 1."""
        trust = {}
        for name, (no_trust, full_trust) in TRUST_RANGES.items():
            share = (self.conditions[name] - no_trust) / (full_trust - no_trust)
            trust[name] = min(1.0, max(0.0, share))
        return trust

    def terms(self, calibration: Calibration) -> dict[str, float]:
        """Return what each kind of evidence adds to the log ratio, before the bounds and the trust apply."""
        return {kind: weight * self.values[kind] for kind, weight in calibration.weights.items()}

    def log_ratio(self, calibration: Calibration) -> float:
        """Return the natural logarithm of the likelihood ratio, for one author against two."""
        bounded = apply_soft_bounds(sum(self.terms(calibration).values()), calibration.bounds)
        return bounded * math.prod(self.trust.values())


def answer_scores(ratios: np.ndarray) -> np.ndarray:
    """Convert likelihood ratios to the scores of the PAN shared tasks.

    A score is the probability of one author at even prior odds, or exactly 0.5 for "don't know".
    """
    is_undecided = np.abs(np.log(ratios)) < np.log(UNDECIDED_RATIO)
    return np.where(is_undecided, 0.5, ratios / (1 + ratios))


def calibrate(
    evidence: Sequence[Evidence],
    same: np.ndarray,
    prior: Calibration,
    weight_deviations: dict[str, float] = WEIGHT_DEVIATIONS,
) -> Calibration:
    """Fit a calibration to solved problems, by logistic regression with a normal prior around the weights of `prior`.

    `same` says for each problem whether its texts have one author. Both answers get the same total weight, so that the
    regression's odds are a likelihood ratio. Unless both answers occur, `prior` is returned.
    """
    if len(set(same)) < 2:
        return prior
    kinds = list(prior.weights)
    features = np.array([[problem.values[kind] for kind in kinds] for problem in evidence])
    class_sizes = np.where(same, same.sum(), (~same).sum())
    # A problem whose ratio will be shrunk to 1 anyway, because the references are so unlike it, has nothing to teach.
    is_informative = np.array([problem.trust["likeness"] > 0 for problem in evidence])
    sample_weights = np.where(is_informative, len(same) / 2 / class_sizes, 0)
    prior_means = np.array([prior.weights[kind] for kind in kinds])
    prior_deviations = np.array([weight_deviations[kind] for kind in kinds])
    fitted = fit_logistic(features, same, sample_weights, prior_means, prior_deviations)
    weights = dict(zip(kinds, fitted.tolist(), strict=True))

    if len(same) < MIN_PROBLEMS_FOR_BOUNDS:
        return Calibration(weights, prior.bounds)
    unbounded = Calibration(weights, _NO_BOUNDS)
    log_ratios = np.array([problem.log_ratio(unbounded) for problem in evidence])
    return Calibration(weights, empirical_bounds(log_ratios, same))
