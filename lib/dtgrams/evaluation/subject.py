"""Is it style or subject? Measure a method where the subject of a text points away from its author.

People keep to their subjects, so a method may recognise them by those alone. A comparison is between a text's true
author and one other candidate, the rival. It is misleading if the subject baseline prefers the rival. A method that
sees only subject loses those comparisons, one that guesses wins half, and one that sees style wins more.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtgrams.document import Document
from dtgrams.evaluation.significance import unit_interval
from dtgrams.methods.classifiers.subject import SubjectClassifier


class MisleadingComparisons(NamedTuple):
    """For each text, or each group of texts, how many comparisons are misleading and how many of them a method won.

    A tie counts as half a win.
    """

    counts: np.ndarray
    wins: np.ndarray

    @property
    def accuracy(self) -> float | None:
        """The share of misleading comparisons in which the method prefers the true author. None if there are none."""
        return float(self.wins.sum() / self.counts.sum()) if self.counts.any() else None

    def interval(self, units: np.ndarray | None = None) -> tuple[float, float] | tuple[None, None]:
        """Return the accuracy's 95% interval. Entries with the same `units`, such as a work, are resampled together."""
        is_used = self.counts > 0
        if not is_used.any():
            return None, None
        counts, wins = self.counts[is_used], self.wins[is_used]
        used_units = np.arange(len(counts)) if units is None else units[is_used]
        return unit_interval(used_units, lambda weights: float(weights @ wins / (weights @ counts)))


def subject_scores(known: Sequence[Document], tested: Sequence[Document]) -> np.ndarray:
    """Return the subject baseline's scores, with a row for each tested text and a column for each sorted author."""
    return SubjectClassifier().fit(known, [text.author for text in known]).scores(tested)


def misleading_comparisons(
    scores: np.ndarray, by_subject: np.ndarray, true_columns: np.ndarray
) -> MisleadingComparisons:
    """Count each text's misleading comparisons, and the method's wins in them.

    Args:
        scores: The method's scores, with a row for each text and a column for each candidate.
        by_subject: The subject baseline's scores, in the same shape.
        true_columns: The column of each text's author.
    """
    rows = np.arange(len(scores))
    is_misleading = by_subject > by_subject[rows, true_columns][:, None]
    true_scores = scores[rows, true_columns][:, None]
    outcomes = (true_scores > scores) + (true_scores == scores) / 2
    return MisleadingComparisons(is_misleading.sum(axis=1), (outcomes * is_misleading).sum(axis=1))
