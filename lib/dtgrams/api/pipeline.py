"""Running the pipeline, and the other commands that change a lake."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from posixpath import basename
from typing import Any

import msgspec
from pyspark.sql import SparkSession

from dtgrams.api.lake import Lake, opened
from dtgrams.api.summary import store_summary
from dtgrams.config import Settings
from dtgrams.corpus.files.inputs import CATALOG_PREFIX, find_inputs
from dtgrams.corpus.files.locations import full_path
from dtgrams.corpus.files.opening import content_hash, find_sources
from dtgrams.corpus.text.names import author_name
from dtgrams.engine import runner
from dtgrams.engine.ledger import Counts
from dtgrams.engine.progress import log
from dtgrams.engine.run import Run
from dtgrams.engine.settings import stored_settings
from dtgrams.errors import DtgramsError, InputError, SettingsError
from dtgrams.lake import erasure, traces
from dtgrams.lake.files.folder import Folder, folder_of
from dtgrams.lake.files.journal import Journal
from dtgrams.lake.files.lock import Lock
from dtgrams.lake.gram_tables import delete_orphans
from dtgrams.lake.session import application_id
from dtgrams.lake.sources import StoredSource, by_path, load_sources, save_sources
from dtgrams.stages import STAGE_NAMES, ingest, pipeline

_SOURCES_LISTED = 10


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
    """`dtgrams run` on a session that you have.

    Args:
        spark: A session with Delta Lake.
        inputs: One input or a list: files, folders, globs, Delta tables by path or catalog name, DataFrames, or
            DataFrames in a dict by name. A lake that has input needs none.
        lake, folder: As for `Lake`.
        settings: By default the lake's stored settings. See `lake_settings` and `load_settings`. With `models="auto"`,
            a lake that has other models keeps them.
        until: The last stage to run.
        columns: What the tables and DataFrames call our columns, such as `{"text": "content"}`.
        update_models: Download Stanza's models anew, in place of the lake's copies.

    Example:
        run_pipeline(spark, ["/data/reddit"], "/data/lake", until="select").read("documents").count()
    """
    lake, files = str(lake), folder_of(str(lake), folder)
    # A wrong call makes no new lake. On one that exists, it is recorded like any other failure.
    found = None if files.is_lake() else find_inputs(inputs, columns)
    names = stages_until(until)
    with Lock(files) as lock, Journal(lock, "run") as journal:
        found = found or find_inputs(inputs, columns)
        chosen = _keeping_models(settings, files) if settings else stored_settings(files)
        with opened(spark, lake, folder, lock) as store:
            journal.note_application(application_id(spark))
            run_stages(Run(store, chosen, found.files, found.tables, journal, update_models=update_models), names)
    return Lake(spark, lake, folder)


def stages_until(last: str) -> tuple[str, ...]:
    if last not in STAGE_NAMES:
        raise SettingsError(f"there is no stage '{last}'; there are {', '.join(STAGE_NAMES)}")
    return STAGE_NAMES[: STAGE_NAMES.index(last) + 1]


def run_stages(run: Run, names: Sequence[str]) -> None:
    try:
        runner.run_stages(run, pipeline(), names)
    except Exception:
        # Spark may be gone, and a second failure must not hide the first.
        with suppress(Exception):
            store_summary(run)
        raise
    store_summary(run)


def plan_stages(run: Run, names: Sequence[str]) -> list[str]:
    return runner.plan_stages(run, pipeline(), names)


def forget(run: Run, author: str, in_advance: bool = False) -> int | None:
    """Erase an author, and keep them out of later runs.

    Gives the number of comments erased, or None if there was nothing to erase. That is an error, in case the name
    is mistyped, unless the author is forgotten already or `in_advance` is set.
    """
    if not (author := author_name(author) or ""):
        raise SettingsError("name the author to forget")
    store, erased = run.store, None
    erasure.clear_leftovers(store)
    if erasure.begin(store, author):
        erasure.delete_rows(store, author)
        erased = ingest.count_erased(store, author)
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
    traces.require_none_in_other_files(store.folder, author)
    return erased


def remove(run: Run, name: str) -> list[StoredSource]:
    """Take inputs out of the lake, and select again without them. Gives those that were removed.

    `name` is a path, folder or glob that they were read from, a table's name, a file with the same content, or a
    file's bare name.
    """
    store = run.store
    erasure.require_finished(store.folder)
    sources = load_sources(store)
    listed = {source.source for source in sources}
    # An earlier call may have been killed after it had struck the source from the list.
    unfinished = [StoredSource(**fields) for fields in store.folder.state().removing if fields["source"] not in listed]
    removed = _named(sources + unfinished, name)
    if not removed:
        known = list(by_path(sources))
        paths = ", ".join(known[:_SOURCES_LISTED]) + ", ..." * (len(known) > _SOURCES_LISTED)
        raise DtgramsError(f"the lake has no source {name}, and is unchanged; it has {paths or 'none'}")
    folders = {path for source in removed for path in source.places}
    removed += [source for source in sources if source.former_folder in folders and source not in removed]
    store.update_state(removing=[vars(source) for source in dict.fromkeys(unfinished + removed)])
    save_sources(store, [replace(each, places={}) if each in removed else each for each in sources])
    _record_ingest_totals(run)
    if store.exists("documents") or "select" in run.ledger.latest:
        try:
            runner.run_stages(run, pipeline(), ["select"])
        except DtgramsError as error:
            # The input is out all the same.
            log.warning(f"select: {error}")
        delete_orphans(store)
    store_summary(run)
    store.update_state(removing=[])
    return removed


def _keeping_models(settings: Settings, folder: Folder) -> Settings:
    """Keep the lake's models if the settings have the default, `auto`, since a switch would parse everything again."""
    stored = stored_settings(folder)
    if settings.models == "auto" and stored.models != "auto" and stored.parser == settings.parser:
        return msgspec.structs.replace(settings, models=stored.models)
    return settings


def _named(sources: list[StoredSource], name: str) -> list[StoredSource]:
    if not name.strip():
        # An unset shell variable must not mean the working folder.
        raise SettingsError("name the source to remove")
    table_names = (name, name.removeprefix(CATALOG_PREFIX).lower())
    if parts := [each for each in sources if each.is_table_part and each.path in table_names]:
        return parts
    wanted = full_path(name)

    def is_meant(path: str) -> bool:
        is_match = fnmatchcase(path, wanted) and path.count("/") == wanted.count("/")
        return path == wanted or path.startswith(f"{wanted}/") or is_match

    if found := [each for each in sources if any(map(is_meant, each.places))]:
        return found
    try:
        contents = {content_hash(source) for source in find_sources([name]) if not source.is_delta}
    except InputError:
        found = [each for each in sources if name in map(basename, each.places)]
        if len(by_path(found)) > 1:
            raise SettingsError(f"{name} could be {' or '.join(by_path(found))}: give its path") from None
        return found
    return [each for each in sources if each.content in contents]


def _record_ingest_totals(run: Run) -> None:
    """So that `status` is right before the next run."""
    if last := run.ledger.latest.get("ingest"):
        totals = ingest.total(load_sources(run.store))
        run.ledger.add(replace(last, counts=Counts(), totals=totals, started=datetime.now(UTC), seconds=0.0))
        runner.save_ledger(run)
