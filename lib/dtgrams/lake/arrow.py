"""Rows to and from the Arrow batches that Spark exchanges with Python."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from dtgrams.lake.session import configured

RowDict = dict[str, Any]
_BYTES_PER_BATCH = 6 * 2**20


def map_rows(frame: DataFrame, function: Callable[[Iterator[RowDict]], Iterable[RowDict]], schema: str) -> DataFrame:
    """Stream each partition through a Python function."""
    return map_to_batches(frame, lambda rows, arrow_schema: batches_of(function(rows), arrow_schema), schema)


def map_to_batches(
    frame: DataFrame, function: Callable[[Iterator[RowDict], pa.Schema], Iterable[pa.RecordBatch]], schema: str
) -> DataFrame:
    """`map_rows` for a function that has whole columns at hand."""
    arrow_schema = to_arrow_schema(_struct(frame.sparkSession, schema))

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield from function(rows_of(batches), arrow_schema)
        forget_jar_listings()

    return frame.mapInArrow(task, schema)


def forget_jar_listings() -> None:
    """Spark puts its jars on Python's path, and a worker's next task would spend 0.3 s on listing them again."""
    for path in [path for path in sys.path_importer_cache if ".jar" in path]:
        del sys.path_importer_cache[path]


def local_frame(spark: SparkSession, rows: Iterable[Mapping[str, Any]], schema: str) -> DataFrame:
    """Rows from the driver. Through Arrow they need no Python worker."""
    struct = _struct(spark, schema)
    cells = [[row.get(name) for name in struct.names] for row in rows]
    if not cells:
        # The filter lets Spark's planner see that it is empty, and skip joins with it.
        return spark.range(0).select(F.inline(F.lit(None).cast(f"array<struct<{schema}>>"))).where(F.lit(False))
    with configured(spark, {"spark.sql.execution.arrow.pyspark.enabled": "true"}):
        # As objects, or pandas would turn whole numbers beside a null into floats.
        return spark.createDataFrame(pd.DataFrame(cells, columns=struct.names, dtype=object), struct)


def collect_rows(frame: DataFrame) -> list[RowDict]:
    return [row.asDict() for row in frame.collect()]


def rows_of(batches: Iterable[pa.RecordBatch], at_once: int = 64) -> Iterator[RowDict]:
    for batch in batches:
        # A batch may have 10,000 documents, which are too many to hold as Python objects.
        for start in range(0, batch.num_rows, at_once):
            yield from batch.slice(start, at_once).to_pylist()


def batches_of(rows: Iterable[RowDict], schema: pa.Schema, at_once: int = 256) -> Iterator[pa.RecordBatch]:
    remaining = iter(rows)
    while chunk := list(_until_full(islice(remaining, at_once))):
        yield pa.RecordBatch.from_pylist(chunk, schema)


def _until_full(rows: Iterator[RowDict]) -> Iterator[RowDict]:
    size = 0
    for row in rows:
        yield row
        size += len(row.get("vector", b""))
        if size >= _BYTES_PER_BATCH:
            return


def _struct(spark: SparkSession, schema: str) -> Any:
    return spark.range(0).select(F.lit(None).cast(f"struct<{schema}>")).schema[0].dataType
