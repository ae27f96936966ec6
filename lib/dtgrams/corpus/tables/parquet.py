"""Reading rows from a Parquet file."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dtgrams.corpus.files.formats import suffix_of
from dtgrams.corpus.files.limits import MAX_PARQUET_ROW_BYTES, MIB
from dtgrams.corpus.files.opening import open_bytes
from dtgrams.corpus.tables.row_type import (
    META_COLUMNS,
    STRING_FIELDS,
    TEXT_FIELDS,
    UNTYPED_FIELDS,
    Row,
    row_from_mapping,
)
from dtgrams.corpus.tables.short_comments import SkipShortComments
from dtgrams.errors import InputError

_ROW_COLUMNS = (*STRING_FIELDS, *UNTYPED_FIELDS, *META_COLUMNS)
# A row may hold a whole book, so batches are small.
_BATCH_ROWS = 256
# Reddit's comments are short, and Arrow needs many at a time to filter them quickly.
_COMMENT_BATCH_ROWS = 8_192
_BATCH_BYTES = 32 * MIB


def parquet_rows(file: IO[bytes], path: str, skip_short: SkipShortComments | None, all_columns: bool) -> Iterator[Row]:
    """Stream the rows of an open Parquet file, passing over empty ones. `path` names the file in errors.

    Without `all_columns`, only the columns that `Row` has a field for are read.
    """
    try:
        table = pq.ParquetFile(file)
        columns = [name for name in table.schema_arrow.names if all_columns or name.strip().lower() in _ROW_COLUMNS]
        if not any(name.strip().lower() in TEXT_FIELDS for name in columns):
            raise InputError(f"{path}: found no 'text' column")
        if not _has_plain_comments(table.schema_arrow):
            skip_short = None
        batch_rows = min(_COMMENT_BATCH_ROWS if skip_short else _BATCH_ROWS, _rows_that_fit(table, columns, path))
        for batch in table.iter_batches(batch_size=batch_rows, columns=columns):
            if skip_short:
                batch = _without_short_comments(batch, skip_short)
            for cells in batch.to_pylist():
                if any(cells.values()):
                    yield row_from_mapping(cells, all_columns)
    except MemoryError as error:
        raise InputError(
            f"{path}: its cells are too large for this machine's memory; split the longest texts"
        ) from error
    except pa.ArrowException as error:
        raise InputError(f"{path}: not a whole Parquet file ({error})") from error


def _has_plain_comments(schema: pa.Schema) -> bool:
    """Return whether a file has the columns `author` and `body`, and no column's type can make a row faulty."""
    names = [name.strip().lower() for name in schema.names]
    if names.count("author") != 1 or names.count("body") != 1 or names.count("text") > 1:
        return False
    for name, column_type in zip(names, schema.types, strict=True):
        cell_type = column_type.value_type if pa.types.is_dictionary(column_type) else column_type
        if cell_type in (pa.string(), pa.large_string()):
            continue
        is_number_or_time = pa.types.is_primitive(cell_type) or pa.types.is_null(cell_type)
        if name in ("author", "body") or (name in STRING_FIELDS and not is_number_or_time):
            return False
    return True


def _without_short_comments(batch: pa.RecordBatch, skip_short: SkipShortComments) -> pa.RecordBatch:
    """Drop and report the rows that are certainly short comments: they have an author, a short body and no text.

    As in `drop_short_comments`, a body's bytes are counted, which are never fewer than its length.
    """
    columns = {name.strip().lower(): column for name, column in zip(batch.schema.names, batch.columns, strict=True)}
    body_bytes = pc.binary_length(columns["body"].cast(pa.large_string()))
    authors = pc.utf8_trim_whitespace(columns["author"].cast(pa.large_string()))
    # A row without an author is dropped too, but for another reason.
    is_short = pc.and_(pc.less(body_bytes, skip_short.min_chars), pc.not_equal(authors, ""))
    is_short = pc.and_(is_short, pc.not_equal(authors, "None"))
    if "text" in columns:
        is_short = pc.and_(is_short, columns["text"].is_null())
    kept = batch.filter(pc.invert(is_short.fill_null(False)))
    skip_short.report_skipped(batch.num_rows - kept.num_rows)
    return kept


def _rows_that_fit(table: pq.ParquetFile, columns: list[str], path: str) -> int:
    """Return how many rows to read at once, judging by the sizes in the file's footer. Raise if they are too large."""
    row_bytes = 1.0
    for group in map(table.metadata.row_group, range(table.num_row_groups)):
        chunks = [chunk for chunk in map(group.column, range(group.num_columns)) if chunk.path_in_schema in columns]
        size = sum(chunk.total_uncompressed_size for chunk in chunks)
        if size > MAX_PARQUET_ROW_BYTES * max(1, group.num_rows):
            raise InputError(
                f"{path}: its rows have more than {MAX_PARQUET_ROW_BYTES:,} bytes each, which is the limit; split the "
                "longest texts"
            )
        row_bytes = max(row_bytes, size / max(1, group.num_rows))
    return max(1, int(_BATCH_BYTES / row_bytes))


def lacks_deletion_marks(path: str) -> bool:
    """Return whether this is a Parquet file of Reddit comments (it has a `body` column) without a `_meta` column.

    `_meta` marks the comments that were deleted on Reddit after they were archived, so that they can be left out.
    """
    if suffix_of(path) != ".parquet":
        return False
    try:
        with open_bytes(path) as file:
            columns = {name.strip().lower() for name in pq.read_schema(file).names}
    except (InputError, pa.ArrowException):
        # A damaged file is reported when its rows are read.
        return False
    return "body" in columns and columns.isdisjoint(META_COLUMNS)
