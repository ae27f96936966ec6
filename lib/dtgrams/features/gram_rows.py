"""Counts and TF-IDF weights with each gram's text, as the lake's tables hold them."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.preprocessing import normalize

from dtgrams.features.encoded import Batch
from dtgrams.features.tfidf import counted


class GramMatrix(NamedTuple):
    """A row for each document, and a column for each text in `grams`."""

    matrix: sparse.csr_matrix
    grams: pa.StringArray

    def as_lists(self) -> tuple[pa.ListArray, pa.ListArray]:
        """For each document, its grams and their values."""
        offsets = self.matrix.indptr.astype(np.int32)
        grams = self.grams.take(self.matrix.indices)
        return pa.ListArray.from_arrays(offsets, grams), pa.ListArray.from_arrays(offsets, self.matrix.data)


def count_by_text(batch: Batch, features: Iterable[str]) -> Iterator[GramMatrix]:
    """The counts of each feature. Only one occurrence of each distinct gram is turned into text."""
    for feature in features:
        [occurrences] = batch.occurrences([feature])
        counts, ids = counted(occurrences)
        examples = np.empty(len(ids), dtype=np.int64)
        examples[np.searchsorted(ids, occurrences.ids)] = np.arange(len(occurrences.ids))
        # A word may contain a space, so two n-grams can have one text. They share a column.
        texts = batch.texts(feature, examples).dictionary_encode()
        by_row = counts.tocsr()
        columns = texts.indices.to_numpy()[by_row.indices]
        matrix = sparse.csr_matrix((by_row.data, columns, by_row.indptr), (len(batch), len(texts.dictionary)))
        matrix.sum_duplicates()
        yield GramMatrix(matrix, texts.dictionary)


def weigh(counts: GramMatrix, idf: Mapping[str, float]) -> GramMatrix:
    """Counts times idf, scaled to unit length. Grams that have no idf are dropped first."""
    factors = np.fromiter(map(idf.get, counts.grams.to_numpy(zero_copy_only=False), repeat(0.0)), np.float64)
    weights = counts.matrix.astype(np.float64)
    weights.data *= factors[weights.indices]
    weights.eliminate_zeros()
    return GramMatrix(normalize(weights, copy=False) if weights.nnz else weights, counts.grams)
