"""`dtgrams attribute --spark`: attribute more unknown texts than one machine can hold.

The known texts, whose authors are the candidates, and the unknown texts may each come from files or from a table.
The answers go to a CSV file or a Delta table. `UNKNOWN_SCHEMA` has the fields of one unknown text, such as `id` and
`text`. Unknown texts with the same `group` are by one author, and get one answer together.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from dtgrams.api.attribute.result import COLUMNS
from dtgrams.corpus.files.inputs import TableInput, catalog_name
from dtgrams.corpus.files.listing import folder_contents
from dtgrams.corpus.files.locations import full_path, locate, spark_urls
from dtgrams.corpus.files.table_folders import DELTA, refuse_files_of_tables, table_format
from dtgrams.corpus.reader import UnusableText, read_corpus, stream_unknown
from dtgrams.engine.workers import errors_from_workers
from dtgrams.errors import InputError, SettingsError
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.input_tables import OpenTable, open_table, sql_identifiers
from dtgrams.lake.session import cores_now, temporary_settings
from dtgrams.output import check_targets, text_output, write_csv
from dtgrams.spark.answering import UNKNOWN_SCHEMA
from dtgrams.spark.attributor import AuthorAttributorModel, collect_known, unknown_struct

# Shuffling the texts costs little beside attributing them, and keeps every core busy even if the input is one file.
TASKS_PER_CORE = 2
# Rows of whole texts are large, so they go to Python in smaller batches than Spark's default of 10,000.
_SMALL_BATCHES = {"spark.sql.execution.arrow.maxRecordsPerBatch": "1000"}
# Version 0.3.0 wrote its answers without the likelihood ratios.
_COLUMNS_WITHOUT_RATIOS = ("id", "author", "closest", "probability", "caution", "method", "ranking")


def attribute_on_spark(
    spark: SparkSession, known: str, unknown: str, out: str, columns: Mapping[str, str], **options: Any
) -> None:
    """Attribute the unknown texts, and write the answers.

    Args:
        spark: The session.
        known: The path or table name of the known texts.
        unknown: The path or table name of the unknown texts.
        out: A `.csv` file, or the path or name of a Delta table.
        columns: The names that input tables have for dtgrams' columns, such as `{"text": "content"}`.
        **options: Parameters of `AuthorAttributor`.
    """
    output_table = _check_output(spark, out, inputs=(known, unknown, options.get("background")))
    known_table = _open_if_table(spark, known, columns)
    unknown_table = _open_if_table(spark, unknown, columns)
    if columns and known_table is None and unknown_table is None:
        raise SettingsError("--columns names the columns of Delta tables and catalog tables, but neither input is one")

    # `errors_from_workers` raises a worker's dtgrams error again on the driver, without Spark's stack traces.
    with temporary_settings(spark, _SMALL_BATCHES), errors_from_workers():
        if unknown_table is None:
            rows, texts = _unknown_from_files(spark, unknown)
        else:
            rows, texts = _unknown_from_table(unknown_table)
        if known_table is None:
            known_documents = read_corpus(known, authors=True)
        else:
            known_documents = collect_known(known_table.rows, _columns_by_name(known_table))
        attribution = AuthorAttributorModel(known_documents).setParams(**options).learn_candidates()

        has_groups = not rows.where(texts["group"].isNotNull()).isEmpty()
        answers = attribution.answer_table(rows.repartition(TASKS_PER_CORE * cores_now(spark)), texts, has_groups)
        if output_table is None:
            _write_sorted_csv(answers, out)
        else:
            answers.writeTo(_sql_identifier(output_table)).using("delta").createOrReplace()


def _open_if_table(spark: SparkSession, location: str, columns: Mapping[str, str]) -> OpenTable | None:
    """Open a catalog table, a Delta table or a folder of Parquet files. Return None for any other file or folder."""
    if name := catalog_name(location):
        return open_table(spark, TableInput("catalog", name, columns))
    if table_format(location) == DELTA:
        return open_table(spark, TableInput("delta", full_path(location), columns))
    if _is_parquet_folder(location):
        # A path can have several URLs for Spark. For `s3://`, the last is the one with `s3a://`, Hadoop's scheme.
        frame = spark.read.parquet(spark_urls(location)[-1])
        return open_table(spark, TableInput("dataframe", location, columns, frame))
    return None


def _is_parquet_folder(path: str) -> bool:
    """Return whether a path is a folder as Spark writes one: only Parquet files, and markers such as `_SUCCESS`."""
    filesystem, inner_path = locate(path)
    if not filesystem.isdir(inner_path):
        return False
    # This raises if the folder lies within a table's folder, as one partition of a Delta table does.
    refuse_files_of_tables([path])
    files, tables = folder_contents(path)
    data_files = [name for name in files if not name.startswith("_")]
    if tables or not data_files:
        return False
    return all(name.endswith(".parquet") for name in data_files)


def _columns_by_name(table: OpenTable) -> dict[str, Column]:
    """Return the columns of an opened table, which already have dtgrams' standard names."""
    return {name: F.col(name) for name in table.rows.columns}


def _unknown_from_table(table: OpenTable) -> tuple[DataFrame, Column]:
    """Return a table's rows, and the expression that gives each row's text as a struct of `UNKNOWN_SCHEMA`."""
    if table.rows.where("id IS NOT NULL").isEmpty():
        raise InputError(
            f"{table.label} has no ids, so the answers could not be matched to its rows. "
            "Name a column of ids with --columns id=NAME"
        )
    return table.rows, unknown_struct(_columns_by_name(table))


def _unknown_from_files(spark: SparkSession, path: str) -> tuple[DataFrame, Column]:
    """Return a row for each text in a file or folder, and the expression that gives it as a struct of `UNKNOWN_SCHEMA`.

    One task streams all the texts, so that they are read exactly as they would be without Spark.
    """
    # Read the first text now, to refuse an unreadable path before the slow fit on the known texts.
    next(stream_unknown(path), None)
    one_task = spark.range(1, numPartitions=1)
    rows = map_rows(one_task, partial(_read_unknown_rows, path=full_path(path)), UNKNOWN_SCHEMA)
    return rows, F.struct(*rows.columns)


def _read_unknown_rows(_: Iterator[RowDict], path: str) -> Iterator[RowDict]:
    for text in stream_unknown(path):
        if isinstance(text, UnusableText):
            yield {"id": text.text.id, "error": text.reason}
        else:
            yield {"id": text.id, "text": text.text, "language": text.language, "group": text.group, "is_clean": True}


def _check_output(spark: SparkSession, out: str, inputs: tuple[str | None, ...]) -> TableInput | None:
    """Return the table to write the answers to, or None if `out` is a CSV file.

    Raise `SettingsError` if a CSV file would replace an input, or a table would replace anything but earlier answers.
    """
    if out.lower().endswith(".csv"):
        check_targets(out, inputs=inputs)
        return None

    if name := catalog_name(out):
        table = TableInput("catalog", name)
        is_table = spark.catalog.tableExists(_sql_identifier(table))
        is_occupied = is_table
    else:
        table = TableInput("delta", full_path(out))
        filesystem, inner_path = locate(out)
        last_part = inner_path.rstrip("/").rsplit("/", 1)[-1]
        # A name such as `answers.json` was probably meant as a file.
        if "." in last_part and not filesystem.isdir(inner_path):
            raise SettingsError(f"--out {out}: expected a .csv file, a folder for a Delta table, or schema.table")
        is_occupied = filesystem.exists(inner_path) and bool(filesystem.ls(inner_path))
        is_table = table_format(out) == DELTA

    if is_occupied:
        columns = spark.table(_sql_identifier(table)).columns if is_table else []
        if tuple(columns) not in (COLUMNS, _COLUMNS_WITHOUT_RATIOS):
            raise SettingsError(
                f"{out} holds something other than earlier answers, which would be lost; choose another --out"
            )
    return table


def _sql_identifier(table: TableInput) -> str:
    """Return the table's name in Spark SQL. For an `s3://` path, that is the name with `s3a://`, Hadoop's scheme."""
    return list(sql_identifiers(table))[-1]


def _write_sorted_csv(answers: DataFrame, out: str) -> None:
    """Write the answers sorted by id, with shorter ids first so that 2 comes before 10."""
    # `orderBy` would first sample the answers to find its ranges, and so attribute every text twice.
    ordered = answers.repartition(1).sortWithinPartitions(F.length("id"), "id")
    with text_output(out) as file:
        write_csv(file, COLUMNS, ordered.toLocalIterator())
