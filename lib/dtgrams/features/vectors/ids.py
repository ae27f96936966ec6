"""Grams as 64-bit ids, so that counting needs no strings and no vocabulary shared between machines.

A gram's id is the sum of its labels' hashes, each multiplied by a constant for its place. Two of 100 million
distinct grams of a feature share an id with a probability of about 1 in 1,000.
"""

import hashlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dtgrams.corpus.text.words import code_points

PADDING = "*"


class Vector(NamedTuple):
    """A sparse vector over gram ids, each id once."""

    ids: np.ndarray
    values: np.ndarray


@lru_cache(maxsize=200_000)
def hash_of(label: str) -> int:
    return int.from_bytes(hashlib.blake2b(label.encode(errors="replace"), digest_size=8).digest(), signed=True)


PLACES = np.array([hash_of(f"place {place}") | 1 for place in range(16)])


def hashes(labels: Iterable[str]) -> np.ndarray:
    if not isinstance(labels, str):
        return np.fromiter(map(hash_of, labels), dtype=np.int64)
    distinct, places = numbered(labels)
    return hashes(distinct)[places]


def numbered(labels: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct labels, and each label's place among them."""
    if isinstance(labels, str):
        codes = code_points(labels)
        present = np.bincount(codes) > 0
        return list(map(chr, np.flatnonzero(present).tolist())), (present.cumsum() - 1)[codes]
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, labels), np.int32, len(labels))


def ngram_starts(lengths: Sequence[int] | np.ndarray, n: int) -> np.ndarray:
    """Where the n-grams start that stay within one of several consecutive runs."""
    ends = np.repeat(np.cumsum(lengths, dtype=np.int64), lengths)
    return np.flatnonzero(np.arange(len(ends)) + n <= ends)


def ngram_ids(labels: np.ndarray, starts: np.ndarray, n: int) -> np.ndarray:
    """The ids of the n-grams over hashed labels that have these `ngram_starts`."""
    return labels[starts[:, None] + np.arange(n)] @ PLACES[:n]


def borders(ordered: np.ndarray) -> np.ndarray:
    """Whether a run of equal values starts at each place. A last entry, which is true, ends the last run."""
    found = np.ones(len(ordered) + 1, dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=found[1:-1])
    return found


def count_ids(ids: np.ndarray) -> Vector:
    """How often each id occurs, by rising id."""
    ordered = np.sort(ids)
    starts = borders(ordered).nonzero()[0]
    return Vector(ordered[starts[:-1]], starts[1:] - starts[:-1])


def document_frequencies(vectors: Sequence[Vector]) -> Vector:
    return count_ids(np.concatenate([vector.ids for vector in vectors]))


def sum_vectors(vectors: Sequence[Vector]) -> Vector:
    """Their sum, by rising id."""
    ids, places = np.unique(np.concatenate([vector.ids for vector in vectors]), return_inverse=True)
    return Vector(ids, np.bincount(places, np.concatenate([vector.values for vector in vectors]), len(ids)))


def look_up(vector: Vector, ids: np.ndarray) -> np.ndarray:
    """The values of a vector with rising ids at the given ids; 0 where it has none."""
    if not len(vector.ids):
        return np.zeros(len(ids), dtype=vector.values.dtype)
    places = np.searchsorted(vector.ids, ids).clip(max=len(vector.ids) - 1)
    return np.where(vector.ids[places] == ids, vector.values[places], 0)


def as_matrix(vectors: Sequence[Vector], columns: np.ndarray) -> sparse.csr_matrix:
    """A row for each vector and a column for each of the rising ids in `columns`. Other ids are left out."""
    numbers = look_up(Vector(columns, np.arange(1, len(columns) + 1)), np.concatenate([each.ids for each in vectors]))
    kept = np.flatnonzero(numbers)
    starts = np.searchsorted(kept, np.cumsum([0, *(len(each.ids) for each in vectors)]))
    values = np.concatenate([each.values for each in vectors])[kept].astype(np.float64)
    return sparse.csr_matrix((values, numbers[kept] - 1, starts), shape=(len(vectors), len(columns)))
