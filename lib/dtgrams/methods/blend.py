"""Attribution within one language, from characters, words and masked text."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from dtgrams.document import Document
from dtgrams.features import surface
from dtgrams.features.ids import Vector, look_up
from dtgrams.methods.base import Attributor, Reason
from dtgrams.methods.standardised import Standardised
from dtgrams.methods.svm import svm_coefficients

SHARES = {"characters": 0.5, "words": 0.25, "masked text": 0.25}


class BlendClassifier(Attributor):
    """A linear SVM over three blocks of standardised n-gram frequencies. It needs no parser.

    >>> BlendClassifier().fit(["so, so, so it goes", "Well! It goes!"], ["ann", "bob"]).predict(["so, it goes"])
    array(['ann'], dtype='<U3')
    """

    def __init__(self, c: float = 10.0) -> None:
        self.c = c

    def reasons(self, texts: Sequence[Document], contests: np.ndarray) -> list[list[Reason]]:
        found = []
        for text, (first, second) in zip(texts, contests, strict=True):
            reasons = []
            for name, block in self.blocks_.items():
                ngrams = self._ngrams(name, text)
                pull = block.pull(ngrams.counts(), self.coefficients_[:, first] - self.coefficients_[:, second])
                weights = dict(zip(ngrams.names(), look_up(pull, ngrams.ids()).tolist(), strict=True))
                reasons += [Reason(name, gram, SHARES[name] * weight) for gram, weight in weights.items()]
            found.append(reasons)
        return found

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        self.common_ = surface.common_words(document.text for document in documents)
        self.blocks_ = {name: Standardised(self._counts(name, documents)) for name in SHARES}
        kernel = self._kernel({name: block.fitted for name, block in self.blocks_.items()})
        self.coefficients_ = svm_coefficients(kernel, labels, self.c)

    def _scores(self, documents: list[Document]) -> np.ndarray:
        rows = {name: block.rows(self._counts(name, documents)) for name, block in self.blocks_.items()}
        return (self._kernel(rows) + 1) @ self.coefficients_

    def _kernel(self, rows: dict[str, Any]) -> Any:
        return sum(SHARES[name] * block.cosines(rows[name], block.fitted) for name, block in self.blocks_.items())

    def _ngrams(self, block: str, document: Document) -> surface.Ngrams:
        if block == "masked text":
            return surface.masked(document.text, self.common_)
        return surface.characters(document.text) if block == "characters" else surface.words(document.text)

    def _counts(self, block: str, documents: list[Document]) -> list[Vector]:
        def count(document: Document) -> Vector:
            return self._ngrams(block, document).counts()

        # What is masked changes with the known texts; the other counts serve every fit.
        return [count(each) if block == "masked text" else each.once(block, partial(count, each)) for each in documents]
