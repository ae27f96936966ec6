"""Opening a user's input tables: Delta tables, tables and views in a catalog, and DataFrames."""

from dataclasses import dataclass
from typing import Any

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from dtgrams.corpus.files.inputs import TableInput
from dtgrams.corpus.files.locations import spark_urls
from dtgrams.corpus.tables.frames import is_frame
from dtgrams.errors import InputError
from dtgrams.lake.delta.reach import first_line
from dtgrams.lake.delta.sql import quote_identifier
from dtgrams.lake.input_columns import standard_columns

# These Delta operations change no row, although Delta does not mark them as appends.
_MAINTENANCE_OPERATIONS = ("OPTIMIZE", "VACUUM START", "VACUUM END")


@dataclass(frozen=True)
class OpenTable:
    """An input table that Spark can read.

    Attributes:
        table_input: The table as the user specified it.
        rows: The table's rows, with the standard columns that dtgrams reads, such as `author` and `text`.
        identifier: The table's name in SQL, or None for a DataFrame.
        delta_id: A Delta table's unique id, which stays the same if the table is moved or renamed.
        version: A Delta table's version when it was opened.
    """

    table_input: TableInput
    rows: DataFrame
    identifier: str | None = None
    delta_id: str | None = None
    version: int | None = None

    @property
    def label(self) -> str:
        """What messages call the table."""
        return _label(self.table_input)

    def appended_since(self, version: int) -> DataFrame | None:
        """Return a streaming DataFrame of the rows that were added to a Delta table after `version`.

        Return None if the table has no later version, or if a later one may have changed or deleted a row.
        """
        spark = self.rows.sparkSession
        new_versions = (self.version or 0) - version
        if new_versions < 1:
            return None
        commits = spark.sql(f"DESCRIBE HISTORY {self.identifier} LIMIT {new_versions}").collect()
        # Delta clears its log after a month, so the first of these commits may be gone.
        has_all_commits = min(commit.version for commit in commits) == version + 1
        if not has_all_commits or not all(_only_adds_rows(commit) for commit in commits):
            return None
        reader = spark.readStream.option("startingVersion", version + 1)
        if self.table_input.kind == "delta":
            url = sql_identifiers(self.table_input)[str(self.identifier)]
            stream = reader.load(url, "delta")
        else:
            stream = reader.table(str(self.identifier))
        return standard_columns(stream, self.table_input.columns, self.label)


def open_table(spark: SparkSession, table: TableInput) -> OpenTable:
    """Open an input table. Raise `InputError` if Spark cannot read it, or if it lacks a column of texts."""
    if table.kind == "dataframe":
        return _open_dataframe(spark, table)
    cause = ""
    for identifier in sql_identifiers(table):
        try:
            delta_id, version = _delta_id_and_version(spark, identifier)
            rows = standard_columns(spark.table(identifier), table.columns, table.name)
            return OpenTable(table, rows, identifier, delta_id, version)
        except (PySparkException, Py4JError) as error:
            cause = first_line(error)
    if table.kind == "catalog" and "TABLE_OR_VIEW_NOT_FOUND" in cause:
        raise InputError(f"{table.name}: no such file, folder or table")
    raise InputError(f"{table.name}: Spark cannot read this table ({cause})")


def sql_identifiers(table: TableInput) -> dict[str, str]:
    """Return the names by which Spark SQL may know a table, in the order to try.

    Each name maps to the URL or catalog name that it stands for. A path may have several URLs, as s3:// and s3a://.
    """
    if table.kind == "catalog":
        identifier = ".".join(quote_identifier(part) for part in table.name.split("."))
        return {identifier: table.name}
    return {f"delta.{quote_identifier(url)}": url for url in spark_urls(table.name)}


def _open_dataframe(spark: SparkSession, table: TableInput) -> OpenTable:
    """Open a Spark DataFrame, or a local one such as a pandas DataFrame."""
    frame = spark.createDataFrame(table.frame) if is_frame(table.frame) else table.frame
    if frame.isStreaming:
        raise InputError(f"{_label(table)} is a stream; write it to a Delta table, and give that")
    return OpenTable(table, standard_columns(frame, table.columns, _label(table)))


def _label(table: TableInput) -> str:
    return table.name or "the DataFrame"


def _delta_id_and_version(spark: SparkSession, identifier: str) -> tuple[str | None, int | None]:
    """Return a Delta table's id and latest version. Both are None for a view, or for a table of another format."""
    try:
        version = spark.sql(f"DESCRIBE HISTORY {identifier} LIMIT 1").collect()[0].version
        delta_id = spark.sql(f"DESCRIBE DETAIL {identifier}").collect()[0].id
    except (PySparkException, Py4JError):
        return None, None
    return delta_id, version


def _only_adds_rows(commit: Any) -> bool:
    """Return whether a commit, a row of DESCRIBE HISTORY, is known to have left all existing rows as they were."""
    if commit.operation == "MERGE":
        metrics = commit.operationMetrics or {}
        return metrics.get("numTargetRowsUpdated") == "0" and metrics.get("numTargetRowsDeleted") == "0"
    is_append = commit.operation == "WRITE" and commit.operationParameters.get("mode") == "Append"
    return is_append or commit.isBlindAppend or commit.operation in _MAINTENANCE_OPERATIONS
