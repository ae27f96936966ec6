"""Reading other people's tables: Delta tables, tables and views in a catalog, and DataFrames."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from dtgrams.corpus.files.inputs import COLUMNS, TableInput
from dtgrams.corpus.files.locations import spark_urls
from dtgrams.corpus.reddit.comments import Comment, CommentReader
from dtgrams.corpus.reddit.curation import comment_key
from dtgrams.corpus.tables.frames import is_frame
from dtgrams.corpus.tables.rows import DELETED_LATER, row_of
from dtgrams.errors import InputError
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.reach import first_line

COMMENT = (
    "id string, kind string, author string, subreddit string, created long, language string, length int, text string"
)
# What decides whether a row is kept, and what is stored of it.
COMMENT_COLUMNS = ("author", "text", "body", "id", "language", "subreddit", "created_utc", "deleted_later")
_ROWS_AT_ONCE = 250
# These change no row, though Delta does not mark them as appends.
_UPKEEP = ("OPTIMIZE", "VACUUM START", "VACUUM END")


@dataclass(frozen=True)
class OpenTable:
    """`rows` has our `COLUMNS` as strings, and `deleted_later`. Only a Delta table has the last three attributes."""

    given: TableInput
    rows: DataFrame
    identifier: str | None = None
    delta_id: str | None = None
    version: int | None = None

    @property
    def label(self) -> str:
        return _label(self.given)

    def appended_since(self, version: int) -> DataFrame | None:
        """A stream of the rows that later versions added, or None if one of them may have changed a row."""
        spark, count = self.rows.sparkSession, (self.version or 0) - version
        if count < 1:
            return None
        history = spark.sql(f"DESCRIBE HISTORY {self.identifier} LIMIT {count}").collect()
        # Delta clears its log after a month.
        is_complete = min(commit.version for commit in history) == version + 1
        if not is_complete or not all(map(_only_adds, history)):
            return None
        reader = spark.readStream.option("startingVersion", version + 1)
        if self.given.kind == "delta":
            stream = reader.load(identifiers(self.given)[str(self.identifier)], "delta")
        else:
            stream = reader.table(str(self.identifier))
        return standard_columns(stream, self.given.columns, self.label)


def open_table(spark: SparkSession, table: TableInput) -> OpenTable:
    """Raises `InputError` if Spark cannot read it, or it lacks a column of texts."""
    if table.kind == "dataframe":
        frame = spark.createDataFrame(table.frame) if is_frame(table.frame) else table.frame
        if frame.isStreaming:
            raise InputError(f"{_label(table)} is a stream; write it to a Delta table, and give that")
        return OpenTable(table, standard_columns(frame, table.columns, _label(table)))
    cause = ""
    for identifier in identifiers(table):
        try:
            delta_id, version = _delta_version(spark, identifier)
            rows = standard_columns(spark.table(identifier), table.columns, table.name)
            return OpenTable(table, rows, identifier, delta_id, version)
        except (PySparkException, Py4JError) as error:
            cause = first_line(error)
    if table.kind == "catalog" and "TABLE_OR_VIEW_NOT_FOUND" in cause:
        raise InputError(f"{table.name}: no such file, folder or table")
    raise InputError(f"{table.name}: Spark cannot read this table ({cause})")


def identifiers(table: TableInput) -> dict[str, str]:
    """How Spark SQL may know the table, in the order to try. Each comes with the URL or name that it stands for."""
    if table.kind == "catalog":
        return {".".join(map(quoted, table.name.split("."))): table.name}
    return {f"delta.{quoted(url)}": url for url in spark_urls(table.name)}


def standard_columns(rows: DataFrame, names: Mapping[str, str], label: str) -> DataFrame:
    """Our `COLUMNS` as strings, with nulls for those that the table lacks, and Arctic Shift's `deleted_later`."""
    remedy = "Say which is which, as in --columns text=content,author=user_name"
    return rows.select(*(column.alias(name) for name, column in column_expressions(rows, names, label, remedy).items()))


def column_expressions(rows: DataFrame, names: Mapping[str, str], label: str, remedy: str) -> dict[str, Column]:
    """`standard_columns` by name. `remedy` ends the message for a table without a column of texts."""
    own = {name.strip().lower(): quoted(name) for name in rows.columns}
    if len(own) < len(rows.columns):
        raise InputError(f"{label}: two of its columns have the same name; rename or drop one")
    # A table may have a `text` of some other meaning beside the column that was named as the body, and vice versa.
    displaced = {"text", "body"} if names.keys() & {"text", "body"} else set()
    paths = {name: own[name] for name in COLUMNS if name in own.keys() - displaced}
    for name, theirs in names.items():
        # A dot may lead into a struct.
        paths[name] = own.get(theirs.lower(), ".".join(map(quoted, theirs.split("."))))
        if not _type_of(rows, paths[name]):
            raise InputError(f"{label} has no column '{theirs}', only {', '.join(rows.columns)}")
    if not paths.keys() & {"text", "body"}:
        raise InputError(f"{label} has no 'text' or 'body' column, only {', '.join(rows.columns)}. {remedy}")
    columns = {name: F.lit(None).cast("string") for name in COLUMNS}
    columns |= {name: _as_string(rows, path, name, label) for name, path in paths.items()}
    columns["deleted_later"] = _deleted_later(rows, own.get("_meta"))
    return columns


def judged(rows: DataFrame, reader: CommentReader, label: str) -> DataFrame:
    """Clean and filter rows of `standard_columns`. Each gives a `key` and a `COMMENT`, or the `reason` for dropping it.

    Columns of type long pass through.
    """
    kept = [name for name, kind in rows.dtypes if kind == "bigint"]
    # Nearly all comments are too short even in bytes. Those need not go through Python.
    is_short = F.col("text").isNull() & (F.octet_length("body") < reader.filters.min_chars)
    is_short = F.coalesce(is_short & (F.trim("author") != ""), F.lit(False))
    schema = ", ".join([*(f"{name} long" for name in kept), "reason string", "key string", COMMENT])
    work = partial(_judge, reader=reader, label=label, kept=kept)
    others = map_rows(rows.where(~is_short).select(*kept, *COMMENT_COLUMNS), work, schema)
    short = rows.where(is_short).select(*kept, F.lit("too_short").alias("reason"))
    return others.unionByName(short, allowMissingColumns=True)


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _judge(rows: Iterator[RowDict], reader: CommentReader, label: str, kept: list[str]) -> Iterator[RowDict]:
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        read = [row_of(row | {"_meta": {"was_deleted_later": row["deleted_later"]}}, whole=False) for row in batch]
        for row, result in zip(batch, reader.judge(read, lambda number: label), strict=True):
            passed = {name: row[name] for name in kept}
            if isinstance(result, Comment):
                yield passed | result._asdict() | {"key": comment_key(result.author, result.language, result.text)}
            else:
                yield passed | {"reason": result}


def _label(table: TableInput) -> str:
    return table.name or "the DataFrame"


def _delta_version(spark: SparkSession, identifier: str) -> tuple[str | None, int | None]:
    """Nothing for a view, or for a table of another format."""
    try:
        version = spark.sql(f"DESCRIBE HISTORY {identifier} LIMIT 1").collect()[0].version
        return spark.sql(f"DESCRIBE DETAIL {identifier}").collect()[0].id, version
    except (PySparkException, Py4JError):
        return None, None


def _only_adds(commit: Any) -> bool:
    if commit.operation == "MERGE":
        metrics = commit.operationMetrics or {}
        return metrics.get("numTargetRowsUpdated") == metrics.get("numTargetRowsDeleted") == "0"
    is_append = commit.operation == "WRITE" and commit.operationParameters.get("mode") == "Append"
    return is_append or commit.isBlindAppend or commit.operation in _UPKEEP


def _type_of(rows: DataFrame, path: str) -> str | None:
    try:
        return rows.select(path).dtypes[0][1]
    except PySparkException:
        return None


def _as_string(rows: DataFrame, path: str, name: str, label: str) -> Column:
    kind = str(_type_of(rows, path))
    is_text = kind.startswith(("string", "varchar", "char", "void"))
    if kind.startswith(("array", "map", "struct", "binary")) or (name in ("text", "body") and not is_text):
        raise InputError(f"{label}: the column {path} has the type {kind}, and '{name}' must be a string")
    if name == "created_utc" and kind.startswith(("timestamp", "date")):
        return F.unix_seconds(F.col(path).cast("timestamp")).cast("string")
    return F.col(path).cast("string")


def _deleted_later(rows: DataFrame, meta: str | None) -> Column:
    """`_meta` is a struct, a map or JSON, depending on who made the table."""
    if meta is None:
        return F.lit(False)
    is_nested = str(_type_of(rows, meta)).startswith(("struct", "map"))
    as_json = F.to_json(meta) if is_nested else F.col(meta).cast("string")
    return as_json.rlike(DELETED_LATER).eqNullSafe(True)
