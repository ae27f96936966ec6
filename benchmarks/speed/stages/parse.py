"""Time dtgrams' tuned use of Stanza against Stanza's own `bulk_process`, and all cores against one.

Loading the models is not counted.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.speed.bench import (
    CORES,
    GIB,
    ROUNDS,
    Bench,
    Comparison,
    compare_rates,
    run_in_new_process,
    run_in_processes,
    timed,
)
from dtgrams.syntax.agreement import agreement
from dtgrams.syntax.models import Models
from dtgrams.trees import Parse

SAMPLE_TEXTS = 40


class TimedParses(NamedTuple):
    seconds: float
    parses: list[Parse]
    peak_bytes: int


def measure(bench: Bench) -> Iterator[Comparison]:
    for language in ("en", "de"):
        texts = sample_texts(bench, language)
        tuned_runs = []
        plain_runs = []
        for _ in range(ROUNDS):
            tuned_runs.append(run_in_new_process(_parse_tuned, language, texts))
            plain_runs.append(run_in_new_process(_parse_plainly, language, texts))
        ours = median(run.seconds for run in tuned_runs)
        theirs = median(run.seconds for run in plain_runs)
        words = sum(len(parse.words) for parse in plain_runs[0].parses)
        share_alike = agreement(tuned_runs[0].parses, plain_runs[0].parses)
        what = f"parse {language}, one core ({share_alike:.2%} the same)"
        yield compare_rates(what, "`bulk_process`", "words", words, ours, theirs)

    # The German sample again, with one copy for each core.
    all_cores = median(_seconds_on_all_cores("de", texts) for _ in range(ROUNDS))
    yield compare_rates(f"parse de, {CORES} cores", "one core", "words", words, all_cores / CORES, ours)
    yield _measure_unpunctuated_text(bench)


def sample_texts(bench: Bench, language: str) -> list[str]:
    """Return texts in one language from all over the corpus."""
    texts = bench.texts_in(language)
    return texts[:: len(texts) // SAMPLE_TEXTS][:SAMPLE_TEXTS]


def peak_memory_bytes() -> int:
    """Return this process's peak resident memory on Linux, and 0 elsewhere.

    `getrusage` would count the peak of the parent process too.
    """
    status = Path("/proc/self/status")
    if not status.exists():
        return 0
    [kibibytes] = re.findall(r"VmHWM:\s+(\d+)", status.read_text())
    return 1024 * int(kibibytes)


def _seconds_on_all_cores(language: str, texts: list[str]) -> float:
    return max(run.seconds for run in run_in_processes(_parse_tuned, [(language, texts)] * CORES))


def _measure_unpunctuated_text(bench: Bench) -> Comparison:
    """Measure a parser's worst case, which is a long text that looks like a single sentence."""
    document = bench.texts[-1]
    words = [word for word in document.text.lower().split() if word.isalpha()]
    text = " ".join(words * 10)[:10_000]
    run = run_in_new_process(_parse_tuned, document.language, [text])
    figures = f"{run.seconds:.1f} s, {run.peak_bytes / GIB:.2f} GiB"
    return Comparison("parse 10,000 characters without punctuation", "", figures)


def _parse_tuned(language: str, texts: list[str]) -> TimedParses:
    from dtgrams.syntax.stanza_parser import StanzaParser

    parser = StanzaParser(Models.named("compact"), language)
    seconds, parses = timed(lambda: list(parser.parse(texts)))
    return TimedParses(seconds, parses, peak_memory_bytes())


def _parse_plainly(language: str, texts: list[str]) -> TimedParses:
    from dtgrams.syntax.stanza_parser import load_pipeline, parse_plainly

    pipeline = load_pipeline(Models.named("compact"), language, device="cpu")
    seconds, parses = timed(lambda: parse_plainly(pipeline, texts))
    return TimedParses(seconds, parses, peak_memory_bytes())
