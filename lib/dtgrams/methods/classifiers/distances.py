"""Burrows's Delta and its relatives, between rows of relative frequencies. Each is scaled as in the R package stylo."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from dtgrams.errors import SettingsError

_FEW_SAMPLES = 3


@dataclass(frozen=True)
class Distance:
    """One distance between texts.

    Attributes:
        metric: SciPy's name for it, once the rows are prepared.
        standardised: Whether it takes z-scores, and not the frequencies themselves.
        prepare: What else is done to the rows. Their columns come by falling frequency.
    """

    label: str
    metric: str
    standardised: bool
    prepare: Callable[[np.ndarray], np.ndarray]

    @property
    def is_cosine(self) -> bool:
        return self.metric == "cosine"

    def weights(self, labels: np.ndarray) -> np.ndarray:
        """How much each known sample counts in the z-scores, by its candidate. They sum to 1.

        An angle is taken from the mean, and if that were the most prolific candidate's, they would have no direction.
        So for the cosine candidates count alike, but for those with very few samples, whose mean is mostly noise.
        """
        weights = 1 / (np.bincount(labels)[labels] + _FEW_SAMPLES) if self.is_cosine else np.ones(len(labels))
        return weights / weights.sum()

    def rows(self, frequencies: np.ndarray, z_scores: np.ndarray) -> np.ndarray:
        return self.prepare(z_scores if self.standardised else frequencies)

    def between(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The cosine distance from a mean of rows is the mean of the distances from each."""
        if self.is_cosine:
            return np.maximum(1 - left @ right.T, 0)
        found = np.nan_to_num(cdist(left, right, self.metric))
        # One minus the ratio of the sums of minima and maxima follows from Bray and Curtis's measure.
        return 2 * found / (1 + found) if self.metric == "braycurtis" else found

    def parts(self, row: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Each column's part in the distance between two rows, but for the cosine's constant 1."""
        if self.is_cosine:
            return -row * other
        gaps = np.abs(row - other) ** (2 if self.metric == "euclidean" else 1)
        return gaps / (gaps.sum() or 1) * self.between(row[None], other[None])[0, 0]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-300)


def _averaged(rows: np.ndarray) -> np.ndarray:
    return rows / rows.shape[1]


def _by_rank(rows: np.ndarray) -> np.ndarray:
    return rows * (np.arange(rows.shape[1], 0, -1) + 1) / rows.shape[1]


DISTANCES = {
    "cosine": Distance("Cosine Delta", "cosine", True, _unit),
    "burrows": Distance("Burrows's Delta", "cityblock", True, _averaged),
    "eder": Distance("Eder's Delta", "cityblock", True, _by_rank),
    "argamon": Distance("Argamon's Delta", "euclidean", True, _averaged),
    "simple": Distance("Eder's Simple distance", "cityblock", False, np.sqrt),
    "minmax": Distance("the min-max distance", "braycurtis", False, np.asarray),
}


def distance_named(name: str) -> Distance:
    if name not in DISTANCES:
        raise SettingsError(f"unknown distance '{name}'; choose from {', '.join(DISTANCES)}")
    return DISTANCES[name]
