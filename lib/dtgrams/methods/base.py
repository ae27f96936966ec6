"""What all attribution methods share."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from dtgrams.corpus.text.cleaning import as_documents
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.features.segments import segment_texts
from dtgrams.methods.reasons import Reason, by_weight

# The blend holds about 90 bytes for each known character.
MOST_KNOWN_CHARS = 150_000_000
MOST_KNOWN_TEXTS = 200_000


class Attributor(ClassifierMixin, BaseEstimator):
    """A classifier of texts. A method implements `_fit` and `_scores`, and `_reasons` if it can give any.

    With `PIECE_CHARS`, it sees longer texts in pieces, so that length is never taken for style.
    """

    PIECE_CHARS: ClassVar[int | None] = None

    def fit(self, texts: Any, authors: Any) -> Self:
        documents = as_documents(texts)
        self.classes_, labels = np.unique(np.asarray(authors), return_inverse=True)
        if len(documents) != len(labels):
            raise InputError(f"got {len(documents)} texts and {len(labels)} authors; each text needs one")
        if len(self.classes_) < 2:
            raise InputError("attribution needs at least two candidate authors; for one, use verification")
        check_known_texts(documents)
        parts, owners = self._pieces(documents)
        self._fit(parts, labels[owners])
        return self

    def scores(self, texts: Any) -> np.ndarray:
        """A row for each text and a column for each of `classes_`."""
        check_is_fitted(self)
        parts, owners = self._pieces(as_documents(texts))
        return means_by_label(self._scores(parts), owners)

    def decision_function(self, texts: Any) -> np.ndarray:
        """`scores`, but with one column for two authors, as scikit-learn expects."""
        scores = self.scores(texts)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, texts: Any) -> np.ndarray:
        scores = self.scores(texts)
        return self.classes_[scores.argmax(axis=1)]

    def reasons(self, text: Document, first: int, second: int) -> list[Reason]:
        """What in a text speaks for one of `classes_` against another, strongest first, if the method can tell."""
        return by_weight(self._reasons(self._pieces([text])[0], first, second))

    def unlikeness(self, text: Document) -> float:
        """How far a text in another language is from the kind of the known ones, in deviations. 0 if it can't tell."""
        return 0.0

    def _pieces(self, documents: Sequence[Document]) -> tuple[list[Document], np.ndarray]:
        return segment_texts(documents, self.PIECE_CHARS)

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        raise NotImplementedError

    def _scores(self, documents: list[Document]) -> np.ndarray:
        raise NotImplementedError

    def _reasons(self, documents: list[Document], first: int, second: int) -> Iterable[Reason]:
        """For the pieces of one text."""
        return ()


def check_known_texts(known: Sequence[Document]) -> None:
    check_known_size(len(known), sum(len(each.text) for each in known))


def check_known_size(texts: int, chars: int) -> None:
    if texts > MOST_KNOWN_TEXTS:
        raise InputError(f"got {texts:,} known texts, and the limit is {MOST_KNOWN_TEXTS:,}")
    if chars > MOST_KNOWN_CHARS:
        raise InputError(f"the known texts have {chars:,} characters, and the limit is {MOST_KNOWN_CHARS:,}")


def means_by_label(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean of the rows of each label, from 0 up."""
    sums = np.zeros((labels.max() + 1, rows.shape[1]))
    np.add.at(sums, labels, rows)
    return sums / np.bincount(labels)[:, None]


def balanced_weights(labels: np.ndarray) -> np.ndarray:
    """Weights that sum to 1, and to as much for one label as for another."""
    weights = 1 / np.bincount(labels)[labels]
    return weights / weights.sum()
