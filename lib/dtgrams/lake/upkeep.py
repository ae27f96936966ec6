"""Compaction and vacuuming."""

from collections.abc import Iterator
from contextlib import contextmanager

from dtgrams.lake.schemas import SPARED, TABLES
from dtgrams.lake.tables import Lake

_RETENTION_CHECK = "spark.databricks.delta.retentionDurationCheck.enabled"
_DELTA_RETENTION_DAYS = 7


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
    with _retention(lake, days):
        lake.sql(f"VACUUM {{table}} RETAIN {24 * days} HOURS", table)


def purge(lake: Lake, table: str) -> None:
    """Leave no deleted row on disk."""
    if lake.sql("DESCRIBE DETAIL {table}", table)[0].properties.get("delta.enableDeletionVectors") == "true":
        # Someone turned these on, and with them a deletion only marks its rows.
        lake.sql("REORG TABLE {table} APPLY (PURGE)", table)
    vacuum(lake, table, 0)


@contextmanager
def _retention(lake: Lake, days: int) -> Iterator[None]:
    """Delta refuses a short retention for fear of other writers, which the lake's lock keeps out."""
    if days >= _DELTA_RETENTION_DAYS:
        yield
        return
    before = lake.spark.conf.get(_RETENTION_CHECK, "true")
    lake.spark.conf.set(_RETENTION_CHECK, "false")
    try:
        yield
    finally:
        lake.spark.conf.set(_RETENTION_CHECK, str(before))
