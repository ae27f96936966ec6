"""Products of sparse vectors equal those of dense arrays."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dtgrams.features.vectors.ids import Vector, as_matrix
from dtgrams.features.vectors.products import dot_products, linear_kernel, stack_vectors


def random_vectors(seed, count):
    """Return a dense array and its rows as sparse vectors, whose ids are the column numbers minus 150.

    The columns range from empty to common, and the first vector is empty.
    """
    generator = np.random.default_rng(seed)
    density_by_column = np.linspace(0, 0.8, 300) ** 3
    dense = generator.random((count, 300)) * (generator.random((count, 300)) < density_by_column)
    dense[0] = 0
    return dense, [Vector(np.flatnonzero(row) - 150, row[row > 0]) for row in dense]


@given(st.integers(0, 999), st.integers(1, 40), st.integers(1, 40))
def test_products_equal_dense_ones(seed, left_count, right_count):
    dense, vectors = random_vectors(seed, left_count + right_count)
    left = slice(left_count)
    right = slice(left_count, None)
    np.testing.assert_allclose(dot_products(vectors[left], vectors[right]), dense[left] @ dense[right].T)

    by_rows = stack_vectors(vectors).matrix
    for matrix in (by_rows, by_rows.tocsc()):
        for training_rows in (left, right):
            np.testing.assert_allclose(linear_kernel(matrix, training_rows), dense @ dense[training_rows].T)


def test_products_over_more_common_grams_than_one_dense_block_holds():
    dense = np.random.default_rng(0).random((3, 12_000))
    vectors = [Vector(np.arange(12_000), row) for row in dense]
    np.testing.assert_allclose(dot_products(vectors[:2], vectors[2:]), dense[:2] @ dense[2:].T)


def test_a_matrix_has_the_columns_that_are_asked_for():
    dense, vectors = random_vectors(0, 60)
    np.testing.assert_array_equal(as_matrix(vectors, np.arange(100)).toarray(), dense[:, 150:250])
