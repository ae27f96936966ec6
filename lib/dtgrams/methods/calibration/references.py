"""Choosing the references: the segments of text that an unknown text is compared with.

They are by the candidates, and by the people of the background. Every person gives a limited number of segments of
like length, so that having more text is no advantage.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtgrams.document import Document
from dtgrams.features.segments import (
    evenly_spaced,
    join_texts,
    number_keys,
    sample_segments,
    split_evenly,
    work_of,
)

SEGMENT_CHARS = 3_000
MAX_SEGMENTS_PER_CANDIDATE = 16
# With many candidates, each gives fewer segments, so that there are no more than this in all.
MAX_CANDIDATE_SEGMENTS = 640
# If there are fewer references than this, each is halved, because too few pairs cannot show how much people differ.
_MIN_SEGMENTS = 6


class References(NamedTuple):
    """The segments, and who wrote them.

    Attributes:
        segments: The candidates' segments, and then the background's.
        people: The number of each segment's writer. The candidates come first.
        works: The number of each segment's work, the whole that it was taken from.
        candidates: How many candidates there are.
        authorless: How many of the numbers in `people` stand for a background work that has no author.
    """

    segments: list[Document]
    people: np.ndarray
    works: np.ndarray
    candidates: int
    authorless: int

    @property
    def authorless_share(self) -> float:
        return self.authorless / (int(self.people.max()) + 1)

    @property
    def distinct_people(self) -> int:
        """How many people are known to be different. All texts without an author may be by one person."""
        return int(self.people.max()) + 1 - max(0, self.authorless - 1)


def make_references(candidates: Sequence[Sequence[Document]], background: Sequence[Sequence[Document]]) -> References:
    """Return the references from each candidate's known texts, and from each background person's segments."""
    limit = min(MAX_SEGMENTS_PER_CANDIDATE, MAX_CANDIDATE_SEGMENTS // len(candidates))
    by_person = [segments_of(texts, limit) for texts in candidates] + [list(segments) for segments in background]
    if sum(map(len, by_person)) < _MIN_SEGMENTS:
        by_person = [[half for segment in segments for half in split_evenly(segment, 2)] for segments in by_person]
    all_segments = [segment for segments in by_person for segment in segments]
    people = np.repeat(np.arange(len(by_person)), [len(segments) for segments in by_person])
    works = number_keys(list(zip(people, map(work_of, all_segments), strict=True)))
    authorless = sum(not segments[0].author for segments in background)
    return References(all_segments, people, works, len(candidates), authorless)


def segments_of(texts: Sequence[Document], limit: int) -> list[Document]:
    """Return up to `limit` segments from all over one person's texts. Short texts are joined if they are too many."""
    texts = sorted(texts, key=lambda text: (str(text.language), text.work or ""))
    if len(texts) > limit:
        texts = [_join_leading(texts[run[0] : run[-1] + 1]) for run in np.array_split(range(len(texts)), limit)]
    by_text = [sample_segments(text, SEGMENT_CHARS, limit) for text in texts]
    # Every text gives a segment before any gives a second, so that one long work does not crowd out the others.
    in_turns = [index for turn in range(limit) for index, segments in enumerate(by_text) if turn < len(segments)]
    counts = np.bincount(in_turns[:limit])
    chosen = []
    for segments, count in zip(by_text, counts, strict=True):
        chosen += [segments[index] for index in evenly_spaced(len(segments), count)]
    return chosen


def _join_leading(texts: Sequence[Document]) -> Document:
    """Join the first text with those after it in its language, as long as they fit into one segment."""
    in_language = [text for text in texts if text.language == texts[0].language]
    total_lengths = np.cumsum([len(text.text) for text in in_language])
    return join_texts(in_language[: max(1, int(np.sum(total_lengths <= SEGMENT_CHARS)))])
