"""Running the pipeline's stages in order, and skipping those that are up to date.

A lake is the set of tables and files that the pipeline writes. Its ledger is the `runs` table, which gets a record of
each stage in each run. Below, `pipeline` is all stages in order, and `names` are the stages that a command asks for.
"""

import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress

from dtgrams.config import Settings
from dtgrams.engine.freshness import is_up_to_date, update_basis
from dtgrams.engine.ledger import StageRecord
from dtgrams.engine.maintenance import maintain
from dtgrams.engine.run import Run
from dtgrams.engine.setting_changes import describe_changes, storing_settings_on_success
from dtgrams.engine.stage import Stage
from dtgrams.engine.sync import plan, sync
from dtgrams.engine.workers import errors_from_workers
from dtgrams.errors import DtgramsError
from dtgrams.lake import erasure
from dtgrams.lake.files.journal import MAX_ERROR_CHARS, describe_error
from dtgrams.progress import format_duration, log

# Saving the ledger costs a Delta commit, so during a run it is saved only after a stage that took longer than this.
_MIN_STAGE_SECONDS_TO_SAVE_LEDGER = 60


def run_stages(run: Run, pipeline: Sequence[Stage], names: Sequence[str]) -> None:
    """Run the named stages. The caller must hold the lake's lock.

    A fault that a stage adds to `run.failures`, such as a broken input file, stops nothing and is raised at the end.
    """
    enabled_stages = _enabled_stages(run, pipeline)
    stages = [stage for stage in enabled_stages if stage.name in names]
    # An interrupted `dtgrams forget`, which erases an author, leaves tables that disagree with one another.
    erasure.require_finished(run.store.folder)
    for stage in stages:
        stage.check(run)
    require_earlier_stages_done(run, enabled_stages, names[0])
    for line in describe_changes(run, enabled_stages):
        log.info(line)
    if not all(is_up_to_date(run, stage) for stage in stages):
        # If Spark cannot start or cannot reach the lake, that is no fault of a stage or of its settings.
        run.store.require_reachable()
    try:
        with storing_settings_on_success(run, stages):
            for stage in stages:
                _run_and_record(run, stage)
                run.finished.append(stage.name)
            if run.no_results_reason:
                raise DtgramsError(run.no_results_reason)
        # Only a run of all stages compacts and vacuums the tables.
        if stages == enabled_stages:
            maintain(run, stages)
    except BaseException as error:
        # Spark may be gone, and a second failure must not hide the first.
        with suppress(Exception):
            run.save_ledger()
        if isinstance(error, DtgramsError) and run.failures:
            raise DtgramsError("\n".join([*run.failures, str(error)])) from error
        raise
    run.save_ledger()
    if run.failures:
        raise DtgramsError("\n".join(run.failures))


def plan_stages(run: Run, pipeline: Sequence[Stage], names: Sequence[str]) -> list[str]:
    """Return lines that say what `run_stages` would do. Nothing is written."""
    enabled_stages = _enabled_stages(run, pipeline)
    lines = describe_changes(run, enabled_stages)
    changing_tables: set[str] = set()
    for stage in enabled_stages:
        if stage.name not in names:
            continue
        stage.check(run)
        action = _planned_action(run, stage, changing_tables)
        if action:
            changing_tables.update(stage.writes)
            lines.append(f"{stage.name}: would {action}")
        else:
            lines.append(f"{stage.name}: nothing to do")
    return lines


def require_earlier_stages_done(run: Run, pipeline: Sequence[Stage], name: str) -> None:
    """Raise if the lake has no input, or if the named stage would build on tables that are out of date.

    The first stage, ingest, is not checked, because whether it is up to date depends on the input files that a command
    is given.
    """
    ingest, *later_stages = pipeline
    if not run.sources and not run.tables and not run.store.exists(ingest.writes[0]):
        raise DtgramsError("the lake has no comments yet: give `dtgrams run` or `dtgrams ingest` some input")
    later_names = [stage.name for stage in later_stages]
    if name not in later_names:
        return
    earlier_stages = later_stages[: later_names.index(name)]
    for stage in _enabled_stages(run, earlier_stages):
        if not is_up_to_date(run, stage, accept_migrated=True):
            raise DtgramsError(f"{stage.name} has work left under these settings: run `dtgrams {stage.name}` first")


def _enabled_stages(run: Run, stages: Sequence[Stage]) -> list[Stage]:
    """Return the stages, without the optional ones that have default settings and have never written a table."""
    enabled = []
    for stage in stages:
        if stage.optional:
            has_default_settings = run.settings.values_of(stage.settings) == Settings().values_of(stage.settings)
            if has_default_settings and not any(run.store.exists(table) for table in stage.writes):
                continue
        enabled.append(stage)
    return enabled


def _planned_action(run: Run, stage: Stage, changing_tables: set[str]) -> str | None:
    """Return what the stage would do after earlier stages have changed `changing_tables`, or None for nothing."""
    changing_inputs = sorted(changing_tables.intersection(stage.reads))
    if changing_inputs:
        return f"do what follows from changes to {' and '.join(changing_inputs)}"
    if is_up_to_date(run, stage):
        return None
    return plan(stage, run)


def _run_and_record(run: Run, stage: Stage) -> None:
    """Run one stage unless it is up to date, and add a record to the ledger even if it raises."""
    last_record = run.ledger.latest.get(stage.name)
    record = StageRecord(stage.name, status="failed")
    start_time = time.monotonic()
    if last_record:
        record.totals = last_record.totals
        record.models = last_record.models
    try:
        if is_up_to_date(run, stage):
            record.status = "skipped"
        else:
            _do_work(run, stage, record)
        # This stores a hash of what the stage depended on, by which the next run can tell whether to skip it.
        update_basis(run, stage, record)
    except BaseException as error:
        record.error = describe_error(error)
        raise
    finally:
        record.seconds = time.monotonic() - start_time
        run.ledger.add(record)
    _update_status_summary(run)
    log.info(f"{stage.name}: {_describe_record(record)}")
    if record.seconds > _MIN_STAGE_SECONDS_TO_SAVE_LEDGER:
        run.save_ledger()


def _do_work(run: Run, stage: Stage, record: StageRecord) -> None:
    """Bring the stage's tables up to date, and fill in the record.

    The status is `failed` if the stage added to `run.failures` or set `run.no_results_reason`.
    """
    failures_before = len(run.failures)
    dead_end_before = run.no_results_reason
    # A stage that reads no table has its input from elsewhere, so the size of its tables says nothing about its work.
    sizing = run.store.sized_for([*stage.reads, *stage.writes]) if stage.reads else nullcontext()
    with errors_from_workers(), sizing:
        record.counts, record.totals = sync(stage, run)
    record.models = stage.tool(run)
    if len(run.failures) == failures_before and run.no_results_reason == dead_end_before:
        record.status = "done"
    else:
        record.status = "failed"
        messages = run.failures[failures_before:] or [str(run.no_results_reason)]
        record.error = "\n".join(messages)[:MAX_ERROR_CHARS]


def _update_status_summary(run: Run) -> None:
    """Update the summary that `dtgrams status` shows, so that it is right even during a run or after a killed one.

    A lake that has no summary yet is left alone. It gets a whole one at the end of the run.
    """
    summary = run.store.folder.state().summary
    if summary:
        run.store.update_state(summary=summary | run.ledger.summary())


def _describe_record(record: StageRecord) -> str:
    if record.status == "skipped":
        return "nothing new"
    text = f"read {record.counts.read:,}, wrote {record.counts.written:,}"
    if record.counts.dropped:
        reasons = (f"{reason} {rows:,}" for reason, rows in sorted(record.counts.dropped.items()))
        text += f", dropped {', '.join(reasons)}"
    return f"{text} ({format_duration(record.seconds)})"
