"""The empirical lower and upper bounds of a likelihood ratio (ELUB; Vergeer et al. 2016)."""

import math

import numpy as np

_RATIOS = 10 ** np.arange(0, 6, 0.01)


def empirical_bounds(log_ratios: np.ndarray, same: np.ndarray) -> tuple[float, float]:
    """The smallest and the largest ratio that these solved problems can vouch for."""
    ratios = np.exp(log_ratios)
    return 1 / _upper(1 / ratios[~same], 1 / ratios[same]), _upper(ratios[same], ratios[~same])


def within_bounds(log_ratio: float, bounds: tuple[float, float]) -> float:
    """The last fifth of the way to a bound is approached ever more slowly, so that problems keep their order."""
    limit = math.log(bounds[1] if log_ratio > 0 else bounds[0])
    beyond, room = abs(log_ratio) - 0.8 * abs(limit), 0.2 * abs(limit)
    return log_ratio if beyond <= 0 else limit * (0.8 + 0.2 * beyond / (beyond + room))


def _upper(true: np.ndarray, false: np.ndarray) -> float:
    """The threshold up to which deciding by the ratio beats ignoring it, even after one more misleading case."""
    missed = (np.searchsorted(np.sort(true), _RATIOS, side="right") + 1) / (len(true) + 1)
    misled = (len(false) - np.searchsorted(np.sort(false), _RATIOS, side="right") + 1) / (len(false) + 1)
    is_worse = missed + _RATIOS * misled > 1
    return float(_RATIOS[max(0, int(is_worse.argmax()) - 1) if is_worse.any() else -1])
