"""Streaming the items of a JSON array of any length. Only each item's size and nesting are limited."""

from collections.abc import Iterator
from typing import IO, Any

import ijson

from dtgrams.corpus.files.limits import MAX_JSON_DEPTH, MAX_LINE_BYTES, MIB
from dtgrams.errors import InputError

_DEPTH_CHANGE = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
# ijson scans an unfinished value again after every block, so small blocks would make a long text slow.
_BLOCK_BYTES = 2**18


def array_items(file: IO[bytes], path: str) -> Iterator[Any]:
    """Yield each item of the JSON array in an open file. `path` names the file in errors."""
    # Items are built from ijson's events. `ijson.items` would do that, but it labels every value with all the keys
    # above it, which takes memory in proportion to the square of the depth.
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, use_float=True)
    builder = ijson.ObjectBuilder()
    depth = 0
    bytes_since_last_item = 0
    try:
        while block := file.read(_BLOCK_BYTES):
            bytes_since_last_item += len(block)
            if bytes_since_last_item > MAX_LINE_BYTES + _BLOCK_BYTES:
                raise InputError(f"{path}: an item is longer than the limit of {MAX_LINE_BYTES // MIB} MiB")
            parser.send(block)
            for event, value in events:
                previous_depth = depth
                depth += _DEPTH_CHANGE.get(event, 0)
                if depth > MAX_JSON_DEPTH:
                    raise InputError(f"{path}: the JSON nests deeper than the limit of {MAX_JSON_DEPTH:,} levels")
                # The brackets of the outer array belong to no item.
                if previous_depth > 0 and depth > 0:
                    builder.event(event, value)
                    if depth == 1:
                        yield builder.value
                        builder = ijson.ObjectBuilder()
                        bytes_since_last_item = 0
            events.clear()
        parser.close()
    except ijson.JSONError as error:
        raise _as_input_error(error, path) from error


def _as_input_error(error: ijson.JSONError, path: str) -> InputError:
    # ijson's message is bytes when the part of the input that it quotes is not UTF-8.
    message = error.args[0]
    reason = message.decode(errors="replace") if isinstance(message, bytes) else str(error)
    if "UTF8" in reason:
        return InputError(f"{path}: the file is not UTF-8; save it as UTF-8")
    return InputError(f"{path}: the JSON array is truncated or broken ({reason.splitlines()[0]})")
