"""Fragments of Spark SQL, and joins that match authors however their user names are spelt.

A `person` is an author's name in lower case and without Reddit's prefix, so `Ann` and `u/ann` are the same person.
"""

import string
from collections.abc import Iterable

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.lake.migrations.old_names import sql_without_prefix

# The SQL conditions that every row meets, and that none does.
ALL_ROWS = "true"
NO_ROWS = "false"


def quote_identifier(name: str) -> str:
    """Return the name of a column or table in backticks, so that it may hold any character."""
    return "`" + name.replace("`", "``") + "`"


def is_one_of(expression: str, values: Iterable[str]) -> str:
    """Return the SQL condition that an expression equals one of the values, or `NO_ROWS` if there are none."""
    literals = [_string_literal(value) for value in sorted(values)]
    if not literals:
        return NO_ROWS
    return f"{expression} IN ({', '.join(literals)})"


def person_sql(column: str) -> str:
    """Return a SQL expression for a column of user names that has the same value for all spellings of one name."""
    # Reddit's names are ASCII, and Spark's `lower` would cost every process seconds to load its Unicode tables.
    lower_case = f"translate({column}, '{string.ascii_uppercase}', '{string.ascii_lowercase}')"
    return sql_without_prefix(lower_case)


def with_person(rows: DataFrame) -> DataFrame:
    """Add the column `person`, which has the same value for all spellings of an `author`."""
    return rows.withColumn("person", F.expr(person_sql("author")))


def join_by_person(rows: DataFrame, others: DataFrame, how: str) -> DataFrame:
    """Keep the rows whose `author`, in any spelling, is in `others` (`how="left_semi"`) or is not (`"left_anti"`)."""
    return with_person(rows).join(with_person(others).select("person"), "person", how).drop("person")


def _string_literal(value: str) -> str:
    # Callers pass only hashes and names that dtgrams has made, such as `en-de`, but they are escaped to be safe.
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
