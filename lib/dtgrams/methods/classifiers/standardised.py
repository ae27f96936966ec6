"""Z-scores and cosines for large sparse vectors of n-gram counts, computed without making the vectors dense."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from dtgrams.errors import InputError
from dtgrams.features.vectors.ids import Vector, as_matrix, document_frequencies
from dtgrams.features.vectors.products import row_products

# From this many texts up, an n-gram that only one text has is dropped. Among fewer texts, such n-grams are all that
# tells them apart.
_MIN_TEXTS_TO_DROP_UNIQUE_GRAMS = 10


class SparseStandardiser(NamedTuple):
    """Z-scores texts' sublinear n-gram frequencies, projects out the length direction, and L2-normalises.

    The length direction is the way in which a vector changes merely because its text is shorter. The result of the
    three steps is called a text's standardised vector. Subtracting the mean would make it dense, so it is never formed.
    A text is stored as a sparse row that is only divided by the deviations, and each method applies the remaining steps
    within its own products.

    Attributes:
        grams: The ids of the n-grams, in ascending order. The other arrays have a value for each.
        scale: One over each n-gram's smoothed standard deviation.
        mean: The mean of the scaled rows.
        length_direction: The unit vector along which a row moves when its text is shortened, or all zeros.
    """

    grams: np.ndarray
    scale: np.ndarray
    mean: np.ndarray
    length_direction: np.ndarray

    @classmethod
    def fit(
        cls, counts: list[Vector], excerpt_counts: list[Vector] | None = None
    ) -> tuple["SparseStandardiser", sparse.csr_matrix]:
        """Return a standardiser that is fitted to some texts' counts, and those texts' sparse rows.

        Sublinear frequencies, 1 + log(count), change with a text's length, in the same direction for all texts.
        `excerpt_counts`, the counts of short excerpts from the same texts, reveal that direction. Without them nothing
        is projected out.
        """
        texts_per_gram = document_frequencies(counts)
        min_texts = 2 if len(counts) >= _MIN_TEXTS_TO_DROP_UNIQUE_GRAMS else 1
        grams = texts_per_gram.ids[texts_per_gram.values >= min_texts]
        if not len(grams):
            raise InputError("the texts are too short to have any pattern in common; give longer ones")

        rows = _sublinear_frequencies(counts, grams)
        mean = np.ravel(rows.mean(axis=0))
        mean_square = np.ravel(rows.power(2).mean(axis=0))
        deviation = np.sqrt(np.maximum(mean_square - mean**2, 0))
        # Adding half the median deviation keeps the n-grams that hardly vary from swamping the rest.
        scale = 1 / (deviation + np.median(deviation) / 2 + 1e-6)
        rows.data *= scale[rows.indices]

        length_shift = np.zeros(len(grams))
        if excerpt_counts:
            length_shift = np.ravel(_sublinear_frequencies(excerpt_counts, grams).mean(axis=0)) - mean
        length_direction = normalize([length_shift * scale])[0]
        return cls(grams, scale, mean * scale, length_direction), rows

    def rows(self, counts: list[Vector]) -> sparse.csr_matrix:
        """Return a sparse row for each text, in the form that the other methods take."""
        rows = _sublinear_frequencies(counts, self.grams)
        rows.data *= self.scale[rows.indices]
        return rows

    def cosines(self, left: sparse.csr_matrix, right: sparse.csr_matrix) -> np.ndarray:
        """Return the cosine between the standardised vectors of each left row and each right row."""
        # (a - m) . (b - m) = a . b - (a . m + b . m - m . m)
        mean_terms = (left @ self.mean)[:, None] + right @ self.mean - self.mean @ self.mean
        length_terms = np.outer(self._length_components(left), self._length_components(right))
        products = row_products(left, right) - mean_terms - length_terms
        return products / np.outer(self._norms(left), self._norms(right))

    def primal_weights(self, rows: sparse.csr_matrix, coefficients: np.ndarray) -> np.ndarray:
        """Turn a kernel model's coefficients, which have a row for each text, into weights with a row for each n-gram.

        Each column of the result is the sum of the texts' standardised vectors times that column of `coefficients`.
        """
        scaled_coefficients = coefficients / self._norms(rows)[:, None]
        weights = rows.T @ scaled_coefficients - np.outer(self.mean, scaled_coefficients.sum(axis=0))
        return weights - np.outer(self.length_direction, self.length_direction @ weights)

    def dot(self, rows: sparse.csr_matrix, weights: np.ndarray) -> np.ndarray:
        """Return the texts' standardised vectors times weights that came from `primal_weights`."""
        # Such weights have no component along the length direction, so that need not be projected out of the rows.
        return (rows @ weights - self.mean @ weights) / self._norms(rows)[:, None]

    def contributions(self, counts: list[Vector], weights: np.ndarray) -> Vector:
        """Return each n-gram's contribution to the mean of `dot` over some texts, for one column of weights."""
        rows = self.rows(counts)
        row_factors = 1 / self._norms(rows) / len(counts)
        mean_vector = rows.T @ row_factors - self.mean * row_factors.sum()
        return Vector(self.grams, mean_vector * weights)

    def _length_components(self, rows: sparse.csr_matrix) -> np.ndarray:
        """Return each centred row's component along the length direction."""
        return rows @ self.length_direction - self.mean @ self.length_direction

    def _norms(self, rows: sparse.csr_matrix) -> np.ndarray:
        """Return each row's L2 norm once it is centred and the length direction is projected out."""
        centred_squares = row_norms(rows, squared=True) - 2 * (rows @ self.mean) + self.mean @ self.mean
        return np.sqrt(np.maximum(centred_squares - self._length_components(rows) ** 2, 1e-12))


def _sublinear_frequencies(counts: list[Vector], grams: np.ndarray) -> sparse.csr_matrix:
    """Return 1 + log(count) for each n-gram that a text has, with an L2-normalised row for each text."""
    matrix = as_matrix(counts, grams)
    matrix.data = 1 + np.log(matrix.data)
    return normalize(matrix, copy=False)
