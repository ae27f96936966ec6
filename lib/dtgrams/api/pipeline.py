"""The operations that change a lake: running the pipeline, erasing an author and removing an input.

A lake is the set of Delta tables and files that the pipeline writes. A source is an input that the lake has read: a
file, a corpus folder, or a part of a table. Its `places` are the paths at which it was seen. A `Run` is an open lake
with one command's settings, and its `ledger` records what each stage did.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from posixpath import basename
from typing import Any

from pyspark.sql import SparkSession

from dtgrams.api.lake import Lake, open_store
from dtgrams.api.summary import store_summary
from dtgrams.config import Settings
from dtgrams.corpus.files.inputs import CATALOG_PREFIX, find_inputs
from dtgrams.corpus.files.locations import full_path
from dtgrams.corpus.files.sources import content_hash, find_sources
from dtgrams.corpus.text.names import author_name
from dtgrams.engine import runner
from dtgrams.engine.ledger import StageCounts
from dtgrams.engine.run import Run
from dtgrams.engine.settings import stored_settings, with_stored_models
from dtgrams.errors import DtgramsError, InputError, SettingsError
from dtgrams.lake import erasure, traces
from dtgrams.lake.files.folder import folder_of
from dtgrams.lake.files.journal import Journal
from dtgrams.lake.files.lock import Lock
from dtgrams.lake.gram_tables import delete_orphans
from dtgrams.lake.session import application_id
from dtgrams.lake.sources import StoredSource, group_by_path, load_sources, save_sources
from dtgrams.progress import log
from dtgrams.stages import STAGE_NAMES, ingest, pipeline

_MAX_SOURCES_IN_MESSAGE = 10


def run_pipeline(
    spark: SparkSession,
    inputs: Any,
    lake: str,
    settings: Settings | None = None,
    folder: str | None = None,
    until: str = "report",
    columns: Mapping[str, str] | None = None,
    update_models: bool = False,
) -> Lake:
    """Run the pipeline on your Spark session, as `dtgrams run` does. Only work that is not yet done is carried out.

    The stages are `ingest`, `select`, `translate`, `parse`, `count`, `weight`, `evaluate` and `report`. They write
    their results to a lake, which is a set of Delta tables and files.

    Args:
        spark: A session with Delta Lake.
        inputs: One input or a list of them: files, folders, globs, Delta tables by path or by catalog name, and
            DataFrames. A dict gives each DataFrame a name. For a lake that has input already, the list may be empty.
        lake: The lake's folder or URI. If `folder` is given, this is a `catalog.schema`. A new lake is created.
        settings: Settings from `lake_settings` or `load_settings`, which take the place of the lake's stored settings.
            If their `parser` and `models` are the defaults, the lake keeps the parser and the models that it has.
        folder: Where a lake in a catalog keeps its files.
        until: The last stage to run.
        columns: The names that the input tables and DataFrames have for dtgrams' columns, such as
            `{"text": "content"}`.
        update_models: Whether to download Stanza's models again, in place of the copies that the lake keeps.

    Returns:
        The lake, for reading.

    Raises:
        DtgramsError: If an input or a setting is wrong, another run is writing to the lake, or a stage fails.

    Examples:
        Clean and store the comments of some Reddit dumps, and stop there:

        >>> settings = dtgrams.load_settings(assignments=["ingest.min_chars=500", "ingest.min_distinct_words=10"])
        >>> lake = dtgrams.run_pipeline(spark, ["dumps"], "new-lake", settings, until="ingest")
        >>> lake.read("comments").select("author").distinct().count()
        7
    """
    lake = str(lake)
    lake_folder = folder_of(lake, folder)
    # A wrong call must not create a lake, so a new lake's inputs are checked first. On an existing lake they are
    # checked within the `Journal`, the lake's record of its runs, so that the wrong call shows as a failed run.
    checked_inputs = None if lake_folder.is_lake() else find_inputs(inputs, columns)
    stage_names = stages_until(until)
    with Lock(lake_folder) as lock, Journal(lock, "run") as journal:
        if checked_inputs is None:
            checked_inputs = find_inputs(inputs, columns)
        settings = with_stored_models(settings, lake_folder) if settings else stored_settings(lake_folder)
        with open_store(lambda: spark, lake, folder, lock) as store:
            journal.note_application(application_id(spark))
            run = Run(
                store, settings, checked_inputs.files, checked_inputs.tables, journal, update_models=update_models
            )
            run_stages(run, stage_names)
    return Lake(spark, lake, folder)


def stages_until(last: str) -> tuple[str, ...]:
    """Return the names of the stages from the first up to and including `last`."""
    if last not in STAGE_NAMES:
        raise SettingsError(f"there is no stage '{last}'; there are {', '.join(STAGE_NAMES)}")
    return STAGE_NAMES[: STAGE_NAMES.index(last) + 1]


def run_stages(run: Run, names: Sequence[str]) -> None:
    """Run the named stages. Whether or not they succeed, update the summary that `dtgrams status` shows."""
    try:
        runner.run_stages(run, pipeline(), names)
    except Exception:
        # Spark may be gone, and a second failure must not hide the first.
        with suppress(Exception):
            store_summary(run)
        raise
    store_summary(run)


def plan_stages(run: Run, names: Sequence[str]) -> list[str]:
    """Return lines that say what the named stages would do. Nothing is written."""
    return runner.plan_stages(run, pipeline(), names)


def forget(run: Run, author: str, in_advance: bool = False) -> int | None:
    """Erase an author from the lake, and keep them out of later runs.

    Return the number of comments erased, or None if the lake had nothing by the author. Since the name may be mistyped,
    finding nothing is an error unless the author has been forgotten before or `in_advance` is set.
    """
    author = author_name(author) or ""
    if not author:
        raise SettingsError("name the author to forget")
    store = run.store
    erased_count = None
    # Files that killed runs have left behind may hold the name.
    erasure.clear_leftovers(store)
    has_rows_to_erase = erasure.begin(store, author)
    if has_rows_to_erase:
        erasure.delete_rows(store, author)
        erased_count = ingest.recount_after_erasure(store, author)
        _record_ingest_totals(run)
        store_summary(run)
        erasure.finish(store, author)
    elif in_advance or store.folder.names().is_erased(author):
        store.folder.remember_erased(author)
    else:
        raise DtgramsError(
            f"found nothing by '{author}' in the lake, and changed nothing. Check the name; "
            "to keep an author out of later runs all the same, add --in-advance"
        )
    # The user's own files in the lake's folder, such as exports, are never deleted. Raise if one has the name.
    traces.require_none_in_other_files(store.folder, author)
    return erased_count


def remove(run: Run, name: str) -> list[StoredSource]:
    """Take sources out of the lake, run the `select` stage again without them, and return the removed sources.

    `name` is a path, folder or glob that the sources were read from, a table's name, a file with the same content as a
    source, or a file's name without its folder.
    """
    store = run.store
    # This raises if a `forget` has begun and not finished.
    erasure.require_finished(store.folder)
    sources = load_sources(store)
    # An earlier call may have been killed after it had taken a source off the lake's list, and before it had finished.
    # The state's `removing` still has such a source, so that this call can finish the work.
    listed_ids = {source.source for source in sources}
    half_removed = [
        StoredSource(**fields) for fields in store.folder.state().removing if fields["source"] not in listed_ids
    ]
    removed = _match_sources(sources + half_removed, name)
    if not removed:
        raise DtgramsError(f"the lake has no source {name}, and is unchanged; it has {_list_paths(sources)}")
    # When files vanish from a corpus folder, the lake keeps their texts as a separate source. Remove that source too.
    removed_paths = {path for source in removed for path in source.places}
    removed += [source for source in sources if source.former_folder in removed_paths and source not in removed]

    store.update_state(removing=[vars(source) for source in dict.fromkeys(half_removed + removed)])
    # Saving a source that has no places deletes its rows.
    save_sources(store, [replace(source, places={}) if source in removed else source for source in sources])
    _record_ingest_totals(run)
    if store.exists("documents") or "select" in run.ledger.latest:
        try:
            runner.run_stages(run, pipeline(), ["select"])
        except DtgramsError as error:
            # The sources have been removed even if, for example, too few authors are left.
            log.warning(f"select: {error}")
        # Delete the counts and weights that were made from documents which have now left the lake.
        delete_orphans(store)
    store_summary(run)
    store.update_state(removing=[])
    return removed


def _match_sources(sources: list[StoredSource], name: str) -> list[StoredSource]:
    """Return the sources that `name` stands for, trying it as a table, a path, a file's content and a file name."""
    if not name.strip():
        # An unset shell variable must not stand for the working folder.
        raise SettingsError("name the source to remove")
    table_names = (name, name.removeprefix(CATALOG_PREFIX).lower())
    table_parts = [source for source in sources if source.is_table_part and source.path in table_names]
    if table_parts:
        return table_parts

    pattern = full_path(name)
    matching_paths = [source for source in sources if any(_path_matches(path, pattern) for path in source.places)]
    if matching_paths:
        return matching_paths

    try:
        content_hashes = {content_hash(file) for file in find_sources([name]) if not file.is_delta}
    except InputError:
        return _match_file_name(sources, name)
    return [source for source in sources if source.content in content_hashes]


def _path_matches(path: str, pattern: str) -> bool:
    """Return whether `pattern` is this path, a folder that contains it, or a glob that matches it."""
    if path == pattern or path.startswith(f"{pattern}/"):
        return True
    # In fnmatch a `*` also matches a slash, which it does not in a shell.
    return fnmatchcase(path, pattern) and path.count("/") == pattern.count("/")


def _match_file_name(sources: list[StoredSource], file_name: str) -> list[StoredSource]:
    """Return the sources that were read from a file of this name. Raise if several files have the name."""
    matches = [source for source in sources if any(basename(path) == file_name for path in source.places)]
    paths = list(group_by_path(matches))
    if len(paths) > 1:
        raise SettingsError(f"{file_name} could be {' or '.join(paths)}: give its path") from None
    return matches


def _list_paths(sources: list[StoredSource]) -> str:
    paths = list(group_by_path(sources))
    if len(paths) > _MAX_SOURCES_IN_MESSAGE:
        paths = [*paths[:_MAX_SOURCES_IN_MESSAGE], "..."]
    return ", ".join(paths) or "none"


def _record_ingest_totals(run: Run) -> None:
    """Record how many comments the lake holds, so that `dtgrams status` is right before the next run."""
    last_record = run.ledger.latest.get("ingest")
    if last_record:
        totals = ingest.total_counts(load_sources(run.store))
        run.ledger.add(
            replace(last_record, counts=StageCounts(), totals=totals, started=datetime.now(UTC), seconds=0.0)
        )
        run.save_ledger()
