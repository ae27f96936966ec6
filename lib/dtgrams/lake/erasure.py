"""Erase an author from every table, from the files on disk, and from later runs."""

import unicodedata
from functools import reduce
from operator import or_

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.errors import DtgramsError
from dtgrams.lake import upkeep
from dtgrams.lake.folder import Folder
from dtgrams.lake.store import Store, one_of
from dtgrams.lake.tables import Table

# The erasures that have begun and not ended: each author's tombstone, with the pairs that they were in.
_UNFINISHED = "erasing.json"
_AROUND_A_NAME = r"^[\s\p{Z}]*(/?u/|/user/)?|[\s\p{Z}]+$"
_FILES_WITH_NAMES = ("report", "reports", "staging", "logs")


def erase(store: Store, author: str) -> bool:
    """False, with nothing changed, if the lake holds nothing of the author. The caller must hold the lock."""
    folder, tables = store.folder, [table for table in upkeep.existing_tables(store) if table.erased_by]
    unfinished, tombstone = folder.read_json(_UNFINISHED, {}), folder.names().tombstone(author)
    if tombstone not in unfinished:
        naming = [table for table in tables if table.people]
        if not any(_names(store, table, author) for table in naming):
            return False
        unfinished[tombstone] = sorted({pair for table in naming for pair in _pairs(store, table, author)})
        folder.write_json(_UNFINISHED, unfinished)
    folder.remember_erased(author)
    for name in _FILES_WITH_NAMES:
        folder.remove(name)
    _remove_from_bot_lists(folder, author)
    for table in tables:
        if table.erased_by == "pair":
            store.delete(table.name, one_of("pair", unfinished[tombstone]))
        elif spellings := _theirs(store.read_all(table.name), table, author).select("author").distinct().collect():
            store.delete_matching(table.name, store.frame((row.asDict() for row in spellings), "author string"))
    upkeep.purge(store)
    del unfinished[tombstone]
    folder.write_json(_UNFINISHED, unfinished) if unfinished else folder.remove(_UNFINISHED)
    return True


def require_finished(folder: Folder) -> None:
    """Half-erased tables disagree with one another, so nothing may be built on them."""
    if folder.exists(_UNFINISHED):
        raise DtgramsError("`dtgrams forget` was interrupted on this lake: run it again with the same name first")


def _theirs(rows: DataFrame, table: Table, author: str) -> DataFrame:
    if table.has_gram_rows:
        # Each name is then tested once, and not once for each gram. Spark cannot move the test below `first`.
        others = [name for name in table.partitions if name in rows.columns]
        rows = rows.groupBy(F.col("author").alias("name"), *others).agg(F.first("author").alias("author"))
    # Rows from lake format 1 have names as their files spelt them.
    forms = [unicodedata.normalize(form, author.lower()) for form in ("NFC", "NFD")]

    def names_them(column: str) -> Column:
        names = F.col(column) if dict(rows.dtypes)[column].startswith("array") else F.array(column)
        return F.exists(names, lambda name: F.regexp_replace(F.lower(name), _AROUND_A_NAME, "").isin(forms))

    return rows.where(reduce(or_, map(names_them, table.people)))


def _names(store: Store, table: Table, author: str) -> bool:
    """Whether the table names the author, now or in a file that only an older version uses."""
    current = store.read_all(table.name).select(*table.people)
    if not _theirs(current, table, author).isEmpty():
        return True
    location = store.sql("DESCRIBE DETAIL {table}", table.name)[0].location if store.schema else store.url(table.name)
    options = {"recursiveFileLookup": "true", "pathGlobFilter": "*.parquet", "ignoreCorruptFiles": "true"}
    try:
        files = store.spark.read.schema(current.schema).options(**options).parquet(location)
        return not _theirs(files, table, author).isEmpty()
    except PySparkException:
        # A catalog may forbid reading its tables' files.
        if not store.schema:
            raise
        return False


def _pairs(store: Store, table: Table, author: str) -> list[str]:
    if not {"pair", "pairs"} & set(table.columns):
        return []
    pair = F.col("pair") if "pair" in table.columns else F.explode("pairs")
    return [name for (name,) in _theirs(store.read_all(table.name), table, author).select(pair).distinct().collect()]


def _remove_from_bot_lists(folder: Folder, author: str) -> None:
    settings = folder.settings()
    if any(author.lower() in names for names in settings.get("bots", {}).values()):
        bots = {key: [name for name in names if name != author.lower()] for key, names in settings["bots"].items()}
        folder.store_settings(settings | {"bots": bots})
