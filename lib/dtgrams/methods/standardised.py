"""Sparse frequency vectors as deviations from what is usual in a set of texts."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from dtgrams.errors import InputError
from dtgrams.features.ids import Vector, as_matrix, document_frequencies


class Standardised:
    """Subtracting the mean would fill the sparse rows, so it is done in the dot products."""

    def __init__(self, counts: list[Vector]) -> None:
        spread = document_frequencies(counts)
        # Among very few texts, what only one of them has is all that tells them apart.
        self.grams = spread.ids[spread.values >= (2 if len(counts) >= 10 else 1)]
        if not len(self.grams):
            raise InputError("the texts are too short to have any pattern in common")
        self.scale = np.ones(len(self.grams))
        rows = self.rows(counts)
        mean = np.ravel(rows.mean(axis=0))
        deviation = np.sqrt(np.maximum(np.ravel(rows.power(2).mean(axis=0)) - mean**2, 0))
        self.scale = 1 / (deviation + np.median(deviation) / 2 + 1e-6)
        self.fitted, self.mean = rows @ sparse.diags(self.scale), mean * self.scale

    def rows(self, counts: list[Vector]) -> sparse.csr_matrix:
        matrix = as_matrix(counts, self.grams)
        matrix.data = 1 + np.log(matrix.data)
        return normalize(matrix) @ sparse.diags(self.scale)

    def cosines(self, left: sparse.csr_matrix, right: sparse.csr_matrix) -> np.ndarray:
        shifts = (left @ self.mean)[:, None] + right @ self.mean - self.mean @ self.mean
        return ((right @ left.T).toarray().T - shifts) / np.outer(self._lengths(left), self._lengths(right))

    def pull(self, counts: Vector, coefficients: np.ndarray) -> Vector:
        """Each gram's part in a text's score."""
        row, scaled = self.rows([counts]), coefficients / self._lengths(self.fitted)
        weights = self.fitted.T @ scaled - self.mean * scaled.sum()
        return Vector(self.grams, (row.toarray()[0] - self.mean) / self._lengths(row) * weights)

    def _lengths(self, rows: sparse.csr_matrix) -> np.ndarray:
        squares = row_norms(rows, squared=True) - 2 * (rows @ self.mean) + self.mean @ self.mean
        return np.sqrt(np.maximum(squares, 1e-12))
