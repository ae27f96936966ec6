"""Texts as frequencies and z-scores of their most frequent grams, and the principal components of those."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from dtgrams.errors import InputError
from dtgrams.exploration.items import Item
from dtgrams.features.vectors.frequent import most_frequent, relative_frequencies

# A language's mean and deviation need this many texts.
FEWEST_IN_A_LANGUAGE = 3


def main_languages(languages: Sequence[str | None], share: float = 0) -> list[str]:
    """Those of enough texts to be standardised, and of at least that share of all."""
    fewest = max(FEWEST_IN_A_LANGUAGE, share * len(languages))
    return sorted(str(each) for each, count in Counter(languages).items() if count >= fewest)


class Space:
    """The most frequent grams of some texts, by falling frequency.

    With `languages`, the grams must be frequent in each, and each is standardised by itself.
    `weights` say how much each text counts, and by default all count the same.
    """

    def __init__(
        self,
        items: Sequence[Item],
        words: int,
        culling: float,
        languages: Sequence[str] = (),
        weights: np.ndarray | None = None,
    ) -> None:
        self.languages, counts = languages, [item.counts for item in items]
        weights = self._members(items) * (1.0 if weights is None else weights)
        weights /= weights.sum(axis=1, keepdims=True)
        self.ids = most_frequent(counts, words, culling, weights)
        if len(self.ids) < 2:
            raise InputError("the texts have under two grams in common; choose a shorter feature, or less culling")
        frequencies = relative_frequencies(counts, self.ids)
        self._scalings = [scaling(frequencies[own > 0], own[own > 0]) for own in weights]

    def measures(self, items: Sequence[Item]) -> tuple[np.ndarray, np.ndarray]:
        """Their relative frequencies and z-scores."""
        frequencies = relative_frequencies([item.counts for item in items], self.ids)
        z_scores = np.zeros_like(frequencies)
        for own, (mean, deviation) in zip(self._members(items), self._scalings, strict=True):
            z_scores[own] = (frequencies[own] - mean) / deviation
        return frequencies, z_scores

    def _members(self, items: Sequence[Item]) -> np.ndarray:
        """For each language, which items are in it."""
        return np.array([[not each or item.language == each for item in items] for each in self.languages or [""]])


def scaling(frequencies: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and sample deviation. One that never varies gets z-scores of 0. `weights` sum to 1."""
    weights = np.full(len(frequencies), 1 / len(frequencies)) if weights is None else weights
    mean = weights @ frequencies
    deviation = np.sqrt(weights @ (frequencies - mean) ** 2 / (1 - weights @ weights))
    return mean, np.where(np.ptp(frequencies, axis=0), deviation, np.inf)


def principal_components(
    z_scores: np.ndarray, items: Sequence[Item], grams: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The texts' scores on the first two, and the grams' loadings, which are their correlations with each."""
    left, lengths, right = np.linalg.svd(z_scores, full_matrices=False)
    # A component's sign is arbitrary, so its greatest loading is made positive.
    signs = np.sign(right[[0, 1], np.abs(right[:2]).argmax(axis=1)])
    scores, loadings = left[:, :2] * lengths[:2] * signs, right[:2].T * lengths[:2] * signs
    loadings /= np.maximum(np.linalg.norm(z_scores, axis=0), 1e-12)[:, None]
    shares = lengths[:2] ** 2 / max(np.sum(lengths**2), 1e-12)
    texts = {"text": [item.name for item in items], "group": [item.group for item in items]}
    return (
        pd.DataFrame(
            {**texts, "pc1": scores[:, 0], "pc2": scores[:, 1], "variance1": shares[0], "variance2": shares[1]}
        ),
        pd.DataFrame({"gram": grams, "pc1": loadings[:, 0], "pc2": loadings[:, 1]}),
    )
