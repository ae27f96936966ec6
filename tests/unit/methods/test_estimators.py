"""The attribution methods as scikit-learn estimators."""

import gzip
import json
import pickle
import sys
from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import dtgrams
from dtgrams.document import Document
from dtgrams.errors import DtgramsError, InputError
from dtgrams.features.segments import character_windows, join_texts, split_evenly, work_of
from dtgrams.features.style.counts import style_fingerprint
from dtgrams.features.style.function_words import general_words
from dtgrams.features.style.grams import style_grams
from dtgrams.methods.background.reference import SHIPPED_FILE
from dtgrams.methods.catalog import method_named
from dtgrams.methods.classifiers import blend
from dtgrams.methods.classifiers.ridge import fit_ridge
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import parse_documents
from dtgrams.translation import translate_with_deepl
from dtgrams.trees import Parse
from support import AUTHORS, deepl_server, parsed, parses, texts, tree, with_own_words

METHODS = {
    "adapted": dtgrams.AdaptedClassifier(),
    "blend": dtgrams.Calibrated(dtgrams.BlendClassifier()),
    "delta": dtgrams.DeltaClassifier(),
    "burrows": dtgrams.DeltaClassifier(distance="burrows", feature="upos-2", culling=50),
    "isg": dtgrams.GraphClassifier(by="instance"),
    "paths": method_named("svm").build("path-both"),
    "life": method_named("svm").build("life"),
    "xgboost": method_named("xgboost").build("upos-2"),
    "doc2vec": method_named("doc2vec").build("anc-2-both", dimensions=20),
    "cnn": method_named("cnn").build("sib-2-upos", embedding=16, maps=16, epochs=25, batch_size=2),
}


def authors(documents):
    return [document.author for document in documents]


@cache
def known_and_unseen():
    documents = parse_documents(with_own_words(texts("en", range(16), AUTHORS[:3], 1_200)), "compact")
    known = [document for index, document in enumerate(documents) if index % 16 < 10]
    unseen = [document for index, document in enumerate(documents) if index % 16 >= 10]
    return known, unseen


def test_every_public_name_exists():
    assert all(callable(getattr(dtgrams, name)) for name in dir(dtgrams))


@pytest.mark.parametrize("name", METHODS)
def test_every_method_finds_planted_styles_in_unseen_texts_alike_each_time_and_pickles(name):
    train, test = known_and_unseen()
    method = clone(METHODS[name]).fit(train, authors(train))
    # Guessing gets so many of the 18 right less than once in a hundred times.
    assert method.score(test, authors(test)) >= 12 / 18
    scores = method.scores(test)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(method)).scores(test), scores)
    np.testing.assert_allclose(clone(method).fit(train, authors(train)).scores(test), scores)


def test_a_pipeline_over_plain_strings_works_in_a_grid_search(tmp_path):
    documents = parsed("en")[:10]
    steps = dtgrams.Parser("compact", cache=str(tmp_path)), dtgrams.GramVectorizer(), TfidfTransformer(), LinearSVC()
    search = GridSearchCV(
        make_pipeline(*steps), {"gramvectorizer__feature": ["anc-1-upos", "pq-2-2-upos"]}, cv=2, scoring="roc_auc"
    )
    search.fit([document.text for document in documents], authors(documents))
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    assert best.predict([document.text for document in parsed("de")[:10:5]]).tolist() == ["writer_00", "writer_01"]
    assert any("NOUN" in name for name in best[:-1].get_feature_names_out())


@pytest.mark.parametrize("source", ["background", "shipped"])
def test_a_texts_scores_ignore_the_other_texts_under_test_whatever_the_statistics(source):
    known = parsed("en")[:10]
    unknown = parsed("de")[:10]
    background = parsed("en") + parsed("de") if source == "background" else None
    method = dtgrams.AdaptedClassifier(background).fit(known, authors(known))
    scores_together = method.scores(unknown)
    assert method.source(unknown[0]) == source
    assert method.score(unknown, authors(unknown)) >= 0.9
    # The space is built when the first text is scored, so each text alone needs a classifier that has seen no other.
    for index in (0, -1):
        scores_alone = clone(method).fit(known, authors(known)).scores([unknown[index]])
        np.testing.assert_allclose(scores_alone[0], scores_together[index])


def test_the_candidates_are_left_out_of_the_background():
    known = parsed("en")[:10]
    method = dtgrams.AdaptedClassifier(parsed("en") + parsed("de")).fit(known, authors(known))
    assert set(authors(method.background_)) == set(AUTHORS[2:])


def test_the_shipped_statistics_serve_no_other_parser():
    known = [replace(document, parser="another") for document in parsed("en")]
    unknown = [replace(document, parser="another") for document in parsed("de")]
    with pytest.raises(InputError, match=r"'de' and 'en'.*--models compact.*--background"):
        dtgrams.AdaptedClassifier().fit(known, authors(known)).predict(unknown)
    lenient = dtgrams.AdaptedClassifier(strict=False).fit(known, authors(known))
    assert lenient.source(unknown[0]) == "training"
    scores_alone = clone(lenient).fit(known, authors(known)).scores(unknown[-1:])
    np.testing.assert_allclose(lenient.scores(unknown)[-1:], scores_alone)


def test_the_shipped_statistics_are_of_todays_compact_models_and_hold_only_numbers():
    content = json.loads(gzip.decompress((files("dtgrams.methods.background") / SHIPPED_FILE).read_bytes()))
    compact = Models.named("compact")
    assert content["style"] == style_fingerprint()
    stored_parsers = {code: language["parser"] for code, language in content["languages"].items()}
    assert stored_parsers == {code: compact.weights(code) for code in compact.languages()}
    blocks = [block for language in content["languages"].values() for block in language["blocks"].values()]
    assert {type(value) for block in blocks for column in block.values() for value in column} == {int, float}


@pytest.mark.parametrize("name", ["blend", "delta"])
def test_the_candidate_with_the_most_text_does_not_win(name):
    known = texts("en", range(40), AUTHORS[:1], 400) + texts("en", range(3), AUTHORS[1:3], 400)
    unseen = texts("en", range(50, 70), AUTHORS[:3], 400)
    method = method_named(name).build()
    assert np.mean(method.fit(known, authors(known)).predict(unseen) == AUTHORS[0]) < 0.45


@pytest.mark.parametrize("length", [300, 3_000])
def test_the_candidate_whose_texts_are_as_long_as_the_unknown_one_does_not_win(length):
    known = texts("en", range(50), AUTHORS[:3], 250) + texts("en", range(5), AUTHORS[3:], 3_000)
    predicted = dtgrams.BlendClassifier().fit(known, authors(known)).predict(texts("en", range(60, 80), length=length))
    authors_of_that_length = AUTHORS[:3] if length == 300 else AUTHORS[3:]
    assert np.isin(predicted, authors_of_that_length).mean() < 0.7


def test_the_blend_fits_many_candidates_in_cohorts_and_loses_little(monkeypatch):
    known = texts("en", range(8), length=1_500)
    unseen = texts("en", range(8, 12), length=1_500)
    monkeypatch.setattr(blend, "COHORT_TEXTS", 18)
    monkeypatch.setattr(blend, "MAX_NEGATIVE_EXAMPLES", 12)
    monkeypatch.setattr(blend, "MAX_TEXTS_PER_CANDIDATE", 6)
    method = dtgrams.BlendClassifier().fit(known, authors(known))
    assert method.cohort_of_.tolist() == [0, 0, 0, 1, 1, 1]
    assert method.score(unseen, authors(unseen)) >= 0.85
    assert method.reasons(unseen[-1], 5, 0)[0].weight > 0


def test_ridges_held_out_scores_are_those_of_a_model_without_the_fold():
    rows = np.random.default_rng(0).normal(size=(12, 30))
    labels = np.arange(12) % 3
    folds = np.arange(12) // 2
    kernel = rows @ rows.T
    targets = (labels[:, None] == np.arange(3)) - 1 / 3
    refitted = np.zeros((12, 3))
    for fold in range(6):
        kept = folds != fold
        solved = np.linalg.solve(kernel[np.ix_(kept, kept)] + 1 + 0.1 * np.eye(10), targets[kept])
        refitted[~kept] = (kernel[np.ix_(~kept, kept)] + 1) @ solved
    held_out = fit_ridge(kernel, labels, folds, 0.1).held_out
    for column in range(3):
        assert np.corrcoef(held_out[:, column], refitted[:, column])[0, 1] == pytest.approx(1)
        assert held_out[labels != column, column].mean() == pytest.approx(0, abs=1e-9)


def test_delta_is_the_cosine_of_z_scores():
    known = ["a " * a + "b " * b + "c " * c for a, b, c in ((80, 10, 10), (60, 30, 10), (10, 70, 20), (10, 30, 60))]
    shares = np.array([[0.8, 0.1, 0.1], [0.6, 0.3, 0.1], [0.1, 0.7, 0.2], [0.1, 0.3, 0.6], [0.5, 0.25, 0.25]])
    rows = normalize((shares - shares[:4].mean(axis=0)) / shares[:4].std(axis=0))
    expected = (rows[4:] @ rows[:4].T).reshape(1, 2, 2).mean(axis=2)
    np.testing.assert_allclose(dtgrams.DeltaClassifier().fit(known, list("xxyy")).scores(["A a b, c."]), expected)


@given(parses, st.integers(1, 5))
def test_segments_join_to_the_whole_and_are_one_work(parse, count):
    whole = Document("many words " * 20, parse=parse)
    parts = split_evenly(whole, count)
    assert "".join(part.text for part in parts) == whole.text
    assert join_texts(parts).parse == parse
    assert {work_of(part) for part in parts} == {work_of(whole)}


def test_windows_are_evenly_spaced_and_a_short_text_is_its_only_window():
    assert character_windows("abcdefghijkl", 2, max_windows=3) == ["bc", "fg", "jk"]
    assert character_windows("abc", 5, max_windows=3) == ["abc"]


def test_general_words_are_found_by_phrase_form_or_lemma():
    english = tree("Of/ADP/2/case", "course/NOUN/4/obl", "cats/NOUN/4/nsubj", "try/VERB/0/root")
    german = tree("Natürlich/ADV/2/advmod", "versuchen/VERB/0/root", "Katzen/NOUN/2/nsubj")
    german[1] = german[1]._replace(form="versuchten")
    assert [name for name, _ in general_words(Parse.from_sentences([english]), "en")] == [
        "of course",
        "another word",
        "try",
    ]
    assert [name for name, _ in general_words(Parse.from_sentences([german]), "de")] == [
        "of course",
        "try",
        "another word",
    ]


def test_style_blocks_are_the_same_for_a_literal_translation():
    english = tree("“/PUNCT/4/punct", "But/CCONJ/4/cc", "I/PRON/4/nsubj", "sang/VERB/0/root", "…/PUNCT/4/punct")
    german = tree("„/PUNCT/4/punct", "Aber/CCONJ/4/cc", "ich/PRON/4/nsubj", "sang/VERB/0/root", ".../PUNCT/4/punct")
    blocks = style_grams(Document("“But I sang… …", "en", parse=Parse.from_sentences([english])))
    assert blocks == style_grams(Document("„Aber ich sang... ...", "de", parse=Parse.from_sentences([german]))) | {
        name: blocks[name] for name in ("relations", "general words")
    }
    assert blocks["function word pairs"] == ['" but', "but i", "i VERB", "VERB …"]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(DtgramsError, match=r"pip install '.\[xgboost\]'"):
        method_named("xgboost").build()


def test_deepl_is_asked_as_its_api_says_and_a_refusal_is_explained(monkeypatch):
    seen = []
    with deepl_server(seen) as url:
        monkeypatch.setenv("DEEPL_SERVER_URL", url)
        monkeypatch.setenv("DEEPL_AUTH_KEY", "dummy")
        assert translate_with_deepl(["Guten Tag."], "de", "en")[0].endswith((".", "!"))
        monkeypatch.setenv("DEEPL_AUTH_KEY", "wrong")
        with pytest.raises(DtgramsError, match="DeepL did not translate: Authorization"):
            translate_with_deepl(["Guten Tag."], "de", "en")
    [request] = seen
    assert (request["text"], request["source_lang"], request["target_lang"]) == (["Guten Tag."], "DE", "EN-US")
