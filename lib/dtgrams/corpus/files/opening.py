"""Finding input, on a disk or in an object store, and opening it."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from dtgrams.corpus.files.formats import check_format, check_table
from dtgrams.corpus.files.layout import TextFile, layout_of, report_left_out
from dtgrams.corpus.files.locations import full_path, locate, open_file
from dtgrams.corpus.files.table_folders import (
    DELTA,
    TableFolder,
    refusal,
    refuse_files_of_tables,
    table_format,
    tables_below,
)
from dtgrams.errors import InputError, UnreadableError
from dtgrams.hashing import digest

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_UNPACKERS: dict[str, Any] = {
    # Reddit dumps declare a 2 GiB window, which decoders refuse unless told.
    ".zst": lambda file: zstd.open(file, options={zstd.DecompressionParameter.window_log_max: 31}),
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".gz": gzip.open,
}
_END_BYTES = 2**20


@dataclass(frozen=True)
class SourceFile:
    """A file, or a whole corpus folder, that is ingested as one. While `signature` stays, so does its content.

    With `is_delta` it is the folder of a Delta table, which only Spark can read. It then has no signature or size.
    `identity` is stricter than the signature, and is not stored: it also changes when a file is moved or swapped.
    """

    path: str
    signature: str
    size: int
    is_folder: bool = False
    is_delta: bool = False
    identity: str = field(default="", compare=False)


class FolderContents(NamedTuple):
    """`files` has fsspec's details by relative path. The files of `tables` are not among them."""

    files: dict[str, dict[str, Any]]
    tables: list[TableFolder]


def find_sources(inputs: Sequence[str]) -> list[SourceFile]:
    """What each file, folder or glob holds, once each."""
    found: dict[str, SourceFile] = {}
    for given in inputs:
        fs, path = locate(given)
        matches = [path] if fs.exists(path) else fs.glob(path)
        if not matches:
            raise InputError(f"{given}: no such file or folder")
        paths = [full_path(given, match) for match in matches]
        refuse_files_of_tables(paths)
        sources = [source for path in paths for source in _sources(path)]
        if not sources:
            raise InputError(f"{given}: found no dumps, tables or texts with authors here")
        found.update((source.path, source) for source in sources)
    if len(found) == 1 and not (only := next(iter(found.values()))).is_folder:
        # Among others, such a file is refused when it is read, and stops none of them.
        check_table(only.path)
    return sorted(found.values(), key=lambda source: source.path)


def content_hash(source: SourceFile) -> str:
    """Tells a source by what it holds, wherever it lies."""
    if not source.is_folder:
        return _file_hash(source.path)
    return digest({each.name: _file_hash(f"{source.path}/{each.name}") for each in text_files(source.path)})


def as_it_is_now(source: SourceFile) -> SourceFile:
    """Read the source's size, time and identity again from its path. Raises if it is gone."""
    with suppress(OSError, InputError):
        if source.is_folder:
            files = folder_contents(source.path).files
            return _folder_source(source.path, files, layout_of(files, authors=True).texts)
        return _file_source(source.path, _file_info(source.path))
    raise changed_error(source)


def require_unchanged(source: SourceFile) -> None:
    if as_it_is_now(source).identity != source.identity:
        raise changed_error(source)


def changed_error(source: SourceFile) -> UnreadableError:
    return UnreadableError(
        f"{source.path}: it was changed, moved or replaced during this run, so nothing of it was stored; run again"
    )


def text_files(folder: str) -> list[TextFile]:
    """The texts of a source that is a folder."""
    return layout_of(folder_contents(folder).files, authors=True).texts


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def folder_contents(folder: str) -> FolderContents:
    """What lies below a folder, without lakes, and without the files that systems and editors hide there."""
    if found := table_format(folder):
        return FolderContents({}, [TableFolder(folder, found)])
    files = _all_files(folder)
    # A lake may lie within its own input folder.
    lakes = tuple(name.removesuffix("lake.json") for name in files if name.endswith("/lake.json"))
    if {"lake.json", "key"} <= files.keys():
        return FolderContents({}, [])
    files = {name: info for name, info in files.items() if not name.startswith(lakes)}
    formats = tables_below(files)
    in_tables = tuple(f"{name}/" for name in formats)
    return FolderContents(
        {name: info for name, info in files.items() if _is_visible(name) and not name.startswith(in_tables)},
        [TableFolder(f"{folder}/{name}", found) for name, found in formats.items() if _is_visible(name)],
    )


@contextmanager
def open_bytes(path: str) -> Iterator[io.BufferedReader]:
    """The file's content, unpacked. A fault while it is read becomes a message that names the file."""
    unpack = _UNPACKERS.get(PurePosixPath(path.lower()).suffix)
    try:
        with open_file(path) as file:
            yield io.BufferedReader(unpack(file) if unpack else file, buffer_size=2**14)
    except EOFError as error:
        raise InputError(f"{path}: the archive is truncated; download it again") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: the file is not UTF-8; save it as UTF-8") from error
    except (OSError, zstd.ZstdError, lzma.LZMAError, zlib.error) as error:
        # bz2 and gzip report bad data as an OSError without a number.
        is_data = not isinstance(error, OSError) or (type(error) in (OSError, gzip.BadGzipFile) and not error.errno)
        if unpack and is_data:
            raise InputError(f"{path}: the file is corrupt ({error})") from error
        raise UnreadableError(f"{path}: the file cannot be read ({error})") from error


def read_text(path: str, limit: int) -> str:
    """A UTF-8 text file of at most `limit` characters."""
    with open_bytes(path) as file:
        check_format(path, file.peek(64))
        text = io.TextIOWrapper(file, encoding="utf-8-sig").read(limit + 1)
    if len(text) > limit:
        raise InputError(f"{path}: the file has more than {limit:,} characters, which is the limit; split it")
    if text.count("\0") > len(text) // 4:
        raise InputError(f"{path}: the file is binary or UTF-16; save it as UTF-8")
    return text


def _sources(path: str) -> list[SourceFile]:
    fs, inner = locate(path)
    if not fs.isdir(inner):
        return [_file_source(path, _file_info(path))]
    files, table_folders = folder_contents(path)
    for table in table_folders:
        if table.format != DELTA:
            raise refusal(table)
    texts, tables, left_out = layout_of(files, authors=True)
    report_left_out(path, left_out)
    sources = [_file_source(f"{path}/{name}", files[name]) for name in tables]
    sources += [SourceFile(table.path, "", 0, is_folder=True, is_delta=True) for table in table_folders]
    if texts:
        sources.append(_folder_source(path, files, texts))
    return sources


def _file_info(path: str) -> dict[str, Any]:
    fs, inner = locate(path)
    return fs.info(os.path.realpath(inner) if os.path.islink(inner) else inner)


def _file_source(path: str, info: dict[str, Any]) -> SourceFile:
    return SourceFile(path, digest(_stamp(info)), info["size"], identity=digest(_identity(info)))


def _folder_source(path: str, files: dict[str, dict[str, Any]], texts: Sequence[TextFile]) -> SourceFile:
    own = {text.name: files[text.name] for text in texts}
    signature = digest({name: _stamp(info) for name, info in own.items()})
    identity = digest({name: _identity(info) for name, info in own.items()})
    return SourceFile(path, signature, sum(info["size"] for info in own.values()), is_folder=True, identity=identity)


def _all_files(folder: str) -> dict[str, dict[str, Any]]:
    """By relative path. Links are followed, unless they are hidden."""
    fs, root = locate(folder)
    found = {}
    for path, info in sorted(fs.find(root, detail=True).items()):
        name = path[len(root.rstrip("/")) + 1 :]
        if not info.get("islink") or not _is_visible(name):
            found[name] = info
        elif fs.isdir(path):
            found.update({f"{name}/{inner}": each for inner, each in _all_files(os.path.realpath(path)).items()})
        else:
            found[name] = fs.info(os.path.realpath(path))
    return found


def _is_visible(name: str) -> bool:
    return not any(map(is_hidden, name.split("/")))


def _file_hash(path: str) -> str:
    """Any change to an archive's content moves its size or its end, so only a plain file is read whole."""
    try:
        with open_file(path) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            if size <= 2 * _END_BYTES or PurePosixPath(path.lower()).suffix not in _UNPACKERS:
                return digest(size, hashlib.file_digest(io.BufferedReader(file), "sha256").hexdigest())
            start = file.read(_END_BYTES)
            file.seek(size - _END_BYTES)
            return digest(size, hashlib.sha256(start + file.read()).hexdigest())
    except OSError as error:
        raise UnreadableError(f"{path}: the file cannot be read ({error})") from error


def _identity(info: dict[str, Any]) -> list[object]:
    """On a disk, a file that takes another's place has another inode, whatever its size and time."""
    return [info["size"], info.get("mtime") and str(info["mtime"]), info.get("ino"), _tag(info)]


def _tag(info: dict[str, Any]) -> str:
    """The file's ETag or modification time, without the quotes that only some of a store's calls add."""
    return str(info.get("ETag") or info.get("etag") or info.get("modification_time")).strip('"')


def _stamp(info: dict[str, Any]) -> list[str]:
    """Tells a changed file without reading it. Each kind of store has some of these."""
    stamp = [str(info.get(key)) for key in ("size", "mtime", "ETag", "etag")]
    # HDFS's is added only where it is there, so that the signatures that lakes have stored still hold.
    return [*stamp, str(info["modification_time"])] if "modification_time" in info else stamp
