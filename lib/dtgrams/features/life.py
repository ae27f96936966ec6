"""LIFE: language-independent features of vocabulary richness (Llorens and Delany 2016).

In windows of a fixed number of words, LIFE counts the types (the distinct words), and how many of them occur once,
2 to 4 times and 5 to 10 times.
"""

from itertools import product

import numpy as np

from dtgrams.corpus.text.words import word_list
from dtgrams.features.vectors.ids import count_ids, dictionary_encode

_WINDOW_WORDS = (50, 100, 200)
_MAX_WINDOWS = 100
# A band counts the types whose frequency in a window lies between its two bounds, inclusive.
_BANDS = {"types": (1, np.inf), "once": (1, 1), "2-4": (2, 4), "5-10": (5, 10)}
LIFE_NAMES = [f"{size} {band} {measure}" for size, measure, band in product(_WINDOW_WORDS, ("mean", "mean/sd"), _BANDS)]


def life_vector(text: str) -> np.ndarray:
    """Return the LIFE features of a text, in the order of `LIFE_NAMES`.

    For each window size and band, they are the mean count over the windows, and that mean divided by the standard
    deviation. The ratio is 0 if the count does not vary.
    """
    _, word_codes = dictionary_encode(word_list(text))
    values = []
    for window_size in _WINDOW_WORDS:
        counts = _band_counts(word_codes, window_size)
        mean = counts.mean(axis=0)
        deviation = counts.std(axis=0)
        ratio = np.divide(mean, deviation, out=np.zeros_like(mean), where=deviation > 0)
        values += [mean, ratio]
    return np.concatenate(values)


def _band_counts(word_codes: np.ndarray, window_size: int) -> np.ndarray:
    """Return how many types each window has in each band, with shape (windows, bands).

    The windows are evenly spaced, so that no random seed is needed. A text shorter than a window is its only window.
    """
    last_start = max(0, len(word_codes) - window_size)
    starts = np.unique(np.linspace(0, last_start, _MAX_WINDOWS).astype(int))
    windows = word_codes[starts[:, None] + np.arange(min(window_size, len(word_codes)))]
    # A word gets another id in each window, so that one count serves all windows.
    type_count = word_codes.max(initial=0) + 1
    ids, frequencies = count_ids((windows + type_count * np.arange(len(starts))[:, None]).ravel())
    window_of_id = ids // type_count
    counts = [
        np.bincount(window_of_id[(low <= frequencies) & (frequencies <= high)], minlength=len(starts))
        for low, high in _BANDS.values()
    ]
    return np.column_stack(counts)
