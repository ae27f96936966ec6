"""What dtgrams asks of a Spark session, whoever made it."""

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

# Parquet looks up each value of an IN list of up to this length, and takes a longer one as a range.
LONGEST_IN_LIST = 100
SESSION_SETTINGS = {
    # Rows here are whole documents or long arrays, and Spark's usual batches of thousands would fill the heap.
    "spark.sql.parquet.columnarReaderBatchSize": "128",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "256",
    "spark.sql.execution.arrow.maxBytesPerBatch": "4m",
    "spark.sql.parquet.pushdown.inFilterThreshold": str(LONGEST_IN_LIST),
}


def is_remote(spark: SparkSession) -> bool:
    """Whether this is a client of Spark Connect, as on Databricks' shared and serverless compute."""
    return type(spark).__module__.startswith("pyspark.sql.connect")


def on_one_machine(spark: SparkSession) -> bool:
    """Whether tasks run on the machine that this code runs on."""
    return not is_remote(spark) and str(spark.conf.get("spark.master", "")).startswith("local")


def application_id(spark: SparkSession) -> str | None:
    """Serverless compute does not show it."""
    with suppress(PySparkException):
        return spark.conf.get("spark.app.id", None)
    return None


def cores_now(spark: SparkSession) -> int:
    """How many tasks can run at once. A range has a partition for each core, and one number lies in the last."""
    return spark.range(1).select(F.spark_partition_id()).collect()[0][0] + 1


def cores_per_executor(spark: SparkSession) -> int:
    """How many cores a task may find idle beside it. Over Spark Connect a task may be held to a sandbox."""
    if is_remote(spark):
        return 1
    # Unless told otherwise, a standalone worker gives an executor all of its cores, and YARN and Kubernetes one.
    has_machine = str(spark.conf.get("spark.master", "")).startswith("spark://")
    return int(spark.conf.get("spark.executor.cores", None) or (sys.maxsize if has_machine else 1))


def with_our_settings(spark: SparkSession) -> AbstractContextManager[Collection[str]]:
    """For the length of a block, give a session those of our settings that its owner has not set."""
    unset = (key for key, value in _modifiable(spark, SESSION_SETTINGS).items() if value is None)
    return configured(spark, {key: SESSION_SETTINGS[key] for key in unset})


@contextmanager
def configured(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[Collection[str]]:
    """Change settings for the length of a block, and give their names. Those that the platform forbids are left."""
    before = {}
    for key, value in _modifiable(spark, settings).items():
        with suppress(PySparkException):
            spark.conf.set(key, settings[key])
            before[key] = value
    try:
        yield before.keys()
    finally:
        for key, value in before.items():
            spark.conf.unset(key) if value is None else spark.conf.set(key, value)


def _modifiable(spark: SparkSession, keys: Iterable[str]) -> dict[str, str | None]:
    """The values of those that may be changed. Serverless compute refuses even to show most."""
    values = {}
    for key in keys:
        with suppress(PySparkException):
            if spark.conf.isModifiable(key):
                values[key] = spark.conf.get(key, None)
    return values
