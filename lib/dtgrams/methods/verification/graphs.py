"""The graph paper's two rules. Their scores order problems and lie above 0.5 for yes, but are no probabilities."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from dtgrams.corpus.pan.verification_problems import Problem
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.features.names import DEFAULT_FEATURE_SET
from dtgrams.methods.classifiers.graphs import Compare, Profile, similarities, split_profiles

_TIE = 1e-9
_LEAST_LEAD = 0.001


class GraphVerifier(ClassifierMixin, BaseEstimator):
    """`intrinsic`: yes above the training problems' mean similarity. `extrinsic`: yes if no other author is nearer.

    The other authors are those of the problems that are answered together, and any in `background`.
    """

    def __init__(
        self,
        rule: str = "extrinsic",
        by: str = "profile",
        feature_set: str = DEFAULT_FEATURE_SET,
        background: Sequence[Document] | None = None,
        wordnet: str | None = None,
        compare: Compare = similarities,
    ) -> None:
        self.rule = rule
        self.by = by
        self.feature_set = feature_set
        self.background = background
        self.wordnet = wordnet
        self.compare = compare

    def fit(self, problems: Sequence[Problem], same: Any = None) -> "GraphVerifier":
        self.classes_ = np.array([False, True])
        if self.rule == "intrinsic":
            if not problems:
                raise InputError(
                    "the intrinsic rule takes its threshold from training problems: give some with --train"
                )
            self.threshold_ = float(self._similarities(problems)[0].mean())
        return self

    def predict_proba(self, problems: Sequence[Problem]) -> np.ndarray:
        check_is_fitted(self)
        own, rival = self._similarities(problems)
        if self.rule == "intrinsic":
            rival, yes = np.full(len(own), self.threshold_), own > self.threshold_
        elif np.isinf(rival).any():
            raise InputError("the extrinsic rule needs other authors: give more problems, or texts with --background")
        else:
            yes = own >= rival - _TIE
        lead = np.maximum(np.abs(own - rival) / (own + rival + _TIE) / 2, _LEAST_LEAD)
        same = 0.5 + np.where(yes, lead, -lead)
        return np.column_stack([1 - same, same])

    def predict(self, problems: Sequence[Problem]) -> np.ndarray:
        return self.predict_proba(problems)[:, 1] > 0.5

    def _similarities(self, problems: Sequence[Problem]) -> tuple[np.ndarray, np.ndarray]:
        """Each questioned text's similarity to its own problem's author, and to the nearest other one."""
        # Problems often share their known texts, whose graph is then built once.
        groups: dict[tuple[str, ...], Profile] = {_texts(problem.known): problem.known for problem in problems}
        taken = {text.text for problem in problems for text in problem.texts}
        others: dict[str, list[Document]] = {}
        for text in self.background or ():
            if text.text not in taken:
                others.setdefault(text.author or text.text, []).append(text)
        groups |= {_texts(texts): texts for texts in others.values()}
        profiles, starts = split_profiles(list(groups.values()), self.by)
        found = self.compare([problem.unknown for problem in problems], profiles, self.feature_set, self.wordnet)
        table, columns = np.maximum.reduceat(found, starts, axis=1), {key: place for place, key in enumerate(groups)}
        mine = np.array([columns[_texts(problem.known)] for problem in problems])[:, None] == np.arange(len(groups))
        return table[mine], np.where(mine, -np.inf, table).max(axis=1)


def _texts(profile: Profile) -> tuple[str, ...]:
    return tuple(text.text for text in profile)
