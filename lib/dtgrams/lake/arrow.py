"""Converting between rows as Python dicts and the Arrow batches that Spark exchanges with Python."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from dtgrams.lake.session import temporary_settings

RowDict = dict[str, Any]
# An incoming batch may have 10,000 documents, which are too many to hold as Python objects at once.
_ROWS_CONVERTED_AT_ONCE = 64
# Rows with a binary `vector` column are so large that an outgoing batch of them is limited by its size too.
_MAX_VECTOR_BYTES_PER_BATCH = 6 * 2**20

_parsed_schemas: dict[str, Any] = {}


def map_rows(frame: DataFrame, function: Callable[[Iterator[RowDict]], Iterable[RowDict]], schema: str) -> DataFrame:
    """Stream each partition's rows through a Python function that yields rows with the given DDL schema."""

    def to_batches(rows: Iterator[RowDict], arrow_schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        return batches_of(function(rows), arrow_schema)

    return map_to_batches(frame, to_batches, schema)


def map_to_batches(
    frame: DataFrame, function: Callable[[Iterator[RowDict], pa.Schema], Iterable[pa.RecordBatch]], schema: str
) -> DataFrame:
    """Stream each partition's rows through a Python function that builds its Arrow batches itself.

    This suits a function that computes whole columns. It is given the rows, and `schema` as an Arrow schema.
    """
    arrow_schema = to_arrow_schema(_parse_schema(frame.sparkSession, schema))

    def map_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield from function(rows_of(batches), arrow_schema)
        drop_jar_importers()

    return frame.mapInArrow(map_partition, schema)


def drop_jar_importers() -> None:
    """Remove jar files from Python's cache of importers. Call this at the end of a task.

    Spark puts its jars on Python's path, so Python caches an importer for each. A worker's next task would spend 0.3 s
    on listing the contents of those jars again.
    """
    jar_paths = [path for path in sys.path_importer_cache if ".jar" in path]
    for path in jar_paths:
        del sys.path_importer_cache[path]


def local_frame(spark: SparkSession, rows: Iterable[Mapping[str, Any]], schema: str) -> DataFrame:
    """Return a DataFrame of rows that the driver holds. A column that a row lacks is null.

    The rows travel as Arrow data, so reading them needs no Python worker.
    """
    struct_type = _parse_schema(spark, schema)
    cells = [[row.get(name) for name in struct_type.names] for row in rows]
    if not cells:
        # Inlining a null array of structs gives the schema's columns, and no rows.
        no_rows = F.inline(F.lit(None).cast(f"array<struct<{schema}>>"))
        # The filter lets Spark's planner see that the DataFrame is empty, and skip joins with it.
        return spark.range(0).select(no_rows).where(F.lit(False))
    with temporary_settings(spark, {"spark.sql.execution.arrow.pyspark.enabled": "true"}):
        # Without `dtype=object`, pandas would turn a column of whole numbers and nulls into floats.
        return spark.createDataFrame(pd.DataFrame(cells, columns=struct_type.names, dtype=object), struct_type)


def collect_rows(frame: DataFrame) -> list[RowDict]:
    return [row.asDict() for row in frame.collect()]


def rows_of(batches: Iterable[pa.RecordBatch]) -> Iterator[RowDict]:
    """Yield the rows of Arrow batches, converting only a few at a time."""
    for batch in batches:
        for start in range(0, batch.num_rows, _ROWS_CONVERTED_AT_ONCE):
            yield from batch.slice(start, _ROWS_CONVERTED_AT_ONCE).to_pylist()


def batches_of(rows: Iterable[RowDict], schema: pa.Schema, max_rows: int = 256) -> Iterator[pa.RecordBatch]:
    """Yield the rows as Arrow batches of at most `max_rows` rows, or fewer if their vectors are large."""
    remaining = iter(rows)
    while batch_rows := _take_batch(remaining, max_rows):
        yield pa.RecordBatch.from_pylist(batch_rows, schema)


def _take_batch(rows: Iterator[RowDict], max_rows: int) -> list[RowDict]:
    """Consume and return the rows of the next batch."""
    batch_rows = []
    vector_bytes = 0
    for row in islice(rows, max_rows):
        batch_rows.append(row)
        vector_bytes += len(row.get("vector", b""))
        if vector_bytes >= _MAX_VECTOR_BYTES_PER_BATCH:
            break
    return batch_rows


def _parse_schema(spark: SparkSession, schema: str) -> Any:
    """Return a DDL schema as a `StructType`, by having Spark analyse a cast to it the first time that it is seen."""
    if schema not in _parsed_schemas:
        _parsed_schemas[schema] = spark.range(0).select(F.lit(None).cast(f"struct<{schema}>")).schema[0].dataType
    return _parsed_schemas[schema]
