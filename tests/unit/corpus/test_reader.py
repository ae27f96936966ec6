"""Every form of a corpus gives the same documents, and every text gets its language by one rule."""

import numpy as np
import pandas as pd
import pytest

from dtgrams.corpus.languages import assign_languages
from dtgrams.corpus.reader import as_documents, read_corpus, read_unknown
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.syntax.parsing import parse_documents
from support import texts

RAW = ["“Well,” she said…", "See https://example.org/a for more."]
CLEAN = ['"Well," she said...', "See URL for more."]
FORMS = {
    "list": list,
    "generator": lambda strings: (string for string in strings),
    "array": np.array,
    "Series": pd.Series,
    "DataFrame": lambda strings: pd.DataFrame({"Text": strings, "year": range(len(strings))}),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("read", [read_corpus, as_documents])
def test_every_form_of_a_corpus_gives_the_same_cleaned_texts(read, form):
    assert [document.text for document in read(FORMS[form](RAW))] == CLEAN


def test_documents_are_cleaned_and_keep_their_authors_also_from_a_generator():
    given = (Document(text, author=name) for text, name in zip(RAW, [" u/Ann", "ann"], strict=True))
    assert [(document.text, document.author) for document in read_corpus(given, authors=True)] == [
        (CLEAN[0], "Ann"),
        (CLEAN[1], "Ann"),
    ]
    assert [document.text for document in read_corpus(Document(RAW[0]))] == CLEAN[:1]


def test_a_series_names_its_texts_by_its_index():
    assert [document.id for document in read_corpus(pd.Series(RAW, index=["a", "b"]))] == ["a", "b"]


@pytest.mark.parametrize("form", ["list", "Series", "DataFrame"])
@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_text_is_named_by_its_position_and_never_read_as_a_word(form, missing, caplog):
    corpus = FORMS[form]([RAW[0], missing])
    with pytest.raises(InputError, match=r"(text|row) 2"):
        as_documents(corpus)
    if form == "DataFrame":
        assert len(read_corpus(corpus)) == 1 and "row 2: left out" in caplog.text
    else:
        with pytest.raises(InputError, match="text 2"):
            read_corpus(corpus)
    usable, unusable = read_unknown(corpus)
    assert ([document.id for document in usable], [text.text.id for text in unusable]) == (["1"], ["2"])


@pytest.mark.parametrize("corpus", [{"ann": "a text"}, b"bytes", 7, np.array([RAW]).T, pd.DataFrame({"words": RAW})])
def test_an_object_whose_items_are_not_its_texts_is_refused(corpus):
    with pytest.raises(InputError):
        as_documents(corpus)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, " "])
def test_a_known_document_needs_a_real_author(missing):
    with pytest.raises(InputError, match="needs an author"):
        read_corpus([Document("A text.", author=missing)], authors=True)


@pytest.mark.parametrize("spelling", ["EN", " en ", "en-GB", "en_US", "eng", "English"])
def test_a_documents_language_has_one_spelling(spelling):
    assert Document("A text.", spelling).language == "en"


def test_an_unknown_language_is_refused_at_once():
    with pytest.raises(InputError, match="not a language"):
        Document("A text.", "Anglais")


def test_rs_missing_values_are_no_language_work_or_group(tmp_path):
    (tmp_path / "r.csv").write_text('"text","language","work","group"\n"One.",NA,NA,NA\n"Two.","na","Emma","7"\n')
    labels = [(text.language, text.work, text.group) for text in read_corpus(tmp_path / "r.csv")]
    assert labels == [(None, None, None), ("na", "Emma", "7")]


def languages_of(strings, **options):
    return [document.language for document in assign_languages([Document(text) for text in strings], **options)]


def test_a_text_too_short_to_tell_gets_a_language_of_the_texts_beside_it():
    english, german = (texts(language, [0])[0].text for language in ("en", "de"))
    assert languages_of([german, "Oh!"]) == ["de", "de"]
    assert languages_of([english, english, german, "Ach, und du?"]) == ["en", "en", "de", "de"]
    assert languages_of(["Oh!"], expected=["fr"]) == ["fr"]
    assert languages_of([german], expected=["fr"]) == ["de"]
    assert languages_of([german], language="French") == ["fr"]


def test_a_short_text_alone_is_parsed():
    [document] = parse_documents([Document("Oh!")], "compact")
    assert "".join(document.trees.words) == "Oh!"
