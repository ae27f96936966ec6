"""Finding input, on a disk or in an object store, and opening it."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Any

import fsspec

from dtgrams.errors import InputError, UnreadableError, import_extra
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
_TABLES = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet"}
_UNPACKED_DUMP = re.compile(r"R[CS]_[\d-]+|\w+_(comments|submissions)")
_PAPER_COMMENT = re.compile(r"[^/]+/[^/]+/\d+\.json")
_END_BYTES = 2**20
_TEXTS = {".txt", ".text", ".md"}
_WORD_PROCESSOR_FILES = {".doc", ".docx", ".odt", ".pdf", ".rtf"}


@dataclass(frozen=True)
class Source:
    """A file, or a whole corpus folder, that is ingested as one. While `signature` stays, so does its content."""

    path: str
    signature: str
    size: int
    is_folder: bool = False


def locate(path: str) -> tuple[fsspec.AbstractFileSystem, str]:
    """A path's file system, without listings kept from earlier calls."""
    if "://" not in path:
        return fsspec.filesystem("file"), os.path.abspath(os.path.expanduser(path))
    if path.startswith(("s3://", "s3a://")):
        import_extra("s3fs", "s3")
    try:
        return fsspec.core.url_to_fs(path, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error


def full_path(given: str) -> str:
    """A path as sources record it: absolute, and with its scheme if it is in an object store."""
    return _scheme(given) + locate(given)[1].rstrip("/")


def find_sources(inputs: Sequence[str]) -> list[Source]:
    """What each file, folder or glob holds, once each."""
    found: dict[str, Source] = {}
    for given in inputs:
        fs, path = locate(given)
        matches = [path] if fs.exists(path) else fs.glob(path)
        if not matches:
            raise InputError(f"{given}: no such file or folder")
        sources = [source for match in matches for source in _sources(_scheme(given) + match.rstrip("/"))]
        if not sources:
            raise InputError(f"{given}: found no dumps, tables or author folders of .txt files here")
        found.update((source.path, source) for source in sources)
    return sorted(found.values(), key=lambda source: source.path)


def content_hash(source: Source) -> str:
    """Tells a source by what it holds, wherever it lies."""
    if not source.is_folder:
        return _file_hash(source.path)
    return digest({name: _file_hash(f"{source.path}/{name}") for name in _texts_among(_input_files(source.path))})


def visible_files(folder: str) -> dict[str, dict[str, Any]]:
    """The files below a folder by relative path, without those that systems and editors hide there."""
    fs, root = locate(folder)
    found = {}
    for path, info in sorted(fs.find(root, detail=True).items()):
        name = path[len(root.rstrip("/")) + 1 :]
        if any(part.startswith((".", "~$")) or part == "__MACOSX" for part in name.split("/")):
            continue
        if info.get("islink") and fs.isdir(path):
            found.update({f"{name}/{inner}": each for inner, each in visible_files(os.path.realpath(path)).items()})
        else:
            found[name] = fs.info(os.path.realpath(path)) if info.get("islink") else info
    return found


def is_text_file(name: str) -> bool:
    """Whether a file in a corpus folder is one text. Word processor files count, so that they are refused by name."""
    return suffix_of(name) in _TEXTS | _WORD_PROCESSOR_FILES or bool(_PAPER_COMMENT.fullmatch(name))


def suffix_of(path: str) -> str:
    """The suffix that tells the format: `.csv` for `a.CSV.gz`."""
    name = PurePosixPath(path.lower())
    return (name.with_suffix("") if name.suffix in _UNPACKERS else name).suffix


@contextmanager
def open_bytes(path: str) -> Iterator[IO[bytes]]:
    """The file's content, unpacked. A fault while it is read becomes a message that names the file."""
    fs, inner = locate(path)
    unpack = _UNPACKERS.get(PurePosixPath(path.lower()).suffix)
    try:
        with fs.open(inner, "rb") as file:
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
    if suffix_of(path) in _WORD_PROCESSOR_FILES:
        raise InputError(f"{path}: this is not plain text; save it as a UTF-8 .txt file")
    with open_bytes(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8-sig").read(limit + 1)
    if len(text) > limit:
        raise InputError(f"{path}: the file has more than {limit:,} characters, which is the limit; split it")
    if text.count("\0") > len(text) // 4:
        raise InputError(f"{path}: the file is binary or UTF-16; save it as UTF-8")
    return text


def _scheme(path: str) -> str:
    return "" if isinstance(locate(path)[0], fsspec.get_filesystem_class("file")) else path.split("://")[0] + "://"


def _sources(path: str) -> list[Source]:
    fs, inner = locate(path)
    if not fs.isdir(inner):
        info = fs.info(os.path.realpath(inner) if os.path.islink(inner) else inner)
        return [Source(path, digest(_stamp(info)), info["size"])]
    files = _input_files(path)
    texts = _texts_among(files)
    sources = [
        Source(f"{path}/{name}", digest(_stamp(info)), info["size"])
        for name, info in files.items()
        if name not in texts and _is_table(PurePosixPath(name))
    ]
    if texts:
        stamps = {name: _stamp(info) for name, info in texts.items()}
        sources.append(Source(path, digest(stamps), sum(info["size"] for info in texts.values()), is_folder=True))
    return sources


def _input_files(folder: str) -> dict[str, dict[str, Any]]:
    files = visible_files(folder)
    # A lake may lie within its own input folder.
    lakes = tuple(name.removesuffix("lake.json") for name in files if name.endswith("/lake.json"))
    return {name: info for name, info in files.items() if not name.startswith(lakes)}


def _texts_among(files: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {name: info for name, info in files.items() if "/" in name and is_text_file(name)}


def _file_hash(path: str) -> str:
    """Any change to an archive's content moves its size or its end, so only a plain file is read whole."""
    fs, inner = locate(path)
    try:
        with fs.open(inner, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            if size <= 2 * _END_BYTES or PurePosixPath(path.lower()).suffix not in _UNPACKERS:
                return digest(size, hashlib.file_digest(io.BufferedReader(file), "sha256").hexdigest())
            start = file.read(_END_BYTES)
            file.seek(size - _END_BYTES)
            return digest(size, hashlib.sha256(start + file.read()).hexdigest())
    except OSError as error:
        raise UnreadableError(f"{path}: the file cannot be read ({error})") from error


def _is_table(name: PurePosixPath) -> bool:
    return name.suffix.lower() in _TABLES | _UNPACKERS.keys() or bool(_UNPACKED_DUMP.fullmatch(name.name))


def _stamp(info: dict[str, Any]) -> list[str]:
    """Tells a changed file without reading it. Each kind of store has some of these."""
    return [str(info.get(key)) for key in ("size", "mtime", "ETag", "etag")]
