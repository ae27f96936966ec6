"""Encode documents as small arrays, and list the grams of many encoded documents at once.

A gram is a short pattern of characters, words or tags, and a feature says which patterns are meant. A *layer* is what a
feature's grams are made of, such as the trees or the characters. A *label* is one element of a layer, such as a word's
tags or a character. A *path* is a shortest path through a graph that merges all of a document's trees.

The Spark pipeline stores one encoding for each layer of a document instead of its gram counts. Together, the 120
features of trees would need about 290 stored counts for each word of text, and their encoding needs five bytes a word.
Computing the counts from the encoding is quicker than reading them.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, pairwise, tee
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtgrams.document import Document
from dtgrams.features.forest import Forest, node_labels
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.names import TREE_LAYER, feature_named
from dtgrams.features.vectors.ids import (
    PADDING,
    Vector,
    dictionary_encode,
    hash_label,
    hash_labels,
    ngram_ids,
    ngram_starts,
    run_boundaries,
)

# With this many words or characters in a batch, its working arrays stay in the processor's cache.
LABELS_PER_BATCH = 30_000
_LINK_TYPE = "<i4"


class Encoding(NamedTuple):
    """One layer of one document, as the `encodings` table stores it. docs/lake.md gives the format.

    Attributes:
        labels: The distinct labels. A word in a tree has its tag and its relation, such as `NOUN#obj`.
        codes: For each word, character or graph path in turn, the index of its label, as an unsigned integer.
        links: Signed 32-bit integers. For trees, each is the position of a word's head minus that of the word, or 0 for
            a root. For other layers, they are the lengths of the runs, such as sentences, that n-grams stay within.
    """

    labels: list[str]
    codes: bytes
    links: bytes

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Encoding":
        """Return the encoding in a row of the `encodings` table."""
        return cls(row["labels"], row["codes"], row["links"])


class GramOccurrences(NamedTuple):
    """The id of every gram in several documents. Document `n` has the grams `ids[starts[n] : starts[n + 1]]`."""

    ids: np.ndarray
    starts: np.ndarray

    def counts_by_document(self) -> tuple[Vector, np.ndarray]:
        """Return the gram counts of all documents in one vector, and the index at which each document's counts start.

        Each document's part of the vector is sorted by id. A last index marks the end of the last part.
        """
        ids = self.ids.copy()
        for start, end in pairwise(self.starts.tolist()):
            ids[start:end].sort()
        # A count is the length of a run of equal ids within one document.
        is_boundary = run_boundaries(ids)
        is_boundary[self.starts] = True
        boundaries = np.flatnonzero(is_boundary)
        counts = np.empty(len(boundaries) - 1, np.int32)
        np.subtract(boundaries[1:], boundaries[:-1], out=counts, casting="unsafe")
        return Vector(ids.take(boundaries[:-1]), counts), np.searchsorted(boundaries, self.starts)


def encode(document: Document, layer: str) -> Encoding:
    """Return the encoding of one layer of a document. `layer` is a value of `Feature.layer`."""
    links: np.ndarray | list[int]
    if layer == TREE_LAYER:
        parents = document.trees.parents()
        labels, codes = dictionary_encode(node_labels(document.trees, "both"))
        links = np.where(parents < 0, 0, parents - np.arange(len(parents)))
    elif layer.startswith("path"):
        labels, codes = dictionary_encode(DocumentGrams(document).names(layer))
        links = [len(codes)]
    else:
        sequence = DocumentGrams(document).sequence(layer)
        labels, codes = dictionary_encode(sequence.labels)
        codes = codes[sequence.codes]
        links = sequence.run_lengths
    return Encoding(labels, codes.astype(_code_type(labels)).tobytes(), np.asarray(links, dtype=_LINK_TYPE).tobytes())


class EncodingBatch:
    """Several documents' encodings of one layer, joined end to end so that their grams are found together."""

    def __init__(self, encodings: Sequence[Encoding]) -> None:
        document_codes = [np.frombuffer(encoding.codes, _code_type(encoding.labels)) for encoding in encodings]
        self._document_starts = np.cumsum([0, *(len(codes) for codes in document_codes)])
        self._links = np.frombuffer(b"".join(encoding.links for encoding in encodings), _LINK_TYPE)

        # Each document numbers its labels differently, so its codes are translated to one list for the whole batch.
        all_labels = [label for encoding in encodings for label in encoding.labels]
        self._labels, batch_codes = dictionary_encode(all_labels)
        label_starts = np.cumsum([0, *(len(encoding.labels) for encoding in encodings)])
        offsets = np.repeat(label_starts[:-1], np.diff(self._document_starts))
        self._codes = batch_codes[np.concatenate(document_codes) + offsets].astype(_code_type(self._labels))

    def __len__(self) -> int:
        """Return the number of documents."""
        return len(self._document_starts) - 1

    def occurrences(self, feature_names: Iterable[str]) -> Iterator[GramOccurrences]:
        """Yield the documents' grams for each of the features, which must belong to the batch's layer.

        The ids are those that `DocumentGrams.ids` returns, but a document's grams may come in another order.
        """
        # Do not cache the forest, which finds the grams in trees: its arrays are large, and the evaluation keeps many
        # batches in memory at once.
        forest = None
        for feature_name in feature_names:
            feature = feature_named(feature_name)
            if feature.layer == TREE_LAYER:
                if forest is None:
                    forest = self._build_forest()
                ids = forest.ids(feature)
                starts = forest.grams_before(feature, self._document_starts)
            elif feature.kind == "path":
                # Each label of this layer is a whole path, and so a gram.
                ids = self._label_hashes()
                starts = self._document_starts
            else:
                gram_starts = ngram_starts(self._links, feature.horizontal)
                ids = ngram_ids(self._label_hashes(), gram_starts, feature.horizontal)
                starts = gram_starts.searchsorted(self._document_starts)
            # Adding the hash of the name keeps two features from sharing an id.
            ids += hash_label(feature.name)
            yield GramOccurrences(ids, starts)

    def gram_names(self, feature_name: str, gram_indices: np.ndarray) -> pa.StringArray:
        """Return the text of the grams at some indices in a feature's `occurrences`, as `DocumentGrams.names` would."""
        feature = feature_named(feature_name)
        labels = self._labels
        if feature.layer == TREE_LAYER:
            positions = self._forest_for_names.positions(feature, gram_indices)
            labels = self._labels_of_kind(feature.label)
        elif feature.kind == "path":
            positions = gram_indices[:, None]
        else:
            gram_starts = ngram_starts(self._links, feature.horizontal)
            positions = gram_starts[gram_indices, None] + np.arange(feature.horizontal)

        # Padding, a place in a tree's gram that no word fills, has position -1. So its code and its label both go last.
        codes = np.append(self._codes, len(labels))[positions]  # (grams, labels in a gram)
        padded_labels = pa.array([*labels, PADDING], pa.string())
        label_columns = [padded_labels.take(column) for column in codes.T]
        separator = "" if feature.kind == "char" else " "
        return pc.binary_join_element_wise(*label_columns, separator)

    @cached_property
    def _forest_for_names(self) -> Forest:
        return self._build_forest()

    def _build_forest(self) -> Forest:
        words = np.arange(len(self._links))
        parents = np.where(self._links == 0, -1, words + self._links)
        return Forest(parents, order=words, label_hashes=self._label_hashes)

    def _label_hashes(self, label_kind: str = "both") -> np.ndarray:
        """Return the hash of the label of each word, character or path in the batch."""
        return hash_labels(self._labels_of_kind(label_kind))[self._codes]

    def _labels_of_kind(self, label_kind: str) -> list[str]:
        """Return the batch's labels. For `upos` or `dep`, return only that half of each label such as `NOUN#obj`."""
        if label_kind == "upos":
            return [label.partition("#")[0] for label in self._labels]
        if label_kind == "dep":
            return [label.partition("#")[2] for label in self._labels]
        return self._labels


def batch_encodings(encodings: Iterable[Encoding]) -> Iterator[EncodingBatch]:
    """Yield the encodings in order, in batches of about `LABELS_PER_BATCH` words, characters or paths."""
    pending = []
    label_count = 0
    for encoding in encodings:
        pending.append(encoding)
        label_count += len(encoding.codes) // _code_type(encoding.labels).itemsize
        if label_count >= LABELS_PER_BATCH:
            yield EncodingBatch(pending)
            pending = []
            label_count = 0
    if pending:
        yield EncodingBatch(pending)


def batched_rows(rows: Iterable[Mapping[str, Any]]) -> Iterator[tuple[list[Mapping[str, Any]], EncodingBatch]]:
    """Batch rows that have the columns of an `Encoding`. Yield each batch's rows together with the batch."""
    rows_to_yield, rows_to_batch = tee(rows)
    for batch in batch_encodings(Encoding.from_row(row) for row in rows_to_batch):
        yield list(islice(rows_to_yield, len(batch))), batch


def _code_type(labels: Sequence[str]) -> np.dtype:
    """Return the smallest little-endian unsigned type that can index these labels."""
    if len(labels) <= 2**8:
        return np.dtype("<u1")
    if len(labels) <= 2**16:
        return np.dtype("<u2")
    return np.dtype("<u4")
