"""Bringing a lake of an older format to this one. Each step is one commit, and is skipped once it is done.

Format 3 adds tables to format 2 and changes none. Its number keeps out older releases, whose `forget` would miss them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.lake.folder import FORMAT
from dtgrams.lake.gram_tables import GRAM_TABLES
from dtgrams.lake.store import Store
from dtgrams.lake.tables import TABLES, Table, column_names
from dtgrams.lake.upkeep import existing_tables

_FEATURES_OF_FORMAT_2 = "counted.json"


class Migration(NamedTuple):
    """`versions` has the tables' versions before it began."""

    from_format: int
    versions: dict[str, int | None]


@contextmanager
def migrating(store: Store) -> Iterator[Migration]:
    """Rewrite the tables that need it. The block fills the new ones, and the lake has this format when it ends."""
    marker = store.folder.read_json("lake.json", {})
    from_format = marker.get("migrating_from", marker["format"])
    versions = marker.get("versions") or {table.name: store.version(table.name) for table in TABLES}
    # From here on older releases refuse the lake.
    store.folder.write_json("lake.json", {"format": FORMAT, "migrating_from": from_format, "versions": versions})
    if from_format == 1:
        _upgrade_format_1(store)
    yield Migration(from_format, versions)
    store.folder.remove(_FEATURES_OF_FORMAT_2)
    store.folder.write_json("lake.json", {"format": FORMAT})


def _upgrade_format_1(store: Store) -> None:
    # Format 1 had arrays of hashes under these names. They are made again from the parses.
    for name in GRAM_TABLES:
        store.drop(name)
    for table in existing_tables(store):
        if store.read_all(table.name).columns != column_names(table.stored_schema):
            store.recreate(table.name, _upgraded(store, table))
        if table.keeps_unwanted:
            store.drop(_spare(table))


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
