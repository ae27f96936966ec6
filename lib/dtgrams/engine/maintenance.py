"""Compacting and vacuuming a lake's Delta tables every few days, at the end of a run of all stages.

A lake is the set of tables and files that the pipeline writes. Its ledger, the `runs` table, records maintenance as if
it were a stage named `maintain`, with two fields put to another use. In the latest such record, `started` is the time
from which `maintenance.every_days` is counted, and `basis` is the retention: the number of days for which the tables
keep their old versions.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from dtgrams.engine.freshness import update_basis
from dtgrams.engine.ledger import MAINTENANCE, StageRecord
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Stage
from dtgrams.lake import upkeep
from dtgrams.progress import log


def maintain(run: Run, stages: Sequence[Stage]) -> None:
    """Compact and vacuum the tables if that is due, and apply a change to `maintenance.keep_versions_days`."""
    policy = run.settings.maintenance
    last_record = run.ledger.latest.get(MAINTENANCE)
    time_waited = datetime.now(UTC) - last_record.started if last_record else timedelta()
    is_due = time_waited >= timedelta(days=policy.every_days)
    record = StageRecord(MAINTENANCE, "done" if is_due else "skipped", basis=str(policy.keep_versions_days))
    retention_has_changed = record.basis != _retention_in_force(last_record)

    if not is_due and not retention_has_changed:
        if last_record is None:
            # A lake's first record starts the count of days.
            run.ledger.add(record)
        return

    upkeep.keep_versions(run.store, policy.keep_versions_days)
    if is_due:
        log.info("maintain: compacting and vacuuming")
        upkeep.compact_and_vacuum(run.store, policy.keep_versions_days, policy.keep_spare_days)
    else:
        # A change of retention must not put off the next compaction.
        record.started -= time_waited
    _keep_stages_up_to_date(run, stages)
    run.ledger.add(record)


def _retention_in_force(last_record: StageRecord | None) -> str:
    """Return the present retention in days, as a string like a record's `basis`. Until it is set, it is Delta's."""
    if last_record and last_record.basis:
        return last_record.basis
    return str(upkeep.DELTA_KEEPS_FILES_DAYS)


def _keep_stages_up_to_date(run: Run, stages: Sequence[Stage]) -> None:
    """Record the tables' new versions for each stage, which would otherwise take them for changes and run again."""
    for stage in stages:
        record = run.ledger.latest[stage.name]
        update_basis(run, stage, record)
        if record not in run.ledger.unsaved:
            run.ledger.add(record)
