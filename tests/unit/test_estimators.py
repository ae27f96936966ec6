import doctest
import pickle
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import dtgrams
from dtgrams.document import Document
from dtgrams.errors import DtgramsError, InputError
from dtgrams.features.style import style_blocks
from dtgrams.methods import blend
from dtgrams.methods.recipes import make_method
from dtgrams.methods.translation import translate_with_deepl
from dtgrams.syntax.trees import Parse
from support import deepl_server, parsed, tree

METHODS = {
    "adapted": dtgrams.AdaptedClassifier(),
    "blend": dtgrams.Calibrated(dtgrams.BlendClassifier()),
    "isg": dtgrams.GraphClassifier("Wordless", by="instance"),
    "paths": make_method("svm", "path-both"),
    "life": make_method("svm", "life"),
    "xgboost": make_method("xgboost", "upos-2"),
    "doc2vec": make_method("doc2vec", "anc-2-both", dimensions=20),
    "cnn": make_method("cnn", "sib-2-upos", embedding=16, maps=16, epochs=25, batch_size=2),
}


def authors(documents):
    return [each.author for each in documents]


def test_every_public_name_exists():
    assert all(callable(getattr(dtgrams, name)) for name in dir(dtgrams))
    assert doctest.testmod(blend) == (0, 1)


@pytest.mark.parametrize("name", METHODS)
def test_every_method_learns_planted_styles_alike_each_time_and_pickles(name):
    documents = parsed("en")[:15]
    train, test = [each for at, each in enumerate(documents) if at % 5 < 4], documents[4::5]
    method = clone(METHODS[name]).fit(train, authors(train))
    assert method.score(documents, authors(documents)) > 0.7
    scores = method.scores(test)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(method)).scores(test), scores)
    np.testing.assert_allclose(clone(method).fit(train, authors(train)).scores(test), scores)


def test_a_pipeline_over_plain_strings_works_in_a_grid_search(tmp_path):
    documents = parsed("en")[:10]
    steps = dtgrams.Parser("compact", cache=str(tmp_path)), dtgrams.GramVectorizer(), TfidfTransformer(), LinearSVC()
    search = GridSearchCV(
        make_pipeline(*steps), {"gramvectorizer__feature": ["anc-1-upos", "pq-2-2-upos"]}, cv=2, scoring="roc_auc"
    )
    search.fit([each.text for each in documents], authors(documents))
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    assert best.predict([each.text for each in parsed("de")[:10:5]]).tolist() == ["writer_00", "writer_01"]
    assert any("NOUN" in name for name in best[1].get_feature_names_out())


def test_with_a_background_a_texts_result_ignores_the_other_texts_under_test():
    known, unknown, background = parsed("en")[:10], parsed("de")[:10], parsed("en") + parsed("de")
    method = dtgrams.AdaptedClassifier(background).fit(known, authors(known))
    assert not set(authors(method.background_)) & set(authors(known))
    assert not method.is_transductive(unknown)
    np.testing.assert_allclose(method.scores(unknown)[:1], method.scores(unknown[:1]))
    assert method.score(unknown, authors(unknown)) >= 0.9


def test_without_a_background_few_texts_in_another_language_are_refused():
    method = dtgrams.AdaptedClassifier().fit(parsed("en"), authors(parsed("en")))
    assert method.is_transductive(parsed("de"))
    with pytest.raises(InputError, match=r"usual in 'de', and there are 19.*--background"):
        method.predict(parsed("de")[:19])


def test_style_blocks_are_the_same_for_a_literal_translation():
    english = tree("“/PUNCT/4/punct", "But/CCONJ/4/cc", "I/PRON/4/nsubj", "sang/VERB/0/root", "…/PUNCT/4/punct")
    german = tree("„/PUNCT/4/punct", "Aber/CCONJ/4/cc", "ich/PRON/4/nsubj", "sang/VERB/0/root", ".../PUNCT/4/punct")
    blocks = style_blocks(Document("“But I sang… …", "en", parse=Parse.of([english])))
    assert blocks == style_blocks(Document("„Aber ich sang... ...", "de", parse=Parse.of([german]))) | {
        "relations": blocks["relations"]
    }
    assert blocks["function word pairs"] == ['" but', "but i", "i VERB", "VERB …"]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(DtgramsError, match=r"pip install '.\[xgboost\]'"):
        make_method("xgboost", "upos-2")


def test_deepl_is_asked_as_its_api_says_and_a_refusal_is_explained(monkeypatch):
    seen = []
    with deepl_server(seen) as url:
        monkeypatch.setenv("DEEPL_SERVER_URL", url)
        monkeypatch.setenv("DEEPL_AUTH_KEY", "dummy")
        assert translate_with_deepl(["Guten Tag."], "de", "en")[0].endswith((".", "!"))
        monkeypatch.setenv("DEEPL_AUTH_KEY", "wrong")
        with pytest.raises(DtgramsError, match="DeepL did not translate: Authorization"):
            translate_with_deepl(["Guten Tag."], "de", "en")
    assert [(each["text"], each["source_lang"], each["target_lang"]) for each in seen] == [
        (["Guten Tag."], "DE", "EN-US")
    ]
