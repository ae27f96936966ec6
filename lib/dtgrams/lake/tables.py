"""A lake's Delta tables, at a path or in a catalog."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any
from uuid import uuid4

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from dtgrams.errors import DtgramsError
from dtgrams.hashing import digest
from dtgrams.lake.folder import folder_of
from dtgrams.lake.schemas import TABLES

_COMMIT = re.compile(r"\d{20}\.json")


class Lake:
    """`location` is a folder or URI; with `folder`, it is `catalog.schema`, and the lake's files go to `folder`.

    A writer passes its lock's check as `before_write`.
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
        self.folder.is_lake()
        self.schema = ".".join(f"`{part}`" for part in location.split(".")) if folder else None

    def url(self, name: str) -> str:
        """A place in the lake's folder, as Spark must be told it: on a cluster a bare path would mean HDFS."""
        on_this_disk = self.folder.is_local and not self.folder.root.startswith("/Volumes/")
        return f"{'file:' if on_this_disk else ''}{self.folder.url}/{name}"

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
        """A table that was never written is empty."""
        if not self.exists(table):
            return self.frame([], TABLES[table].schema)
        return (
            self.spark.table(self.identifier(table)) if self.schema else self.spark.read.load(self.url(table), "delta")
        )

    def frame(self, rows: Iterable[Mapping[str, Any]], schema: str) -> DataFrame:
        return local_frame(self.spark, rows, schema)

    def arrow_schema(self, schema: str) -> pa.Schema:
        return to_arrow_schema(_struct(self.spark, schema))

    def append(self, table: str, rows: DataFrame) -> None:
        self._write(table, rows, "append")

    def replace(self, table: str, rows: DataFrame, where: str | None = None) -> None:
        """In one commit, replace the whole table or the rows that match."""
        self._write(table, rows, "overwrite", **({"replaceWhere": where} if where and self.exists(table) else {}))

    def delete(self, table: str, where: str) -> None:
        """Delta logs the condition: for one that names a person, use `delete_matching`."""
        if self.exists(table):
            self.before_write()
            self.spark.sql(f"DELETE FROM {self.identifier(table)} WHERE {where}")

    def delete_matching(self, table: str, rows: DataFrame) -> None:
        """Delete the rows that equal one of `rows` in all of its columns."""
        if self.exists(table):
            self.before_write()
            view = f"dtgrams_{digest(self.folder.url, table)}"
            rows.distinct().createOrReplaceTempView(view)
            same = " AND ".join(f"old.{column} = gone.{column}" for column in rows.columns)
            self.spark.sql(
                f"MERGE INTO {self.identifier(table)} old USING {view} gone ON {same} WHEN MATCHED THEN DELETE"
            )
            self.spark.catalog.dropTempView(view)

    @contextmanager
    def staging(self) -> Iterator[Callable[[DataFrame], DataFrame]]:
        """Gives a function that computes rows once, into files that last for the block.

        Unlike Spark's cache, files survive a lost executor, keep later plans short, and work on serverless compute.
        """
        numbers = count()

        def keep(rows: DataFrame) -> DataFrame:
            # An object store may still show a folder that was just removed, so no name is used twice.
            url = self.url(f"staging/{next(numbers)}-{uuid4().hex}")
            rows.write.parquet(url)
            return self.spark.read.schema(rows.schema).parquet(url)

        self.folder.remove("staging")
        try:
            yield keep
        finally:
            self.folder.remove("staging")

    def sql(self, statement: str, table: str) -> list[Any]:
        return self.spark.sql(statement.replace("{table}", self.identifier(table))).collect()

    def _write(self, table: str, rows: DataFrame, mode: str, **options: str) -> None:
        self.before_write()
        layout, version = TABLES[table], self.version(table)
        if version is None:
            options["delta.dataSkippingStatsColumns"] = layout.indexed
            options["delta.enableDeletionVectors"] = "false"
            if self.schema:
                self.spark.sql(f"CREATE SCHEMA IF NOT EXISTS {self.schema}")
        else:
            # Of two writers that started from one version, Delta then lets only the first commit.
            options |= {"txnAppId": f"dtgrams-{digest(self.identifier(table))}", "txnVersion": str(version)}
        typed = rows.select(F.struct(*layout.columns).cast(f"struct<{layout.schema}>").alias("row")).select("row.*")
        writer = typed.write.format("delta").mode(mode).options(**options).partitionBy(*layout.partitions)
        if self.schema:
            writer.saveAsTable(self.identifier(table))
        else:
            writer.save(self.url(table))
        if self.version(table) is None:
            raise DtgramsError(
                f"Spark wrote to {self.url(table)}, but this machine sees nothing there; share the folder"
            )


def local_frame(spark: SparkSession, rows: Iterable[Mapping[str, Any]], schema: str) -> DataFrame:
    """Rows from the driver. Through Arrow they need no Python worker."""
    struct = _struct(spark, schema)
    return spark.createDataFrame(pa.Table.from_pylist(list(rows), to_arrow_schema(struct)), struct)


def _struct(spark: SparkSession, schema: str) -> Any:
    return spark.range(0).select(F.lit(None).cast(f"struct<{schema}>")).schema[0].dataType


def one_of(expression: str, values: Iterable[str]) -> str:
    """A SQL condition. The values are keys and names of features or pairs, and are quoted all the same."""
    quoted = ("'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'" for value in sorted(values))
    return f"{expression} IN ({', '.join(quoted) or 'NULL'})"
