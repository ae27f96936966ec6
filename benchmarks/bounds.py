"""Limits on likelihood ratios: the empirical lower and upper bounds (ELUB) of Vergeer et al. 2016.

A problem asks whether some texts have one author, and a calibration turns its scores into a likelihood ratio. A
calibration that was tested on few problems cannot justify a very large or a very small ratio. The bounds say how far
its ratios may go.
"""

import numpy as np

# The values that are tried as a bound, from 1 up to a million.
_THRESHOLDS = 10 ** np.arange(0, 6, 0.01)


def empirical_bounds(log_ratios: np.ndarray, same: np.ndarray) -> tuple[float, float]:
    """Return the smallest and the largest likelihood ratio that some solved problems can justify.

    `log_ratios` has each problem's natural log ratio, and `same` says whether its texts really have one author.
    """
    ratios = np.exp(log_ratios)
    # The lower bound is the inverse of the upper bound for the opposite hypothesis, that the authors differ.
    lower = 1 / _upper_bound(1 / ratios[~same], 1 / ratios[same])
    upper = _upper_bound(ratios[same], ratios[~same])
    return lower, upper


def _upper_bound(ratios_if_true: np.ndarray, ratios_if_false: np.ndarray) -> float:
    """Return the threshold up to which deciding by the ratio costs no more than ignoring it.

    The arguments are the ratios of the problems where the hypothesis is true, and of those where it is false. To be
    cautious, each group is given one more problem, whose ratio is misleading at every threshold.
    """
    true_below = np.searchsorted(np.sort(ratios_if_true), _THRESHOLDS, side="right")
    false_below = np.searchsorted(np.sort(ratios_if_false), _THRESHOLDS, side="right")
    miss_rates = (true_below + 1) / (len(ratios_if_true) + 1)
    false_alarm_rates = (len(ratios_if_false) - false_below + 1) / (len(ratios_if_false) + 1)
    # At a threshold t, a false alarm costs t times as much as a miss. Always saying no costs 1.
    is_worse_than_ignoring = miss_rates + _THRESHOLDS * false_alarm_rates > 1
    if not is_worse_than_ignoring.any():
        return float(_THRESHOLDS[-1])
    first_worse = int(is_worse_than_ignoring.argmax())
    return float(_THRESHOLDS[max(0, first_worse - 1)])
