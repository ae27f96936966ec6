"""Authorship verification with likelihood ratios, within one language or across two.

A problem asks whether a questioned text is by the author of some known texts; those are its two sides. They are
compared with references, which are texts by other people. The references come from the background, a corpus that the
user gives for this purpose, and from the training problems.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from dtgrams.corpus.languages import assign_languages
from dtgrams.corpus.pan.verification_problems import Problem
from dtgrams.corpus.reader import as_documents
from dtgrams.corpus.text.words import text_length
from dtgrams.document import Document
from dtgrams.errors import InputError, LanguageError, SettingsError
from dtgrams.methods.background.selection import group_by_language
from dtgrams.methods.background.statistics import BackgroundStatistics
from dtgrams.methods.base import as_targets
from dtgrams.methods.calibration.ratios import BUILT_IN_CALIBRATIONS, Evidence, calibrate
from dtgrams.methods.verification.evidence import CrossLanguageScorer, WithinLanguageScorer
from dtgrams.methods.verification.references import AllowedReferences, References
from dtgrams.progress import log, progress

VERIFICATION_METHODS = ("combined", "impostors", "lambdag")


class Verifier(ClassifierMixin, BaseEstimator):
    """Says whether the texts of a `Problem` have one author, as a calibrated likelihood ratio.

    It measures the texts' similarity against references, which are texts by other people. LambdaG does so with language
    models of grammar, and the impostors method with character 4-grams. Logistic regression turns the scores into a
    ratio. The ratio shrinks towards 1 if the references are few or of another kind (such as genre), or if the texts are
    short.

    The texts must be parsed (see `Parser`), unless the method is `impostors`. Make problems with `Problem.of`, which
    gives each text its language.

    Args:
        method: `combined`, `impostors` or `lambdag`. Only `combined` works across languages.
        background: Texts by other people. They and the training problems' texts are the references. At least 5 are
            needed, and dozens are better.
        statistics: Statistics of what is usual in each language, from `read_reference`. They are used across languages
            if the background has too few texts in either.

    Attributes:
        classes_: `[False, True]`, where True means "same author".
        background_: The background, with a language for each text.
        references_: The references.
        calibrations_: The weights and bounds that turn scores into ratios, keyed by method, and by `across` for
            problems in two languages.
        training_evidence_: The scores of the training problems.

    Examples:
        The letter is by B. Without training problems, the built-in calibration is used.

        >>> corpus = dtgrams.read_corpus("tutorial/known")
        >>> texts = [dtgrams.Document(text.text, "en", text.author) for text in corpus]
        >>> letter = dtgrams.read_corpus("tutorial/unknown/letter.txt")[0]
        >>> problems = [
        ...     dtgrams.Problem.of(name, [text for text in texts if text.author == name], letter) for name in "AB"
        ... ]
        >>> verifier = dtgrams.Verifier("impostors", background=texts).fit([], [])
        >>> verifier.predict(problems).tolist()
        [False, True]
    """

    def __init__(
        self,
        method: str = "combined",
        background: Sequence[Document] | None = None,
        statistics: BackgroundStatistics | None = None,
    ) -> None:
        self.method = method
        self.background = background
        self.statistics = statistics

    def fit(self, X: Iterable[Problem], y: Any) -> Self:
        """Collect the references, and adjust the built-in calibration to the training problems.

        Args:
            X: Solved problems. There may be none.
            y: For each problem, whether its texts have one author.

        Returns:
            The fitted verifier.
        """
        problems = list(X)
        same = as_targets(y, "answer").astype(bool)
        check_training(self.method, same)
        self.classes_ = np.array([False, True])
        self.background_ = assign_languages(as_documents(self.background or ()))
        self.references_ = References(self.background_, problems, same.tolist())
        self.within_language_scorers_: dict[str, WithinLanguageScorer] = {}
        self.cross_language_scorers_: dict[Hashable, CrossLanguageScorer] = {}
        self.training_evidence_ = self.evidence(problems)

        self.calibrations_ = dict(BUILT_IN_CALIBRATIONS)
        for name in {evidence.calibration_name for evidence in self.training_evidence_}:
            indices = np.flatnonzero([evidence.calibration_name == name for evidence in self.training_evidence_])
            examples = [self.training_evidence_[index] for index in indices]
            self.calibrations_[name] = calibrate(examples, same[indices], BUILT_IN_CALIBRATIONS[name])
        return self

    def evidence(self, problems: Sequence[Problem]) -> list[Evidence]:
        """Return each problem's raw scores, and the conditions that say how far they can be trusted."""
        return [self._evidence_for(problem) for problem in progress(problems, "verify", "problem")]

    def decision_function(self, X: Iterable[Problem]) -> np.ndarray:
        """Return the natural logarithm of each problem's likelihood ratio. Positive values favour one author."""
        check_is_fitted(self)
        return np.array(
            [evidence.log_ratio(self.calibrations_[evidence.calibration_name]) for evidence in self.evidence(list(X))]
        )

    def predict_proba(self, X: Iterable[Problem]) -> np.ndarray:
        """Return each problem's probabilities of different authors and of one author, at even prior odds."""
        p_same = special.expit(self.decision_function(X))
        return np.column_stack([1 - p_same, p_same])

    def predict(self, X: Iterable[Problem]) -> np.ndarray:
        """Return for each problem whether its likelihood ratio favours one author."""
        return self.decision_function(X) > 0

    def _evidence_for(self, problem: Problem) -> Evidence:
        problem = keep_one_known_language(problem, self.method)
        allowed_by_language = self.references_.allowed_for(problem)
        if len(problem.languages) == 1:
            calibration_name = self.method
            [(language, allowed)] = allowed_by_language.items()
            if language not in self.within_language_scorers_:
                self.within_language_scorers_[language] = WithinLanguageScorer(allowed.reference_set)
            kinds_of_score = BUILT_IN_CALIBRATIONS[calibration_name].weights.keys()
            scores = self.within_language_scorers_[language].scores(problem, allowed, kinds_of_score)
        else:
            calibration_name = "across"
            scores = self._cross_language_scorer(problem).scores(problem, allowed_by_language)

        conditions = _trust_conditions(problem, allowed_by_language)
        values = {
            **scores.values,
            # These two let the calibration discount scores that were measured against unlike or few references.
            "unlike": max(0.0, conditions["likeness"]),
            "few": 1 / conditions["references"],
            "intercept": 1.0,
        }
        return Evidence(calibration_name, values, conditions, scores.reasons)

    def _cross_language_scorer(self, problem: Problem) -> CrossLanguageScorer:
        """Return a scorer for the problem's languages, built on the background without the problem's own authors."""
        background = self.background_
        background_writers = {self.references_.writer_of(text) for text in background}
        excluded_writers = self.references_.writers_in(problem) & background_writers
        parsers = frozenset((text.language, text.parser) for text in problem.texts)
        key = (parsers, excluded_writers)
        if key not in self.cross_language_scorers_:
            remaining = [text for text in background if self.references_.writer_of(text) not in excluded_writers]
            # Only the latest scorer is kept, because every problem may need a different one.
            self.cross_language_scorers_ = {key: CrossLanguageScorer(problem, remaining, self.statistics)}
        return self.cross_language_scorers_[key]


def _trust_conditions(problem: Problem, allowed_by_language: dict[str, AllowedReferences]) -> dict[str, float]:
    """Measure the conditions that decide how far a problem's ratio is trusted.

    `likeness` is the domain shift: how far its texts differ in kind from the references, so that less is better. The
    others are the numbers of references and of their authors, and the length of its shorter side.
    """
    domain_shifts = []
    lengths = []
    for side in (problem.known, (problem.unknown,)):
        lengths.append(sum(text_length(text.text) for text in side))
        language = str(side[0].language)
        if language in allowed_by_language:
            domain_shifts.append(allowed_by_language[language].mean_domain_shift(side))
    return {
        "likeness": float(np.mean(domain_shifts)),
        "references": max(len(allowed.indices) for allowed in allowed_by_language.values()),
        "reference authors": max(allowed.writer_count for allowed in allowed_by_language.values()),
        "length": min(lengths),
    }


def check_training(method: str, same: Sequence[bool] | np.ndarray) -> None:
    """Raise if the method is unknown, or if there are training problems and all have the same answer."""
    if method not in VERIFICATION_METHODS:
        raise SettingsError(f"unknown method '{method}'; choose from {', '.join(VERIFICATION_METHODS)}")
    if len(set(same)) == 1:
        raise InputError("the training problems need both answers: some by the same author and some not")


def keep_one_known_language(problem: Problem, method: str) -> Problem:
    """Return the problem with only the known texts in one language.

    That is the questioned text's language if any known text is in it, and otherwise the one with the most known text.

    Raises:
        LanguageError: If the two sides are then in different languages, and the method cannot compare those.
    """
    known_by_language = group_by_language(problem.known)
    language = problem.unknown.language
    if language not in known_by_language:
        if method != "combined":
            raise LanguageError(
                f"its texts are in {' and '.join(problem.languages)}, and only --method combined works across languages"
            )
        chars = {code: sum(len(text.text) for text in texts) for code, texts in known_by_language.items()}
        language = max(chars, key=lambda code: chars[code])
    known = tuple(text for text in problem.known if text.language == language)
    if left_out := len(problem.known) - len(known):
        log.warning(f"{problem.name}: only its known texts in '{language}' are used, which leaves out {left_out:,}")
    return Problem(problem.name, known, problem.unknown)
