"""Represent texts by the relative frequencies and z-scores of their most frequent grams, and run PCA on those.

A gram is one thing that is counted, such as a word. Texts come as `Item`s, which hold their grams' counts, their
name, their language and their group, such as their author.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from dtgrams.errors import InputError
from dtgrams.exploration.items import Item
from dtgrams.features.vectors.frequent import ZScores, most_frequent, relative_frequencies, weighted_moments

# A language needs at least this many texts to get z-scores from its own means and standard deviations.
_MIN_TEXTS_IN_LANGUAGE = 3
# This keeps the loadings of a gram whose z-scores are all 0 from being 0 / 0.
_MIN_DIVISOR = 1e-12


def main_languages(languages: Sequence[str | None], min_share: float = 0) -> list[str]:
    """Return the languages that have enough texts for z-scores of their own, and at least `min_share` of all texts.

    `languages` has an entry for each text.
    """
    min_texts = max(_MIN_TEXTS_IN_LANGUAGE, min_share * len(languages))
    return sorted(str(language) for language, count in Counter(languages).items() if count >= min_texts)


class FrequencySpace:
    """The most frequent grams of some texts, with the means and standard deviations that give their z-scores.

    Args:
        items: The texts to learn from.
        words: How many of the most frequent grams to keep.
        culling: The percentage of the texts that a gram must occur in.
        languages: If given, each of these languages gets its own means and deviations, which keeps the differences
            between languages out of the z-scores. A gram must then occur in all of them, and is ranked by its
            frequency in the one where it is rarest. A text in any other language gets z-scores of 0. By default all
            texts are treated as one set.
        weights: How much each text counts in the ranking, the means and the deviations. By default all count the same.

    Attributes:
        ids: The ids of the grams that were kept, the most frequent first.
    """

    def __init__(
        self,
        items: Sequence[Item],
        words: int,
        culling: float,
        languages: Sequence[str] = (),
        weights: np.ndarray | None = None,
    ) -> None:
        self._languages = languages
        if weights is None:
            weights = np.ones(len(items))
        weights_by_language = self._language_masks(items) * weights  # (languages, items)
        weights_by_language /= weights_by_language.sum(axis=1, keepdims=True)

        counts = [item.counts for item in items]
        self.ids = most_frequent(counts, words, culling, weights_by_language)
        if len(self.ids) < 2:
            raise InputError(
                "the texts have fewer than two grams in common; choose a feature with shorter grams, or less culling"
            )
        frequencies = relative_frequencies(counts, self.ids)
        self._scalers = []
        for language_weights in weights_by_language:
            in_language = language_weights > 0
            self._scalers.append(fit_z_scores(frequencies[in_language], language_weights[in_language]))

    def frequencies_and_z_scores(self, items: Sequence[Item]) -> tuple[np.ndarray, np.ndarray]:
        """Return the relative frequencies and their z-scores, with a row for each item and a column for each id."""
        frequencies = relative_frequencies([item.counts for item in items], self.ids)
        z_scores = np.zeros_like(frequencies)
        for in_language, scaler in zip(self._language_masks(items), self._scalers, strict=True):
            z_scores[in_language] = scaler.transform(frequencies[in_language])
        return frequencies, z_scores

    def _language_masks(self, items: Sequence[Item]) -> np.ndarray:
        """Return a row for each language that marks the items in it. With no languages, one row marks all items."""
        if not self._languages:
            return np.ones((1, len(items)), dtype=bool)
        item_languages = np.array([item.language for item in items])
        return np.array([item_languages == language for language in self._languages])


def fit_z_scores(frequencies: np.ndarray, weights: np.ndarray | None = None) -> ZScores:
    """Return each column's mean and sample standard deviation. `weights` has a value for each row, and sums to 1."""
    if weights is None:
        weights = np.full(len(frequencies), 1 / len(frequencies))
    mean, variance = weighted_moments(frequencies, weights)
    # This is Bessel's correction for weighted rows. With equal weights it multiplies by n / (n - 1).
    # For a single row that is 0 / 0, but then no column varies.
    with np.errstate(invalid="ignore"):
        deviation = np.sqrt(variance / (1 - weights @ weights))
    # A column that never varies gets an infinite deviation, so that its z-scores are 0.
    varies = np.ptp(frequencies, axis=0) > 0
    return ZScores(mean, np.where(varies, deviation, np.inf))


def principal_components(
    z_scores: np.ndarray, items: Sequence[Item], grams: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table of the texts' scores on the first two principal components, and a table of the grams' loadings.

    `z_scores` has a row for each of `items`, and a column for each of the names in `grams`. A loading is the
    correlation between a gram's z-scores and a component. The columns `variance1` and `variance2` of the first table
    have the share of the variance that each component explains.
    """
    # On large inputs the default solver is randomised, and would give slightly different results on each run.
    pca = PCA(n_components=2, svd_solver="full")
    # If no gram varies at all, the shares of the variance are 0 / 0.
    with np.errstate(invalid="ignore"):
        scores = pca.fit_transform(z_scores)  # (texts, 2)
    variance_shares = np.nan_to_num(pca.explained_variance_ratio_)

    # A component's sign is arbitrary, so it is chosen to make the gram with the largest weight positive.
    signs = np.array([np.sign(component[np.abs(component).argmax()]) for component in pca.components_])
    scores = scores * signs
    column_norms = np.maximum(np.linalg.norm(z_scores, axis=0), _MIN_DIVISOR)
    loadings = pca.components_.T * pca.singular_values_ * signs / column_norms[:, None]  # (grams, 2)

    scores_table = pd.DataFrame(
        {
            "text": [item.name for item in items],
            "group": [item.group for item in items],
            "pc1": scores[:, 0],
            "pc2": scores[:, 1],
            "variance1": variance_shares[0],
            "variance2": variance_shares[1],
        }
    )
    loadings_table = pd.DataFrame({"gram": grams, "pc1": loadings[:, 0], "pc2": loadings[:, 1]})
    return scores_table, loadings_table
