"""Scores to probabilities."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import optimize, special
from sklearn.base import clone

from dtgrams.document import Document, as_documents
from dtgrams.methods.base import Attributor
from dtgrams.syntax.trees import Parse

FOLDS = 3


class Calibrated(Attributor):
    """Gives a method `predict_proba`: a softmax of its scores, as sharp as cross-validation on the known texts bears.

    That cannot tell how a method does in another language, so there `sharpness` is given.
    """

    def __init__(self, method: Attributor, sharpness: float | None = None) -> None:
        self.method = method
        self.sharpness = sharpness

    def predict_proba(self, texts: Any) -> np.ndarray:
        return special.softmax(self.scores(as_documents(texts)), axis=1)

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        self.method_ = clone(self.method).fit(documents, self.classes_[labels])
        self.sharpness_ = self.sharpness or fit_sharpness(*self._held_out(documents, labels))

    def _scores(self, documents: list[Document]) -> np.ndarray:
        return self.sharpness_ * self.method_.scores(documents)

    def _held_out(self, documents: list[Document], labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Folds are runs of neighbouring texts, which often share a topic and would flatter each other if parted."""
        texts, authors, folds = [], [], []
        for label in range(len(self.classes_)):
            own = [documents[place] for place in np.flatnonzero(labels == label)]
            own = [piece for each in own for piece in pieces(each, math.ceil(FOLDS / len(own)))]
            texts += own
            authors += [label] * len(own)
            # An author with a single sentence is in every training set.
            folds += [place * FOLDS // len(own) for place in range(len(own))] if len(own) > 1 else [-1]
        sample, truth, fold = np.array(texts, dtype=object), np.array(authors), np.array(folds)
        scores = np.zeros((len(texts), len(self.classes_)))
        for held in (fold == number for number in set(folds) - {-1}):
            scores[held] = clone(self.method).fit(sample[~held], truth[~held]).scores(sample[held])
        return scores[fold >= 0], truth[fold >= 0]


def fit_sharpness(scores: np.ndarray, labels: np.ndarray) -> float:
    """Temperature scaling. As in Platt's method, n right answers out of n vouch for no more than (n + 1) / (n + 2)."""
    if not len(labels):
        return 1.0
    doubt = 1 / (len(labels) + 2)
    targets = np.where(labels[:, None] == np.arange(scores.shape[1]), 1 - doubt, doubt / (scores.shape[1] - 1))

    def loss(exponent: float) -> float:
        return -np.sum(targets * special.log_softmax(np.exp(exponent) * scores, axis=1))

    return float(np.exp(optimize.minimize_scalar(loss, bounds=(-7, 7), method="bounded").x))


def pieces(document: Document, count: int) -> list[Document]:
    """A text in up to `count` parts. Characters and trees are cut separately: no feature reads both at once."""
    sentences = document.parse.sentences() if document.parse else []
    count = min(count, len(sentences) if document.parse else len(document.text) // 20)
    if count < 2:
        return [document]
    texts = (document.text[start:end] for start, end in _cuts(len(document.text), count))
    parses = (Parse.of(sentences[start:end]) if sentences else None for start, end in _cuts(len(sentences), count))
    return [replace(document, text=text, parse=parse) for text, parse in zip(texts, parses, strict=True)]


def _cuts(length: int, count: int) -> list[tuple[int, int]]:
    return list(pairwise(length * place // count for place in range(count + 1)))
