"""Recognising the folders of Delta, Iceberg and Hudi tables.

Such a folder also holds the Parquet files of the table's earlier versions. Reading its files one by one would bring
back rows that were deleted or changed, so it may only be read by a program that follows the table's transaction log.
"""

import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import fsspec

from dtgrams.corpus.files.locations import full_path, local_path, locate
from dtgrams.errors import InputError

DELTA = "Delta"
ICEBERG = "Iceberg"
HUDI = "Hudi"
_FORMAT_BY_LOG_FOLDER = {"_delta_log": DELTA, ".hoodie": HUDI}
# Iceberg's log folder has a common name, so it counts only if it holds a file with one of these suffixes.
_ICEBERG_LOG_FOLDER = "metadata"
_ICEBERG_LOG_SUFFIXES = (".metadata.json", ".metadata.json.gz")


class TableFolder(NamedTuple):
    """The folder of a table. `format` is `DELTA`, `ICEBERG` or `HUDI`."""

    path: str
    format: str


def table_format(path: str) -> str | None:
    """Return `DELTA`, `ICEBERG` or `HUDI` if the path is the folder of such a table, and otherwise None."""
    fs, fs_path = locate(path)
    return _detect_format(fs, fs_path)


def tables_below(names: Iterable[str]) -> dict[str, str]:
    """Map each subfolder that is a table to its format, given the relative paths of all files, hidden ones too."""
    formats: dict[str, str] = {}
    for name in names:
        folders = name.split("/")[:-1]
        for depth, folder in enumerate(folders):
            if folder in _FORMAT_BY_LOG_FOLDER:
                table = "/".join(folders[:depth])
                # A Delta table may carry Iceberg's or Hudi's metadata as well, and still counts as Delta.
                if formats.get(table) != DELTA:
                    formats[table] = _FORMAT_BY_LOG_FOLDER[folder]
                break
        if folders and folders[-1] == _ICEBERG_LOG_FOLDER and name.endswith(_ICEBERG_LOG_SUFFIXES):
            formats.setdefault("/".join(folders[:-1]), ICEBERG)
    return formats


def refuse_files_of_tables(paths: Iterable[str]) -> None:
    """Raise `InputError` if one of the files or folders lies within a table's folder."""
    checked_folders = set()
    for path in paths:
        fs, fs_path = locate(path)
        if local_path(path):
            fs_path = os.path.realpath(fs_path)
        for folder in _ancestors(fs_path):
            if folder in checked_folders:
                break
            checked_folders.add(folder)
            folder_format = _detect_format(fs, folder)
            if folder_format:
                raise _part_of_table_error(path, TableFolder(full_path(path, folder), folder_format))


def unreadable_table_error(table: TableFolder) -> InputError:
    """Return the error to raise for a table whose format the running command cannot read."""
    return InputError(f"{table.path} is the folder of a table in the {table.format} format. {_remedy(table)}")


def _part_of_table_error(path: str, table: TableFolder) -> InputError:
    remedy = "Give the table's own folder" if table.format == DELTA else _remedy(table)
    return InputError(
        f"{path} is part of the {table.format} table {table.path}, whose files also hold deleted rows. {remedy}"
    )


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


def _detect_format(fs: fsspec.AbstractFileSystem, folder: str) -> str | None:
    # A user may be allowed to read a folder in a bucket but not its parents, which then count as ordinary folders.
    with suppress(OSError):
        for log_folder, format_name in _FORMAT_BY_LOG_FOLDER.items():
            if fs.isdir(f"{folder}/{log_folder}"):
                return format_name
        iceberg_log = f"{folder}/{_ICEBERG_LOG_FOLDER}"
        if fs.isdir(iceberg_log):
            names = fs.ls(iceberg_log, detail=False)
            if any(name.endswith(_ICEBERG_LOG_SUFFIXES) for name in names):
                return ICEBERG
    return None


def _ancestors(path: str) -> Iterator[str]:
    """Yield the folders above a path, nearest first and without the root."""
    parent = posixpath.dirname(path.rstrip("/"))
    while parent.strip("/"):
        yield parent
        parent = posixpath.dirname(parent.rstrip("/"))
