"""Represent grams as 64-bit ids, and count them in sparse vectors.

A gram is a short sequence of labels, such as characters, words or tags. Its id is the sum of its labels' hashes, each
multiplied by a constant for its position in the gram. Counting ids needs no strings, and no vocabulary that machines
would have to share. Among 100 million distinct grams of one kind, such as word pairs, the probability that any two have
the same id is about 1 in 1,000.
"""

import hashlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dtgrams.corpus.text.words import code_points

# Some grams are fixed shapes laid over a dependency tree. Where a shape has a place that no word fills, such as the
# parent of the root, that place gets this label.
PADDING = "*"
_MAX_GRAM_LABELS = 16
_MIN_IDS_TO_HASH = 200_000


class Vector(NamedTuple):
    """A sparse vector over gram ids: `values[i]` belongs to `ids[i]`, and no id occurs twice."""

    ids: np.ndarray
    values: np.ndarray


@lru_cache(maxsize=200_000)
def hash_label(label: str) -> int:
    """Return a signed 64-bit hash that is the same in every process, unlike Python's `hash`."""
    digest = hashlib.blake2b(label.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


# The multipliers are odd, so that multiplying modulo 2**64 loses no bits of a hash.
POSITION_MULTIPLIERS = np.array([hash_label(f"place {position}") | 1 for position in range(_MAX_GRAM_LABELS)])


def hash_labels(labels: Iterable[str]) -> np.ndarray:
    """Return the hash of each label. The labels of a string are its characters."""
    if isinstance(labels, str):
        # A text has few distinct characters, so each is hashed only once.
        characters, codes = dictionary_encode(labels)
        return hash_labels(characters)[codes]
    return np.fromiter(map(hash_label, labels), dtype=np.int64)


def dictionary_encode(labels: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Return the distinct labels, and an array of codes such that `distinct[codes[i]] == labels[i]`.

    For a list, the distinct labels are in order of first appearance. For a single string, the labels are its
    characters, and the distinct ones are sorted by code point instead.
    """
    if isinstance(labels, str):
        points = code_points(labels)
        is_present = np.bincount(points) > 0
        characters = [chr(point) for point in np.flatnonzero(is_present).tolist()]
        code_by_point = is_present.cumsum() - 1
        return characters, code_by_point[points]
    code_by_label = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    codes = np.fromiter(map(code_by_label.__getitem__, labels), np.int32, len(labels))
    return list(code_by_label), codes


def ngram_starts(run_lengths: Sequence[int] | np.ndarray, n: int) -> np.ndarray:
    """Return the start of every n-gram that lies within one run of a sequence, such as one sentence of a text."""
    # For each position in the sequence, this is where its run ends.
    run_ends = np.repeat(np.cumsum(run_lengths, dtype=np.int64), run_lengths)
    return np.flatnonzero(np.arange(len(run_ends)) + n <= run_ends)


def ngram_ids(label_hashes: np.ndarray, starts: np.ndarray, n: int) -> np.ndarray:
    """Return the ids of the n-grams that begin at the positions `starts` in a sequence of hashed labels."""
    return label_hashes[starts[:, None] + np.arange(n)] @ POSITION_MULTIPLIERS[:n]


def all_ngram_ids(label_hashes: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """Return what `ngram_ids` does for every start: all n-grams of the first size, then all of the next, and so on."""
    ids_by_size = [label_hashes * POSITION_MULTIPLIERS[0]]
    # An n-gram's id is that of its first n - 1 labels, plus the term of its last label.
    for last in range(1, max(sizes)):
        ids_by_size.append(ids_by_size[-1][:-1] + label_hashes[last:] * POSITION_MULTIPLIERS[last])
    return np.concatenate([ids_by_size[size - 1] for size in sizes])


def unigram_ids(labels: Sequence[str], feature_name: str) -> np.ndarray:
    """Return the ids that these labels have as the grams of a feature that counts single labels, such as `words`."""
    return ngram_ids(hash_labels(labels), np.arange(len(labels)), 1) + hash_label(feature_name)


def run_boundaries(values: np.ndarray) -> np.ndarray:
    """Return a mask that is true where a run of equal values starts. An extra true entry ends the last run."""
    is_boundary = np.ones(len(values) + 1, dtype=bool)
    np.not_equal(values[1:], values[:-1], out=is_boundary[1:-1])
    return is_boundary


def count_ids(ids: np.ndarray) -> Vector:
    """Return how often each id occurs, sorted by id."""
    sorted_ids = np.sort(ids)
    boundaries = run_boundaries(sorted_ids).nonzero()[0]
    return Vector(sorted_ids[boundaries[:-1]], boundaries[1:] - boundaries[:-1])


def document_frequencies(vectors: Sequence[Vector]) -> Vector:
    """Return how many of the vectors have each id, sorted by id."""
    return count_ids(np.concatenate([vector.ids for vector in vectors]))


def sum_vectors(vectors: Sequence[Vector]) -> Vector:
    """Return the sum of the vectors, sorted by id."""
    ids, columns = np.unique(np.concatenate([vector.ids for vector in vectors]), return_inverse=True)
    values = np.concatenate([vector.values for vector in vectors])
    return Vector(ids, np.bincount(columns, weights=values, minlength=len(ids)))


def look_up(vector: Vector, ids: np.ndarray) -> np.ndarray:
    """Return the vector's value for each of `ids`, or 0 for an id that it lacks. The vector must be sorted by id."""
    if not len(vector.ids):
        return np.zeros(len(ids), dtype=vector.values.dtype)
    if len(ids) > max(_MIN_IDS_TO_HASH, len(vector.ids)):
        # pandas is slow to import, and its hash table pays only if it is used more often than it has entries.
        import pandas as pd

        # A missing id gets the index -1, and so the 0 that is appended.
        return np.append(vector.values, np.zeros(1, vector.values.dtype))[pd.Index(vector.ids).get_indexer(ids)]
    indices = np.searchsorted(vector.ids, ids).clip(max=len(vector.ids) - 1)
    return np.where(vector.ids[indices] == ids, vector.values[indices], 0)


def as_matrix(vectors: Sequence[Vector], columns: np.ndarray) -> sparse.csr_matrix:
    """Return a matrix with a row for each vector, and a column for each id in the sorted array `columns`.

    Values with any other id are left out.
    """
    all_ids = np.concatenate([vector.ids for vector in vectors])
    # Columns are numbered from 1 here, because `look_up` returns 0 for an id that has no column.
    column_numbers = look_up(Vector(columns, np.arange(1, len(columns) + 1)), all_ids)
    kept_entries = np.flatnonzero(column_numbers)
    vector_starts = np.cumsum([0, *(len(vector.ids) for vector in vectors)])
    row_starts = np.searchsorted(kept_entries, vector_starts)
    values = np.concatenate([vector.values for vector in vectors])[kept_entries].astype(np.float64)
    return sparse.csr_matrix((values, column_numbers[kept_entries] - 1, row_starts), shape=(len(vectors), len(columns)))
