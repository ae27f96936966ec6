"""Compaction and vacuuming."""

from collections.abc import Iterator
from contextlib import contextmanager

from dtgrams.lake.schemas import SPARED, TABLES
from dtgrams.lake.tables import Lake

_VACUUMING = {
    # Delta refuses a short retention for fear of other writers, which the lake's lock keeps out.
    "spark.databricks.delta.retentionDurationCheck.enabled": "false",
    # By default it lists each table with 10,000 tasks, and ours have few folders.
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "8",
}


def maintain(lake: Lake, keep_versions_days: int, keep_spare_days: int) -> None:
    for table in SPARED:
        lake.delete(f"spare_{table}", f"spared < current_timestamp() - INTERVAL {keep_spare_days} DAYS")
    for table in filter(lake.exists, TABLES):
        lake.before_write()
        lake.sql("OPTIMIZE {table}", table)
        vacuum(lake, table, keep_versions_days)


def vacuum(lake: Lake, table: str, days: int) -> None:
    """Remove the files that only older versions need."""
    lake.before_write()
    with _changed(lake, _VACUUMING):
        lake.sql(f"VACUUM {{table}} RETAIN {24 * days} HOURS", table)


def purge(lake: Lake, table: str) -> None:
    """Leave no deleted row on disk."""
    if lake.sql("DESCRIBE DETAIL {table}", table)[0].properties.get("delta.enableDeletionVectors") == "true":
        # Someone turned these on, and with them a deletion only marks its rows.
        lake.sql("REORG TABLE {table} APPLY (PURGE)", table)
    vacuum(lake, table, 0)


@contextmanager
def _changed(lake: Lake, settings: dict[str, str]) -> Iterator[None]:
    conf = lake.spark.conf
    before = {key: conf.get(key, None) for key in settings if conf.isModifiable(key)}
    for key in before:
        conf.set(key, settings[key])
    try:
        yield
    finally:
        for key, value in before.items():
            conf.unset(key) if value is None else conf.set(key, value)
