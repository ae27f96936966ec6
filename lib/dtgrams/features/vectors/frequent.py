"""The most frequent grams of a set of texts, and their relative frequencies."""

from collections.abc import Sequence

import numpy as np

from dtgrams.errors import InputError, SettingsError
from dtgrams.features.vectors.ids import Vector, as_matrix, document_frequencies

DEFAULT_WORDS = 300


def check_vocabulary(words: int, culling: float) -> None:
    if words < 2:
        raise SettingsError(f"the number of frequent words must be 2 or more, not {words}")
    if not 0 <= culling <= 100:
        raise SettingsError(f"culling is a percentage of the texts, from 0 to 100, not {culling:g}")


def widespread(counts: Sequence[Vector], culling: float) -> np.ndarray:
    """The rising ids of the grams that at least `culling` percent of the texts have."""
    spread = document_frequencies(counts)
    if not len(spread.ids):
        raise InputError("the texts have no words")
    kept = spread.ids[100 * spread.values >= culling * len(counts)]
    if not len(kept):
        raise InputError(f"no word is in {culling:g}% of the texts; lower the culling")
    return kept


def most_frequent(counts: Sequence[Vector], words: int, culling: float, weights: np.ndarray) -> np.ndarray:
    """Ids by falling mean relative frequency, so that a long text has no more say than a short one.

    `weights` has a row of the texts' weights for each language. A gram then counts as in the one where it is rarest.
    """
    ids = widespread(counts, culling)
    shares = (as_matrix(counts, ids).T @ np.atleast_2d(weights / sizes(counts)).T).min(axis=1)
    best = np.argsort(-shares, kind="stable")[:words]
    return ids[best[shares[best] > 0]]


def relative_frequencies(counts: Sequence[Vector], ids: np.ndarray) -> np.ndarray:
    """A row for each text, with each of these grams' share of all its grams."""
    order = np.argsort(ids)
    return as_matrix(counts, ids[order]).toarray()[:, np.argsort(order)] / sizes(counts)[:, None]


def sizes(counts: Sequence[Vector]) -> np.ndarray:
    return np.array([max(1, each.values.sum()) for each in counts])
