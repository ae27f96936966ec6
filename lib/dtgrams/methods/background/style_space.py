"""A vector space in which texts in different languages can be compared by style.

A style gram is a pattern of tags, punctuation marks or word classes that occurs in many languages, and a block is one
kind of style gram. Most of the variance in their frequencies comes from the language. The space removes that by
z-scoring each text with the statistics of its own language: each gram's mean and standard deviation in other people's
texts. It then weights the grams by how well they tell authors apart, and damps the directions in which texts by one
author vary.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

import numpy as np
from sklearn.preprocessing import normalize

from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.features.blocks import StyleBlock
from dtgrams.features.segments import evenly_spaced, segment_texts
from dtgrams.features.vectors.frequent import ZScores
from dtgrams.features.vectors.ids import Vector
from dtgrams.methods.background.statistics import (
    STYLE_SEGMENT_CHARS,
    BlockStatistics,
    LanguageStatistics,
    author_labels,
    root_frequencies,
)
from dtgrams.methods.background.variation import Variation
from dtgrams.methods.base import means_by_label
from dtgrams.methods.reasons import Reason, strongest_reasons

# Each block's relative share of a vector's squared length. A block that is not listed has the weight 1.
BLOCK_WEIGHTS = {
    "general words": 6,
    "function words": 2,
    "function word pairs": 2,
    "function word triples": 1.5,
    "function word roles": 1.5,
    "function words in one sentence": 1.5,
    "repetition": 1.5,
    "word lengths": 0.5,
    "distances": 0.25,
}
MAX_GRAMS_PER_BLOCK = 400
# This share of a block's mean deviation is added to each gram's deviation. Otherwise a gram that hardly varies in one
# language would swamp the rest.
DEVIATION_SMOOTHING = 0.3
# Whitening strongly damps only the directions whose within-author variance is over this many times the average.
WHITENING_REGULARISATION = 30
# Whitening uses a weighted mean of two estimates of the within-author covariance: the shipped one, and one from the
# user's background. They get equal weights if the background has this many texts.
SHIPPED_VARIATION_TEXTS = 400
MAX_WHITENING_SEGMENTS = 1_000


class Space(Protocol):
    """Turns texts in different languages into vectors whose dot products measure how alike their authors are."""

    def rows(self, texts: Sequence[Document]) -> np.ndarray: ...

    def reasons(self, texts: Sequence[Document], direction: np.ndarray) -> Iterator[Reason]: ...


class StyleSpace:
    """Turns parsed texts into vectors of length 1, whose dot products measure similarity of style.

    A value says how much more or less often a text has a gram than is usual in the text's language.

    Args:
        statistics: What is usual in each language, by language code.
        grams: The ids of each block's grams. A vector has a column for each, block after block.
        standardise: Whether to z-score the frequencies.

    Attributes:
        z_scores: The means and deviations, by language and block. It is empty if `standardise` is false.
        weights: Each column's weight. All are 1 until `whiten` runs.
        directions: The directions that whitening damps, as orthonormal rows. There are none until `whiten` runs.
        damping: The share of a vector's component along each of those directions that whitening removes.
    """

    def __init__(
        self, statistics: Mapping[str, LanguageStatistics], grams: Mapping[str, np.ndarray], standardise: bool = True
    ) -> None:
        self.statistics = statistics
        self.grams = grams
        self.z_scores: dict[tuple[str, str], ZScores] = {}
        if standardise:
            for code, language in statistics.items():
                for block, ids in grams.items():
                    self.z_scores[code, block] = _smoothed_z_scores(language.blocks[block], ids)

        columns = sum(len(ids) for ids in grams.values())
        self.weights = np.ones(columns)
        self.directions = np.zeros((0, columns))
        self.damping = np.zeros(0)

    def whiten(self, shipped: Variation, exported: Variation | None, texts: Sequence[Document]) -> None:
        """Weight the grams, and damp the directions in which texts by one author differ.

        The damping is known as within-class covariance normalisation. If an author's texts are in one language, those
        directions mostly reflect the topic. If they are in two, the directions reflect the difference of language that
        z-scoring left.

        Args:
            shipped: The gram weights and the within-author covariance that come with dtgrams.
            exported: The same from the user's reference file, if there is one.
            texts: The user's background texts, if there are any.
        """
        self.weights, factor = shipped.columns_for(self.grams)
        if exported:
            own_weights, own_factor = exported.columns_for(self.grams)
            self.weights += share_of_own_texts(exported.texts) * (own_weights - self.weights)
            factor = _mix_factors(own_factor, factor, share_of_own_texts(exported.texts))
        elif texts:
            segments, _ = segment_texts(texts, STYLE_SEGMENT_CHARS)
            segments = [segments[index] for index in evenly_spaced(len(segments), MAX_WHITENING_SEGMENTS)]
            labels = author_labels(segments)
            residuals = within_author_residuals(self._weighted_rows(segments), labels)
            share = share_of_own_texts(len(segments) - len(set(labels)))
            factor = _mix_factors(residuals / (np.linalg.norm(residuals) + 1e-12), factor, share)

        # The factor has fewer rows than columns, so the directions come from the rows' dot products.
        variances, eigenvectors = np.linalg.eigh(factor @ factor.T)
        is_nonzero = variances > 1e-9
        variances = variances[is_nonzero]
        self.directions = (eigenvectors[:, is_nonzero] / np.sqrt(variances)).T @ factor
        # The total variance is 1, so the average variance of a direction is 1 over the number of columns.
        self.damping = 1 - (1 + variances * factor.shape[1] / WHITENING_REGULARISATION) ** -0.5

    def rows(self, texts: Sequence[Document]) -> np.ndarray:
        """Return a unit vector for each text, as the rows of a matrix."""
        return normalize(self._damp(self._weighted_rows(texts)))

    def reasons(self, texts: Sequence[Document], direction: np.ndarray) -> Iterator[Reason]:
        """Yield the grams that contribute most to the dot product of the texts' mean vector with `direction`."""
        rows = self._weighted_rows(texts)
        lengths = np.linalg.norm(self._damp(rows), axis=1, keepdims=True) + 1e-12
        # Damping is symmetric, so it can be applied to `direction` instead. Each column then still means one gram.
        contributions = (rows / lengths).mean(axis=0) * self._damp(direction)
        start = 0
        for block, grams in self.grams.items():
            end = start + len(grams)
            for reason in strongest_reasons(StyleBlock(block), Vector(grams, contributions[start:end])):
                usual_frequencies = {
                    code: language.blocks[block].mean_frequency(reason.gram)
                    for code, language in self.statistics.items()
                }
                yield reason._replace(usual=usual_frequencies)
            start = end

    def standardised_rows(self, texts: Sequence[Document]) -> np.ndarray:
        """Return unit vectors of z-scores, in which each block has its fixed share of the squared length."""
        return normalize(np.hstack([normalize(rows) * np.sqrt(weight) for rows, weight in self._block_rows(texts)]))

    def _weighted_rows(self, texts: Sequence[Document]) -> np.ndarray:
        return self.standardised_rows(texts) * self.weights

    def _block_rows(self, texts: Sequence[Document]) -> Iterator[tuple[np.ndarray, float]]:
        """Yield each block's z-scores, with a row for each text, and the block's weight."""
        languages = np.array([str(text.language) for text in texts])
        for block, grams in self.grams.items():
            rows = root_frequencies(texts, block, grams)
            if self.z_scores:
                for language in set(languages.tolist()):
                    is_in_language = languages == language
                    rows[is_in_language] = self.z_scores[language, block].transform(rows[is_in_language])
            yield rows, BLOCK_WEIGHTS.get(block, 1)

    def _damp(self, rows: np.ndarray) -> np.ndarray:
        components = rows @ self.directions.T
        return rows - (components * self.damping) @ self.directions


def shared_grams(
    statistics: Mapping[str, LanguageStatistics], blocks: Sequence[str] | None = None
) -> dict[str, np.ndarray]:
    """Return the ids of each block's grams that are widespread in all the languages. By default all blocks are used."""
    languages = list(statistics.values())
    grams = {}
    for block in blocks or languages[0].blocks:
        ids = _widespread_grams([language.blocks[block] for language in languages])
        if len(ids):
            grams[block] = ids
    if not grams:
        raise InputError("these texts are too short to have any pattern in common; give longer ones")
    return grams


def within_author_residuals(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return each text's difference from the mean of its author's texts."""
    return rows - means_by_label(rows, labels)[labels]


def share_of_own_texts(count: int) -> float:
    """Return the weight of a covariance from so many of the user's texts, when it is averaged with the shipped one."""
    return count / (count + SHIPPED_VARIATION_TEXTS)


def _mix_factors(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    """Return a factor of the weighted mean of two covariances, given a factor of each. `first` weighs `share`."""
    return np.vstack([np.sqrt(share) * first, np.sqrt(1 - share) * second])


def _widespread_grams(block_in_each_language: list[BlockStatistics]) -> np.ndarray:
    """Return the ids of a block's most widespread grams, in ascending order.

    A gram is ranked by its share of texts in the language where it is rarest, and dropped if some language lacks it.
    """
    grams = np.array(block_in_each_language[0].grams, dtype=np.int64)
    lowest_shares = np.min([block.values_of("shares", grams) for block in block_in_each_language], axis=0)
    best = np.argsort(-lowest_shares, kind="stable")[:MAX_GRAMS_PER_BLOCK]
    return np.sort(grams[best[lowest_shares[best] > 0]])


def _smoothed_z_scores(block: BlockStatistics, grams: np.ndarray) -> ZScores:
    deviations = block.values_of("deviations", grams)
    return ZScores(block.values_of("means", grams), deviations + DEVIATION_SMOOTHING * deviations.mean() + 1e-12)
