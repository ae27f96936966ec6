import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtgrams import translation
from dtgrams.errors import DtgramsError
from dtgrams.translation import OPUS, model_for, pieces_of, translate_with_deepl
from support import deepl_server


@given(st.text("ab .,。\n", max_size=200), st.integers(1, 30))
def test_pieces_fit_and_make_up_the_text(text, limit):
    pieces = pieces_of(text, lambda piece: len(piece) <= limit)
    assert "".join(pieces) == text
    assert max(map(len, pieces)) <= limit


def test_text_without_spaces_is_cut_at_its_own_full_stops():
    assert pieces_of("今日は晴れです。明日は「雨です。」本当？", lambda piece: len(piece) <= 12) == [
        "今日は晴れです。",
        "明日は「雨です。」本当？",
    ]


def test_deepl_gets_all_of_a_long_text_in_requests_that_it_takes_and_norwegian_by_its_name(monkeypatch):
    seen, text = [], "\n\n".join(f"{number} " + "blåbærsyltetøy på brød. " * 100 for number in range(80)).strip()
    assert len(json.dumps(text)) > 2 * 128 * 1024
    with deepl_server(seen) as url:
        monkeypatch.setenv("DEEPL_SERVER_URL", url)
        monkeypatch.setenv("DEEPL_AUTH_KEY", "dummy")
        translate_with_deepl([text], "no", "en")
        assert " ".join(each["text"][0] for each in seen).split() == text.split()
        translate_with_deepl(["Hello."], "en", "no")
    assert (seen[0]["source_lang"], seen[-1]["target_lang"]) == ("NB", "NB")


def test_portuguese_goes_through_a_model_with_several_targets():
    assert model_for(OPUS, "de", "en") == "Helsinki-NLP/opus-mt-de-en"
    assert model_for(OPUS, "en", "pt") == "Helsinki-NLP/opus-mt-tc-big-en-pt"
    assert model_for("mine/{source}{target}", "en", "pt") == "mine/enpt"

    def prefix(target, *vocabulary):
        tokenizer = SimpleNamespace(get_vocab=lambda: ["the", *vocabulary])
        return translation._prefix(
            tokenizer, SimpleNamespace(config=SimpleNamespace(model_type="marian")), "m", "en", target
        )

    assert (prefix("pt", ">>pob<<", ">>por<<"), prefix("pt", ">>pt<<"), prefix("de")) == (">>por<< ", ">>pt<< ", "")
    with pytest.raises(DtgramsError, match="does not translate en into de"):
        prefix("de", ">>por<<")
