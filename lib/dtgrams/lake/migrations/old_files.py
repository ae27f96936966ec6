"""The state of a lake of format 1 or 2, which lay in a file for each purpose."""

from typing import Any

import msgspec

from dtgrams.errors import DtgramsError
from dtgrams.lake.files.state import State
from dtgrams.lake.files.storage import Files

# Each file, with the field of `State` that it fills and the type that it holds.
_IRREPLACEABLE = {
    "settings.json": ("settings", dict[str, Any]),
    "erased.json": ("erased", list[str]),
    "erasing.json": ("erasing", dict[str, list[str]]),
    "unsettled.json": ("unsettled", list[str]),
}
# A run works these out again.
_REPLACEABLE = {
    "broken.json": ("broken", dict[str, dict[str, str]]),
    "left_out.json": ("left_out", dict[str, Any]),
    "report/origin.json": ("report", dict[str, str]),
    "selected.json": ("selected", dict[str, Any]),
}
_UNUSED = ("counted.json", "models/checked.json")


def old_state(files: Files, marker: dict[str, Any], key_fingerprint: str) -> State:
    """`marker` is the content of the old `lake.json`."""
    fields = {}
    for name, (field, kind) in (_IRREPLACEABLE | _REPLACEABLE).items():
        content = files.read_if_there(name)
        try:
            if content is not None:
                fields[field] = msgspec.json.decode(content, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            if name in _IRREPLACEABLE:
                raise DtgramsError(f"{files.url}/{name} is damaged ({error}); restore it from a backup") from error
    return State(
        generation=0,
        key_fingerprint=key_fingerprint,
        migrating_from=marker.get("migrating_from", marker["format"]),
        versions_before=marker.get("versions", {}),
        **fields,
    )


def remove_old_files(files: Files) -> None:
    for name in (*_IRREPLACEABLE, *_REPLACEABLE, *_UNUSED):
        # This one lives on as a copy.
        if name != "settings.json":
            files.remove(name)
