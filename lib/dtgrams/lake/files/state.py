"""All that a lake remembers outside its tables, as one record with a checksum."""

import json
from datetime import datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct

from dtgrams.hashing import digest

FORMAT = 3
EMPTY_SUMMARY = {"stages": {}, "totals": {}, "models": "", "pairs": {}, "thresholds": [], "sources": {}}


class RunRecord(Struct, frozen=True):
    """One command that wrote to the lake. `lock` is the number of the lock that it held."""

    id: str
    command: str
    state: Literal["running", "done", "failed", "killed"]
    started: datetime
    lock: int
    ended: datetime | None = None
    error: str | None = None
    application_id: str | None = None


class ModelCheck(Struct, frozen=True):
    """How far the tuned parser agreed with plain Stanza on some models, and how fast one core parsed with them."""

    agreement: float
    chars_per_second: float


class PinnedModels(Struct, frozen=True):
    """Downloaded models, of which the lake has a copy in `models/PLACE`. `weights` is a hash of their files."""

    name: str
    place: str
    weights: str


class State(Struct, frozen=True, omit_defaults=True):
    """The content of `lake.json`.

    Attributes:
        generation: Rises with each change. It is 0 for what was gathered from the files of an older format.
        key_fingerprint: Tells the lake's `key` from any other.
        migrating_from, versions_before: The format of a lake whose migration has not ended, and its tables' versions.
        settings: The settings of the last run that ended well.
        erased: A keyed hash of each forgotten author's name.
        erasing: The erasures that have begun and not ended: each author's hash, with the pairs that they were in.
        unsettled: Sources that are being added or taken out. The rows of those that stay unlisted are to be deleted.
        removing: The sources of a `remove` that has begun and not ended.
        broken: For each input file that was refused: its signature, the filters and the message.
        selected: The settings and sources that `authors` and `documents` are up to date with.
        left_out: The pairs that have no parser.
        pinned: The downloaded models that parse each language.
        checked: The results of checking models, by their fingerprint.
        report: When the report was made, and a hash of its settings.
        summary: What `status` shows, so that it needs no Spark. A lake of an older format has none yet.
        runs: The latest runs, oldest first.
        scratch: The temporary folders that runs have worked in, for `forget` to look into.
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
    runs: list[RunRecord] = []
    scratch: list[str] = []


def encode_state(state: State) -> bytes:
    return sealed({"format": FORMAT, **msgspec.to_builtins(state)})


def decode_state(content: bytes) -> State | None:
    """None unless the content is whole."""
    fields = unsealed(content)
    return None if fields is None else msgspec.convert(fields, State)


def stated_format(content: bytes) -> int | None:
    """Every release writes its format into `lake.json` under the same name."""
    stated = _json_object(content).get("format")
    return stated if isinstance(stated, int) else None


def sealed(fields: dict[str, Any], context: str = "") -> bytes:
    """JSON with a checksum. The checksum also covers `context`, which is not written."""
    return json.dumps(fields | {"checksum": digest(fields, context)}, indent=1).encode() + b"\n"


def unsealed(content: bytes, context: str = "") -> dict[str, Any] | None:
    """What `sealed` was given, or None if the content was damaged or was sealed in another context."""
    fields = _json_object(content)
    checksum = fields.pop("checksum", None)
    return fields if checksum == digest(fields, context) else None


def _json_object(content: bytes) -> dict[str, Any]:
    try:
        found = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
