"""Runs the stages that have work, in order, and keeps the ledger."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from dtgrams.config import Settings
from dtgrams.corpus.files import find_sources
from dtgrams.engine.ledger import Record, package_versions
from dtgrams.engine.progress import duration, log
from dtgrams.engine.run import Outcome, Run
from dtgrams.errors import DtgramsError
from dtgrams.hashing import digest
from dtgrams.lake import upkeep
from dtgrams.lake.lock import Lock
from dtgrams.lake.schemas import TABLES
from dtgrams.lake.tables import Lake
from dtgrams.stages import STAGE_NAMES, count, evaluate, ingest, parse, report, select, translate, weight
from dtgrams.stages.grid import fits_per_pair

_WORTH_SAVING_SECONDS = 60
_LARGE_GRID = 1_000
_OUR_ERROR = re.compile(r"^dtgrams\.errors\.\w+: (.*)", re.MULTILINE)


@dataclass(frozen=True)
class Stage:
    """A stage is skipped while its tables' versions and what it `depends_on` are as its last run left them."""

    name: str
    work: Callable[[Run], Outcome]
    depends_on: Callable[[Run], object]
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    plan: Callable[[Run], str | None] = lambda run: "run"


_STUDIED = ("documents", "translations")
STAGES = (
    Stage("ingest", ingest.ingest, ingest.depends_on, (), ("sources", "comments"), ingest.plan),
    Stage("select", select.select, select.depends_on, ("comments",), ("documents",)),
    Stage("translate", translate.translate, translate.depends_on, ("documents",), ("translations",)),
    Stage("parse", parse.parse, parse.depends_on, _STUDIED, ("parses",), parse.plan),
    Stage("count", count.count, count.depends_on, (*_STUDIED, "parses"), ("gram_counts",)),
    Stage("weight", weight.weight, weight.depends_on, (*_STUDIED, "gram_counts"), ("idf", "tfidf")),
    Stage(
        "evaluate",
        evaluate.evaluate,
        evaluate.depends_on,
        (*_STUDIED, "parses", "tfidf"),
        ("predictions", "scores"),
        evaluate.plan,
    ),
    Stage("report", report.report, report.depends_on, report.READS, ()),
)


def run_pipeline(
    spark: SparkSession,
    inputs: Sequence[str],
    lake: str,
    settings: Settings | None = None,
    folder: str | None = None,
    until: str = "report",
) -> Lake:
    """`dtgrams run` on a session that you have. With `folder`, `lake` is `catalog.schema`."""
    sources, tables = find_sources([inputs] if isinstance(inputs, str) else inputs), Lake(spark, lake, folder)
    with Lock(tables.folder) as lock:
        run = Run(Lake(spark, lake, folder, lock.check), settings or Settings(), sources)
        run_stages(run, STAGE_NAMES[: STAGE_NAMES.index(until) + 1])
    return tables


def run_stages(run: Run, names: Sequence[str]) -> None:
    """Call this with the lake held. A bad input file stops nothing, and is raised at the end."""
    if "evaluate" in names:
        evaluate.check_extras(run)
        if (fits := fits_per_pair(run.settings)) >= _LARGE_GRID:
            log.info(f"the grid has {fits:,} fits for each pair")
    require_earlier(run, names[0])
    try:
        for stage in _stages(run, names):
            _run_one(run, stage)
            run.finished.append(stage.name)
        if tuple(names) == STAGE_NAMES:
            _maintain(run)
    except BaseException as error:
        # Spark may be gone, and a second failure must not hide the first.
        with suppress(Exception):
            _save(run)
        if isinstance(error, DtgramsError) and run.failures:
            raise DtgramsError("\n".join([*run.failures, str(error)])) from error
        raise
    _save(run)
    if run.failures:
        raise DtgramsError("\n".join(run.failures))


def plan_stages(run: Run, names: Sequence[str]) -> list[str]:
    """What `run_stages` would do. Nothing is written."""
    lines, changing = [], set[str]()
    for stage in _stages(run, names):
        if waits_for := sorted(changing.intersection(stage.reads)):
            action: str | None = f"do what follows from changes to {' and '.join(waits_for)}"
            if stage.name == "evaluate":
                action = f"{action}: at most {fits_per_pair(run.settings):,} fits for each pair"
        else:
            action = None if _is_current(run, stage) else stage.plan(run)
        changing.update(stage.writes if action else ())
        lines.append(f"{stage.name}: " + (f"would {action}" if action else "nothing to do"))
    return lines


def _stages(run: Run, names: Sequence[str]) -> list[Stage]:
    """A lake that has never had translations needn't hear of that stage."""
    translates = run.settings.translate.directions or run.lake.exists("translations")
    return [stage for stage in STAGES if stage.name in names and (translates or stage.name != "translate")]


def _run_one(run: Run, stage: Stage) -> None:
    last = run.ledger.latest.get(stage.name)
    record, began, failures = Record(stage.name, "failed"), time.monotonic(), len(run.failures)
    if last:
        record.totals, record.models = last.totals, last.models
    try:
        if _is_current(run, stage):
            record.status = "skipped"
        else:
            with _errors_from_workers():
                record.counts, record.totals, record.models = stage.work(run)
            record.status = "done" if len(run.failures) == failures else "failed"
        _stamp(run, stage, record)
    finally:
        record.seconds = time.monotonic() - began
        run.ledger.add(record)
    log.info(f"{stage.name}: {_summary(record)}")
    if record.seconds > _WORTH_SAVING_SECONDS:
        _save(run)


def _summary(record: Record) -> str:
    if record.status == "skipped":
        return "nothing new"
    dropped = ", ".join(f"{reason} {rows:,}" for reason, rows in sorted(record.counts.dropped.items()))
    counts = f"read {record.counts.read:,}, wrote {record.counts.written:,}"
    return f"{counts}{f', dropped {dropped}' if dropped else ''} ({duration(record.seconds)})"


def _stamp(run: Run, stage: Stage, record: Record) -> None:
    record.versions = {table: run.lake.version(table) for table in (*stage.reads, *stage.writes)}
    record.basis = digest(stage.depends_on(run), record.versions, package_versions())


def _is_current(run: Run, stage: Stage) -> bool:
    last, now = run.ledger.latest.get(stage.name), Record(stage.name, "")
    _stamp(run, stage, now)
    return last is not None and last.status != "failed" and last.basis == now.basis


def require_earlier(run: Run, name: str) -> None:
    """A stage run by itself must not build on tables that are out of date."""
    if not run.sources and not run.lake.exists("comments"):
        raise DtgramsError("the lake has no comments yet: give `dtgrams run` or `dtgrams ingest` some input")
    for stage in _stages(run, STAGE_NAMES[1 : STAGE_NAMES.index(name)]):
        if not _is_current(run, stage):
            raise DtgramsError(f"{stage.name} has work left under these settings: run `dtgrams {stage.name}` first")


def _maintain(run: Run) -> None:
    """Compact and vacuum when the policy's time has come. The first run starts the clock."""
    policy, last = run.settings.maintenance, run.ledger.latest.get("maintain")
    if last and datetime.now(UTC) - last.started < timedelta(days=policy.every_days):
        return
    record = Record("maintain", "done" if last or not policy.every_days else "skipped")
    if record.status == "done":
        log.info("maintain: compacting and vacuuming")
        upkeep.maintain(run.lake, policy.keep_versions_days, policy.keep_spare_days)
        record.versions = {table: run.lake.version(table) for table in TABLES}
        # Versions have moved on without any row changing, which is no reason to run again.
        for stage in _stages(run, STAGE_NAMES):
            latest = run.ledger.latest[stage.name]
            _stamp(run, stage, latest)
            if latest not in run.ledger.unsaved:
                run.ledger.add(latest)
    run.ledger.add(record)


def _save(run: Run) -> None:
    run.lake.before_write()
    if any(record.status != "failed" for record in run.ledger.unsaved):
        run.lake.folder.write_json("settings.json", run.settings.public())
    run.ledger.save(run.recorded_settings())


@contextmanager
def _errors_from_workers() -> Iterator[None]:
    """Spark wraps a worker's error in pages of stack traces; ours have all they need in their message."""
    try:
        yield
    except PySparkException as error:
        if found := _OUR_ERROR.search(str(error)):
            raise DtgramsError(found[1]) from error
        raise
