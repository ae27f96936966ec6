"""The base class of all attribution methods, and the checks and helpers that they share.

Attribution chooses the author of an unknown text from some candidates, whose known texts are the training data.
Inside a method, each candidate is a label: their index in `classes_`.
"""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from dtgrams.corpus.reader import as_documents
from dtgrams.corpus.tables.frames import is_missing
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.features.segments import segment_texts
from dtgrams.methods.reasons import Reason, by_weight

# `BlendClassifier`, the default method, needs about 90 bytes of memory for each known character.
MAX_KNOWN_CHARS = 150_000_000
MAX_KNOWN_TEXTS = 200_000


class Attributor(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier from texts to authors.

    A subclass implements `_fit` and `_scores`, and `_reasons` if it can explain its scores.

    A subclass that sets `SEGMENT_CHARS` sees long texts cut into segments of at least that many characters, so that it
    does not mistake length for style. A text's scores are then the mean of its segments' scores.
    """

    SEGMENT_CHARS: ClassVar[int | None] = None

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the candidates' styles.

        Args:
            X: The known texts: strings, `Document`s, a pandas Series, or a DataFrame with a column `text`.
            y: The author of each text.

        Returns:
            The fitted classifier.
        """
        documents = as_documents(X)
        self.classes_, labels = np.unique(as_targets(y, "author"), return_inverse=True)
        if len(documents) != len(labels):
            raise InputError(f"got {len(documents)} texts and {len(labels)} authors; give one author for each text")
        if len(self.classes_) < 2:
            raise InputError("attribution needs at least two candidate authors; for one, use verification")
        check_known_texts(documents)
        segments, text_indices = self._segments(documents)
        self._fit(segments, labels[text_indices])
        return self

    def scores(self, X: Any) -> np.ndarray:
        """Return a row of scores for each text, with a column for each author in `classes_`. Higher is more likely."""
        check_is_fitted(self)
        segments, text_indices = self._segments(as_documents(X))
        return means_by_label(self._scores(segments), text_indices)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return `scores`. For two authors, return the second's score minus the first's, as scikit-learn expects."""
        scores = self.scores(X)
        if len(self.classes_) == 2:
            return scores[:, 1] - scores[:, 0]
        return scores

    def predict(self, X: Any) -> np.ndarray:
        """Return the candidate with the highest score for each text."""
        scores = self.scores(X)
        return self.classes_[scores.argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy of `predict` on the texts `X`, whose true authors are `y`."""
        return super().score(X, as_targets(y, "author"), sample_weight)

    def reasons(self, text: Document | str, first: int, second: int) -> list[Reason]:
        """Return the patterns in a text, such as words, that do most to favour one candidate over another.

        Args:
            text: The text whose scores are to be explained.
            first: One candidate's index in `classes_`.
            second: The other candidate's index.

        Returns:
            The reasons, from the strongest for `first` to the strongest for `second`. The list is empty if the method
            cannot explain its scores.
        """
        check_is_fitted(self)
        segments, _ = self._segments(as_documents([text]))
        return by_weight(self._reasons(segments, first, second))

    def _segments(self, documents: Sequence[Document]) -> tuple[list[Document], np.ndarray]:
        """Return the segments that the method sees, and for each segment the index of its text."""
        return segment_texts(documents, self.SEGMENT_CHARS)

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        """Learn from the segments of the known texts, each with its candidate's label."""
        raise NotImplementedError

    def _scores(self, documents: list[Document]) -> np.ndarray:
        """Return a row of scores for each segment, with a column for each candidate."""
        raise NotImplementedError

    def _reasons(self, documents: list[Document], first: int, second: int) -> Iterable[Reason]:
        """Return the reasons for `first` against `second`, in any order. `documents` are the segments of one text."""
        return ()


def as_targets(y: Any, noun: str) -> np.ndarray:
    """Return an estimator's `y`, which may be any iterable, as an array. Raise if a value is None or NaN.

    `noun` says in error messages what one value is, such as "author".
    """
    if isinstance(y, str) or not isinstance(y, Iterable):
        raise InputError(f"y must be a list of {noun}s, not {y!r:.40}")
    values = y if hasattr(y, "__array__") else list(y)
    targets = np.asarray(values)
    if targets.ndim != 1:
        raise InputError(f"y must be a flat list of {noun}s, not an array of shape {targets.shape}")
    # The original values are checked, because NumPy turns a NaN among strings into the string "nan".
    for number, value in enumerate(values, start=1):
        if is_missing(value):
            raise InputError(f"{noun} {number} in y is missing (None or NaN); fill it in, or leave that row out")
    return targets


def check_known_texts(known: Sequence[Document]) -> None:
    """Raise if the known texts are too many or too long to fit in memory."""
    check_known_size(len(known), sum(len(document.text) for document in known))


def check_known_size(texts: int, chars: int) -> None:
    """Raise if this number of known texts, or their total number of characters, is over the limit."""
    if texts > MAX_KNOWN_TEXTS:
        raise InputError(f"got {texts:,} known texts, and the limit is {MAX_KNOWN_TEXTS:,}; use fewer")
    if chars > MAX_KNOWN_CHARS:
        raise InputError(
            f"the known texts have {chars:,} characters, and the limit is {MAX_KNOWN_CHARS:,}; use less text"
        )


def means_by_label(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return a matrix whose row k is the mean of the rows with label k. Labels must run from 0 without gaps."""
    sums = np.zeros((labels.max() + 1, rows.shape[1]))
    np.add.at(sums, labels, rows)
    return sums / np.bincount(labels)[:, None]


def balanced_weights(labels: np.ndarray) -> np.ndarray:
    """Return a weight for each row, such that every label has the same total weight and all weights sum to 1."""
    weights = 1 / np.bincount(labels)[labels]
    return weights / weights.sum()


def group_by_label(documents: Sequence[Document], labels: np.ndarray) -> list[list[Document]]:
    """Return a list whose item k has the documents with label k, in their order."""
    groups: list[list[Document]] = [[] for _ in range(labels.max() + 1)]
    for document, label in zip(documents, labels, strict=True):
        groups[label].append(document)
    return groups
