"""A reader who has only an explanation's words, and the texts, must get the rates that it shows."""

import re
from dataclasses import replace

import pandas as pd
import pytest

import dtgrams as api
from dtgrams.methods.reasons import TextReasons
from dtgrams.report.grams.pattern_finder import PatternFinder
from support import AUTHORS, texts

WORD = r"\w+"
TOKEN = rf"{WORD}|\n\n|[^\w\s]"
MARKS = {"comma": ",", "full stop": ".", "semicolon": ";", "colon": ":", "question mark": "?", "exclamation mark": "!"}
SPACINGS = {"between spaces": " {} ", "after a space": " {}", "before a space": "{} "}


def mask(text, unmasked_words):
    def star_out(match):
        word = match[0]
        if word.lower() in unmasked_words.split():
            return word
        return ("0" if word.isdecimal() else "*") * len(word)

    return re.sub(WORD, star_out, text)


def count_run(run, sequence):
    return sum(sequence[start : start + len(run)] == run for start in range(len(sequence)))


def recount(meaning, unmasked_words, text):
    """Count in a text what an English description names."""
    quotation = re.search("“(.*)”", meaning, flags=re.DOTALL)
    if not quotation:
        return text.count(MARKS[meaning.split(" ", 1)[1]])
    quoted = quotation[1]
    if meaning.startswith(("the word", "the mark", "the sequence")):
        token = WORD if "with or without punctuation" in meaning else TOKEN
        return count_run(quoted.split(" "), re.findall(token, text.lower()))

    run = quoted.replace("␣", " ").replace("↵", "\n")
    for phrase, spacing in SPACINGS.items():
        if phrase in meaning:
            run = spacing.format(run)
    if "after masking" in meaning:
        text = mask(text, unmasked_words)
    if "in any letter case" in meaning:
        text = text.lower()
    return count_run(run, text)


def recount_rate(meaning, unmasked_words, counted):
    occurrences = sum(recount(meaning, unmasked_words, text) for text in counted)
    return 1_000 * occurrences / sum(len(re.findall(WORD, text)) for text in counted)


def explain(known, unknown, **options):
    frames = [
        pd.DataFrame({"id": text.id, "author": text.author, "text": text.text} for text in documents)
        for documents in (known, unknown)
    ]
    return api.attribute(known=frames[0], unknown=frames[1], explain=True, **options)


def in_one_paragraph(documents):
    return [replace(text, text=" ".join(text.text.replace(" never ", " doesn't ").split())) for text in documents]


@pytest.mark.parametrize(
    "options",
    [
        {"method": "blend"},
        {"method": "delta"},
        {"method": "svm", "feature": "char-3"},
        {"method": "delta", "feature": "words-2"},
    ],
    ids=str,
)
def test_every_rate_can_be_recounted_from_its_description(options, compact):
    known = in_one_paragraph(texts("en", range(4)))
    unknown = in_one_paragraph(texts("en", [4]))
    patterns = explain(known, unknown, **options).patterns
    assert patterns.meaning.nunique() > 10
    for row in patterns.itertuples():
        if pd.isna(row.writer):
            counted = [text.text for text in unknown if text.id == row.id]
        else:
            counted = [text.text for text in known if text.author == row.writer]
        assert row.rate == pytest.approx(recount_rate(row.meaning, row.unmasked_words, counted)), row.meaning


@pytest.mark.parametrize("block", ["characters", "masked text", "words and marks"])
def test_the_rates_of_each_of_the_blends_blocks_can_be_recounted(block):
    known = in_one_paragraph(texts("en", range(4)))
    blend = api.BlendClassifier().fit(known, [text.author for text in known])
    shown = []
    for unknown in in_one_paragraph(texts("en", [4])):
        reasons = [reason for reason in blend.reasons(unknown, 0, 1) if reason.block.name == block]
        for pattern in PatternFinder().patterns([TextReasons(unknown, known, reasons)], AUTHORS[:1]):
            by_candidate = [text.text for text in known if text.author == AUTHORS[0]]
            recounted = [
                recount_rate(pattern.gloss, " ".join(pattern.unmasked_words), counted)
                for counted in ([unknown.text], by_candidate)
            ]
            assert pattern.all_rates == pytest.approx(recounted), pattern.gloss
            shown.append(pattern)
    assert any(pattern.block == block for pattern in shown)
    if block != "words and marks":
        assert any(pattern.fragments for pattern in shown)
        assert any(pattern.found_in for pattern in shown)


@pytest.mark.parametrize("options", [{"method": "blend"}, {"method": "svm", "feature": "char-3"}], ids=str)
def test_the_fragments_of_one_word_are_shown_as_that_word(options, compact):
    same_style = texts("en", range(9), AUTHORS[:1])
    by_ann = [replace(text, author="ann", text=text.text.replace(" the ", " whilst the ")) for text in same_style[:5]]
    by_bob = [replace(text, author="bob") for text in same_style[5:]]
    result = explain(by_ann[:4] + by_bob, by_ann[4:], **options)

    for_ann = result.patterns.query("speaks_for == 'ann'").drop_duplicates("meaning")
    assert for_ann.meaning.iloc[0] == "the word “whilst”"
    assert not any(gram.strip() in "whilst" for gram in for_ann.gram.iloc[1:])
    if options["method"] == "svm":
        assert re.search("mostly in this word: .*ils", result.explanation)
