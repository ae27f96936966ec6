"""Searching a lake for an author's name: in its tables, in files that no table uses, and in its other files."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from operator import or_

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.corpus.text.names import name_key
from dtgrams.errors import DtgramsError
from dtgrams.lake.files.folder import FOLDERS_WITH_NAMES, INCOMING, LOGS, OWN_ENTRIES, Folder
from dtgrams.lake.store import Store
from dtgrams.lake.tables import BY_NAME, Table
from dtgrams.lake.upkeep import existing_tables

_AROUND_A_NAME = r"^[\s\p{Z}]*(/?u/|/user/)?|[\s\p{Z}]+$"
_BLOCK_BYTES = 2**24


def rows_naming(rows: DataFrame, table: Table, author: str) -> DataFrame:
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


def is_named(store: Store, author: str) -> bool:
    """Whether the lake has the author in a table, in an older version of one, or on the way into one."""
    if any(_tables_naming(store, author)):
        return True
    if store.folder.exists(INCOMING) and _files_name(store, store.url(INCOMING), BY_NAME["comments"], author):
        return True
    # The name may still be in a log, or in a report made with --names, after the author's rows were deleted.
    if _has_name_in_plain_files(store.folder, LOGS, author):
        return True
    reports = [name for place in ("report", "reports") for name in store.folder.files_below(place)]
    tables = (
        csv.DictReader(io.StringIO(store.folder.read(name).decode(errors="replace")))
        for name in reports
        if name.endswith(".csv")
    )
    return any(name_key(row.get("author") or "") == name_key(author) for rows in tables for row in rows)


def first_trace(store: Store, author: str) -> str | None:
    """A place that still has the author after an erasure, or None."""
    for table in _tables_naming(store, author):
        return f"the table {table}"
    return next((name for name in FOLDERS_WITH_NAMES if store.folder.files_below(name)), None)


def require_none_in_other_files(folder: Folder, author: str) -> None:
    """Raise if a user's own file in the lake's folder, such as an export, has the name. The file is not deleted."""
    for entry in folder.entries(""):
        if entry not in OWN_ENTRIES and _has_name_in_plain_files(folder, entry, author):
            raise DtgramsError(
                f"the author is erased from all that dtgrams keeps, but {folder.url}/{entry} has the name too. "
                "dtgrams does not own it, and has left it for you to delete"
            )


def unused_files(store: Store, table: Table) -> list[str]:
    """The Parquet files in the folder of a table at a path that its current version does not use."""
    used = store.data_files(table.name)
    if used is None:
        return []
    files = (name for name in store.folder.files_below(table.name) if "/_delta_log/" not in name)
    return [name for name in files if name.endswith(".parquet") and name.rpartition("/")[2] not in used]


def without_name(path: str, author: str) -> str:
    return re.sub(re.escape(author), "(erased)", path, flags=re.IGNORECASE)


def mentions(content: bytes, author: str) -> bool:
    """Whether the name stands there as a word of its own."""
    return bool(re.search(rb"(?<![\w-])" + re.escape(author.encode()) + rb"(?![\w-])", content, re.IGNORECASE))


def _tables_naming(store: Store, author: str) -> Iterator[str]:
    for table in existing_tables(store):
        if not table.people:
            continue
        if not store.schema:
            is_naming = _files_name(store, store.url(table.name), table, author)
        else:
            is_naming = not rows_naming(store.read_all(table.name), table, author).isEmpty()
            location = store.sql("DESCRIBE DETAIL {table}", table.name)[0].location
            # A catalog may forbid reading its tables' files.
            with suppress(PySparkException):
                is_naming = is_naming or _files_name(store, location, table, author)
        if is_naming:
            yield table.name


def _files_name(store: Store, location: str, table: Table, author: str) -> bool:
    """Whether a Parquet file there names the author, whichever version of the table it belongs to."""
    schema = store.frame([], table.schema).select(*table.people).schema
    options = {"recursiveFileLookup": "true", "pathGlobFilter": "*.parquet", "ignoreCorruptFiles": "true"}
    rows = store.spark.read.schema(schema).options(**options).parquet(location)
    return not rows_naming(rows, table, author).isEmpty()


def _has_name_in_plain_files(folder: Folder, entry: str, author: str) -> bool:
    for name in folder.files_below(entry):
        with folder.fs.open(folder.path(name), "rb") as file:
            while block := file.read(_BLOCK_BYTES):
                if mentions(block + file.readline(), author):
                    return True
    return False
