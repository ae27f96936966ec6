"""Confidence intervals and significance tests for results that are not independent of one another.

The Spark pipeline repeats each experiment in trials, on random choices of authors, and the same author is in many
trials. In a cross-validation, many samples are cut from the same work, such as a novel. So whole authors or whole works
are resampled or swapped, and not single texts. Such a cluster is called a unit here.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from scipy import stats

_AUTHOR_RESAMPLES = 2_000
# `unit_interval` takes fewer resamples than `author_interval`, since it calls its measure once for each.
_UNIT_RESAMPLES = 1_000
# How many resamples are held in memory at a time.
_RESAMPLE_BATCH = 100
_SIGN_FLIPS = 20_000
# With more units than this, the sum of their randomly signed differences is as good as normally distributed.
_MAX_FLIPPED_UNITS = 500
# The standard normal quantile for a two-sided 95% interval.
_Z_95 = 1.96


def author_interval(sums: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """Return a 95% percentile bootstrap interval of the mean F1, with authors resampled.

    Args:
        sums: Each author's F1, summed over the trials that they were in. There must be at least two authors.
        counts: Each author's number of trials.

    Examples:
        >>> author_interval(np.array([1.0, 3.0]), np.array([4, 4]))
        (0.25, 0.75)
    """

    def mean_f1(drawn_sums: np.ndarray, drawn_counts: np.ndarray, axis: int) -> np.ndarray:
        return drawn_sums.sum(axis) / drawn_counts.sum(axis)

    low, high = stats.bootstrap(
        (sums, counts),
        mean_f1,
        paired=True,
        n_resamples=_AUTHOR_RESAMPLES,
        method="percentile",
        # This parameter's newer name, `rng`, needs SciPy 1.15.
        random_state=np.random.default_rng(0),
    ).confidence_interval
    return float(low), float(high)


def unit_interval(
    units: np.ndarray, measure: Callable[[np.ndarray], float], effective_units: float | None = None
) -> tuple[float, float]:
    """Return a 95% cluster bootstrap interval of a score from 0 to 1. The texts of one unit are drawn together.

    A bootstrap only redraws the units that it has, so it gives a perfect score an interval of no width. Yet a small
    sample may have missed a whole kind of unit, and Wilson's bound says how large a share of all units that kind could
    be. The interval is widened to cover the score if all such unseen units failed, and the score if all succeeded.

    Args:
        units: Each text's unit, such as the number of its work.
        measure: A function that takes a weight for each text, which is how often it was drawn, and returns the score.
        effective_units: The effective sample size, if units weigh unequally in the score. By default, their number.
    """
    distinct_units, unit_of_text = np.unique(units, return_inverse=True)
    unit_count = len(distinct_units)
    score = measure(np.ones(len(units)))

    def score_of_resample(drawn_units: np.ndarray) -> float:
        times_drawn = np.bincount(drawn_units.astype(int), minlength=unit_count)
        return float(measure(times_drawn[unit_of_text]))

    if unit_count == 1:
        # SciPy refuses a sample of one, whose resamples would all be the same.
        low = high = score
    else:
        low, high = stats.bootstrap(
            (np.arange(unit_count),),
            score_of_resample,
            vectorized=False,
            n_resamples=_UNIT_RESAMPLES,
            batch=_RESAMPLE_BATCH,
            method="percentile",
            random_state=np.random.default_rng(0),
        ).confidence_interval

    unseen_share = _Z_95**2 / ((effective_units or unit_count) + _Z_95**2)
    score_if_unseen_fail = score * (1 - unseen_share)
    score_if_unseen_succeed = score + (1 - score) * unseen_share
    return min(float(low), score_if_unseen_fail), max(float(high), score_if_unseen_succeed)


def paired_test(differences: np.ndarray) -> float:
    """Return the two-sided p-value of a paired approximate randomisation test.

    `differences` has, for each unit, one method's result minus the other's. The test swaps each unit's two results
    at random, which flips the sign of its difference, and counts how often the total is as large as the observed one.
    """
    # Sorting makes the p-value independent of the order of the units.
    differences = np.sort(differences[differences != 0])
    observed_total = abs(differences.sum())
    if len(differences) > _MAX_FLIPPED_UNITS:
        return float(2 * stats.norm.sf(observed_total / np.linalg.norm(differences)))
    flipped_totals = np.abs(_random_signs(len(differences)) @ differences)
    # The tolerance keeps rounding from breaking a tie.
    is_as_large = flipped_totals >= observed_total - 1e-12
    return float((is_as_large.sum() + 1) / (_SIGN_FLIPS + 1))


def holm_correction(p_values: Sequence[float]) -> list[float]:
    """Return the p-values, in the same order, corrected for multiple testing by Holm's step-down method."""
    ascending = np.argsort(p_values)
    tests_remaining = np.arange(len(ascending), 0, -1)
    corrected = np.empty(len(ascending))
    corrected[ascending] = np.maximum.accumulate(np.asarray(p_values)[ascending] * tests_remaining)
    return corrected.clip(max=1).tolist()


def wilson_interval(hits: int, total: int) -> tuple[float, float]:
    """Return Wilson's 95% interval for the proportion `hits / total`."""
    interval = stats.binomtest(hits, total).proportion_ci(method="wilson")
    return float(interval.low), float(interval.high)


@lru_cache(maxsize=8)
def _random_signs(unit_count: int) -> np.ndarray:
    """Return a fixed random matrix of 1 and -1, with a row for each round of flips and a column for each unit."""
    return np.random.default_rng(0).choice([-1.0, 1.0], size=(_SIGN_FLIPS, unit_count))
