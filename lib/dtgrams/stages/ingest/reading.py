"""Reading files on Spark: it hands out paths, and each task streams its files into the lake's `incoming` folder.

A file's comments lie there as Parquet parts, and a note beside them says that it was read to its end. So a task that
is tried again, or a run that resumes, reads no finished file twice.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema

from dtgrams.corpus.files.opening import as_it_is_now, changed_error, content_hash, require_unchanged
from dtgrams.corpus.reddit.comments import Comment, CommentReader, RowCounts
from dtgrams.corpus.reddit.curation import comment_key
from dtgrams.engine.run import Run
from dtgrams.errors import DtgramsError, UnreadableError
from dtgrams.hashing import digest
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.files.folder import INCOMING, Folder
from dtgrams.lake.files.state import sealed, unsealed
from dtgrams.lake.store import Store
from dtgrams.lake.tables import BY_NAME
from dtgrams.stages.ingest.changes import Unread
from dtgrams.stages.ingest.planning import Round, helpers_here

CHARS_PER_PART = 32_000_000
_PROGRESS = f"{INCOMING}/progress"
_SCHEMA = BY_NAME["comments"].schema
_ENDING = "source string, written long, chars long, dropped map<string,long>, error string, may_pass boolean"


class Ending(NamedTuple):
    """How the reading of a file ended. `may_pass` says that its error may be gone another time."""

    source: str
    written: int
    chars: int
    dropped: dict[str, int]
    error: str | None
    may_pass: bool


def comment_reader(run: Run) -> CommentReader:
    names = run.store.folder.names()
    is_erased = names.is_erased if names.erased else None
    return CommentReader(run.settings.ingest, frozenset(run.settings.bots.exempt), is_erased)


def read(run: Run, planned: Round) -> list[Ending]:
    folder, reader = run.store.folder, comment_reader(run)
    schema = to_arrow_schema(run.store.frame([], _SCHEMA).schema)
    seal = folder.names().salt("incoming")
    work = partial(_read_task, planned=planned, reader=reader, lake=folder.url, schema=schema, seal=seal)
    run.store.before_write()
    tasks = run.spark.range(len(planned.tasks), numPartitions=len(planned.tasks))
    return [Ending(*row) for row in map_rows(tasks, work, _ENDING).collect()]


def comments_of(store: Store, endings: Iterable[Ending]) -> DataFrame:
    """The comments of files that were read."""
    places = [store.url(f"{INCOMING}/{each.source}") for each in endings if each.written]
    return store.spark.read.schema(_SCHEMA).parquet(*places) if places else store.frame([], _SCHEMA)


def discard(folder: Folder, files: Iterable[Unread]) -> None:
    for each in files:
        # The note goes first, or a kill here would leave one without its comments.
        folder.remove(_note(each))
        folder.remove(f"{INCOMING}/{each.name}")


def rows_so_far(folder: Folder) -> int:
    names = filter(str.isalnum, folder.entries(_PROGRESS))
    return sum(int(folder.read(f"{_PROGRESS}/{name}")) for name in names)


def _note(unread: Unread) -> str:
    return f"{INCOMING}/{unread.name}.json"


def _read_task(
    numbers: Iterator[RowDict], planned: Round, reader: CommentReader, lake: str, schema: pa.Schema, seal: str
) -> Iterator[RowDict]:
    folder = Folder(lake)
    for unread in (each for row in numbers for each in planned.tasks[row["id"]]):
        try:
            # A note holds only in its own lake, for its own file, and beside the very parts that it was written with.
            note = folder.read_if_there(_note(unread))
            ending = note and unsealed(note, digest(seal, unread.name, _part_sizes(folder, unread)))
            if not ending:
                with _unchanged(unread):
                    ending = _read_file(folder, unread, reader, helpers_here(planned, unread), schema)
                folder.write(_note(unread), sealed(ending, digest(seal, unread.name, _part_sizes(folder, unread))))
        except DtgramsError as error:
            ending = {"error": str(error), "may_pass": isinstance(error, UnreadableError)}
        yield ending | {"source": unread.name}


@contextmanager
def _unchanged(unread: Unread) -> Iterator[None]:
    """Raises unless the block has read the content that the driver hashed. That also explains any other error."""
    file = as_it_is_now(unread.file)
    # Another machine may see the same file under another inode.
    if file.identity != unread.file.identity and content_hash(file) != unread.content:
        raise changed_error(file)
    try:
        yield
    finally:
        require_unchanged(file)


def _read_file(folder: Folder, unread: Unread, reader: CommentReader, helpers: int, schema: pa.Schema) -> RowDict:
    counts = RowCounts()
    comments = reader.read(unread.file, counts, helpers)
    chars = _store(folder, unread, _reporting(folder, unread, comments, counts), schema)
    return {"written": counts.written, "chars": chars, "dropped": dict(counts.dropped)}


def _part_sizes(folder: Folder, unread: Unread) -> dict[str, int]:
    place = f"{INCOMING}/{unread.name}"
    names = [name for name in folder.entries(place) if name.endswith(".parquet")]
    return {name: folder.fs.size(folder.path(f"{place}/{name}")) for name in names}


def _reporting(folder: Folder, unread: Unread, comments: Iterator[Comment], counts: RowCounts) -> Iterator[Comment]:
    """Tells the driver, twice a minute, how far a large file has got."""
    reported = time.monotonic()
    for comment in comments:
        yield comment
        if time.monotonic() - reported > 30:
            folder.write(f"{_PROGRESS}/{unread.name}", str(counts.read).encode())
            reported = time.monotonic()


def _store(folder: Folder, unread: Unread, comments: Iterator[Comment], schema: pa.Schema) -> int:
    """Gives the number of characters. Two attempts at once cut the same parts, and so do each other no harm."""
    chars = 0
    for number in count():
        if not (part := list(_next_part(comments))):
            break
        columns = dict(zip(Comment._fields, zip(*part, strict=True), strict=True))
        keys = [comment_key(each.author, each.language, each.text) for each in part]
        table = pa.table(columns | {"key": keys, "source": [unread.name] * len(part)}, schema)
        pq.write_table(table, file := pa.BufferOutputStream(), use_dictionary=False, write_statistics=False)
        folder.write(f"{INCOMING}/{unread.name}/{number}.parquet", file.getvalue().to_pybytes())
        chars += sum(map(len, columns["text"]))
    # A killed run may have read a longer file that had taken this one's place.
    for name in _part_sizes(folder, unread).keys() - {f"{written}.parquet" for written in range(number)}:
        folder.remove(f"{INCOMING}/{unread.name}/{name}")
    return chars


def _next_part(comments: Iterator[Comment]) -> Iterator[Comment]:
    size = 0
    for comment in comments:
        yield comment
        if (size := size + len(comment.text)) >= CHARS_PER_PART:
            return
