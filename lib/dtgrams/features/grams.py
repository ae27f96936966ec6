"""Any feature's grams in one document: as ids for counting, and as text for people."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtgrams.corpus.text.words import word_list
from dtgrams.document import Document
from dtgrams.errors import SettingsError
from dtgrams.features.forest import Forest, depth_first, node_labels
from dtgrams.features.graphs.graph import Graph
from dtgrams.features.names import SHAPES, Feature, feature_named
from dtgrams.features.vectors.ids import (
    PADDING,
    Vector,
    count_ids,
    hash_of,
    hashes,
    look_up,
    ngram_ids,
    ngram_starts,
    numbered,
)

_ALL = slice(None)


class Labels(NamedTuple):
    """N-grams run over `labels`, taken in `order`, and stay within runs of these `lengths`."""

    labels: Sequence[str]
    order: np.ndarray | slice
    lengths: list[int]


class Grams:
    """Ask one instance for all features of a document: they share most of the work."""

    def __init__(self, document: Document) -> None:
        self.document = document

    def ids(self, name: str) -> np.ndarray:
        """Every gram's id, in text order or, for trees, depth first. No two features share an id."""
        feature = _of_grams(name)
        if feature.kind in SHAPES:
            ids = self._forest.ids(feature)
        elif feature.kind == "path":
            ids = hashes(self.names(name))
        else:
            labels, order, lengths = self.sequence(feature.kind)
            ids = ngram_ids(hashes(labels)[order], ngram_starts(lengths, feature.horizontal), feature.horizontal)
        return ids + hash_of(name)

    def counts(self, name: str) -> Vector:
        return count_ids(self.ids(name))

    def names(self, name: str, places: np.ndarray | slice = _ALL) -> list[str]:
        """Every gram as text, in the order of `ids`, or those at some places in that order."""
        feature = _of_grams(name)
        if feature.kind == "path":
            return np.array(Graph.of([self.document.trees]).path_names(feature.label), dtype=object)[places].tolist()
        positions = self.positions(name)[places]
        if feature.kind in SHAPES:
            labels: Sequence[str] = [*node_labels(self.document.trees, feature.label), PADDING]
        else:
            labels, order, _ = self.sequence(feature.kind)
            positions = positions if isinstance(order, slice) else order[positions]
        join = "".join if feature.kind == "char" else " ".join
        return list(map(join, np.array(list(labels), dtype=object)[positions].tolist()))

    def named_counts(self, name: str) -> dict[str, int]:
        return dict(sorted(Counter(self.names(name)).items()))

    def positions(self, name: str) -> np.ndarray:
        """A row for every gram, with the positions of its words or characters; -1 is padding."""
        feature = _of_grams(name)
        if feature.kind in SHAPES:
            return self._forest.positions(feature)
        starts = ngram_starts(self.sequence(feature.kind).lengths, feature.horizontal)
        return starts[:, None] + np.arange(feature.horizontal)

    @cached_property
    def _forest(self) -> Forest:
        parse = self.document.trees
        return Forest(parents := parse.parents(), depth_first(parents), lambda label: hashes(node_labels(parse, label)))

    def sequence(self, kind: str) -> Labels:
        if kind == "char":
            letters = " ".join(self.document.text.lower().split())
            return Labels(letters, _ALL, [len(letters)])
        if kind == "words":
            return self.document.once("typed words", lambda: _typed_words(self.document.text))
        parse = self.document.trees
        labels = [word.lower() for word in parse.words] if kind == "word" else list(parse.upos)
        return Labels(labels, _ALL, list(parse.sentence_lengths))


def counts_of(document: Document, name: str) -> Vector:
    """A feature's counts, kept with the document for the next fit."""
    return document.once(name, lambda: Grams(document).counts(name))


def names_of(ids: np.ndarray, documents: Iterable[Document], name: str) -> list[str]:
    """The names of a feature's grams, each of which is in one of the documents."""
    found: dict[int, str] = {}
    missing = np.sort(ids)
    for grams in map(Grams, documents):
        if not len(missing):
            break
        own = grams.ids(name)
        places = np.flatnonzero(look_up(Vector(missing, np.ones(len(missing), dtype=bool)), own))
        named, first = np.unique(own[places], return_index=True)
        if len(named):
            found.update(zip(named.tolist(), grams.names(name, places[first]), strict=True))
            missing = np.setdiff1d(missing, named, assume_unique=True)
    return [found[gram] for gram in ids.tolist()]


def _typed_words(text: str) -> Labels:
    """Each word is kept once, so that a novel takes little memory."""
    words = word_list(text)
    return Labels(*numbered(words), [len(words)])


def _of_grams(name: str) -> Feature:
    feature = feature_named(name)
    if feature.kind == "life":
        raise SettingsError("life is a vector of statistics and has no grams: it suits the SVM and XGBoost only")
    return feature
