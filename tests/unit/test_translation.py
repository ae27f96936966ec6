import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtgrams import translation
from dtgrams.errors import DtgramsError
from dtgrams.translation import OPUS_TEMPLATE, model_for, split_to_fit, translate_with_deepl
from support import deepl_server

DEEPL_REQUEST_BYTES = 128 * 1024


@given(st.text("ab .,。\n", max_size=200), st.integers(1, 30))
def test_pieces_fit_and_make_up_the_text(text, limit):
    pieces = split_to_fit(text, lambda piece: len(piece) <= limit)
    assert "".join(pieces) == text
    assert max(len(piece) for piece in pieces) <= limit


def test_japanese_is_cut_at_its_full_stops_although_no_space_follows_them():
    pieces = split_to_fit("今日は晴れです。明日は「雨です。」本当？", lambda piece: len(piece) <= 12)
    assert pieces == ["今日は晴れです。", "明日は「雨です。」本当？"]


@pytest.fixture
def deepl_requests(monkeypatch):
    """The requests that a stand-in for DeepL's server has received."""
    requests = []
    with deepl_server(requests) as url:
        monkeypatch.setenv("DEEPL_SERVER_URL", url)
        monkeypatch.setenv("DEEPL_AUTH_KEY", "dummy")
        yield requests


def test_deepl_gets_all_of_a_text_that_is_too_long_for_one_request(deepl_requests):
    paragraphs = [f"{number} " + "blåbærsyltetøy på brød. " * 100 for number in range(80)]
    text = "\n\n".join(paragraphs).strip()
    assert len(json.dumps(text)) > 2 * DEEPL_REQUEST_BYTES
    translate_with_deepl([text], "no", "en")
    pieces = [request["text"][0] for request in deepl_requests]
    assert " ".join(pieces).split() == text.split()
    assert max(len(json.dumps(piece)) for piece in pieces) < DEEPL_REQUEST_BYTES


def test_norwegian_is_named_by_deepls_code_in_both_directions(deepl_requests):
    translate_with_deepl(["Hei."], "no", "en")
    translate_with_deepl(["Hello."], "en", "no")
    from_norwegian, into_norwegian = deepl_requests
    assert from_norwegian["source_lang"] == "NB"
    assert into_norwegian["target_lang"] == "NB"


def test_the_default_template_has_an_exception_for_portuguese_and_other_templates_have_none():
    assert model_for(OPUS_TEMPLATE, "de", "en") == "Helsinki-NLP/opus-mt-de-en"
    assert model_for(OPUS_TEMPLATE, "en", "pt") == "Helsinki-NLP/opus-mt-tc-big-en-pt"
    assert model_for("mine/{source}{target}", "en", "pt") == "mine/enpt"


def test_a_model_with_several_targets_is_told_which_one_by_a_token():
    marian = SimpleNamespace(config=SimpleNamespace(model_type="marian"))

    def prefix(target, target_tokens):
        tokenizer = SimpleNamespace(get_vocab=lambda: ["the", *target_tokens])
        return translation._input_prefix(tokenizer, marian, "a-model", "en", target)

    assert prefix("pt", [">>pob<<", ">>por<<"]) == ">>por<< "
    assert prefix("pt", [">>pt<<"]) == ">>pt<< "
    assert prefix("de", []) == ""
    with pytest.raises(DtgramsError, match="does not translate en into de"):
        prefix("de", [">>por<<"])
