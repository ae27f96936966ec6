"""Bringing a lake of an older format to this one. Each step is one commit, and is skipped once it is done.

Format 3 adds tables to format 2 and columns to `runs`, and gathers the small files into `lake.json`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.errors import DtgramsError
from dtgrams.lake.files.folder import wrong_key
from dtgrams.lake.gram_tables import GRAM_TABLES
from dtgrams.lake.migrations.old_files import remove_old_files
from dtgrams.lake.store import Store
from dtgrams.lake.tables import TABLES, Table, column_names
from dtgrams.lake.upkeep import existing_tables


class Migration(NamedTuple):
    """`versions` has the tables' versions before it began."""

    from_format: int
    versions: dict[str, int | None]


@contextmanager
def migrating(store: Store) -> Iterator[Migration]:
    """Rewrite the tables that need it. The block fills the new ones, and the lake has this format when it ends."""
    state = store.folder.state()
    if not state.generation:
        _check_old_files(store)
    from_format = state.migrating_from or 0
    versions = state.versions_before or {table.name: store.version(table.name) for table in TABLES}
    # From here on older releases refuse the lake.
    store.update_state(versions_before=versions)
    remove_old_files(store.folder)
    if from_format == 1:
        # Format 1 had arrays of hashes under these names. They are made again from the parses.
        for name in GRAM_TABLES:
            store.drop(name)
    for table in existing_tables(store):
        if store.read_all(table.name).columns != column_names(table.stored_schema):
            store.recreate(table.name, _upgraded(store, table))
        if table.keeps_unwanted and from_format == 1:
            store.drop(_spare(table))
    yield Migration(from_format, versions)
    store.update_state(migrating_from=None, versions_before={})


def _check_old_files(store: Store) -> None:
    """Older formats kept no fingerprint of their key and no list of their files, so the tables must vouch for them."""
    if not store.exists("comments"):
        return
    folder, state, comments = store.folder, store.folder.state(), store.read_all("comments")
    if not state.settings:
        raise DtgramsError(
            f"{folder.url}/settings.json is missing or empty, and the defaults could drop documents. Restore it from a "
            "backup, or from the `settings` column of the table `runs`"
        )
    if "bucket" in comments.columns and not comments.limit(100).where(F.col("bucket") != store.bucket).isEmpty():
        raise wrong_key(folder, "is not the one that the tables were written with")
    if not state.erased and not store.read_all("sources").where("map_contains_key(dropped, 'erased')").isEmpty():
        raise DtgramsError(
            f"{folder.url}/erased.json is missing or empty, and forgotten authors would come back; restore it from a "
            "backup"
        )


def _upgraded(store: Store, table: Table) -> DataFrame:
    rows = store.read_all(table.name)
    rows = rows.select("*", *(F.lit(None).alias(name) for name in table.columns if name not in rows.columns))
    if table.keeps_unwanted and store.exists(_spare(table)):
        # A row that was wanted again stands in both tables.
        spare = store.read_all(_spare(table)).join(rows, list(table.key), "left_anti")
        rows = rows.unionByName(spare.withColumnRenamed("spared", "retired"), allowMissingColumns=True)
    # An author is found quickly, and a source removed cheaply, only if each lies in few files.
    apart = [*table.partitions, *["source"] * ("source" in table.columns)]
    return rows.repartitionByRange(*apart, store.bucket) if table.clustered else rows


def _spare(table: Table) -> str:
    """Format 1 kept unwanted rows in a table of their own."""
    return f"spare_{table.name}"
