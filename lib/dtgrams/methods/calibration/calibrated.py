"""Open-set attribution: a likelihood ratio for each candidate, and the probabilities that follow from them.

The classifier ranks the candidates. How much the text speaks for each is measured apart from it, in the same way for
every classifier: see `comparison.py` and `model.py`.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special
from sklearn.base import clone
from sklearn.isotonic import isotonic_regression
from sklearn.utils.validation import check_is_fitted

from dtgrams.corpus.languages import assign_languages, most_common_language
from dtgrams.corpus.reader import as_documents
from dtgrams.document import Document
from dtgrams.errors import LanguageError
from dtgrams.methods.background.adapted_space import build_adapted_space
from dtgrams.methods.background.reference import BackgroundStatistics
from dtgrams.methods.background.selection import Background, group_by_language, without_candidates
from dtgrams.methods.background.statistics import parser_of
from dtgrams.methods.base import Attributor, group_by_label
from dtgrams.methods.calibration.background import BackgroundPeople
from dtgrams.methods.calibration.comparison import Comparison, Evidence, MakeViews
from dtgrams.methods.calibration.decision import DEFAULT_PRIOR, decision_rule
from dtgrams.methods.calibration.model import (
    MAX_UNLIKE,
    UNLIKE_COHORT,
    Calibration,
    abstain,
    across_calibration_name,
    built_in_calibrations,
)
from dtgrams.methods.calibration.references import make_references
from dtgrams.methods.calibration.views import NgramViews, StyleViews
from dtgrams.methods.classifiers.adapted import AdaptedClassifier
from dtgrams.methods.reasons import Reason
from dtgrams.progress import log

# More candidates than this are compared in groups, since the cost grows with the square of a group's size.
_MAX_CANDIDATES_PER_GROUP = 160
# Candidates who would have equal ratios get logarithms this far apart, so that they stay in the classifier's order.
_TIE_BREAK = 1e-9
_UNLIKE_CAUTION = "unlike the known texts"
_UNCALIBRATED_CAUTION = "this method cannot weigh texts in another language"


class _LanguageModel(NamedTuple):
    """What weighs texts in one language: a calibration's name, and a comparison for each group of candidates."""

    calibration_name: str
    comparisons: list[Comparison]


class Calibrated(Attributor):
    """Adds likelihood ratios and probabilities to a classifier, and allows that no candidate wrote a text.

    A text's similarity to each candidate is normalised against the other candidates and the background, and a logistic
    model that was fitted on many corpora turns it into a likelihood ratio. Bayes's rule gives the probabilities. The
    candidates keep the classifier's order, and all are equally likely beforehand.

    If some candidate has no known text in an unknown text's language, all texts must be parsed, and there must be
    statistics for the languages (see `AdaptedClassifier`). Otherwise every ratio for that text is 1. An
    `AdaptedClassifier` that uses an encoder, or the subject too, gets the calibration that was fitted for that.

    Args:
        method: Any attribution classifier of this package.
        background: Texts of the same kind by people who are not candidates, or statistics from `read_reference`. By
            default the classifier's own background, if it has one.
        prior: How likely it is beforehand that some candidate wrote a text.

    Attributes:
        classes_: The candidates' names, sorted.
        method_: The classifier, fitted on the known texts.

    Examples:
        The letter is by B, and the pamphlet is by none of the five candidates.

        >>> known = dtgrams.read_corpus("tutorial/known")
        >>> letter, pamphlet, _ = dtgrams.read_corpus("tutorial/unknown")
        >>> model = dtgrams.Calibrated(dtgrams.DeltaClassifier()).fit(known, [text.author for text in known])
        >>> model.predict([letter]).tolist()
        ['B']
        >>> p_any_candidate = model.predict_open_proba([letter, pamphlet]).sum(axis=1)
        >>> (p_any_candidate > 0.5).tolist()
        [True, False]
    """

    def __init__(
        self, method: Attributor, *, background: Background | None = None, prior: float = DEFAULT_PRIOR
    ) -> None:
        self.method = method
        self.background = background
        self.prior = prior

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the known texts `X` and their authors `y`, and return the fitted classifier."""
        decision_rule(self.prior)
        return super().fit(X, y)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each candidate's probability for each text, assuming that a candidate wrote it. Rows sum to 1."""
        return special.softmax(self.scores(X), axis=1)

    def predict_open_proba(self, X: Any) -> np.ndarray:
        """Return each candidate's probability for each text. A row sums to the probability that any wrote it."""
        return decision_rule(self.prior).probabilities(self.scores(X))

    def weigh(self, X: Any) -> tuple[np.ndarray, list[str]]:
        """Return each candidate's natural log-likelihood ratio for each text, and each text's reason to abstain.

        The reason is an empty string if the text is within what was calibrated. `scores` returns the same ratios.
        """
        check_is_fitted(self)
        # Each text gets its language by itself, so that no answer depends on the other texts.
        texts = [assign_languages([text], expected=[self.main_language_])[0] for text in as_documents(X)]
        scores = self.method_.scores(texts)
        log_ratios = np.zeros(scores.shape)
        reasons = np.full(len(texts), _UNCALIBRATED_CAUTION, dtype=object)
        indices_by_language = defaultdict(list)
        for index, text in enumerate(texts):
            indices_by_language[text.language, text.parser].append(index)
        for indices in indices_by_language.values():
            if model := self._model_for(texts[indices[0]]):
                groups = [comparison.evidence([texts[index] for index in indices]) for comparison in model.comparisons]
                evidence = {name: np.hstack([group[name] for group in groups]) for name in groups[0]}
                calibration = built_in_calibrations()[model.calibration_name]
                log_ratios[indices], reasons[indices] = weigh_evidence(calibration, evidence, scores[indices])
        ranks = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)
        cautions = [_UNLIKE_CAUTION if reason == UNLIKE_COHORT else str(reason) for reason in reasons]
        return log_ratios - _TIE_BREAK * ranks, cautions

    def prepare_for_known_language(self) -> None:
        """Do now what would otherwise wait for the first text in the known texts' language, if they have only one."""
        known = [text for texts in self.known_ for text in texts]
        if all(text.language == self.main_language_ for text in known):
            self._model_for(known[0])

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        known = assign_languages(documents)
        self.method_ = clone(self.method).fit(known, self.classes_[labels])
        self.main_language_ = most_common_language(known)
        self.known_ = group_by_label(known, labels)
        background = self.background if self.background is not None else getattr(self.method, "background", None)
        if not isinstance(background, BackgroundStatistics):
            background = assign_languages(as_documents(background if background is not None else []))
        self.background_ = without_candidates(background, self.classes_.tolist(), known)
        self.models_: dict[tuple[str | None, str | None], _LanguageModel | None] = {}

    def _scores(self, documents: list[Document]) -> np.ndarray:
        return self.weigh(documents)[0]

    def _reasons(self, documents: list[Document], first: int, second: int) -> Iterable[Reason]:
        """Return the classifier's reasons, with their weights in the units of its own scores."""
        # This class cuts no text into segments, so it gets the one text whole.
        [text] = documents
        return self.method_.reasons(text, first, second)

    def _model_for(self, text: Document) -> _LanguageModel | None:
        """Return the model for a text's language and parser, and build it if this is the first such text."""
        key = (text.language, text.parser)
        if key not in self.models_:
            in_language = [[known for known in texts if known.language == text.language] for texts in self.known_]
            if all(in_language):
                self.models_[key] = self._build_model("within", in_language, {text.language}, NgramViews)
            else:
                self.models_[key] = self._model_across_languages(text)
        return self.models_[key]

    def _model_across_languages(self, text: Document) -> _LanguageModel | None:
        all_texts = [text, *(known for texts in self.known_ for known in texts)]
        if not all(document.parse for document in all_texts):
            return None
        adapted = self.method_ if isinstance(self.method_, AdaptedClassifier) else None
        encoder = adapted.encoder_ if adapted else None
        parsers = {language: parser_of(texts) for language, texts in group_by_language(all_texts).items()}
        has_same_background = adapted and (self.background is None or self.background is self.method.background)
        try:
            # A space takes long to build, so the classifier's is used if it is the same.
            space = adapted.standard_space(text) if adapted and has_same_background else None
            space = space or build_adapted_space(self.background_, parsers, encoder=encoder).space
        except LanguageError:
            return None
        name = across_calibration_name(bool(encoder), bool(encoder and encoder.with_subject))
        return self._build_model(name, self.known_, set(parsers), partial(StyleViews, space))

    def _build_model(
        self, name: str, candidates: list[list[Document]], languages: set[str | None], make_views: MakeViews
    ) -> _LanguageModel:
        texts = [] if isinstance(self.background_, BackgroundStatistics) else self.background_
        people = BackgroundPeople([text for text in texts if text.language in languages])
        comparisons = []
        for labels in np.array_split(range(len(candidates)), -(-len(candidates) // _MAX_CANDIDATES_PER_GROUP)):
            group = [candidates[label] for label in labels]
            background = people.nearest([text for texts in group for text in texts])
            comparison = Comparison(make_references(group, background), make_views)
            if background and is_unlike_background(built_in_calibrations()[name], comparison.known_evidence()):
                log.warning("the background is of another kind than the known texts, so texts are not compared with it")
                comparison = Comparison(make_references(group, []), make_views)
            comparisons.append(comparison)
        return _LanguageModel(name, comparisons)


def weigh_evidence(calibration: Calibration, evidence: Evidence, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each text's log ratios, which never contradict the order of its `scores`, and its reason to abstain.

    Where the calibration would rank some candidates otherwise than the classifier, they share their mean log ratio.
    """
    log_ratios = calibration.log_ratios(evidence)
    orders = np.argsort(-scores, axis=1, kind="stable")
    for row, order in zip(log_ratios, orders, strict=True):
        row[order] = isotonic_regression(row[order], increasing=False)
    reasons = calibration.abstentions(evidence)[np.arange(len(scores)), orders[:, 0]]
    return abstain(log_ratios, reasons != ""), reasons


def is_unlike_background(calibration: Calibration, known_evidence: Evidence) -> bool:
    """Return whether a background is of another kind than most candidates' texts."""
    return bool(np.median(calibration.unlike(known_evidence)) > MAX_UNLIKE)
