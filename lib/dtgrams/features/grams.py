"""List the grams of one document: as 64-bit ids for counting, and as text for people to read.

A gram is a short pattern of characters, words or tags, taken from the text or from its dependency trees. A feature says
which patterns are meant: `char-3` is runs of three characters, and `pq-2-3-upos` is a DT-gram, a small piece of a tree.
`SHAPES` lists the kinds of DT-gram. Features of the kind `path` are the shortest paths through a graph that merges all
the trees. A gram's *name* is its text, such as `VERB NOUN`.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtgrams.corpus.text.words import HIDDEN_WORD, lower_case, word_list
from dtgrams.document import Document, WordShares
from dtgrams.errors import SettingsError
from dtgrams.features.forest import Forest, depth_first_order, node_labels
from dtgrams.features.graphs.graph import Graph
from dtgrams.features.names import SHAPES, WORDS_FEATURE, Feature, feature_named
from dtgrams.features.vectors.ids import (
    PADDING,
    Vector,
    count_ids,
    dictionary_encode,
    hash_label,
    hash_labels,
    look_up,
    ngram_ids,
    ngram_starts,
    sum_vectors,
    unigram_ids,
)

_ALL = slice(None)
# A table of frequencies does not give its texts' lengths. At this one, no method allows for chance in the counts.
_WORDS_IN_TABLE_TEXT = 1e9


class LabelSequence(NamedTuple):
    """The characters, words or tags of a text, over which n-grams run.

    Attributes:
        labels: The labels in text order, or else only the distinct labels.
        codes: Indexes `labels` to give the sequence. It is a slice of everything if they are in text order already.
        run_lengths: The lengths of the consecutive runs, such as sentences, that an n-gram must stay within.
    """

    labels: Sequence[str]
    codes: np.ndarray | slice
    run_lengths: list[int]


class DocumentGrams:
    """The grams of one document, for any feature.

    Use one instance for all features of a document, because the features of its trees share most of their work.
    """

    def __init__(self, document: Document) -> None:
        self.document = document

    def ids(self, feature_name: str) -> np.ndarray:
        """Return the id of every gram, in text order or, for trees, depth first."""
        feature = _gram_feature(feature_name)
        if feature.kind in SHAPES:
            ids = self._forest.ids(feature)
        elif feature.kind == "path":
            ids = hash_labels(self.names(feature_name))
        else:
            labels, codes, run_lengths = self.sequence(feature.kind)
            starts = ngram_starts(run_lengths, feature.horizontal)
            ids = ngram_ids(hash_labels(labels)[codes], starts, feature.horizontal)
        # Adding the hash of the name keeps two features from sharing an id.
        return ids + hash_label(feature_name)

    def counts(self, feature_name: str) -> Vector:
        """Return how often each gram occurs, sorted by id."""
        if self.document.frequencies:
            return _counts_from_table(self.document.frequencies)
        return count_ids(self.ids(feature_name))

    def names(self, feature_name: str, gram_indices: np.ndarray | slice = _ALL) -> list[str]:
        """Return the text of every gram in the order of `ids`, or only of the grams at some indices in that order."""
        feature = _gram_feature(feature_name)
        if feature.kind == "path":
            paths = Graph.of([self.document.trees]).path_names(feature.label)
            return np.array(paths, dtype=object)[gram_indices].tolist()

        label_indices = self.positions(feature_name)[gram_indices]
        labels: Sequence[str]
        if feature.kind in SHAPES:
            # Padding is a place in a gram that no word fills. Its label comes last, where position -1 reaches it.
            labels = [*node_labels(self.document.trees, feature.label), PADDING]
        else:
            labels, codes, _ = self.sequence(feature.kind)
            if not isinstance(codes, slice):
                label_indices = codes[label_indices]
        grams = np.array(list(labels), dtype=object)[label_indices].tolist()
        separator = "" if feature.kind == "char" else " "
        return [separator.join(gram) for gram in grams]

    def named_counts(self, feature_name: str) -> dict[str, int]:
        """Return how often each gram occurs, keyed and sorted by the gram's text."""
        return dict(sorted(Counter(self.names(feature_name)).items()))

    def positions(self, feature_name: str) -> np.ndarray:
        """Return a row for every DT-gram or n-gram with the positions of its words or characters. Padding is -1."""
        feature = _gram_feature(feature_name)
        if feature.kind in SHAPES:
            return self._forest.positions(feature)
        starts = ngram_starts(self.sequence(feature.kind).run_lengths, feature.horizontal)
        return starts[:, None] + np.arange(feature.horizontal)

    def sequence(self, kind: str) -> LabelSequence:
        """Return the labels for n-grams of a kind: `char`, `words` (as typed), `word` (the parser's) or `upos`."""
        if kind == "char":
            characters = " ".join(lower_case(self.document.text).split())
            return LabelSequence(characters, _ALL, [len(characters)])
        if kind == "words":
            return self.document.once("typed words", lambda: _typed_words(self.document.text))
        parse = self.document.trees
        labels = [lower_case(word) for word in parse.words] if kind == "word" else list(parse.upos)
        return LabelSequence(labels, _ALL, list(parse.sentence_lengths))

    @cached_property
    def _forest(self) -> Forest:
        parse = self.document.trees
        parents = parse.parents()
        return Forest(parents, depth_first_order(parents), lambda label: hash_labels(node_labels(parse, label)))


def cached_gram_counts(document: Document, feature_name: str) -> Vector:
    """Return a document's gram counts. They are cached on the document, since many fits may ask for them."""
    return document.once(("feature", feature_name), lambda: DocumentGrams(document).counts(feature_name))


def find_gram_names(ids: np.ndarray, documents: Iterable[Document], feature_name: str) -> list[str]:
    """Return the text of the grams with these ids, each of which must occur in one of the documents.

    An id is a hash and cannot be decoded, so the documents are searched until every id has been seen.
    """
    name_by_id: dict[int, str] = {}
    missing_ids = np.sort(ids)
    for document in documents:
        if not len(missing_ids):
            break
        if document.frequencies:
            # All texts from a table have the same words.
            words = document.frequencies.words
            name_by_id.update(zip(unigram_ids(words, WORDS_FEATURE).tolist(), words, strict=True))
            break
        grams = DocumentGrams(document)
        document_ids = grams.ids(feature_name)
        is_missing = look_up(Vector(missing_ids, np.ones(len(missing_ids), dtype=bool)), document_ids)
        matches = np.flatnonzero(is_missing)
        new_ids, first_matches = np.unique(document_ids[matches], return_index=True)
        if len(new_ids):
            names = grams.names(feature_name, matches[first_matches])
            name_by_id.update(zip(new_ids.tolist(), names, strict=True))
            missing_ids = np.setdiff1d(missing_ids, new_ids, assume_unique=True)
    return [name_by_id[gram_id] for gram_id in ids.tolist()]


def _counts_from_table(frequencies: WordShares) -> Vector:
    """Return a table's row as counts of the feature `words`. The words that it does not list count as hidden."""
    ids = unigram_ids([*frequencies.words, HIDDEN_WORD], WORDS_FEATURE)
    shares = np.append(frequencies.shares, max(0, 1 - frequencies.shares.sum()))
    return sum_vectors([Vector(ids[shares > 0], _WORDS_IN_TABLE_TEXT * shares[shares > 0])])


def _typed_words(text: str) -> LabelSequence:
    """Return the words of a text with each distinct word stored once, so that a novel takes little memory."""
    words = word_list(text)
    distinct_words, codes = dictionary_encode(words)
    return LabelSequence(distinct_words, codes, [len(words)])


def _gram_feature(name: str) -> Feature:
    """Return the feature with this name, or raise `SettingsError` if it has no grams."""
    feature = feature_named(name)
    if feature.kind == "life":
        raise SettingsError("life is a vector of statistics and has no grams: it suits the SVM and XGBoost only")
    return feature
