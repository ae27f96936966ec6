"""Sorting the Spark pipeline's inputs into files, which Python reads, and tables, which Spark reads.

A table here is a Delta table, a table in Spark's catalog, or a DataFrame. CSV, JSON and Parquet count as files.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any, Literal, NamedTuple

from dtgrams.corpus.files.formats import COMPRESSION_SUFFIXES, TABLE_SUFFIXES, TEXT_SUFFIXES, suffix_of, why_unsupported
from dtgrams.corpus.files.locations import locate
from dtgrams.corpus.files.sources import SourceFile, find_sources
from dtgrams.errors import InputError, SettingsError

# The columns that dtgrams reads from a table. The option `--columns` maps them to the names that a user's table has.
# `body` is a Reddit comment's Markdown, `work` the novel or other whole that a text is part of, and `group` a label
# for texts with the same unknown author.
STANDARD_COLUMNS = ("author", "text", "body", "id", "language", "subreddit", "created_utc", "work", "group")
DATAFRAME_PREFIX = "dataframe:"
CATALOG_PREFIX = "table:"
# `table`, `schema.table` or `catalog.schema.table`.
_CATALOG_NAME = re.compile(r"[\w-]+(\.[\w-]+){0,2}")


@dataclass(frozen=True, eq=False)
class TableInput:
    """A table that Spark reads.

    Attributes:
        kind: Whether the table is a Delta table's folder, a table in Spark's catalog, or a DataFrame.
        name: A Delta table's path, a name in the catalog, or `dataframe:NAME`. Empty for a DataFrame without a name.
        columns: Maps names in `STANDARD_COLUMNS` to the table's own column names, where the two differ.
        frame: The Spark or pandas DataFrame, if `kind` is `dataframe`.
    """

    kind: Literal["delta", "catalog", "dataframe"]
    name: str
    columns: Mapping[str, str] = field(default_factory=dict)
    frame: Any = None


class Inputs(NamedTuple):
    """The pipeline's inputs: files and folders of texts, which Python reads, and tables, which Spark reads."""

    files: list[SourceFile]
    tables: list[TableInput]


def find_inputs(given: Any, columns: Mapping[str, str] | None = None) -> Inputs:
    """Resolve what a user gave as input into files and tables, each listed once.

    Args:
        given: One input or a list of them. Each is a path, a glob, the name of a table in Spark's catalog, a
            DataFrame, or a dict of DataFrames by name.
        columns: Maps names in `STANDARD_COLUMNS` to the tables' own column names, where the two differ.
    """
    columns = _validate_columns(columns or {})
    is_single_input = isinstance(given, str | PathLike | Mapping) or _is_dataframe(given)
    items = [given] if is_single_input else given
    paths = []
    tables = []
    for item in items:
        if _is_dataframe(item):
            tables.append(TableInput("dataframe", "", columns, item))
        elif isinstance(item, Mapping) and all(_is_dataframe(value) for value in item.values()):
            tables += [TableInput("dataframe", f"{DATAFRAME_PREFIX}{name}", columns, item[name]) for name in item]
        elif not isinstance(item, str | PathLike):
            raise InputError(f"an input is a path, a table's name or a DataFrame, and not a {type(item).__name__}")
        elif name := catalog_name(fspath(item)):
            tables.append(TableInput("catalog", name, columns))
        else:
            paths.append(fspath(item))

    # This expands globs and folders into single files, folders of texts and Delta tables.
    sources = find_sources(paths)
    files = [source for source in sources if not source.is_delta]
    tables += [TableInput("delta", source.path, columns) for source in sources if source.is_delta]
    if columns and not tables:
        raise SettingsError("--columns applies only to Delta tables, catalog tables and DataFrames, and none is given")
    distinct_tables = {table.name or id(table.frame): table for table in tables}
    return Inputs(files, list(distinct_tables.values()))


def catalog_name(given: str) -> str | None:
    """Return the name of a table in Spark's catalog, in lower case, or None if `given` is a path.

    `table:NAME` always means a table. So does `schema.table`, unless it ends in a file's suffix or such a file exists.
    """
    name = given.removeprefix(CATALOG_PREFIX).replace("`", "")
    if given.startswith(CATALOG_PREFIX):
        if not _CATALOG_NAME.fullmatch(name):
            raise SettingsError(f"{given}: expected a table's name, such as table:main.reddit.comments")
        return name.lower()
    if "." not in name or _has_file_suffix(name) or not _CATALOG_NAME.fullmatch(name):
        return None
    fs, fs_path = locate(given)
    return None if fs.exists(fs_path) else name.lower()


def parse_columns(option: str | None) -> dict[str, str]:
    """Parse the value of `--columns`, such as `text=content,author=user_name`, into `{"text": "content", ...}`."""
    if not option:
        return {}
    columns = {}
    for pair in option.split(","):
        standard_name, _, name_in_table = pair.partition("=")
        if not standard_name.strip() or not name_in_table.strip():
            raise SettingsError(f"--columns {option}: expected pairs such as text=content,author=user_name")
        columns[standard_name.strip()] = name_in_table.strip()
    return _validate_columns(columns)


def _validate_columns(columns: Mapping[str, str]) -> dict[str, str]:
    """Return a copy of the mapping. Raise `SettingsError` if a key is not one of the `STANDARD_COLUMNS`."""
    for name in columns:
        if name not in STANDARD_COLUMNS:
            raise SettingsError(
                f"'{name}' is not a column that dtgrams reads. Put dtgrams' name first and the table's second, as in "
                f"text=content. dtgrams reads {', '.join(STANDARD_COLUMNS)}"
            )
    return dict(columns)


def _has_file_suffix(name: str) -> bool:
    if name.lower().endswith(COMPRESSION_SUFFIXES):
        return True
    return suffix_of(name) in TABLE_SUFFIXES | TEXT_SUFFIXES or why_unsupported(name) is not None


def _is_dataframe(item: object) -> bool:
    """Return whether this is a Spark or a pandas DataFrame, without importing either library."""
    return hasattr(item, "columns") and hasattr(item, "dtypes")
