"""Listing the files below an input folder, on a disk or in an object store."""

import os
from typing import Any, NamedTuple

from dtgrams.corpus.files.layout import TextFile, layout_of
from dtgrams.corpus.files.locations import locate
from dtgrams.corpus.files.table_folders import TableFolder, table_format, tables_below

# What fsspec reports about a file: its size, and whichever times and tags its file system keeps.
FileInfo = dict[str, Any]


class FolderContents(NamedTuple):
    """What lies below a folder, at any depth.

    Attributes:
        files: Each file's details, by its path relative to the folder. The files within `tables` are not included.
        tables: The folders of Delta, Iceberg and Hudi tables.
    """

    files: dict[str, FileInfo]
    tables: list[TableFolder]


def folder_contents(folder: str) -> FolderContents:
    """List a folder, leaving out hidden files and lakes (folders in which the Spark pipeline stores its results)."""
    folder_format = table_format(folder)
    if folder_format:
        return FolderContents({}, [TableFolder(folder, folder_format)])

    files = _list_all_files(folder)
    # A lake keeps its state in `lake.json`, and its secret key in `key`.
    folder_is_a_lake = {"lake.json", "key"} <= files.keys()
    if folder_is_a_lake:
        return FolderContents({}, [])
    # A lake may lie within the very folder that is its input.
    lake_prefixes = tuple(name.removesuffix("lake.json") for name in files if name.endswith("/lake.json"))
    files = {name: info for name, info in files.items() if not name.startswith(lake_prefixes)}

    table_formats = tables_below(files)
    table_prefixes = tuple(f"{name}/" for name in table_formats)
    return FolderContents(
        files={name: info for name, info in files.items() if _is_visible(name) and not name.startswith(table_prefixes)},
        tables=[TableFolder(f"{folder}/{name}", table_formats[name]) for name in table_formats if _is_visible(name)],
    )


def text_files(folder: str) -> list[TextFile]:
    """Return the files below a folder that each hold one text with a known author."""
    return layout_of(folder_contents(folder).files, authors=True).texts


def is_hidden(name: str) -> bool:
    """Return whether a file or folder is one that systems and editors leave behind, such as Word's `~$` lock files."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _list_all_files(folder: str) -> dict[str, FileInfo]:
    """Return every file's details by its relative path. Symbolic links are followed, unless they are hidden."""
    fs, root = locate(folder)
    prefix_length = len(root.rstrip("/")) + 1
    files = {}
    for path, info in sorted(fs.find(root, detail=True).items()):
        name = path[prefix_length:]
        if not info.get("islink") or not _is_visible(name):
            files[name] = info
        elif fs.isdir(path):
            for linked_name, linked_info in _list_all_files(os.path.realpath(path)).items():
                files[f"{name}/{linked_name}"] = linked_info
        else:
            files[name] = fs.info(os.path.realpath(path))
    return files


def _is_visible(relative_path: str) -> bool:
    return not any(is_hidden(part) for part in relative_path.split("/"))
