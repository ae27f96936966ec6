"""scikit-learn transformers: texts to parsed documents, and documents to vectors."""

import zlib
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from dtgrams.corpus.text.cleaning import as_documents, clean_document
from dtgrams.document import Document
from dtgrams.errors import SettingsError, import_extra
from dtgrams.features.grams import Grams, counts_of, names_of
from dtgrams.features.life import LIFE_NAMES, life
from dtgrams.features.vectors.ids import as_matrix, document_frequencies
from dtgrams.syntax.parsing import parse_documents


class _Stateless(TransformerMixin, BaseEstimator):
    def fit(self, texts: Any, authors: Any = None) -> "_Stateless":
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True


class Parser(_Stateless):
    """Cleans and parses strings. Parsed documents pass through, so parse once before a grid search.

    `models` is `auto`, `compact`, `official` or a folder. Without `language`, each text's is detected.
    `cache` is a folder that keeps parses between calls and processes.
    """

    def __init__(self, models: str = "auto", language: str | None = None, cache: str | None = None) -> None:
        self.models = models
        self.language = language
        self.cache = cache

    def transform(self, texts: Any) -> list[Document]:
        documents = [
            each if each.parse else replace(clean_document(each), language=each.language or self.language)
            for each in as_documents(texts)
        ]
        return parse_documents(documents, self.models, self.cache)


class GramVectorizer(TransformerMixin, BaseEstimator):
    """Counts of one feature. Follow it with `TfidfTransformer`.

    Args:
        feature: Such as `words`, `char-3`, `pq-2-3-upos` or `path-dep`. The first two need no parser.
        min_df: The number of texts that a gram must be in.
        max_features: If given, only so many of those grams are kept: the most frequent in all texts together.

    Example:
        >>> GramVectorizer("words", max_features=1).fit(["on and on", "on we go"]).get_feature_names_out()
        array(['on'], dtype=object)
    """

    def __init__(self, feature: str = "pq-2-3-upos", min_df: int = 1, max_features: int | None = None) -> None:
        self.feature = feature
        self.min_df = min_df
        self.max_features = max_features

    def fit(self, texts: Any, authors: Any = None) -> "GramVectorizer":
        _check_size(self.max_features)
        documents = as_documents(texts)
        counts = [counts_of(each, self.feature) for each in documents]
        spread = document_frequencies(counts)
        self.ids_ = spread.ids[spread.values >= self.min_df]
        if self.max_features:
            totals = np.ravel(as_matrix(counts, self.ids_).sum(axis=0))
            self.ids_ = np.sort(self.ids_[np.argsort(-totals, kind="stable")[: self.max_features]])
        self.names_ = np.array(names_of(self.ids_, documents, self.feature), dtype=object)
        return self

    def transform(self, texts: Any) -> sparse.csr_matrix:
        check_is_fitted(self)
        return as_matrix([counts_of(each, self.feature) for each in as_documents(texts)], self.ids_)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return self.names_


class LifeVectorizer(_Stateless):
    """Vocabulary richness. Follow it with `StandardScaler`."""

    def transform(self, texts: Any) -> np.ndarray:
        return np.array([each.once("life", partial(life, each.text)) for each in as_documents(texts)])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(LIFE_NAMES, dtype=object)


class Doc2VecVectorizer(TransformerMixin, BaseEstimator):
    """gensim's paragraph vectors over a feature's sequence of grams. Needs the `doc2vec` extra.

    With `max_features` it reads at most so many different grams, the most frequent.
    """

    def __init__(
        self,
        feature: str = "pq-2-3-upos",
        dimensions: int = 100,
        epochs: int = 20,
        seed: int = 0,
        max_features: int | None = None,
    ) -> None:
        self.feature = feature
        self.dimensions = dimensions
        self.epochs = epochs
        self.seed = seed
        self.max_features = max_features

    def fit(self, texts: Any, authors: Any = None) -> "Doc2VecVectorizer":
        _check_size(self.max_features)
        doc2vec = import_extra("gensim.models.doc2vec", "doc2vec")
        tagged = [doc2vec.TaggedDocument(self._words(each), [tag]) for tag, each in enumerate(as_documents(texts))]
        sizes = {"vector_size": self.dimensions, "min_count": 2, "max_final_vocab": self.max_features}
        # More than one worker makes the result depend on timing.
        self.model_ = doc2vec.Doc2Vec(tagged, epochs=self.epochs, seed=self.seed, workers=1, **sizes)
        return self

    def transform(self, texts: Any) -> np.ndarray:
        check_is_fitted(self)
        return np.array([self._infer(self._words(each)) for each in as_documents(texts)])

    def _words(self, document: Document) -> list[str]:
        return Grams(document).names(self.feature)

    def _infer(self, words: list[str]) -> np.ndarray:
        """gensim's `infer_vector`, which starts from Python's string hash and so differs between processes."""
        train = import_extra("gensim.models.doc2vec_inner", "doc2vec").train_document_dm
        model = self.model_
        model.random = np.random.RandomState(zlib.crc32(" ".join(words).encode()))
        vector = ((model.random.rand(1, self.dimensions) - 0.5) / self.dimensions).astype(np.float32)
        frozen = {"learn_words": False, "learn_hidden": False, "doctags_lockf": np.ones(1, dtype=np.float32)}
        for rate in np.linspace(model.alpha, model.min_alpha, self.epochs):
            train(model, words, [0], rate, doctag_vectors=vector, **frozen)
        return vector[0]


def _check_size(max_features: int | None) -> None:
    if max_features is not None and max_features < 1:
        raise SettingsError(f"max_features must be None, or 1 or more, not {max_features}")
