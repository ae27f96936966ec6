"""The `sources` table, which lists the inputs that a lake, where the pipeline keeps its results, has read.

A source is one input: a file, a corpus folder, or a part of an input table. Its rows in other tables count only while
it is listed here. Delta has no transaction across tables, so a source is marked as unsettled while it is added or
removed. After a killed run, `settle` deletes the rows of the unsettled sources that are not listed.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dtgrams.lake.arrow import RowDict, collect_rows
from dtgrams.lake.delta.sql import is_one_of
from dtgrams.lake.migrations.old_sources import copies_of
from dtgrams.lake.store import Store
from dtgrams.lake.tables import BY_NAME, TABLES

# The `StoredSource.content` of a source that is some of the rows of an input table.
TABLE_PART = "table"
# The `content` of a source that keeps the texts of files that have gone from a corpus folder. In its `places`, such a
# source has the path of that folder instead of a signature.
GONE_FILES = "gone files"


@dataclass(eq=False)
class StoredSource:
    """An input that the lake has read.

    Attributes:
        source: The id that the input's rows have in the `source` column of other tables.
        content: A hash of the input's content, `TABLE_PART` or `GONE_FILES`. It is None if no hash is known yet.
        settings: A hash of the filters that the input was read with.
        places: Each path at which the input was seen, with the signature that it had there. A signature is a hash of a
            file's size and modification time or ETag. A source without any place is to be deleted.
        written: The number of rows that were kept, and stored in the `comments` table.
        dropped: The number of rows that were dropped, for each reason.
    """

    source: str
    content: str | None
    settings: str
    places: dict[str, str]
    written: int
    dropped: dict[str, int]

    @property
    def path(self) -> str:
        """The path by which the source is known: the first of its places in alphabetical order."""
        return min(self.places)

    @property
    def is_table_part(self) -> bool:
        return self.content == TABLE_PART

    @property
    def former_folder(self) -> str | None:
        """The corpus folder that the files of a `GONE_FILES` source were in, or None for any other source."""
        if self.content != GONE_FILES:
            return None
        return next(iter(self.places.values()), None)

    @property
    def read(self) -> int:
        """The number of rows that were read, whether kept or dropped."""
        return self.written + sum(self.dropped.values())


def group_by_path(sources: Iterable[StoredSource]) -> dict[str, list[StoredSource]]:
    """Return the sources at each path. A file is one source, but a table may be several."""
    groups = defaultdict(list)
    for source in sources:
        groups[source.path].append(source)
    return dict(groups)


def load_sources(store: Store) -> list[StoredSource]:
    """Return the listed sources, sorted by path."""
    if not store.exists("sources"):
        return []
    with store.sized_for(["sources"]):
        rows = collect_rows(store.read("sources"))
    return [_source_from_row(row) for row in sorted(rows, key=lambda row: row["path"])]


def save_sources(store: Store, sources: Sequence[StoredSource]) -> list[StoredSource]:
    """Rewrite the table with the sources that have a place, and return those. Delete the rows of the other sources."""
    listed = [source for source in sources if source.places]
    mark_unsettled(store, [source.source for source in sources if not source.places])
    rows = [_source_to_row(source) for source in listed]
    with store.sized_for(["sources"]):
        store.replace("sources", store.frame(rows, BY_NAME["sources"].schema).coalesce(1))
    settle(store, listed)
    return listed


def mark_unsettled(store: Store, source_ids: Iterable[str]) -> None:
    """Record that these sources are being added or removed, so that the next run can clean up if this one is killed."""
    store.update_state(unsettled=sorted({*store.folder.state().unsettled, *source_ids}))


def settle(store: Store, listed: Iterable[StoredSource]) -> None:
    """Delete the rows of the unsettled sources that are not among `listed`, and then mark all sources as settled."""
    unlisted_ids = set(store.folder.state().unsettled) - {source.source for source in listed}
    if unlisted_ids:
        for table in TABLES:
            if "source" in table.columns and table.name != "sources":
                store.delete(table.name, is_one_of("source", unlisted_ids))
    store.update_state(unsettled=[])


def _source_from_row(row: RowDict) -> StoredSource:
    return StoredSource(
        source=row["source"],
        content=row["content"],
        settings=row["settings"],
        places={row["path"]: row["signature"]} | copies_of(row),
        written=row["written"],
        dropped=dict(row["dropped"]),
    )


def _source_to_row(source: StoredSource) -> RowDict:
    """Return a source's row. Its first place goes into `path` and `signature`, and any others into `copies`."""
    return {
        "source": source.source,
        "path": source.path,
        "signature": source.places[source.path],
        "settings": source.settings,
        "read": source.read,
        "written": source.written,
        "dropped": source.dropped,
        "content": source.content,
        "copies": {path: signature for path, signature in source.places.items() if path != source.path},
    }
