"""What the ingest stage must know about lakes that older releases wrote.

The lake is the pipeline's set of Delta tables and files. A source is one input as the lake records it: a file, a corpus
folder or a part of a table. The `sources` table lists them. A comment is any cleaned text from a source.

A `StoredSource` has these attributes, among others:

- `source` is the id that its rows have in other tables.
- `places` maps each path at which the input was seen to its signature there, and `path` is the first of those paths.
- `content` is the hash of its content, or None if that is not known.
- `read` is the number of rows that were read from it, and `written` the number that were kept as comments.

Lake format 1 recorded a file only by its path and signature (a hash of its size and time), with no hash of its content.
It also had no `tallies` table, which holds the lengths of each author's comments.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from posixpath import basename

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.corpus.files.sources import SourceFile
from dtgrams.lake.delta.sql import is_one_of
from dtgrams.lake.sources import StoredSource, load_sources, mark_unsettled, settle
from dtgrams.lake.store import Store

# Format 1 cleaned comments differently. So a new file counts as a copy of an old source even if it has no match for up
# to this share of the old source's comments.
_MAX_MISSING_SHARE = 0.1
# For the same reason, texts are compared only by their first `_LETTERS_COMPARED` letters, which are sought among their
# first `_CHARS_SEARCHED` characters.
_CHARS_SEARCHED = 200
_LETTERS_COMPARED = 40


def add_missing_tallies(store: Store, make_tallies: Callable[[DataFrame], DataFrame]) -> None:
    """Fill the `tallies` table of a format 1 lake from its comments, and delete the rows of unlisted sources."""
    if store.exists("comments") and not store.exists("tallies"):
        # A killed run of format 1 may have left comments of a source that it never listed in `sources`. So every source
        # with comments is marked as unsettled, which means that it may be only half added or half removed. `settle`
        # then deletes the rows of the marked sources that are not listed, and clears the marks.
        sources_with_comments = store.read("comments").select("source").distinct().collect()
        mark_unsettled(store, (row.source for row in sources_with_comments))
        store.append("tallies", make_tallies(store.read("comments")))
    settle(store, load_sources(store))


class UnhashedSources:
    """The sources from format 1 that have no content hash yet. A source gets its hash when its file is seen again."""

    def __init__(self, stored: Iterable[StoredSource]) -> None:
        # A file that is moved to another folder keeps its name and its signature.
        self._by_name_and_signature: dict[tuple[str, str], list[StoredSource]] = defaultdict(list)
        for source in stored:
            if source.content is None:
                signature = source.places[source.path]
                self._by_name_and_signature[basename(source.path), signature].append(source)

    def record_hash(self, file: SourceFile, content_hash: str) -> None:
        """Set `content` in the sources that have this file's name and signature. Nothing is saved to the lake."""
        for source in self._by_name_and_signature.pop((basename(file.path), file.signature), []):
            source.content = content_hash


def unhashed_duplicates(
    store: Store, stored: Iterable[StoredSource], new_source: StoredSource, new_comments: DataFrame
) -> list[StoredSource]:
    """Return the sources from format 1 that were read from a copy of the file behind `new_source`.

    Without a content hash, a copy is recognised by having the same number of rows and nearly the same comments.
    `new_comments` must include the comments of `new_source`, which are not in the lake's table yet.
    """
    duplicates = []
    for source in stored:
        is_unhashed = source.content is None
        # Only a source that still has a path, kept some comments and read as many rows can be a duplicate.
        if not (is_unhashed and source.places and source.written and source.read == new_source.read):
            continue
        old_hashes = _comment_hashes(store.read("comments"), source)
        missing = old_hashes.exceptAll(_comment_hashes(new_comments, new_source)).count()
        if missing <= _MAX_MISSING_SHARE * source.written:
            duplicates.append(source)
    return duplicates


def loose_file_sources(stored: Iterable[StoredSource], table_path: str) -> list[StoredSource]:
    """Return the sources that are files inside a Delta table's folder, which the table itself is to replace.

    An older release read such a folder file by file, and so also stored the rows that the table had deleted.
    """
    return [source for source in stored if all(path.startswith(f"{table_path}/") for path in source.places)]


def without_delta_log_files(broken: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    """Return the record of broken input files, less the Delta log files that an older release took for input.

    `broken` maps the path of each file that could not be read to the details of its failure.
    """
    return {path: entry for path, entry in broken.items() if "/_delta_log/" not in path}


def _comment_hashes(comments: DataFrame, source: StoredSource) -> DataFrame:
    """Return a hash of the id, the time and the first letters of each of the source's comments."""
    letters = F.regexp_replace(F.substring("text", 1, _CHARS_SEARCHED), r"\P{L}", "")
    first_letters = F.substring(letters, 1, _LETTERS_COMPARED)
    return comments.where(is_one_of("source", [source.source])).select(F.xxhash64("id", "created", first_letters))
