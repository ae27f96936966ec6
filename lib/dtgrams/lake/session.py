"""What dtgrams asks of a Spark session, whoever made it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from pyspark.sql import SparkSession

# Parquet looks up each value of an IN list of up to this length, and takes a longer one as a range.
LONGEST_IN_LIST = 100
SESSION_SETTINGS = {
    # Rows here are whole documents or long arrays, and Spark's usual batches of thousands would fill the heap.
    "spark.sql.parquet.columnarReaderBatchSize": "128",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "256",
    "spark.sql.execution.arrow.maxBytesPerBatch": "4m",
    "spark.sql.parquet.pushdown.inFilterThreshold": str(LONGEST_IN_LIST),
}


def with_our_settings(spark: SparkSession) -> AbstractContextManager[None]:
    """For the length of a block, give a session those of our settings that its owner has not set."""
    unset = (key for key in _modifiable(spark, SESSION_SETTINGS) if spark.conf.get(key, None) is None)
    return configured(spark, {key: SESSION_SETTINGS[key] for key in unset})


@contextmanager
def configured(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[None]:
    """Change settings for the length of a block. Those that the platform forbids are left alone."""
    before = {key: spark.conf.get(key, None) for key in _modifiable(spark, settings)}
    for key in before:
        spark.conf.set(key, settings[key])
    try:
        yield
    finally:
        for key, value in before.items():
            spark.conf.unset(key) if value is None else spark.conf.set(key, value)


def _modifiable(spark: SparkSession, keys: Iterable[str]) -> list[str]:
    return [key for key in keys if spark.conf.isModifiable(key)]
