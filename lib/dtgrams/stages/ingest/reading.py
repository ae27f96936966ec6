"""Read input files on Spark. Spark only hands out the paths, and each task streams its files through Python.

A task writes a file's cleaned comments as Parquet parts into the `incoming` folder of the lake, the pipeline's set of
Delta tables and files. When the file has been read to its end, the task writes a receipt beside the parts: a small file
with the counts of kept and dropped rows. A retried task or a resumed run that finds a valid receipt does not read that
file again. A round is the set of files that one Spark job reads.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema

from dtgrams.corpus.files.sources import content_hash, refresh_source, require_unchanged, source_changed_error
from dtgrams.corpus.reddit.comments import Comment, CommentReader
from dtgrams.corpus.reddit.curation import comment_key
from dtgrams.corpus.reddit.row_counts import RowCounts
from dtgrams.engine.run import Run
from dtgrams.errors import DtgramsError, UnreadableError
from dtgrams.hashing import digest
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.files.folder import INCOMING, Folder
from dtgrams.lake.files.state import decode_with_checksum, encode_with_checksum
from dtgrams.lake.store import Store
from dtgrams.lake.tables import BY_NAME
from dtgrams.stages.ingest.changes import UnreadSource
from dtgrams.stages.ingest.planning import Round, helper_count

CHARS_PER_PART = 32_000_000
_PROGRESS_FOLDER = f"{INCOMING}/progress"
_PROGRESS_INTERVAL_SECONDS = 30
_COMMENTS_SCHEMA = BY_NAME["comments"].schema
_RESULT_SCHEMA = (
    "source string, written long, chars long, dropped map<string,long>, shortened long, error string, "
    "is_transient boolean"
)


class ReadResult(NamedTuple):
    """What came of reading one file. It has either the counts or an error.

    Attributes:
        source: The `name` of the `UnreadSource`.
        written, chars: The number of comments that were kept, and their total length.
        dropped: The number of rows that were dropped for each reason.
        shortened: The number of kept texts of which cleaning left out more than half.
        error: Why the file cannot be used.
        is_transient: The error says nothing about the file's content, so another attempt may succeed.
    """

    source: str
    written: int
    chars: int
    dropped: dict[str, int]
    shortened: int
    error: str | None
    is_transient: bool


def comment_reader(run: Run) -> CommentReader:
    """Return a reader that cleans and filters comments by the run's settings, and drops authors who were erased."""
    names = run.store.folder.names()
    is_erased = names.is_erased if names.erased else None
    return CommentReader(run.settings.ingest, frozenset(run.settings.bots.exempt), is_erased)


def read_round(run: Run, this_round: Round) -> list[ReadResult]:
    """Read a round's files into the `incoming` folder in one Spark job, and return a result for each file."""
    folder = run.store.folder
    read_task = partial(
        _read_task,
        this_round=this_round,
        reader=comment_reader(run),
        lake_url=folder.url,
        schema=to_arrow_schema(run.store.frame([], _COMMENTS_SCHEMA).schema),
        salt=folder.names().salt("incoming"),
    )
    # The tasks write into the lake's folder directly, so the driver first checks that it still holds the lock.
    run.store.before_write()
    task_count = len(this_round.tasks)
    task_numbers = run.spark.range(task_count, numPartitions=task_count)
    return [ReadResult(*row) for row in map_rows(task_numbers, read_task, _RESULT_SCHEMA).collect()]


def incoming_comments(store: Store, results: Iterable[ReadResult]) -> DataFrame:
    """Return the comments that `read_round` left in the `incoming` folder for these files."""
    urls = [store.url(_parts_folder(result.source)) for result in results if result.written]
    if not urls:
        return store.frame([], _COMMENTS_SCHEMA)
    return store.spark.read.schema(_COMMENTS_SCHEMA).parquet(*urls)


def discard_incoming(folder: Folder, files: Iterable[UnreadSource]) -> None:
    """Delete these files' receipts and parts from the `incoming` folder."""
    for unread in files:
        # The receipt goes first, so that a kill here cannot leave a receipt without its parts.
        folder.remove(_receipt_path(unread))
        folder.remove(_parts_folder(unread.name))


def rows_read_so_far(folder: Folder) -> int:
    """Return the sum of the row counts that tasks have reported for large files."""
    # Each file here is named by its input's hash. A name with other characters is that of a half-written file.
    names = [name for name in folder.entries(_PROGRESS_FOLDER) if name.isalnum()]
    return sum(int(folder.read(f"{_PROGRESS_FOLDER}/{name}")) for name in names)


def _parts_folder(source_name: str) -> str:
    return f"{INCOMING}/{source_name}"


def _receipt_path(unread: UnreadSource) -> str:
    return f"{INCOMING}/{unread.name}.json"


def _read_task(
    task_numbers: Iterator[RowDict],
    this_round: Round,
    reader: CommentReader,
    lake_url: str,
    schema: pa.Schema,
    salt: str,
) -> Iterator[RowDict]:
    """Read the files of the numbered tasks on a worker, and yield the fields of a `ReadResult` for each file."""
    folder = Folder(lake_url)
    for row in task_numbers:
        for unread in this_round.tasks[row["id"]]:
            try:
                result = _load_receipt(folder, unread, salt)
                if not result:
                    with _requiring_unchanged(unread):
                        result = _read_file(folder, unread, reader, helper_count(this_round, unread), schema)
                    folder.write(
                        _receipt_path(unread), encode_with_checksum(result, _receipt_context(folder, unread, salt))
                    )
            except DtgramsError as error:
                result = {"error": str(error), "is_transient": isinstance(error, UnreadableError)}
            yield result | {"source": unread.name}


def _load_receipt(folder: Folder, unread: UnreadSource, salt: str) -> RowDict | None:
    """Return the counts that an earlier reading of the file left, or None if there is no valid receipt."""
    receipt = folder.read_if_there(_receipt_path(unread))
    if not receipt:
        return None
    return decode_with_checksum(receipt, _receipt_context(folder, unread, salt))


def _receipt_context(folder: Folder, unread: UnreadSource, salt: str) -> str:
    """Return what a receipt's checksum also covers, so that it is valid only for this lake, file and set of parts."""
    return digest(salt, unread.name, _part_sizes(folder, unread))


def _part_sizes(folder: Folder, unread: UnreadSource) -> dict[str, int]:
    """Return the size in bytes of each of the file's Parquet parts, by the part's name."""
    parts_folder = _parts_folder(unread.name)
    names = [name for name in folder.entries(parts_folder) if name.endswith(".parquet")]
    return {name: folder.fs.size(folder.path(f"{parts_folder}/{name}")) for name in names}


@contextmanager
def _requiring_unchanged(unread: UnreadSource) -> Iterator[None]:
    """Raise unless the file has the content that the driver hashed, both before and after the block.

    This error replaces any error from the block, since a file that changes while it is read may well look corrupt.
    """
    file = refresh_source(unread.file)
    # A file's `identity` covers its inode, which may differ on another machine. So only the hash can prove a change.
    if file.identity != unread.file.identity and content_hash(file) != unread.content:
        raise source_changed_error(file)
    try:
        yield
    finally:
        require_unchanged(file)


def _read_file(folder: Folder, unread: UnreadSource, reader: CommentReader, helpers: int, schema: pa.Schema) -> RowDict:
    """Write one file's cleaned comments as Parquet parts, and return the counts for its receipt.

    `helpers` is the number of extra processes that clean the comments.
    """
    counts = RowCounts()
    comments = reader.read(unread.file, counts, helpers)
    total_chars = _write_parts(folder, unread, _reporting_progress(folder, unread, comments, counts), schema)
    return {
        "written": counts.written,
        "chars": total_chars,
        "dropped": dict(counts.dropped),
        "shortened": counts.shortened,
    }


def _reporting_progress(
    folder: Folder, unread: UnreadSource, comments: Iterator[Comment], counts: RowCounts
) -> Iterator[Comment]:
    """Yield the comments, and now and then write the number of rows read to a file that the driver looks at."""
    last_report = time.monotonic()
    for comment in comments:
        yield comment
        if time.monotonic() - last_report > _PROGRESS_INTERVAL_SECONDS:
            folder.write(f"{_PROGRESS_FOLDER}/{unread.name}", str(counts.read).encode())
            last_report = time.monotonic()


def _write_parts(folder: Folder, unread: UnreadSource, comments: Iterator[Comment], schema: pa.Schema) -> int:
    """Write the comments as numbered Parquet parts, and return their total number of characters.

    Two simultaneous attempts at one file write identical parts, and so do each other no harm.
    """
    parts_folder = _parts_folder(unread.name)
    written_names: set[str] = set()
    total_chars = 0
    while part := _take_part(comments):
        name = f"{len(written_names)}.parquet"
        folder.write(f"{parts_folder}/{name}", _as_parquet(part, unread.name, schema))
        written_names.add(name)
        total_chars += sum(len(comment.text) for comment in part)
    # A killed run may have left more parts, if a longer file had taken this one's place at the time.
    for name in _part_sizes(folder, unread).keys() - written_names:
        folder.remove(f"{parts_folder}/{name}")
    return total_chars


def _take_part(comments: Iterator[Comment]) -> list[Comment]:
    """Take comments from the iterator until they have `CHARS_PER_PART` characters, or it ends."""
    part = []
    chars = 0
    for comment in comments:
        part.append(comment)
        chars += len(comment.text)
        if chars >= CHARS_PER_PART:
            break
    return part


def _as_parquet(comments: list[Comment], source_name: str, schema: pa.Schema) -> bytes:
    """Return the content of a Parquet file with these comments as rows of the `comments` table."""
    columns = {name: [comment[index] for comment in comments] for index, name in enumerate(Comment._fields)}
    columns["key"] = [comment_key(comment.author, comment.language, comment.text) for comment in comments]
    columns["source"] = [source_name] * len(comments)
    buffer = pa.BufferOutputStream()
    pq.write_table(pa.table(columns, schema), buffer, use_dictionary=False, write_statistics=False)
    return buffer.getvalue().to_pybytes()
