"""The people of a background: texts by people who are not candidates, and so are never named."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from dtgrams.corpus.text.names import name_key
from dtgrams.document import Document
from dtgrams.features.segments import flatten_segments, text_hash, work_of
from dtgrams.methods.base import means_by_label
from dtgrams.methods.calibration.references import MAX_SEGMENTS_PER_CANDIDATE, segments_of
from dtgrams.methods.calibration.views import LogCosine, word_counts

MAX_BACKGROUND_PEOPLE = 40
_MAX_SEGMENTS_PER_PERSON = 4
_MAX_PEOPLE_CONSIDERED = 400


def person_of(text: Document) -> str:
    """Return a key for the writer of a background text. Without an author, each work gets a key of its own."""
    return name_key(text.author) if text.author else work_of(text)


class BackgroundPeople:
    """A few segments by each person, from whom a comparison takes those who are most like its candidates."""

    def __init__(self, texts: Sequence[Document]) -> None:
        texts_by_person = defaultdict(list)
        # This order does not depend on how the texts were read.
        for text in sorted(texts, key=text_hash):
            texts_by_person[person_of(text)].append(text)
        self.keys = list(texts_by_person)[:_MAX_PEOPLE_CONSIDERED]
        self.segments = [segments_of(texts_by_person[key], _MAX_SEGMENTS_PER_PERSON) for key in self.keys]

    def nearest(self, known: Sequence[Document], excluded: Collection[str] = ()) -> list[list[Document]]:
        """Return the segments of the people whose words are most like the known texts', leaving out some keys."""
        allowed = np.flatnonzero([key not in excluded for key in self.keys])
        if len(allowed) > MAX_BACKGROUND_PEOPLE:
            cosine, usual, labels = self._word_similarity
            known_counts = [word_counts(segment) for segment in segments_of(known, MAX_SEGMENTS_PER_CANDIDATE)]
            gains = means_by_label((cosine.to_references(known_counts).mean(axis=0) - usual)[:, None], labels)
            allowed = np.sort(allowed[np.argsort(-gains[allowed, 0], kind="stable")[:MAX_BACKGROUND_PEOPLE]])
        return [self.segments[index] for index in allowed]

    @cached_property
    def _word_similarity(self) -> tuple[LogCosine, np.ndarray, np.ndarray]:
        """The similarity to all segments, each one's usual value, which is higher for long texts, and its person."""
        segments, labels = flatten_segments(self.segments)
        cosine = LogCosine([word_counts(segment) for segment in segments], use_idf=True)
        return cosine, np.median(cosine.to_references(None), axis=0), labels
