"""Reading the state of a lake, where the pipeline keeps its results, that has the older format 1 or 2.

The state is all that a lake remembers outside its Delta tables. Those formats kept each part of it in a separate JSON
file, and their `lake.json` was only a marker that stated the format. Nothing here needs Spark.
"""

import json
from typing import Any, NamedTuple

import msgspec

from dtgrams.errors import DtgramsError
from dtgrams.lake.files.state import State, stated_format
from dtgrams.lake.files.storage import Files


class _OldFile(NamedTuple):
    """A JSON file of an older format.

    Attributes:
        name: The file's path within the lake.
        field: The field of `State` that the file fills.
        content_type: The type of the JSON value in the file.
        is_replaceable: Whether a run can work the content out again, so that a damaged file may be ignored.
    """

    name: str
    field: str
    content_type: Any
    is_replaceable: bool


_OLD_FILES = (
    _OldFile("settings.json", "settings", dict[str, Any], is_replaceable=False),
    _OldFile("erased.json", "erased", list[str], is_replaceable=False),
    _OldFile("erasing.json", "erasing", dict[str, list[str]], is_replaceable=False),
    _OldFile("unsettled.json", "unsettled", list[str], is_replaceable=False),
    _OldFile("broken.json", "broken", dict[str, dict[str, str]], is_replaceable=True),
    _OldFile("left_out.json", "left_out", dict[str, Any], is_replaceable=True),
    _OldFile("report/origin.json", "report", dict[str, str], is_replaceable=True),
    _OldFile("selected.json", "selected", dict[str, Any], is_replaceable=True),
)
# Nothing is taken over from these files.
_UNUSED_FILES = ("counted.json", "models/checked.json")


def is_old_marker(lake_json: bytes, has_copy: bool) -> bool:
    """Return whether the content of `lake.json` is the marker of an older format, rather than a damaged state.

    Older formats wrote neither a `generation`, which counts the saves of the state, nor a second copy of the file.
    """
    return bool(stated_format(lake_json)) and not has_copy and b"generation" not in lake_json


def read_old_state(files: Files, lake_json: bytes, key_fingerprint: str) -> State:
    """Gather the files of an older format into a state of generation 0. Raise if an irreplaceable file is damaged.

    Args:
        files: The lake's folder.
        lake_json: The content of the lake's marker file.
        key_fingerprint: A hash that identifies the lake's secret key, which older formats did not record.
    """
    marker = json.loads(lake_json)
    fields = {}
    for old_file in _OLD_FILES:
        content = files.read_if_there(old_file.name)
        if content is None:
            continue
        try:
            fields[old_file.field] = msgspec.json.decode(content, type=old_file.content_type)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            if not old_file.is_replaceable:
                raise DtgramsError(
                    f"{files.url}/{old_file.name} is damaged ({error}); restore it from a backup"
                ) from error
    return State(
        generation=0,
        key_fingerprint=key_fingerprint,
        # The marker has these two keys if an older release was interrupted while migrating from format 1 to 2.
        migrating_from=marker.get("migrating_from", marker["format"]),
        versions_before=marker.get("versions", {}),
        **fields,
    )


def remove_old_files(files: Files) -> None:
    """Delete the files of an older format. Call this only after their content has been saved in the state."""
    for old_file in _OLD_FILES:
        # The current format keeps this file as a copy of the settings for people to read.
        if old_file.name != "settings.json":
            files.remove(old_file.name)
    for name in _UNUSED_FILES:
        files.remove(name)
