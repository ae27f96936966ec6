"""Documents as small arrays, from which grams are counted many documents at a time.

The 120 DT-grams have about 290 counts for each word. Counting them from five bytes a word is quicker than reading them.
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
from dtgrams.features.grams import Grams
from dtgrams.features.names import TREES, feature_named
from dtgrams.features.vectors.ids import PADDING, Vector, borders, hash_of, hashes, ngram_ids, ngram_starts, numbered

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

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Encoding":
        """Read the columns of the `encodings` table."""
        return cls(*(row[name] for name in cls._fields))


class Occurrences(NamedTuple):
    """The id of every gram in some documents. Those of document `n` are `ids[starts[n] : starts[n + 1]]`."""

    ids: np.ndarray
    starts: np.ndarray

    def tallies(self) -> tuple[Vector, np.ndarray]:
        """Each document's `tally`, one after the other, and where each starts."""
        ids = self.ids.copy()
        for start, end in pairwise(self.starts.tolist()):
            ids[start:end].sort()
        is_first = borders(ids)
        is_first[self.starts] = True
        firsts = np.flatnonzero(is_first)
        counts = np.subtract(firsts[1:], firsts[:-1], out=np.empty(len(firsts) - 1, np.int32), casting="unsafe")
        return Vector(ids.take(firsts[:-1]), counts), np.searchsorted(firsts, self.starts)


def encode(document: Document, layer: str) -> Encoding:
    links: np.ndarray | list[int]
    if layer == TREES:
        parents = document.trees.parents()
        labels, codes = numbered(node_labels(document.trees, "both"))
        links = np.where(parents < 0, 0, parents - np.arange(len(parents)))
    elif layer.startswith("path"):
        labels, codes = numbered(Grams(document).names(layer))
        links = [len(codes)]
    else:
        sequence, order, links = Grams(document).sequence(layer)
        labels, codes = numbered(sequence)
        codes = codes[order]
    return Encoding(labels, codes.astype(_code_type(labels)).tobytes(), np.asarray(links, dtype="<i4").tobytes())


class Batch:
    """The encodings of one layer of several documents."""

    def __init__(self, encodings: Sequence[Encoding]) -> None:
        self._labels, numbers = numbered([label for each in encodings for label in each.labels])
        firsts = np.cumsum([0, *(len(each.labels) for each in encodings)])
        codes = [np.frombuffer(each.codes, _code_type(each.labels)) for each in encodings]
        self._starts = np.cumsum([0, *map(len, codes)])
        joined = numbers[np.concatenate(codes) + np.repeat(firsts[:-1], np.diff(self._starts))]
        self._codes = joined.astype(_code_type(self._labels))
        self._links = np.frombuffer(b"".join(each.links for each in encodings), "<i4")

    def __len__(self) -> int:
        return len(self._starts) - 1

    def occurrences(self, names: Iterable[str]) -> Iterator[Occurrences]:
        """For each of the layer's features. They have the ids that `Grams` gives, in another order."""
        # Do not cache the forest: its arrays are large, and the evaluation keeps every batch of a pair in memory.
        forest = None
        for feature in map(feature_named, names):
            if feature.layer == TREES:
                forest = forest or self._forest()
                ids, starts = forest.ids(feature), forest.grams_before(feature, self._starts)
            elif feature.kind == "path":
                ids, starts = self._hashes(), self._starts
            else:
                firsts = ngram_starts(self._links, feature.horizontal)
                ids, starts = ngram_ids(self._hashes(), firsts, feature.horizontal), firsts.searchsorted(self._starts)
            ids += hash_of(feature.name)
            yield Occurrences(ids, starts)

    def texts(self, name: str, places: np.ndarray) -> pa.StringArray:
        """The text of the grams at some places in a feature's `occurrences`, as `Grams.names` spells them."""
        feature, labels = feature_named(name), self._labels
        if feature.layer == TREES:
            positions, labels = self._forest_for_texts.positions(feature, places), self._node_labels(feature.label)
        elif feature.kind == "path":
            positions = places[:, None]
        else:
            positions = ngram_starts(self._links, feature.horizontal)[places, None] + np.arange(feature.horizontal)
        # Position -1 is padding.
        codes = np.append(self._codes, len(labels))[positions]
        spelt = pa.array([*labels, PADDING], pa.string())
        return pc.binary_join_element_wise(*map(spelt.take, codes.T), "" if feature.kind == "char" else " ")

    @cached_property
    def _forest_for_texts(self) -> Forest:
        return self._forest()

    def _forest(self) -> Forest:
        words = np.arange(len(self._links))
        return Forest(np.where(self._links == 0, -1, words + self._links), words, self._hashes)

    def _hashes(self, label: str = "both") -> np.ndarray:
        return hashes(self._node_labels(label))[self._codes]

    def _node_labels(self, label: str) -> list[str]:
        part = {"upos": 0, "dep": 2}.get(label)
        return self._labels if part is None else [each.partition("#")[part] for each in self._labels]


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


def batched_rows(rows: Iterable[Mapping[str, Any]]) -> Iterator[tuple[list[Mapping[str, Any]], Batch]]:
    """`batches` for rows that have an encoding's columns. Each batch comes with its rows."""
    rows, ahead = tee(rows)
    for batch in batches(map(Encoding.from_row, ahead)):
        yield list(islice(rows, len(batch))), batch


def _code_type(labels: Sequence[str]) -> np.dtype:
    return np.dtype("<u1" if len(labels) <= 2**8 else "<u2" if len(labels) <= 2**16 else "<u4")
