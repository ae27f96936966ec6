"""Intervals and tests. Trials share authors, and samples share works, so those are the units that are resampled."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from scipy import stats

RESAMPLES = 2_000
FLIPS = 20_000
# With more units than this, the sum of their signs is as good as normal.
_MOST_FLIPPED = 500


def author_interval(sums: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """A 95% percentile bootstrap interval of mean F1, with authors resampled.

    Args:
        sums: Each author's F1, summed over their trials. There must be at least two authors.
        counts: Each author's number of trials.

    Example:
        >>> author_interval(np.array([1.0, 3.0]), np.array([4, 4]))
        (0.25, 0.75)
    """
    low, high = stats.bootstrap(
        (sums, counts),
        lambda sums, counts, axis: sums.sum(axis) / counts.sum(axis),
        paired=True,
        n_resamples=RESAMPLES,
        method="percentile",
        # The newer name, `rng`, needs SciPy 1.15.
        random_state=np.random.default_rng(0),
    ).confidence_interval
    return float(low), float(high)


def unit_interval(
    units: np.ndarray, measure: Callable[[np.ndarray], float], worth: float | None = None
) -> tuple[float, float]:
    """A 95% percentile bootstrap interval of a measure from 0 to 1, with the texts of one unit drawn together.

    Resampling cannot show a kind of unit that the sample lacks, and gives a perfect score no width. So the interval
    also allows for the share of units that could all fail, or all succeed, and yet be unseen (Wilson's bound).

    Args:
        units: Each text's unit.
        measure: A function of how often each text counts.
        worth: How many units of equal weight these are worth, if they weigh unequally.
    """
    numbers = np.unique(units, return_inverse=True)[1]
    count, random = int(numbers.max()) + 1, np.random.default_rng(0)
    draws = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLES // 2))
    low, high = np.quantile([measure(times[numbers]) for times in draws], (0.025, 0.975))
    score, unseen = measure(np.ones(len(units))), 1.96**2 / ((worth or count) + 1.96**2)
    return min(float(low), score * (1 - unseen)), max(float(high), score + (1 - score) * unseen)


def paired_test(differences: np.ndarray) -> float:
    """The two-sided p-value of approximate randomization: each unit's two results swap sides at random."""
    differences = np.sort(differences[differences != 0])
    if len(differences) > _MOST_FLIPPED:
        return float(2 * stats.norm.sf(abs(differences.sum()) / np.linalg.norm(differences)))
    as_large = np.abs(_signs(len(differences)) @ differences) >= abs(differences.sum()) - 1e-12
    return float((as_large.sum() + 1) / (FLIPS + 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for the number of tests."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1).tolist()


def share_interval(hits: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    interval = stats.binomtest(hits, total).proportion_ci(method="wilson")
    return float(interval.low), float(interval.high)


@lru_cache(maxsize=8)
def _signs(units: int) -> np.ndarray:
    return np.random.default_rng(0).choice([-1.0, 1.0], size=(FLIPS, units))
