"""Attribution across languages: the nearest candidate, once each language is standardised on other people's texts."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.preprocessing import normalize

from dtgrams.corpus.text.cleaning import as_documents
from dtgrams.document import Document
from dtgrams.methods.background.selection import (
    Background,
    background_sample,
    group_by_language,
    statistics_for,
    statistics_source,
    without_candidates,
)
from dtgrams.methods.background.statistics import STYLE_SEGMENT_CHARS, parser_of, statistics_of
from dtgrams.methods.background.style_space import StyleSpace
from dtgrams.methods.base import Attributor, means_by_label
from dtgrams.methods.calibration.style_likeness import StyleLikeness
from dtgrams.methods.reasons import Reason

# The distance between unit vectors that have nothing in common.
_UNRELATED = math.sqrt(2)


class _View(NamedTuple):
    """The candidates, as texts in one language are compared with them."""

    source: str
    space: StyleSpace
    centroids: np.ndarray
    likeness: StyleLikeness


def equalise_centroid_spread(centroids: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Some candidates are near to many people, and would win too often. So all get one spread on others' rows."""
    deviations = (others @ centroids.T).std(axis=0) + 1e-6
    return centroids * (deviations.mean() / deviations)[:, None]


class AdaptedClassifier(Attributor):
    """The candidate whose mean style vector has the greatest cosine with the text's. It takes parsed texts.

    Args:
        background: What shows what is usual in each language: parsed texts by other authors, or the result of
            `read_reference`. By default, and if it lacks a language, the statistics shipped for the compact models.
        blocks: The names of the style blocks to use, all by default.
        standardise, whiten: Whether to take these steps. Whitening needs background texts with authors.
        strict: Whether to refuse languages without statistics, or else to take the known texts' for them.

    Example:
        AdaptedClassifier().fit(english_texts, their_authors).predict(german_texts)
    """

    PIECE_CHARS = STYLE_SEGMENT_CHARS

    def __init__(
        self,
        background: Background | None = None,
        blocks: Sequence[str] | None = None,
        standardise: bool = True,
        whiten: bool = True,
        strict: bool = True,
    ) -> None:
        self.background = background
        self.blocks = blocks
        self.standardise = standardise
        self.whiten = whiten
        self.strict = strict

    def fit(self, texts: Any, authors: Any) -> Self:
        super().fit(texts, authors)
        self.background_ = without_candidates(self.background or [], set(self.classes_.tolist()), as_documents(texts))
        return self

    def is_transductive(self, texts: Sequence[Document]) -> bool:
        """False: no text's result depends on the other texts under test."""
        return False

    def unlikeness(self, text: Document) -> float:
        return self._view(text).likeness.unlikeness(text)

    def source(self, text: Document) -> str:
        """Whose statistics a text is compared by: `background`, `shipped` or `training`."""
        return self._view(text).source

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        # Which grams count depends on the unknown text's language too, so the rest waits until that is seen.
        self.known_, self.labels_ = documents, labels
        self.views_: dict[tuple[str | None, str | None], _View] = {}

    def _scores(self, documents: list[Document]) -> np.ndarray:
        places = defaultdict(list)
        for place, document in enumerate(documents):
            places[document.language, document.parser].append(place)
        scores = np.zeros((len(documents), len(self.classes_)))
        for own in places.values():
            view = self._view(documents[own[0]])
            scores[own] = view.space.rows([documents[at] for at in own]) @ view.centroids.T
        return scores

    def _reasons(self, documents: list[Document], first: int, second: int) -> Iterator[Reason]:
        view = self._view(documents[0])
        return view.space.reasons(documents, view.centroids[first] - view.centroids[second])

    def _view(self, text: Document) -> _View:
        key = text.language, text.parser
        if key not in self.views_:
            self.views_[key] = self._new_view(text)
        return self.views_[key]

    def _new_view(self, text: Document) -> _View:
        parsers = {language: parser_of(texts) for language, texts in group_by_language([*self.known_, text]).items()}
        source = statistics_source(self.background_, parsers)
        if source is None and (len(parsers) == 1 or not self.strict):
            source, statistics = "training", dict.fromkeys(parsers, statistics_of(self.known_))
        else:
            statistics = statistics_for(self.background_, parsers)
        space = StyleSpace(statistics, self.blocks, self.standardise)
        others = background_sample(self.background_, parsers)
        if others and self.whiten:
            space.whiten_by(others)
        centroids = normalize(means_by_label(space.rows(self.known_), self.labels_))
        # Under statistics of another kind of text all candidates lie close together. Whoever is most of their own kind
        # then leads for anyone's text, so a lead counts for less.
        apart = min(1, pdist(centroids).mean() / _UNRELATED)
        if others:
            centroids = equalise_centroid_spread(centroids, space.rows(group_by_language(others)[str(text.language)]))
        return _View(str(source), space, centroids * apart, StyleLikeness(space, self.known_, self.labels_))
