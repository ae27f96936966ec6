"""Burrows's Delta and related distances between texts. Each is scaled as in the R package stylo.

A text is a row of the relative frequencies of the most frequent words, or of their z-scores.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.preprocessing import normalize

from dtgrams.errors import SettingsError

# A sample is a known text, or a part of a long one. For the cosine, a candidate with k samples has the total weight
# `k / (k + this number)` in the means and deviations of the z-scores.
_WEIGHT_SHRINKAGE_SAMPLES = 3


@dataclass(frozen=True)
class Distance:
    """One distance between texts, as a transformation of their rows followed by a standard metric.

    Attributes:
        label: The distance's name in reports.
        metric: SciPy's name for the metric.
        takes_z_scores: Whether the distance takes z-scores. Otherwise it takes the relative frequencies themselves.
        transform: What is done to the rows before the metric. Their columns must start with the most frequent word.
    """

    label: str
    metric: str
    takes_z_scores: bool
    transform: Callable[[np.ndarray], np.ndarray]

    @property
    def is_cosine(self) -> bool:
        return self.metric == "cosine"

    def weights(self, labels: np.ndarray) -> np.ndarray:
        """Return how much each known sample should count in the means and deviations of the z-scores.

        `labels` has the number of each sample's candidate. The weights sum to 1.

        The cosine measures angles around the mean. If one candidate's many samples set that mean, the candidate would
        lie at the origin and have no direction. So for the cosine all candidates count about equally, except those with
        very few samples, whose mean is mostly noise. For other distances all samples count equally.
        """
        if self.is_cosine:
            weights = 1 / (np.bincount(labels)[labels] + _WEIGHT_SHRINKAGE_SAMPLES)
        else:
            weights = np.ones(len(labels))
        return weights / weights.sum()

    def rows(self, frequencies: np.ndarray, z_scores: np.ndarray) -> np.ndarray:
        """Return the rows that `between` takes, given the same texts' relative frequencies and z-scores."""
        return self.transform(z_scores if self.takes_z_scores else frequencies)

    def between(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return the distance from each left row to each right row. Both come from `rows`, or are means of such."""
        if self.is_cosine:
            # A mean of unit rows is not normalised again, so the distance to it is the mean distance to those rows.
            return np.maximum(1 - left @ right.T, 0)
        distances = np.nan_to_num(cdist(left, right, self.metric))
        if self.metric == "braycurtis":
            # This turns the Bray-Curtis dissimilarity into the min-max distance, 1 - sum(minima) / sum(maxima).
            return 2 * distances / (1 + distances)
        return distances

    def contributions(self, row: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Split the distance between two rows into a part for each column.

        The parts add up to the distance. For the cosine they add up to the distance minus 1.
        """
        if self.is_cosine:
            return -row * other
        exponent = 2 if self.metric == "euclidean" else 1
        differences = np.abs(row - other) ** exponent
        shares = differences / (differences.sum() or 1)
        return shares * self.between(row[None], other[None])[0, 0]


def _divide_by_word_count(rows: np.ndarray) -> np.ndarray:
    return rows / rows.shape[1]


def _weight_by_rank(rows: np.ndarray) -> np.ndarray:
    """Apply Eder's weights: among n words, the word of rank r is multiplied by (n - r + 2) / n."""
    words = rows.shape[1]
    return rows * (np.arange(words, 0, -1) + 1) / words


DISTANCES = {
    "cosine": Distance("Cosine Delta", "cosine", takes_z_scores=True, transform=normalize),
    "burrows": Distance("Burrows's Delta", "cityblock", takes_z_scores=True, transform=_divide_by_word_count),
    "eder": Distance("Eder's Delta", "cityblock", takes_z_scores=True, transform=_weight_by_rank),
    "argamon": Distance("Argamon's Delta", "euclidean", takes_z_scores=True, transform=_divide_by_word_count),
    "simple": Distance("Eder's Simple distance", "cityblock", takes_z_scores=False, transform=np.sqrt),
    "minmax": Distance("the min-max distance", "braycurtis", takes_z_scores=False, transform=np.asarray),
}


def distance_named(name: str) -> Distance:
    if name not in DISTANCES:
        raise SettingsError(f"unknown distance '{name}'; choose from {', '.join(DISTANCES)}")
    return DISTANCES[name]
