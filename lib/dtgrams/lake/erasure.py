"""Erasing an author from a lake, the folder of the pipeline's results: from its tables, its files and later runs.

`dtgrams forget` holds the lake's lock and calls `clear_leftovers`, `begin`, `delete_rows` and `finish` in that order.
Each step can be repeated, so an erasure that was killed is finished by running the command again. A pair is two
domains, usually languages, between which authors are attributed. Its results depend on all of its authors.
"""

import tempfile
from typing import Any

from msgspec.structs import replace
from pyspark.sql import functions as F

from dtgrams import scratch
from dtgrams.errors import DtgramsError
from dtgrams.lake import traces, upkeep
from dtgrams.lake.delta.sql import is_one_of
from dtgrams.lake.files.folder import FOLDERS_WITH_NAMES, STAGING, Folder
from dtgrams.lake.files.journal import ERASED_ERROR
from dtgrams.lake.store import Store
from dtgrams.lake.tables import TABLES, Table

# A Parquet file starts and ends with these bytes.
_PARQUET_MAGIC = b"PAR1"
# The two magic numbers, and four bytes for the length of the footer.
_MIN_PARQUET_BYTES = 12


def clear_leftovers(store: Store) -> None:
    """Remove the files that killed runs have left and no run would use. They may hold names that no search finds."""
    store.before_write()
    store.folder.remove(STAGING)
    # If the lake's tables are in a catalog rather than in its folder, the catalog manages their files.
    if not store.catalog_schema:
        for table in TABLES:
            _clear_table_leftovers(store, table)
    scratch_parents = [*store.folder.state().scratch, tempfile.gettempdir()]
    not_removed = scratch.clear_abandoned(scratch_parents)
    if not_removed:
        raise DtgramsError(f"a killed run left {not_removed[0]}, which may hold names; remove it, and try again")


def begin(store: Store, author: str) -> bool:
    """Record the erasure, so that the lake refuses other work until it is finished, and exclude the author from runs.

    Return False, and record nothing, if the lake holds nothing of the author.
    """
    folder = store.folder
    unfinished = folder.state().erasing
    # A tombstone is a keyed hash of the name, by which the lake recognises the author without storing the name.
    tombstone = folder.names().tombstone(author)
    if tombstone not in unfinished:
        if not traces.is_named(store, author):
            return False
        # The pairs are recorded first, since they cannot be looked up once the author's rows are deleted.
        pairs = set()
        for table in upkeep.existing_tables(store):
            if table.name_columns:
                pairs.update(_pairs_of_author(store, table, author))
        store.update_state(erasing=unfinished | {tombstone: sorted(pairs)})
    # Record where the temporary folders are, so that a retry with another TMPDIR can still clear them.
    store.update_state(scratch=folder.state().scratch_with_this_process())
    folder.remember_erased(author)
    return True


def delete_rows(store: Store, author: str) -> None:
    """Delete the author's rows, the results of the author's pairs, and all reports, logs and error messages.

    Older versions of the tables hold the rows until `finish`.
    """
    folder = store.folder
    for name in FOLDERS_WITH_NAMES:
        folder.remove(name)
    _erase_from_state(store, author)
    pairs = folder.state().erasing[folder.names().tombstone(author)]
    for table in upkeep.existing_tables(store):
        if table.erased_by == "pair":
            store.delete(table.name, is_one_of("pair", pairs))
        elif table.erased_by == "author":
            _delete_rows_of_author(store, table, author)
    if store.exists("runs"):
        store.sql(f"UPDATE {{table}} SET error = '{ERASED_ERROR}' WHERE error != '{ERASED_ERROR}'", "runs")


def finish(store: Store, author: str) -> None:
    """Delete the files that held the author's rows, and record the erasure as finished. Raise if the name remains."""
    upkeep.purge(store)
    if not store.catalog_schema:
        for table in upkeep.existing_tables(store):
            # VACUUM skips hidden files, and files whose timestamp is later than its start.
            for name in traces.unused_files(store, table):
                store.folder.remove(name)
    trace = traces.first_trace(store, author)
    if trace is not None:
        raise DtgramsError(
            f"the erasure is not complete: {trace} still has the name. Check that this user may delete the lake's "
            "files and that nothing else writes to it, and run `dtgrams forget` again"
        )
    unfinished = store.folder.state().erasing
    del unfinished[store.folder.names().tombstone(author)]
    store.update_state(erasing=unfinished)


def require_finished(folder: Folder) -> None:
    """Raise if an erasure is unfinished. Half-erased tables disagree with one another, so nothing may build on them."""
    if folder.state().erasing:
        raise DtgramsError("`dtgrams forget` was interrupted on this lake: run it again with the same name first")


def _clear_table_leftovers(store: Store, table: Table) -> None:
    """Remove a table's half-written files, or its whole folder if the table has no commit."""
    if not store.exists(table.name):
        store.folder.remove(table.name)
        return
    for name in traces.unused_files(store, table):
        if not _is_complete_parquet(store.folder, name):
            store.folder.remove(name)


def _is_complete_parquet(folder: Folder, name: str) -> bool:
    path = folder.path(name)
    size = folder.fs.size(path)
    if size < _MIN_PARQUET_BYTES:
        return False
    return folder.fs.cat_file(path, size - len(_PARQUET_MAGIC), size) == _PARQUET_MAGIC


def _pairs_of_author(store: Store, table: Table, author: str) -> list[str]:
    """Return the pairs in the table's rows that name the author."""
    if "pair" in table.columns:
        pair_column = F.col("pair")
    elif "pairs" in table.columns:
        pair_column = F.explode("pairs")
    else:
        return []
    rows = traces.rows_naming(store.read_all(table.name), table, author)
    return [pair for (pair,) in rows.select(pair_column).distinct().collect()]


def _delete_rows_of_author(store: Store, table: Table, author: str) -> None:
    rows = traces.rows_naming(store.read_all(table.name), table, author)
    spellings = [row.asDict() for row in rows.select("author").distinct().collect()]
    if spellings:
        # `Store.delete` would write the name into Delta's log.
        store.delete_matching(table.name, store.frame(spellings, "author string"))


def _erase_from_state(store: Store, author: str) -> None:
    """Remove the name from the settings, error messages and input paths in the lake's state, its JSON record."""
    state = store.folder.state()
    store.update_state(
        settings=_settings_without_name(state.settings, author),
        runs=[replace(run, error=ERASED_ERROR) if run.error else run for run in state.runs],
        # `broken` lists the input files that were refused, and `removing` the inputs of an unfinished removal.
        broken={path: entry for path, entry in state.broken.items() if author.lower() not in f"{path} {entry}".lower()},
        removing=[_source_without_name(source, author) for source in state.removing],
    )


def _settings_without_name(settings: dict[str, Any], author: str) -> dict[str, Any]:
    """Return the stored settings without the author in the lists of user names under `bots`."""
    if "bots" not in settings:
        return settings
    bots = {}
    for key, names in settings["bots"].items():
        bots[key] = [name for name in names if name != author.lower()]
    return settings | {"bots": bots}


def _source_without_name(source: dict[str, Any], author: str) -> dict[str, Any]:
    """Return the record of an input that is being removed, with the name taken out of its paths (`places`)."""
    if not traces.mentions(str(source["places"]).encode(), author):
        return source
    return source | {"places": {traces.redact_name(path, author): "" for path in source["places"]}}
