"""The stages' part in upgrading a lake of an older format. `lake/migrations` knows the formats themselves.

A lake is the set of tables and files that the pipeline writes. Its ledger, the `runs` table, has a record of each
stage's last run. A record's basis is a hash of all that the stage depended on, including the versions of its tables.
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
    """Bring a lake of an older format to today's. The caller must hold the lake's lock."""
    with upgrading(run.store) as upgrade, errors_from_workers():
        if upgrade.stages_must_fill_new_tables:
            for stage in pipeline:
                stage.migrate(run)
        for stage in pipeline:
            _carry_over_record(run, stage, upgrade)
        run.save_ledger()


def _carry_over_record(run: Run, stage: Stage, upgrade: UpgradeInProgress) -> None:
    """If only the upgrade has changed the stage's tables since it last ran, mark its record as migrated.

    The stage will then run once more, but later stages may use its tables in the meantime.
    """
    last_record = run.ledger.latest.get(stage.name)
    if last_record and upgrade.began_at_versions(last_record.versions):
        update_basis(run, stage, last_record)
        run.ledger.add(replace(last_record, basis=mark_as_migrated(last_record.basis)))
