"""The forms in which estimators take texts and authors, and the scikit-learn conventions that they follow."""

import inspect

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import dtgrams
from dtgrams.document import Document
from dtgrams.errors import InputError
from support import parsed

KNOWN = ["upon the hill, upon the sea", "on a hill, on a sea"]
AUTHORS = ["ann", "bob"]
UNKNOWN = ["on a lake", "upon the lake", "on a road"]
TRUE_AUTHORS = ["bob", "ann", "bob"]
MISSING_VALUES = [None, float("nan"), pd.NA]
ESTIMATORS = [
    "AdaptedClassifier",
    "BlendClassifier",
    "Calibrated",
    "CnnClassifier",
    "DeltaClassifier",
    "Doc2VecVectorizer",
    "GramVectorizer",
    "GraphClassifier",
    "GraphVerifier",
    "LifeVectorizer",
    "Parser",
    "Verifier",
]


@pytest.fixture
def classifier():
    return dtgrams.DeltaClassifier().fit(KNOWN, AUTHORS)


def parameter_names(method):
    return list(inspect.signature(method).parameters)[1:]


@pytest.mark.parametrize("name", ESTIMATORS)
def test_parameters_are_named_as_in_scikit_learn(name):
    estimator = getattr(dtgrams, name)
    assert issubclass(estimator, BaseEstimator)
    for method in ("fit", "fit_transform", "score"):
        if hasattr(estimator, method):
            assert parameter_names(getattr(estimator, method))[:2] == ["X", "y"]
    for method in ("transform", "predict", "predict_proba", "predict_open_proba", "decision_function", "scores"):
        if hasattr(estimator, method):
            assert parameter_names(getattr(estimator, method)) == ["X"]


def test_texts_and_authors_can_be_given_by_keyword():
    classifier = dtgrams.DeltaClassifier().fit(X=KNOWN, y=AUTHORS)
    assert classifier.predict(X=UNKNOWN).tolist() == TRUE_AUTHORS
    assert classifier.score(X=UNKNOWN, y=TRUE_AUTHORS) == 1


@pytest.mark.parametrize("container", [iter, tuple, np.array, lambda values: pd.Series(values).rename(lambda n: 9 - n)])
def test_texts_and_authors_may_be_any_iterable(container):
    classifier = dtgrams.DeltaClassifier().fit(container(KNOWN), container(AUTHORS))
    assert classifier.predict(container(UNKNOWN)).tolist() == TRUE_AUTHORS
    assert classifier.score(container(UNKNOWN), container(TRUE_AUTHORS)) == 1


def test_the_adapted_method_keeps_a_generators_texts_out_of_its_background():
    known = parsed("en")[:10]
    # Without their authors, the copies in the background can be recognised only by their content.
    background = [Document(text.text, "en") for text in parsed("en")]
    classifier = dtgrams.AdaptedClassifier(background).fit(iter(known), (text.author for text in known))
    assert classifier.background_ == background[10:]


def test_a_dataframes_rows_are_classified(classifier):
    frame = pd.DataFrame({"text": UNKNOWN, "year": [1801, 1802, 1803]})
    assert classifier.predict(frame).tolist() == TRUE_AUTHORS


@pytest.mark.parametrize("container", [list, pd.Series, lambda values: pd.DataFrame({"text": values})])
@pytest.mark.parametrize("missing", MISSING_VALUES)
def test_a_missing_text_is_refused(classifier, container, missing):
    texts = container(["on a lake", missing])
    with pytest.raises(InputError, match=r"(text|row) 2"):
        classifier.predict(texts)
    with pytest.raises(InputError, match=r"(text|row) 2"):
        clone(classifier).fit(texts, AUTHORS)
    with pytest.raises(InputError, match=r"(text|row) 2"):
        dtgrams.Parser("compact", "en").transform(texts)


@pytest.mark.parametrize("container", [list, iter, pd.Series])
@pytest.mark.parametrize("missing", MISSING_VALUES)
def test_a_missing_author_is_refused(container, missing):
    with pytest.raises(InputError, match=r"author 3 .* missing"):
        dtgrams.DeltaClassifier().fit([*KNOWN, "on a lake"], container([*AUTHORS, missing]))


@pytest.mark.parametrize("authors", [None, "ab", pd.DataFrame({"author": AUTHORS})])
def test_authors_that_are_no_flat_list_are_refused(authors):
    with pytest.raises(InputError, match="list of authors"):
        dtgrams.DeltaClassifier().fit(KNOWN, authors)


def test_a_vectorizer_fits_and_transforms_a_generator():
    counts = dtgrams.GramVectorizer("words").fit_transform(iter(KNOWN))
    assert np.ravel(counts.sum(axis=1)).tolist() == [6, 6]


def test_a_short_text_is_parsed_with_or_without_others():
    parser = dtgrams.Parser("compact")
    _, short = parser.transform(["The old cat sleeps in the garden, and we are watching it from the house.", "Oh!"])
    assert short.language == "en"
    [alone] = parser.transform(["Oh!"])
    assert "".join(short.trees.words) == "".join(alone.trees.words) == "Oh!"


def test_the_parsers_language_applies_only_to_texts_that_state_none():
    english = "The old cat sleeps in the garden, and we are watching it from the house."
    documents = dtgrams.Parser("compact", language="de").transform([english, Document(english, "en")])
    assert [document.language for document in documents] == ["de", "en"]


@pytest.mark.parametrize(
    ("steps", "one_name"),
    [
        ((dtgrams.GramVectorizer("upos-1"), TfidfTransformer()), "NOUN"),
        ((dtgrams.LifeVectorizer(), StandardScaler()), "50 types mean"),
        ((dtgrams.Doc2VecVectorizer("upos-1", dimensions=4), StandardScaler()), "doc2vec3"),
    ],
)
def test_a_whole_pipeline_names_its_columns(steps, one_name):
    pipeline = make_pipeline(dtgrams.Parser("compact"), *steps)
    vectors = pipeline.fit_transform(parsed("en")[:3])
    names = pipeline.get_feature_names_out()
    assert len(names) == vectors.shape[1]
    assert one_name in names


def test_the_parser_gives_documents_even_when_scikit_learn_is_set_to_give_dataframes():
    with config_context(transform_output="pandas"):
        assert dtgrams.Parser("compact").fit_transform(parsed("en")[:2]) == parsed("en")[:2]
