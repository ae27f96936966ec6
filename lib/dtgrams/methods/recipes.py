"""The paper's models, and every method by the name that settings and reports give it."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from dtgrams.document import Document
from dtgrams.errors import import_extra
from dtgrams.methods.adapted import AdaptedClassifier
from dtgrams.methods.base import Attributor
from dtgrams.methods.blend import BlendClassifier
from dtgrams.methods.isg import GraphClassifier
from dtgrams.methods.vectorizers import Doc2VecVectorizer, GramVectorizer, LifeVectorizer


class Recipe(Attributor):
    """A scikit-learn pipeline over documents, as an attribution method."""

    def __init__(self, pipeline: Any) -> None:
        self.pipeline = pipeline

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        self.pipeline_ = clone(self.pipeline).fit(documents, labels)

    def _scores(self, documents: list[Document]) -> np.ndarray:
        if not hasattr(self.pipeline_, "decision_function"):
            return np.log(self.pipeline_.predict_proba(documents) + 1e-12)
        scores = self.pipeline_.decision_function(documents)
        return scores if scores.ndim == 2 else np.column_stack([-scores, scores])


def xgboost(seed: int = 0) -> Any:
    """With its defaults, as in the paper. Spark decides how many cores are busy, so one thread."""
    return import_extra("xgboost", "xgboost").XGBClassifier(n_jobs=1, random_state=seed)


def make_method(model: str, feature: str, seed: int = 0, **params: Any) -> Attributor:
    if model == "adapted":
        return AdaptedClassifier(**params)
    if model == "blend":
        return BlendClassifier(**params)
    if model == "isg":
        return GraphClassifier(feature, **params)
    if model == "cnn":
        from dtgrams.methods.cnn import CnnClassifier

        return CnnClassifier(feature, seed=seed, **params)
    if model == "doc2vec":
        vectorizer = Doc2VecVectorizer(feature, seed=seed, **params)
        return Recipe(make_pipeline(vectorizer, StandardScaler(), LogisticRegression(max_iter=1_000)))
    vectors = (
        [LifeVectorizer(), StandardScaler()] if feature == "life" else [GramVectorizer(feature), TfidfTransformer()]
    )
    learner = xgboost(seed) if model == "xgboost" else LinearSVC(random_state=seed, max_iter=10_000, **params)
    return Recipe(make_pipeline(*vectors, learner))
