"""Measures of attribution."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

PERMUTATIONS = 100


class Measures(NamedTuple):
    f1_macro: float
    accuracy: float
    chance: float
    authors: list[str]
    author_f1: list[float]


def measure(true: Sequence[str], predicted: Sequence[str], seed: int = 0) -> Measures:
    """`chance` is the macro-F1 of the same predictions against permuted labels."""
    authors, codes = np.unique([*true, *predicted], return_inverse=True)
    truth, guess = codes[: len(true)], codes[len(true) :]
    sizes = np.bincount(codes)
    f1 = 2 * np.bincount(truth[truth == guess], minlength=len(authors)) / sizes
    permuted = np.random.default_rng(seed).permuted(np.tile(truth, (PERMUTATIONS, 1)), axis=1)
    chance = 2 * np.bincount(permuted[permuted == guess], minlength=len(authors)) / sizes / PERMUTATIONS
    return Measures(
        float(f1.mean()), float(np.mean(truth == guess)), float(chance.mean()), authors.tolist(), f1.tolist()
    )


def calibration_error(probabilities: np.ndarray, correct: np.ndarray, bins: int = 10) -> float:
    """Expected calibration error: how far the best candidate's probability is from how often it is right."""
    places = np.minimum((probabilities * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(places, probabilities - correct)).sum() / len(correct))
