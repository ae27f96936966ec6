"""Compute the rows of the Spark pipeline's `gram_counts`, `idf` and `tfidf` tables.

A gram is a short pattern of characters, words or tags. Most of dtgrams identifies a gram by a hash. These tables are
for people to query, so here a gram is identified by its text, such as `VERB NOUN`.
"""

from collections.abc import Collection, Iterator, Mapping
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from dtgrams.features.encoded import EncodingBatch
from dtgrams.features.vectors.counting import count_matrix_with_examples

# Merging the frequencies of this many batches at a time bounds memory, and is cheaper than merging after each.
_MAX_UNMERGED_TABLES = 32


class DocumentGramMatrix(NamedTuple):
    """A document-term matrix of counts or weights. `grams` has the text of each column's gram."""

    matrix: sparse.csr_matrix
    grams: pa.StringArray

    def as_lists(self) -> tuple[pa.ListArray, pa.ListArray]:
        """Return two Arrow arrays with a list for each document: the document's grams, and their values."""
        offsets = self.matrix.indptr.astype(np.int32)
        grams = self.grams.take(self.matrix.indices)
        return pa.ListArray.from_arrays(offsets, grams), pa.ListArray.from_arrays(offsets, self.matrix.data)


class DocumentFrequencies:
    """Adds up, batch after batch, how many documents have each gram."""

    def __init__(self) -> None:
        self._tables: list[pa.Table] = []

    def add(self, counts: DocumentGramMatrix) -> None:
        """Add a batch of documents to the totals."""
        frequencies = np.bincount(counts.matrix.indices, minlength=len(counts.grams))
        self._tables.append(pa.table({"gram": counts.grams, "documents": frequencies}))
        if len(self._tables) >= _MAX_UNMERGED_TABLES:
            self._tables = [self.totals()]

    def totals(self) -> pa.Table:
        """Return a table with each `gram` and the number of `documents` that have it."""
        sums = pa.concat_tables(self._tables).group_by("gram", use_threads=False).aggregate([("documents", "sum")])
        return pa.table({"gram": sums["gram"], "documents": sums["documents_sum"]})


def count_named_grams(batch: EncodingBatch, features: Collection[str]) -> Iterator[DocumentGramMatrix]:
    """Yield the gram counts of a batch of documents for each feature (a kind of gram, such as `char-3`) in turn."""
    for feature, occurrences in zip(features, batch.occurrences(features), strict=True):
        # Grams are counted by their hashes, so that only one occurrence of each has to be turned into text.
        counts, example_indices = count_matrix_with_examples(occurrences)
        names = batch.gram_names(feature, example_indices).dictionary_encode()
        distinct_names = names.dictionary

        # A word may contain a space, so two different n-grams can have the same text. They then share a column.
        by_row = counts.matrix.tocsr()
        columns = names.indices.to_numpy()[by_row.indices]
        matrix = sparse.csr_matrix((by_row.data, columns, by_row.indptr), shape=(len(batch), len(distinct_names)))
        if len(distinct_names) < len(names):
            matrix.sum_duplicates()
        yield DocumentGramMatrix(matrix, distinct_names)


def apply_idf(counts: DocumentGramMatrix, idf: Mapping[str, float]) -> DocumentGramMatrix:
    """Return TF-IDF weights: multiply the counts by the idf, drop grams that have none, and L2-normalise each row."""
    # scikit-learn takes half a second to import, and most users of this module only count.
    from sklearn.preprocessing import normalize

    grams = counts.grams.to_numpy(zero_copy_only=False)
    # This calls `idf.get(gram, 0.0)` for each gram, without the cost of a Python loop.
    idf_by_column = np.fromiter(map(idf.get, grams, repeat(0.0)), np.float64)
    weights = counts.matrix.astype(np.float64)
    weights.data *= idf_by_column[weights.indices]
    weights.eliminate_zeros()
    if weights.nnz:
        weights = normalize(weights, copy=False)
    return DocumentGramMatrix(weights, counts.grams)
