"""The tuned parser against Stanza's `bulk_process`, and all cores against one. Loading the models is not counted."""

import re
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.speed.bench import CORES, ROUNDS, Bench, Row, on_cores, rates, timed
from dtgrams.syntax.agreement import agreement
from dtgrams.syntax.models import Models
from dtgrams.syntax.trees import Parse

TEXTS = 40


def measure(bench: Bench) -> Iterator[Row]:
    for language in ("en", "de"):
        share = (language, sample_of(bench, language))
        rounds = [(*on_cores(_tuned, [share], 1), *on_cores(_plain, [share], 1)) for _ in range(ROUNDS)]
        ours, theirs = (median(each[0] for each in side) for side in zip(*rounds, strict=True))
        (_, parses, _), (_, reference) = rounds[0]
        words, same = sum(len(each.words) for each in reference), agreement(parses, reference)
        yield rates(f"parse {language}, one core ({same:.2%} the same)", "`bulk_process`", "words", words, ours, theirs)
    together = median(max(each[0] for each in on_cores(_tuned, [share] * CORES)) for _ in range(ROUNDS))
    yield rates(f"parse de, {CORES} cores", "one core", "words", words, together / CORES, ours)
    unpunctuated = " ".join(filter(str.isalpha, bench.texts[-1].text.lower().split() * 10))[:10_000]
    [(seconds, _, peak)] = on_cores(_tuned, [(bench.texts[-1].language, [unpunctuated])], 1)
    yield "parse 10,000 characters without punctuation", "", f"{seconds:.1f} s, {peak / 2**20:.2f} GiB", "", ""


def sample_of(bench: Bench, language: str) -> list[str]:
    own = [each.text for each in bench.texts if each.language == language]
    return own[:: len(own) // TEXTS][:TEXTS]


def _tuned(share: tuple[str, list[str]]) -> tuple[float, list[Parse], int]:
    from dtgrams.syntax.stanza_parser import StanzaParser

    parser = StanzaParser(Models.named("compact"), share[0])
    return *timed(lambda: list(parser.parse(share[1]))), peak_kib()


def _plain(share: tuple[str, list[str]]) -> tuple[float, list[Parse]]:
    from dtgrams.syntax.stanza_parser import load_pipeline, parse_plainly

    pipeline = load_pipeline(Models.named("compact"), share[0], device="cpu")
    return timed(lambda: parse_plainly(pipeline, share[1]))


def peak_kib() -> int:
    """On Linux, and 0 elsewhere. `getrusage` would count the parent's peak too."""
    status = Path("/proc/self/status")
    return int(re.findall(r"VmHWM:\s+(\d+)", status.read_text())[0]) if status.exists() else 0
