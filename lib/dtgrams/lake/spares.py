"""Bring a table in line with what is wanted, without throwing costly rows away."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.lake.tables import Lake


def keep_only(lake: Lake, table: str, wanted: DataFrame) -> None:
    """Move rows whose `key` is not wanted to the spare table, and fetch wanted ones back from it.

    Rows are copied before they are deleted, so a kill in between loses nothing.
    """
    if not lake.exists(table):
        return
    spare, keys = f"spare_{table}", wanted.select("key")
    unwanted = lake.read(table).join(keys, "key", "left_anti")
    if not unwanted.select("key").isEmpty():
        new = unwanted.join(lake.read(spare).select("key"), "key", "left_anti")
        lake.append(spare, new.withColumn("spared", F.current_timestamp()))
        lake.delete_matching(table, unwanted.select("key"))
    if lake.exists(spare):
        back = lake.read(spare).join(keys.join(lake.read(table).select("key"), "key", "left_anti"), "key", "left_semi")
        if not back.select("key").isEmpty():
            lake.append(table, back)
