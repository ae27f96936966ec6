"""Searching a lake, the folder of the pipeline's results, for an author's name before and after an erasure.

The search covers the Delta tables, the data files of their older versions, and logs, reports and other files.
"""

import csv
import io
import re
from contextlib import suppress
from functools import reduce
from operator import or_

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.corpus.text.names import name_key
from dtgrams.errors import DtgramsError
from dtgrams.lake.files.folder import FOLDERS_WITH_NAMES, INCOMING, LOGS, MANAGED_ENTRIES, REPORT_FOLDERS, Folder
from dtgrams.lake.migrations.old_names import NAME_SURROUNDINGS, unicode_spellings
from dtgrams.lake.store import Store
from dtgrams.lake.tables import BY_NAME, Table
from dtgrams.lake.upkeep import existing_tables

# Plain files are searched in blocks of this size, since an export may not fit in memory.
_BLOCK_BYTES = 2**24


def rows_naming(rows: DataFrame, table: Table, author: str) -> DataFrame:
    """Return the rows of `table` that have the author, in any spelling, in a column of names.

    Some tables have a row for each gram, a small pattern in a text. For those, the result has only one row for each
    spelling and partition, with the column `author` and the partition columns.
    """
    if table.has_gram_rows:
        # Grouping first tests each name once, rather than once for each gram. `author` is made an aggregate because
        # Spark would otherwise move the test back below the grouping.
        partition_columns = [name for name in table.partitions if name in rows.columns]
        rows = rows.groupBy(F.col("author").alias("name"), *partition_columns).agg(F.first("author").alias("author"))
    conditions = [_column_has_name(rows, column, author) for column in table.name_columns]
    return rows.where(reduce(or_, conditions))


def is_named(store: Store, author: str) -> bool:
    """Return whether the author is in any version of a table, in comments waiting to be stored, a log or a report."""
    if _first_table_naming(store, author) is not None:
        return True
    folder = store.folder
    if folder.exists(INCOMING) and _parquet_files_have_name(store, store.url(INCOMING), BY_NAME["comments"], author):
        return True
    # The name may still be in a log, or in a report made with --names, after the author's rows were deleted.
    return _plain_files_have_name(folder, LOGS, author) or _reports_have_name(folder, author)


def first_trace(store: Store, author: str) -> str | None:
    """Return a description of a place that may still hold the author after an erasure, or None if there is none."""
    table = _first_table_naming(store, author)
    if table is not None:
        return f"the table {table}"
    # An erasure deletes these folders whole, so any file in them counts.
    for name in FOLDERS_WITH_NAMES:
        if store.folder.files_below(name):
            return name
    return None


def require_none_in_other_files(folder: Folder, author: str) -> None:
    """Raise if a user's own file in the lake's folder, such as an export, has the name. The file is not deleted."""
    for entry in folder.entries(""):
        if entry not in MANAGED_ENTRIES and _plain_files_have_name(folder, entry, author):
            raise DtgramsError(
                f"the author is erased from all that dtgrams keeps, but {folder.url}/{entry} has the name too. "
                "dtgrams does not own it, and has left it for you to delete"
            )


def unused_files(store: Store, table: Table) -> list[str]:
    """Return the Parquet files in a table's folder that its current version does not use.

    The result is empty if Spark cannot list all the files in use. The table must be at a path, not in a catalog.
    """
    files_in_use = store.data_files(table.name)
    if files_in_use is None:
        return []
    unused = []
    for path in store.folder.files_below(table.name):
        is_data_file = path.endswith(".parquet") and "/_delta_log/" not in path
        if is_data_file and path.rpartition("/")[2] not in files_in_use:
            unused.append(path)
    return unused


def redact_name(path: str, author: str) -> str:
    """Return a path with the author's name, in any letter case, replaced by `(erased)`."""
    return re.sub(re.escape(author), "(erased)", path, flags=re.IGNORECASE)


def mentions(content: bytes, author: str) -> bool:
    """Return whether `content` has the name as a whole word, in any letter case."""
    whole_word = rb"(?<![\w-])" + re.escape(author.encode()) + rb"(?![\w-])"
    return re.search(whole_word, content, re.IGNORECASE) is not None


def _column_has_name(rows: DataFrame, column: str, author: str) -> Column:
    """Return the condition that a column, which holds a name or an array of names, has the author in any spelling."""
    # Older lakes stored names as given: with accents in either Unicode form, and with spaces or `u/` around them.
    spellings = unicode_spellings(author.lower())
    is_array = dict(rows.dtypes)[column].startswith("array")
    names = F.col(column) if is_array else F.array(column)
    return F.exists(names, lambda name: F.regexp_replace(F.lower(name), NAME_SURROUNDINGS, "").isin(spellings))


def _first_table_naming(store: Store, author: str) -> str | None:
    for table in existing_tables(store):
        if table.name_columns and _table_has_name(store, table, author):
            return table.name
    return None


def _table_has_name(store: Store, table: Table, author: str) -> bool:
    """Return whether a table has the author. Its older versions are searched too, if their files may be read."""
    # Tables that are not in a catalog are folders in the lake's folder, with the files of all their versions.
    if not store.catalog_schema:
        return _parquet_files_have_name(store, store.url(table.name), table, author)
    has_name = not rows_naming(store.read_all(table.name), table, author).isEmpty()
    location = store.sql("DESCRIBE DETAIL {table}", table.name)[0].location
    if not has_name:
        # A catalog may forbid reading its tables' files directly.
        with suppress(PySparkException):
            has_name = _parquet_files_have_name(store, location, table, author)
    return has_name


def _parquet_files_have_name(store: Store, location: str, table: Table, author: str) -> bool:
    """Return whether any Parquet file below `location` has the author, whichever version of `table` it belongs to."""
    schema = store.frame([], table.schema).select(*table.name_columns).schema
    options = {"recursiveFileLookup": "true", "pathGlobFilter": "*.parquet", "ignoreCorruptFiles": "true"}
    rows = store.spark.read.schema(schema).options(**options).parquet(location)
    return not rows_naming(rows, table, author).isEmpty()


def _plain_files_have_name(folder: Folder, entry: str, author: str) -> bool:
    """Return whether the bytes of a file, or of any file below a folder, have the name as a whole word."""
    for name in folder.files_below(entry):
        with folder.fs.open(folder.path(name), "rb") as file:
            while block := file.read(_BLOCK_BYTES):
                # Reading on to the end of the line keeps a name from being cut in two.
                if mentions(block + file.readline(), author):
                    return True
    return False


def _reports_have_name(folder: Folder, author: str) -> bool:
    """Return whether the author is in the `author` column of a report's CSV file."""
    paths = [path for report_folder in REPORT_FOLDERS for path in folder.files_below(report_folder)]
    for path in paths:
        if path.endswith(".csv"):
            rows = csv.DictReader(io.StringIO(folder.read(path).decode(errors="replace")))
            if any(name_key(row.get("author") or "") == name_key(author) for row in rows):
                return True
    return False
