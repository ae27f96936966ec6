"""Counts and TF-IDF weights with each gram's text, as the lake's tables hold them."""

from collections.abc import Collection, Iterator, Mapping
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.preprocessing import normalize

from dtgrams.features.encoded import Batch
from dtgrams.features.vectors.tfidf import counted_with_examples

_PARTS_AT_ONCE = 32


class GramMatrix(NamedTuple):
    """A row for each document, and a column for each text in `grams`."""

    matrix: sparse.csr_matrix
    grams: pa.StringArray

    def as_lists(self) -> tuple[pa.ListArray, pa.ListArray]:
        """For each document, its grams and their values."""
        offsets = self.matrix.indptr.astype(np.int32)
        grams = self.grams.take(self.matrix.indices)
        return pa.ListArray.from_arrays(offsets, grams), pa.ListArray.from_arrays(offsets, self.matrix.data)


class DocumentFrequencies:
    """Adds up, over batches of documents, how many have each gram."""

    def __init__(self) -> None:
        self._parts: list[pa.Table] = []

    def add(self, counts: GramMatrix) -> None:
        documents = np.bincount(counts.matrix.indices, minlength=len(counts.grams))
        self._parts.append(pa.table({"gram": counts.grams, "documents": documents}))
        if len(self._parts) >= _PARTS_AT_ONCE:
            self._parts = [self.totals()]

    def totals(self) -> pa.Table:
        """The columns `gram` and `documents`."""
        sums = pa.concat_tables(self._parts).group_by("gram", use_threads=False).aggregate([("documents", "sum")])
        return pa.table({"gram": sums["gram"], "documents": sums["documents_sum"]})


def count_by_text(batch: Batch, features: Collection[str]) -> Iterator[GramMatrix]:
    """The counts of each feature. Only one occurrence of each distinct gram is turned into text."""
    for feature, occurrences in zip(features, batch.occurrences(features), strict=True):
        counts, examples = counted_with_examples(occurrences)
        # A word may contain a space, so two n-grams can have one text. They share a column.
        texts = batch.texts(feature, examples).dictionary_encode()
        by_row = counts.matrix.tocsr()
        columns = texts.indices.to_numpy()[by_row.indices]
        matrix = sparse.csr_matrix((by_row.data, columns, by_row.indptr), (len(batch), len(texts.dictionary)))
        if len(texts.dictionary) < len(texts):
            matrix.sum_duplicates()
        yield GramMatrix(matrix, texts.dictionary)


def weigh(counts: GramMatrix, idf: Mapping[str, float]) -> GramMatrix:
    """Counts times idf, scaled to unit length. Grams that have no idf are dropped first."""
    factors = np.fromiter(map(idf.get, counts.grams.to_numpy(zero_copy_only=False), repeat(0.0)), np.float64)
    weights = counts.matrix.astype(np.float64)
    weights.data *= factors[weights.indices]
    weights.eliminate_zeros()
    return GramMatrix(normalize(weights, copy=False) if weights.nnz else weights, counts.grams)
