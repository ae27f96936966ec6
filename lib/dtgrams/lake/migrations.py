"""Bringing the tables of lake format 1 to format 2. Each step is one commit, and is skipped once it is done."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.lake.folder import FORMAT
from dtgrams.lake.store import Store
from dtgrams.lake.tables import TABLES, Table, column_names
from dtgrams.lake.upkeep import existing_tables
from dtgrams.lake.weights import VIEWS


@contextmanager
def migrating(store: Store) -> Iterator[dict[str, int | None]]:
    """Rewrite the tables, and give the versions that they had before.

    The block then fills the tables that are new, and the lake is of this format when it ends.
    """
    versions = store.folder.read_json("lake.json", {}).get("versions")
    versions = versions or {table.name: store.version(table.name) for table in TABLES}
    # From here on the older release refuses the lake.
    store.folder.write_json("lake.json", {"format": FORMAT, "migrating_from": 1, "versions": versions})
    for table in existing_tables(store):
        if store.read_all(table.name).columns != column_names(table.stored_schema):
            store.recreate(table.name, _upgraded(store, table))
        if table.keeps_unwanted:
            store.drop(_spare(table))
    yield versions
    for name in VIEWS:
        store.drop(name)
    store.folder.write_json("lake.json", {"format": FORMAT})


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
