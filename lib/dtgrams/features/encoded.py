"""Documents as small arrays, from which grams are counted many documents at a time.

The 120 DT-grams have about 290 counts for each word. Counting them from five bytes a word is quicker than reading them.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtgrams.corpus.words import code_points
from dtgrams.document import Document
from dtgrams.features.forest import Forest, node_labels
from dtgrams.features.grams import Grams
from dtgrams.features.ids import Vector, hash_of, hashes, ngram_ids, ngram_starts
from dtgrams.features.names import TREES, feature_named

# A batch's working arrays then stay in the processor's cache.
LABELS_PER_BATCH = 30_000


class Encoding(NamedTuple):
    """One layer of a document. docs/lake.md gives the format.

    Attributes:
        labels: Its distinct labels.
        codes: For each word, character or path, the number of its label.
        links: For trees, how far each word's head is ahead of it, and 0 at a root. Otherwise the lengths of the runs
            that n-grams stay within.
    """

    labels: list[str]
    codes: bytes
    links: bytes


class Occurrences(NamedTuple):
    """The id of every gram in some documents. Those of document `n` are `ids[starts[n] : starts[n + 1]]`."""

    ids: np.ndarray
    starts: np.ndarray

    def tallies(self) -> list[Vector]:
        """`tally` for each document, with one pass over all of them."""
        ids, is_first = self.ids.copy(), np.ones(len(self.ids) + 1, dtype=bool)
        for start, end in pairwise(self.starts.tolist()):
            ids[start:end].sort()
        np.not_equal(ids[1:], ids[:-1], out=is_first[1:-1])
        is_first[self.starts] = True
        firsts = np.flatnonzero(is_first)
        distinct, counts = ids.take(firsts[:-1]), np.diff(firsts).astype(np.int32)
        bounds = pairwise(np.searchsorted(firsts, self.starts).tolist())
        return [Vector(distinct[start:end], counts[start:end]) for start, end in bounds]


def encode(document: Document, layer: str) -> Encoding:
    links: np.ndarray | list[int]
    if layer == TREES:
        parents = document.trees.parents()
        labels, codes = _numbered(node_labels(document.trees, "both"))
        links = np.where(parents < 0, 0, parents - np.arange(len(parents)))
    elif layer.startswith("path"):
        labels, codes = _numbered(Grams(document).names(layer))
        links = [len(codes)]
    else:
        sequence, order, links = Grams(document).sequence(layer)
        labels, codes = _numbered(sequence)
        codes = codes[order]
    return Encoding(labels, codes.astype(_code_type(labels)).tobytes(), np.asarray(links, dtype="<i4").tobytes())


class Batch:
    """The encodings of one layer of several documents."""

    def __init__(self, encodings: Sequence[Encoding]) -> None:
        self._labels, numbers = _numbered([label for each in encodings for label in each.labels])
        firsts = np.cumsum([0, *(len(each.labels) for each in encodings)])
        codes = [np.frombuffer(each.codes, _code_type(each.labels)) for each in encodings]
        self._starts = np.cumsum([0, *map(len, codes)])
        numbered = numbers[np.concatenate(codes) + np.repeat(firsts[:-1], np.diff(self._starts))]
        self._codes = numbered.astype(_code_type(self._labels))
        self._links = np.frombuffer(b"".join(each.links for each in encodings), "<i4")

    def __len__(self) -> int:
        return len(self._starts) - 1

    def occurrences(self, names: Iterable[str]) -> Iterator[Occurrences]:
        """For each of the layer's features. They have the ids that `Grams` gives, in another order."""
        forest = None
        for feature in map(feature_named, names):
            if feature.layer == TREES:
                forest = forest or self._forest()
                ids, starts = forest.ids(feature), forest.grams_before(feature, self._starts)
            elif feature.kind == "path":
                ids, starts = self._hashes(), self._starts
            else:
                ids = ngram_ids(self._hashes(), self._links, feature.horizontal)
                starts = np.searchsorted(ngram_starts(self._links, feature.horizontal), self._starts)
            yield Occurrences(ids + hash_of(feature.name), starts)

    def _forest(self) -> Forest:
        words = np.arange(len(self._links))
        return Forest(np.where(self._links == 0, -1, words + self._links), words, self._hashes)

    def _hashes(self, label: str = "both") -> np.ndarray:
        part = {"upos": 0, "dep": 2}.get(label)
        return hashes(each if part is None else each.partition("#")[part] for each in self._labels)[self._codes]


def batches(encodings: Iterable[Encoding]) -> Iterator[Batch]:
    """In their order."""
    gathered, size = [], 0
    for encoding in encodings:
        gathered.append(encoding)
        size += len(encoding.codes) // _code_type(encoding.labels).itemsize
        if size >= LABELS_PER_BATCH:
            yield Batch(gathered)
            gathered, size = [], 0
    if gathered:
        yield Batch(gathered)


def _numbered(labels: Sequence[str]) -> tuple[list[str], np.ndarray]:
    if isinstance(labels, str):
        codes, distinct = pd.factorize(code_points(labels))
        return list(map(chr, distinct.tolist())), codes
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, labels), np.int64, len(labels))


def _code_type(labels: Sequence[str]) -> np.dtype:
    return np.dtype("<u1" if len(labels) <= 2**8 else "<u2" if len(labels) <= 2**16 else "<u4")
