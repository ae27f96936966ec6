"""Recognising the folders of Delta, Iceberg and Hudi tables.

Such a folder also holds the Parquet files of earlier versions. Reading its files one by one would bring back
deleted rows and replaced names, so only a reader of the table's log may open it.
"""

import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import fsspec

from dtgrams.corpus.files.locations import full_path, local_path, locate
from dtgrams.errors import InputError

DELTA, ICEBERG, HUDI = "Delta", "Iceberg", "Hudi"
_LOG_FOLDERS = {"_delta_log": DELTA, ".hoodie": HUDI}
_ICEBERG_FOLDER = "metadata"
_ICEBERG_SUFFIXES = (".metadata.json", ".metadata.json.gz")


class TableFolder(NamedTuple):
    path: str
    format: str


def table_format(path: str) -> str | None:
    """`DELTA`, `ICEBERG` or `HUDI` if the path is the folder of such a table."""
    return _format_of(*locate(path))


def tables_below(names: Iterable[str]) -> dict[str, str]:
    """Map each subfolder that is a table to its format. `names` are all relative file paths, hidden ones too."""
    formats: dict[str, str] = {}
    for name in names:
        parts = name.split("/")
        for depth, part in enumerate(parts[:-1]):
            if part in _LOG_FOLDERS:
                # A Delta table may carry Iceberg's or Hudi's metadata as well.
                if formats.get(folder := "/".join(parts[:depth])) != DELTA:
                    formats[folder] = _LOG_FOLDERS[part]
                break
        if parts[-2:-1] == [_ICEBERG_FOLDER] and name.endswith(_ICEBERG_SUFFIXES):
            formats.setdefault("/".join(parts[:-2]), ICEBERG)
    return formats


def refuse_files_of_tables(paths: Iterable[str]) -> None:
    """Raise if one of the files or folders lies within a table's folder."""
    checked = set()
    for path in paths:
        fs, inner = locate(path)
        for folder in _ancestors(os.path.realpath(inner) if local_path(path) else inner):
            if folder in checked:
                break
            checked.add(folder)
            if found := _format_of(fs, folder):
                table = TableFolder(full_path(path, folder), found)
                remedy = "Give the table's own folder" if found == DELTA else _remedy(table)
                raise InputError(
                    f"{path} is part of the {found} table {table.path}, whose files also hold deleted rows. {remedy}"
                )


def refusal(table: TableFolder) -> InputError:
    """The error for a table that the caller cannot read."""
    return InputError(f"{table.path} is the folder of a table in the {table.format} format. {_remedy(table)}")


def _remedy(table: TableFolder) -> str:
    if table.format == DELTA:
        return (
            "Only `dtgrams run`, `ingest` and `attribute --spark` read Delta tables. For other commands, "
            "export its rows to one Parquet or CSV file, or in Python pass them as a pandas DataFrame"
        )
    return (
        f"dtgrams does not read {table.format}'s folders. Read the table with Spark, and give its catalog name "
        "or a DataFrame, or export its rows to one Parquet or CSV file"
    )


def _format_of(fs: fsspec.AbstractFileSystem, folder: str) -> str | None:
    # A user may be allowed to read a folder in a bucket, and not those above it.
    with suppress(OSError):
        for name, found in _LOG_FOLDERS.items():
            if fs.isdir(f"{folder}/{name}"):
                return found
        metadata = f"{folder}/{_ICEBERG_FOLDER}"
        if fs.isdir(metadata) and any(name.endswith(_ICEBERG_SUFFIXES) for name in fs.ls(metadata, detail=False)):
            return ICEBERG
    return None


def _ancestors(path: str) -> Iterator[str]:
    while (parent := posixpath.dirname(path.rstrip("/"))).strip("/"):
        yield parent
        path = parent
