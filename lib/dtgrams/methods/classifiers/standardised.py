"""Sparse frequency vectors as deviations from what is usual in a set of texts."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from dtgrams.errors import InputError
from dtgrams.features.vectors.ids import Vector, as_matrix, document_frequencies
from dtgrams.features.vectors.products import row_products


class Standardised(NamedTuple):
    """A text stands for its row minus `mean`, less its part along the unit vector `ignored`, at unit length.

    That would fill the sparse rows, so the products do it.
    """

    grams: np.ndarray
    scale: np.ndarray
    mean: np.ndarray
    ignored: np.ndarray

    @classmethod
    def fit(
        cls, counts: list[Vector], excerpts: list[Vector] | None = None
    ) -> tuple["Standardised", sparse.csr_matrix]:
        """Also gives the rows of these counts. `excerpts` are of the same texts.

        Sublinear frequencies change with length in a way that all texts share, and that is ignored.
        """
        spread = document_frequencies(counts)
        # Among very few texts, what only one of them has is all that tells them apart.
        grams = spread.ids[spread.values >= (2 if len(counts) >= 10 else 1)]
        if not len(grams):
            raise InputError("the texts are too short to have any pattern in common")
        rows = _sublinear(counts, grams)
        mean = np.ravel(rows.mean(axis=0))
        deviation = np.sqrt(np.maximum(np.ravel(rows.power(2).mean(axis=0)) - mean**2, 0))
        scale = 1 / (deviation + np.median(deviation) / 2 + 1e-6)
        rows.data *= scale[rows.indices]
        shift = np.ravel(_sublinear(excerpts, grams).mean(axis=0)) - mean if excerpts else np.zeros(len(grams))
        return cls(grams, scale, mean * scale, normalize([shift * scale])[0]), rows

    def rows(self, counts: list[Vector]) -> sparse.csr_matrix:
        rows = _sublinear(counts, self.grams)
        rows.data *= self.scale[rows.indices]
        return rows

    def cosines(self, left: sparse.csr_matrix, right: sparse.csr_matrix) -> np.ndarray:
        shifts = (left @ self.mean)[:, None] + right @ self.mean - self.mean @ self.mean
        products = row_products(left, right) - shifts - np.outer(self._ignored_part(left), self._ignored_part(right))
        return products / np.outer(self._lengths(left), self._lengths(right))

    def weights(self, rows: sparse.csr_matrix, coefficients: np.ndarray) -> np.ndarray:
        """Each gram's weight in sums of texts. `coefficients` has a row for each text and a column for each sum."""
        scaled = coefficients / self._lengths(rows)[:, None]
        weights = rows.T @ scaled - np.outer(self.mean, scaled.sum(axis=0))
        return weights - np.outer(self.ignored, self.ignored @ weights)

    def times(self, rows: sparse.csr_matrix, weights: np.ndarray) -> np.ndarray:
        return (rows @ weights - self.mean @ weights) / self._lengths(rows)[:, None]

    def parts(self, counts: list[Vector], weights: np.ndarray) -> Vector:
        """Each gram's part in some texts' mean product with one column of weights."""
        rows = self.rows(counts)
        scales = 1 / self._lengths(rows) / len(counts)
        return Vector(self.grams, (rows.T @ scales - self.mean * scales.sum()) * weights)

    def _ignored_part(self, rows: sparse.csr_matrix) -> np.ndarray:
        return rows @ self.ignored - self.mean @ self.ignored

    def _lengths(self, rows: sparse.csr_matrix) -> np.ndarray:
        squares = row_norms(rows, squared=True) - 2 * (rows @ self.mean) + self.mean @ self.mean
        return np.sqrt(np.maximum(squares - self._ignored_part(rows) ** 2, 1e-12))


def _sublinear(counts: list[Vector], grams: np.ndarray) -> sparse.csr_matrix:
    matrix = as_matrix(counts, grams)
    matrix.data = 1 + np.log(matrix.data)
    return normalize(matrix, copy=False)
