"""Reading and writing the Delta tables of a lake, where the pipeline keeps its results, at a path or in a catalog.

Some tables are clustered: they are sorted on `bucket`, a keyed hash of the author, so that one author's rows are found
without a scan. Some tables (`keeps_unwanted`) retire the rows that are no longer wanted: such a row gets a time in
its column `retired`, and is deleted only later.

Changes are made with SQL, because Delta's `DeltaTable` class would need a plugin on a Spark Connect server.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from itertools import count
from typing import Any, Literal
from urllib.parse import unquote
from uuid import uuid4

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from dtgrams.errors import DtgramsError
from dtgrams.hashing import digest
from dtgrams.lake.arrow import local_frame
from dtgrams.lake.delta.layout import table_properties, write_settings
from dtgrams.lake.delta.reach import root_for_spark
from dtgrams.lake.delta.sql import ALL_ROWS, NO_ROWS, join_by_person, person_sql, quote_identifier
from dtgrams.lake.files.folder import STAGING, folder_of
from dtgrams.lake.session import MAX_IN_LIST_VALUES, on_one_machine, temporary_settings
from dtgrams.lake.small_tables import COMPILING_SETTINGS, SMALL_TABLE_SETTINGS, are_small
from dtgrams.lake.tables import BY_NAME, Table, column_names

BUCKETS = 2**16
# With more buckets than this to look up, reading the whole table is about as quick.
MAX_BUCKETS_SOUGHT = 5_000
# Each commit is a file in the table's log that is named after its version.
_COMMIT_FILE = re.compile(r"(\d{20})\.json")
_WIDENED_IN_FORMAT_3 = ("scores", "curves")

# A function that computes a DataFrame once, and returns one that reads the stored result. See `Store.staging`.
Materialiser = Callable[[DataFrame], DataFrame]


class Store:
    """The tables of one lake. The methods take a table by its name in `dtgrams.lake.tables`.

    Args:
        get_spark: Returns a session with Delta Lake. It is called once, when the session is first needed.
        location: The lake's folder or URI or, if `folder` is given, `catalog.schema`.
        folder: Where a lake in a catalog keeps its plain files.
        before_write: A function to call before each write. A writer passes one that raises if it has lost the
            lake's lock, which admits one writer at a time.

    Attributes:
        works_in_memory: Whether a `sized_for` block is running on small tables.
    """

    def __init__(
        self,
        get_spark: Callable[[], SparkSession],
        location: str,
        folder: str | None = None,
        before_write: Callable[[], None] = lambda: None,
    ) -> None:
        self._get_spark = get_spark
        self.before_write = before_write
        self.folder = folder_of(location, folder)
        # The quoted `catalog.schema`, or None for a lake whose tables are in its folder.
        self.catalog_schema = ".".join(quote_identifier(part) for part in location.split(".")) if folder else None
        self.works_in_memory = False
        # The version and the rows of each small table that has been read.
        self._held_tables: dict[str, tuple[int, DataFrame]] = {}

    @cached_property
    def spark(self) -> SparkSession:
        return self._get_spark()

    @cached_property
    def root(self) -> str:
        """The URL by which Spark knows the lake's folder. Its first use raises if Spark cannot read that folder."""
        return root_for_spark(self.spark, self.folder)

    def require_reachable(self) -> None:
        """Get the session if it has not been needed yet, and raise if Spark cannot read the lake's folder."""
        self.url("")

    def url(self, name: str) -> str:
        """Return the URL by which Spark knows a file or folder in the lake's folder."""
        return f"{self.root}/{name}"

    def identifier(self, table: str) -> str:
        """Return the table's name in SQL."""
        if self.catalog_schema:
            return f"{self.catalog_schema}.{table}"
        return f"delta.{quote_identifier(self.url(table))}"

    def version(self, table: str) -> int | None:
        """Return the table's latest Delta version, or None if it was never written."""
        if self.catalog_schema:
            return self.sql("DESCRIBE HISTORY {table} LIMIT 1", table)[0].version if self.exists(table) else None
        # Listing the log is far quicker than having Spark load it, which matters in a run with nothing new to do.
        matches = [_COMMIT_FILE.fullmatch(name) for name in self.folder.entries(f"{table}/_delta_log")]
        return max((int(match[1]) for match in matches if match), default=None)

    def exists(self, table: str) -> bool:
        if self.catalog_schema:
            return self.spark.catalog.tableExists(self.identifier(table))
        return self.version(table) is not None

    def read(self, table: str) -> DataFrame:
        """Return a table's rows, without the retired ones. A table that was never written is empty."""
        rows = self.read_all(table)
        if table in _WIDENED_IN_FORMAT_3 and not set(BY_NAME[table].columns) <= set(rows.columns):
            # A lake of format 2 is read as it is. The columns that it lacks come back as nulls.
            rows = rows.unionByName(self.frame([], BY_NAME[table].schema), allowMissingColumns=True)
        if BY_NAME[table].keeps_unwanted:
            return rows.where("retired IS NULL").drop("retired")
        return rows

    def read_all(self, table: str) -> DataFrame:
        """Return a table's rows as they are stored, including the retired ones."""
        if not self.exists(table):
            return self.frame([], BY_NAME[table].stored_schema)
        if self.catalog_schema:
            return self.spark.table(self.identifier(table))
        # A table of gram rows is many times larger in memory than on the disk.
        if self.works_in_memory and not BY_NAME[table].has_gram_rows and are_small(self.folder, [table]):
            return self._held_in_memory(table)
        return self.spark.read.load(self.url(table), "delta")

    @contextmanager
    def sized_for(self, tables: Iterable[str], new_bytes: int = 0) -> Iterator[None]:
        """Within the block, spare Spark the preparations that only large tables repay, if these tables are small.

        Small tables and staged rows are then held in memory. This is done only where Spark runs on one machine, since
        a cluster may lose what an executor holds.

        Args:
            tables: All tables that the block queries.
            new_bytes: The size of any other data that it handles.
        """
        is_local = self.folder.is_local and not self.catalog_schema and on_one_machine(self.spark)
        if self.works_in_memory or not is_local or not are_small(self.folder, tables, new_bytes):
            yield
            return
        with temporary_settings(self.spark, SMALL_TABLE_SETTINGS):
            self.works_in_memory = True
            try:
                yield
            finally:
                self.works_in_memory = False

    def compiling_queries(self) -> AbstractContextManager[object]:
        """Return a context in which Spark compiles queries even within `sized_for`, for those that make many rows."""
        return temporary_settings(self.spark, COMPILING_SETTINGS if self.works_in_memory else {})

    def frame(self, rows: Iterable[Mapping[str, Any]], schema: str) -> DataFrame:
        """Return a DataFrame of rows that the driver holds."""
        return local_frame(self.spark, rows, schema)

    @cached_property
    def bucket(self) -> Column:
        """The expression for the bucket of a row's `author`.

        All spellings of a name, such as `Ann` and `u/ann`, have the same bucket. The hash uses the lake's secret key,
        since Delta's log holds buckets and outlives the rows of an erased author.
        """
        salt = F.lit(self.folder.names().salt("bucket"))
        return F.pmod(F.xxhash64(salt, F.expr(person_sql("author"))), F.lit(BUCKETS)).cast("int")

    def bucket_condition(self, rows: DataFrame) -> str:
        """Return a SQL condition that narrows a clustered table to the buckets of the authors in `rows`.

        Other authors share those buckets, so a join must follow. The result is `NO_ROWS` if `rows` is empty, and
        `ALL_ROWS` if there are too many buckets to look up.
        """
        bucket_rows = rows.select(self.bucket).distinct().limit(MAX_BUCKETS_SOUGHT + 1).collect()
        if not bucket_rows:
            return NO_ROWS
        if len(bucket_rows) > MAX_BUCKETS_SOUGHT:
            return ALL_ROWS
        buckets = [str(bucket) for (bucket,) in sorted(bucket_rows)]
        conditions = []
        for start in range(0, len(buckets), MAX_IN_LIST_VALUES):
            in_list = ", ".join(buckets[start : start + MAX_IN_LIST_VALUES])
            conditions.append(f"bucket IN ({in_list})")
        return " OR ".join(conditions)

    def near_authors(self, rows: DataFrame) -> str:
        """Return `bucket_condition`, or `ALL_ROWS` if the tables are so small that looking it up would save nothing."""
        return ALL_ROWS if self.works_in_memory else self.bucket_condition(rows)

    def of_authors(self, table: DataFrame, authors: DataFrame) -> DataFrame:
        """Return the rows of a clustered table whose `author`, in any spelling, is in `authors`, without a scan."""
        return join_by_person(table.where(self.near_authors(authors)), authors, "left_semi")

    def update_state(self, **changes: Any) -> None:
        """Change some fields of the lake's `State`, the record of what it remembers outside its tables."""
        self.before_write()
        self.folder.update(**changes)

    def append(self, table: str, rows: DataFrame) -> None:
        self._write(BY_NAME[table], rows, "append")

    def replace(self, table: str, rows: DataFrame) -> None:
        """Replace all of a table's rows in one commit."""
        self._write(BY_NAME[table], rows, "overwrite")

    def recreate(self, table: str, rows: DataFrame) -> None:
        """Replace a table's rows, columns and properties in one commit."""
        self._write(BY_NAME[table], rows, "create")

    def drop(self, table: str) -> None:
        """Delete a whole table, if it exists. It need not be one that `dtgrams.lake.tables` declares."""
        self.before_write()
        self._held_tables.pop(table, None)
        if self.catalog_schema:
            self.sql("DROP TABLE IF EXISTS {table}", table)
        else:
            self.folder.remove(table)

    def delete(self, table: str, where: str) -> None:
        """Delete the rows that meet a SQL condition.

        Delta writes the condition into its log, so use `delete_matching` to delete by user name.
        """
        if self.exists(table):
            with self.writing(BY_NAME[table]):
                self.spark.sql(f"DELETE FROM {self.identifier(table)} WHERE {where}")

    def delete_matching(self, table: str, rows: DataFrame, where: str = ALL_ROWS) -> None:
        """Delete the stored rows that agree with some row of `rows` in all the columns that `rows` has.

        `where` is a SQL condition that narrows the search. It can refer to the stored table as `old`.
        """
        self._merge(table, rows, rows.columns, where, "DELETE")

    def set_retired(self, table: str, rows: DataFrame) -> None:
        """Retire rows or bring them back.

        `rows` has the columns of `Table.key`, and `retired`: a time to retire the row, or null to bring it back.
        """
        self._merge(table, rows, BY_NAME[table].key, ALL_ROWS, "UPDATE SET retired = new.retired")

    def data_files(self, table: str) -> set[str] | None:
        """Return the base names of the files in a table's current version, or None if Spark lists only some."""
        names = {unquote(url).rpartition("/")[2] for url in self.read_all(table).inputFiles()}
        file_count = self.sql("DESCRIBE DETAIL {table}", table)[0].numFiles
        return names if len(names) == file_count else None

    @contextmanager
    def writing(self, table: Table) -> Iterator[None]:
        """Call `before_write`, and give the session the settings for writing this table during a `with` block."""
        self.before_write()
        with temporary_settings(self.spark, write_settings(table)):
            yield

    @contextmanager
    def staging(self) -> Iterator[Materialiser]:
        """Yield a function that computes a DataFrame once, into Parquet files that last until the `with` block ends.

        A streaming DataFrame is read to its present end. Unlike Spark's cache, files survive a lost executor, keep
        later query plans short, and work on serverless compute. Within `sized_for`, small results stay in memory.
        """
        numbers = count()

        def materialise(rows: DataFrame) -> DataFrame:
            if self.works_in_memory:
                return rows.localCheckpoint(eager=False)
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
            yield materialise
        finally:
            self.folder.remove(STAGING)

    def sql(self, statement: str, table: str) -> list[Any]:
        """Run a SQL statement in which `{table}` stands for the table, and return the rows of its result."""
        return self.spark.sql(statement.replace("{table}", self.identifier(table))).collect()

    def _held_in_memory(self, table: str) -> DataFrame:
        """Return a small table's rows, which Delta is asked for only once for each version."""
        version = self.version(table)
        assert version is not None
        if table not in self._held_tables or self._held_tables[table][0] != version:
            rows = self.spark.read.load(self.url(table), "delta")
            self._held_tables[table] = (version, rows.coalesce(1).localCheckpoint(eager=False))
        return self._held_tables[table][1]

    def _merge(self, table: str, rows: DataFrame, on: Sequence[str], where: str, action: str) -> None:
        """Apply a MERGE action to the stored rows (`old`) that match one of `rows` (`new`) in the columns `on`."""
        if not self.exists(table):
            return
        view = f"dtgrams_{digest(self.folder.url, table)}"
        rows.distinct().createOrReplaceTempView(view)
        conditions = {column: f"old.{column} = new.{column}" for column in on}
        # Names match in any spelling. But the tables with a row for each gram (a small pattern in a text) are long and
        # have each name in one spelling, so their names are compared as they are.
        if "author" in conditions and not BY_NAME[table].has_gram_rows:
            conditions["author"] = f"{person_sql('old.author')} = {person_sql('new.author')}"
        is_match = " AND ".join(conditions.values())
        with self.writing(BY_NAME[table]):
            self.spark.sql(
                f"MERGE INTO {self.identifier(table)} old USING {view} new ON ({where}) AND {is_match} "
                f"WHEN MATCHED THEN {action}"
            )
        self.spark.catalog.dropTempView(view)

    def _write(self, table: Table, rows: DataFrame, mode: Literal["append", "overwrite", "create"]) -> None:
        """Write rows in one commit, and create the table if it does not exist."""
        stored_rows = self._to_stored_schema(table, rows)
        version = self.version(table.name)
        identifier = self.identifier(table.name)
        if table.clustered:
            stored_rows = stored_rows.sortWithinPartitions(*table.partitions, "bucket")
        with self.writing(table):
            if version is None or mode == "create":
                self._create(table, stored_rows)
            else:
                # If two writers start from the same version, these options make Delta commit only the first.
                transaction = {"txnAppId": f"dtgrams-{digest(identifier)}", "txnVersion": str(version)}
                writer = stored_rows.write.format("delta").mode(mode).options(**transaction)
                writer = writer.partitionBy(*table.partitions)
                if self.catalog_schema:
                    writer.saveAsTable(identifier)
                else:
                    writer.save(self.url(table.name))
        # On a cluster without a shared folder, the write succeeds on another machine's disk.
        if self.version(table.name) is None:
            raise DtgramsError(
                f"Spark wrote to {self.url(table.name)}, but this machine sees nothing there; share the folder"
            )

    def _to_stored_schema(self, table: Table, rows: DataFrame) -> DataFrame:
        """Add `bucket` and `retired` if the table has them, and give the columns their stored order and types."""
        if table.clustered:
            rows = rows.withColumn("bucket", self.bucket)
        if table.keeps_unwanted and "retired" not in rows.columns:
            rows = rows.withColumn("retired", F.lit(None))
        typed_row = F.struct(*column_names(table.stored_schema)).cast(f"struct<{table.stored_schema}>")
        return rows.select(typed_row.alias("row")).select("row.*")

    def _create(self, table: Table, rows: DataFrame) -> None:
        """Create or replace a table, with its properties, comments and partitions."""
        if table.comment:
            comments = table.column_comments
            columns = [F.col(name).alias(name, metadata={"comment": comments[name]}) for name in rows.columns]
            rows = rows.select(*columns)
        # CREATE SCHEMA needs a privilege even if the schema exists.
        if self.catalog_schema and not self.spark.catalog.databaseExists(self.catalog_schema):
            self.spark.sql(f"CREATE SCHEMA IF NOT EXISTS {self.catalog_schema}")
        writer = rows.writeTo(self.identifier(table.name)).using("delta")
        for key, value in table_properties(table).items():
            writer = writer.tableProperty(key, value)
        if table.partitions:
            writer = writer.partitionedBy(*[F.col(name) for name in table.partitions])
        # A killed first write leaves an empty log, which Delta takes for an existing table, so `create` would refuse.
        writer.createOrReplace()
