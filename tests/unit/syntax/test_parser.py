"""The tuned parser gives what plain Stanza gives, and so do its decoder and its LSTM kernel."""

import gc
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from stanza.models.common.chuliu_edmonds import chuliu_edmonds_one_root
from torch.nn.utils.rnn import pack_sequence

from dtgrams.corpus.synthetic.dump import synthetic_text
from dtgrams.engine.workers import choose_device
from dtgrams.syntax import parsing
from dtgrams.syntax.models import Models
from dtgrams.syntax.stanza_parser import StanzaParser, load_parser, load_pipeline, parse_plainly
from dtgrams.syntax.tuned.decoding import best_tree
from dtgrams.syntax.tuned.kernels import fast_lstm
from dtgrams.trees import MAX_PARSED_SENTENCE_WORDS
from support import texts

COMPACT = Models.named("compact")
ODD_TEXTS = [
    "😂😂 great😂",
    "x" * 300 + " is long.",
    "Mail a@example.org now!?!?\nOr don't.",
    "He she they saw it them us he she.",
]


def test_the_tuned_parser_agrees_with_stanza_in_all_six_languages(dtgrams):
    result = dtgrams("models", "check", "--models", "compact")
    for line, code in zip(result.out.splitlines(), ("en", "de", "es", "fr", "nl", "pt"), strict=True):
        assert line.startswith(f"{code}: 100.00%")


@pytest.mark.parametrize("one_subject_only", [False, True])
def test_the_tuned_parser_agrees_with_stanza_on_long_and_odd_texts_lemmas_included(one_subject_only):
    sample = [synthetic_text("a", "en", 0, 2_500), *ODD_TEXTS]
    tuned = StanzaParser(COMPACT, "en")
    plain = load_pipeline(COMPACT, "en", device="cpu")
    for pipeline in (tuned.pipeline, plain):
        pipeline.processors["depparse"].config["resolve_head_constraints"] = one_subject_only
    assert list(tuned.parse(sample)) == parse_plainly(plain, sample)


def test_parsing_neither_imports_nor_changes_the_compiler_of_pytorch():
    code = """import sys, torch
from dtgrams.syntax.models import Models
from dtgrams.syntax.stanza_parser import load_parser
method = torch.optim.Optimizer.add_param_group
[parse] = load_parser(Models.named("compact"), "de").parse(["Sie geht zum Haus."])
print(len(parse.words), "torch._dynamo" in sys.modules, torch.optim.Optimizer.add_param_group is method)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["6", "False", "True"]


def test_a_parse_does_not_depend_on_its_batch():
    parser = load_parser(COMPACT, "de")
    sample = [document.text for document in texts("de", [0], length=1_200)]
    assert list(parser.parse(sample)) == [next(parser.parse([text])) for text in sample]


def test_text_without_punctuation_is_cut_into_bounded_sentences():
    [parse] = load_parser(COMPACT, "en").parse(["spam " * 2_000])
    assert len(parse.words) == 2_000
    assert max(parse.sentence_lengths) <= MAX_PARSED_SENTENCE_WORDS
    assert parse.cut_sentences >= 1


@given(st.integers(2, 12), st.integers(0, 10**6))
def test_decoding_finds_stanzas_tree(size, seed):
    scores = np.random.default_rng(seed).normal(size=(size, size))
    assert best_tree(scores)[1:].tolist() == chuliu_edmonds_one_root(scores.copy())[1:].tolist()


def test_a_cached_text_is_not_parsed_again(tmp_path, monkeypatch):
    documents = texts("en", [0])[:1]
    [parsed] = parsing.parse_documents(documents, "compact", str(tmp_path))
    monkeypatch.delattr(StanzaParser, "parse")
    [cached] = parsing.parse_documents(documents, "compact", str(tmp_path))
    assert cached.parse == parsed.parse


@pytest.mark.parametrize(
    ("addresses", "visible", "device"),
    [
        ([], None, "cpu"),
        (["1"], None, "cuda:1"),
        (["3"], "2,3", "cuda:1"),
        (["3"], "3", "cuda:0"),
        (["1"], "GPU-a,GPU-b", "cuda:1"),
    ],
)
def test_a_task_uses_the_gpu_that_spark_gave_it(addresses, visible, device):
    assert choose_device(addresses, visible) == device


@given(st.lists(st.integers(1, 30), min_size=1, max_size=8), st.booleans())
def test_an_lstm_gives_the_same_outputs_for_padded_sequences_as_for_packed_ones(lengths, bidirectional):
    torch.manual_seed(0)
    lstm = torch.nn.LSTM(input_size=3, hidden_size=4, bidirectional=bidirectional)
    state_shape = (2 if bidirectional else 1, len(lengths), 4)
    initial_states = (torch.randn(state_shape), torch.randn(state_shape))
    packed = pack_sequence([torch.randn(length, 3) for length in sorted(lengths, reverse=True)])
    with torch.inference_mode():
        outputs, _ = fast_lstm(lstm, packed, initial_states)
        expected, _ = lstm(packed, initial_states)
    torch.testing.assert_close(outputs.data, expected.data)


def test_the_tuned_parser_leaves_stanzas_networks_as_it_found_them():
    parser = StanzaParser(COMPACT, "de")
    list(parser.parse(["Im Garten schlafen die Katzen."]))
    for processor in ("tokenize", "pos", "depparse"):
        network = parser.pipeline.processors[processor].trainer.model
        replaced_layers = [layer for layer in network.modules() if "forward" in vars(layer)]
        assert replaced_layers == []
    assert gc.isenabled()
