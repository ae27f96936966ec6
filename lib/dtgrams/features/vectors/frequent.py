"""The most frequent grams of a set of texts, their relative frequencies, and the z-scores of those frequencies.

A gram is one thing that is counted in a text, such as a word or a run of four characters, and it is known by a 64-bit
id. Each text comes as a sparse `Vector` of its grams' counts. Culling is stylometry's word for dropping the grams that
occur in less than some percentage of the texts.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtgrams.corpus.text.words import HIDDEN_WORD
from dtgrams.errors import InputError, SettingsError
from dtgrams.features.names import WORDS_FEATURE
from dtgrams.features.vectors.ids import Vector, as_matrix, document_frequencies, unigram_ids

DEFAULT_WORDS = 300
MIN_WORDS = 2
_HIDDEN_WORD_IDS = np.concatenate([unigram_ids([HIDDEN_WORD], feature) for feature in (WORDS_FEATURE, "word-1")])


class ZScores(NamedTuple):
    """The mean and standard deviation of each gram's relative frequency, which turn frequencies into z-scores."""

    mean: np.ndarray
    deviation: np.ndarray

    def transform(self, frequencies: np.ndarray) -> np.ndarray:
        """Return the z-scores of frequencies that have a row for each text and a column for each gram."""
        return (frequencies - self.mean) / self.deviation


def weighted_moments(frequencies: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's weighted mean and variance. `weights` has a value for each row, and sums to 1.

    The variance is that of a population: it has no correction for the size of the sample.
    """
    mean = weights @ frequencies
    variance = weights @ (frequencies - mean) ** 2
    return mean, variance


def check_vocabulary(words: int | None, culling: float) -> None:
    """Raise if the number of frequent words, or the culling percentage, is out of range. None is the default number."""
    if words is not None and words < MIN_WORDS:
        raise SettingsError(f"the number of frequent words must be {MIN_WORDS} or more, not {words}")
    if not 0 <= culling <= 100:
        raise SettingsError(f"culling is a percentage of the texts, from 0 to 100, not {culling:g}")


def ids_after_culling(counts: Sequence[Vector], culling: float) -> np.ndarray:
    """Return the ids of the grams that occur in at least `culling` percent of the texts, in ascending order.

    The mark for a hidden word is never among them.
    """
    ids, texts_per_gram = document_frequencies(counts)
    is_visible = ~np.isin(ids, _HIDDEN_WORD_IDS)
    if not is_visible.any():
        raise InputError("the texts have no words")
    kept_ids = ids[is_visible & (100 * texts_per_gram >= culling * len(counts))]
    if not len(kept_ids):
        raise InputError(f"no word is in {culling:g}% of the texts; lower the culling")
    return kept_ids


def most_frequent(counts: Sequence[Vector], words: int, culling: float, weights: np.ndarray) -> np.ndarray:
    """Return the ids of up to `words` grams that survive culling, the most frequent first.

    Grams are ranked by their mean relative frequency, so that a long text counts no more than a short one.

    `weights` says how much each text counts in that mean. It may also have several rows, one for each language. A gram
    is then ranked by its frequency in the language where it is rarest, and dropped if some language lacks it.
    """
    ids = ids_after_culling(counts, culling)
    token_weights = np.atleast_2d(weights / total_counts(counts))  # (languages, texts)
    mean_frequencies = as_matrix(counts, ids).T @ token_weights.T  # (grams, languages)
    lowest_frequencies = mean_frequencies.min(axis=1)
    top_columns = np.argsort(-lowest_frequencies, kind="stable")[:words]
    return ids[top_columns[lowest_frequencies[top_columns] > 0]]


def relative_frequencies(counts: Sequence[Vector], ids: np.ndarray) -> np.ndarray:
    """Return each gram's share of all grams in each text, with a row for each text and a column for each of `ids`."""
    # `as_matrix` needs ascending ids, so the columns are sorted for it and then put back in the order of `ids`.
    ascending = np.argsort(ids)
    count_matrix = as_matrix(counts, ids[ascending]).toarray()[:, np.argsort(ascending)]
    return count_matrix / total_counts(counts)[:, None]


def total_counts(counts: Sequence[Vector]) -> np.ndarray:
    """Return the number of grams in each text. An empty text gets 1, so that the result is safe to divide by."""
    return np.array([max(1, text_counts.values.sum()) for text_counts in counts])
