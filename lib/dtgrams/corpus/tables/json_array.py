"""The items of a JSON array of any length, each within the limits of a JSON line."""

from collections.abc import Iterator
from typing import IO, Any

import ijson

from dtgrams.corpus.files.limits import MAX_JSON_DEPTH, MAX_LINE_BYTES
from dtgrams.errors import InputError

_STEPS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
# The parser scans an unfinished value again after every block.
_BLOCK_BYTES = 2**18


def array_items(file: IO[bytes], path: str) -> Iterator[Any]:
    # The library's `items` names every value by its path, which grows with the square of the depth.
    events = ijson.sendable_list()
    parser, item, depth, size = ijson.basic_parse_coro(events, use_float=True), ijson.ObjectBuilder(), 0, 0
    try:
        while block := file.read(_BLOCK_BYTES):
            if (size := size + len(block)) > MAX_LINE_BYTES + _BLOCK_BYTES:
                raise InputError(f"{path}: an item is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB")
            parser.send(block)
            for event, value in events:
                step = _STEPS.get(event, 0)
                if (depth := depth + step) > MAX_JSON_DEPTH:
                    raise InputError(f"{path}: the JSON nests deeper than the limit of {MAX_JSON_DEPTH:,} levels")
                if min(depth, depth - step) > 0:
                    item.event(event, value)
                    if depth == 1:
                        yield item.value
                        item, size = ijson.ObjectBuilder(), 0
            events.clear()
        parser.close()
    except ijson.JSONError as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        if "UTF8" in reason:
            raise InputError(f"{path}: the file is not UTF-8; save it as UTF-8") from error
        raise InputError(f"{path}: the JSON array is truncated or broken ({reason.splitlines()[0]})") from error
