"""Reading rows from a Parquet file."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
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
from dtgrams.errors import InputError

_ROW_COLUMNS = (*STRING_FIELDS, *UNTYPED_FIELDS, *META_COLUMNS)
# A row may hold a whole book, so batches are small.
_BATCH_ROWS = 256
_BATCH_BYTES = 32 * MIB


def parquet_rows(file: IO[bytes], path: str, all_columns: bool) -> Iterator[Row]:
    """Stream the rows of an open Parquet file, passing over empty ones. `path` names the file in errors.

    Without `all_columns`, only the columns that `Row` has a field for are read.
    """
    try:
        table = pq.ParquetFile(file)
        columns = [name for name in table.schema_arrow.names if all_columns or name.strip().lower() in _ROW_COLUMNS]
        if not any(name.strip().lower() in TEXT_FIELDS for name in columns):
            raise InputError(f"{path}: found no 'text' column")
        for batch in table.iter_batches(batch_size=_batch_rows(table, columns, path), columns=columns):
            for cells in batch.to_pylist():
                if any(cells.values()):
                    yield row_from_mapping(cells, all_columns)
    except MemoryError as error:
        raise InputError(
            f"{path}: its cells are too large for this machine's memory; split the longest texts"
        ) from error
    except pa.ArrowException as error:
        raise InputError(f"{path}: not a whole Parquet file ({error})") from error


def _batch_rows(table: pq.ParquetFile, columns: list[str], path: str) -> int:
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
    return max(1, min(_BATCH_ROWS, int(_BATCH_BYTES / row_bytes)))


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
