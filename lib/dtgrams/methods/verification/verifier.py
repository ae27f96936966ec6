"""Verification with likelihood ratios, within a language or across two."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from dtgrams.corpus.pan.verification_problems import Problem
from dtgrams.corpus.text.words import text_length
from dtgrams.document import Document
from dtgrams.errors import InputError, LanguageError, SettingsError
from dtgrams.methods.background.selection import group_by_language
from dtgrams.methods.background.statistics import BackgroundStatistics
from dtgrams.methods.calibration.ratios import BUILT_IN, Evidence, calibrate
from dtgrams.methods.verification.evidence import AcrossLanguages, WithinLanguage
from dtgrams.methods.verification.references import References
from dtgrams.progress import progress

METHODS = ("combined", "impostors", "lambdag")


class Verifier(ClassifierMixin, BaseEstimator):
    """Whether the texts of a `Problem` have one author. They must be parsed, except for `impostors`.

    Args:
        method: `combined`, `impostors` or `lambdag`. Only `combined` works across languages.
        background: Other people's texts. They and the training problems' are the references.
        statistics: From `read_reference`, for languages in which the background has too few texts.

    Example:
        Verifier(background=others).fit([], []).decision_function(problems)  # with the built-in calibration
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

    def fit(self, problems: Sequence[Problem], same: Any) -> "Verifier":
        truth = np.asarray(same, dtype=bool)
        check_training(self.method, truth)
        self.classes_ = np.array([False, True])
        self.references_ = References(self.background or (), problems, truth.tolist())
        self.within_: dict[str, WithinLanguage] = {}
        self.across_: dict[object, AcrossLanguages] = {}
        self.training_evidence_ = evidence = self.evidence(problems)
        self.calibrations_ = dict(BUILT_IN)
        for name in {each.calibration for each in evidence}:
            own = np.flatnonzero([each.calibration == name for each in evidence])
            self.calibrations_[name] = calibrate([evidence[at] for at in own], truth[own], BUILT_IN[name])
        return self

    def evidence(self, problems: Sequence[Problem]) -> list[Evidence]:
        return [self._evidence(problem) for problem in progress(problems, "verify", "problem")]

    def decision_function(self, problems: Sequence[Problem]) -> np.ndarray:
        """The natural logarithm of the likelihood ratio, same author against another."""
        check_is_fitted(self)
        return np.array([each.log_ratio(self.calibrations_[each.calibration]) for each in self.evidence(problems)])

    def predict_proba(self, problems: Sequence[Problem]) -> np.ndarray:
        """At even prior odds."""
        same = special.expit(self.decision_function(problems))
        return np.column_stack([1 - same, same])

    def predict(self, problems: Sequence[Problem]) -> np.ndarray:
        return self.decision_function(problems) > 0

    def _evidence(self, problem: Problem) -> Evidence:
        problem = comparable(problem, self.method)
        usable, name = self.references_.usable(problem), self.method if len(problem.languages) == 1 else "across"
        if name == "across":
            scores = self._across(problem).scores(problem, usable)
        else:
            [(language, only)] = usable.items()
            if language not in self.within_:
                self.within_[language] = WithinLanguage(only.shelf)
            scores = self.within_[language].scores(problem, only, BUILT_IN[name].weights)
        sides = [(usable.get(str(side[0].language)), side) for side in (problem.known, [problem.unknown])]
        conditions = {
            "likeness": float(np.mean([each.unlikeness(side) for each, side in sides if each])),
            "references": max(len(each.places) for each in usable.values()),
            "reference authors": max(each.writers for each in usable.values()),
            "length": min(sum(text_length(text.text) for text in side) for _, side in sides),
        }
        general = {"unlike": max(0.0, conditions["likeness"]), "few": 1 / conditions["references"], "intercept": 1.0}
        return Evidence(name, scores.values | general, conditions, scores.reasons)

    def _across(self, problem: Problem) -> AcrossLanguages:
        own, writers = self.references_.own_writers(problem), self.references_.writers
        others = [text for text in self.background or () if writers[text.text] not in own]
        left_out = own & {writers[text.text] for text in self.background or ()}
        key = frozenset((text.language, text.parser) for text in problem.texts), left_out
        if key not in self.across_:
            # Only the last is kept, since every problem may need its own.
            self.across_ = {key: AcrossLanguages(problem, others, self.statistics)}
        return self.across_[key]


def check_training(method: str, same: Sequence[bool] | np.ndarray) -> None:
    if method not in METHODS:
        raise SettingsError(f"unknown method '{method}'; choose from {', '.join(METHODS)}")
    if len(set(same)) == 1:
        raise InputError("the training problems need both answers: some by the same author and some not")


def comparable(problem: Problem, method: str) -> Problem:
    """With the known texts in one language: the questioned text's if any are in it, and else the one with most text."""
    lengths = {
        language: sum(len(text.text) for text in own) for language, own in group_by_language(problem.known).items()
    }
    language = (
        problem.unknown.language if problem.unknown.language in lengths else max(lengths, key=lengths.__getitem__)
    )
    if language != problem.unknown.language and method != "combined":
        raise LanguageError(
            f"its texts are in {' and '.join(problem.languages)}, and only --method combined works across languages"
        )
    return Problem(problem.name, tuple(text for text in problem.known if text.language == language), problem.unknown)
