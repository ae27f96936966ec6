"""Upgrade a lake that an older release wrote, so that its stages need not compute their results again.

A lake is the set of Delta tables and files that the pipeline writes, and a stage is one step of the pipeline. The
lake's ledger, the `runs` table, has a record of each stage's last run. A record's basis is a hash of all that the stage
depended on, including the Delta versions of its tables. A stage counts as up to date while its basis stays the same.
An upgrade gives tables new versions, so the records have to be updated with them.
"""

from collections.abc import Sequence
from dataclasses import replace

from dtgrams.engine.freshness import update_basis
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Stage
from dtgrams.engine.workers import errors_from_workers
from dtgrams.lake.migrations.engine_ledger import mark_as_migrated
from dtgrams.lake.migrations.engine_upgrade import UpgradeInProgress, upgrading


def migrate(run: Run, pipeline: Sequence[Stage]) -> None:
    """Upgrade the run's lake to the current format. The caller must hold the lake's lock.

    `upgrading` first rewrites the existing tables. If the old format lacked tables that the stages need, each stage's
    `migrate` then fills its own. Last, the ledger is updated.
    """
    with upgrading(run.store) as upgrade, errors_from_workers():
        if upgrade.stages_must_fill_new_tables:
            for stage in pipeline:
                stage.migrate(run)
        for stage in pipeline:
            _carry_over_record(run, stage, upgrade)
        run.save_ledger()


def _carry_over_record(run: Run, stage: Stage, upgrade: UpgradeInProgress) -> None:
    """If only the upgrade has changed the stage's tables since it last ran, mark its record as migrated.

    The new record has the tables' present versions, and a basis with a mark on it. A marked basis equals no computed
    one, so the stage will run once more. But the mark lets later stages use its tables in the meantime. If the tables
    had already changed before the upgrade, the record is left as it is, and the stage stays out of date.
    """
    last_record = run.ledger.latest.get(stage.name)
    if last_record and upgrade.began_at_versions(last_record.versions):
        update_basis(run, stage, last_record)
        run.ledger.add(replace(last_record, basis=mark_as_migrated(last_record.basis)))
