"""TF-IDF by scikit-learn's default formula: raw counts, smoothed idf, unit length."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dtgrams.features.encoded import Encoding, Occurrences, batches
from dtgrams.features.vectors.ids import Vector, borders
from dtgrams.features.vectors.products import Stack, entries_by_column


class Member(NamedTuple):
    """A document, and the corpus whose document frequencies it counts towards."""

    name: str
    corpus: str
    encoding: Encoding


class Weighting:
    """Weights some documents by the document frequencies of one or more corpora.

    Other documents' frequencies are added up only for these documents' grams, so that memory does not grow with them.

    Args:
        names: The documents.
        corpora: The corpus that each is in.
        grams: Their grams.

    Example:
        >>> weighting = Weighting(["text"], ["de"], Occurrences(np.array([5, 7, 5]), np.array([0, 3])))
        >>> weighting.add("en", documents=2, frequencies=Vector(np.array([5, 6]), np.array([2, 1])))
        >>> weighting.weigh("en").by_rows().vector(0)
        Vector(ids=array([5]), values=array([1.]))
    """

    def __init__(self, names: Sequence[str], corpora: Sequence[str], grams: Occurrences) -> None:
        self.names, self._counts, self._documents = list(names), counted(grams), Counter(corpora)
        self._frequencies = {
            corpus: entries_by_column(self._counts.matrix, np.array(corpora) == corpus) for corpus in self._documents
        }

    @property
    def corpora(self) -> list[str]:
        return sorted(self._frequencies)

    def add(self, corpus: str, documents: int, frequencies: Vector) -> None:
        """Add further documents to a corpus: their number, and how many of them have each gram."""
        self._documents[corpus] += documents
        ids = self._counts.ids
        sums = self._frequencies.setdefault(corpus, np.zeros(len(ids), dtype=np.int64))
        if len(ids):
            columns = np.searchsorted(ids, frequencies.ids).clip(max=len(ids) - 1)
            found = ids.take(columns) == frequencies.ids
            sums[columns[found]] += frequencies.values[found]

    def weigh(self, corpus: str) -> Stack:
        """A row for each document. Grams that the corpus lacks are dropped before the length is taken."""
        size, frequencies = self._documents[corpus], self._frequencies[corpus]
        known = np.flatnonzero(frequencies)
        matrix = self._counts.matrix[:, known]
        idf = np.log((1 + size) / (1 + np.arange(size + 1))) + 1
        weights = matrix.data * np.repeat(idf.take(frequencies.take(known)), np.diff(matrix.indptr))
        weights /= np.sqrt(np.bincount(matrix.indices, weights * weights)).take(matrix.indices)
        return Stack(sparse.csc_matrix((weights, matrix.indices, matrix.indptr), matrix.shape), self._counts.ids[known])


class Corpora:
    """One layer of a pair's documents, which gives a `Weighting` of the chosen ones for any of its features."""

    def __init__(self, members: Iterable[Member], is_chosen: Callable[[str], bool]) -> None:
        own: list[Member] = []

        def others(group: Iterable[Member]) -> Iterable[Encoding]:
            for member in group:
                if is_chosen(member.name):
                    own.append(member)
                else:
                    yield member.encoding

        groups = groupby(members, lambda member: member.corpus)
        self._others = [(corpus, batch) for corpus, group in groups for batch in batches(others(group))]
        self._names, self._corpora = [each.name for each in own], [each.corpus for each in own]
        self._own = list(batches(each.encoding for each in own))

    def weighting(self, feature: str) -> Weighting:
        parts = [grams for batch in self._own for grams in batch.occurrences([feature])]
        sizes = np.concatenate([[0], *(np.diff(each.starts) for each in parts)])
        grams = Occurrences(np.concatenate([each.ids for each in parts]), sizes.cumsum())
        weighting = Weighting(self._names, self._corpora, grams)
        for corpus, batch in self._others:
            weighting.add(corpus, len(batch), frequencies_of(*batch.occurrences([feature])))
        return weighting


def frequencies_of(grams: Occurrences) -> Vector:
    """How many of the documents have each gram."""
    matrix, ids = counted(grams)
    return Vector(ids, np.diff(matrix.indptr))


def counted(grams: Occurrences) -> Stack:
    """The documents' counts, with columns by rising id."""
    return counted_with_examples(grams)[0]


def counted_with_examples(grams: Occurrences) -> tuple[Stack, np.ndarray]:
    """`counted`, and for each column the place of one of its occurrences. One sort counts and numbers the grams."""
    ids, order = _sorted(grams.ids)
    documents = len(grams.starts) - 1
    rows = np.repeat(np.arange(documents, dtype=np.min_scalar_type(documents)), np.diff(grams.starts)).take(order)
    starts_column = borders(ids)
    entries = np.flatnonzero(starts_column | borders(rows))
    columns = np.flatnonzero(starts_column.take(entries))
    matrix = sparse.csc_matrix((np.diff(entries), rows.take(entries[:-1]), columns), (documents, len(columns) - 1))
    firsts = entries.take(columns[:-1])
    return Stack(matrix, ids.take(firsts)), order.take(firsts)


def _sorted(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ids in order, and their stable `argsort`.

    It is several times quicker to sort them with their places as their last bits, and then mend the few ties.
    """
    places = (1 << len(ids).bit_length()) - 1
    order = ids & ~places
    order |= np.arange(len(ids))
    order.sort()
    order &= places
    nearly = ids.take(order)
    for start in np.unique(np.searchsorted(tops := nearly & ~places, tops[1:][nearly[1:] < nearly[:-1]])).tolist():
        tied = slice(start, np.searchsorted(tops, tops[start], side="right"))
        mended = np.argsort(nearly[tied], kind="stable")
        nearly[tied], order[tied] = nearly[tied][mended], order[tied][mended]
    return nearly, order
