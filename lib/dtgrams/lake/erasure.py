"""Erase an author from every table, from the files on disk, and from later runs. The caller must hold the lock."""

import tempfile

from msgspec.structs import replace
from pyspark.sql import functions as F

from dtgrams import scratch
from dtgrams.errors import DtgramsError
from dtgrams.lake import traces, upkeep
from dtgrams.lake.files.folder import FOLDERS_WITH_NAMES, STAGING, Folder
from dtgrams.lake.files.journal import ERASED_ERROR
from dtgrams.lake.store import Store, is_one_of
from dtgrams.lake.tables import TABLES, Table


def clear_leftovers(store: Store) -> None:
    """Remove what killed runs have left and no run would use. A half-written file cannot be searched for a name."""
    folder = store.folder
    store.before_write()
    folder.remove(STAGING)
    for table in () if store.schema else TABLES:
        if not store.exists(table.name):
            folder.remove(table.name)
            continue
        for name in traces.unused_files(store, table):
            if not _is_whole_parquet(folder, name):
                folder.remove(name)
    parents = [*folder.state().scratch, tempfile.gettempdir()]
    if remaining := scratch.clear_abandoned(parents):
        raise DtgramsError(f"a killed run left {remaining[0]}, which may hold names; remove it, and try again")


def begin(store: Store, author: str) -> bool:
    """Note the erasure, so that it must be finished. False if the lake holds nothing of the author."""
    folder = store.folder
    unfinished, tombstone = folder.state().erasing, folder.names().tombstone(author)
    if tombstone not in unfinished:
        if not traces.is_named(store, author):
            return False
        naming = [table for table in upkeep.existing_tables(store) if table.people]
        pairs = {pair for table in naming for pair in _pairs(store, table, author)}
        store.update_state(erasing=unfinished | {tombstone: sorted(pairs)})
    # Record where the scratch folders are, so that a retry with another TMPDIR can still clear them.
    store.update_state(scratch=sorted({*folder.state().scratch, *scratch.parents_in_use()}))
    folder.remember_erased(author)
    return True


def delete_rows(store: Store, author: str) -> None:
    folder = store.folder
    for name in FOLDERS_WITH_NAMES:
        folder.remove(name)
    _erase_from_state(store, author)
    pairs = folder.state().erasing[folder.names().tombstone(author)]
    for table in upkeep.existing_tables(store):
        if table.erased_by == "pair":
            store.delete(table.name, is_one_of("pair", pairs))
        elif table.erased_by == "author":
            spellings = traces.rows_naming(store.read_all(table.name), table, author).select("author").distinct()
            if found := spellings.collect():
                store.delete_matching(table.name, store.frame((row.asDict() for row in found), "author string"))
    if store.exists("runs"):
        store.sql(f"UPDATE {{table}} SET error = '{ERASED_ERROR}' WHERE error != '{ERASED_ERROR}'", "runs")


def finish(store: Store, author: str) -> None:
    """Delete the files that held the rows, and make sure that none is left."""
    upkeep.purge(store)
    for table in () if store.schema else upkeep.existing_tables(store):
        # VACUUM passes over hidden files, and those that look newer than its own start.
        for name in traces.unused_files(store, table):
            store.folder.remove(name)
    if place := traces.first_trace(store, author):
        raise DtgramsError(
            f"the erasure is not complete: {place} still has the name. Check that this user may delete the lake's "
            "files and that nothing else writes to it, and run `dtgrams forget` again"
        )
    unfinished = store.folder.state().erasing
    del unfinished[store.folder.names().tombstone(author)]
    store.update_state(erasing=unfinished)


def require_finished(folder: Folder) -> None:
    """Half-erased tables disagree with one another, so nothing may be built on them."""
    if folder.state().erasing:
        raise DtgramsError("`dtgrams forget` was interrupted on this lake: run it again with the same name first")


def _is_whole_parquet(folder: Folder, name: str) -> bool:
    path = folder.path(name)
    size = folder.fs.size(path)
    return size >= 12 and folder.fs.cat_file(path, size - 4, size) == b"PAR1"


def _pairs(store: Store, table: Table, author: str) -> list[str]:
    if not {"pair", "pairs"} & set(table.columns):
        return []
    pair = F.col("pair") if "pair" in table.columns else F.explode("pairs")
    rows = traces.rows_naming(store.read_all(table.name), table, author)
    return [name for (name,) in rows.select(pair).distinct().collect()]


def _erase_from_state(store: Store, author: str) -> None:
    state = store.folder.state()
    settings = dict(state.settings)
    if "bots" in settings:
        settings["bots"] = {
            key: [name for name in names if name != author.lower()] for key, names in settings["bots"].items()
        }
    store.update_state(
        settings=settings,
        runs=[replace(run, error=run.error and ERASED_ERROR) for run in state.runs],
        broken={path: entry for path, entry in state.broken.items() if author.lower() not in str(entry).lower()},
        removing=[
            source | {"places": {traces.without_name(path, author): "" for path in source["places"]}}
            if traces.mentions(str(source["places"]).encode(), author)
            else source
            for source in state.removing
        ],
    )
