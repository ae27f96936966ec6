"""The inputs, Spark session, timers and table rows that the speed benchmarks share.

A lake is the folder of Delta tables that the pipeline builds. Its table `runs` records how long each stage took.
"""

import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from dtgrams.cli.session import spark_session
from dtgrams.config import SparkSettings, load_settings
from dtgrams.corpus.reader import read_corpus
from dtgrams.corpus.synthetic.dump import json_lines, synthetic_text
from dtgrams.document import Document

ROOT = Path(__file__).parents[2]
CORES = os.cpu_count() or 1
# Where dtgrams and its peer take turns, they run this many times each, and the median counts.
ROUNDS = 3
MIB = 2**20
GIB = 2**30

Result = TypeVar("Result")


class Comparison(NamedTuple):
    """A row of the table: what was measured, against which peer, the two figures and their ratio."""

    what: str
    against: str
    ours: str
    theirs: str = ""
    ratio: str = ""


@dataclass
class Bench:
    """The inputs of one run of the benchmarks. Whatever is derived from them is made on first use and then kept.

    Attributes:
        work: The folder for generated inputs and for lakes.
        given_corpus: The user's JSONL corpus in English and German, or None for a synthetic one.
        c10: The folder of the C10 corpus, if the user gave it.
        workbench_corpora: The user's folders of texts for `explore` and `crossval`.
        real_dumps: A folder of real Reddit dumps, if the user gave one.
        spark_conf: Spark's configuration, which must be set before the first use of `spark`.
    """

    work: Path
    given_corpus: str | None
    c10: Path | None
    workbench_corpora: Sequence[Path] = ()
    real_dumps: Path | None = None
    spark_conf: dict[str, str] = field(default_factory=dict)

    def for_another_process(self) -> "Bench":
        """Return a copy without the session and the other cached values, so that it can be pickled."""
        return replace(self)

    def use_local_cluster(self, conf: dict[str, str]) -> None:
        """Prepare for a session whose master, workers and executors are separate processes on this machine."""
        import pyspark

        os.environ["SPARK_HOME"] = str(Path(pyspark.__file__).parent)
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        os.environ.setdefault("SPARK_SCALA_VERSION", "2.13")
        self.spark_conf = conf

    @cached_property
    def spark(self) -> Any:
        # The session keeps running after the block.
        with spark_session(None, SparkSettings(conf=dict(self.spark_conf))) as session:
            return session

    @cached_property
    def corpus(self) -> str:
        """The path of the corpus. The synthetic one has 15 authors, with 20 texts in each language."""
        if self.given_corpus:
            return self.given_corpus
        path = self.work / "texts.jsonl"
        if not path.exists():
            authors = [f"writer_{number}" for number in range(15)]
            rows = (
                {"author": author, "language": language, "text": synthetic_text(author, language, number, 3_200)}
                for author, language, number in product(authors, ("en", "de"), range(20))
            )
            path.write_bytes(json_lines(rows))
        return str(path)

    @cached_property
    def texts(self) -> list[Document]:
        """The corpus's documents, without trees."""
        return read_corpus(self.corpus)

    @cached_property
    def parsed_lake(self) -> Path:
        """A lake of the corpus, built up to the parse stage."""
        self.run_pipeline("parsed", [self.corpus], "parse")
        return self.work / "parsed"

    @cached_property
    def parsed_documents(self) -> list[Document]:
        """The documents of `parsed_lake`, with their trees."""
        from dtgrams import Lake
        from dtgrams.lake.arrow import collect_rows
        from dtgrams.lake.queries.pairs import document_of, with_parses

        lake = Lake(self.spark, str(self.parsed_lake))
        parsed = with_parses(lake.store, lake.read("documents").select("id", "author"))
        return [document_of(row) for row in collect_rows(parsed.orderBy("id"))]

    def texts_in(self, language: str) -> list[str]:
        return [document.text for document in self.texts if document.language == language]

    def write_copies(self, count: int) -> str:
        """Write the corpus `count` times into one file, each time under other authors' names, and return the path."""
        rows = (
            {"author": f"{text.author} {copy}", "language": text.language, "text": text.text}
            for copy in range(count)
            for text in self.texts
        )
        path = self.work / f"texts-{count}.jsonl"
        path.write_bytes(json_lines(rows))
        return str(path)

    def reset_folder(self, name: str, copy_of: Path | None = None) -> str:
        """Delete a folder of `work`, or replace it with a copy of another, and return its name."""
        shutil.rmtree(self.work / name, ignore_errors=True)
        if copy_of:
            shutil.copytree(copy_of, self.work / name)
        return name

    def run_pipeline(self, lake_name: str, inputs: Sequence[str], until: str, *assignments: str) -> dict[str, Any]:
        """Run the pipeline on a lake in `work`, and return the latest row of `runs` for each stage.

        `assignments` are settings in the form of `--set`, such as `evaluate.draws=1`.
        """
        from dtgrams import run_pipeline

        settings = load_settings(None, ["models=compact", *assignments])
        lake = run_pipeline(self.spark, inputs, str(self.work / lake_name), settings, until=until)
        return {row.stage: row for row in lake.read("runs").orderBy("number").collect()}


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    """Call a function, and return the seconds that it took and its result."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def run_in_processes(
    work: Callable[..., Result], argument_tuples: Sequence[tuple[Any, ...]], processes: int = CORES
) -> list[Result]:
    """Call `work` with each tuple of arguments, in a pool of new processes.

    `work` should time itself, so that starting the processes is not counted.
    """
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        futures = [pool.submit(work, *arguments) for arguments in argument_tuples]
        return [future.result() for future in futures]


def run_in_new_process(work: Callable[..., Result], *arguments: Any) -> Result:
    """Call `work` in a new process, which shares no caches, models or Spark session with this one."""
    return run_in_processes(work, [arguments], processes=1)[0]


def run_python(*arguments: object, folder: Path | None = None) -> str:
    """Run Python with these command-line arguments, as `run_program` does."""
    return run_program(sys.executable, *arguments, folder=folder)


def run_program(*command: object, folder: Path | None = None) -> str:
    """Run a program, perhaps in another working folder, and return its standard error. Raise if it fails."""
    finished = subprocess.run([str(part) for part in command], capture_output=True, text=True, cwd=folder)
    assert finished.returncode == 0, finished.stderr
    return finished.stderr


def compare_rates(what: str, against: str, unit: str, amount: float, ours: float, theirs: float) -> Comparison:
    """Return a row of throughputs, given the seconds that each side took for the same amount of work."""
    return Comparison(
        what, against, f"{amount / ours:,.0f} {unit}/s", f"{amount / theirs:,.0f}", f"{theirs / ours:.2f}×"
    )


def compare_times(what: str, against: str, ours: float, theirs: float, decimals: int = 1) -> Comparison:
    """Return a row of the seconds that each side took."""
    return Comparison(
        what, against, f"{ours:.{decimals}f} s", f"{theirs:.{decimals}f} s", f"{ours / theirs:.2f}× as long"
    )
