"""Deciding whether a stage of the pipeline is up to date, so that it can be skipped.

Each run of a stage leaves a record in the ledger, which is the `runs` table. The record's basis is a hash of all that
the stage depended on: its settings, the versions of its tables, its `stamp` (anything else, such as the state of input
files), and the versions of the Python packages. A stage is up to date if its last run did not fail, and that hash is
still the same.
"""

from dtgrams.engine.ledger import StageRecord, package_versions
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Stage
from dtgrams.hashing import digest
from dtgrams.lake.migrations.engine_ledger import mark_as_migrated


def is_up_to_date(run: Run, stage: Stage, accept_migrated: bool = False) -> bool:
    """Return whether the stage has nothing to do.

    With `accept_migrated`, a stage also counts if it was up to date when the lake (the pipeline's set of tables and
    files) was migrated from an older format, and has not run since.
    """
    last_record = run.ledger.latest.get(stage.name)
    basis = _basis(run, stage, _table_versions(run, stage))
    if last_record is None or last_record.status == "failed":
        return False
    if accept_migrated and last_record.basis == mark_as_migrated(basis):
        return True
    return last_record.basis == basis


def update_basis(run: Run, stage: Stage, record: StageRecord) -> None:
    """Set the record's table versions and basis to their present values."""
    record.versions = _table_versions(run, stage)
    record.basis = _basis(run, stage, record.versions)


def _table_versions(run: Run, stage: Stage) -> dict[str, int | None]:
    return {table: run.store.version(table) for table in (*stage.reads, *stage.writes)}


def _basis(run: Run, stage: Stage, table_versions: dict[str, int | None]) -> str:
    return digest(run.settings.values_of(stage.settings), stage.stamp(run), table_versions, package_versions())
