"""The general impostors method (Koppel and Winter 2014)."""

from collections.abc import Sequence

import numpy as np

from dtgrams.document import Document
from dtgrams.features import surface
from dtgrams.features.vectors.ids import Vector, as_matrix, document_frequencies

ROUNDS = 100
IMPOSTORS = 10
FEATURES = 10_000


class Lineup:
    """Reference texts as frequencies of their commonest character 4-grams."""

    def __init__(self, references: Sequence[Document], seed: int = 0) -> None:
        spread = document_frequencies([_counts(each) for each in references])
        self.grams = np.sort(spread.ids[np.argsort(-spread.values, kind="stable")[:FEATURES]])
        self.rows = self._frequencies(references)
        # A column for each round, with a 1 for the half of the features that it looks at.
        self.halves = (np.random.default_rng(seed).random((len(self.grams), ROUNDS)) < 0.5).astype(np.float32)
        self.sums = self.rows @ self.halves

    def scores(
        self, known: Sequence[Document], unknown: Document, allowed: np.ndarray, seed: int
    ) -> tuple[float, float]:
        """The share of rounds in which a known text is nearer than every impostor drawn, and its mean lead.

        The lead is in deviations of the impostors' similarities. It still tells problems apart when the share is 0.
        """
        own, text = self._frequencies(known), self._frequencies([unknown])[0]
        random = np.random.default_rng(seed)
        author = self._min_max(own, own @ self.halves, text)[random.integers(len(own), size=ROUNDS), np.arange(ROUNDS)]
        others = self._min_max(self.rows, self.sums, text)[allowed]
        wins = author > random.permuted(others, axis=0)[:IMPOSTORS].max(axis=0)
        return float(wins.mean()), float(np.mean((author - others.mean(axis=0)) / (others.std(axis=0) + 1e-6)))

    def _min_max(self, rows: np.ndarray, sums: np.ndarray, text: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(text)
        minima = np.minimum(rows[:, used], text[used]) @ self.halves[used]
        return minima / np.maximum(sums + text @ self.halves - minima, 1e-12)

    def _frequencies(self, documents: Sequence[Document]) -> np.ndarray:
        counts = as_matrix([_counts(each) for each in documents], self.grams).astype(np.float32).toarray()
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def _counts(document: Document) -> Vector:
    return document.once("impostors", lambda: surface.characters(document.text, (4,)).counts())
