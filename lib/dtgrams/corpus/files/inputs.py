"""Sorting the pipeline's inputs into files, which Python reads, and tables, which Spark reads."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any, Literal, NamedTuple

from dtgrams.corpus.files.formats import PACKED, TABLES, TEXTS, suffix_of, why_not_read
from dtgrams.corpus.files.locations import locate
from dtgrams.corpus.files.opening import SourceFile, find_sources
from dtgrams.errors import InputError, SettingsError

# The columns that `--columns` can name.
COLUMNS = ("author", "text", "body", "id", "language", "subreddit", "created_utc", "work", "group")
DATAFRAME_PREFIX, CATALOG_PREFIX = "dataframe:", "table:"
_CATALOG_NAME = re.compile(r"[\w-]+(\.[\w-]+){0,2}")


@dataclass(frozen=True, eq=False)
class TableInput:
    """A table that Spark reads.

    Attributes:
        name: A Delta table's path, a name in the catalog, or `dataframe:NAME`. Empty for a DataFrame without a name.
        columns: The table's own name for each of our `COLUMNS` that it calls otherwise.
    """

    kind: Literal["delta", "catalog", "dataframe"]
    name: str
    columns: Mapping[str, str] = field(default_factory=dict)
    frame: Any = None


class Inputs(NamedTuple):
    files: list[SourceFile]
    tables: list[TableInput]


def find_inputs(given: Any, columns: Mapping[str, str] | None = None) -> Inputs:
    """From one input or a list of them: paths, globs, catalog names, DataFrames, or DataFrames in a dict by name."""
    columns = checked_columns(columns or {})
    paths, tables = [], []
    for item in [given] if isinstance(given, str | PathLike | Mapping) or _is_frame(given) else given:
        if _is_frame(item):
            tables.append(TableInput("dataframe", "", columns, item))
        elif isinstance(item, Mapping) and all(map(_is_frame, item.values())):
            tables += [TableInput("dataframe", f"{DATAFRAME_PREFIX}{name}", columns, item[name]) for name in item]
        elif not isinstance(item, str | PathLike):
            raise InputError(f"an input is a path, a table's name or a DataFrame, and not a {type(item).__name__}")
        elif name := catalog_name(fspath(item)):
            tables.append(TableInput("catalog", name, columns))
        else:
            paths.append(fspath(item))
    sources = find_sources(paths)
    tables += [TableInput("delta", source.path, columns) for source in sources if source.is_delta]
    if columns and not tables:
        raise SettingsError("--columns names the columns of Delta tables, catalog tables and DataFrames; none is given")
    once_each = {table.name or id(table.frame): table for table in tables}
    return Inputs([source for source in sources if not source.is_delta], list(once_each.values()))


def catalog_name(given: str) -> str | None:
    """The name of a table in a catalog, or None for a path.

    `schema.table` is a table unless a file has that name or it ends like a file's. `table:NAME` always is one.
    """
    name = given.removeprefix(CATALOG_PREFIX).replace("`", "")
    if given.startswith(CATALOG_PREFIX):
        if not _CATALOG_NAME.fullmatch(name):
            raise SettingsError(f"{given}: expected a table's name, such as table:main.reddit.comments")
        return name.lower()
    is_like_a_file = name.lower().endswith(PACKED) or suffix_of(name) in TABLES | TEXTS or why_not_read(name)
    if "." not in name or is_like_a_file or not _CATALOG_NAME.fullmatch(name):
        return None
    fs, path = locate(given)
    return None if fs.exists(path) else name.lower()


def parse_columns(option: str | None) -> dict[str, str]:
    """From `text=content,author=user_name`."""
    pairs = [part.partition("=") for part in option.split(",")] if option else []
    if not all(ours.strip() and theirs.strip() for ours, _, theirs in pairs):
        raise SettingsError(f"--columns {option}: expected pairs such as text=content,author=user_name")
    return checked_columns({ours.strip(): theirs.strip() for ours, _, theirs in pairs})


def checked_columns(columns: Mapping[str, str]) -> dict[str, str]:
    for name in columns.keys() - set(COLUMNS):
        raise SettingsError(
            f"'{name}' is not a column that dtgrams reads. Its name comes first, as in text=content: "
            f"{', '.join(COLUMNS)}"
        )
    return dict(columns)


def _is_frame(item: object) -> bool:
    """Spark's or pandas'."""
    return hasattr(item, "columns") and hasattr(item, "dtypes")
