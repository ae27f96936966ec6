"""Open-set attribution: probabilities for which candidate wrote a text, and for whether any of them did.

Three terms recur. A standard score is a method's raw score on a scale that is the same for all methods. `p_in_set` is
the probability that the author is among the candidates. The domain shift is how far a text differs in kind, such as
genre, from the known texts.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import special
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from dtgrams.corpus.reader import as_documents
from dtgrams.corpus.text.words import text_length
from dtgrams.document import Document
from dtgrams.methods.base import Attributor
from dtgrams.methods.calibration import priors
from dtgrams.methods.calibration.by_length import (
    LengthCalibration,
    fit_length_calibration,
    interpolate,
    neutral_calibration,
)
from dtgrams.methods.calibration.held_out import STRANGER_LABEL, HeldOutScores, score_held_out
from dtgrams.methods.calibration.token_shift import CandidateDomainShift
from dtgrams.methods.reasons import Reason

# The calibration does not hold for a text that is shorter than `MIN_CHARS`, or whose domain shift is over
# `MAX_DOMAIN_SHIFT` standard deviations. For such a text `p_in_set` is kept below one half, so that no candidate is
# named as its author.
MIN_CHARS = 250
MAX_DOMAIN_SHIFT = 3.0


class OpenSetPrediction(NamedTuple):
    """The predictions for some texts. Each array has a row or an entry for each text.

    Attributes:
        closed_set_probabilities: Each candidate's probability, on the assumption that one of them wrote the text.
        p_in_set: The probability that one of them did.
        domain_shift: The text's domain shift, in standard deviations.
    """

    closed_set_probabilities: np.ndarray
    p_in_set: np.ndarray
    domain_shift: np.ndarray


class Calibrated(Attributor):
    """Adds probabilities to a classifier, by temperature scaling and a logistic model of whether any candidate fits.

    Within one language it cross-validates the classifier on the known texts, to learn what its scores mean at each
    length of text. All candidates are equally likely beforehand, however much text each has.

    Args:
        method: Any attribution classifier of this package.
        sharpness: The inverse temperature: what the classifier's scores are multiplied by before the built-in
            calibration applies. Give it when the unknown texts are in another language than the known ones, because
            cross-validation says nothing about that case. Use 17 for `AdaptedClassifier`.

    Attributes:
        classes_: The candidates' names, sorted.
        method_: The classifier, fitted on all the known texts.
        prior_: The built-in calibration for this case: across languages, within one, or within one but with most
            candidates known from a single work, such as a novel.
        lengths_: The text lengths that were calibrated, in characters.
        calibrations_: How the known texts adjust `prior_` at each of those lengths.

    Examples:
        The letter is by B, and the pamphlet is by none of the five candidates.

        >>> known = dtgrams.read_corpus("tutorial/known")
        >>> letter, pamphlet, _ = dtgrams.read_corpus("tutorial/unknown")
        >>> model = dtgrams.Calibrated(dtgrams.DeltaClassifier()).fit(known, [text.author for text in known])
        >>> model.predict_proba([letter]).round(1)
        array([[0., 1., 0., 0., 0.]])
        >>> p_any_candidate = model.predict_open_proba([letter, pamphlet]).sum(axis=1)
        >>> (p_any_candidate > 0.5).tolist()
        [True, False]
    """

    def __init__(self, method: Attributor, sharpness: float | None = None) -> None:
        self.method = method
        self.sharpness = sharpness

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each candidate's probability for each text, assuming that a candidate wrote it. Rows sum to 1."""
        return special.softmax(self.scores(X), axis=1)

    def predict_open_proba(self, X: Any) -> np.ndarray:
        """Return each candidate's probability for each text. A row sums to the probability that any wrote it."""
        prediction = self.predict_open_set(X)
        return prediction.closed_set_probabilities * prediction.p_in_set[:, None]

    def weigh(self, X: Any) -> tuple[np.ndarray, list[str]]:
        """Return each candidate's log-likelihood ratio for each text, and each text's reason to abstain, if any."""
        closed_set, p_in_set, shifts = self.predict_open_set(X)
        odds = (p_in_set + 1e-9) / (1 - p_in_set + 1e-9)
        reasons = ["unlike the known texts" if shift >= MAX_DOMAIN_SHIFT else "" for shift in shifts]
        return np.log(closed_set * len(self.classes_) * odds[:, None] + 1e-300), reasons

    def predict_open_set(self, X: Any) -> OpenSetPrediction:
        """Return the two factors of `predict_open_proba` separately, with each text's domain shift."""
        check_is_fitted(self)
        documents = as_documents(X)
        calibration = self.calibration_for(documents)
        standard_scores = self._standard_scores(documents, calibration)
        inverse_temperature = self._inverse_temperature(documents, standard_scores, calibration)
        logits = inverse_temperature * standard_scores

        best_candidates = standard_scores.argmax(axis=1)
        domain_shifts = np.array(
            [self._domain_shift(document, best) for document, best in zip(documents, best_candidates, strict=True)]
        )
        typical_logits = inverse_temperature * calibration.typical_scores
        features = priors.in_set_features(logits, typical_logits, domain_shifts, _character_counts(documents))
        log_odds = np.sum(features * (self.prior_.in_set_weights + calibration.in_set_weight_offsets), axis=1)
        p_in_set = special.expit(np.minimum(log_odds, _max_log_odds(documents, domain_shifts)))
        return OpenSetPrediction(special.softmax(logits, axis=1), p_in_set, domain_shifts)

    def standard_scores(self, documents: list[Document]) -> np.ndarray:
        """Return the classifier's scores on the scale that the built-in constants expect."""
        return self._standard_scores(documents, self.calibration_for(documents))

    def calibration_for(self, documents: list[Document]) -> LengthCalibration:
        """Return the calibration for each text's length, interpolated between the lengths that were calibrated."""
        return interpolate(self.calibrations_, self.lengths_, _character_counts(documents))

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        self.method_ = clone(self.method).fit(documents, self.classes_[labels])
        self.token_shift_: CandidateDomainShift | None = None
        held_out: list[HeldOutScores] = []
        if self.sharpness:
            self.prior_ = priors.ACROSS
        else:
            self.token_shift_ = CandidateDomainShift(documents, labels)
            held_out = score_held_out(self.method, documents, labels)
            self.prior_ = _within_language_prior(held_out)

        if held_out:
            self.lengths_ = [scores.length for scores in held_out]
            self.calibrations_ = [fit_length_calibration(scores, self.prior_) for scores in held_out]
        else:
            self.lengths_ = [priors.TYPICAL_CHARS]
            self.calibrations_ = [neutral_calibration(len(self.classes_))]

    def _scores(self, documents: list[Document]) -> np.ndarray:
        """Return the logits of the softmax over the candidates."""
        calibration = self.calibration_for(documents)
        standard_scores = self._standard_scores(documents, calibration)
        return standard_scores * self._inverse_temperature(documents, standard_scores, calibration)

    def _reasons(self, documents: list[Document], first: int, second: int) -> Iterable[Reason]:
        """Return the classifier's reasons, with their weights in the units of its raw scores."""
        # This class cuts no text into segments, so it gets the one text whole.
        [text] = documents
        return self.method_.reasons(text, first, second)

    def _domain_shift(self, text: Document, best_candidate: int) -> float:
        if self.token_shift_ is None:
            # Tokens cannot be compared across languages, so there the classifier has to measure the shift.
            return self.method_.domain_shift(text)
        return self.token_shift_.measure_with_candidate(text, best_candidate)

    def _standard_scores(self, documents: list[Document], calibration: LengthCalibration) -> np.ndarray:
        scores = self.method_.scores(documents)
        if self.sharpness:
            return self.sharpness * (scores - scores.mean(axis=1, keepdims=True))
        return (scores - calibration.mean[:, None]) / calibration.deviation[:, None]

    def _inverse_temperature(
        self, documents: list[Document], standard_scores: np.ndarray, calibration: LengthCalibration
    ) -> np.ndarray:
        """Return what each text's standard scores are multiplied by, as a column."""
        built_in = self.prior_.inverse_temperature(standard_scores, _character_counts(documents))
        return built_in * np.exp(calibration.log_inverse_temperature_offset)[:, None]


def _within_language_prior(held_out: list[HeldOutScores]) -> priors.Prior:
    """Return `WITHIN` if most of the candidates' held-out texts were from unseen works, or else `ONE_WORK`.

    A work is the whole that a text was taken from, such as a novel. Testing on parts of a work that was trained on
    overestimates accuracy, so `ONE_WORK` is the more cautious prior.
    """
    if not held_out:
        return priors.ONE_WORK
    full_length = held_out[-1]
    is_independent = full_length.is_independent[full_length.authors != STRANGER_LABEL]
    if 2 * is_independent.sum() > len(is_independent):
        return priors.WITHIN
    return priors.ONE_WORK


def _max_log_odds(documents: list[Document], domain_shifts: np.ndarray) -> np.ndarray:
    """Return a cap on each text's log-odds of `p_in_set`, which is negative where the calibration does not hold."""
    # `text_length` counts a Chinese, Japanese or Korean character as several.
    lengths = np.array([max(1, text_length(document.text)) for document in documents])
    return np.minimum(MAX_DOMAIN_SHIFT - domain_shifts, 2 * np.log(lengths / MIN_CHARS))


def _character_counts(documents: list[Document]) -> np.ndarray:
    """Return each text's length. An empty text gets 1, so that the logarithm exists."""
    return np.array([max(1, len(document.text)) for document in documents])
