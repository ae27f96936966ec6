"""Inspecting a Spark session and changing its settings for a while, whether dtgrams or a user created the session."""

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

# Parquet looks up each value of a SQL IN list of up to this length, and treats a longer list as one range.
MAX_IN_LIST_VALUES = 100
# The settings that dtgrams works with, unless the session's owner has chosen others.
SESSION_SETTINGS = {
    # Rows here are whole documents or long arrays, and Spark's usual batches of thousands would fill the heap.
    "spark.sql.parquet.columnarReaderBatchSize": "128",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "256",
    "spark.sql.execution.arrow.maxBytesPerBatch": "4m",
    "spark.sql.parquet.pushdown.inFilterThreshold": str(MAX_IN_LIST_VALUES),
}


def is_remote(spark: SparkSession) -> bool:
    """Return whether the session is a Spark Connect client, as on Databricks' shared and serverless compute."""
    return type(spark).__module__.startswith("pyspark.sql.connect")


def on_one_machine(spark: SparkSession) -> bool:
    """Return whether Spark runs in local mode, so that its tasks run on this machine."""
    return not is_remote(spark) and _master(spark).startswith("local")


def application_id(spark: SparkSession) -> str | None:
    """Return Spark's application id, or None where it is hidden, as on serverless compute."""
    try:
        return spark.conf.get("spark.app.id", None)
    except PySparkException:
        return None


def cores_now(spark: SparkSession) -> int:
    """Return how many tasks can run at once on the executors that the session has at this moment."""
    # Spark gives a range one partition for each core, and the only row of this range lands in the last partition.
    last_partition = spark.range(1).select(F.spark_partition_id()).collect()[0][0]
    return last_partition + 1


def cores_per_executor(spark: SparkSession) -> int:
    """Return how many cores an executor has, which is the most that a task could use if it ran there alone.

    The result is `sys.maxsize` if an executor has all the cores of its machine.
    """
    if is_remote(spark):
        # Over Spark Connect a task may be confined to a sandbox, so assume one core.
        return 1
    is_standalone = _master(spark).startswith("spark://")
    configured_cores = spark.conf.get("spark.executor.cores", None)
    if configured_cores:
        return int(configured_cores)
    # By default a standalone worker gives an executor all of its cores, and YARN and Kubernetes give it one.
    return sys.maxsize if is_standalone else 1


def with_our_settings(spark: SparkSession) -> AbstractContextManager[Collection[str]]:
    """Return a context manager that applies the `SESSION_SETTINGS` that the session's owner has not set."""
    current = _modifiable_settings(spark, SESSION_SETTINGS)
    unset = {key: SESSION_SETTINGS[key] for key, value in current.items() if value is None}
    return temporary_settings(spark, unset)


@contextmanager
def temporary_settings(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[Collection[str]]:
    """Change a session's settings for the length of a `with` block, and yield the keys of those that were applied.

    Settings that the platform does not allow to be changed are skipped.
    """
    previous_values = {}
    for key, value in _modifiable_settings(spark, settings).items():
        with suppress(PySparkException):
            spark.conf.set(key, settings[key])
            previous_values[key] = value
    try:
        yield previous_values.keys()
    finally:
        for key, value in previous_values.items():
            if value is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, value)


def _master(spark: SparkSession) -> str:
    return str(spark.conf.get("spark.master", ""))


def _modifiable_settings(spark: SparkSession, keys: Iterable[str]) -> dict[str, str | None]:
    """Return the current value of each of these settings that may be changed, with None for one that is not set."""
    values = {}
    for key in keys:
        # Serverless compute refuses even to show most settings.
        with suppress(PySparkException):
            if spark.conf.isModifiable(key):
                values[key] = spark.conf.get(key, None)
    return values
