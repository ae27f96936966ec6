"""Reading and writing a lake's Delta tables, at a path or in a catalog.

Changes are SQL statements. Delta's `DeltaTable` class would need its own plugin on a Spark Connect server.
"""

import re
import string
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import Any
from urllib.parse import unquote
from uuid import uuid4

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from dtgrams.errors import DtgramsError
from dtgrams.hashing import digest
from dtgrams.lake.arrow import local_frame
from dtgrams.lake.files.folder import STAGING, folder_of
from dtgrams.lake.reach import root_for_spark
from dtgrams.lake.session import LONGEST_IN_LIST, configured
from dtgrams.lake.tables import BY_NAME, Table, column_names

BUCKETS = 2**16
# Beyond this many, reading a whole table is about as quick as looking for each bucket's pages.
MOST_BUCKETS_SOUGHT = 5_000
# Parquet skips whole pages, so this is about what is read, in each file, to find one author.
ROWS_PER_PAGE = 32
# For tables with a row for each gram.
_GRAM_ROWS_LAYOUT = {
    # Spark skips pages, and some other readers only row groups.
    "parquet.page.row.count.limit": "10000",
    "parquet.block.size": str(4 * 2**20),
    # These would cost much of a write's time and save little.
    **{f"parquet.enable.dictionary#{column}": "false" for column in ("id", "weight")},
    **{f"parquet.column.statistics.enabled#{column}": "false" for column in ("id", "gram", "language")},
    "parquet.size.statistics.enabled": "false",
}
_GRAM_ROWS_WRITING = {
    # With a file open for each partition, Spark need not sort the rows by partition first.
    "spark.sql.maxConcurrentOutputFileWriters": "32",
    # A full file has more than this, and compaction would only write it again as it is.
    "spark.databricks.delta.optimize.minFileSize": str(2 * 2**20),
}
EVERYWHERE, NOWHERE = "true", "false"
# Whatever a platform turns on for new tables, so that every supported Delta can read and write ours.
_PLAIN_DELTA = {
    "delta.enableDeletionVectors": "false",
    "delta.enableRowTracking": "false",
    "delta.columnMapping.mode": "none",
    "delta.checkpointPolicy": "classic",
}
_COMMIT = re.compile(r"\d{20}\.json")

Keep = Callable[[DataFrame], DataFrame]


class Store:
    """The tables of one lake.

    Args:
        location: A folder or URI; with `folder`, `catalog.schema`.
        folder: Where a lake in a catalog keeps its files.
        before_write: A writer passes its lock's check.
    """

    def __init__(
        self,
        spark: SparkSession,
        location: str,
        folder: str | None = None,
        before_write: Callable[[], None] = lambda: None,
    ) -> None:
        self.spark, self.before_write = spark, before_write
        self.folder = folder_of(location, folder)
        self.schema = ".".join(f"`{part}`" for part in location.split(".")) if folder else None

    @cached_property
    def root(self) -> str:
        return root_for_spark(self.spark, self.folder)

    def url(self, name: str) -> str:
        """A place in the lake's folder, as Spark must be told it."""
        return f"{self.root}/{name}"

    def identifier(self, table: str) -> str:
        """The table's name in SQL."""
        return f"{self.schema}.{table}" if self.schema else f"delta.`{self.url(table).replace('`', '``')}`"

    def version(self, table: str) -> int | None:
        """None until the table is first written."""
        if not self.schema:
            # Listing the log is far quicker than loading it, which a run with nothing new would notice.
            commits = filter(_COMMIT.fullmatch, self.folder.entries(f"{table}/_delta_log"))
            return max((int(name[:20]) for name in commits), default=None)
        return self.sql("DESCRIBE HISTORY {table} LIMIT 1", table)[0].version if self.exists(table) else None

    def exists(self, table: str) -> bool:
        return (
            self.spark.catalog.tableExists(self.identifier(table)) if self.schema else self.version(table) is not None
        )

    def read(self, table: str) -> DataFrame:
        """The rows in use. A table that was never written is empty."""
        rows = self.read_all(table)
        return rows.where("retired IS NULL").drop("retired") if BY_NAME[table].keeps_unwanted else rows

    def read_all(self, table: str) -> DataFrame:
        """Retired rows too."""
        if not self.exists(table):
            return self.frame([], BY_NAME[table].stored_schema)
        return (
            self.spark.table(self.identifier(table)) if self.schema else self.spark.read.load(self.url(table), "delta")
        )

    def frame(self, rows: Iterable[Mapping[str, Any]], schema: str) -> DataFrame:
        return local_frame(self.spark, rows, schema)

    @cached_property
    def bucket(self) -> Column:
        """The bucket of a row's `author`. It is keyed, since Delta's log holds buckets and outlives erased rows."""
        salt = F.lit(self.folder.names().salt("bucket"))
        return F.pmod(F.xxhash64(salt, F.expr(person("author"))), F.lit(BUCKETS)).cast("int")

    def buckets_of(self, rows: DataFrame) -> str:
        """A condition under which a clustered table is read only where it may have the authors of `rows`.

        Other authors share those buckets, so a join must follow. It is `NOWHERE` if there are no rows.
        """
        found = rows.select(self.bucket).distinct().limit(MOST_BUCKETS_SOUGHT + 1).collect()
        if len(found) > MOST_BUCKETS_SOUGHT:
            return EVERYWHERE
        buckets = [str(bucket) for (bucket,) in sorted(found)]
        lists = (buckets[start : start + LONGEST_IN_LIST] for start in range(0, len(buckets), LONGEST_IN_LIST))
        return " OR ".join(f"bucket IN ({', '.join(each)})" for each in lists) or NOWHERE

    def of_authors(self, table: DataFrame, authors: DataFrame) -> DataFrame:
        """The rows of a clustered table that are by the authors of `authors`, without a scan of the others."""
        return by_same_people(table.where(self.buckets_of(authors)), authors, "left_semi")

    def update_state(self, **changes: Any) -> None:
        self.before_write()
        self.folder.update(**changes)

    def append(self, table: str, rows: DataFrame) -> None:
        self._write(BY_NAME[table], rows, "append")

    def replace(self, table: str, rows: DataFrame) -> None:
        """Replace all rows in one commit."""
        self._write(BY_NAME[table], rows, "overwrite")

    def recreate(self, table: str, rows: DataFrame) -> None:
        """Replace rows, columns and properties in one commit."""
        self._write(BY_NAME[table], rows, "create")

    def drop(self, name: str) -> None:
        self.before_write()
        self.sql("DROP TABLE IF EXISTS {table}", name) if self.schema else self.folder.remove(name)

    def delete(self, table: str, where: str) -> None:
        """Delta logs the condition: for one that names a person, use `delete_matching`."""
        if self.exists(table):
            with self.writing(BY_NAME[table]):
                self.spark.sql(f"DELETE FROM {self.identifier(table)} WHERE {where}")

    def delete_matching(self, table: str, rows: DataFrame, where: str = EVERYWHERE) -> None:
        """Delete the rows that equal one of `rows` in all of its columns. `where` narrows the search, in `old`."""
        self._merge(table, rows, rows.columns, where, "DELETE")

    def data_files(self, table: str) -> set[str] | None:
        """The file names, without folders, of the table's current version. None if Spark's list is incomplete."""
        names = {unquote(url).rpartition("/")[2] for url in self.read_all(table).inputFiles()}
        return names if len(names) == self.sql("DESCRIBE DETAIL {table}", table)[0].numFiles else None

    def set_retired(self, table: str, rows: DataFrame) -> None:
        """`rows` has the table's key, and `retired`: a time, or null for rows that are in use again."""
        self._merge(table, rows, BY_NAME[table].key, EVERYWHERE, "UPDATE SET retired = new.retired")

    @contextmanager
    def writing(self, table: Table) -> Iterator[None]:
        self.before_write()
        settings = dict(_GRAM_ROWS_WRITING) if table.has_gram_rows else {}
        if table.rows_per_file:
            settings["spark.sql.files.maxRecordsPerFile"] = str(table.rows_per_file)
        with configured(self.spark, settings):
            yield

    @contextmanager
    def staging(self) -> Iterator[Keep]:
        """Gives a function that computes rows once, into files that last for the block. A stream is read to its end.

        Unlike Spark's cache, files survive a lost executor, keep later plans short, and work on serverless compute.
        """
        numbers = count()

        def keep(rows: DataFrame) -> DataFrame:
            # An object store may still show a folder that was just removed, so no name is used twice.
            url = self.url(f"{STAGING}/{next(numbers)}-{uuid4().hex}")
            if rows.isStreaming:
                stream = rows.writeStream.trigger(availableNow=True).option("checkpointLocation", f"{url}-checkpoint")
                stream.start(url, "parquet").awaitTermination()
            else:
                rows.write.parquet(url)
            return self.spark.read.schema(rows.schema).parquet(url)

        self.folder.remove(STAGING)
        try:
            yield keep
        finally:
            self.folder.remove(STAGING)

    def sql(self, statement: str, table: str) -> list[Any]:
        return self.spark.sql(statement.replace("{table}", self.identifier(table))).collect()

    def _merge(self, table: str, rows: DataFrame, on: Sequence[str], where: str, action: str) -> None:
        if not self.exists(table):
            return
        view = f"dtgrams_{digest(self.folder.url, table)}"
        rows.distinct().createOrReplaceTempView(view)
        conditions = {column: f"old.{column} = new.{column}" for column in on}
        # Tables of grams are long, and have each name in one spelling.
        if "author" in conditions and not BY_NAME[table].has_gram_rows:
            conditions["author"] = f"{person('old.author')} = {person('new.author')}"
        same = " AND ".join(conditions.values())
        with self.writing(BY_NAME[table]):
            self.spark.sql(
                f"MERGE INTO {self.identifier(table)} old USING {view} new ON ({where}) AND {same} "
                f"WHEN MATCHED THEN {action}"
            )
        self.spark.catalog.dropTempView(view)

    def _write(self, table: Table, rows: DataFrame, mode: str) -> None:
        stored, version, identifier = (
            self._as_stored(table, rows),
            self.version(table.name),
            self.identifier(table.name),
        )
        if table.clustered:
            stored = stored.sortWithinPartitions(*table.partitions, "bucket")
        with self.writing(table):
            if version is None or mode == "create":
                self._create(table, stored)
            else:
                # Of two writers that started from one version, Delta then lets only the first commit.
                guard = {"txnAppId": f"dtgrams-{digest(identifier)}", "txnVersion": str(version)}
                writer = stored.write.format("delta").mode(mode).options(**guard).partitionBy(*table.partitions)
                writer.saveAsTable(identifier) if self.schema else writer.save(self.url(table.name))
        if self.version(table.name) is None:
            raise DtgramsError(
                f"Spark wrote to {self.url(table.name)}, but this machine sees nothing there; share the folder"
            )

    def _as_stored(self, table: Table, rows: DataFrame) -> DataFrame:
        if table.clustered:
            rows = rows.withColumn("bucket", self.bucket)
        if table.keeps_unwanted and "retired" not in rows.columns:
            rows = rows.withColumn("retired", F.lit(None))
        row = F.struct(*column_names(table.stored_schema)).cast(f"struct<{table.stored_schema}>")
        return rows.select(row.alias("row")).select("row.*")

    def _create(self, table: Table, rows: DataFrame) -> None:
        indexed = (*table.indexed, *["bucket"] * table.clustered, *["retired"] * table.keeps_unwanted)
        properties = _PLAIN_DELTA | {"delta.dataSkippingStatsColumns": ",".join(indexed)}
        if table.clustered:
            properties["parquet.page.row.count.limit"] = str(ROWS_PER_PAGE)
        if table.has_gram_rows:
            properties |= _GRAM_ROWS_LAYOUT
        if table.comment:
            properties["comment"] = table.comment
            comments = {name: {"comment": table.column_comments[name]} for name in rows.columns}
            rows = rows.select(*(F.col(name).alias(name, metadata=comment) for name, comment in comments.items()))
        # Creating a schema needs the privilege even where it exists.
        if self.schema and not self.spark.catalog.databaseExists(self.schema):
            self.spark.sql(f"CREATE SCHEMA IF NOT EXISTS {self.schema}")
        writer = rows.writeTo(self.identifier(table.name)).using("delta")
        for key, value in properties.items():
            writer = writer.tableProperty(key, value)
        writer = writer.partitionedBy(*map(F.col, table.partitions)) if table.partitions else writer
        # Delta takes the empty log that a killed first write leaves for a table, so `create` would refuse.
        writer.createOrReplace()


def person(name: str) -> str:
    """SQL that is equal for all spellings of a user name. Rows from lake format 1 may still have `u/` before it."""
    # Reddit's names are ASCII, and Spark's `lower` costs every process seconds to load its tables.
    lower = f"translate({name}, '{string.ascii_uppercase}', '{string.ascii_lowercase}')"
    return f"regexp_replace({lower}, '^/?u/', '')"


def with_person(rows: DataFrame) -> DataFrame:
    return rows.withColumn("person", F.expr(person("author")))


def by_same_people(rows: DataFrame, others: DataFrame, how: str) -> DataFrame:
    """A semi-join or anti-join on `author`, however it is spelt."""
    return with_person(rows).join(with_person(others).select("person"), "person", how).drop("person")


def is_one_of(expression: str, values: Iterable[str]) -> str:
    """A SQL condition. The values are keys and names of features or pairs, and are quoted all the same."""
    quoted = ["'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'" for value in sorted(values)]
    return f"{expression} IN ({', '.join(quoted)})" if quoted else NOWHERE
