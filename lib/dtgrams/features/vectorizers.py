"""scikit-learn transformers that turn texts into parsed documents, and documents into vectors.

A gram is one thing that is counted in a text, such as a word or a piece of a dependency tree. A feature is the name of
one kind of gram, such as `words` or `pq-2-3-upos` (patterns of part-of-speech tags in dependency trees).

Every `X` here is a collection of texts: strings, `Document`s, a pandas Series, or a DataFrame with a column `text`.
"""

import os
import zlib
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from dtgrams.corpus.reader import as_documents, clean_documents
from dtgrams.document import Document
from dtgrams.encoder import DEFAULT_ENCODER
from dtgrams.encoder.documents import encode_documents
from dtgrams.encoder.models import find_encoder
from dtgrams.errors import SettingsError, import_extra
from dtgrams.features.grams import DocumentGrams, cached_gram_counts, find_gram_names
from dtgrams.features.life import LIFE_NAMES, life_vector
from dtgrams.features.vectors.ids import as_matrix, document_frequencies
from dtgrams.syntax.parsing import parse_documents


class _StatelessTransformer(TransformerMixin, BaseEstimator):
    """A transformer that learns nothing, and so works without being fitted."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Do nothing, and return the transformer. This lets it be a step of a `Pipeline`."""
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True


class _FittedVectorizer(TransformerMixin, BaseEstimator):
    """A transformer that learns from the texts before it can turn them into vectors."""

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Fit to the texts, and return their vectors."""
        # The texts are read only once, since `X` may be a generator.
        return super().fit_transform(as_documents(X), y, **fit_params)


# The keyword keeps scikit-learn's `set_output` from packing the documents into a DataFrame, as if they were numbers.
class Parser(_StatelessTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Cleans texts and parses them into dependency trees, with Stanza.

    Documents that are already parsed pass through unchanged. Parsing is slow, so parse once before a grid search.

    Args:
        models: `compact` (the small parser models that come with dtgrams), `official` (Stanza's, which are downloaded),
            or a folder of models. `auto` means the compact models for the languages that they cover, and Stanza's
            `default_fast` for the rest.
        language: The language code of every text that does not state its own. By default it is detected.
        cache: A folder in which parses are kept between calls and processes.

    Examples:
        >>> [document] = dtgrams.Parser(models="compact", language="en").transform(["The cat sleeps."])
        >>> list(document.trees.upos)
        ['DET', 'NOUN', 'VERB', 'PUNCT']
    """

    def __init__(self, models: str = "auto", language: str | None = None, cache: str | None = None) -> None:
        self.models = models
        self.language = language
        self.cache = cache

    def transform(self, X: Any) -> list[Document]:
        """Return a `Document` for each text, with its language and its trees."""
        documents = []
        for document in clean_documents(X):
            if self.language and not document.language and not document.parse:
                document = replace(document, language=self.language)
            documents.append(document)
        # This also detects the languages that are still missing.
        return parse_documents(documents, self.models, self.cache)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the one name `document`. A `Pipeline` needs this of every step before it can name its own output."""
        return np.array(["document"], dtype=object)


class Encoder(_StatelessTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Adds a multilingual encoder's states to parsed documents, for `AdaptedClassifier(encoder=True)` and `Verifier`.

    It needs the extra `encoder`, and uses a GPU if there is one. Documents that have its states pass through unchanged.

    Args:
        model: The name of an encoder on the Hugging Face hub, or a folder. It may end in a colon and the number of the
            layer to use, which by default is at two thirds of the depth.
        cache: A folder in which states are kept between calls and processes.

    Examples:
        >>> from sklearn.pipeline import make_pipeline
        >>> english = [dtgrams.read_corpus(f"tutorial/bilingual/{name}_One.txt")[0] for name in "AB"]
        >>> german = [dtgrams.read_corpus(f"tutorial/bilingual/{name}_Eins.txt")[0] for name in "AB"]
        >>> model = make_pipeline(dtgrams.Parser(), dtgrams.Encoder(), dtgrams.AdaptedClassifier(encoder=True))
        >>> model.fit(english, ["A", "B"]).predict(german).tolist()
        ['A', 'B']
    """

    def __init__(self, model: str = DEFAULT_ENCODER, cache: str | None = None) -> None:
        self.model = model
        self.cache = cache

    def transform(self, X: Any) -> list[Document]:
        """Return each parsed document with its `states`."""
        return encode_documents(as_documents(X), find_encoder(os.path.expanduser(self.model)), self.cache)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the one name `document`, as `Parser` does."""
        return np.array(["document"], dtype=object)


class GramVectorizer(_FittedVectorizer):
    """Turns texts into a sparse matrix of gram counts (a bag of words, of n-grams or of tree fragments).

    It is usually followed by scikit-learn's `TfidfTransformer`.

    Args:
        feature: What is counted, such as `words`, `char-3` (runs of three characters) or `pq-2-3-upos` (patterns of
            part-of-speech tags in dependency trees). Words and characters need no parser; for the others, put `Parser`
            first.
        min_df: The number of texts that a gram must occur in.
        max_features: If given, only this many of those grams are kept: the most frequent in all the texts together.

    Attributes:
        ids_: The 64-bit id of each column's gram, in ascending order.
        names_: Each column's gram as text.

    Examples:
        >>> vectorizer = dtgrams.GramVectorizer("words", min_df=2)
        >>> vectorizer.fit_transform(["on and on", "on we go"]).toarray().tolist()
        [[2.0], [1.0]]
        >>> vectorizer.get_feature_names_out().tolist()
        ['on']
    """

    def __init__(self, feature: str = "pq-2-3-upos", min_df: int = 1, max_features: int | None = None) -> None:
        self.feature = feature
        self.min_df = min_df
        self.max_features = max_features

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the grams from the texts `X`, and return the fitted vectorizer. `y` is ignored."""
        documents = as_documents(X)
        self._choose_grams(documents)
        self.names_ = np.array(find_gram_names(self.ids_, documents, self.feature), dtype=object)
        return self

    def _choose_grams(self, documents: list[Document]) -> None:
        _check_max_features(self.max_features)
        counts = [cached_gram_counts(document, self.feature) for document in documents]
        texts_per_gram = document_frequencies(counts)
        self.ids_ = texts_per_gram.ids[texts_per_gram.values >= self.min_df]
        if self.max_features:
            totals = np.ravel(as_matrix(counts, self.ids_).sum(axis=0))
            most_frequent = np.argsort(-totals, kind="stable")[: self.max_features]
            self.ids_ = np.sort(self.ids_[most_frequent])

    def transform(self, X: Any) -> sparse.csr_matrix:
        """Return the counts, with a row for each text and a column for each chosen gram."""
        check_is_fitted(self)
        return as_matrix([cached_gram_counts(document, self.feature) for document in as_documents(X)], self.ids_)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return each column's gram as text, such as `VERB NOUN`."""
        check_is_fitted(self)
        return self.names_


class UnnamedGramVectorizer(GramVectorizer):
    """A `GramVectorizer` without `names_`. Finding the grams' texts takes longer than the rest of a fit."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self._choose_grams(as_documents(X))
        return self


class LifeVectorizer(_StatelessTransformer):
    """Turns texts into LIFE vectors: language-independent features of vocabulary richness (Llorens and Delany 2016).

    In windows of 50, 100 and 200 words, it counts the distinct words, and those that occur once, 2 to 4 times and 5 to
    10 times. The features are each count's mean over the windows, and that mean over its standard deviation. It needs
    no parser, and is usually followed by scikit-learn's `StandardScaler`.

    Examples:
        >>> vectorizer = dtgrams.LifeVectorizer()
        >>> vectors = vectorizer.transform(["a rose is a rose is a rose"])
        >>> vectors.shape
        (1, 24)
        >>> vectorizer.get_feature_names_out()[0], float(vectors[0, 0])
        ('50 types mean', 3.0)
    """

    def transform(self, X: Any) -> np.ndarray:
        """Return a row of measures for each text."""
        return np.array([document.once("life", partial(life_vector, document.text)) for document in as_documents(X)])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of each measure, which starts with its window size."""
        return np.array(LIFE_NAMES, dtype=object)


class Doc2VecVectorizer(_FittedVectorizer):
    """Turns texts into paragraph vectors (gensim's Doc2Vec), reading each text's sequence of grams as its words.

    It needs the `doc2vec` extra. The same texts and seed always give the same vectors.

    Args:
        feature: What the sequence consists of, such as `words` or `pq-2-3-upos`. For syntax, put `Parser` first.
        dimensions: The length of a vector.
        epochs: The number of passes over a text, both in training and in inferring a vector.
        seed: The seed for training.
        max_features: If given, at most this many distinct grams are read: the most frequent.

    Attributes:
        model_: The trained gensim model.

    Examples:
        >>> vectorizer = dtgrams.Doc2VecVectorizer("words", dimensions=8)
        >>> vectorizer.fit_transform(["on and on and on", "and on we go"]).shape
        (2, 8)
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

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the model on the texts `X`, and return the fitted vectorizer. `y` is ignored."""
        _check_max_features(self.max_features)
        doc2vec = import_extra("gensim.models.doc2vec", "doc2vec")
        tagged_documents = [
            doc2vec.TaggedDocument(self._grams(document), [index]) for index, document in enumerate(as_documents(X))
        ]
        self.model_ = doc2vec.Doc2Vec(
            tagged_documents,
            vector_size=self.dimensions,
            min_count=2,
            max_final_vocab=self.max_features,
            epochs=self.epochs,
            seed=self.seed,
            # With more than one worker, the result would depend on timing.
            workers=1,
        )
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return a row for each text, which is its inferred paragraph vector."""
        check_is_fitted(self)
        return np.array([self._infer_vector(self._grams(document)) for document in as_documents(X)])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names `doc2vec0`, `doc2vec1` and so on. A single dimension has no meaning."""
        return np.array([f"doc2vec{index}" for index in range(self.dimensions)], dtype=object)

    def _grams(self, document: Document) -> list[str]:
        return DocumentGrams(document).names(self.feature)

    def _infer_vector(self, grams: list[str]) -> np.ndarray:
        """Do what gensim's `infer_vector` does, but reproducibly.

        gensim seeds the starting vector with Python's string hash, which differs between processes.
        """
        train_document = import_extra("gensim.models.doc2vec_inner", "doc2vec").train_document_dm
        model = self.model_
        model.random = np.random.RandomState(zlib.crc32(" ".join(grams).encode()))
        vector = ((model.random.rand(1, self.dimensions) - 0.5) / self.dimensions).astype(np.float32)
        update_factors = np.ones(1, dtype=np.float32)
        for learning_rate in np.linspace(model.alpha, model.min_alpha, self.epochs):
            # Each call updates `vector` in place, and leaves the model's weights as they are.
            train_document(
                model,
                grams,
                [0],
                learning_rate,
                doctag_vectors=vector,
                doctags_lockf=update_factors,
                learn_words=False,
                learn_hidden=False,
            )
        return vector[0]


def _check_max_features(max_features: int | None) -> None:
    if max_features is not None and max_features < 1:
        raise SettingsError(f"max_features must be None, or 1 or more, not {max_features}")
