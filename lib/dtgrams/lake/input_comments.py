"""Cleaning and filtering the rows of a user's input table on Spark, by the same rules as the rows of an input file.

Any text that is kept is called a comment, whether or not it comes from Reddit.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.corpus.reddit.comments import Comment, CommentReader
from dtgrams.corpus.reddit.curation import comment_key
from dtgrams.corpus.tables.row_type import row_from_mapping
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.tables import COMMENT_SCHEMA

# The input columns that decide whether a row is kept, and what is stored of it.
COMMENT_COLUMNS = ("author", "text", "body", "id", "language", "subreddit", "created_utc", "deleted_later")
_ROWS_PER_BATCH = 250


def clean_and_filter(rows: DataFrame, reader: CommentReader, label: str) -> DataFrame:
    """Return a row for each input row: the cleaned comment with its `key`, or else the `reason` for dropping it.

    The key is a hash of the author, the language and the text, and so is equal for exact duplicates.

    Args:
        rows: Rows from `dtgrams.lake.input_columns.standard_columns`. Any added columns of type long, such as hashes,
            are copied to the result.
        reader: The rules for cleaning and filtering.
        label: What error messages call the table.
    """
    copied_columns = [name for name, column_type in rows.dtypes if column_type == "bigint"]
    # Nearly all Reddit comments (those with a `body`) have fewer bytes than the minimum number of characters, so Spark
    # drops them without Python. A row without an author still goes to Python, to be dropped for the missing author.
    has_short_body = F.col("text").isNull() & (F.octet_length("body") < reader.filters.min_chars)
    is_short = F.coalesce(has_short_body & (F.trim("author") != ""), F.lit(False))

    copied_schema = [f"{name} long" for name in copied_columns]
    schema = ", ".join([*copied_schema, "reason string", "key string", COMMENT_SCHEMA])
    clean = partial(_clean_rows, reader=reader, label=label, copied_columns=copied_columns)
    cleaned_rows = map_rows(rows.where(~is_short).select(*copied_columns, *COMMENT_COLUMNS), clean, schema)
    short_rows = rows.where(is_short).select(*copied_columns, F.lit("too_short").alias("reason"))
    return cleaned_rows.unionByName(short_rows, allowMissingColumns=True)


def _clean_rows(
    rows: Iterator[RowDict], reader: CommentReader, label: str, copied_columns: list[str]
) -> Iterator[RowDict]:
    """Yield the result rows of `clean_and_filter` for one partition."""
    while batch := list(islice(rows, _ROWS_PER_BATCH)):
        # The reader expects the deletion flag under `_meta`, as in a dump of Reddit. `whole=False` keeps only the
        # standard columns.
        dump_rows = [
            row_from_mapping(row | {"_meta": {"was_deleted_later": row["deleted_later"]}}, all_columns=False)
            for row in batch
        ]
        # A table's rows have no line numbers, so an error names only the table.
        results = reader.filter_rows(dump_rows, lambda row_number: label)
        for row, result in zip(batch, results, strict=True):
            copied = {name: row[name] for name in copied_columns}
            if isinstance(result, Comment):
                key = comment_key(result.author, result.language, result.text)
                yield copied | result._asdict() | {"key": key}
            else:
                yield copied | {"reason": result}
