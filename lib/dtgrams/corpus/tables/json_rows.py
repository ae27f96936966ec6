"""Reading rows from JSON: one object on each line (as in Reddit dumps), an array of objects, or a single object.

Every line of a dump passes through `_read_json_lines`, which makes it the most time-critical code in dtgrams.
"""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any

import msgspec

from dtgrams.corpus.files.formats import check_format
from dtgrams.corpus.files.limits import MAX_LINE_BYTES, MIB
from dtgrams.corpus.parallel import read_ahead
from dtgrams.corpus.tables.json_array import array_items
from dtgrams.corpus.tables.row_type import Row, row_from_mapping
from dtgrams.corpus.tables.short_comments import SkipShortComments, drop_short_comments
from dtgrams.errors import InputError

_BLOCK_BYTES = MIB
_PEEK_BYTES = 4096
# The start of an object that is spread over several lines: `{`, `{"key": [` or `{"key": {`, and then a line break.
_MULTILINE_OBJECT = re.compile(rb'\{\s*(?:"[^"\n]*"\s*:\s*[\[{]\s*)?\n')
_DECODER = msgspec.json.Decoder(Row)


def json_rows(
    file: io.BufferedReader, path: str, skip_short: SkipShortComments | None, all_columns: bool
) -> Iterator[Row]:
    """Return an iterator over the rows of an open JSON file, whose first bytes tell which form it has.

    `path` names the file in errors. With `all_columns`, the JSON keys that `Row` has no attribute for, such as a
    user's `genre`, are kept with their values in `Row.columns`. Reading is faster without them.
    """
    start = file.peek(_PEEK_BYTES)
    check_format(path, start)
    if start.startswith(codecs.BOM_UTF8):
        file.read(len(codecs.BOM_UTF8))
        start = start.removeprefix(codecs.BOM_UTF8)
    start = start.lstrip()

    if start.startswith(b"["):
        return (row_from_mapping(item, all_columns) for item in array_items(file, path))
    if start.startswith(b"<"):
        raise InputError(f"{path}: the file is HTML or XML, not rows; one text belongs in its author's folder")
    # Words without any brace are probably prose or CSV.
    if b" " in start and b"{" not in start:
        raise InputError(f"{path}: the file is not JSON; name a table .csv, and put one text in its author's folder")
    if _MULTILINE_OBJECT.match(start):
        return iter([_decode_multiline_object(file.read(MAX_LINE_BYTES), path)])
    return _read_json_lines(file, path, skip_short, all_columns)


def decode_leniently(content: bytes) -> Row:
    """Decode one JSON object with Python's `json`. If that fails, the `fault` of the returned row says why.

    Unlike msgspec's faster decoder, this accepts lone surrogates, raw control characters, numbers in place of strings,
    and field names in any letter case.
    """
    try:
        return row_from_mapping(json.loads(content.decode("utf-8-sig"), strict=False))
    except UnicodeDecodeError:
        return Row(fault="not_utf8")
    except (ValueError, RecursionError):
        return Row(fault="not_json")


def _read_json_lines(
    file: IO[bytes], path: str, skip_short: SkipShortComments | None, all_columns: bool
) -> Iterator[Row]:
    # Allocating and freeing one large buffer raises glibc's threshold for returning memory to the system. The NumPy
    # arrays that `drop_short_comments` makes for each block then reuse memory, and don't have to map it afresh.
    bytes(16 * _BLOCK_BYTES)
    in_thread = skip_short is not None and skip_short.read_in_thread
    with read_ahead(lambda: _read_block(file, path), in_thread) as blocks:
        for block in blocks:
            if skip_short:
                lines, skipped = drop_short_comments(block, skip_short.min_chars)
                skip_short.report_skipped(skipped)
            else:
                lines = io.BytesIO(block).readlines()
            for line in lines:
                if not line.isspace():
                    yield _decode_line(line, path, all_columns)


def _read_block(file: IO[bytes], path: str) -> bytes:
    """Read `_BLOCK_BYTES`, and then on to the end of the line."""
    chunk = file.read(_BLOCK_BYTES)
    block = chunk + file.readline(MAX_LINE_BYTES + 1)
    last_line_start = chunk.rfind(b"\n") + 1
    if len(block) - last_line_start > MAX_LINE_BYTES:
        raise InputError(f"{path}: a line is longer than the limit of {MAX_LINE_BYTES // MIB} MiB")
    return block


def _decode_line(line: bytes, path: str, all_columns: bool) -> Row:
    """Decode one line. A bad line gives a row with a `fault`.

    Raise `InputError` instead if the line shows that the whole file has the wrong form, or is truncated.
    """
    if not all_columns:
        # The fast decoder is enough for a well-formed Reddit comment.
        try:
            row = _DECODER.decode(line)
        except (ValueError, RecursionError):
            pass
        else:
            if row.body is not None and row.author is not None:
                return row

    row = decode_leniently(line)
    if row.fault == "no_text":
        _refuse_nested_rows(line, path)
    elif row.fault == "not_json":
        if b"}\r{" in line:
            raise InputError(f"{path}: its lines end in CR alone; save it with LF or CRLF")
        if line.startswith(b"{") and not line.endswith(b"\n"):
            raise InputError(f"{path}: the file is truncated in the middle of its last row")
    return row


def _decode_multiline_object(content: bytes, path: str) -> Row:
    """Decode a file that is one object over many lines. Most often it is an API's reply, with the rows nested in it."""
    _refuse_nested_rows(content, path)
    row = decode_leniently(content)
    if row.fault == "not_json":
        raise InputError(f"{path}: its JSON objects run over several lines; put each on one, as `jq -c` does")
    return row


def _refuse_nested_rows(content: bytes, path: str) -> None:
    """Raise `InputError`, saying where the rows are, if the JSON wraps a list of rows, as `{"data": [...]}` does."""
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return
    jq_path = ""
    while isinstance(value, dict) and value.keys().isdisjoint(("author", "body", "text")):
        key = _key_of_nested_rows(value)
        if key is None:
            return
        jq_path += f".{key}"
        value = value[key]
    if jq_path and isinstance(value, list) and value and isinstance(value[0], dict):
        raise InputError(f'{path}: the rows are under "{jq_path[1:]}"; take them out, as `jq -c {jq_path}[]` does')


def _key_of_nested_rows(wrapper: dict[str, Any]) -> str | None:
    """Return the key most likely to lead to rows: one that APIs commonly use, or the first with a list or an object."""
    for key in ("data", "comments", "children"):
        if key in wrapper:
            return key
    for key, value in wrapper.items():
        if value and isinstance(value, list | dict):
            return key
    return None
