"""Patterns, their names and rates, and their examples."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtgrams as api
from dtgrams import Document
from dtgrams.corpus.text.words import word_list
from dtgrams.features.blocks import FeatureBlock, StyleBlock, SurfaceBlock
from dtgrams.features.style.grams import style_grams
from dtgrams.features.style.locations import style_gram_words
from dtgrams.methods import reasons
from dtgrams.methods.catalog import METHODS, method_named
from dtgrams.methods.verification.lambdag import GrammarBlock
from dtgrams.report.citations import describe_method, method_note
from dtgrams.report.grams.drawing import sentence_layout
from dtgrams.report.grams.examples import example_of
from dtgrams.report.grams.glosses import gloss
from dtgrams.report.pipeline.distinctive import distinctive_grams
from dtgrams.syntax.alignment import word_spans
from dtgrams.syntax.parsing import parse_documents
from dtgrams.syntax.trees import Parse
from support import AUTHORS, parsed, parses, texts, tree, write_table

FRENCH = "Il parle du chat aux enfants des voisins. Au revoir! C'est l'ami du frère du roi."


def marked(example):
    return [text for text, is_marked in example.quotation() if is_marked]


def flat(*sentences):
    return Parse.from_sentences(
        tree(*(f"{word}/X/{min(at, 1)}/dep" for at, word in enumerate(each.split()))) for each in sentences
    )


@pytest.mark.parametrize(
    ("text", "sentences", "written"),
    [
        ("Loin du port.", ["Loin de le port ."], "Loin du du port ."),
        (
            "Au bord du lac des cygnes. Oui.",
            ["À le bord de le lac de les cygnes .", "Oui ."],
            "Au Au bord du du lac des des cygnes . Oui .",
        ),
        ("Er geht zum\n\nHaus", ["Er geht zu dem", "Haus"], "Er geht zum zum Haus"),
        ("I don't.", ["I do n't ."], "I do n't ."),
        ("Добар дан. Здраво!", ["Dobar dan .", "Zdravo !"], "Добар дан . Здраво !"),
    ],
)
def test_each_word_is_found_as_it_was_written(text, sentences, written):
    assert " ".join(text[start:end] for start, end in word_spans(text, flat(*sentences))) == written


@given(st.text("abcd .", max_size=30), parses)
def test_any_parse_gets_spans_in_order_within_any_text(text, parse):
    spans = word_spans(text, parse)
    assert len(spans) == len(parse.words) and spans == sorted(spans)
    assert all(0 <= start <= end <= len(text) for start, end in spans)


def test_french_du_is_quoted_and_drawn_as_du():
    [text] = parse_documents([Document(FRENCH, "fr", "ann")], "compact")
    block, place = FeatureBlock("upos-1"), text.trees.words.index("de")
    example = example_of(text, block.occurrences(text, np.array([place])))
    assert (example.text, marked(example)) == ("Il parle du chat aux enfants des voisins.", ["du"])
    layout = sentence_layout(example)
    assert [each.text for each in layout.tokens][:5] == ["Il", "parle", "du", "chat", "aux"]
    assert len(layout.tags) == len(layout.arcs) > len(layout.tokens)
    other = replace(parsed("en")[0], author="bob")
    for gram in distinctive_grams([text, other], ["any", "any"], "anc-2-upos")["ann"]:
        assert "".join(part for part, _ in gram.example) in FRENCH


@given(st.text("abİ ,\n中", min_size=1, max_size=25))
def test_an_occurrence_marks_the_characters_of_its_gram(text):
    def letters(given):
        return re.sub(r"\s|\u0307", "", given.lower())

    document = Document(text)
    for block in (
        FeatureBlock("char-2"),
        FeatureBlock("words-2"),
        SurfaceBlock("characters"),
        SurfaceBlock("words and marks"),
    ):
        for each in block.occurrences(document, np.arange(len(block.ids(document)))):
            [(start, end)] = each.chars
            shown = letters(text[start:end])
            # Lower-casing parts İ from its dot, which may start a gram.
            assert letters(each.gram) in {x[each.gram.startswith("\u0307") :] for x in (shown, shown.replace(",", ""))}


def test_every_gram_of_every_block_has_words_and_its_place():
    text = parse_documents(
        [Document(f"{FRENCH}\n\net alors; bien sûr, il ne vient pas -- jamais...", "fr")], "compact"
    )[0]
    features = ("anc-3-both", "sib-2-dep", "pq-3-2-dep", "inv-2-2-upos", "upos-2", "word-2", "path-lemma", "char-3")
    surface = [SurfaceBlock(name, frozenset(["du"])) for name in ("characters", "words and marks", "masked text")]
    for block in (*map(StyleBlock, style_grams(text)), *map(FeatureBlock, features), *surface, GrammarBlock()):
        for each in block.occurrences(text, np.arange(len(block.ids(text)))):
            words = re.sub("“.*”", "", gloss(block.name, each.gram))
            assert not re.search(r"[A-Z]{3}|#|nsubj|amod", words.partition(" with ")[0]), (block, each.gram)
    for name, grams in style_grams(text).items():
        assert name == "punctuation" or len(style_gram_words(text, name)) == len(grams)
    shown = {
        (name, each.gram): marked(example_of(text, [each]))
        for name in ("general words", "function words in one sentence", "punctuation", "openings")
        for each in StyleBlock(name).occurrences(text, np.arange(len(style_grams(text)[name])))
    }
    assert shown["general words", "of course"] == ["bien", "sûr"]
    assert shown["function words in one sentence", "and & never"] == ["et", "jamais"]
    assert shown["punctuation", "— …"] == ["--", "..."]
    assert shown["openings", "never after a pause"] == ["--", "jamais"]


@pytest.mark.parametrize(
    ("block", "gram", "words"),
    [
        ("pq-2-2-upos", "VERB NOUN * DET", "a noun, under a verb, whose dependents begin with a determiner"),
        ("pq-2-3-dep", "* root * obj *", "the root, at the top of the sentence, whose dependents are just an object"),
        ("ancestors", "VERB ADV *", "an adverb without dependents, under a verb"),
        ("sib-2-both", "NOUN#obl:tmod *", "sisters that end with a noun as an oblique (tmod)"),
        ("characters", "ly ", "a word that ends in “ly”"),
        ("function word roles", "but as cc of VERB", "a word for “but” as a coordinator under a verb"),
        ("relations", "sentence of 8+ words", "a sentence of 8 to 11 words and marks"),
        ("distances", "obj 4+ away", "an object at a distance of 4 to 7 from its head"),
    ],
)
def test_grams_in_a_linguists_words(block, gram, words):
    assert gloss(block, gram) == words


@pytest.mark.parametrize("name", ["delta", "burrows", "argamon", "minmax", "adapted", "blend", "svm"])
def test_the_weights_add_up_to_the_gap_between_two_candidates(name, monkeypatch):
    monkeypatch.setattr(reasons, "MAX_REASONS_PER_SIDE", 10**6)
    known = [each for each in parsed("en") if not each.id.endswith("4")]
    method, rests = method_named(name).build().fit(known, [each.author for each in known]), []
    for text in (parsed("en")[4], parsed("en")[9]):
        scores = method.scores([text])[0]
        rests.append(scores[0] - scores[1] - sum(each.weight for each in method.reasons(text, 0, 1)))
    # Two methods have an intercept.
    assert rests == pytest.approx([rests[0] if name in ("blend", "svm") else 0] * 2, abs=1e-6)


def test_a_word_that_the_text_lacks_is_a_reason_with_its_true_rates(tmp_path, dtgrams, compact):
    twins = texts("en", range(8), AUTHORS[:1])
    known = [replace(x, author="ann", text=x.text.replace(" the ", " upon the ")) for x in twins[:4]]
    known += [replace(x, author="bob") for x in twins[4:7]]
    frames = (pd.DataFrame({"id": x.id, "author": x.author, "text": x.text} for x in own) for own in (known, twins[7:]))
    result = api.attribute(known=next(frames), unknown=next(frames), method="burrows", words=20, explain=True)
    upon = result.patterns.query("gram == 'upon'")
    words = [word for each in known[:4] for word in word_list(each.text)]
    assert set(upon.speaks_for) == {"bob"} and "upon the" in upon.example.iloc[0]
    assert dict(zip(upon.writer.fillna(""), upon.rate, strict=True)) == pytest.approx(
        {"": 0, "ann": 1_000 * words.count("upon") / len(words), "bob": 0}
    )
    page = result.explanation
    assert "<mark>upon</mark>" in page and "(ann; this text has none)" in page and "dependency tree" in page
    assert all(
        part in page for part in ("(Burrows 2002)", "the 20 most frequent words", "17(3), 267–287", "dtgrams 0.")
    )
    files = [write_table(tmp_path / f"{at}.jsonl", own) for at, own in enumerate((known, twins[7:]))]
    dtgrams(
        "attribute",
        "--known",
        files[0],
        "--unknown",
        files[1],
        "--method=burrows",
        "--mfw=20",
        "--out",
        tmp_path / "a.csv",
    )
    assert (tmp_path / "a.csv").read_text() == result.table.to_csv(index=False)


def test_across_languages_a_rate_stands_beside_what_is_usual_in_each():
    result = api.attribute(known=parsed("en"), unknown=parsed("de")[:1], background=[], explain=True)
    assert result.patterns.groupby(["block", "gram"]).writer.nunique().eq(6).all()
    assert "usual in de" in result.explanation and "Stanza 1." in result.note.text


def test_the_closest_can_be_set_against_any_candidate():
    options = {"known": texts("en", range(4)), "unknown": texts("en", [5], AUTHORS[:1]), "method": "delta"}
    last = api.attribute(**options).answers[0].ranking[-1][0]
    result = api.attribute(**options, explain=True, against=last.upper())
    assert set(result.patterns.speaks_for) == {AUTHORS[0], last} and "Across languages" not in result.explanation
    with pytest.raises(api.DtgramsError, match="no such candidate"):
        api.attribute(**options, against="nobody")


@pytest.mark.parametrize("command", ["attribute", "verify"])
def test_no_output_takes_the_place_of_an_input(tmp_path, dtgrams, command):
    table = write_table(tmp_path / "texts.jsonl", texts("en", range(2)))
    before, result = table.read_bytes(), dtgrams(command, "--known", table, "--unknown", table, "--out", table)
    assert (result.status, table.read_bytes()) == (2, before) and "is also an input" in result.err


def test_deltas_options_are_refused_for_other_methods():
    with pytest.raises(api.DtgramsError, match="are for Delta and its relatives"):
        api.attribute(known=parsed("en"), unknown=parsed("en")[:1], words=100)


@pytest.mark.parametrize("method", [each.name for each in METHODS] + ["combined", "lambdag", "impostors"])
def test_every_method_has_a_sentence_and_its_references(method):
    note = method_note([describe_method(method)])
    assert note.references and "[@" not in note.text
    assert all(re.search(r"\((\d{4})\)", work)[1] in note.text for work in note.references)
