"""Training a parser, and translating. The treebanks are parses of synthetic text."""

import pytest

from dtgrams.syntax.agreement import agreement
from dtgrams.syntax.models import Models
from dtgrams.syntax.stanza_parser import StanzaParser
from dtgrams.translation import translate_locally
from support import parsed
from treebanks import treebank


@pytest.fixture
def work(tmp_path):
    for name, documents in (("train", parsed("de")[3:]), ("dev", parsed("de")[:3])):
        (tmp_path / f"given-{name}.conllu").write_text(treebank(documents))
    return tmp_path


def test_trained_models_parse_like_their_treebank(work, dtgrams):
    files = ("--train", work / "given-train.conllu", "--dev", work / "given-dev.conllu")
    result = dtgrams("models", "train", "de", *files, "--to", work / "mine", "--effort", 0.15)
    assert result.status == 0, result.err
    parser = StanzaParser(Models.named(str(work / "mine")), "de")
    held_out = parsed("de")[:3]
    assert agreement(list(parser.parse([each.text for each in held_out])), [each.trees for each in held_out]) > 0.7
    assert next(parser.parse(["Er wohnt im Haus."])).words == ["Er", "wohnt", "in", "dem", "Haus", "."]


def test_a_local_model_translates_and_keeps_paragraphs():
    [german] = translate_locally(["The house is small. I like it.\n\nThank you."], "en", "de", "google-t5/t5-small")
    assert german.startswith("Das Haus ist klein.")
    assert german.count("\n\n") == 1


def test_a_local_model_is_given_all_of_a_long_sentence_and_never_stops_half_way(monkeypatch):
    sentence = ", ".join(f"the man has {number} houses" for number in range(100, 128)) + "."
    # Far too little for a piece, so each must be tried again in halves.
    monkeypatch.setattr("dtgrams.translation._MAX_OUTPUT_TOKENS", 50)
    [german] = translate_locally([sentence], "en", "de", "google-t5/t5-small")
    assert sum(str(number) in german for number in range(100, 128)) >= 26
