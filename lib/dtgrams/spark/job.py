"""`dtgrams attribute --spark`: `attribute`'s answers for more unknown texts than one machine holds."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from dtgrams.api.attribute import COLUMNS
from dtgrams.api.parsing import known_texts
from dtgrams.corpus.files.inputs import TableInput, catalog_name
from dtgrams.corpus.files.locations import full_path, locate, spark_urls
from dtgrams.corpus.files.opening import folder_contents
from dtgrams.corpus.files.table_folders import DELTA, refuse_files_of_tables, table_format
from dtgrams.corpus.reader import UnusableText, stream_unknown
from dtgrams.engine.workers import errors_from_workers
from dtgrams.errors import InputError, SettingsError
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.input_tables import OpenTable, identifiers, open_table
from dtgrams.lake.session import configured, cores_now
from dtgrams.output import check_targets, text_output, write_csv
from dtgrams.spark.answering import UNKNOWN
from dtgrams.spark.attributor import AuthorAttributorModel, collect_known, unknown_struct

# Shuffling texts costs little beside judging them, and keeps every core busy though the input is one file.
TASKS_PER_CORE = 2
_BATCHES = {"spark.sql.execution.arrow.maxRecordsPerBatch": "1000"}


def attribute_on_spark(
    spark: SparkSession, known: str, unknown: str, out: str, columns: Mapping[str, str], **options: Any
) -> None:
    """Write the answers to a CSV file, or to a Delta table by path or name. `options` are `AuthorAttributor`'s."""
    target = _checked_target(spark, out, inputs=(known, unknown, options.get("background")))
    known_table, unknown_table = (_as_table(spark, given, columns) for given in (known, unknown))
    if columns and not known_table and not unknown_table:
        raise SettingsError("--columns names the columns of Delta tables and catalog tables; none is given")
    with configured(spark, _BATCHES), errors_from_workers():
        rows, texts = _table_texts(unknown_table) if unknown_table else _file_texts(spark, unknown)
        candidates = collect_known(known_table.rows, _own_columns(known_table)) if known_table else known_texts(known)
        answering = AuthorAttributorModel(candidates).setParams(**options).answering()
        has_groups = not rows.where(texts["group"].isNotNull()).isEmpty()
        answers = answering.answers(rows.repartition(TASKS_PER_CORE * cores_now(spark)), texts, has_groups)
        if target:
            answers.writeTo(_identifier(target)).using("delta").createOrReplace()
        else:
            _write_csv(answers, out)


def _as_table(spark: SparkSession, given: str, columns: Mapping[str, str]) -> OpenTable | None:
    """None for the files and folders that `attribute` reads itself."""
    if name := catalog_name(given):
        return open_table(spark, TableInput("catalog", name, columns))
    if table_format(given) == DELTA:
        return open_table(spark, TableInput("delta", full_path(given), columns))
    if _is_parquet_folder(given):
        return open_table(spark, TableInput("dataframe", given, columns, spark.read.parquet(spark_urls(given)[-1])))
    return None


def _is_parquet_folder(path: str) -> bool:
    """As Spark writes one."""
    fs, inner = locate(path)
    if not fs.isdir(inner):
        return False
    refuse_files_of_tables([path])
    files, tables = folder_contents(path)
    data = [name for name in files if not name.startswith("_")]
    return bool(data) and not tables and all(name.endswith(".parquet") for name in data)


def _own_columns(table: OpenTable) -> dict[str, Column]:
    return {name: F.col(name) for name in table.rows.columns}


def _table_texts(table: OpenTable) -> tuple[DataFrame, Column]:
    if table.rows.where("id IS NOT NULL").isEmpty():
        raise InputError(
            f"{table.label} has no ids, and a table's rows have no order to match the answers by. "
            "Name a column with --columns id=NAME"
        )
    return table.rows, unknown_struct(_own_columns(table))


def _file_texts(spark: SparkSession, path: str) -> tuple[DataFrame, Column]:
    """One task streams the file, so that it is read exactly as without Spark."""
    # A path that cannot be read is refused here, before the candidates are learnt.
    next(stream_unknown(path), None)
    rows = map_rows(spark.range(1, numPartitions=1), partial(_read, path=full_path(path)), UNKNOWN)
    return rows, F.struct(*rows.columns)


def _read(_: Iterator[RowDict], path: str) -> Iterator[RowDict]:
    for text in stream_unknown(path):
        if isinstance(text, UnusableText):
            yield {"id": text.text.id, "error": text.reason}
        else:
            yield {"id": text.id, "text": text.text, "language": text.language, "group": text.group, "is_clean": True}


def _checked_target(spark: SparkSession, out: str, inputs: tuple[str | None, ...]) -> TableInput | None:
    """The table to write, or None for a CSV file. Nothing but earlier answers is replaced by a table."""
    if out.lower().endswith(".csv"):
        check_targets(out, inputs=inputs)
        return None
    if name := catalog_name(out):
        target = TableInput("catalog", name)
        exists = is_table = spark.catalog.tableExists(_identifier(target))
    else:
        target, (fs, inner) = TableInput("delta", full_path(out)), locate(out)
        if "." in inner.rstrip("/").rsplit("/", 1)[-1] and not fs.isdir(inner):
            raise SettingsError(f"--out {out}: expected a .csv file, a folder for a Delta table, or schema.table")
        exists, is_table = fs.exists(inner) and bool(fs.ls(inner)), table_format(out) == DELTA
    if exists and not (is_table and tuple(spark.table(_identifier(target)).columns) == COLUMNS):
        raise SettingsError(f"{out} holds something other than earlier answers, which would be lost; name another")
    return target


def _identifier(table: TableInput) -> str:
    *_, last = identifiers(table)
    return last


def _write_csv(answers: DataFrame, out: str) -> None:
    """Write the answers sorted by id, with shorter ids first so that 2 comes before 10."""
    # A sort by range would first sample the answers, and so judge every text twice.
    ordered = answers.repartition(1).sortWithinPartitions(F.length("id"), "id")
    with text_output(out) as file:
        write_csv(file, COLUMNS, ordered.toLocalIterator())
