"""Measure the parser's speed and memory with models of the sizes of Stanza's official ones.

Their weights are random, so that nothing need be downloaded. Loading the models is not counted.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.bench import GIB, ROUNDS, Bench, Comparison, run_in_new_process, timed
from benchmarks.speed.stages.parse import TimedParses, peak_memory_bytes, sample_texts
from dtgrams.corpus.files.conllu import write_conllu
from dtgrams.document import Document
from dtgrams.syntax.agreement import agreement
from dtgrams.syntax.models import FAST_PACKAGE, Models
from dtgrams.syntax.parsing import parse_documents

SAMPLE_TEXTS = 12


def measure(bench: Bench) -> Iterator[Comparison]:
    from benchmarks.random_models import write_site

    texts = sample_texts(bench, "de")[:SAMPLE_TEXTS]
    documents = parse_documents([Document(text, "de") for text in texts], "compact")
    random_models = bench.work / "random-models"
    if not random_models.exists():
        conllu = "".join(line for document in documents[:2] for line in write_conllu(document.trees, "text"))
        write_site(random_models, "de", conllu)
    words = sum(len(document.trees.words) for document in documents)
    chars = sum(len(text) for text in texts)

    folders = {"compact": Models.named("compact").folder, FAST_PACKAGE: random_models, "official": random_models}
    for name, folder in folders.items():
        tuned_runs = []
        plain_runs = []
        for _ in range(ROUNDS):
            tuned_runs.append(run_in_new_process(_parse, name, folder, texts, True))
            plain_runs.append(run_in_new_process(_parse, name, folder, texts, False))
        tuned = _median_run(tuned_runs)
        plain = _median_run(plain_runs)
        speed = f"{words / tuned.seconds:,.0f} words/s ({chars / tuned.seconds:,.0f} characters)"
        yield Comparison(
            what=f"parse de with {name} sizes, one core ({agreement(tuned.parses, plain.parses):.2%} the same)",
            against="plain Stanza",
            ours=f"{speed}, {tuned.peak_bytes / GIB:.2f} GiB",
            theirs=f"{words / plain.seconds:,.0f}",
            ratio=f"{plain.seconds / tuned.seconds:.2f}×",
        )


def _median_run(runs: list[TimedParses]) -> TimedParses:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def _parse(models_name: str, folder: Path, texts: list[str], is_tuned: bool) -> TimedParses:
    from dtgrams.syntax.stanza_parser import StanzaParser

    parser = StanzaParser(Models(models_name, folder), "de")
    seconds, parses = timed(lambda: list(parser.parse(texts, is_tuned)))
    return TimedParses(seconds, parses, peak_memory_bytes())
