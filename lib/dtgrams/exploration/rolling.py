"""Rolling attribution (Eder 2016): each candidate's distance from a window that moves along one text.

Texts come as `Item`s, which hold a text's grams: its words, or whatever else is counted. An item's `group` is its
candidate author, unless the user grouped the texts by another column. Lengths of windows are in words.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dtgrams.errors import InputError
from dtgrams.exploration.items import Item, cut_item, join_items, partition
from dtgrams.exploration.space import FrequencySpace, main_languages
from dtgrams.features.segments import rolling_window_starts
from dtgrams.methods.classifiers.distances import Distance

_MIN_DEFAULT_WINDOW = 500
_MAX_DEFAULT_WINDOW = 5_000
# One candidate's texts in one language are cut into at most this many samples, taken at even intervals.
_MAX_KNOWN_SAMPLES = 200


def default_window(text: Item) -> int:
    """Return a tenth of the text's length, rounded down to a hundred words and kept within bounds."""
    tenth = text.words // 1_000 * 100
    return min(max(tenth, _MIN_DEFAULT_WINDOW), _MAX_DEFAULT_WINDOW)


def known_texts_for(text: Item, items: Sequence[Item]) -> list[Item]:
    """Return the candidates' texts, except for `text` itself, any copy of it, and the rest of its work.

    A work is a novel or other whole that texts are parts of. An item without a group is no candidate's text.
    """
    known = []
    for item in items:
        is_same_work = bool(text.work) and (item.group, item.work) == (text.group, text.work)
        if item.group and item is not text and not is_same_work and not np.array_equal(item.grams, text.grams):
            known.append(item)
    return known


def rolling_table(
    text: Item,
    known: Sequence[Item],
    window: int,
    words: int,
    culling: float,
    distance: Distance,
    across_languages: bool,
) -> pd.DataFrame:
    """Return a row for each window and candidate, with the distance between the window and the candidate's profile.

    The candidate's texts are cut into samples as long as the window, and the profile is the mean of those samples.

    Args:
        text: The text to move along.
        known: The candidates' texts.
        window: The number of words in a window.
        words: How many of the most frequent words, or other grams, to use.
        culling: The percentage of the known samples that a gram must occur in.
        distance: The distance to use, such as Burrows's Delta.
        across_languages: Whether to use known texts in other languages too, with z-scores computed for each language.
    """
    if text.words < 2 * window:
        raise InputError(f"{text.name} has {text.words:,} words, and rolling needs two windows of {window:,}")
    if across_languages:
        samples = _known_samples(known, window)
        # Only the languages that have enough samples for z-scores of their own are kept.
        languages = main_languages([sample.language for sample in samples])
        samples = [sample for sample in samples if sample.language in languages]
    else:
        samples = _known_samples([item for item in known if item.language == text.language], window)
        languages = []
    candidates, labels = np.unique([str(sample.group) for sample in samples], return_inverse=True)
    if len(candidates) < 2 or (across_languages and text.language not in languages):
        raise InputError(f"rolling along {text.name} needs other texts in '{text.language}' by two candidates or more")

    # `distance.weights` says how much each sample counts in the z-scores' means and deviations. For the cosine, it
    # keeps a candidate with many samples from dominating them.
    space = FrequencySpace(samples, words, culling, languages, distance.weights(labels))
    # `distance.rows` takes the frequencies or the z-scores, whichever this distance is defined on, and rescales them.
    sample_rows = distance.rows(*space.frequencies_and_z_scores(samples))
    profiles = np.array([sample_rows[labels == label].mean(axis=0) for label in range(len(candidates))])

    starts = rolling_window_starts(text.words, window)
    windows = [text.part(start, start + window) for start in starts.tolist()]
    window_rows = distance.rows(*space.frequencies_and_z_scores(windows))
    distances = distance.between(window_rows, profiles)  # (windows, candidates)
    return pd.DataFrame(
        {
            "first_word": np.repeat(starts + 1, len(candidates)),
            "last_word": np.repeat(starts + window, len(candidates)),
            "candidate": np.tile(candidates, len(windows)),
            "distance": distances.ravel(),
            "closest": np.repeat(candidates[distances.argmin(axis=1)], len(candidates)),
        }
    )


def _known_samples(known: Sequence[Item], sample_words: int) -> list[Item]:
    """Join each candidate's texts in each language, and cut the result into samples."""
    samples = []
    for candidate_texts in partition(known, lambda item: (item.group, item.language)):
        samples += cut_item(join_items(candidate_texts), sample_words, _MAX_KNOWN_SAMPLES)
    return samples
