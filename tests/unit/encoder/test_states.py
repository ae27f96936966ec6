"""Finding and running an encoder, and keeping its states."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import dtgrams
from dtgrams.encoder import DEFAULT_ENCODER, network
from dtgrams.encoder.models import encoder_label, find_encoder
from dtgrams.encoder.states import CONTENT_WORDS, FUNCTION_WORDS, POOLS, EncoderStates
from dtgrams.errors import DtgramsError, InputError, SettingsError
from dtgrams.features.segments import join_texts, middle_words, split_evenly
from dtgrams.methods.background.reference import shipped_encoder_statistics
from dtgrams.trees import Parse
from support import encoded, parsed, parses, tiny_encoder, tree


def test_the_states_are_the_means_of_the_whole_model_s_eighth_layer():
    text = "The cat sleeps. It dreams"
    sentences = [
        tree("The/DET/2/det", "cat/NOUN/3/nsubj", "sleeps/VERB/0/root", "./PUNCT/3/punct"),
        tree("It/PRON/2/nsubj", "dreams/VERB/0/root"),
    ]
    [document] = dtgrams.Encoder().transform([dtgrams.Document(text, "en", parse=Parse.from_sentences(sentences))])

    folder = find_encoder(DEFAULT_ENCODER).folder
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    assert inputs.tokens() == ["<s>", "▁The", "▁cat", "▁sleep", "s", ".", "▁It", "▁dream", "s", "</s>"]
    with torch.no_grad():
        output = transformers.AutoModel.from_pretrained(folder)(**inputs, output_hidden_states=True)
    expected = output.hidden_states[8][0].numpy()
    assert document.states.tokens == [2, 3, 1, 2]
    # The tolerance allows for 16-bit floats.
    for pool, tokens in ((FUNCTION_WORDS, [1, 5, 6]), (CONTENT_WORDS, [2, 3, 4, 7, 8])):
        mean = expected[tokens].mean(axis=0)
        assert np.linalg.norm(document.states.mean(pool) - mean) < 0.02 * np.linalg.norm(mean)
    assert len(network.load_network(find_encoder(DEFAULT_ENCODER), None).model.encoder.layer) == 8


def test_the_shipped_statistics_are_those_of_the_default_encoder():
    languages = ["de", "en", "es", "fr", "nl", "pt"]
    assert shipped_encoder_statistics().covers(find_encoder(DEFAULT_ENCODER).fingerprint, languages)


def test_every_token_of_a_long_text_counts_once(tmp_path):
    folder = tiny_encoder(tmp_path)
    long_text = join_texts(parsed("en")[:6])
    [document] = dtgrams.Encoder(folder).transform([long_text])
    tokens = transformers.AutoTokenizer.from_pretrained(folder).tokenize(long_text.text)
    assert sum(document.states.tokens) == len(tokens) > 16 * network.WINDOW_TOKENS
    assert document.states.is_whole(len(long_text.trees.sentence_lengths))


def test_states_do_not_depend_on_the_other_texts():
    [alone] = dtgrams.Encoder().transform(parsed("de")[3:4])
    assert alone.states == encoded("de")[3].states


def test_a_cache_spares_the_network_but_not_for_another_layer_or_parse(tmp_path, monkeypatch):
    folder = tiny_encoder(tmp_path / "tiny")
    documents = parsed("en")[:2]
    first = dtgrams.Encoder(folder, str(tmp_path / "cache")).transform(documents)
    monkeypatch.setattr(network, "load_network", lambda *arguments: 1 / 0)
    copy = str(shutil.copytree(folder, tmp_path / "copy"))
    again = dtgrams.Encoder(copy, str(tmp_path / "cache")).transform(documents)
    assert [text.states for text in again] == [text.states for text in first]
    assert dtgrams.Encoder(folder).transform(first) == first

    retagged = replace(documents[0], parse=replace(documents[0].parse, upos=["X"] * len(documents[0].parse.words)))
    for name, document in ((f"{folder}:1", documents[0]), (folder, retagged)):
        with pytest.raises(ZeroDivisionError):
            dtgrams.Encoder(name, str(tmp_path / "cache")).transform([document])


@given(parses, st.integers(1, 4), st.randoms())
def test_cutting_and_joining_keep_the_states_with_their_sentences(parse, count, random):
    tokens = np.array([random.randint(0, 3) for _ in range(len(POOLS) * len(parse.sentence_lengths))], dtype=int)
    states = EncoderStates.of("e", tokens, np.arange(3 * len(tokens)).reshape(-1, 3))
    document = dtgrams.Document(" ".join(parse.words), "en", parse=parse, states=states)
    parts = split_evenly(document, count)
    assert join_texts(parts).states == states
    if parse.words:
        parts = [*parts, middle_words(document, 1)]
    assert all(part.states.is_whole(len(part.trees.sentence_lengths)) for part in parts)


def test_what_is_not_an_encoder_gets_an_error_that_names_the_cause(tmp_path):
    def broken(name, change):
        folder = tmp_path / name
        tiny_encoder(folder)
        change(folder)
        return str(folder)

    def deepen(folder):
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 9}))

    (tmp_path / "corpus.csv").write_text("text")
    for name, error, message in (
        (str(tmp_path), SettingsError, "has no encoder: .* put it before --encoder"),
        (str(tmp_path / "corpus.csv"), SettingsError, "is a file"),
        (str(tmp_path / "absent"), SettingsError, "neither a folder nor the name"),
        (tiny_encoder(tmp_path / "tiny") + ":4", DtgramsError, "it has the layers 1 to 3"),
        (broken("cut", lambda folder: (folder / "model.safetensors").write_text("x")), DtgramsError, "could not load"),
        (broken("deeper", deepen), DtgramsError, "lacks some of its weights"),
    ):
        with pytest.raises(error, match=message):
            dtgrams.Encoder(name).transform(parsed("en")[:1])
    with pytest.raises(InputError, match="need parsed documents"):
        dtgrams.Encoder(str(tmp_path / "tiny")).transform(["Not parsed."])


def test_a_report_does_not_show_the_path_of_a_folder(tmp_path):
    assert encoder_label(tiny_encoder(tmp_path / "ann" / "tiny") + ":2") == "tiny:2"
    assert encoder_label(DEFAULT_ENCODER) == DEFAULT_ENCODER
