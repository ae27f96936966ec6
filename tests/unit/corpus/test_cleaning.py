"""Cleaning Reddit comments, counting words, and detecting languages."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from dtgrams.corpus.synthetic.dump import synthetic_text
from dtgrams.corpus.text.cleaning import clean_comment, clean_text
from dtgrams.corpus.text.language import detect, relatives_of
from dtgrams.corpus.text.reddit_markdown import is_takedown
from dtgrams.corpus.text.words import text_length, word_list
from dtgrams.features import surface
from dtgrams.language_codes import language_code

markdown = st.lists(
    st.text(st.characters(), max_size=6)
    | st.sampled_from(
        [
            *("&gt;", "> ", "\n\n", "\r\n", "```", "*", "[a](b)", "\0", "\ud83d", "http://a.b", "&amp;#x200B;"),
            *(">!", "!<", "^(", ")", "#", "|", "-", "–", " ", "\n", "«", "»", "’", "_", ".", "…", "\v", "\u00ad"),
        ]
    )
).map("".join)


@pytest.mark.parametrize(
    ("body", "prose"),
    [
        ("&gt; their words\n\nMy answer.", "My answer."),
        ("> their words\nstill theirs\n\nMine.", "Mine."),
        ("Look:\n\n    x = 1\n\n```\ny = 2\n```\n\nDone.", "Look:\n\nDone."),
        ("**Bold**, *soft* and [a link](https://example.org/x).", "Bold, soft and a link."),
        ("See https://example.org/a?b=c, or www.example.org.", "See URL, or URL."),
        ("R&D&copy &amp; more&amp;#x200B;", "R&D&copy & more"),
        ("Ask /u/some_one or u/other-one", "Ask USER or USER"),
        ("a\0b\r\nc \ud83d", "ab\nc"),
        ("ten&nbsp;km\u202f!", "ten km !"),
        ("1 &lt; 2 and <b> stays", "1 < 2 and <b> stays"),
        ("&gt;!a spoiler!&lt; is mine", "a spoiler is mine"),
        ("&gt;!She wins\nat last!&lt; and I clapped.\n\nFine film.", "She wins\nat last and I clapped.\n\nFine film."),
        (">! a < b !< holds\n\n>!never closed", "a < b holds\n\nnever closed"),
        ("> theirs >!hidden!<\n\nMine!<3", "Mine!<3"),
        ("Agreed![img](emote|t5_1|22) fully.\n\n![gif](giphy|x1)", "Agreed fully."),
        ("Yes ^(so [they](https://example.org) say) and ^small ^^^print ^_^", "Yes so they say and small print ^_^"),
        ("#Title\n\n##Part two\n\nWords.", "Title\n\nPart two\n\nWords."),
        (
            "Name|Age\n:-|-:\nAnn|30\n\n~~Gone~~ here\n\n***\n\n1. One\n2. Two",
            "Name Age\nAnn 30\n\nGone here\n\nOne\n\nTwo",
        ),
        ("<sarcasm>Great.</sarcasm>", "<sarcasm>Great.</sarcasm>"),
    ],
)
def test_a_comment_becomes_its_writers_prose(body, prose):
    assert clean_comment(body) == prose


@pytest.mark.parametrize(
    ("body", "is_notice"),
    [
        ("[removed]", True),
        (r"\[deleted by user\]", True),
        ("[ Removed by Reddit ]", True),
        ("[ Removed by Reddit in response to a copyright notice. ]", True),
        ("[ Removed by Reddit on account of violating the [content policy](/help/contentpolicy). ]", True),
        ("pear lamp swim\n\n*This post was mass deleted and anonymized with [Redact](https://example.org)*", True),
        ("[removed] is all that I saw there.", False),
        ("It was removed by Reddit.", False),
    ],
)
def test_a_takedown_notice_is_told_from_talk_about_one(body, is_notice):
    assert is_takedown(clean_comment(body)) == is_notice


@pytest.mark.parametrize(
    ("text", "words", "length"),
    [
        ("बच्चे स्कूल जाते हैं।", ["बच्चे", "स्कूल", "जाते", "हैं"], 21),
        ("தமிழ் மொழி", ["தமிழ்", "மொழி"], 10),
        ("我用Python。", ["我", "用", "python"], 13),
        ("ねこが", ["ね", "こ", "が"], 6),
        ("กินข้าว", ["กิ", "น", "ข้", "า", "ว"], 7),
        ("Größe, naïve_2", ["größe", "naïve_2"], 14),
    ],
)
def test_words_and_lengths_in_other_scripts(text, words, length):
    assert (word_list(text), text_length(text)) == (words, length)
    assert [token for token in surface.words(text).labels if token not in ",।。"] == words


@settings(max_examples=300)
@given(markdown)
def test_cleaned_text_is_utf8_without_controls_and_stays_as_it_is(body):
    text = clean_comment(body)
    assert not set(text.encode().decode()) & set("\0\r\x1b\ufeff")
    cleaned_again = clean_text(text)
    if "\n" in text.replace("\n\n", ""):
        # Wrapping is recognised by the lengths of lines, which cleaning changes. So a kept line break may go next time.
        assert "".join(cleaned_again.split()) == "".join(text.split())
    else:
        assert cleaned_again == text


@pytest.mark.parametrize(("body", "text"), [(r"I \<3 it", "I <3 it"), (r"a \\<b> c", r"a \<b> c")])
def test_an_escaped_bracket_is_a_bracket(body, text):
    assert clean_comment(body) == text


def test_a_bracket_that_wrapping_brought_to_a_lines_start_is_no_quotation():
    lines = [
        "We sailed on every day of that long autumn on which the wind was",
        "> 3 knots and the harbour master had not hoisted his black ball,",
        "which was seldom.",
    ]
    assert clean_text("\n".join(lines)) == " ".join(lines)
    after_a_sentence = clean_text("\n".join([lines[0] + ".", *lines[1:]]))
    assert "knots" in clean_text(after_a_sentence)
    assert "knots" not in clean_text("\n".join(["Ann, see below.", *lines[1:]]))
    assert "knots" not in clean_text("\n".join([*lines[:2], "That is not so."]))


def test_an_invisible_character_does_not_hide_a_quotation():
    assert clean_comment("Mine.\n\n&amp;#x200B;&gt; Theirs.\n\nMine too.") == "Mine.\n\nMine too."
    assert clean_text("Mine.\n\n\u200b> Theirs.\n\nMine too.") == "Mine.\n\nMine too."


@given(st.text("abc .,!?", min_size=1))
def test_nothing_quoted_survives(quoted):
    assert clean_comment(f"Before.\n\n&gt; {quoted}\n\nAfter.") == "Before.\n\nAfter."


def test_detection_agrees_with_py3langid():
    library = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    samples = [synthetic_text("a", code, 0, size) for code in ("en", "de") for size in (10, 2_000)]
    for text in [*samples, "El gos és a casa i no vol sortir.", "これは日本語の文です。", "ok", "?"]:
        language, _ = library.classify(text)
        probabilities = dict(library.rank(text))
        with_relatives = sum(probabilities[relative] for relative in relatives_of(language))
        assert detect(text)[0] in relatives_of(language)
        assert detect(text)[1] == pytest.approx(with_relatives, abs=1e-3)


def test_languages_may_be_spelled_in_many_ways():
    assert {language_code(name) for name in ("de", "DE", "de-AT", "deu", "ger", " German")} == {"de"}
