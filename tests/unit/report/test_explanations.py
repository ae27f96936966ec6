"""Explanations of answers: the grams that are named, their descriptions and rates, and the passages that are quoted."""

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
from dtgrams.features.blocks import FeatureBlock, Occurrence, StyleBlock, SurfaceBlock
from dtgrams.features.style.grams import style_grams
from dtgrams.features.style.locations import style_gram_words
from dtgrams.methods import reasons
from dtgrams.methods.catalog import METHODS, method_named
from dtgrams.methods.verification.lambdag import GrammarBlock
from dtgrams.report.citations import describe_method, method_note
from dtgrams.report.grams.drawing import sentence_layout
from dtgrams.report.grams.examples import Example, example_of
from dtgrams.report.grams.glosses import gloss
from dtgrams.report.pipeline.distinctive import distinctive_grams
from dtgrams.syntax.alignment import word_spans
from dtgrams.syntax.parsing import parse_documents
from dtgrams.trees import Parse
from support import AUTHORS, parsed, parses, texts, tree, write_table

FRENCH = "Il parle du chat aux enfants des voisins. Au revoir! C'est l'ami du frère du roi."


def marked_parts(example):
    return [text for text, is_marked in example.quotation() if is_marked]


def flat_parse(sentences):
    """Return a parse in which every word of a sentence depends on its first word."""
    trees = []
    for sentence in sentences:
        first_word, *other_words = sentence.split()
        trees.append(tree(f"{first_word}/X/0/dep", *(f"{word}/X/1/dep" for word in other_words)))
    return Parse.from_sentences(trees)


def all_occurrences(block, document):
    return block.occurrences(document, np.arange(len(block.ids(document))))


def as_frame(documents):
    return pd.DataFrame({"id": text.id, "author": text.author, "text": text.text} for text in documents)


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
    assert " ".join(text[start:end] for start, end in word_spans(text, flat_parse(sentences))) == written


@given(st.text("abcd .", max_size=30), parses)
def test_any_parse_gets_spans_in_order_within_any_text(text, parse):
    spans = word_spans(text, parse)
    assert len(spans) == len(parse.words)
    assert spans == sorted(spans)
    assert all(0 <= start <= end <= len(text) for start, end in spans)


def test_french_du_is_quoted_and_drawn_as_du():
    [text] = parse_documents([Document(FRENCH, "fr", "ann")], "compact")
    position = text.trees.words.index("de")
    example = example_of(text, FeatureBlock("upos-1").occurrences(text, np.array([position])))
    assert example.text == "Il parle du chat aux enfants des voisins."
    assert marked_parts(example) == ["du"]

    layout = sentence_layout(example)
    assert [token.text for token in layout.tokens][:5] == ["Il", "parle", "du", "chat", "aux"]
    assert len(layout.tags) == len(layout.arcs) > len(layout.tokens)

    other = replace(parsed("en")[0], author="bob")
    grams = distinctive_grams([text, other], ["any", "any"], "anc-2-upos")["ann"]
    assert grams
    for gram in grams:
        assert "".join(part for part, _ in gram.example) in FRENCH


def test_a_long_sentence_is_drawn_only_around_the_gram_and_its_head():
    sentence = " ".join(f"w{number}" for number in range(20))
    start = sentence.index("w10")
    example = Example(Document(sentence), sentence, [(start, start + 3)]).with_parse(flat_parse([sentence]))
    tokens = sentence_layout(example).tokens
    assert " ".join(token.text for token in tokens) == "w0 … w7 w8 w9 w10 w11 w12 w13 …"
    assert [token.text for token in tokens if token.is_marked] == ["w10"]


@pytest.mark.parametrize(
    ("before", "after", "starts_mid_sentence", "ends_mid_sentence"),
    [
        ("", "", False, False),
        ("Yes. ", ". No.", False, False),
        ("word " * 40, "", True, False),
        ("", " word" * 40, False, True),
    ],
)
def test_an_example_says_where_its_sentence_was_cut(before, after, starts_mid_sentence, ends_mid_sentence):
    occurrence = Occurrence("cat", chars=[(len(before), len(before) + 3)])
    example = example_of(Document(f"{before}cat{after}"), [occurrence])
    assert marked_parts(example) == ["cat"]
    assert set(example.text.rstrip(".").split()) <= {"cat", "word"}
    assert (example.starts_mid_sentence, example.ends_mid_sentence) == (starts_mid_sentence, ends_mid_sentence)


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
        for occurrence in all_occurrences(block, document):
            [(start, end)] = occurrence.chars
            quoted = letters(text[start:end])
            # A sequence of words skips the commas between them.
            acceptable = [quoted, quoted.replace(",", "")]
            # Lower-casing splits İ into i and a combining dot. A gram that starts with that dot marks the whole İ.
            if occurrence.gram.startswith("\u0307"):
                acceptable = [variant[1:] for variant in acceptable]
            assert letters(occurrence.gram) in acceptable


def test_every_gram_of_every_block_has_a_description_and_a_location():
    document = Document(f"{FRENCH}\n\net alors; bien sûr, il ne vient pas -- jamais...", "fr")
    [text] = parse_documents([document], "compact")
    features = ("anc-3-both", "sib-2-dep", "pq-3-2-dep", "inv-2-2-upos", "upos-2", "word-2", "path-lemma", "char-3")
    blocks = [StyleBlock(name) for name in style_grams(text)]
    blocks += [FeatureBlock(name) for name in features]
    blocks += [SurfaceBlock(name, frozenset(["du"])) for name in ("characters", "words and marks", "masked text")]
    blocks.append(GrammarBlock())
    for block in blocks:
        for occurrence in all_occurrences(block, text):
            # No raw tag or relation may remain, except in a quotation or in a morphological feature after "with".
            without_quotations = re.sub("“.*”", "", gloss(block.name, occurrence.gram))
            description, _, _ = without_quotations.partition(" with ")
            assert not re.search(r"[A-Z]{3}|#|nsubj|amod", description), (block, occurrence.gram)

    for name, grams in style_grams(text).items():
        # Punctuation is located by characters, and not by words.
        if name != "punctuation":
            assert len(style_gram_words(text, name)) == len(grams)

    marked = {}
    for name in ("general words", "function words in one sentence", "punctuation", "openings"):
        for occurrence in all_occurrences(StyleBlock(name), text):
            marked[name, occurrence.gram] = marked_parts(example_of(text, [occurrence]))
    assert marked["general words", "of course"] == ["bien", "sûr"]
    assert marked["function words in one sentence", "and & never"] == ["et", "jamais"]
    assert marked["punctuation", "— …"] == ["--", "..."]
    assert marked["openings", "never after a pause"] == ["--", "jamais"]


@pytest.mark.parametrize(
    ("block", "gram", "description"),
    [
        ("pq-2-2-upos", "VERB NOUN * DET", "a noun, under a verb, whose dependents begin with a determiner"),
        ("pq-2-3-dep", "* root * obj *", "the root, at the top of the sentence, whose dependents are just an object"),
        ("ancestors", "VERB ADV *", "an adverb without dependents, under a verb"),
        ("sib-2-both", "NOUN#obl:tmod *", "sisters that end with a noun as an oblique (tmod)"),
        ("characters", "ly ", "“ly” before a space, in exactly this letter case"),
        ("function word roles", "but as cc of VERB", "a word for “but” as a coordinator under an unlisted verb"),
        ("relations", "sentence of 8+ words", "a sentence of 8 to 11 words and marks"),
        ("distances", "obj 4+ away", "an object at a distance of 4 to 7 from its head"),
    ],
)
def test_a_gram_is_described_in_english(block, gram, description):
    assert gloss(block, gram) == description


@pytest.mark.parametrize("name", ["delta", "burrows", "argamon", "minmax", "adapted", "blend", "svm"])
def test_the_weights_add_up_to_the_gap_between_two_candidates(name, monkeypatch):
    monkeypatch.setattr(reasons, "MAX_REASONS_PER_SIDE", 10**6)
    known = [text for text in parsed("en") if not text.id.endswith("4")]
    method = method_named(name).build().fit(known, [text.author for text in known])
    unexplained = []
    for text in (parsed("en")[4], parsed("en")[9]):
        scores = method.scores([text])[0]
        total_weight = sum(reason.weight for reason in method.reasons(text, 0, 1))
        unexplained.append(scores[0] - scores[1] - total_weight)
    # These two methods have an intercept, which no gram explains, but which is the same for every text.
    intercept = unexplained[0] if name in ("blend", "svm") else 0
    assert unexplained == pytest.approx([intercept, intercept], abs=1e-6)


def test_a_word_that_the_text_lacks_is_a_reason_with_its_true_rates(tmp_path, dtgrams, compact):
    # All texts have one style, except that Ann writes "upon".
    same_style = texts("en", range(8), AUTHORS[:1])
    by_ann = [replace(text, author="ann", text=text.text.replace(" the ", " upon the ")) for text in same_style[:4]]
    by_bob = [replace(text, author="bob") for text in same_style[4:7]]
    known = by_ann + by_bob
    unknown = same_style[7:]
    result = api.attribute(known=as_frame(known), unknown=as_frame(unknown), method="burrows", words=20, explain=True)

    upon = result.patterns.query("gram == 'upon'")
    assert set(upon.speaks_for) == {"bob"}
    assert "upon the" in upon.example.iloc[0]
    anns_words = word_list(" ".join(text.text for text in by_ann))
    rates = dict(zip(upon.writer.fillna(""), upon.rate, strict=True))
    assert rates == pytest.approx({"": 0, "ann": 1_000 * anns_words.count("upon") / len(anns_words), "bob": 0})

    page = result.explanation
    for part in ("<mark>upon</mark>", "(ann; this text has none)", "dependency tree", "fewer than five candidates"):
        assert part in page
    for part_of_citation in ("(Burrows 2002)", "the 20 most frequent words", "17(3), 267–287", "dtgrams 0."):
        assert part_of_citation in page

    # The command gives the same answers, without being asked to explain them.
    known_file = write_table(tmp_path / "known.jsonl", known)
    unknown_file = write_table(tmp_path / "unknown.jsonl", unknown)
    out = tmp_path / "answers.csv"
    dtgrams("attribute", "--known", known_file, "--unknown", unknown_file, "--method=burrows", "--mfw=20", "--out", out)
    assert out.read_text() == result.table.to_csv(index=False)


def test_across_languages_a_rate_stands_beside_what_is_usual_in_each():
    result = api.attribute(known=parsed("en"), unknown=parsed("de")[:1], background=[], explain=True)
    # Every pattern has a rate for each of the six candidates.
    assert result.patterns.groupby(["block", "gram"]).writer.nunique().eq(6).all()
    assert "usual in de" in result.explanation
    assert "Stanza 1." in result.note.text


def test_the_closest_can_be_set_against_any_candidate():
    options = {"known": texts("en", range(4)), "unknown": texts("en", [5], AUTHORS[:1]), "method": "delta"}
    last, _ = api.attribute(**options).answers[0].ranking[-1]
    result = api.attribute(**options, explain=True, against=last.upper())
    assert set(result.patterns.speaks_for) == {AUTHORS[0], last}
    assert "Across languages" not in result.explanation
    with pytest.raises(api.DtgramsError, match="no such candidate"):
        api.attribute(**options, explain=True, against="nobody")


@pytest.mark.parametrize("command", ["attribute", "verify"])
def test_no_output_takes_the_place_of_an_input(tmp_path, dtgrams, command):
    table = write_table(tmp_path / "texts.jsonl", texts("en", range(2)))
    before = table.read_bytes()
    result = dtgrams(command, "--known", table, "--unknown", table, "--out", table)
    assert result.status == 2
    assert table.read_bytes() == before
    assert "is also an input" in result.err


def test_deltas_options_are_refused_for_other_methods():
    with pytest.raises(api.DtgramsError, match="for Delta and its relatives"):
        api.attribute(known=parsed("en"), unknown=parsed("en")[:1], words=100)


@pytest.mark.parametrize("method", [method.name for method in METHODS] + ["combined", "lambdag", "impostors"])
def test_every_method_has_a_sentence_and_its_references(method):
    note = method_note([describe_method(method)])
    assert note.references
    assert "[@" not in note.text
    for reference in note.references:
        year = re.search(r"\((\d{4})\)", reference)[1]
        assert year in note.text
