"""Language-independent features of vocabulary richness (Llorens and Delany 2016)."""

import numpy as np

from dtgrams.corpus.text.words import word_list

WINDOWS = (50, 100, 200)
SAMPLES = 100
_COUNTS = {"types": (1, np.inf), "once": (1, 1), "2-4": (2, 4), "5-10": (5, 10)}
LIFE_NAMES = [f"{size} {count} {measure}" for size in WINDOWS for measure in ("mean", "mean/sd") for count in _COUNTS]


def life(text: str) -> np.ndarray:
    """For each window size, the mean of each count over sampled windows, and that mean over its deviation.

    Windows are evenly spaced, which needs no seed. A text shorter than a window is its only window.
    """
    words = np.unique(word_list(text), return_inverse=True)[1]
    values = []
    for size in WINDOWS:
        starts = np.unique(np.linspace(0, max(0, len(words) - size), SAMPLES).astype(int))
        seen = [np.unique(words[start : start + size], return_counts=True)[1] for start in starts]
        counts = np.array([[np.sum((low <= each) & (each <= high)) for low, high in _COUNTS.values()] for each in seen])
        mean, deviation = counts.mean(axis=0), counts.std(axis=0)
        values += [mean, np.divide(mean, deviation, out=np.zeros_like(mean), where=deviation > 0)]
    return np.concatenate(values)
