"""The general impostors method of authorship verification (Koppel and Winter 2014).

In each of many rounds, the questioned text is compared with one known text and with a few impostors, which are texts
by other people. Each round uses a random half of the features, which are character 4-grams. The more rounds the known
text wins, the likelier it is that its author wrote the questioned text.
"""

from collections.abc import Sequence

import numpy as np

from dtgrams.document import Document
from dtgrams.features import surface
from dtgrams.features.vectors.ids import Vector, as_matrix, document_frequencies

ROUNDS = 100
IMPOSTORS_PER_ROUND = 10
MAX_FEATURES = 10_000


class Impostors:
    """A pool of impostors, held as the relative frequencies of their most widespread character 4-grams.

    Args:
        references: The texts by other people, from which the impostors are drawn.
        seed: The seed that chooses each round's half of the features.
    """

    def __init__(self, references: Sequence[Document], seed: int = 0) -> None:
        texts_per_gram = document_frequencies([_four_gram_counts(text) for text in references])
        most_widespread = np.argsort(-texts_per_gram.values, kind="stable")[:MAX_FEATURES]
        self.grams = np.sort(texts_per_gram.ids[most_widespread])
        self.reference_rows = self._frequencies(references)
        # A row for each feature and a column for each round, with a 1 where the round uses the feature.
        self.feature_masks = (np.random.default_rng(seed).random((len(self.grams), ROUNDS)) < 0.5).astype(np.float32)
        self.reference_sums = self.reference_rows @ self.feature_masks

    def scores(
        self, known: Sequence[Document], unknown: Document, allowed: np.ndarray, seed: int
    ) -> tuple[float, float]:
        """Return the share of rounds that the known author wins, and the author's mean lead over the impostors.

        The lead is the known text's similarity to the questioned text minus the impostors' mean similarity to it, in
        standard deviations of the latter. Unlike the share, it still tells problems apart when the author wins no
        round.

        Args:
            known: The known author's texts.
            unknown: The questioned text.
            allowed: The indices of the references that may serve as impostors.
            seed: The seed that draws each round's known text and impostors.
        """
        generator = np.random.default_rng(seed)
        known_rows = self._frequencies(known)
        unknown_row = self._frequencies([unknown])[0]
        # Both matrices have a row for each text and a column for each round.
        to_known = self._min_max_similarities(known_rows, known_rows @ self.feature_masks, unknown_row)
        to_impostors = self._min_max_similarities(self.reference_rows, self.reference_sums, unknown_row)[allowed]

        drawn_known = generator.integers(len(known_rows), size=ROUNDS)
        to_author = to_known[drawn_known, np.arange(ROUNDS)]
        to_drawn_impostors = generator.permuted(to_impostors, axis=0)[:IMPOSTORS_PER_ROUND]
        wins = to_author > to_drawn_impostors.max(axis=0)
        leads = (to_author - to_impostors.mean(axis=0)) / (to_impostors.std(axis=0) + 1e-6)
        return float(wins.mean()), float(np.mean(leads))

    def _min_max_similarities(self, rows: np.ndarray, row_sums: np.ndarray, unknown_row: np.ndarray) -> np.ndarray:
        """Return each row's min-max similarity to the questioned text in each round: sum(minima) / sum(maxima).

        `row_sums` has each row's sum over the features of each round.
        """
        # The minimum is 0 wherever the questioned text lacks a feature, so those features can be skipped.
        present = np.flatnonzero(unknown_row)
        sums_of_minima = np.minimum(rows[:, present], unknown_row[present]) @ self.feature_masks[present]
        # max(a, b) = a + b - min(a, b)
        sums_of_maxima = row_sums + unknown_row @ self.feature_masks - sums_of_minima
        return sums_of_minima / np.maximum(sums_of_maxima, 1e-12)

    def _frequencies(self, documents: Sequence[Document]) -> np.ndarray:
        """Return a row for each text, with each feature's share of all the features that occur in it."""
        vectors = [_four_gram_counts(document) for document in documents]
        counts = as_matrix(vectors, self.grams).astype(np.float32).toarray()
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def _four_gram_counts(document: Document) -> Vector:
    return document.once("impostors", lambda: surface.characters(document.text, (4,)).counts())
