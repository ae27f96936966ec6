"""One kind of row from every format: JSON lines, a JSON array, CSV, Parquet and corpus folders."""

import codecs
import io
import json
import math
import re
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from dtgrams.corpus.files.formats import check_format, check_table, suffix_of
from dtgrams.corpus.files.layout import TextFile
from dtgrams.corpus.files.limits import MAX_LINE_BYTES
from dtgrams.corpus.files.opening import open_bytes, read_text
from dtgrams.corpus.files.prose import read_prose
from dtgrams.corpus.parallel import read_ahead
from dtgrams.corpus.tables.delimited import delimited_rows
from dtgrams.corpus.tables.json_array import array_items
from dtgrams.corpus.tables.short_comments import without_short
from dtgrams.corpus.text.cleaning import clean_comment, clean_text, without_surrogates
from dtgrams.document import LABELS
from dtgrams.errors import InputError

_BLOCK_BYTES = 2**20
_OBJECT_OF_LINES = re.compile(rb'\{\s*(?:"[^"\n]*"\s*:\s*[\[{]\s*)?\n')


class Meta(msgspec.Struct, gc=False):
    was_deleted_later: bool | None = None


class Row(msgspec.Struct, gc=False):
    """A Reddit comment has `body`, in Markdown; a corpus row has `text`. `fault` says why a row has neither."""

    body: str | None = None
    text: str | None = None
    author: str | None = None
    id: str | int | None = None
    subreddit: str | None = None
    language: str | None = None
    # A string, an integer or a float, by era.
    created_utc: str | float | None = None
    meta: Meta | None = msgspec.field(default=None, name="_meta")
    # Only the commands without Spark read these two, so their types never cost the pipeline a row.
    work: Any = None
    group: Any = None
    # Set by the readers below; the odd names keep a file's own fields out of them.
    fault: str | None = msgspec.field(default=None, name=" fault")
    preselected: bool = msgspec.field(default=False, name=" preselected")
    is_clean: bool = msgspec.field(default=False, name=" is_clean")
    columns: dict[str, Any] | None = msgspec.field(default=None, name=" columns")


class SkipShortComments(NamedTuple):
    """Lets a reader skip Reddit comments with short bodies, if it says how many through `tell`.

    With `ahead`, another thread unpacks the file meanwhile.
    """

    shorter_than: int
    tell: Callable[[int], None]
    ahead: bool = False


_DECODER = msgspec.json.Decoder(Row)
_FIELDS = ("body", "text", "author", "id", "subreddit", "language", "created_utc")
_LABELS = ("work", "group")
META_COLUMNS = ("_meta", "_meta.was_deleted_later")
# As JSON, Python, Spark and Hive print it.
DELETED_LATER = r"""(?i)was_deleted_later["']?\s*(:|=|,|->)\s*["']?(true|1)\b"""
_DELETED_LATER = re.compile(DELETED_LATER)
_NOT_COLUMNS = {"", "body", "text", *LABELS}


def table_rows(path: str, passed_over: SkipShortComments | None = None, *, whole: bool = False) -> Iterator[Row]:
    """The rows of one file, streamed. Empty rows are not rows. Only `whole` is sure to fill in their `columns`."""
    check_table(path)
    suffix = suffix_of(path)
    if suffix in (".csv", ".tsv", ".tab"):
        yield from (row_of(row, whole) for row in delimited_rows(path, _FIELDS))
        return
    with open_bytes(path) as file:
        yield from _parquet(file, path, whole) if suffix == ".parquet" else _json(file, path, passed_over, whole)


def lacks_deletion_marks(path: str) -> bool:
    """Whether this is a Parquet file of Reddit comments without `_meta`. A faulty one is refused when it is read."""
    if suffix_of(path) != ".parquet":
        return False
    try:
        with open_bytes(path) as file:
            names = {name.strip().lower() for name in pq.read_schema(file).names}
    except (InputError, pa.ArrowException):
        return False
    return "body" in names and not names.intersection(META_COLUMNS)


def file_row(folder: str, file: TextFile) -> Row:
    path, name = f"{folder}/{file.name}", without_surrogates(file.name)
    if suffix_of(name) != ".json":
        return Row(text=read_prose(path), author=file.author, id=name, work=file.work, is_clean=True)
    # The paper's published corpora: comments that its tool has already cleaned and chosen.
    row = _lenient(read_text(path, MAX_LINE_BYTES).encode())
    if row.body is None:
        raise InputError(f"{path}: expected one comment as a JSON object with a body")
    return Row(None, row.body, row.author or file.author, name, row.subreddit, row.language or None, preselected=True)


def prose_of(row: Row) -> str:
    """The row's text, cleaned."""
    if row.text is None:
        return clean_comment(row.body or "")
    return row.text if row.is_clean else clean_text(row.text)


def cell_text(value: Any) -> str | None:
    """A `work` or `group` as text. A blank cell is None, however the table's writer spelt it."""
    return None if _is_missing(value) else without_surrogates(str(value)).strip() or None


def _is_missing(value: Any) -> bool:
    """pandas writes NaN for a blank. The words `NaN`, `NA` and `null` are words."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def _json(file: io.BufferedReader, path: str, passed_over: SkipShortComments | None, whole: bool) -> Iterator[Row]:
    check_format(path, start := file.peek(4096))
    if start.startswith(codecs.BOM_UTF8):
        start = start[len(file.read(3)) :]
    start = start.lstrip()
    if start.startswith(b"["):
        return (row_of(item, whole) for item in array_items(file, path))
    if start.startswith(b"<"):
        raise InputError(f"{path}: the file is HTML or XML, not rows; one text belongs in its author's folder")
    if b" " in start and b"{" not in start:
        raise InputError(f"{path}: the file is not JSON; name a table .csv, and put one text in its author's folder")
    if _OBJECT_OF_LINES.match(start):
        return iter([_one_object(file.read(MAX_LINE_BYTES), path)])
    return _json_lines(file, path, passed_over, whole)


def _one_object(content: bytes, path: str) -> Row:
    """A file that is one object over many lines, which most often is what an API answered."""
    _refuse_wrapped(content, path)
    if (row := _lenient(content)).fault == "not_json":
        raise InputError(f"{path}: its JSON objects run over several lines; put each on one, as `jq -c` does")
    return row


def _refuse_wrapped(content: bytes, path: str) -> None:
    try:
        found = json.loads(content)
    except (ValueError, RecursionError):
        return
    keys = ""
    while isinstance(found, dict) and not found.keys() & {"author", "body", "text"}:
        key = next((key for key, value in found.items() if value and isinstance(value, list | dict)), None)
        key = next((each for each in ("data", "comments", "children") if each in found), key)
        keys, found = f"{keys}.{key}", found.get(key)
    if keys and isinstance(found, list) and found and isinstance(found[0], dict):
        raise InputError(f'{path}: the rows are under "{keys[1:]}"; take them out, as `jq -c {keys}[]` does')


def _json_lines(file: IO[bytes], path: str, passed_over: SkipShortComments | None, whole: bool) -> Iterator[Row]:
    def read_block() -> bytes:
        start = file.read(_BLOCK_BYTES)
        block = start + file.readline(MAX_LINE_BYTES + 1)
        if len(block) - start.rfind(b"\n") - 1 > MAX_LINE_BYTES:
            raise InputError(f"{path}: a line is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB")
        return block

    # Once glibc has freed this much at once, it stops handing each block's arrays back to the system.
    bytes(16 * _BLOCK_BYTES)
    with read_ahead(read_block, bool(passed_over and passed_over.ahead)) as blocks:
        for block in blocks:
            if passed_over:
                lines, short = without_short(block, passed_over.shorter_than)
                passed_over.tell(short)
            else:
                lines = io.BytesIO(block).readlines()
            yield from (_line(line, path, whole) for line in lines if not line.isspace())


def _line(line: bytes, path: str, whole: bool) -> Row:
    try:
        row = None if whole else _DECODER.decode(line)
    except (ValueError, RecursionError):
        row = None
    if row is None or row.body is None or row.author is None:
        row = _lenient(line)
        if row.fault == "no_text":
            _refuse_wrapped(line, path)
        if row.fault == "not_json" and b"}\r{" in line:
            raise InputError(f"{path}: its lines end in CR alone; save it with LF or CRLF")
        if row.fault == "not_json" and line.startswith(b"{") and not line.endswith(b"\n"):
            raise InputError(f"{path}: the file is truncated in the middle of its last row")
    return row


def _lenient(line: bytes) -> Row:
    """The slow way, for rows with half characters, raw control characters or other field names."""
    try:
        return row_of(json.loads(line.decode("utf-8-sig"), strict=False))
    except UnicodeDecodeError:
        return Row(fault="not_utf8")
    except (ValueError, RecursionError):
        return Row(fault="not_json")


def row_of(found: Any, whole: bool = True) -> Row:
    """From a mapping of columns to cells. Only `whole` gathers the row's `columns`."""
    if not isinstance(found, dict):
        return Row(fault="not_an_object")
    found = {key.strip().lower(): value for key, value in found.items() if not _is_missing(value)}
    if found.get("body") is None and found.get("text") is None:
        fault = "submission" if "title" in found and found.keys() & {"selftext", "url"} else "no_text"
        # With its id, the row that says why it has no answer can be found.
        return Row(fault=fault, id=without_surrogates(str(found.get("id", ""))).strip() or None)
    if any(isinstance(found.get(name), list | dict | bytes) for name in _FIELDS):
        return Row(fault="wrong_type")
    if found.get("body") and not found.get("text"):
        # In a table that has both columns, each row leaves one blank.
        found.pop("text", None)
    values = {name: without_surrogates(str(found[name])) for name in _FIELDS if found.get(name) is not None}
    labels = {name: value.strip() or None for name, value in values.items() if name not in ("body", "text")}
    fields: dict[str, Any] = {**values, **labels, **{name: found.get(name) for name in _LABELS}, "meta": _meta(found)}
    if not whole:
        return Row(**fields)
    others = {
        name: without_surrogates(value) if isinstance(value, str) else value
        for name, value in found.items()
        if name not in _NOT_COLUMNS and not isinstance(value, list | dict | bytes) and str(value).strip()
    }
    return Row(**fields, columns=others)


def _meta(row: dict[str, Any]) -> Meta | None:
    """A table may hold `_meta` as a struct, as a map, as the text of either, or spread over columns."""
    for name in META_COLUMNS:
        if name in row:
            return Meta(bool(_DELETED_LATER.search(f"{name}: {row[name]}")))
    return None


def _parquet(file: IO[bytes], path: str, whole: bool) -> Iterator[Row]:
    try:
        table = pq.ParquetFile(file)
        wanted = (*_FIELDS, *_LABELS, *META_COLUMNS)
        columns = [name for name in table.schema_arrow.names if whole or name.strip().lower() in wanted]
        if not {name.strip().lower() for name in columns} & {"text", "body"}:
            raise InputError(f"{path}: found no 'text' column")
        for batch in table.iter_batches(batch_size=256, columns=columns):
            yield from (row_of(row, whole) for row in batch.to_pylist() if any(row.values()))
    except pa.ArrowException as error:
        raise InputError(f"{path}: not a whole Parquet file ({error})") from error
