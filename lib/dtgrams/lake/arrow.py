"""Rows to and from the Arrow batches that Spark exchanges with Python."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from dtgrams.lake.session import configured

Row = dict[str, Any]
# The columns that hold sparse vectors.
_VECTORS = ("grams", "counts", "weights")
_BYTES_PER_BATCH = 6 * 2**20


def map_rows(frame: DataFrame, function: Callable[[Iterator[Row]], Iterable[Row]], schema: str) -> DataFrame:
    """Stream each partition through a Python function. See `rows_of` for the rows that it gets."""
    return map_to_batches(frame, lambda rows, arrow_schema: batches_of(function(rows), arrow_schema), schema)


def map_to_batches(
    frame: DataFrame, function: Callable[[Iterator[Row], pa.Schema], Iterable[pa.RecordBatch]], schema: str
) -> DataFrame:
    """`map_rows` for a function that has whole columns at hand."""
    arrow_schema = to_arrow_schema(_struct(frame.sparkSession, schema))

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield from function(rows_of(batches), arrow_schema)
        # Spark puts its jars on Python's path, and each task would spend 0.3 s on reading their listings again.
        for path in [path for path in sys.path_importer_cache if ".jar" in path]:
            del sys.path_importer_cache[path]

    return frame.mapInArrow(task, schema)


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


def collect_rows(frame: DataFrame) -> list[Row]:
    return [row.asDict() for row in frame.collect()]


def rows_of(batches: Iterable[pa.RecordBatch], at_once: int = 64) -> Iterator[Row]:
    """Sparse vectors' columns come as NumPy arrays, without a copy, and all others as Python objects."""
    for batch in batches:
        vectors = [name for name in batch.schema.names if name in _VECTORS]
        # A batch may have 10,000 documents, which are too many to hold as Python objects.
        for start in range(0, batch.num_rows, at_once):
            part = batch.slice(start, at_once)
            rows = part.select([name for name in batch.schema.names if name not in vectors]).to_pylist()
            for name in vectors:
                for row, array in zip(rows, _arrays_of(part[name]), strict=True):
                    row[name] = array
            yield from rows


def _arrays_of(column: pa.ListArray) -> list[np.ndarray]:
    values, offsets = column.values.to_numpy(), column.offsets.to_numpy()
    return [values[start:end] for start, end in pairwise(offsets)]


def batches_of(rows: Iterable[Row], schema: pa.Schema, at_once: int = 256) -> Iterator[pa.RecordBatch]:
    remaining = iter(rows)
    while chunk := list(_until_full(islice(remaining, at_once))):
        yield pa.RecordBatch.from_pylist(chunk, schema)


def _until_full(rows: Iterator[Row]) -> Iterator[Row]:
    size = 0
    for row in rows:
        yield row
        size += sum(memoryview(row[name]).nbytes for name in (*_VECTORS, "vector") if name in row)
        if size >= _BYTES_PER_BATCH:
            return


def _struct(spark: SparkSession, schema: str) -> Any:
    return spark.range(0).select(F.lit(None).cast(f"struct<{schema}>")).schema[0].dataType
