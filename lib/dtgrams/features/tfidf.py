"""TF-IDF by scikit-learn's default formula: raw counts, smoothed idf, unit length."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn.utils.sparsefuncs_fast import inplace_csr_row_normalize_l2

from dtgrams.features.ids import Vector
from dtgrams.features.products import Stack, stack


class Weighting:
    """Weights some documents by the document frequencies of one or more corpora.

    Frequencies arrive in parts and are added up, but only for these documents' grams, so that memory does not
    grow with the corpora.

    Args:
        counts: Each document's gram counts, by its name.

    Example:
        >>> weighting = Weighting({"text": Vector(np.array([5, 7]), np.array([3, 1]))})
        >>> weighting.add("en", documents=2, frequencies=Vector(np.array([5, 6]), np.array([2, 1])))
        >>> weighting.weigh("en", ["text"]).vector(0)
        Vector(ids=array([5]), values=array([1.]))
    """

    def __init__(self, counts: Mapping[str, Vector]) -> None:
        self.names = list(counts)
        self._counts = stack(list(counts.values()))
        self._columns = pd.Index(self._counts.ids)
        self._frequencies: dict[str, np.ndarray] = {}
        self._documents = Counter[str]()

    @property
    def corpora(self) -> list[str]:
        return sorted(self._frequencies)

    def add(self, corpus: str, documents: int, frequencies: Vector) -> None:
        """Add a part of a corpus: its number of documents, and how many of them have each gram."""
        self._documents[corpus] += documents
        # The last place takes the grams that these documents lack, whose column is -1.
        sums = self._frequencies.setdefault(corpus, np.zeros(len(self._columns) + 1, dtype=np.int64))
        sums[self._columns.get_indexer(frequencies.ids)] += frequencies.values

    def weigh(self, corpus: str, names: Sequence[str]) -> Stack:
        """A row for each named document. Grams that the corpus lacks are dropped before the length is taken."""
        frequencies, rows = self._frequencies[corpus], {name: row for row, name in enumerate(self.names)}
        idf = np.where(frequencies > 0, np.log((1 + self._documents[corpus]) / (1 + frequencies)) + 1, 0)
        matrix = self._counts.matrix[[rows[name] for name in names]]
        matrix.data *= idf.take(matrix.indices)
        matrix.eliminate_zeros()
        inplace_csr_row_normalize_l2(matrix)
        return Stack(matrix, self._counts.ids)
