"""Cross-validation on the known texts, which shows how an attribution method scores texts that it has not seen.

The known texts are those of the candidates, the authors among whom the method chooses. A candidate's label is a number
from 0. The scores serve to calibrate the method's probabilities.

Each fold holds out two kinds of text. Some are by candidates whose other texts stay in training. The rest are by
candidates who are left out altogether, and so play the part of strangers: authors who are not among the candidates.

A work is what a text was taken from, such as a novel. Texts of one work are held out together where possible.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from dtgrams.document import Document
from dtgrams.features.segments import (
    LONG_SEGMENT_CHARS,
    evenly_spaced,
    excerpt,
    number_keys,
    segment_texts,
    split_evenly,
    work_of,
)
from dtgrams.methods.base import Attributor, group_by_label
from dtgrams.progress import progress

FOLDS = 5
# A held-out text is cut into as many equal segments of at least `LONG_SEGMENT_CHARS` characters as fit, or else is its
# own only segment. A segment is tested whole, and also by excerpts from its middle, of about these lengths.
EXCERPT_LENGTHS = (250, 700, 2_000)
# An excerpt length is used only if the median segment is over this many times as long.
_MIN_TEXT_TO_EXCERPT_RATIO = 1.4
# At most this many candidates and texts take part, which bounds the cost.
MAX_CANDIDATES = 30
MAX_TEXTS = 600
# In each fold, up to this many segments by the strangers are tested, and as many by the other candidates.
MAX_TESTED_SEGMENTS = 60
# This takes the place of the true author's label when that author was left out of training.
STRANGER_LABEL = -1
# This is the fold of a text that is held out only when its author is a stranger.
_NO_FOLD = -1


class HeldOutScores(NamedTuple):
    """The scores of held-out texts at one length. Here a text is a whole segment, or an excerpt of one.

    Attributes:
        length: The excerpts' length in characters, or the median length of the whole segments.
        scores: A row for each text and a column for each candidate. A candidate who was not in the training of
            that text's fold has minus infinity.
        authors: The column of each text's true author, or `STRANGER_LABEL` if the author was left out.
        is_independent: For each text, whether nothing from the same work was in training.
    """

    length: float
    scores: np.ndarray
    authors: np.ndarray
    is_independent: np.ndarray


class _Sample(NamedTuple):
    """The known texts that take part in the cross-validation.

    Attributes:
        candidates: The labels of the candidates who take part.
        texts: Their texts.
        authors: The index in `candidates` of each text's author.
        folds: The fold in which each text is held out.
        has_other_works: For each text, whether its author has more than one work.
    """

    candidates: np.ndarray
    texts: list[Document]
    authors: np.ndarray
    folds: np.ndarray
    has_other_works: np.ndarray


def score_held_out(method: Attributor, documents: Sequence[Document], labels: np.ndarray) -> list[HeldOutScores]:
    """Cross-validate a method on the known texts, and return its scores at each length, the shortest first.

    `labels` has the label of each document's author. Each fold leaves out about a fifth of every candidate's works.
    With five candidates or more, it also leaves out a fifth of the candidates. The list is empty if no text can be
    held out.
    """
    candidate_count = labels.max() + 1
    sample = _sample_and_assign_folds(documents, labels)
    all_segments, _ = segment_texts(sample.texts, LONG_SEGMENT_CHARS)
    full_length = np.median([len(segment.text) for segment in all_segments])
    excerpt_lengths = [length for length in EXCERPT_LENGTHS if _MIN_TEXT_TO_EXCERPT_RATIO * length < full_length]
    batches_by_length: dict[float, list[HeldOutScores]] = {length: [] for length in (*excerpt_lengths, full_length)}

    for fold in progress(range(FOLDS), "calibrate", "fold"):
        is_stranger = (sample.authors % FOLDS == fold) & (len(sample.candidates) >= FOLDS)
        is_training = ~is_stranger & (sample.folds != fold)
        if is_training.all():
            continue
        training_texts = [sample.texts[index] for index in np.flatnonzero(is_training)]
        model = clone(method).fit(training_texts, sample.authors[is_training])
        true_labels = np.where(is_stranger, STRANGER_LABEL, sample.candidates[sample.authors])
        is_independent = sample.has_other_works | is_stranger

        # Test the strangers' texts, and then the other candidates' held-out texts.
        for is_tested in (is_stranger, ~is_stranger & ~is_training):
            if not is_tested.any():
                continue
            segments, text_indices = _segments_to_test(sample.texts, np.flatnonzero(is_tested))
            for length, batches in batches_by_length.items():
                tested = segments if length == full_length else [excerpt(text, int(length)) for text in segments]
                scores = np.full((len(tested), candidate_count), -np.inf)
                scores[:, sample.candidates[model.classes_]] = model.scores(tested)
                batches.append(HeldOutScores(length, scores, true_labels[text_indices], is_independent[text_indices]))

    return [_concatenate(batches) for batches in batches_by_length.values() if batches]


def _sample_and_assign_folds(documents: Sequence[Document], labels: np.ndarray) -> _Sample:
    """Choose up to `MAX_CANDIDATES` candidates and `MAX_TEXTS` texts at even intervals, and give each text its fold.

    A candidate's only text is cut in two, so that one half can be held out while the other stays in training.
    """
    texts_by_label = group_by_label(documents, labels)
    candidates = evenly_spaced(len(texts_by_label), MAX_CANDIDATES)
    texts: list[Document] = []
    authors: list[int] = []
    folds: list[int] = []
    has_other_works: list[bool] = []
    for author, label in enumerate(candidates):
        available = texts_by_label[label]
        chosen = [available[index] for index in evenly_spaced(len(available), MAX_TEXTS // len(candidates))]
        if len(chosen) == 1:
            chosen = split_evenly(chosen[0], 2)
        works = number_keys([work_of(text) for text in chosen])
        texts += chosen
        authors += [author] * len(chosen)
        folds += _folds_of_one_author(works, author)
        has_other_works += [works.max() > 0] * len(chosen)
    return _Sample(candidates, texts, np.array(authors), np.array(folds), np.array(has_other_works))


def _folds_of_one_author(works: np.ndarray, author: int) -> list[int]:
    """Return the fold of each of an author's texts.

    `works` has each text's work, numbered from 0 in order of appearance. `author` is the author's index in the sample.

    The works are divided, in that order, into up to five runs, and each run goes to one fold. Neighbouring works often
    share a topic, so training on one and testing on the next would overestimate accuracy. If the author has only one
    work, its texts are divided in the same way.
    """
    if len(works) == 1:
        # The author's only text was too short to be split, so it has to stay in training.
        return [_NO_FOLD]
    units = works if works.max() > 0 else np.arange(len(works))
    runs = units * FOLDS // (units.max() + 1)
    # The author is a stranger in fold `author % FOLDS`, where all their texts are held out anyway. Starting after that
    # fold leaves it to the fifth run, which an author with few works does not have.
    return ((runs + author + 1) % FOLDS).tolist()


def _segments_to_test(texts: Sequence[Document], indices: np.ndarray) -> tuple[list[Document], np.ndarray]:
    """Return evenly spaced segments of the texts at some indices, and the index in `texts` of each one's text."""
    segments, positions = segment_texts([texts[index] for index in indices], LONG_SEGMENT_CHARS)
    chosen = evenly_spaced(len(segments), MAX_TESTED_SEGMENTS)
    return [segments[index] for index in chosen], indices[positions[chosen]]


def _concatenate(batches: list[HeldOutScores]) -> HeldOutScores:
    return HeldOutScores(
        length=batches[0].length,
        scores=np.concatenate([batch.scores for batch in batches]),
        authors=np.concatenate([batch.authors for batch in batches]),
        is_independent=np.concatenate([batch.is_independent for batch in batches]),
    )
