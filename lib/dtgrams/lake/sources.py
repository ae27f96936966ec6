"""The `sources` table, which says whose rows count: an input's rows belong to the lake once it is listed there."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dtgrams.lake.arrow import collect_rows
from dtgrams.lake.store import Store, is_one_of
from dtgrams.lake.tables import BY_NAME, TABLES

# The `content` of a source that is some of the rows of a table.
TABLE_PART = "table"
# The `content` of a source with the texts of files that have gone from a corpus folder. Its signature is that folder.
GONE_FILES = "gone files"


@dataclass(eq=False)
class StoredSource:
    """An input that was read.

    Attributes:
        source: Its name in other tables.
        content: A hash of what it holds. A source from lake format 1 has none until its file is seen again.
        settings: A hash of the filters that it was read with.
        places: Each path where it was seen, with the signature that the file had there.
    """

    source: str
    content: str | None
    settings: str
    places: dict[str, str]
    written: int
    dropped: dict[str, int]

    @property
    def path(self) -> str:
        return min(self.places)

    @property
    def is_table_part(self) -> bool:
        return self.content == TABLE_PART

    @property
    def former_folder(self) -> str | None:
        """For the texts of files that are gone, the corpus folder that they were in."""
        return next(iter(self.places.values()), None) if self.content == GONE_FILES else None

    @property
    def read(self) -> int:
        return self.written + sum(self.dropped.values())


def by_path(sources: Iterable[StoredSource]) -> dict[str, list[StoredSource]]:
    """A file is one source, and a table may be several."""
    grouped = defaultdict(list)
    for source in sources:
        grouped[source.path].append(source)
    return dict(grouped)


def load_sources(store: Store) -> list[StoredSource]:
    rows = collect_rows(store.read("sources")) if store.exists("sources") else []
    return [
        StoredSource(
            row["source"],
            row["content"],
            row["settings"],
            {row["path"]: row["signature"]} | dict(row["copies"] or ()),
            row["written"],
            dict(row["dropped"]),
        )
        for row in sorted(rows, key=lambda row: row["path"])
    ]


def save_sources(store: Store, sources: Sequence[StoredSource]) -> list[StoredSource]:
    """List the sources that have a place, and delete the rows of those that have none. Gives the former."""
    listed = [each for each in sources if each.places]
    mark_in_doubt(store, (each.source for each in sources if not each.places))
    rows = (
        vars(each)
        | {"path": each.path, "signature": each.places[each.path], "read": each.read}
        | {"copies": {path: signature for path, signature in each.places.items() if path != each.path}}
        for each in listed
    )
    store.replace("sources", store.frame(rows, BY_NAME["sources"].schema).coalesce(1))
    settle(store, listed)
    return listed


def mark_in_doubt(store: Store, sources: Iterable[str]) -> None:
    """Note sources that are being added or taken out. Should the run die, the next one settles them."""
    store.update_state(unsettled=sorted({*store.folder.state().unsettled, *sources}))


def settle(store: Store, listed: Iterable[StoredSource]) -> None:
    """Delete the rows of the sources that were in doubt and are not listed."""
    if unlisted := set(store.folder.state().unsettled) - {each.source for each in listed}:
        for table in TABLES:
            if "source" in table.columns and table.name != "sources":
                store.delete(table.name, is_one_of("source", unlisted))
    store.update_state(unsettled=[])
