"""Evidence to a likelihood ratio, which shrinks to 1 where the references cannot support it."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dtgrams.methods.calibration.bounds import empirical_bounds, within_bounds
from dtgrams.methods.calibration.logistic import fit_logistic
from dtgrams.methods.reasons import Reason


class Calibration(NamedTuple):
    """The weight of each kind of evidence in the log ratio, and the ratio's empirical bounds."""

    weights: dict[str, float]
    bounds: tuple[float, float]


# From `python -m benchmarks.ratios weights`. A user's training problems move them as far as their number warrants.
# `unlike` and `few` take out the lead that any two texts of one kind have over unlike or few references.
BUILT_IN = {
    "combined": Calibration(
        {"lambdag": 5.49, "lead": 0.36, "masked": 0.1, "unlike": -1.13, "few": -9.46, "intercept": -0.14}, (0.085, 9.8)
    ),
    "impostors": Calibration({"impostors": 2.93, "unlike": -0.65, "few": -9.92, "intercept": -0.8}, (0.3, 6.8)),
    "lambdag": Calibration({"lambdag": 8.15, "unlike": -0.69, "few": -2.1, "intercept": 0.28}, (0.1, 6.5)),
    "across": Calibration({"style": 0.67, "unlike": -1.41, "few": 2.01, "intercept": -0.21}, (0.32, 5.0)),
}
# How far each weight is expected to differ between collections.
SPREAD = {
    "lambdag": 4,
    "impostors": 2,
    "lead": 0.5,
    "masked": 0.5,
    "style": 0.5,
    "unlike": 0.2,
    "few": 1,
    "intercept": 1,
}
# Fewer training problems hardly move the weights, and keep the built-in bounds.
PROBLEMS_FOR_BOUNDS = 40
# Trust in a ratio goes from none at the first value to full at the second.
TRUST = {"likeness": (1.5, 0.3), "references": (4, 20), "reference authors": (1, 5), "length": (100, 1_000)}
# Between this ratio and its inverse, the answer is "don't know".
UNDECIDED_RATIO = 1.1


class Evidence(NamedTuple):
    """All that was measured for one problem. `conditions` has a value for each entry of `TRUST`."""

    calibration: str
    values: dict[str, float]
    conditions: dict[str, float]
    reasons: Callable[[], Iterable[Reason]]

    @property
    def trust(self) -> dict[str, float]:
        shares = {name: (self.conditions[name] - none) / (full - none) for name, (none, full) in TRUST.items()}
        return {name: min(1.0, max(0.0, share)) for name, share in shares.items()}

    def terms(self, calibration: Calibration) -> dict[str, float]:
        return {kind: weight * self.values[kind] for kind, weight in calibration.weights.items()}

    def log_ratio(self, calibration: Calibration) -> float:
        bounded = within_bounds(sum(self.terms(calibration).values()), calibration.bounds)
        return bounded * math.prod(self.trust.values())


def answer_scores(ratios: np.ndarray) -> np.ndarray:
    """Likelihood ratios as PAN's scores: the probability at even odds, or exactly 0.5 for "don't know"."""
    return np.where(np.abs(np.log(ratios)) < np.log(UNDECIDED_RATIO), 0.5, ratios / (1 + ratios))


def calibrate(
    evidence: Sequence[Evidence], same: np.ndarray, prior: Calibration, spread: dict[str, float] = SPREAD
) -> Calibration:
    """Logistic regression drawn towards `prior`. Both answers weigh the same, so its odds are a likelihood ratio."""
    if len(set(same)) < 2:
        return prior
    kinds, rows = list(prior.weights), np.array([[each.values[kind] for kind in prior.weights] for each in evidence])
    # A problem whose ratio will be shrunk to 1 anyway has nothing to teach.
    counts = (
        len(same) / 2 / np.where(same, same.sum(), (~same).sum()) * [each.trust["likeness"] > 0 for each in evidence]
    )
    weights = fit_logistic(
        rows, same, counts, *(np.array([each[kind] for kind in kinds]) for each in (prior.weights, spread))
    )
    unbounded = Calibration(dict(zip(kinds, weights.tolist(), strict=True)), (1e-9, 1e9))
    if len(same) < PROBLEMS_FOR_BOUNDS:
        return unbounded._replace(bounds=prior.bounds)
    return unbounded._replace(bounds=empirical_bounds(np.array([each.log_ratio(unbounded) for each in evidence]), same))
