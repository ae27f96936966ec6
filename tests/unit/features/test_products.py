from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dtgrams.features.vectors.ids import Vector, as_matrix
from dtgrams.features.vectors.products import dot_products, linear_kernel, stack


def random_vectors(seed, count):
    """Columns run from empty to common, and the first vector is empty."""
    chance = np.random.default_rng(seed)
    dense = chance.random((count, 300)) * (chance.random((count, 300)) < np.linspace(0, 0.8, 300) ** 3)
    dense[0] = 0
    return dense, [Vector(row.nonzero()[0] - 150, row[row > 0]) for row in dense]


@given(st.integers(0, 999), st.integers(1, 40), st.integers(1, 40))
def test_products_equal_dense_ones(seed, first, others):
    dense, vectors = random_vectors(seed, first + others)
    np.testing.assert_allclose(dot_products(vectors[:first], vectors[first:]), dense[:first] @ dense[first:].T)
    for matrix, rows in product(
        (stack(vectors).matrix, stack(vectors).matrix.tocsc()), (slice(first), slice(first, None))
    ):
        np.testing.assert_allclose(linear_kernel(matrix, rows), dense @ dense[rows].T)


def test_products_over_more_common_grams_than_one_dense_block_holds():
    dense = np.random.default_rng(0).random((3, 12_000))
    vectors = [Vector(np.arange(12_000), row) for row in dense]
    np.testing.assert_allclose(dot_products(vectors[:2], vectors[2:]), dense[:2] @ dense[2:].T)


def test_a_matrix_has_the_columns_that_are_asked_for():
    dense, vectors = random_vectors(0, 60)
    np.testing.assert_array_equal(as_matrix(vectors, np.arange(100)).toarray(), dense[:, 150:250])
