"""TF-IDF by scikit-learn's default formula: raw counts, smoothed idf, unit length."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from dtgrams.features.ids import Vector


class Weighting:
    """Weights some documents by the document frequencies of one or more corpora.

    Frequencies arrive in parts and are added up, but only for these documents' grams, so that memory does not
    grow with the corpora.

    Args:
        counts: Each document's gram counts.

    Example:
        >>> weighting = Weighting([Vector(np.array([5, 7]), np.array([3, 1]))])
        >>> weighting.add("en", documents=2, frequencies=Vector(np.array([5, 6]), np.array([2, 1])))
        >>> weighting.vectors("en")
        [Vector(ids=array([5]), values=array([1.]))]
    """

    def __init__(self, counts: Sequence[Vector]) -> None:
        self._ids = np.concatenate([each.ids for each in counts])
        self._counts = np.concatenate([each.values for each in counts])
        self._starts = np.cumsum([0, *(len(each.ids) for each in counts)])
        # Hashing numbers the ids several times faster than sorting them would.
        encoded = pa.array(self._ids).dictionary_encode()
        self._columns, grams = encoded.indices.to_numpy(), encoded.dictionary.to_numpy()
        self._order = np.argsort(grams)
        self._grams = grams[self._order]
        self._frequencies: dict[str, np.ndarray] = {}
        self._documents = Counter[str]()

    @property
    def corpora(self) -> list[str]:
        return sorted(self._frequencies)

    def add(self, corpus: str, documents: int, frequencies: Vector) -> None:
        """Add a part of a corpus: its number of documents, and how many of them have each gram."""
        self._documents[corpus] += documents
        sums = self._frequencies.setdefault(corpus, np.zeros(len(self._grams), dtype=np.int64))
        if len(self._grams):
            places = np.searchsorted(self._grams, frequencies.ids).clip(max=len(self._grams) - 1)
            found = self._grams[places] == frequencies.ids
            sums[self._order[places[found]]] += frequencies.values[found]

    def vectors(self, corpus: str) -> list[Vector]:
        """A vector for each document. Grams that the corpus lacks are dropped before the length is taken."""
        frequencies = self._frequencies[corpus]
        idf = np.where(frequencies > 0, np.log((1 + self._documents[corpus]) / (1 + frequencies)) + 1, 0)
        weights = self._counts * idf[self._columns]
        kept = np.flatnonzero(weights)
        cuts = np.searchsorted(kept, self._starts[1:-1])
        return [
            Vector(ids, values / (np.linalg.norm(values) or 1))
            for ids, values in zip(np.split(self._ids[kept], cuts), np.split(weights[kept], cuts), strict=True)
        ]
