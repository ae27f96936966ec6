"""A lake's state: all that it remembers outside its Delta tables, stored as one JSON record with a checksum.

A lake is the set of tables and files in which the pipeline keeps its results. A source is an input that it has read,
and a pair is two domains, usually languages, between which authors are attributed.
"""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct

from dtgrams.hashing import digest
from dtgrams.scratch import parents_in_use

# The version of the lake's layout that this release writes.
FORMAT = 3
# The `State.summary` of a new lake.
EMPTY_SUMMARY = {"stages": {}, "totals": {}, "models": "", "pairs": {}, "thresholds": [], "sources": {}}

RunState = Literal["running", "done", "failed", "killed"]


class RunRecord(Struct, frozen=True):
    """The record of one command that wrote to the lake.

    Attributes:
        id: The start time and a random suffix. The run's log file is named after it.
        command: The dtgrams command, such as `run` or `remove`.
        lock: The number of the lock file that the run held.
        error: Why the run failed or was killed.
        application_id: Spark's id for the run.
    """

    id: str
    command: str
    state: RunState
    started: datetime
    lock: int
    ended: datetime | None = None
    error: str | None = None
    application_id: str | None = None


class ModelCheck(Struct, frozen=True):
    """The result of trying out a set of parser models.

    Attributes:
        agreement: The share of words on which dtgrams' faster way of running the models agreed with plain Stanza.
        chars_per_second: How fast one core parsed.
    """

    agreement: float
    chars_per_second: float


class PinnedModels(Struct, frozen=True):
    """Downloaded parser models of which the lake keeps a copy, so that later runs parse with the same weights.

    Attributes:
        name: The models' name.
        place: The folder of the copy, below the lake's `models/`.
        weights: A hash of the models' files.
    """

    name: str
    place: str
    weights: str


class State(Struct, frozen=True, omit_defaults=True):
    """The content of `lake.json`.

    Attributes:
        generation: A counter that rises with each change. It is 0 until the state is first saved.
        key_fingerprint: A hash that tells the lake's secret key, in its file `key`, from any other.
        migrating_from: The lake's older format, until its migration has ended. See `dtgrams.lake.migrations`.
        versions_before: The Delta version of each table when that migration began.
        settings: The settings of the last successful run.
        erased: A keyed hash of the name of each author whom `dtgrams forget` has erased.
        erasing: The unfinished erasures. Each author's hash maps to the pairs that the author was in.
        unsettled: The sources that are being added or removed. After a killed run, the rows of any that the `sources`
            table does not list are deleted.
        removing: The sources of an unfinished `dtgrams remove`.
        broken: The input files that were refused. Each path maps to three things: the file's signature (a hash of its
            size and time), a hash of the filters that it was read with, and the error message.
        selected: The settings and sources that the tables `authors` and `documents` are up to date with.
        left_out: The pairs and languages that are skipped for want of a parser.
        pinned: The downloaded parser models for each language.
        checked: The results of trying out parser models, by the models' fingerprint (a hash that identifies them).
        report: When the report was made, and a hash of its settings.
        summary: What `dtgrams status` shows, stored so that the command needs no Spark. It may be empty.
        ledger: A copy of the latest record of each stage in the `runs` table, so that reading them needs no Spark.
        runs: The latest runs, oldest first.
        scratch: The folders in which runs have made temporary folders. `dtgrams forget` clears what they left there.
    """

    generation: int
    key_fingerprint: str
    migrating_from: int | None = None
    versions_before: dict[str, int | None] = {}
    settings: dict[str, Any] = {}
    erased: list[str] = []
    erasing: dict[str, list[str]] = {}
    unsettled: list[str] = []
    removing: list[dict[str, Any]] = []
    broken: dict[str, dict[str, str]] = {}
    selected: dict[str, Any] = {}
    left_out: dict[str, Any] = {}
    pinned: dict[str, PinnedModels] = {}
    checked: dict[str, ModelCheck] = {}
    report: dict[str, str] = {}
    summary: dict[str, Any] = {}
    ledger: dict[str, Any] = {}
    runs: list[RunRecord] = []
    scratch: list[str] = []

    def scratch_with_this_process(self) -> list[str]:
        """Return the recorded `scratch` folders together with those that this process uses."""
        return sorted({*self.scratch, *parents_in_use()})

    def would_change(self, changes: Mapping[str, Any]) -> bool:
        """Return whether any of the given fields would be stored differently with its new value.

        The values are compared as JSON, in which a tuple equals the list that it is read back as.
        """
        return any(_to_json(value) != _to_json(getattr(self, field)) for field, value in changes.items())


def encode_state(state: State) -> bytes:
    return encode_with_checksum({"format": FORMAT, **msgspec.to_builtins(state)})


def decode_state(content: bytes) -> State | None:
    """Return the state in a file's content, or None if the checksum is missing or wrong."""
    fields = decode_with_checksum(content)
    if fields is None:
        return None
    return msgspec.convert(fields, State)


def stated_format(content: bytes) -> int | None:
    """Return the format number in the content of a `lake.json`, or None. Every release stores it under the same key."""
    lake_format = _parse_json_object(content).get("format")
    return lake_format if isinstance(lake_format, int) else None


def encode_with_checksum(fields: dict[str, Any], context: str = "") -> bytes:
    """Return the fields as JSON with a checksum. The checksum also covers `context`, which is not written."""
    with_checksum = fields | {"checksum": digest(fields, context)}
    return json.dumps(with_checksum, indent=1).encode() + b"\n"


def decode_with_checksum(content: bytes, context: str = "") -> dict[str, Any] | None:
    """Undo `encode_with_checksum`. Return None if the content is damaged or was encoded with another `context`."""
    fields = _parse_json_object(content)
    checksum = fields.pop("checksum", None)
    if checksum != digest(fields, context):
        return None
    return fields


def _to_json(value: Any) -> str:
    return json.dumps(msgspec.to_builtins(value))


def _parse_json_object(content: bytes) -> dict[str, Any]:
    """Return the JSON object in `content`, or an empty dict if it holds anything else."""
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
