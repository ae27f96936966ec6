"""The DT-grams paper's models, as scikit-learn pipelines."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils import compute_sample_weight

from dtgrams.document import Document
from dtgrams.errors import import_extra
from dtgrams.features.blocks import FeatureBlock
from dtgrams.features.vectorizers import Doc2VecVectorizer, GramVectorizer, LifeVectorizer
from dtgrams.features.vectors.ids import Vector
from dtgrams.methods.base import Attributor
from dtgrams.methods.reasons import Reason, strongest_reasons


class Recipe(Attributor):
    """A scikit-learn pipeline over documents, as an attribution method."""

    def __init__(self, pipeline: Any) -> None:
        self.pipeline = pipeline

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        # Candidates weigh the same in all, which changes nothing where they have equally many texts, as in a trial.
        weights = {f"{self.pipeline.steps[-1][0]}__sample_weight": compute_sample_weight("balanced", labels)}
        self.pipeline_ = clone(self.pipeline).fit(documents, labels, **weights)

    def _scores(self, documents: list[Document]) -> np.ndarray:
        if not hasattr(self.pipeline_, "decision_function"):
            return np.log(self.pipeline_.predict_proba(documents) + 1e-12)
        scores = self.pipeline_.decision_function(documents)
        return scores if scores.ndim == 2 else np.column_stack([-scores, scores])

    def _reasons(self, documents: list[Document], first: int, second: int) -> Iterable[Reason]:
        vectorizer, learner = self.pipeline_[0], self.pipeline_[-1]
        if not isinstance(vectorizer, GramVectorizer) or not isinstance(learner, LinearSVC):
            return ()
        weights = learner.coef_ if len(learner.coef_) > 1 else np.vstack([-learner.coef_, learner.coef_])
        parts = np.ravel(self.pipeline_[:-1].transform(documents).mean(axis=0)) * (weights[first] - weights[second])
        return strongest_reasons(FeatureBlock(vectorizer.feature), Vector(vectorizer.ids_, parts))


def xgboost(seed: int = 0) -> Any:
    """With its defaults, as in the paper. Spark decides how many cores are busy, so one thread."""
    return import_extra("xgboost", "xgboost").XGBClassifier(n_jobs=1, random_state=seed)


def svm(feature: str, seed: int = 0, **params: Any) -> Recipe:
    learner = LinearSVC(random_state=seed, max_iter=10_000, **params)
    return Recipe(make_pipeline(*_vectorizers(feature), learner))


def boosted_trees(feature: str, seed: int = 0) -> Recipe:
    return Recipe(make_pipeline(*_vectorizers(feature), xgboost(seed)))


def doc2vec(feature: str, seed: int = 0, **params: Any) -> Recipe:
    learner = LogisticRegression(max_iter=1_000)
    return Recipe(make_pipeline(Doc2VecVectorizer(feature, seed=seed, **params), StandardScaler(), learner))


def _vectorizers(feature: str) -> list[Any]:
    return [LifeVectorizer(), StandardScaler()] if feature == "life" else [GramVectorizer(feature), TfidfTransformer()]
