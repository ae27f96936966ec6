"""Dot products of sparse vectors, many at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from dtgrams.features.vectors.ids import Vector

_DENSE_ADVANTAGE, _DENSE_COLUMNS = 80, 5_000


class Stack(NamedTuple):
    """Vectors as the rows of a matrix. `ids` has each column's gram id."""

    matrix: sparse.csr_matrix | sparse.csc_matrix
    ids: np.ndarray

    def by_rows(self) -> "Stack":
        return Stack(self.matrix.tocsr(), self.ids)

    def vector(self, row: int) -> Vector:
        """Of a stack by rows."""
        entries = slice(*self.matrix.indptr[row : row + 2])
        return Vector(self.ids[self.matrix.indices[entries]], self.matrix.data[entries])


def stack(vectors: Sequence[Vector]) -> Stack:
    # Hashing numbers the ids several times faster than sorting them would.
    columns, ids = pd.factorize(np.concatenate([each.ids for each in vectors]))
    starts = np.cumsum([0, *(len(each.ids) for each in vectors)])
    values = np.concatenate([each.values for each in vectors], dtype=np.float64)
    return Stack(sparse.csr_matrix((values, columns, starts), (len(vectors), len(ids))), ids)


def dot_products(left: Sequence[Vector], right: Sequence[Vector]) -> np.ndarray:
    """Each left vector times each right vector."""
    return _products(stack([*left, *right]).matrix, slice(len(left)), slice(len(left), None), fewest_pairs=1)


def row_products(left: sparse.csr_matrix, right: sparse.csr_matrix) -> np.ndarray:
    """Each row of one matrix times each row of another."""
    if left is right:
        return linear_kernel(left, slice(None))
    both = sparse.vstack([left, right], format="csr")
    return _products(both, slice(left.shape[0]), slice(left.shape[0], None), fewest_pairs=1)


def linear_kernel(matrix: sparse.csr_matrix | sparse.csc_matrix, trained: slice) -> np.ndarray:
    """Every row times each of some rows."""
    # Most long grams are in one text alone, and so count only on the diagonal.
    products = _products(matrix, slice(None), trained, fewest_pairs=2)
    is_by_rows = matrix.format == "csr"
    squares = (
        row_norms(matrix, squared=True) if is_by_rows else np.bincount(matrix.indices, matrix.data**2, len(products))
    )
    np.fill_diagonal(products[trained], squares[trained])
    return products


def entries_by_column(matrix: sparse.csc_matrix, is_counted: np.ndarray) -> np.ndarray:
    """For each column, how many of the marked rows have a value."""
    return np.diff(np.append(0, is_counted.take(matrix.indices).cumsum()).take(matrix.indptr))


def _products(
    matrix: sparse.csr_matrix | sparse.csc_matrix, left: slice, right: slice, fewest_pairs: int
) -> np.ndarray:
    """Over the columns in which at least `fewest_pairs` of a left and a right row both have a value."""
    rows = range(matrix.shape[0])
    pairs = _filled(matrix, rows[left]) * _filled(matrix, rows[right])
    # A few grams are in most texts and cause most of the work, which dense products do far faster.
    is_common = pairs > len(rows[left]) * len(rows[right]) / _DENSE_ADVANTAGE
    rare, common = (np.flatnonzero(kind & (pairs >= fewest_pairs)) for kind in (~is_common, is_common))
    part = matrix[:, rare].tocsr()
    products = safe_sparse_dot(_rows(part, left), _rows(part, right).T.tocsr(), dense_output=True)
    part = matrix[:, common]
    for start in range(0, len(common), _DENSE_COLUMNS):
        dense = part[:, start : start + _DENSE_COLUMNS].toarray()
        products += dense[left] @ dense[right].T
    return products


def _filled(matrix: sparse.csr_matrix | sparse.csc_matrix, rows: range) -> np.ndarray:
    """For each column, how many of some rows have a value."""
    if matrix.format == "csr":
        return _rows(matrix, slice(rows.start, rows.stop)).getnnz(axis=0).astype(np.int64)
    if len(rows) == matrix.shape[0]:
        return np.diff(matrix.indptr).astype(np.int64)
    return entries_by_column(matrix, np.isin(np.arange(matrix.shape[0]), rows))


def _rows(matrix: sparse.csr_matrix, rows: slice) -> sparse.csr_matrix:
    """`matrix[rows]`, which SciPy would copy entry by entry."""
    first, end, _ = rows.indices(matrix.shape[0])
    starts = matrix.indptr[first : end + 1]
    entries = slice(starts[0], starts[-1])
    return sparse.csr_matrix(
        (matrix.data[entries], matrix.indices[entries], starts - starts[0]), (end - first, matrix.shape[1])
    )
