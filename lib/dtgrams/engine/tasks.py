"""Spreading rows evenly over Spark's partitions, and so over its tasks."""

from collections.abc import Sequence
from itertools import cycle

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from dtgrams.lake.arrow import local_frame

# `balance_tasks` needs, for each partition, a number that Spark hashes to it. With this many tries for each partition,
# it is very unlikely that any partition is missed.
_NUMBERS_TRIED_PER_PARTITION = 20


def balance_tasks(rows: DataFrame, column: str, values: Sequence[str], partitions: int) -> DataFrame:
    """Repartition by a column that has few values, dealing the values to the partitions round-robin.

    Repartitioning by the column itself would hash its values, which leaves some partitions empty and gives others
    several. Instead each value gets a number, in a new column `slot`, that hashes to the partition meant for it.

    Args:
        rows: The rows to repartition. A row whose value is not in `values` is dropped.
        column: The name of a string column.
        values: The column's distinct values. The first goes to the first partition, whose task Spark starts first.
        partitions: The largest number of partitions to make.
    """
    spark = rows.sparkSession
    partitions = min(partitions, len(values))
    slots = cycle(_slot_of_each_partition(spark, partitions))
    slot_rows = ({column: value, "slot": next(slots)} for value in values)
    slot_of_value = local_frame(spark, slot_rows, f"{column} string, slot long")
    return rows.join(F.broadcast(slot_of_value), column, "inner").repartition(partitions, "slot")


def assign_equal_tasks(rows: DataFrame, tasks: int, order: Sequence[str]) -> DataFrame:
    """Add a column `task` that cuts the rows into equal parts, numbered from "1".

    The rows are sorted by the columns in `order`, which must have no ties.
    """
    # This expression puts all rows into one window. A constant would do so too, but Spark would warn that they all go
    # to one partition, which does no harm here because callers pass few rows.
    all_rows = Window.partitionBy(F.col(order[0]).isNull()).orderBy(*order)
    return rows.withColumn("task", F.ntile(tasks).over(all_rows).cast("string"))


def repartition_by_task(rows: DataFrame, tasks: int) -> DataFrame:
    """Make one partition for each value of the column `task` that `assign_equal_tasks` added."""
    task_names = [str(number) for number in range(1, tasks + 1)]
    return balance_tasks(rows, "task", task_names, tasks)


def _slot_of_each_partition(spark: SparkSession, partitions: int) -> list[int]:
    """Return one number for each partition, in order, that Spark's hash partitioning sends to that partition."""
    numbers = spark.range(_NUMBERS_TRIED_PER_PARTITION * partitions, numPartitions=1)
    partition_of_number = F.pmod(F.hash("id"), F.lit(partitions))
    number_by_partition: dict[int, int] = dict(numbers.select(partition_of_number, "id").collect())
    return [number_by_partition[partition] for partition in sorted(number_by_partition)]
