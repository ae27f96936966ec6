"""`read_dumps`: the ingest stage's comments as a DataFrame, with no lake."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from dtgrams.corpus.files.inputs import find_inputs
from dtgrams.corpus.files.opening import SourceFile
from dtgrams.corpus.reddit.comments import Comment, CommentReader, Filters, RowCounts
from dtgrams.errors import InputError
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.input_tables import COMMENT, judged, open_table


def read_dumps(
    spark: SparkSession, paths: Any, *, columns: Mapping[str, str] | None = None, **filters: Any
) -> DataFrame:
    """Cleaned comments with their language: (id, kind, author, subreddit, created, language, length, text).

    Each file is one task, and is read again by every action, so write the result to a table before you go on.

    Args:
        spark: The session.
        paths: Any input that `run_pipeline` takes.
        columns: What input tables call our columns, such as `{"text": "content"}`.
        filters: The `ingest` settings, with the same defaults: `min_chars`, `min_words`, `min_distinct_words` and
            `min_language_probability`.

    Example:
        read_dumps(spark, "/data/reddit/RC_2023-*.zst", min_chars=500).groupBy("language").count().show()
    """
    reader = CommentReader(Filters(**filters))
    files, tables = find_inputs(paths, columns)
    parts = []
    if files:
        numbers = spark.range(len(files), numPartitions=len(files))
        parts.append(map_rows(numbers, partial(_read, files=files, reader=reader), COMMENT))
    for table in (open_table(spark, given) for given in tables):
        parts.append(judged(table.rows, reader, table.label).where("reason IS NULL").select(*Comment._fields))
    if not parts:
        raise InputError("read_dumps needs some input: a file, a folder, a glob or a table")
    return reduce(DataFrame.unionByName, parts)


def _read(numbers: Iterator[RowDict], files: Sequence[SourceFile], reader: CommentReader) -> Iterator[RowDict]:
    for number in numbers:
        yield from (comment._asdict() for comment in reader.read(files[number["id"]], RowCounts()))
