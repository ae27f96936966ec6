"""Rolling attribution (Eder 2016): each candidate's distance from a window that moves along one text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dtgrams.errors import InputError
from dtgrams.exploration.items import Item, grouped, joined, samples_of
from dtgrams.exploration.space import Space, main_languages
from dtgrams.methods.classifiers.distances import Distance

SHORTEST_WINDOW, LONGEST_WINDOW = 500, 5_000
STEPS_PER_WINDOW, MOST_WINDOWS, MOST_SAMPLES = 5, 400, 200


def window_for(text: Item) -> int:
    """A tenth of the text, within bounds."""
    return min(max(text.words // 1_000 * 100, SHORTEST_WINDOW), LONGEST_WINDOW)


def known_beside(text: Item, items: Sequence[Item]) -> list[Item]:
    """The candidates' texts, without this one and the rest of its work."""
    return [
        item
        for item in items
        if item.group
        and item is not text
        and not (text.work and (item.group, item.work) == (text.group, text.work))
        and not np.array_equal(item.grams, text.grams)
    ]


def rolling(
    text: Item, known: Sequence[Item], window: int, words: int, culling: float, distance: Distance, across: bool
) -> pd.DataFrame:
    """A row for each window and candidate. A candidate's profile is the mean of samples as long as the window.

    With `across`, each language is standardised by itself.
    """
    if text.words < 2 * window:
        raise InputError(f"{text.name} has {text.words:,} words, and rolling needs two windows of {window:,}")
    samples = _samples([item for item in known if across or item.language == text.language], window)
    languages = main_languages([each.language for each in samples]) if across else []
    samples = [each for each in samples if not across or each.language in languages]
    groups, labels = np.unique([str(each.group) for each in samples], return_inverse=True)
    if len(groups) < 2 or (across and text.language not in languages):
        raise InputError(f"rolling along {text.name} needs other texts in '{text.language}' by two candidates or more")
    space = Space(samples, words, culling, languages, distance.weights(labels))
    rows = distance.rows(*space.measures(samples))
    profiles = np.array([rows[labels == label].mean(axis=0) for label in range(len(groups))])
    count = min(MOST_WINDOWS, (text.words - window) * STEPS_PER_WINDOW // window + 1)
    starts = np.linspace(0, text.words - window, count).astype(int)
    windows = [text.part(start, start + window) for start in starts.tolist()]
    distances = distance.between(distance.rows(*space.measures(windows)), profiles)
    return pd.DataFrame(
        {
            "first_word": np.repeat(starts + 1, len(groups)),
            "last_word": np.repeat(starts + window, len(groups)),
            "candidate": np.tile(groups, count),
            "distance": distances.ravel(),
            "closest": np.repeat(groups[distances.argmin(axis=1)], len(groups)),
        }
    )


def _samples(known: Sequence[Item], words: int) -> list[Item]:
    wholes = (joined(own, "") for own in grouped(known, lambda item: (item.group, item.language)))
    return [sample for each in wholes for sample in samples_of(each, words, MOST_SAMPLES)]
