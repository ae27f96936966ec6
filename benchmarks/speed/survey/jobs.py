"""Time every command that uses Spark, from start to exit: as a `dtgrams` command, and as a job under spark-submit.

The floor of each starts Spark in the same way, and reads one Delta table.
"""

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pyspark

from benchmarks.speed.bench import ROOT, Bench, Comparison, run_program, timed
from benchmarks.speed.runs.fixed_costs import READ_ONE_TABLE
from benchmarks.speed.survey.inputs import Inputs, compare_sizes, write_inputs

PIPELINE_SETTINGS = [
    "models=compact",
    "features=pq-2-3-upos,char-3",
    "select.min_chars=1000",
    "select.min_documents=2",
    "select.min_authors=5",
    "evaluate.draws=2",
]
_SETTINGS = " ".join(f"--set {assignment}" for assignment in PIPELINE_SETTINGS)
# These run in this order, within the input's folder. AUTHOR stands for the first author. `translate` is not among them,
# because its time is that of a translation model or service that the user supplies.
COMMANDS = (
    f"run dump.jsonl --lake whole {_SETTINGS}",
    f"ingest dump.jsonl --lake lake {_SETTINGS}",
    "select --lake lake",
    "parse --lake lake",
    "count --lake lake",
    "weight --lake lake",
    "evaluate --lake lake",
    "report --lake lake",
    "status --lake lake",
    "export documents --lake lake --out documents.parquet",
    "export parses --lake lake --out parses.conllu",
    "export counts --lake lake --out counts.parquet --feature anc-2-upos",
    "export tfidf --lake lake --out tfidf.parquet --feature pq-2-3-upos",
    "export scores --lake lake --out scores.csv",
    "compare en-de --lake lake --out graphs.parquet",
    "attribute --spark --known known.jsonl --unknown unknown.jsonl --out answers.csv",
    "encode --lake lake --encoder",
    "forget AUTHOR --lake lake",
    "remove dump.jsonl --lake whole",
)
_SPARK_SUBMIT = [
    Path(pyspark.__file__).with_name("bin") / "spark-submit",
    "--properties-file",
    ROOT / "conf/laptop.conf",
]

Launcher = Callable[[list[str]], list[object] | None]


def measure(bench: Bench) -> Iterator[Comparison]:
    os.environ["PYSPARK_PYTHON"] = sys.executable
    # spark-submit finds Spark through the Python that comes first on the path.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    yield from _measure_with(bench, "dtgrams", _as_command, [sys.executable])
    yield from _measure_with(bench, "spark-submit", _as_job, _SPARK_SUBMIT)


def _as_command(arguments: list[str]) -> list[object]:
    return [sys.executable, "-m", "dtgrams", *arguments]


def _as_job(arguments: list[str]) -> list[object] | None:
    """Return the call of spark-submit, or None if the command has no job."""
    job = ROOT / f"jobs/{arguments[0]}_job.py"
    return [*_SPARK_SUBMIT, job, *arguments[1:]] if job.exists() else None


def _measure_with(bench: Bench, label: str, launcher: Launcher, floor_launcher: list) -> Iterator[Comparison]:
    sizes = write_inputs(bench)
    floors: list[float] = []
    for command in COMMANDS:
        program = launcher(shlex.split(command.replace("AUTHOR", shlex.quote(sizes[0].authors[0]))))
        if program is None:
            continue
        ours = [_seconds_to_run(inputs, program) for inputs in sizes]
        if not floors:
            # The first command has made the table.
            floor = [*floor_launcher, READ_ONE_TABLE]
            floors = [_seconds_to_run(inputs, [*floor, inputs.path("whole/sources")]) for inputs in sizes]
        what = f"`{label} {command.removesuffix(_SETTINGS).strip()}`"
        yield compare_sizes(what, "starting Spark and reading a table", ours, floors)


def _seconds_to_run(inputs: Inputs, program: list[object]) -> float:
    seconds, _ = timed(lambda: run_program(*program, folder=inputs.folder))
    return seconds
