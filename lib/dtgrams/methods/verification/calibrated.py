"""Raw scores to a likelihood ratio."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import optimize, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from dtgrams.corpus.problems import Problem
from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.methods.verification.evidence import References

# Each method's raw scores with their weights, fitted on PAN's three English training sets together
# (`python -m benchmarks.verification weights`). A user's training problems move them as far as their number warrants.
WEIGHTS = {
    "combined": {"lambdag": 3.3, "lead": 0.34, "masked": 0.75, "intercept": -0.57},
    "impostors": {"impostors": 2.56, "intercept": -0.56},
    "lambdag": {"lambdag": 8.44, "intercept": 0.44},
}
# How far each weight is expected to differ between collections.
_SPREAD = {"lambdag": 4.0, "impostors": 2.0, "lead": 0.5, "masked": 0.5, "intercept": 1.0}
# No training set here is large enough to vouch for more.
LARGEST_RATIO = 1_000
# Between this ratio and its inverse, the answer is "don't know".
UNDECIDED_RATIO = 1.1


class Verifier(ClassifierMixin, BaseEstimator):
    """`method` is `combined`, `impostors` or `lambdag`. It takes `Problem`s, whose texts LambdaG needs parsed.

    Reference texts come from the training problems and `background`. Fit on no problems to keep the built-in weights.
    """

    def __init__(self, method: str = "combined", background: Sequence[Document] | None = None) -> None:
        self.method = method
        self.background = background

    def fit(self, problems: Sequence[Problem], same: Any) -> "Verifier":
        if self.method not in WEIGHTS:
            raise SettingsError(f"unknown method '{self.method}'; choose from {', '.join(WEIGHTS)}")
        truth = np.asarray(same, dtype=bool)
        if len(problems) and len(set(truth)) < 2:
            raise InputError("the training problems need both answers: some by the same author and some not")
        by_author = defaultdict(list)
        for text in self.background or ():
            by_author[text.author or text.text].append(text)
        self.classes_ = np.array([False, True])
        self.texts_ = [*(text for problem in problems for text in problem.texts), *(self.background or ())]
        self.together_ = [
            *by_author.values(),
            *(p.texts if y else p.known for p, y in zip(problems, truth, strict=True)),
        ]
        self.references_: dict[str | None, References] = {}
        self.weights_ = fit_weights(self.evidence(problems), truth, WEIGHTS[self.method])
        return self

    def evidence(self, problems: Sequence[Problem]) -> np.ndarray:
        """A row of raw scores for each problem, and a 1 for the intercept."""
        kinds = list(WEIGHTS[self.method])[:-1]
        for language in {problem.unknown.language for problem in problems} - self.references_.keys():
            self.references_[language] = References(self.texts_, self.together_, language)
        shown = tqdm(problems, "verify", unit="problem", disable=None, leave=False)
        rows = [[*self.references_[problem.unknown.language].evidence(problem, kinds), 1] for problem in shown]
        return np.reshape(rows, (-1, len(kinds) + 1))

    def decision_function(self, problems: Sequence[Problem]) -> np.ndarray:
        """The natural logarithm of the likelihood ratio, same author against another."""
        check_is_fitted(self)
        return (self.evidence(problems) @ self.weights_).clip(-np.log(LARGEST_RATIO), np.log(LARGEST_RATIO))

    def predict_proba(self, problems: Sequence[Problem]) -> np.ndarray:
        """At even prior odds."""
        same = special.expit(self.decision_function(problems))
        return np.column_stack([1 - same, same])

    def predict(self, problems: Sequence[Problem]) -> np.ndarray:
        return self.decision_function(problems) > 0


def answer_scores(ratios: np.ndarray) -> np.ndarray:
    """Likelihood ratios as PAN's scores: the probability at even odds, or exactly 0.5 for "don't know"."""
    return np.where(np.abs(np.log(ratios)) < np.log(UNDECIDED_RATIO), 0.5, ratios / (1 + ratios))


def fit_weights(evidence: np.ndarray, same: np.ndarray, prior: dict[str, float]) -> np.ndarray:
    """Logistic regression drawn towards `prior`. Both answers weigh the same, so its odds are a likelihood ratio."""
    centre, spread = np.array(list(prior.values())), np.array([_SPREAD[kind] for kind in prior])
    signs = np.where(same, 1, -1)
    shares = len(same) / 2 / np.where(same, same.sum(), (~same).sum())

    def loss(shift: np.ndarray) -> float:
        return shares @ np.logaddexp(0, -signs * (evidence @ (centre + shift * spread))) + shift @ shift / 2

    return centre + optimize.minimize(loss, np.zeros(len(centre))).x * spread
