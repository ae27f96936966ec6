"""Mapping the columns of a user's input table to the standard columns that dtgrams reads.

The standard columns are `STANDARD_COLUMNS` (`author`, `text` or `body`, `id`, `language` and so on), all as strings,
and `deleted_later`, which is true where an Arctic Shift dump of Reddit says that the author deleted the comment after
it was collected.
"""

from collections.abc import Mapping

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.corpus.files.inputs import STANDARD_COLUMNS
from dtgrams.corpus.tables.row_type import DELETED_LATER_PATTERN
from dtgrams.errors import InputError
from dtgrams.lake.delta.sql import quote_identifier

# A table needs one of these. `body` is what Reddit calls a comment's text.
_TEXT_COLUMNS = frozenset({"text", "body"})


def standard_columns(rows: DataFrame, names: Mapping[str, str], label: str) -> DataFrame:
    """Return a table with only the standard columns. See `column_expressions` for the arguments."""
    remedy = "Name its columns, as in --columns text=content,author=user_name"
    expressions = column_expressions(rows, names, label, remedy)
    return rows.select(*[expression.alias(name) for name, expression in expressions.items()])


def column_expressions(rows: DataFrame, names: Mapping[str, str], label: str, remedy: str) -> dict[str, Column]:
    """Return the expression for each standard column, which is null if the table lacks that column.

    Args:
        rows: The user's table.
        names: Maps a standard column to the table's own name for it, where the two differ, such as `text` to `content`.
        label: What error messages call the table.
        remedy: The advice that ends the error message for a table without a column of texts.

    Raises:
        InputError: If a column is missing, is ambiguous or has the wrong type.
    """
    quoted_columns = {name.strip().lower(): quote_identifier(name) for name in rows.columns}
    if len(quoted_columns) < len(rows.columns):
        raise InputError(f"{label}: two of its columns have the same name; rename or drop one")
    paths = _column_paths(rows, quoted_columns, names, label)
    if _TEXT_COLUMNS.isdisjoint(paths):
        raise InputError(f"{label} has no 'text' or 'body' column, only {', '.join(rows.columns)}. {remedy}")
    expressions = {name: F.lit(None).cast("string") for name in STANDARD_COLUMNS}
    for name, path in paths.items():
        expressions[name] = _as_string(rows, path, name, label)
    expressions["deleted_later"] = _deleted_later(rows, quoted_columns.get("_meta"))
    return expressions


def _column_paths(
    rows: DataFrame, quoted_columns: Mapping[str, str], names: Mapping[str, str], label: str
) -> dict[str, str]:
    """Return the quoted SQL path of each standard column that the table has, by its standard name or through `names`.

    `quoted_columns` maps the lower-case name of each of the table's columns to its quoted name.
    """
    automatic = [name for name in STANDARD_COLUMNS if name in quoted_columns]
    if not _TEXT_COLUMNS.isdisjoint(names):
        # The user has named the column of texts, so another column called `text` or `body` means something else.
        automatic = [name for name in automatic if name not in _TEXT_COLUMNS]
    paths = {name: quoted_columns[name] for name in automatic}
    for name, given_name in names.items():
        # A name such as `user.name` means a field of a struct, unless the table has a column with exactly that name.
        struct_path = ".".join(quote_identifier(part) for part in given_name.split("."))
        paths[name] = quoted_columns.get(given_name.lower(), struct_path)
        if not _type_of(rows, paths[name]):
            raise InputError(f"{label} has no column '{given_name}', only {', '.join(rows.columns)}")
    return paths


def _type_of(rows: DataFrame, path: str) -> str | None:
    """Return the Spark type of a column or struct field, or None if there is no such column."""
    try:
        return rows.select(path).dtypes[0][1]
    except PySparkException:
        return None


def _as_string(rows: DataFrame, path: str, name: str, label: str) -> Column:
    """Return the column at `path` as a string. Raise if its type does not suit the standard column `name`."""
    column_type = str(_type_of(rows, path))
    is_string = column_type.startswith(("string", "varchar", "char", "void"))
    is_nested_or_binary = column_type.startswith(("array", "map", "struct", "binary"))
    if is_nested_or_binary or (name in _TEXT_COLUMNS and not is_string):
        raise InputError(f"{label}: the column {path} has the type {column_type}, and '{name}' must be a string")
    if name == "created_utc" and column_type.startswith(("timestamp", "date")):
        return F.unix_seconds(F.col(path).cast("timestamp")).cast("string")
    return F.col(path).cast("string")


def _deleted_later(rows: DataFrame, meta_path: str | None) -> Column:
    """Return the `deleted_later` flag from the `_meta` column, which may be a struct, a map or a JSON string."""
    if meta_path is None:
        return F.lit(False)
    is_nested = str(_type_of(rows, meta_path)).startswith(("struct", "map"))
    meta_json = F.to_json(meta_path) if is_nested else F.col(meta_path).cast("string")
    return meta_json.rlike(DELETED_LATER_PATTERN).eqNullSafe(True)
