"""The inputs, session and clocks that the speed benchmarks share."""

import multiprocessing
import os
import shutil
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from dtgrams.cli.session import spark_session
from dtgrams.config import SparkSettings, load_settings
from dtgrams.corpus.reader import read_corpus
from dtgrams.corpus.synthetic.dump import json_lines, synthetic_text
from dtgrams.document import Document

CORES = os.cpu_count() or 1
# Where the sides take turns, each is given its median.
ROUNDS = 3
Row = tuple[str, str, str, str, str]


@dataclass
class Bench:
    work: Path
    given_texts: str | None
    c10: Path | None
    corpora: Sequence[Path] = ()
    dumps: Path | None = None
    conf: dict[str, str] = field(default_factory=dict)

    def unstarted(self) -> "Bench":
        """For another process, which starts its own Spark."""
        return replace(self)

    @cached_property
    def spark(self) -> Any:
        with spark_session(None, SparkSettings(conf=dict(self.conf))) as session:
            return session

    @cached_property
    def corpus(self) -> str:
        if self.given_texts:
            return self.given_texts
        drawn = ((f"writer_{a}", language, n) for a in range(15) for language in ("en", "de") for n in range(20))
        rows = (
            {"author": a, "language": language, "text": synthetic_text(a, language, n, 3_200)}
            for a, language, n in drawn
        )
        path = self.work / "texts.jsonl"
        if not path.exists():
            path.write_bytes(json_lines(rows))
        return str(path)

    @cached_property
    def texts(self) -> list[Document]:
        return read_corpus(self.corpus)

    @cached_property
    def parsed_lake(self) -> Path:
        self.run("parsed", [self.corpus], "parse")
        return self.work / "parsed"

    @cached_property
    def documents(self) -> list[Document]:
        from dtgrams import Lake
        from dtgrams.lake.arrow import collect_rows
        from dtgrams.lake.queries.pairs import document_of, with_parses

        lake = Lake(self.spark, str(self.parsed_lake))
        parsed = with_parses(lake.store, lake.read("documents").select("id", "author"))
        rows = collect_rows(parsed.orderBy("id"))
        return [document_of(row) for row in rows]

    def copies(self, count: int) -> str:
        """The corpus that many times, under other authors' names."""
        rows = (
            {"author": f"{text.author} {copy}", "language": text.language, "text": text.text}
            for copy in range(count)
            for text in self.texts
        )
        (path := self.work / f"texts-{count}.jsonl").write_bytes(json_lines(rows))
        return str(path)

    def fresh(self, name: str, copy_of: Path | None = None) -> str:
        shutil.rmtree(self.work / name, ignore_errors=True)
        if copy_of:
            shutil.copytree(copy_of, self.work / name)
        return name

    def run(self, lake: str, inputs: Sequence[str], until: str, *settings: str) -> dict[str, Any]:
        """Gives each stage's row in the ledger, which has its seconds."""
        from dtgrams import run_pipeline

        chosen = load_settings(None, ["models=compact", *settings])
        tables = run_pipeline(self.spark, inputs, str(self.work / lake), chosen, until=until)
        return {row.stage: row for row in tables.read("runs").orderBy("number").collect()}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def on_cores(work: Callable[..., Any], shares: Sequence[Any], cores: int = CORES) -> list[Any]:
    """Run `work` on each share in fresh processes. It should time itself, so that starting them is not counted."""
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(work, shares))


def rates(what: str, against: str, unit: str, amount: float, ours: float, theirs: float) -> Row:
    """From the seconds that each side took for the same amount."""
    return what, against, f"{amount / ours:,.0f} {unit}/s", f"{amount / theirs:,.0f}", f"{theirs / ours:.2f}×"
