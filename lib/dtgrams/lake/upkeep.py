"""Maintenance of the Delta tables in a lake, where the pipeline keeps its results: compaction, VACUUM and retention."""

from concurrent.futures import ThreadPoolExecutor

from dtgrams.lake.session import temporary_settings
from dtgrams.lake.store import Store
from dtgrams.lake.tables import TABLES, Table

# By default, Delta keeps the data files and the log of old versions for this long.
DELTA_KEEPS_FILES_DAYS = 7
DELTA_KEEPS_LOG_DAYS = 30

_FILE_RETENTION_PROPERTY = "delta.deletedFileRetentionDuration"
_RETENTION_CHECK_SETTING = "spark.databricks.delta.retentionDurationCheck.enabled"
_VACUUM_SETTINGS = {
    # Delta's retention check refuses to delete recent files, which another writer may need. A lake has only one writer.
    _RETENTION_CHECK_SETTING: "false",
    # By default VACUUM lists each table with 10,000 tasks, and a lake's tables have few folders.
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "8",
}
# A VACUUM is many tiny Spark jobs, so several tables are vacuumed at once.
_VACUUM_THREADS = 3


def existing_tables(store: Store) -> list[Table]:
    return [table for table in TABLES if store.exists(table.name)]


def keep_versions(store: Store, days: int) -> None:
    """Set the table properties that let time travel go back `days` days. An old version needs its files and its log."""
    retention = {
        _FILE_RETENTION_PROPERTY: f"interval {days} days",
        "delta.logRetentionDuration": f"interval {max(days, DELTA_KEEPS_LOG_DAYS)} days",
    }
    for table in existing_tables(store):
        current = _get_properties(store, table)
        if any(current.get(key) != value for key, value in retention.items()):
            store.before_write()
            _set_properties(store, table, retention)


def compact_and_vacuum(store: Store, keep_versions_days: int, keep_retired_days: int) -> None:
    """Delete expired rows, merge small files, and delete the files of old versions.

    Args:
        store: The lake's tables.
        keep_versions_days: How long old versions of a table stay readable.
        keep_retired_days: How long rows that are no longer wanted are kept, in case they are wanted again.
    """
    tables = existing_tables(store)
    for table in tables:
        # In such a table, a row that is no longer wanted stays, with the time at which it became so in `retired`.
        if table.keeps_unwanted:
            store.delete(table.name, f"retired < current_timestamp() - INTERVAL {keep_retired_days} DAYS")
        with store.writing(table):
            store.sql("OPTIMIZE {table}", table.name)
    _vacuum(store, tables, keep_versions_days)


def purge(store: Store) -> None:
    """Remove all deleted rows from the disk, and with them every older version of every table."""
    tables = existing_tables(store)
    for table in tables:
        if _get_properties(store, table).get("delta.enableDeletionVectors") == "true":
            # Someone has turned on deletion vectors, with which a deletion only marks its rows and rewrites no file.
            store.before_write()
            store.sql("REORG TABLE {table} APPLY (PURGE)", table.name)
    _vacuum(store, tables, days=0)


def _vacuum(store: Store, tables: list[Table], days: int) -> None:
    """Delete the files that no version of the last `days` days needs."""
    store.before_write()
    with (
        temporary_settings(store.spark, _VACUUM_SETTINGS) as applied_settings,
        ThreadPoolExecutor(_VACUUM_THREADS) as pool,
    ):
        is_check_off = _RETENTION_CHECK_SETTING in applied_settings
        vacuum_table = _vacuum_with_retain_clause if is_check_off else _vacuum_with_table_property
        # Reading the results raises the first error from any thread.
        list(pool.map(lambda table: vacuum_table(store, table, days), tables))


def _vacuum_with_retain_clause(store: Store, table: Table, days: int) -> None:
    store.sql(f"VACUUM {{table}} RETAIN {24 * days} HOURS", table.name)


def _vacuum_with_table_property(store: Store, table: Table, days: int) -> None:
    """Vacuum by changing the table's retention for a moment, since serverless compute keeps the retention check on."""
    default_retention = f"interval {DELTA_KEEPS_FILES_DAYS} days"
    previous_retention = _get_properties(store, table).get(_FILE_RETENTION_PROPERTY, default_retention)
    _set_properties(store, table, {_FILE_RETENTION_PROPERTY: f"interval {days} days"})
    try:
        store.sql("VACUUM {table}", table.name)
    finally:
        _set_properties(store, table, {_FILE_RETENTION_PROPERTY: previous_retention})


def _set_properties(store: Store, table: Table, properties: dict[str, str]) -> None:
    assignments = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
    store.sql(f"ALTER TABLE {{table}} SET TBLPROPERTIES ({assignments})", table.name)


def _get_properties(store: Store, table: Table) -> dict[str, str]:
    return store.sql("DESCRIBE DETAIL {table}", table.name)[0].properties
