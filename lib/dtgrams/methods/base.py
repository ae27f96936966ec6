"""What all attribution methods share."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from dtgrams.document import Document, as_documents
from dtgrams.errors import InputError

# The kernel methods hold a matrix with a row and a column for each known text.
MOST_KNOWN_TEXTS = 10_000


class Reason(NamedTuple):
    """How much one gram moves a text towards one candidate and away from another."""

    block: str
    gram: str
    weight: float


class Attributor(ClassifierMixin, BaseEstimator):
    """A classifier of texts. A method implements `_fit` and `_scores`."""

    def fit(self, texts: Any, authors: Any) -> Self:
        documents = as_documents(texts)
        self.classes_, labels = np.unique(np.asarray(authors), return_inverse=True)
        if len(documents) != len(labels):
            raise InputError(f"got {len(documents)} texts and {len(labels)} authors; each text needs one")
        if len(self.classes_) < 2:
            raise InputError("attribution needs at least two candidate authors; for one, use verification")
        if len(documents) > MOST_KNOWN_TEXTS:
            raise InputError(f"got {len(documents):,} known texts, and the limit is {MOST_KNOWN_TEXTS:,}")
        self._fit(documents, labels)
        return self

    def scores(self, texts: Any) -> np.ndarray:
        """A row for each text and a column for each of `classes_`."""
        check_is_fitted(self)
        return self._scores(as_documents(texts))

    def decision_function(self, texts: Any) -> np.ndarray:
        """`scores`, but with one column for two authors, as scikit-learn expects."""
        scores = self.scores(texts)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, texts: Any) -> np.ndarray:
        scores = self.scores(texts)
        return self.classes_[scores.argmax(axis=1)]

    def reasons(self, texts: Sequence[Document], contests: np.ndarray) -> list[list[Reason]]:
        """For each text, what speaks for the first of its two candidates against the second, if the method can tell."""
        return [[] for _ in texts]

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        raise NotImplementedError

    def _scores(self, documents: list[Document]) -> np.ndarray:
        raise NotImplementedError
