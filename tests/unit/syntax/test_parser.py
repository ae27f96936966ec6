import gc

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
from dtgrams.syntax.agreement import agreement
from dtgrams.syntax.models import Models
from dtgrams.syntax.stanza_parser import LONGEST_SENTENCE, StanzaParser, load_parser, load_pipeline, parse_plainly
from dtgrams.syntax.trees import Parse
from dtgrams.syntax.tuned.decoding import best_tree
from dtgrams.syntax.tuned.kernels import run_padded
from support import texts, tree

COMPACT = Models.named("compact")
ODD = [
    "😂😂 great😂",
    "x" * 300 + " is long.",
    "Mail a@example.org now!?!?\nOr don't.",
    "He she they saw it them us he she.",
]


def test_the_tuned_parser_agrees_with_stanza_in_all_six_languages(dtgrams):
    result = dtgrams("models", "check", "--models", "compact")
    assert [line[:11] for line in result.out.splitlines()] == [
        f"{code}: 100.00%" for code in ("en", "de", "es", "fr", "nl", "pt")
    ]


@pytest.mark.parametrize("one_subject_only", [False, True])
def test_it_agrees_on_long_and_odd_texts_lemmas_included(one_subject_only):
    sample = [synthetic_text("a", "en", 0, 2_500), *ODD]
    ours, plain = StanzaParser(COMPACT, "en"), load_pipeline(COMPACT, "en", device="cpu")
    for pipeline in (ours.pipeline, plain):
        pipeline.processors["depparse"].config["resolve_head_constraints"] = one_subject_only
    assert list(ours.parse(sample)) == parse_plainly(plain, sample)


def test_agreement_notices_one_other_head():
    ours, theirs = ([Parse.of([tree("a/X/0/root", "b/X/1/dep", f"c/X/{head}/dep", "d/X/1/dep")])] for head in (1, 2))
    assert agreement(ours, theirs) == 0.75
    assert agreement([Parse.of([tree("x/X/0/root"), *ours[0].sentences()])], ours) == 1
    assert agreement([Parse.of([tree("ab/X/0/root", "c/X/1/dep", "d/X/1/dep")])], ours) == 0


def test_a_parse_does_not_depend_on_its_batch():
    parser, sample = load_parser(COMPACT, "de"), [each.text for each in texts("de", [0], length=1_200)]
    assert list(parser.parse(sample)) == [next(parser.parse([text])) for text in sample]


def test_text_without_punctuation_is_cut_into_bounded_sentences():
    [parse] = load_parser(COMPACT, "en").parse(["spam " * 2_000])
    assert len(parse.words) == 2_000
    assert max(parse.sentence_lengths) <= LONGEST_SENTENCE
    assert parse.cut_sentences >= 1


@given(st.integers(2, 12), st.integers(0, 10**6))
def test_decoding_finds_stanzas_tree(size, seed):
    scores = np.random.default_rng(seed).normal(size=(size, size))
    assert best_tree(scores)[1:].tolist() == chuliu_edmonds_one_root(scores.copy())[1:].tolist()


def test_a_cached_text_is_not_parsed_again(tmp_path, monkeypatch):
    first = parsing.parse_documents(texts("en", [0])[:1], "compact", str(tmp_path))
    monkeypatch.delattr(StanzaParser, "parse")
    assert parsing.parse_documents(texts("en", [0])[:1], "compact", str(tmp_path))[0].parse == first[0].parse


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
def test_an_lstm_gives_the_same_states_for_padded_sequences_as_for_packed_ones(lengths, both_ways):
    torch.manual_seed(0)
    lstm, first = torch.nn.LSTM(3, 4, bidirectional=both_ways), tuple(torch.randn(2, 1 + both_ways, len(lengths), 4))
    packed = pack_sequence([torch.randn(length, 3) for length in sorted(lengths, reverse=True)])
    with torch.inference_mode():
        torch.testing.assert_close(run_padded(lstm, packed, first)[0].data, lstm(packed, first)[0].data)


def test_the_tuned_parser_leaves_stanzas_networks_as_it_found_them():
    parser = StanzaParser(COMPACT, "de")
    list(parser.parse(["Im Garten schlafen die Katzen."]))
    networks = (parser.pipeline.processors[name].trainer.model for name in ("tokenize", "pos", "depparse"))
    assert not [layer for network in networks for layer in network.modules() if "forward" in vars(layer)]
    assert gc.isenabled()
