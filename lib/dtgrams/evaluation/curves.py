"""The adapted method's accuracy against the number of candidates and the amount of known text.

It scores each candidate without regard to the others. So one ranking of all authors for a text tells exactly how
often its author would come first among any number of them, drawn at random.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom
from sklearn.preprocessing import normalize

from dtgrams.document import Document
from dtgrams.features.segments import segment_texts
from dtgrams.methods.background.selection import (
    ParserFingerprints,
    background_sample,
    group_by_language,
    statistics_for,
    statistics_source,
)
from dtgrams.methods.background.statistics import STYLE_SEGMENT_CHARS, statistics_of
from dtgrams.methods.background.style_space import StyleSpace
from dtgrams.methods.base import means_by_label
from dtgrams.methods.classifiers.adapted import equalise_centroid_spread


class ComparisonSpace(NamedTuple):
    """The space that a pair's texts are compared in, whose statistics it has, and the background's rows by language."""

    space: StyleSpace
    source: str
    others: dict[str, np.ndarray]

    def vectors(self, texts: Sequence[Document]) -> np.ndarray:
        """Each text's pieces added up, so that a sum of vectors points where the method's centroid does."""
        parts, owners = segment_texts(texts, STYLE_SEGMENT_CHARS)
        return (means_by_label(self.space.rows(parts), owners) * np.bincount(owners)[:, None]).astype(np.float32)


class TextVector(NamedTuple):
    author: str
    is_test: bool
    length: int
    vector: np.ndarray


class Point(NamedTuple):
    """How often an author's `documents` under test are theirs, given `known` documents of each of some `candidates`."""

    candidates: int
    known: int
    author: str
    known_chars: int
    documents: int
    accuracy: float


def comparison_space(
    background: Sequence[Document], parsers: ParserFingerprints, own: Callable[[], Sequence[Document]]
) -> ComparisonSpace:
    """Where neither background nor shipped statistics serve, the pair's `own` texts do, without their authors."""
    if not (source := statistics_source(background, parsers)):
        statistics = {language: statistics_of(texts) for language, texts in group_by_language(own()).items()}
        return ComparisonSpace(StyleSpace(statistics), "transductive", {})
    space = StyleSpace(statistics_for(background, parsers))
    if others := background_sample(background, parsers):
        space.whiten_by(others)
    return ComparisonSpace(
        space, source, {code: space.rows(texts) for code, texts in group_by_language(others).items()}
    )


def accuracies(
    texts: Iterable[TextVector], others: np.ndarray | None, candidates: Sequence[int], known: Sequence[int]
) -> Iterator[Point]:
    """`texts` has each author's known texts together, and after all of those, each author's texts under test.

    `others` has the background's rows in the language under test. Only the centroids are held in memory.
    """
    sides = groupby(texts, attrgetter("is_test"))
    numbers, sums, chars, lasts = dict[str, int](), [], [], np.array(known) - 1
    for author, group in groupby(next(sides)[1], attrgetter("author")):
        own, numbers[author] = list(group), len(numbers)
        sums.append(np.cumsum([each.vector for each in own], axis=0)[lasts])
        chars.append(np.cumsum([each.length for each in own])[lasts].tolist())
    centroids = [normalize(np.array([each[amount] for each in sums])) for amount in range(len(known))]
    centroids = (
        centroids
        if others is None
        else [equalise_centroid_spread(each, others).astype(np.float32) for each in centroids]
    )
    del sums
    # By the number of authors who beat the true one: the probability that none of them is among the candidates.
    wins = {count: hypergeom.pmf(0, len(numbers) - 1, np.arange(len(numbers)), count - 1) for count in candidates}
    for author, group in groupby(next(sides)[1], attrgetter("author")):
        vectors, number = np.array([each.vector for each in group]), numbers[author]
        for amount, documents in enumerate(known):
            scores = vectors @ centroids[amount].T
            # A tie is no win.
            rivals = (scores >= scores[:, [number]]).sum(axis=1) - 1
            for count in candidates:
                accuracy = float(wins[count][rivals].mean())
                yield Point(count, documents, author, chars[number][amount], len(vectors), accuracy)
