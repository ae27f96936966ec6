"""Finding the Spark pipeline's sources, and noticing when one has changed.

A source is what the pipeline reads and records as one unit: a file of rows, such as a Reddit dump; a folder of texts;
or the folder of a Delta table.
"""

import hashlib
import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from dtgrams.corpus.files.formats import check_table_suffix, is_compressed
from dtgrams.corpus.files.layout import TextFile, layout_of, report_left_out, warn_of_numbered_authors
from dtgrams.corpus.files.listing import FileInfo, folder_contents, text_files
from dtgrams.corpus.files.locations import full_path, locate, open_file
from dtgrams.corpus.files.table_folders import DELTA, refuse_files_of_tables, unreadable_table_error
from dtgrams.errors import InputError, UnreadableError
from dtgrams.hashing import digest

# Of a large compressed file, only this many bytes at each end are hashed.
_HASHED_END_BYTES = 2**20


@dataclass(frozen=True)
class SourceFile:
    """One source of the pipeline: a file, or a whole folder.

    Attributes:
        path: An absolute path, or a whole URI.
        signature: A hash of the size and the modification time or ETag, which is stored between runs. While it stays
            the same, the content is taken to be the same.
        size: The size in bytes. For a folder, this is the total of its texts.
        is_folder: Whether the source is a folder, of texts or of a Delta table.
        is_delta: Whether the source is a Delta table, which only Spark can read. It then has no signature or size.
        identity: A stricter signature, which also changes when another file of the same size and time takes this
            one's place. It is not stored, and only reveals changes during a run.
    """

    path: str
    signature: str
    size: int
    is_folder: bool = False
    is_delta: bool = False
    identity: str = field(default="", compare=False)


def find_sources(inputs: Sequence[str]) -> list[SourceFile]:
    """Return the sources in the given files, folders and globs, sorted by path and without duplicates."""
    sources_by_path: dict[str, SourceFile] = {}
    for given in inputs:
        for source in _sources_matching(given):
            sources_by_path[source.path] = source
    sources = sorted(sources_by_path.values(), key=lambda source: source.path)
    # A lone file of the wrong format is refused at once. One among several fails when read, and stops no other.
    if len(sources) == 1 and not sources[0].is_folder:
        check_table_suffix(sources[0].path)
    return sources


def content_hash(source: SourceFile) -> str:
    """Return a hash of a source's content, by which it is recognised after it was moved or copied."""
    if not source.is_folder:
        return _file_hash(source.path)
    return digest({text.name: _file_hash(f"{source.path}/{text.name}") for text in text_files(source.path)})


def refresh_source(source: SourceFile) -> SourceFile:
    """Return the source with its present size, signature and identity. Raise `UnreadableError` if it is gone."""
    try:
        if source.is_folder:
            files = folder_contents(source.path).files
            return _folder_source(source.path, files, layout_of(files, authors=True).texts)
        return _file_source(source.path, _file_info(source.path))
    except (OSError, InputError):
        raise source_changed_error(source) from None


def require_unchanged(source: SourceFile) -> None:
    """Raise `UnreadableError` if the source was changed, moved or replaced since it was found."""
    if refresh_source(source).identity != source.identity:
        raise source_changed_error(source)


def source_changed_error(source: SourceFile) -> UnreadableError:
    return UnreadableError(
        f"{source.path}: it was changed, moved or replaced during this run, so nothing of it was stored; run again"
    )


def _sources_matching(given: str) -> list[SourceFile]:
    """Return the sources in one file, folder or glob. Raise `InputError` if there are none."""
    fs, fs_path = locate(given)
    matches = [fs_path] if fs.exists(fs_path) else fs.glob(fs_path)
    if not matches:
        raise InputError(f"{given}: no such file or folder")
    paths = [full_path(given, match) for match in matches]
    # A path within the folder of a Delta, Iceberg or Hudi table is refused, as its files also hold deleted rows.
    refuse_files_of_tables(paths)
    sources = [source for path in paths for source in _sources_at(path)]
    if not sources:
        raise InputError(f"{given}: found no dumps, tables or texts with authors here")
    return sources


def _sources_at(path: str) -> list[SourceFile]:
    """Return the sources at an existing path.

    In a folder, each file of rows and each Delta table is a source, and all the single texts together are one more.
    """
    fs, fs_path = locate(path)
    if not fs.isdir(fs_path):
        return [_file_source(path, _file_info(path))]
    files, table_folders = folder_contents(path)
    for table in table_folders:
        if table.format != DELTA:
            raise unreadable_table_error(table)
    layout = layout_of(files, authors=True)
    report_left_out(path, layout.left_out)
    sources = [_file_source(f"{path}/{name}", files[name]) for name in layout.tables]
    sources += [SourceFile(table.path, signature="", size=0, is_folder=True, is_delta=True) for table in table_folders]
    warn_of_numbered_authors(path, layout.texts)
    if layout.texts:
        sources.append(_folder_source(path, files, layout.texts))
    return sources


def _file_info(path: str) -> FileInfo:
    """Return a file's details, or those of its target if it is a symbolic link."""
    fs, fs_path = locate(path)
    if os.path.islink(fs_path):
        fs_path = os.path.realpath(fs_path)
    return fs.info(fs_path)


def _file_source(path: str, info: FileInfo) -> SourceFile:
    return SourceFile(path, digest(_signature_parts(info)), info["size"], identity=digest(_identity_parts(info)))


def _folder_source(path: str, files: dict[str, FileInfo], texts: Sequence[TextFile]) -> SourceFile:
    """Describe a folder by its `texts` alone, so that a change to another of its `files` does not count."""
    infos = {text.name: files[text.name] for text in texts}
    return SourceFile(
        path,
        signature=digest({name: _signature_parts(info) for name, info in infos.items()}),
        size=sum(info["size"] for info in infos.values()),
        is_folder=True,
        identity=digest({name: _identity_parts(info) for name, info in infos.items()}),
    )


def _file_hash(path: str) -> str:
    """Hash a file's size and bytes.

    Of a large compressed file only the two ends are read, since any change to the content alters its size or its end.
    """
    try:
        with open_file(path) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            if size <= 2 * _HASHED_END_BYTES or not is_compressed(path):
                return digest(size, hashlib.file_digest(io.BufferedReader(file), "sha256").hexdigest())
            head = file.read(_HASHED_END_BYTES)
            file.seek(size - _HASHED_END_BYTES)
            tail = file.read()
            return digest(size, hashlib.sha256(head + tail).hexdigest())
    except OSError as error:
        raise UnreadableError(f"{path}: the file cannot be read ({error})") from error


def _signature_parts(info: FileInfo) -> list[str]:
    """Return the details that reveal a change to a file without reading it. Each file system has only some of them."""
    parts = [str(info.get(key)) for key in ("size", "mtime", "ETag", "etag")]
    # Only HDFS has this key. Adding "None" for the other file systems would invalidate their stored signatures.
    if "modification_time" in info:
        parts.append(str(info["modification_time"]))
    return parts


def _identity_parts(info: FileInfo) -> list[object]:
    """Return the details for `SourceFile.identity`. On a disk, the inode shows that a file was replaced by another."""
    modified = info.get("mtime")
    if modified:
        modified = str(modified)
    version = info.get("ETag") or info.get("etag") or info.get("modification_time")
    # An object store puts quotes round the ETag in some of its replies, and not in others.
    return [info["size"], modified, info.get("ino"), str(version).strip('"')]
