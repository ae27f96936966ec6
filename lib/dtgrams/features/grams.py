"""Any feature's grams in one document: as ids for counting, and as text for people."""

from collections import Counter
from functools import cached_property

import numpy as np

from dtgrams.document import Document
from dtgrams.errors import SettingsError
from dtgrams.features.forest import Forest, node_labels
from dtgrams.features.graph import Graph
from dtgrams.features.ids import PADDING, Vector, hash_of, hashes, ngram_ids, ngram_starts, tally
from dtgrams.features.names import SHAPES, Feature, feature_named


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
            labels, lengths = self._sequence(feature.kind)
            ids = ngram_ids(hashes(labels), lengths, feature.horizontal)
        return ids + hash_of(name)

    def counts(self, name: str) -> Vector:
        return tally(self.ids(name))

    def names(self, name: str) -> list[str]:
        """Every gram as text, in the order of `ids`."""
        feature = _of_grams(name)
        if feature.kind == "path":
            return Graph.of([self.document.trees]).path_names(feature.label)
        if feature.kind in SHAPES:
            labels = [*node_labels(self.document.trees, feature.label), PADDING]
        else:
            labels = self._sequence(feature.kind)[0]
        join = "".join if feature.kind == "char" else " ".join
        return list(map(join, np.array(labels, dtype=object)[self.positions(name)].tolist()))

    def named_counts(self, name: str) -> dict[str, int]:
        return dict(sorted(Counter(self.names(name)).items()))

    def positions(self, name: str) -> np.ndarray:
        """A row for every gram, with the positions of its words or characters; -1 is padding."""
        feature = _of_grams(name)
        if feature.kind in SHAPES:
            return self._forest.positions(feature)
        starts = ngram_starts(self._sequence(feature.kind)[1], feature.horizontal)
        return starts[:, None] + np.arange(feature.horizontal)

    @cached_property
    def _forest(self) -> Forest:
        return Forest(self.document.trees)

    def _sequence(self, kind: str) -> tuple[list[str], list[int]]:
        """The labels that n-grams run over, and the runs that they stay within."""
        if kind == "char":
            letters = list(" ".join(self.document.text.lower().split()))
            return letters, [len(letters)]
        parse = self.document.trees
        labels = [word.lower() for word in parse.words] if kind == "word" else list(parse.upos)
        return labels, list(parse.sentence_lengths)


def counts_of(document: Document, name: str) -> Vector:
    """A feature's counts, kept with the document for the next fit."""
    return document.once(name, lambda: Grams(document).counts(name))


def _of_grams(name: str) -> Feature:
    feature = feature_named(name)
    if feature.kind == "life":
        raise SettingsError("life is a vector of statistics and has no grams: it suits the SVM and XGBoost only")
    return feature
