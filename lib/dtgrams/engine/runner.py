"""Runs the stages that have work, in order, and keeps the ledger."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from dtgrams.config import Settings
from dtgrams.engine.ledger import Record, package_versions
from dtgrams.engine.progress import duration, log
from dtgrams.engine.run import Run
from dtgrams.engine.settings import describe_changes, storing_if_usable
from dtgrams.engine.stage import Stage
from dtgrams.engine.sync import plan, sync
from dtgrams.engine.workers import errors_from_workers
from dtgrams.errors import DtgramsError
from dtgrams.hashing import digest
from dtgrams.lake import erasure, upkeep
from dtgrams.lake.files.journal import MAX_ERROR_CHARS, describe_error
from dtgrams.lake.migrations.upgrade import migrating

_WORTH_SAVING_SECONDS = 60
# Marks the basis of a stage that was up to date before a migration. Others may build on it, but it runs once more.
_MIGRATED = "migrated "


def run_stages(run: Run, pipeline: Sequence[Stage], names: Sequence[str]) -> None:
    """Run the named stages of a pipeline. The caller must hold the lock.

    What a stage adds to `run.failures`, such as a bad input file, stops nothing and is raised at the end.
    """
    pipeline = _in_use(run, pipeline)
    stages = [stage for stage in pipeline if stage.name in names]
    erasure.require_finished(run.store.folder)
    for stage in stages:
        stage.check(run)
    require_earlier(run, pipeline, names[0])
    for line in describe_changes(run, pipeline):
        log.info(line)
    try:
        with storing_if_usable(run, stages):
            for stage in stages:
                _run_one(run, stage)
                run.finished.append(stage.name)
            if run.dead_end:
                raise DtgramsError(run.dead_end)
        if stages == pipeline:
            _maintain(run, pipeline)
    except BaseException as error:
        # Spark may be gone, and a second failure must not hide the first.
        with suppress(Exception):
            save_ledger(run)
        if isinstance(error, DtgramsError) and run.failures:
            raise DtgramsError("\n".join([*run.failures, str(error)])) from error
        raise
    save_ledger(run)
    if run.failures:
        raise DtgramsError("\n".join(run.failures))


def plan_stages(run: Run, pipeline: Sequence[Stage], names: Sequence[str]) -> list[str]:
    """What `run_stages` would do. Nothing is written."""
    pipeline = _in_use(run, pipeline)
    lines, changing = describe_changes(run, pipeline), set[str]()
    for stage in (stage for stage in pipeline if stage.name in names):
        stage.check(run)
        if waits_for := sorted(changing.intersection(stage.reads)):
            action: str | None = f"do what follows from changes to {' and '.join(waits_for)}"
        else:
            action = None if _is_current(run, stage) else plan(stage, run)
        changing.update(stage.writes if action else ())
        lines.append(f"{stage.name}: " + (f"would {action}" if action else "nothing to do"))
    return lines


def migrate(run: Run, pipeline: Sequence[Stage]) -> None:
    """Bring a lake of an older format to this one. The caller must hold the lock."""
    log.info(f"migrating {run.store.folder.url} to this release's lake format; if this is stopped, it resumes")
    with migrating(run.store) as (from_format, versions), errors_from_workers():
        if from_format == 1:
            for stage in pipeline:
                stage.migrate(run)
        for stage in pipeline:
            last = run.ledger.latest.get(stage.name)
            if last and all(versions.get(table, version) == version for table, version in last.versions.items()):
                _stamp(run, stage, last)
                run.ledger.add(replace(last, basis=_MIGRATED + last.basis))
        save_ledger(run)


def require_earlier(run: Run, pipeline: Sequence[Stage], name: str) -> None:
    """A stage run by itself must not build on tables that are out of date."""
    first, *later = pipeline
    if not run.sources and not run.tables and not run.store.exists(first.writes[0]):
        raise DtgramsError("the lake has no comments yet: give `dtgrams run` or `dtgrams ingest` some input")
    names = [stage.name for stage in later]
    for stage in _in_use(run, later[: names.index(name)] if name in names else []):
        if not _is_current(run, stage, or_migrated=True):
            raise DtgramsError(f"{stage.name} has work left under these settings: run `dtgrams {stage.name}` first")


def save_ledger(run: Run) -> None:
    run.ledger.save(run.recorded_settings(), run.journal.record if run.journal else None)


def note_stages(run: Run) -> None:
    """Put what each stage last did where `status` finds it, also while the run goes on or after it is killed."""
    if summary := run.store.folder.state().summary:
        run.store.update_state(summary=summary | run.ledger.summary())


def _is_current(run: Run, stage: Stage, or_migrated: bool = False) -> bool:
    last, now = run.ledger.latest.get(stage.name), Record(stage.name, "")
    _stamp(run, stage, now)
    return (
        last is not None and last.status != "failed" and last.basis in (now.basis, _MIGRATED * or_migrated + now.basis)
    )


def _in_use(run: Run, stages: Sequence[Stage]) -> list[Stage]:
    def is_asked_for(stage: Stage) -> bool:
        is_set = run.settings.named(stage.settings) != Settings().named(stage.settings)
        return is_set or any(map(run.store.exists, stage.writes))

    return [stage for stage in stages if not stage.optional or is_asked_for(stage)]


def _run_one(run: Run, stage: Stage) -> None:
    last = run.ledger.latest.get(stage.name)
    record, began, faults = Record(stage.name, "failed"), time.monotonic(), (len(run.failures), run.dead_end)
    if last:
        record.totals, record.models = last.totals, last.models
    try:
        if _is_current(run, stage):
            record.status = "skipped"
        else:
            with errors_from_workers():
                record.counts, record.totals = sync(stage, run)
            record.models = stage.tool(run)
            record.status = "done" if (len(run.failures), run.dead_end) == faults else "failed"
            if record.status == "failed":
                record.error = "\n".join(run.failures[faults[0] :] or [str(run.dead_end)])[:MAX_ERROR_CHARS]
        _stamp(run, stage, record)
    except BaseException as error:
        record.error = describe_error(error)
        raise
    finally:
        record.seconds = time.monotonic() - began
        run.ledger.add(record)
    note_stages(run)
    log.info(f"{stage.name}: {_summary(record)}")
    if record.seconds > _WORTH_SAVING_SECONDS:
        save_ledger(run)


def _summary(record: Record) -> str:
    if record.status == "skipped":
        return "nothing new"
    dropped = ", ".join(f"{reason} {rows:,}" for reason, rows in sorted(record.counts.dropped.items()))
    counts = f"read {record.counts.read:,}, wrote {record.counts.written:,}"
    return f"{counts}{f', dropped {dropped}' if dropped else ''} ({duration(record.seconds)})"


def _stamp(run: Run, stage: Stage, record: Record) -> None:
    record.versions = {table: run.store.version(table) for table in (*stage.reads, *stage.writes)}
    record.basis = digest(run.settings.named(stage.settings), stage.stamp(run), record.versions, package_versions())


def _maintain(run: Run, stages: Sequence[Stage]) -> None:
    """Compact and vacuum when the policy's time has come. The first run starts the clock."""
    policy, last = run.settings.maintenance, run.ledger.latest.get("maintain")
    waited = datetime.now(UTC) - last.started if last else timedelta()
    is_due = waited >= timedelta(days=policy.every_days)
    # The record's basis is the retention that the tables were last given.
    given = last.basis if last and last.basis else str(upkeep.DELTA_KEEPS_FILES_DAYS)
    record = Record("maintain", "done" if is_due else "skipped", basis=str(policy.keep_versions_days))
    if is_due or given != record.basis:
        upkeep.keep_versions(run.store, policy.keep_versions_days)
        if is_due:
            log.info("maintain: compacting and vacuuming")
            upkeep.compact_and_vacuum(run.store, policy.keep_versions_days, policy.keep_spare_days)
        else:
            record.started -= waited
        # Versions have moved on without any row changing, which is no reason to run again.
        for stage in stages:
            latest = run.ledger.latest[stage.name]
            _stamp(run, stage, latest)
            if latest not in run.ledger.unsaved:
                run.ledger.add(latest)
    elif last:
        return
    run.ledger.add(record)
