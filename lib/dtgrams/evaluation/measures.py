"""Measures of attribution."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from dtgrams.evaluation.significance import share_interval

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


def attribution_measures(true: Sequence[str], predicted: Sequence[str]) -> dict[str, object]:
    """Accuracy with its 95% interval, and macro-averaged precision, recall and F1, each to four decimals.

    Args:
        true: Each text's author.
        predicted: The author that each text was attributed to.

    Example:
        >>> attribution_measures(["ann", "bob"], ["ann", "ann"])["accuracy"]
        0.5
    """
    hits = sum(map(str.__eq__, predicted, true))
    precision, recall, f1, _ = precision_recall_fscore_support(true, predicted, average="macro", zero_division=0)
    shares = {"accuracy": hits / len(true), "precision": precision, "recall": recall, "f1_macro": f1}
    return {
        "texts": len(true),
        **{name: round(value, 4) for name, value in shares.items()},
        "accuracy_interval": [round(end, 4) for end in share_interval(hits, len(true))],
    }


def calibration_error(probabilities: np.ndarray, correct: np.ndarray, bins: int = 10) -> float:
    """Expected calibration error: how far the best candidate's probability is from how often it is right."""
    places = np.minimum((probabilities * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(places, probabilities - correct)).sum() / len(correct))
