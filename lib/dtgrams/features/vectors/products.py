"""Compute the dot products of many sparse vectors at once.

Each entry of a vector belongs to a gram, a pattern that is counted in texts. A few grams are in most texts, and most
grams are in very few. Products therefore use dense arithmetic for the common grams and sparse arithmetic for the rest.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from dtgrams.features.vectors.ids import Vector

SparseMatrix: TypeAlias = sparse.csr_matrix | sparse.csc_matrix
# Roughly how many multiplications a dense product does in the time that a sparse product needs for one.
_DENSE_SPEEDUP = 80
# Only this many columns are made dense at a time, to bound memory.
_MAX_DENSE_COLUMNS = 5_000


class VectorStack(NamedTuple):
    """Sparse vectors as the rows of a matrix. `ids` has the gram id of each column."""

    matrix: SparseMatrix
    ids: np.ndarray

    def by_rows(self) -> "VectorStack":
        """Return the same vectors in compressed sparse row (CSR) format."""
        return VectorStack(self.matrix.tocsr(), self.ids)

    def vector(self, row: int) -> Vector:
        """Return one row as a vector. The matrix must be in CSR format: see `by_rows`."""
        entries = slice(self.matrix.indptr[row], self.matrix.indptr[row + 1])
        return Vector(self.ids[self.matrix.indices[entries]], self.matrix.data[entries])


def stack_vectors(vectors: Sequence[Vector]) -> VectorStack:
    """Return the vectors as the rows of a CSR matrix, with a column for each id in order of first appearance."""
    # `factorize` uses a hash table, and so numbers the ids several times faster than sorting them would.
    columns, ids = pd.factorize(np.concatenate([vector.ids for vector in vectors]))
    row_starts = np.cumsum([0, *(len(vector.ids) for vector in vectors)])
    values = np.concatenate([vector.values for vector in vectors], dtype=np.float64)
    return VectorStack(sparse.csr_matrix((values, columns, row_starts), shape=(len(vectors), len(ids))), ids)


def dot_products(left: Sequence[Vector], right: Sequence[Vector]) -> np.ndarray:
    """Return the dot product of every left vector with every right vector, with shape (left, right)."""
    matrix = stack_vectors([*left, *right]).matrix
    return _multiply_rows(matrix, slice(len(left)), slice(len(left), None), min_pairs=1)


def row_products(left: sparse.csr_matrix, right: sparse.csr_matrix) -> np.ndarray:
    """Return `left @ right.T` as a dense array."""
    if left is right:
        return linear_kernel(left, slice(None))
    matrix = sparse.vstack([left, right], format="csr")
    return _multiply_rows(matrix, slice(left.shape[0]), slice(left.shape[0], None), min_pairs=1)


def linear_kernel(matrix: SparseMatrix, training_rows: slice) -> np.ndarray:
    """Return `matrix @ matrix[training_rows].T` as a dense array."""
    from sklearn.utils.extmath import row_norms

    # Most long grams are in one text alone, and add only to that row's product with itself. So their columns are
    # skipped, and each row's product with itself is filled in from its squared norm.
    products = _multiply_rows(matrix, slice(None), training_rows, min_pairs=2)
    if matrix.format == "csr":
        squared_norms = row_norms(matrix, squared=True)
    else:
        squared_norms = np.bincount(matrix.indices, weights=matrix.data**2, minlength=len(products))
    np.fill_diagonal(products[training_rows], squared_norms[training_rows])
    return products


def entries_by_column(matrix: sparse.csc_matrix, row_mask: np.ndarray) -> np.ndarray:
    """Return how many entries each column has in the rows where `row_mask` is true."""
    running_count = np.append(0, row_mask.take(matrix.indices).cumsum())
    return np.diff(running_count.take(matrix.indptr))


def _multiply_rows(matrix: SparseMatrix, left: slice, right: slice, min_pairs: int) -> np.ndarray:
    """Return `matrix[left] @ matrix[right].T` as a dense array.

    A column is skipped if it has entries for fewer than `min_pairs` pairs of a left row and a right row.
    """
    # scikit-learn takes half a second to import, and most users of this module only count.
    from sklearn.utils.extmath import safe_sparse_dot

    left_rows = range(matrix.shape[0])[left]
    right_rows = range(matrix.shape[0])[right]
    # A sparse product does one multiplication for each such pair, and a dense product one for every pair of rows.
    pairs_by_column = _count_entries(matrix, left_rows) * _count_entries(matrix, right_rows)
    is_common = pairs_by_column > len(left_rows) * len(right_rows) / _DENSE_SPEEDUP
    is_needed = pairs_by_column >= min_pairs

    rare = matrix[:, np.flatnonzero(~is_common & is_needed)].tocsr()
    products = safe_sparse_dot(_slice_rows(rare, left), _slice_rows(rare, right).T.tocsr(), dense_output=True)
    del rare  # It may be large, and the dense blocks need the memory.

    common = matrix[:, np.flatnonzero(is_common & is_needed)]
    for start in range(0, common.shape[1], _MAX_DENSE_COLUMNS):
        dense = common[:, start : start + _MAX_DENSE_COLUMNS].toarray()
        products += dense[left] @ dense[right].T
    return products


def _count_entries(matrix: SparseMatrix, rows: range) -> np.ndarray:
    """Return how many entries each column has in a range of rows."""
    if matrix.format == "csr":
        return _slice_rows(matrix, slice(rows.start, rows.stop)).getnnz(axis=0).astype(np.int64)
    if len(rows) == matrix.shape[0]:
        return np.diff(matrix.indptr).astype(np.int64)
    return entries_by_column(matrix, np.isin(np.arange(matrix.shape[0]), rows))


def _slice_rows(matrix: sparse.csr_matrix, rows: slice) -> sparse.csr_matrix:
    """Return `matrix[rows]` faster than SciPy, which copies it entry by entry."""
    first, end, _ = rows.indices(matrix.shape[0])
    row_starts = matrix.indptr[first : end + 1]
    entries = slice(row_starts[0], row_starts[-1])
    arrays = (matrix.data[entries], matrix.indices[entries], row_starts - row_starts[0])
    return sparse.csr_matrix(arrays, shape=(end - first, matrix.shape[1]))
