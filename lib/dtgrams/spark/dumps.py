"""`read_dumps`: read Reddit dumps and tables of texts into a DataFrame, cleaned and filtered as in the pipeline.

A dump is a file of Reddit comments, with one JSON object on each line.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from dtgrams.corpus.files.inputs import find_inputs
from dtgrams.corpus.files.sources import SourceFile
from dtgrams.corpus.reddit.comments import Comment, CommentReader, Filters
from dtgrams.corpus.reddit.row_counts import RowCounts
from dtgrams.errors import InputError
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.input_comments import clean_and_filter
from dtgrams.lake.input_tables import open_table
from dtgrams.lake.tables import COMMENT_SCHEMA


def read_dumps(
    spark: SparkSession, paths: Any, *, columns: Mapping[str, str] | None = None, **filters: Any
) -> DataFrame:
    """Read comments from Reddit dumps or from tables, clean and filter them, and detect their language.

    The result has the comments that `dtgrams ingest` would keep. Each file is one Spark task, and every
    action reads the files again, so write the result to a table before you go on.

    Args:
        spark: The session.
        paths: Any input that `run_pipeline` takes: a file, folder, glob, table or DataFrame, or a list of them.
        columns: The names that input tables have for dtgrams' columns, such as `{"text": "content"}`.
        **filters: The least that a comment needs to be kept: `min_chars`, `min_words`, `min_distinct_words`, and the
            language detector's `min_language_probability`. The defaults are those of the `ingest` settings.

    Returns:
        A DataFrame with the columns `id`, `kind`, `author`, `subreddit`, `created`, `language`, `length` and `text`.

    Examples:
        >>> from dtgrams.spark import read_dumps
        >>> comments = read_dumps(spark, "dumps", min_chars=500)
        >>> comments.where("id = 'writer_01-de-0'").select("author", "language").collect()
        [Row(author='writer_01', language='de')]
    """
    reader = CommentReader(Filters(**filters))
    files, tables = find_inputs(paths, columns)
    parts = []
    if files:
        file_numbers = spark.range(len(files), numPartitions=len(files))
        parts.append(map_rows(file_numbers, partial(_read_files, files=files, reader=reader), COMMENT_SCHEMA))
    for table_input in tables:
        table = open_table(spark, table_input)
        # A row that the filters drop has a `reason`.
        kept = clean_and_filter(table.rows, reader, table.label).where("reason IS NULL")
        parts.append(kept.select(*Comment._fields))
    if not parts:
        raise InputError("read_dumps needs some input: a file, a folder, a glob or a table")
    return reduce(DataFrame.unionByName, parts)


def _read_files(rows: Iterator[RowDict], files: Sequence[SourceFile], reader: CommentReader) -> Iterator[RowDict]:
    """Yield the comments of some files, on a worker. Each row's `id` is an index into `files`."""
    for row in rows:
        for comment in reader.read(files[row["id"]], RowCounts()):
            yield comment._asdict()
