"""Count the grams of a batch of documents in a document-term matrix, with a single sort.

A gram is a short pattern of characters, words or tags. Here each gram is a 64-bit id.

`GramOccurrences` has every gram in the batch, repeats included. Document n has `ids[starts[n]:starts[n + 1]]`.
A `Vector` is a pair of ids and their values. A `VectorStack` is a pair of a sparse matrix and the id of each column.
"""

import numpy as np
from scipy import sparse

from dtgrams.features.encoded import GramOccurrences
from dtgrams.features.vectors.ids import Vector, run_boundaries
from dtgrams.features.vectors.products import VectorStack


def batch_document_frequencies(occurrences: GramOccurrences) -> Vector:
    """Return how many of the documents have each gram, sorted by id."""
    matrix, ids = count_matrix(occurrences)
    # A column of a CSC matrix stores one entry for each document that has the gram.
    return Vector(ids, np.diff(matrix.indptr))


def count_matrix(occurrences: GramOccurrences) -> VectorStack:
    """Return the counts as a CSC matrix, with a row for each document and columns sorted by gram id."""
    counts, _ = count_matrix_with_examples(occurrences)
    return counts


def count_matrix_with_examples(occurrences: GramOccurrences) -> tuple[VectorStack, np.ndarray]:
    """Return what `count_matrix` does, and an example of each column's gram.

    The example is the index in `occurrences.ids` at which the gram first occurs.
    """
    n_documents = len(occurrences.starts) - 1
    # The sort is stable, so the occurrences end up ordered by id and then by document, as a CSC matrix stores them.
    sorted_ids, order = _sort_with_order(occurrences.ids)
    document_numbers = np.arange(n_documents, dtype=np.min_scalar_type(n_documents))
    rows = np.repeat(document_numbers, np.diff(occurrences.starts)).take(order)

    # An entry of the matrix is a run of occurrences with one id and one document, and its value is the run's length.
    # `run_boundaries` is true where a run of equal values starts, and has one more true value that ends the last run.
    is_new_id = run_boundaries(sorted_ids)
    entry_boundaries = np.flatnonzero(is_new_id | run_boundaries(rows))  # (entries + 1,), indices of occurrences
    column_boundaries = np.flatnonzero(is_new_id.take(entry_boundaries))  # (columns + 1,), indices of entries
    # These are SciPy's `data`, `indices` and `indptr`.
    arrays = (np.diff(entry_boundaries), rows.take(entry_boundaries[:-1]), column_boundaries)
    matrix = sparse.csc_matrix(arrays, shape=(n_documents, len(column_boundaries) - 1))

    first_occurrences = entry_boundaries.take(column_boundaries[:-1])
    return VectorStack(matrix, sorted_ids.take(first_occurrences)), order.take(first_occurrences)


def _sort_with_order(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted ids and their stable `argsort`.

    NumPy's `sort` is several times faster than its `argsort`. So each id's low bits are replaced by its index, those
    numbers are sorted, and the indices are read back. The few ids that differ only in their low bits may then be out
    of order, and are sorted again.
    """
    index_mask = (1 << len(ids).bit_length()) - 1
    order = ids & ~index_mask
    order |= np.arange(len(ids))
    order.sort()
    order &= index_mask
    sorted_ids = ids.take(order)

    # A tie is a run of ids with the same high bits. Only the ties in which some id is out of order are sorted again.
    high_bits = sorted_ids & ~index_mask
    is_out_of_order = sorted_ids[1:] < sorted_ids[:-1]
    tie_starts = np.unique(np.searchsorted(high_bits, high_bits[1:][is_out_of_order]))
    for start in tie_starts.tolist():
        tie = slice(start, np.searchsorted(high_bits, high_bits[start], side="right"))
        correction = np.argsort(sorted_ids[tie], kind="stable")
        sorted_ids[tie] = sorted_ids[tie][correction]
        order[tie] = order[tie][correction]
    return sorted_ids, order
