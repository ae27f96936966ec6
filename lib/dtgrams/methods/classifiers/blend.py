"""Attribution within one language, from characters, words, masked text and, where it helps, Cosine Delta."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import special

from dtgrams.document import Document
from dtgrams.features import surface
from dtgrams.features.blocks import Block, FeatureBlock, SurfaceBlock
from dtgrams.features.names import WORDS
from dtgrams.features.segments import (
    LONG_SEGMENT_CHARS,
    evenly_spaced,
    excerpt,
    join_texts,
    number_keys,
    split_evenly,
    work_of,
)
from dtgrams.features.vectors.ids import Vector, count_ids, sum_vectors
from dtgrams.methods.base import Attributor, balanced_weights
from dtgrams.methods.classifiers.delta import FrequentWords
from dtgrams.methods.classifiers.ridge import fit_ridge
from dtgrams.methods.classifiers.standardised import Standardised
from dtgrams.methods.reasons import Reason, strongest_reasons
from dtgrams.progress import progress

SHARES = {"characters": 0.5, "words and marks": 0.25, "masked text": 0.25}
# A fit costs the square of its texts, so many are fitted in several cohorts of candidates.
# Each also meets some texts of the others', without which their scores could not be compared.
COHORT_TEXTS, GUESTS = 700, 400
EXCERPT_CHARS = 400
FEWEST_JOINED, MOST_PIECES = 3, 200
FEW_CANDIDATES = 4
DELTA_SHARES = (0.25, 0.5)
# With fewer works by some candidate, held-out texts cannot tell whether Delta helps.
DELTA_WORKS = 3
# Smaller gains in held-out loss did not carry over to other texts.
_DELTA_GAIN = 0.1
# So heavy a penalty makes ridge regression compare with each candidate's mean, as Delta does.
_DELTA_PENALTY = 100.0


class BlendClassifier(Attributor):
    """A linear model over standardised n-gram frequencies. It needs no parser.

    Args:
        c: The inverse of the penalty on its weights.

    Example:
        >>> BlendClassifier().fit(["so, so, so it goes", "Well! It goes!"], ["ann", "bob"]).predict(["so, it goes"])
        array(['ann'], dtype='<U3')
    """

    PIECE_CHARS = LONG_SEGMENT_CHARS

    def __init__(self, c: float = 10.0) -> None:
        self.c = c

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        own = _evened([[documents[at] for at in np.flatnonzero(labels == label)] for label in range(labels.max() + 1)])
        if len(own) < FEW_CANDIDATES and min(map(len, own)) == 1:
            # Leaving that one text out would leave too little of the problem. All are cut, to keep lengths alike.
            own = [[piece for text in texts for piece in split_evenly(text, 2)] for texts in own]
        ends = np.cumsum(list(map(len, own)))
        cohorts = 1 if ends[-1] <= COHORT_TEXTS + GUESTS else math.ceil(ends[-1] / COHORT_TEXTS)
        self.cohort_of_, self.cohorts_ = (ends - 1) * cohorts // ends[-1], []
        for number in progress(range(cohorts), "learn", "cohort"):
            members = [texts for texts, cohort in zip(own, self.cohort_of_, strict=True) if cohort == number]
            others = [texts for texts, cohort in zip(own, self.cohort_of_, strict=True) if cohort != number]
            self.cohorts_.append(_Cohort(members, _guests(others), 1 / self.c))

    def _scores(self, documents: list[Document]) -> np.ndarray:
        return np.hstack([cohort.scores(documents) for cohort in self.cohorts_])

    def _reasons(self, documents: list[Document], first: int, second: int) -> Iterator[Reason]:
        signs = np.zeros(len(self.cohort_of_))
        signs[[first, second]] = 1, -1
        parts = defaultdict(list)
        for number in sorted({self.cohort_of_[first], self.cohort_of_[second]}):
            for block, own in self.cohorts_[number].parts(documents, signs[self.cohort_of_ == number]):
                parts[block].append(own)
        for block, found in parts.items():
            yield from strongest_reasons(block, sum_vectors(found) if len(found) > 1 else found[0])


class _Cohort:
    """Candidates who are fitted against one another and against `guests`. Both have a list of texts for each author."""

    def __init__(self, members: list[list[Document]], guests: list[list[Document]], penalty: float) -> None:
        own = members + guests
        documents, labels = [text for texts in own for text in texts], np.repeat(range(len(own)), list(map(len, own)))
        works = [len(set(map(work_of, texts))) for texts in own]
        # A candidate's only work is left out a piece at a time. Only its scores for other candidates count then.
        folds = number_keys(
            [(label, work_of(documents[at]) if works[label] > 1 else at) for at, label in enumerate(labels)]
        )
        self.common = surface.common_words(document.text for document in documents)
        length = int(min(EXCERPT_CHARS, np.median([len(each.text) for each in documents]) / 3)) + 1
        excerpts = [excerpt(each, length) for each in documents]
        fitted = {
            name: Standardised.fit(self._counts(name, documents), self._counts(name, excerpts)) for name in SHARES
        }
        kernel = np.sum([SHARES[name] * block.cosines(rows, rows) for name, (block, rows) in fitted.items()], axis=0)
        ngrams = fit_ridge(kernel, labels, folds, penalty)
        self.delta_share, self.intercepts = 0.0, ngrams.intercepts[: len(members)]
        if min(works) >= DELTA_WORKS and not guests:
            self.words = FrequentWords(documents, balanced_weights(labels))
            vectors = self.words.rows(documents)
            delta = fit_ridge(vectors @ vectors.T, labels, folds, _DELTA_PENALTY, bias=0)
            self.delta_share = _best_share(ngrams.held_out, delta.held_out, labels)
            self.word_weights = self.delta_share * vectors.T @ delta.coefficients
            self.intercepts = (1 - self.delta_share) * ngrams.intercepts + self.delta_share * delta.intercepts
        coefficients = (1 - self.delta_share) * ngrams.coefficients[:, : len(members)]
        self.blocks = {
            name: (block, block.weights(rows, SHARES[name] * coefficients)) for name, (block, rows) in fitted.items()
        }

    def scores(self, documents: list[Document]) -> np.ndarray:
        scores = self.words.rows(documents) @ self.word_weights if self.delta_share else 0
        for name, (block, weights) in self.blocks.items():
            scores += block.times(block.rows(self._counts(name, documents)), weights)
        return scores + self.intercepts

    def parts(self, documents: list[Document], signs: np.ndarray) -> Iterator[tuple[Block, Vector]]:
        """Each gram's part in the texts' mean scores, summed over the members with these signs."""
        for name, (block, weights) in self.blocks.items():
            yield self._block(name), block.parts(self._counts(name, documents), weights @ signs)
        if self.delta_share:
            parts = self.words.rows(documents).mean(axis=0) * (self.word_weights @ signs)
            yield FeatureBlock(WORDS), Vector(self.words.ids, parts)

    def _block(self, name: str) -> SurfaceBlock:
        return SurfaceBlock(name, self.common if name == "masked text" else frozenset())

    def _counts(self, name: str, documents: list[Document]) -> list[Vector]:
        def count(document: Document) -> Vector:
            return count_ids(self._block(name).ids(document))

        # What is masked changes with the known texts; the other counts serve every fit.
        return [count(each) if name == "masked text" else each.once(name, partial(count, each)) for each in documents]


def _evened(own: list[list[Document]]) -> list[list[Document]]:
    """Neighbouring texts are joined where a candidate's are short beside another's, or too many for a cohort."""
    medians = [np.median([len(text.text) for text in texts]) for texts in own]
    totals = [sum(len(text.text) for text in texts) for texts in own]
    length = max(*medians, min(LONG_SEGMENT_CHARS, max(totals) / MOST_PIECES), 1)
    found = []
    for texts, median, amount in zip(own, medians, totals, strict=True):
        wanted = max(FEWEST_JOINED, round(amount / length)) if median < length / 2 else len(texts)
        runs = np.array_split(range(len(texts)), min(len(texts), wanted, MOST_PIECES))
        found.append([join_texts([texts[at] for at in run]) for run in runs])
    return found


def _guests(others: list[list[Document]]) -> list[list[Document]]:
    """As many texts by each, and by as many of them as there is room for."""
    chosen = [others[at] for at in evenly_spaced(len(others), GUESTS)]
    return [[texts[at] for at in evenly_spaced(len(texts), GUESTS // len(chosen))] for texts in chosen]


def _best_share(ngrams: np.ndarray, delta: np.ndarray, labels: np.ndarray) -> float:
    """The share of Delta under which held-out texts' authors are likeliest, or 0 if it adds little."""

    def loss(share: float) -> float:
        scores = (1 - share) * ngrams + share * delta
        found = (special.log_softmax(sharpness * scores, axis=1) for sharpness in (0.5, 1, 1.5, 2, 3))
        return min(-balanced_weights(labels) @ each[np.arange(len(labels)), labels] for each in found)

    best = min(DELTA_SHARES, key=loss)
    return best if loss(best) < (1 - _DELTA_GAIN) * loss(0) else 0
