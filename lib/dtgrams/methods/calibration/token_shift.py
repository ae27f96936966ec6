"""Domain shift within one language: how far a text differs in kind, such as genre, from a set of reference texts.

A calibration that was learnt on one kind of text does not hold for another, so callers trust their scores less as the
shift grows. The shift is measured on the frequencies of tokens, which are words and punctuation marks. The reference
texts are the candidates' known texts in attribution, and other people's texts in verification.
"""

import math
import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dtgrams.document import Document
from dtgrams.features import surface
from dtgrams.features.segments import character_windows, evenly_spaced, number_keys, segment_texts, work_of
from dtgrams.features.vectors.ids import Vector, as_matrix, document_frequencies

# The reference texts are read in segments, and the text to be measured is read in windows no longer than a segment.
SEGMENT_CHARS = 2_500
MAX_SEGMENTS = 400
MAX_WINDOWS = 8
_MIN_WINDOW_CHARS = 50
# A window has one of a ladder of lengths, which halves every this many steps.
_LENGTHS_PER_HALVING = 3
COMMON_TOKENS = 100
# A text is compared with this share of the reference segments: the ones most similar to it.
NEIGHBOUR_SHARE = 0.1
MIN_NEIGHBOURS = 3
# Without this floor, very few or very uniform reference texts would make any difference seem large.
_MIN_DEVIATION = 0.01
_DIGIT = re.compile(r"\d")


class _Profiles(NamedTuple):
    """The square roots of texts' relative token frequencies, with a row for each text.

    Attributes:
        all_tokens: A column for each token of the reference texts.
        common_tokens: A column for each of the most widespread tokens, and a last one for all the others together.
    """

    all_tokens: sparse.csr_matrix
    common_tokens: np.ndarray


class _Similarities(NamedTuple):
    """How similar some texts (rows) are to the reference segments (columns), in two views, as in `_Profiles`."""

    all_tokens: np.ndarray
    common_tokens: np.ndarray


class _Baseline(NamedTuple):
    """How similar the reference segments are to their nearest neighbours in other groups, in one view.

    Attributes:
        view: An index into `_Similarities`.
        neighbours: The number of nearest neighbours whose similarities are averaged.
        median: The median of that average, over the segments.
        deviation: Its standard deviation.
    """

    view: int
    neighbours: int
    median: float
    deviation: float


class DomainShift:
    """Measures how much farther a text is from its nearest reference texts than those are from one another.

    Similarity is the Bhattacharyya coefficient of token frequencies, over all tokens and over the commonest alone.

    Args:
        texts: The reference texts, all in one language.
        groupings: One or more ways to group the texts. Each has a key for every text, such as its author. The baseline
            is how near a reference text comes to the texts of other groups.
    """

    def __init__(self, texts: Sequence[Document], *groupings: Sequence[Hashable]) -> None:
        segments, text_indices = segment_texts(texts, SEGMENT_CHARS)
        chosen = evenly_spaced(len(segments), MAX_SEGMENTS)
        self.segments = [segments[index].text for index in chosen]
        self.text_indices = text_indices[chosen]
        self.median_length = float(np.median([len(segment) for segment in self.segments]))

        self.groupings = []
        for keys in groupings:
            groups = number_keys(keys)[self.text_indices]
            if groups.min() == groups.max():
                # There is no other group to compare with, so each segment becomes a group by itself.
                groups = np.arange(len(groups))
            self.groupings.append(groups)

        counts = [_token_counts(segment) for segment in self.segments]
        segments_per_token = document_frequencies(counts)
        self.token_ids = segments_per_token.ids
        self.common_columns = np.sort(np.argsort(-segments_per_token.values, kind="stable")[:COMMON_TOKENS])
        self.profiles = self._profiles(counts)
        self.baselines_by_length: dict[int, list[_Baseline]] = {}

    def measure(self, text: Document, is_allowed: np.ndarray | None = None) -> float:
        """Return the text's domain shift in standard deviations, averaged over the views and groupings.

        `is_allowed` says for each reference text whether it may serve as a neighbour. It is ignored if it would leave
        no segment.
        """
        length = self._window_length(text)
        if length not in self.baselines_by_length:
            self.baselines_by_length[length] = self._baselines(length)
        views = list(self._similarities(character_windows(text.text, length, MAX_WINDOWS)))
        if is_allowed is not None and is_allowed[self.text_indices].any():
            views = [similarities[:, is_allowed[self.text_indices]] for similarities in views]
        shifts = []
        for baseline in self.baselines_by_length[length]:
            similarity = _mean_of_largest(views[baseline.view], baseline.neighbours).mean()
            shifts.append((baseline.median - similarity) / baseline.deviation)
        return float(np.mean(shifts))

    def _window_length(self, text: Document) -> int:
        """Return the length at which to compare a text, rounded down to a step of the ladder.

        Similarity grows with length, so the baseline must be measured at the same length as the text. Rounding lets
        many texts share one baseline.
        """
        usable_length = min(self.median_length, max(len(text.text), _MIN_WINDOW_CHARS))
        steps = math.ceil(_LENGTHS_PER_HALVING * math.log2(self.median_length / usable_length))
        return max(1, int(self.median_length / 2 ** (steps / _LENGTHS_PER_HALVING)))

    def _baselines(self, length: int) -> list[_Baseline]:
        """Return a baseline for each grouping and view, from windows of this length."""
        tested, views = self._compare_segments(length)
        baselines = []
        for groups in self.groupings:
            is_other_group = groups[tested, None] != groups  # (tested segments, all segments)
            wanted_neighbours = max(MIN_NEIGHBOURS, int(NEIGHBOUR_SHARE * len(groups)))
            available_neighbours = is_other_group.sum(axis=1).min()
            neighbours = max(1, min(wanted_neighbours, available_neighbours))
            for view, similarities in enumerate(views):
                nearest = _mean_of_largest(np.where(is_other_group, similarities, 0), neighbours)
                deviation = math.hypot(nearest.std(), _MIN_DEVIATION)
                baselines.append(_Baseline(view, neighbours, float(np.median(nearest)), deviation))
        return baselines

    def _compare_segments(self, length: int) -> tuple[np.ndarray, _Similarities]:
        """Compare a window from the middle of each segment that is long enough with all the whole segments.

        Return the indices of the segments that were long enough, and their windows' similarities.
        """
        tested = np.flatnonzero([len(segment) >= length for segment in self.segments])
        windows = [character_windows(self.segments[index], length, max_windows=1)[0] for index in tested]
        return tested, self._similarities(windows)

    def _similarities(self, texts: Sequence[str]) -> _Similarities:
        """Return the Bhattacharyya coefficient of each text with each reference segment."""
        profiles = self._profiles([_token_counts(text) for text in texts])
        return _Similarities(
            all_tokens=(profiles.all_tokens @ self.profiles.all_tokens.T).toarray(),
            common_tokens=profiles.common_tokens @ self.profiles.common_tokens.T,
        )

    def _profiles(self, counts: list[Vector]) -> _Profiles:
        totals = np.array([max(1, text_counts.values.sum()) for text_counts in counts])
        frequencies = sparse.diags(1 / totals) @ as_matrix(counts, self.token_ids)
        common = frequencies[:, self.common_columns].toarray()
        rest = (1 - common.sum(axis=1)).clip(0)
        return _Profiles(frequencies.sqrt(), np.sqrt(np.column_stack([common, rest])))


class CandidateDomainShift(DomainShift):
    """Measures domain shift against the known texts of an attribution, and also against one candidate's texts alone.

    The second measure helps when the known texts are varied, since a text of any kind then finds near neighbours. Its
    baseline is how similar each segment is to its author's other works. A work is the whole that a text was taken from,
    such as a novel.

    Args:
        texts: The known texts, all in one language.
        labels: The number of each text's candidate.
    """

    def __init__(self, texts: Sequence[Document], labels: np.ndarray) -> None:
        works = [work_of(text) for text in texts]
        super().__init__(texts, labels.tolist(), works)
        self.segment_labels = labels[self.text_indices]
        self.segment_works = number_keys(works)[self.text_indices]
        self.same_author_by_length: dict[int, np.ndarray] = {}

    def measure_with_candidate(self, text: Document, label: int) -> float:
        """Return the mean of the shift from all known texts and the shift from one candidate's texts.

        The latter uses only the commonest tokens. It is left out if too few segments have another work by the same
        author to give a baseline, or if none of the candidate's segments was sampled.
        """
        overall_shift = self.measure(text)
        length = self._window_length(text)
        if length not in self.same_author_by_length:
            self.same_author_by_length[length] = self._same_author_similarities(length)
        baseline = self.same_author_by_length[length]
        if len(baseline) < MIN_NEIGHBOURS or label not in self.segment_labels:
            return overall_shift
        similarities = self._similarities(character_windows(text.text, length, MAX_WINDOWS)).common_tokens
        similarity = similarities[:, self.segment_labels == label].mean()
        candidate_shift = (np.median(baseline) - similarity) / math.hypot(baseline.std(), _MIN_DEVIATION)
        return float(overall_shift + candidate_shift) / 2

    def _same_author_similarities(self, length: int) -> np.ndarray:
        """Return each segment's mean similarity to its author's other works, for the segments that have any."""
        tested, similarities = self._compare_segments(length)
        is_same_author = self.segment_labels[tested, None] == self.segment_labels
        is_other_work = self.segment_works[tested, None] != self.segment_works
        is_compared = is_same_author & is_other_work
        has_other_works = is_compared.any(axis=1)
        return similarities.common_tokens[has_other_works].mean(axis=1, where=is_compared[has_other_works])


def _token_counts(text: str) -> Vector:
    """Count the words and punctuation marks of a text, with every digit read as 0."""
    return surface.words(_DIGIT.sub("0", text), sizes=(1,)).counts()


def _mean_of_largest(rows: np.ndarray, count: int) -> np.ndarray:
    """Return the mean of the `count` largest values in each row."""
    return np.sort(rows, axis=1)[:, -count:].mean(axis=1)
