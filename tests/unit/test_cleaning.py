import pytest
from hypothesis import given
from hypothesis import strategies as st
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from dtgrams.corpus.cleaning import clean_comment, clean_text
from dtgrams.corpus.language import detect, language_code
from dtgrams.corpus.synthetic import synthetic_text

markdown = st.lists(
    st.text(st.characters(), max_size=6)
    | st.sampled_from(
        ["&gt;", "> ", "\n\n", "\r\n", "```", "*", "[a](b)", "\0", "\ud83d", "http://a.b", "&amp;#x200B;"]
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
    ],
)
def test_a_comment_becomes_its_writers_prose(body, prose):
    assert clean_comment(body) == prose


@given(markdown)
def test_cleaned_text_is_utf8_without_controls_and_stays_as_it_is(body):
    text = clean_comment(body)
    assert not set(text.encode().decode()) & set("\0\r\x1b\ufeff")
    assert clean_text(text) == text


@given(st.text("abc .,!?", min_size=1))
def test_nothing_quoted_survives(quoted):
    assert clean_comment(f"Before.\n\n&gt; {quoted}\n\nAfter.") == "Before.\n\nAfter."


def test_detection_equals_the_librarys():
    library = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    samples = [synthetic_text("a", code, 0, size) for code in ("en", "de") for size in (10, 2_000)]
    for text in [*samples, "El gos és a casa i no vol sortir.", "これは日本語の文です。", "ok", "?"]:
        language, probability = library.classify(text)
        assert detect(text) == (language, pytest.approx(probability, abs=1e-3))


def test_languages_may_be_spelled_in_many_ways():
    assert {language_code(name) for name in ("de", "DE", "de-AT", "deu", "ger", " German")} == {"de"}
