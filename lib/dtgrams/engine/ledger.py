"""The `runs` table: what each stage did, and on what basis. A run that ends badly also gets a row of its own."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.lake.files.journal import recorded_runs
from dtgrams.lake.files.state import RunRecord
from dtgrams.lake.store import Store
from dtgrams.lake.tables import BY_NAME

_PACKAGES = ("dtgrams", "stanza", "scikit-learn")
_SCHEMA = BY_NAME["runs"].schema
# The `stage` of a row about a whole run.
_WHOLE_RUN = "run"


@dataclass(frozen=True)
class Counts:
    written: int = 0
    dropped: dict[str, int] = field(default_factory=dict)

    @property
    def read(self) -> int:
        return self.written + sum(self.dropped.values())

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.written + other.written, dict(Counter(self.dropped) + Counter(other.dropped)))

    def as_json(self) -> dict[str, Any]:
        return {"read": self.read, "written": self.written, "dropped": dict(sorted(self.dropped.items()))}


@dataclass
class Record:
    """`counts` is this run's work and `totals` all that the lake holds. `basis` digests what the stage depended on."""

    stage: str
    status: str
    counts: Counts = field(default_factory=Counts)
    totals: Counts = field(default_factory=Counts)
    basis: str = ""
    versions: dict[str, int | None] = field(default_factory=dict)
    models: str = ""
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    seconds: float = 0.0
    error: str | None = None


class Ledger:
    """Records are saved in batches. One that is lost costs only a second look at work that is already done."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.unsaved: list[Record] = []
        rows = []
        if store.exists("runs"):
            runs = _stored_rows(store).drop("settings", "packages")
            rows = [row[1] for row in runs.groupBy("stage").agg(F.max_by(F.struct("*"), "number")).collect()]
        self._number = max((row.number for row in rows), default=0)
        self._last_bad_run = next((row.run_id for row in rows if row.stage == _WHOLE_RUN), None)
        self.latest = {row.stage: _record(row) for row in rows if row.stage != _WHOLE_RUN}

    def add(self, record: Record) -> None:
        self.latest[record.stage] = record
        self.unsaved.append(record)

    def summary(self) -> dict[str, Any]:
        """The ledger's part of `status --json`."""
        stages = {name: record for name, record in self.latest.items() if name != "maintain"}
        return {
            "stages": {
                name: record.counts.as_json() | {"status": record.status, "started": record.started.isoformat()}
                for name, record in stages.items()
            },
            "totals": {name: record.totals.as_json() for name, record in stages.items()},
            "models": stages["parse"].models if "parse" in stages else "",
        }

    def all_rows(self) -> DataFrame:
        """The table, with the runs that have ended badly since it was last written."""
        return _stored_rows(self.store).unionByName(self._numbered(self._bad_runs()))

    def save(self, settings: dict[str, Any], run: RunRecord | None) -> None:
        if not self.unsaved:
            return
        shared = {
            "settings": json.dumps(settings),
            "packages": package_versions() | {"spark": self.store.spark.version},
            "run_id": run and run.id,
            "application_id": run and run.application_id,
        }
        bad_runs = self._bad_runs()
        rows = bad_runs + [
            vars(record) | record.counts.as_json() | shared | {"totals": json.dumps(asdict(record.totals))}
            for record in self.unsaved
        ]
        self.store.append("runs", self._numbered(rows).coalesce(1))
        self._number += len(rows)
        self._last_bad_run = bad_runs[-1]["run_id"] if bad_runs else self._last_bad_run
        self.unsaved = []

    def _bad_runs(self) -> list[dict[str, Any]]:
        """A run that was killed, or failed before Spark had started, could not write its own row."""
        runs = [run for run in recorded_runs(self.store.folder) if run.state in ("failed", "killed")]
        ids = [run.id for run in runs]
        first_new = ids.index(self._last_bad_run) + 1 if self._last_bad_run in ids else 0
        # A program that reads the stages' rows expects no nulls in these columns.
        blank = Counts().as_json() | {"totals": json.dumps(asdict(Counts())), "settings": "{}"}
        blank |= {"basis": "", "models": "", "versions": {}, "packages": {}}
        return [
            blank
            | {
                "stage": _WHOLE_RUN,
                "status": run.state,
                "started": run.started,
                "seconds": (run.ended - run.started).total_seconds() if run.ended else None,
                "run_id": run.id,
                "application_id": run.application_id,
                "error": run.error,
            }
            for run in runs[first_new:]
        ]

    def _numbered(self, rows: list[dict[str, Any]]) -> DataFrame:
        numbered = (row | {"number": number} for number, row in enumerate(rows, start=self._number + 1))
        return self.store.frame(numbered, _SCHEMA)


def package_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in _PACKAGES}


def _stored_rows(store: Store) -> DataFrame:
    """A lake of format 2 lacks the last columns."""
    return store.frame([], _SCHEMA).unionByName(store.read("runs"), allowMissingColumns=True)


def _record(row: Any) -> Record:
    counts, totals = Counts(row.written, row.dropped), Counts(**json.loads(row.totals))
    started = row.started.astimezone(UTC)
    return Record(row.stage, row.status, counts, totals, row.basis, row.versions, row.models, started, row.seconds)
