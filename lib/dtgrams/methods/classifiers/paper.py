"""The classifiers of the DT-grams paper (Murauer and Specht 2021), as scikit-learn pipelines.

Each takes the name of a feature, which says what is counted in a text. The paper's own features are DT-grams, which
are small pieces of dependency trees. A gram is one such piece, or any other thing that is counted. `methods/catalog.py`
looks up `svm`, `boosted_trees` and `doc2vec` by name.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils import compute_sample_weight

from dtgrams.document import Document
from dtgrams.errors import import_extra
from dtgrams.features.blocks import FeatureBlock
from dtgrams.features.vectorizers import Doc2VecVectorizer, GramVectorizer, LifeVectorizer, UnnamedGramVectorizer
from dtgrams.features.vectors.ids import Vector
from dtgrams.methods.base import Attributor
from dtgrams.methods.reasons import Reason, strongest_reasons


class PipelineClassifier(Attributor):
    """Wraps a scikit-learn pipeline, which takes documents and ends in a classifier, as an attribution method."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        # Every candidate gets the same total weight. That changes nothing when they have equally many texts, as they
        # do in the paper's evaluation.
        classifier_name, _ = self.pipeline.steps[-1]
        fit_params = {f"{classifier_name}__sample_weight": compute_sample_weight("balanced", labels)}
        self.pipeline_ = clone(self.pipeline).fit(documents, labels, **fit_params)

    def _scores(self, documents: list[Document]) -> np.ndarray:
        if not hasattr(self.pipeline_, "decision_function"):
            return np.log(self.pipeline_.predict_proba(documents) + 1e-12)
        scores = self.pipeline_.decision_function(documents)
        if scores.ndim == 1:
            # For two classes, scikit-learn gives only the second one's score.
            return np.column_stack([-scores, scores])
        return scores

    def _reasons(self, documents: list[Document], first: int, second: int) -> Iterable[Reason]:
        """Return each gram's TF-IDF value times its weight. Only a linear SVM over grams can be explained this way."""
        vectorizer = self.pipeline_[0]
        classifier = self.pipeline_[-1]
        if not isinstance(vectorizer, GramVectorizer) or not isinstance(classifier, LinearSVC):
            return ()
        weights = classifier.coef_
        if len(weights) == 1:
            weights = np.vstack([-weights, weights])
        mean_vector = np.ravel(self.pipeline_[:-1].transform(documents).mean(axis=0))
        contributions = mean_vector * (weights[first] - weights[second])
        return strongest_reasons(FeatureBlock(vectorizer.feature), Vector(vectorizer.ids_, contributions))


def svm(feature: str, seed: int = 0, **params: Any) -> PipelineClassifier:
    """Return a linear support vector machine over a feature's vectors. `params` go to `LinearSVC`."""
    classifier = LinearSVC(random_state=seed, max_iter=10_000, **params)
    return PipelineClassifier(make_pipeline(*_vectorizing_steps(feature), classifier))


def boosted_trees(feature: str, seed: int = 0) -> PipelineClassifier:
    """Return XGBoost over a feature's vectors."""
    return PipelineClassifier(make_pipeline(*_vectorizing_steps(feature), make_xgboost(seed)))


def doc2vec(feature: str, seed: int = 0, **params: Any) -> PipelineClassifier:
    """Return logistic regression over a feature's paragraph vectors. `params` go to `Doc2VecVectorizer`."""
    vectorizer = Doc2VecVectorizer(feature, seed=seed, **params)
    return PipelineClassifier(make_pipeline(vectorizer, StandardScaler(), LogisticRegression(max_iter=1_000)))


def make_xgboost(seed: int = 0) -> Any:
    """Return an `XGBClassifier` with its default parameters, as in the paper."""
    # It gets one thread, because Spark decides how many cores are busy.
    return import_extra("xgboost", "xgboost").XGBClassifier(n_jobs=1, random_state=seed)


def _vectorizing_steps(feature: str) -> list[Any]:
    """Return steps that give TF-IDF vectors, or z-scores for `life`, which is a few measures of vocabulary richness."""
    if feature == "life":
        return [LifeVectorizer(), StandardScaler()]
    return [UnnamedGramVectorizer(feature), TfidfTransformer()]
