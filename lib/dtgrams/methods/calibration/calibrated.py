"""Scores to probabilities: which candidate wrote a text if one did, and whether any did."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special
from sklearn.base import clone

from dtgrams.corpus.text.cleaning import as_documents
from dtgrams.corpus.text.words import text_length
from dtgrams.document import Document
from dtgrams.methods.base import Attributor, balanced_weights
from dtgrams.methods.calibration.held_out import STRANGER_LABEL, HeldOut, held_out
from dtgrams.methods.calibration.likeness import CandidateLikeness
from dtgrams.methods.calibration.logistic import fit_logistic
from dtgrams.methods.calibration.priors import (
    ACROSS,
    ONE_WORK,
    STRANGERS,
    USUAL_CHARS,
    WITHIN,
    Prior,
    presence_evidence,
)

# Nobody is named for a text that is shorter, or this many deviations less like the known texts than they are.
SHORTEST_CHARS, MAX_DOMAIN_SHIFT = 250, 3.0
# How far the known texts are expected to move a prior.
_SHARPNESS_SPREAD, _PRESENCE_SPREAD = 0.3, np.array([0.3, 0.5, 0, 0, 0])


class LengthCalibration(NamedTuple):
    """What held-out texts of one length show, or an array of each for several lengths.

    Attributes:
        mean, deviation: Of wrong candidates' scores. Standard scores count from them.
        typical: Each candidate's standard score for their own texts.
        sharpness, presence: What is added to the prior's.
    """

    mean: Any
    deviation: Any
    typical: np.ndarray
    sharpness: Any
    presence: np.ndarray


class OpenSetPrediction(NamedTuple):
    """For each text: each candidate's probability if one wrote it, the probability that one did, and its unlikeness."""

    shares: np.ndarray
    presence: np.ndarray
    unlikeness: np.ndarray


class Calibrated(Attributor):
    """Gives a method probabilities. All candidates are equally likely beforehand, however much text each has.

    Args:
        method: Any classifier of this package.
        sharpness: The factor of the method's scores in the softmax. By default the known texts are held out to find
            it, which tells nothing about another language.

    Example:
        model = Calibrated(BlendClassifier()).fit(texts, authors)
        model.predict_proba(letters)  # if a candidate wrote each
        model.predict_open_proba(letters)  # a row's rest is the probability that none did
    """

    def __init__(self, method: Attributor, sharpness: float | None = None) -> None:
        self.method = method
        self.sharpness = sharpness

    def predict_proba(self, texts: Any) -> np.ndarray:
        return special.softmax(self.scores(texts), axis=1)

    def predict_open_proba(self, texts: Any) -> np.ndarray:
        judgement = self.judge(texts)
        return judgement.shares * judgement.presence[:, None]

    def judge(self, texts: Any) -> OpenSetPrediction:
        documents = as_documents(texts)
        level, lengths = self.level(documents), _lengths(documents)
        standard, factor = self._standard_scores_and_factor(documents, level)
        unlikeness = np.array(list(map(self._unlikeness, documents, standard.argmax(axis=1))))
        evidence = presence_evidence(factor * standard, factor * level.typical, unlikeness, lengths)
        odds = np.sum(evidence * (self.prior_.presence + level.presence), axis=1)
        # Beyond what was calibrated, the odds fall below even whatever the scores are.
        amounts = np.array([max(1, text_length(each.text)) for each in documents])
        limit = np.minimum(MAX_DOMAIN_SHIFT - unlikeness, 2 * np.log(amounts / SHORTEST_CHARS))
        return OpenSetPrediction(
            special.softmax(factor * standard, axis=1), special.expit(np.minimum(odds, limit)), unlikeness
        )

    def standard_scores(self, documents: list[Document]) -> np.ndarray:
        """The method's scores on the scale that the priors take."""
        return self._standard_scores_and_factor(documents, self.level(documents))[0]

    def level(self, documents: list[Document]) -> LengthCalibration:
        """For each text, interpolated between the lengths that were tested."""
        places = np.log(_lengths(documents)), np.log(self.lengths_)
        shares = np.column_stack([np.interp(*places, each) for each in np.eye(len(self.levels_))])
        return LengthCalibration(*(shares @ np.array(each) for each in zip(*self.levels_, strict=True)))

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        self.method_ = clone(self.method).fit(documents, self.classes_[labels])
        # Words tell nothing about a text in another language, so there its likeness is left to the method.
        self.likeness_ = None if self.sharpness else CandidateLikeness(documents, labels)
        tests = [] if self.sharpness else held_out(self.method, documents, labels)
        hits = tests[-1].is_fair[tests[-1].authors != STRANGER_LABEL] if tests else np.zeros(0)
        self.prior_ = ACROSS if self.sharpness else WITHIN if 2 * hits.sum() > len(hits) else ONE_WORK
        self.lengths_ = [each.length for each in tests] or [USUAL_CHARS]
        untested = LengthCalibration(0, 1, np.zeros(len(self.classes_)), 0, np.zeros(len(_PRESENCE_SPREAD)))
        self.levels_ = [fit_level(each, self.prior_) for each in tests] or [untested]

    def _scores(self, documents: list[Document]) -> np.ndarray:
        return np.multiply(*self._standard_scores_and_factor(documents, self.level(documents)))

    def _unlikeness(self, text: Document, best: int) -> float:
        return self.likeness_.unlikeness_to(text, best) if self.likeness_ else self.method_.unlikeness(text)

    def _standard_scores_and_factor(
        self, documents: list[Document], level: LengthCalibration
    ) -> tuple[np.ndarray, np.ndarray]:
        scores = self.method_.scores(documents)
        if self.sharpness:
            standard = self.sharpness * (scores - scores.mean(axis=1, keepdims=True))
        else:
            standard = (scores - level.mean[:, None]) / level.deviation[:, None]
        return standard, self.prior_.factor(standard, _lengths(documents)) * np.exp(level.sharpness)[:, None]


def _lengths(documents: list[Document]) -> np.ndarray:
    return np.array([max(1, len(each.text)) for each in documents])


def fit_level(tested: HeldOut, prior: Prior) -> LengthCalibration:
    is_own = tested.authors[:, None] == np.arange(tested.scores.shape[1])
    wrong = tested.scores[np.isfinite(tested.scores) & ~is_own]
    mean, deviation = wrong.mean(), wrong.std() + 1e-6
    standard = (tested.scores - mean) / deviation
    anyone = np.median(standard[is_own]) if is_own.any() else 0
    typical = np.array(
        [np.median(x[own]) if own.any() else anyone for x, own in zip(standard.T, is_own.T, strict=True)]
    )

    standard, authors = standard[tested.is_fair], tested.authors[tested.is_fair]
    # Held-out texts share authors and subjects, so they count for much less than their number.
    is_hit, worth = authors != STRANGER_LABEL, math.sqrt(len(authors))
    factor, shift, centre = prior.factor(standard, tested.length), 0.0, np.array(prior.presence)
    if is_hit.any():
        counts = worth * balanced_weights(authors[is_hit])
        shift = fit_sharpness((factor * standard)[is_hit], authors[is_hit], counts, _SHARPNESS_SPREAD)
    presence = centre
    if is_hit.any() and not is_hit.all():
        counts = worth * np.where(is_hit, (1 - STRANGERS) / is_hit.sum(), STRANGERS / (~is_hit).sum())
        factor *= np.exp(shift)
        evidence = presence_evidence(factor * standard, factor * typical, 0, tested.length)
        presence = fit_logistic(evidence, is_hit, counts, centre, _PRESENCE_SPREAD)
    return LengthCalibration(mean, deviation, typical, shift, presence - centre)


def fit_sharpness(scores: np.ndarray, labels: np.ndarray, counts: np.ndarray, spread: float) -> float:
    """Temperature scaling: the logarithm of the likeliest factor, under a normal prior around 0."""

    def loss(shift: float) -> float:
        found = special.log_softmax(np.exp(shift) * scores, axis=1)[np.arange(len(labels)), labels]
        return (shift / spread) ** 2 / 2 - counts @ found

    return float(optimize.minimize_scalar(loss, bounds=(-7, 7), method="bounded").x)
