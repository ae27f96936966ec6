"""Migrating the tables and files of a lake, where the pipeline keeps its results, from an older format to this one.

Each step is one commit and can be repeated, so a migration that was killed resumes.

- Format 1 stored the counts and weights of grams (small patterns in a text) as arrays of hashes. It moved rows that
  were no longer wanted to `spare_*` tables, whereas later formats leave them in place with a time in `retired`.
  It had no `bucket` column, the hash of the author on which later formats sort their `clustered` tables.
- Format 2 lacks some tables of format 3 and some columns of `runs`, `scores` and `curves`.
- Both kept the lake's state, all that it remembers outside its tables, in many small files. Format 3 has `lake.json`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.errors import DtgramsError
from dtgrams.lake.files.folder import wrong_key_error
from dtgrams.lake.gram_tables import GRAM_TABLES
from dtgrams.lake.migrations.formats import is_before_migration
from dtgrams.lake.migrations.old_files import remove_old_files
from dtgrams.lake.store import Store
from dtgrams.lake.tables import TABLES, Table, column_names
from dtgrams.lake.upkeep import existing_tables

# Buckets are hashed with the lake's secret key. A wrong key changes nearly every bucket, so a few rows reveal it.
_ROWS_TO_CHECK_KEY = 100


class Migration(NamedTuple):
    """A migration in progress.

    Attributes:
        from_format: The format that the lake had.
        versions: The Delta version of each table before the migration began, or None if the table did not exist.
    """

    from_format: int
    versions: dict[str, int | None]


@contextmanager
def migrating(store: Store) -> Iterator[Migration]:
    """Upgrade the existing tables, let the `with` block fill the new ones, and then mark the migration as finished."""
    state = store.folder.state()
    # Only the first attempt can check the old files. A migration that resumes may have removed them already.
    if is_before_migration(state):
        _check_old_files(store)
    # Reading an old lake's state has set `migrating_from` to its format.
    from_format = state.migrating_from
    assert from_format is not None, "only a lake of an older format is migrated"
    # A migration that resumes keeps the versions from its first attempt.
    versions = state.versions_before or {table.name: store.version(table.name) for table in TABLES}
    # This saves the state in the current format, so older releases refuse the lake from here on.
    store.update_state(versions_before=versions)
    remove_old_files(store.folder)
    _upgrade_tables(store, from_format)
    yield Migration(from_format, versions)
    store.update_state(migrating_from=None, versions_before={})


def _check_old_files(store: Store) -> None:
    """Raise if the tables show that the lake's settings or list of erased authors is lost, or that its key is wrong.

    Older formats kept no fingerprint of the key and no list of their files, so only the tables can reveal this.
    """
    if not store.exists("comments"):
        return
    folder = store.folder
    state = folder.state()
    comments = store.read_all("comments")
    if not state.settings:
        raise DtgramsError(
            f"{folder.url}/settings.json is missing or empty, and the defaults could drop documents. Restore it from a "
            "backup, or from the `settings` column of the table `runs`"
        )
    if "bucket" in comments.columns:
        in_wrong_bucket = comments.limit(_ROWS_TO_CHECK_KEY).where(F.col("bucket") != store.bucket)
        if not in_wrong_bucket.isEmpty():
            raise wrong_key_error(folder, "is not the one that the tables were written with")
    if not state.erased:
        # If rows of an input were dropped for belonging to erased authors, there must have been a list of those.
        sources_with_erased_rows = store.read_all("sources").where("map_contains_key(dropped, 'erased')")
        if not sources_with_erased_rows.isEmpty():
            raise DtgramsError(
                f"{folder.url}/erased.json is missing or empty, and forgotten authors would come back; restore it from "
                "a backup"
            )


def _upgrade_tables(store: Store, from_format: int) -> None:
    """Rewrite each table whose columns differ from the current format's, and drop the tables that only format 1 had."""
    if from_format == 1:
        # Format 1 had arrays of hashes under these names. The tables are made again from the parses.
        for name in GRAM_TABLES:
            store.drop(name)
    for table in existing_tables(store):
        if store.read_all(table.name).columns != column_names(table.stored_schema):
            store.recreate(table.name, _upgraded_rows(store, table))
        if table.keeps_unwanted and from_format == 1:
            store.drop(_spare_table_name(table))


def _upgraded_rows(store: Store, table: Table) -> DataFrame:
    """Return a table's rows with nulls in the new columns, and with the rows of its spare table as retired rows."""
    rows = store.read_all(table.name)
    new_columns = [F.lit(None).alias(name) for name in table.columns if name not in rows.columns]
    rows = rows.select("*", *new_columns)
    spare_table = _spare_table_name(table)
    if table.keeps_unwanted and store.exists(spare_table):
        # A row that was wanted again is in both tables.
        spare_rows = store.read_all(spare_table).join(rows, list(table.key), "left_anti")
        rows = rows.unionByName(spare_rows.withColumnRenamed("spared", "retired"), allowMissingColumns=True)
    if not table.clustered:
        return rows
    # An author is found quickly, and an input is removed cheaply, only if the rows of each lie in few files.
    range_columns = list(table.partitions)
    if "source" in table.columns:
        range_columns.append("source")
    return rows.repartitionByRange(*range_columns, store.bucket)


def _spare_table_name(table: Table) -> str:
    """Return the name of the table in which format 1 kept the rows of `table` that were no longer wanted."""
    return f"spare_{table.name}"
