"""The tuned parser with networks of lower precision, which dtgrams does not use: see docs/speed.md."""

import warnings
from collections.abc import Iterator

from benchmarks.speed.bench import Bench, Row, on_cores, rates, timed
from benchmarks.speed.parse import sample_of
from dtgrams.syntax.agreement import agreement
from dtgrams.syntax.models import Models
from dtgrams.syntax.trees import Parse


def measure(bench: Bench) -> Iterator[Row]:
    for language in ("en", "de"):
        texts = sample_of(bench, language)
        [(usual, reference)] = on_cores(_parse, [(language, texts, "float32")], 1)
        for kind in ("int8", "bfloat16"):
            [(seconds, parses)] = on_cores(_parse, [(language, texts, kind)], 1)
            what = f"parse {language} in {kind} ({agreement(parses, reference):.2%} the same)"
            yield rates(what, "float32", "words", sum(len(each.words) for each in reference), seconds, usual)


def _parse(share: tuple[str, list[str], str]) -> tuple[float, list[Parse]]:
    """The tagger and the parser are quantised as PyTorch does it, or have their LSTMs in 16 bits."""
    import torch

    from dtgrams.syntax.stanza_parser import StanzaParser

    language, texts, kind = share
    parser, lstm = StanzaParser(Models.named("compact"), language), torch.lstm

    def in_16_bits(inputs: torch.Tensor, states: list, weights: list, *options: object) -> tuple:
        if not isinstance(states, list):
            return lstm(inputs, states, weights, *options)
        found = lstm(inputs.bfloat16(), *([each.bfloat16() for each in own] for own in (states, weights)), *options)
        return tuple(each.float() for each in found)

    if kind == "bfloat16":
        torch.lstm = in_16_bits
    for name in ("pos", "depparse") if kind == "int8" else ():
        network = parser.pipeline.processors[name].trainer.model
        with warnings.catch_warnings(action="ignore"):
            torch.ao.quantization.quantize_dynamic(network, {torch.nn.LSTM, torch.nn.Linear}, inplace=True)
    return timed(lambda: list(parser.parse(texts)))
