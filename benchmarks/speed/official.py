"""Speed and memory with models of the official sizes, on random weights. Loading the models is not counted."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.bench import Bench, Row, on_cores, timed
from benchmarks.speed.parse import peak_kib, sample_of
from dtgrams.document import Document
from dtgrams.syntax.conllu import write_conllu
from dtgrams.syntax.models import FAST_PACKAGE, Models
from dtgrams.syntax.parsing import parse_documents

TEXTS = 12


def measure(bench: Bench) -> Iterator[Row]:
    from benchmarks.random_models import write_site

    texts, site = sample_of(bench, "de")[:TEXTS], bench.work / "random-models"
    parsed = parse_documents([Document(text, "de") for text in texts], "compact")
    if not site.exists():
        write_site(site, "de", "".join(line for text in parsed[:2] for line in write_conllu(text.trees, "text")))
    words, chars = sum(len(text.trees.words) for text in parsed), sum(map(len, texts))
    for name, folder in (("compact", Models.named("compact").folder), (FAST_PACKAGE, site), ("official", site)):
        [(ours, peak)], [(plain, _)] = (on_cores(_parse, [(name, folder, texts, tuned)], 1) for tuned in (True, False))
        speed = f"{words / ours:,.0f} words/s ({chars / ours:,.0f} characters), {peak / 2**20:.2f} GiB"
        yield (
            f"parse de with {name} sizes, one core",
            "plain Stanza",
            speed,
            f"{words / plain:,.0f}",
            f"{plain / ours:.2f}×",
        )


def _parse(job: tuple[str, Path, list[str], bool]) -> tuple[float, int]:
    from dtgrams.syntax.stanza_parser import StanzaParser

    name, folder, texts, tuned = job
    parser = StanzaParser(Models(name, folder), "de")
    return timed(lambda: list(parser.parse(texts, tuned)))[0], peak_kib()
