"""The linear model behind `BlendClassifier`, for one cohort: a group of candidates who are fitted together.

The model is kernel ridge regression over three blocks, which are kinds of n-gram: characters, words with punctuation
marks, and masked text. Masked text has all but the commonest words starred out, which hides the topic. A second
model, Cosine Delta on the most frequent words, gets a share of the score if that helps on held-out texts.

A work is the whole that a text was taken from, such as a novel. The texts of one work are held out together.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from dtgrams.document import Document
from dtgrams.features import surface
from dtgrams.features.blocks import Block, FeatureBlock, SurfaceBlock
from dtgrams.features.names import WORDS_FEATURE
from dtgrams.features.segments import excerpt, number_keys, work_of
from dtgrams.features.vectors.ids import Vector, count_ids
from dtgrams.methods.base import balanced_weights
from dtgrams.methods.classifiers.delta import FrequentWords
from dtgrams.methods.classifiers.ridge import Ridge, fit_ridge
from dtgrams.methods.classifiers.standardised import SparseStandardiser

_MASKED_TEXT = "masked text"
# Each block's share of the kernel.
BLOCK_SHARES = {"characters": 0.5, "words and marks": 0.25, _MASKED_TEXT: 0.25}
# An excerpt of each known text shows how frequencies change with a text's length, so that this effect can be removed.
# An excerpt is about a third as long as the median known text, but not much over this many characters.
MAX_EXCERPT_CHARS = 400

# Delta gets one of these shares of the score, or none.
DELTA_SHARES = (0.25, 0.5)
# If some candidate has fewer works than this, held-out texts cannot tell whether Delta helps.
MIN_WORKS_FOR_DELTA = 3
# Delta must cut the held-out loss by this share. Smaller gains did not carry over to other texts.
_MIN_DELTA_GAIN = 0.1
# So heavy a penalty makes ridge regression compare a text with each candidate's mean, as Delta does.
_DELTA_PENALTY = 100.0
# Scores are multiplied by whichever of these gives the lowest held-out loss, so that their scale does not matter.
_INVERSE_TEMPERATURES = (0.5, 1, 1.5, 2, 3)


class _BlockModel(NamedTuple):
    """One block's part of the model. `weights` has a row for each n-gram and a column for each member."""

    standardiser: SparseStandardiser
    weights: np.ndarray


class Cohort:
    """A fitted model that scores texts for each of its members.

    Args:
        members: The known texts of each candidate in the cohort.
        negative_examples: Some texts of each of several candidates outside it. They are trained on, but get no scores.
        penalty: The ridge penalty.

    Attributes:
        common_words: The words that masked text leaves visible.
        blocks: The model of each block, by its name.
        intercepts: The constant term of each member's score.
        delta_share: Delta's share of the score. `frequent_words` and `delta_weights` are used only if it is above 0.
    """

    def __init__(self, members: list[list[Document]], negative_examples: list[list[Document]], penalty: float) -> None:
        texts_by_author = members + negative_examples
        documents = [text for texts in texts_by_author for text in texts]
        labels = np.repeat(range(len(texts_by_author)), [len(texts) for texts in texts_by_author])
        works_per_author = [len({work_of(text) for text in texts}) for texts in texts_by_author]
        folds = _folds_by_work(documents, labels, works_per_author)
        self.common_words = surface.common_words(document.text for document in documents)

        excerpts = _excerpts(documents)
        standardisers = {}
        rows = {}
        for name in BLOCK_SHARES:
            counts = self._counts(name, documents)
            standardisers[name], rows[name] = SparseStandardiser.fit(counts, self._counts(name, excerpts))
        kernels = [share * standardisers[name].cosines(rows[name], rows[name]) for name, share in BLOCK_SHARES.items()]
        ngram_model = fit_ridge(np.sum(kernels, axis=0), labels, folds, penalty)

        self.delta_share = 0.0
        self.intercepts = ngram_model.intercepts[: len(members)]
        # There are negative examples only if there are several cohorts, and those are fitted without Delta.
        # `_mix_in_delta` relies on this: it keeps a column for every author, so all of them must be members.
        if min(works_per_author) >= MIN_WORKS_FOR_DELTA and not negative_examples:
            self._mix_in_delta(documents, labels, folds, ngram_model)

        # The ridge coefficients have a row for each known text. They are turned into weights with a row for each
        # n-gram, so that the known texts need not be kept.
        coefficients = (1 - self.delta_share) * ngram_model.coefficients[:, : len(members)]
        self.blocks = {}
        for name, share in BLOCK_SHARES.items():
            weights = standardisers[name].primal_weights(rows[name], share * coefficients)
            self.blocks[name] = _BlockModel(standardisers[name], weights)

    def scores(self, documents: list[Document]) -> np.ndarray:
        """Return a row of scores for each text, with a column for each member."""
        scores = np.zeros((len(documents), len(self.intercepts)))
        if self.delta_share:
            scores += self.frequent_words.unit_vectors(documents) @ self.delta_weights
        for name, (standardiser, weights) in self.blocks.items():
            scores += standardiser.dot(standardiser.rows(self._counts(name, documents)), weights)
        return scores + self.intercepts

    def contributions(self, documents: list[Document], signs: np.ndarray) -> Iterator[tuple[Block, Vector]]:
        """Yield each block, with every n-gram's contribution to a signed sum of the members' mean scores for the texts.

        `signs` has 1 for a member whose score is added, -1 for one whose score is subtracted, and 0 for the rest.
        """
        for name, (standardiser, weights) in self.blocks.items():
            yield self._block(name), standardiser.contributions(self._counts(name, documents), weights @ signs)
        if self.delta_share:
            mean_vector = self.frequent_words.unit_vectors(documents).mean(axis=0)
            # `WORDS_FEATURE` names what Delta counts: words split from the raw text, without a parser.
            yield (
                FeatureBlock(WORDS_FEATURE),
                Vector(self.frequent_words.ids, mean_vector * (self.delta_weights @ signs)),
            )

    def _mix_in_delta(
        self, documents: list[Document], labels: np.ndarray, folds: np.ndarray, ngram_model: Ridge
    ) -> None:
        """Fit Cosine Delta, choose its share of the score, and add that share of its intercepts."""
        self.frequent_words = FrequentWords(documents, balanced_weights(labels))
        vectors = self.frequent_words.unit_vectors(documents)
        delta_model = fit_ridge(vectors @ vectors.T, labels, folds, _DELTA_PENALTY, bias=0)
        self.delta_share = _best_delta_share(ngram_model.held_out, delta_model.held_out, labels)
        self.delta_weights = self.delta_share * vectors.T @ delta_model.coefficients
        self.intercepts = (1 - self.delta_share) * ngram_model.intercepts + self.delta_share * delta_model.intercepts

    def _block(self, name: str) -> SurfaceBlock:
        return SurfaceBlock(name, self.common_words if name == _MASKED_TEXT else frozenset())

    def _counts(self, name: str, documents: list[Document]) -> list[Vector]:
        """Return each text's n-gram counts in the block of that name."""
        block = self._block(name)

        def count(document: Document) -> Vector:
            return count_ids(block.ids(document))

        if name == _MASKED_TEXT:
            # Which words are masked depends on the known texts, so these counts cannot be reused by another fit.
            return [count(document) for document in documents]
        return [document.once(("blend", name), partial(count, document)) for document in documents]


def _folds_by_work(documents: list[Document], labels: np.ndarray, works_per_author: list[int]) -> np.ndarray:
    """Return a fold number for each text, such that each work of each author is held out by itself.

    An author's only work is held out one text at a time instead. The rest of the work stays in training, and inflates
    the text's score for its own author. That does no harm: `fit_ridge` normalises each author's scores by other
    authors' texts alone, and the choice of Delta's share, which would read the inflated score, is then skipped.
    """
    keys = []
    for index, (document, label) in enumerate(zip(documents, labels, strict=True)):
        unit = work_of(document) if works_per_author[label] > 1 else index
        keys.append((label, unit))
    return number_keys(keys)


def _excerpts(documents: list[Document]) -> list[Document]:
    median_length = np.median([len(document.text) for document in documents])
    length = int(min(MAX_EXCERPT_CHARS, median_length / 3)) + 1
    return [excerpt(document, length) for document in documents]


def _best_delta_share(ngram_scores: np.ndarray, delta_scores: np.ndarray, labels: np.ndarray) -> float:
    """Return the share of Delta that gives held-out scores the lowest log loss, or 0 if Delta gains too little."""
    sample_weights = balanced_weights(labels)

    def log_loss(share: float) -> float:
        scores = (1 - share) * ngram_scores + share * delta_scores
        losses = []
        for inverse_temperature in _INVERSE_TEMPERATURES:
            log_probabilities = special.log_softmax(inverse_temperature * scores, axis=1)
            losses.append(-sample_weights @ log_probabilities[np.arange(len(labels)), labels])
        return min(losses)

    best_share = min(DELTA_SHARES, key=log_loss)
    if log_loss(best_share) < (1 - _MIN_DELTA_GAIN) * log_loss(0):
        return best_share
    return 0
