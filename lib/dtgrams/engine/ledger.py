"""The ledger: a lake's `runs` table, which records what each stage of the pipeline did and what it depended on.

A lake is the set of tables and files that the pipeline writes, and a run is one command that writes to it. A run that
failed or was killed also gets a row for the run as a whole.
"""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from typing import Any

import msgspec
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.lake.files.journal import recorded_runs
from dtgrams.lake.files.state import RunRecord
from dtgrams.lake.migrations.engine_ledger import read_runs_of_any_format
from dtgrams.lake.session import application_id
from dtgrams.lake.store import Store
from dtgrams.lake.tables import BY_NAME

# The `stage` of a row about compacting and vacuuming the tables.
MAINTENANCE = "maintain"
# The `stage` of a row about a whole run.
_WHOLE_RUN = "run"
_RECORDED_PACKAGES = ("dtgrams", "stanza", "scikit-learn")
_SCHEMA = BY_NAME["runs"].schema


@dataclass(frozen=True)
class StageCounts:
    """How many rows a stage wrote, and how many it dropped for each reason."""

    written: int = 0
    dropped: dict[str, int] = field(default_factory=dict)

    @property
    def read(self) -> int:
        return self.written + sum(self.dropped.values())

    def __add__(self, other: "StageCounts") -> "StageCounts":
        return StageCounts(self.written + other.written, dict(Counter(self.dropped) + Counter(other.dropped)))

    def as_json(self) -> dict[str, Any]:
        return {"read": self.read, "written": self.written, "dropped": dict(sorted(self.dropped.items()))}


@dataclass
class StageRecord:
    """What one stage did in one run.

    Attributes:
        stage: The stage's name.
        status: `done`, `skipped` or `failed`.
        counts: The rows that the stage handled in this run.
        totals: The same counts for the lake's whole content, whichever run handled it.
        basis: A hash of all that the stage depended on. The stage is skipped for as long as this stays the same.
        versions: The Delta version of each table that it reads or writes, or None for a table that does not exist.
        models: The name of the parser models or the translation service that did the work, if any.
        started, seconds: When the stage started, and how long it took.
        error: Why it failed.
    """

    stage: str
    status: str
    counts: StageCounts = field(default_factory=StageCounts)
    totals: StageCounts = field(default_factory=StageCounts)
    basis: str = ""
    versions: dict[str, int | None] = field(default_factory=dict)
    models: str = ""
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    seconds: float = 0.0
    error: str | None = None


@dataclass
class _LedgerEnd:
    """All that a run needs to know of the `runs` table. The lake's state has a copy, which is read without Spark.

    Attributes:
        version: The table's Delta version. A copy that has another version than the table is not used.
        latest: The latest record of each stage, by the stage's name.
        last_row_number: The `number` of the table's last row.
        last_failure_id: The id of the latest run that has a row as a failed or killed run.
    """

    version: int | None = None
    latest: dict[str, StageRecord] = field(default_factory=dict)
    last_row_number: int = 0
    last_failure_id: str | None = None


class Ledger:
    """Reads the latest record of each stage from the `runs` table, and appends new records to it.

    Records are saved in batches. If a killed run loses a record, the stage runs again and finds its work already done.

    Attributes:
        latest: The latest record of each stage, saved or not, by the stage's name.
        unsaved: The records that are not yet in the table.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.unsaved: list[StageRecord] = []
        self._end = _read_end(store)
        self.latest = self._end.latest
        self._has_news = False

    def add(self, record: StageRecord) -> None:
        """Make `record` the latest of its stage. It reaches the table with the next `save`."""
        previous = self.latest.get(record.stage)
        is_as_before = previous is not None and (previous.basis, previous.totals) == (record.basis, record.totals)
        if record.status != "skipped" or not is_as_before:
            self._has_news = True
        self.latest[record.stage] = record
        self.unsaved.append(record)

    def summary(self) -> dict[str, Any]:
        """Return the entries `stages`, `totals` and `models` of `dtgrams status --json`."""
        records = {name: record for name, record in self.latest.items() if name != MAINTENANCE}
        return {
            "stages": {
                name: record.counts.as_json() | {"status": record.status, "started": record.started.isoformat()}
                for name, record in records.items()
            },
            "totals": {name: record.totals.as_json() for name, record in records.items()},
            "models": records["parse"].models if "parse" in records else "",
        }

    def all_rows(self) -> DataFrame:
        """Return the table, with a row for each run that has failed or been killed since it was last written."""
        return read_runs_of_any_format(self.store).unionByName(self._numbered_frame(self._unsaved_failure_rows()))

    def save(self, settings: dict[str, Any], run: RunRecord | None) -> None:
        """Append the unsaved records to the table, after a row for each earlier run that failed or was killed.

        If every stage was skipped, the table gets no rows, so that a run with nothing to do needs no Spark.

        Args:
            settings: The settings to store in each record's row.
            run: The run that made the records, or None for a command that is not recorded as a run.
        """
        if not self.unsaved:
            return
        failure_rows = self._unsaved_failure_rows()
        if failure_rows or self._has_news:
            self._append(failure_rows, settings, run)
        self.unsaved = []
        self._has_news = False
        # An error may quote a name, and only the table's errors are erased with an author.
        latest = {name: replace(record, error=None) for name, record in self.latest.items()}
        self.store.update_state(ledger=msgspec.to_builtins(replace(self._end, latest=latest)))

    def _append(self, failure_rows: list[dict[str, Any]], settings: dict[str, Any], run: RunRecord | None) -> None:
        run_columns = {
            "settings": json.dumps(settings),
            "packages": package_versions() | {"spark": self.store.spark.version},
            "run_id": run.id if run else None,
            "application_id": application_id(self.store.spark) if run else None,
        }
        rows = failure_rows + [_row_from_record(record) | run_columns for record in self.unsaved]
        with self.store.sized_for([]):
            self.store.append("runs", self._numbered_frame(rows).coalesce(1))
        self._end.version = self.store.version("runs")
        self._end.last_row_number += len(rows)
        if failure_rows:
            self._end.last_failure_id = failure_rows[-1]["run_id"]

    def _unsaved_failure_rows(self) -> list[dict[str, Any]]:
        """Return a row for each failed or killed run that the table does not have yet.

        A run that was killed, or that failed before Spark had started, could not write to the table. It is known only
        from the list of runs in the lake's files.
        """
        failed_runs = [run for run in recorded_runs(self.store.folder) if run.state in ("failed", "killed")]
        run_ids = [run.id for run in failed_runs]
        if self._end.last_failure_id in run_ids:
            failed_runs = failed_runs[run_ids.index(self._end.last_failure_id) + 1 :]
        return [_row_from_failed_run(run) for run in failed_runs]

    def _numbered_frame(self, rows: list[dict[str, Any]]) -> DataFrame:
        """Return the rows as a DataFrame, numbered on from the table's last row."""
        numbered = (row | {"number": number} for number, row in enumerate(rows, start=self._end.last_row_number + 1))
        return self.store.frame(numbered, _SCHEMA)


@cache
def package_versions() -> dict[str, str]:
    """Return the installed versions of the packages that results depend on."""
    return {name: metadata.version(name) for name in _RECORDED_PACKAGES}


def _read_end(store: Store) -> _LedgerEnd:
    """Return the state's copy if it is of the table's present version, and otherwise query the table."""
    version = store.version("runs")
    if version is None:
        return _LedgerEnd()
    copy = msgspec.convert(store.folder.state().ledger, _LedgerEnd)
    if copy.version == version:
        return copy
    runs = read_runs_of_any_format(store).drop("settings", "packages")
    rows = [row for _, row in runs.groupBy("stage").agg(F.max_by(F.struct("*"), "number")).collect()]
    return _LedgerEnd(
        version,
        latest={row.stage: _record_from_row(row) for row in rows if row.stage != _WHOLE_RUN},
        last_row_number=max((row.number for row in rows), default=0),
        last_failure_id=next((row.run_id for row in rows if row.stage == _WHOLE_RUN), None),
    )


def _record_from_row(row: Any) -> StageRecord:
    return StageRecord(
        stage=row.stage,
        status=row.status,
        counts=StageCounts(row.written, row.dropped),
        totals=StageCounts(**json.loads(row.totals)),
        basis=row.basis,
        versions=row.versions,
        models=row.models,
        started=row.started.astimezone(UTC),
        seconds=row.seconds,
    )


def _row_from_record(record: StageRecord) -> dict[str, Any]:
    return vars(record) | record.counts.as_json() | {"totals": json.dumps(asdict(record.totals))}


def _row_from_failed_run(run: RunRecord) -> dict[str, Any]:
    return {
        "stage": _WHOLE_RUN,
        "status": run.state,
        "started": run.started,
        "seconds": (run.ended - run.started).total_seconds() if run.ended else None,
        "run_id": run.id,
        "application_id": run.application_id,
        "error": run.error,
        # The other columns get empty values, because a program that reads the stages' rows expects no nulls there.
        **StageCounts().as_json(),
        "totals": json.dumps(asdict(StageCounts())),
        "settings": "{}",
        "basis": "",
        "models": "",
        "versions": {},
        "packages": {},
    }
