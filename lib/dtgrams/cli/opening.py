"""Opening the lake that a command names: its settings, its lock, the run's record, and Spark."""

import os
import signal
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dtgrams import scratch
from dtgrams.api.lake import lake_settings, opened
from dtgrams.cli.arguments import lake_folder
from dtgrams.cli.session import spark_session
from dtgrams.config import Settings
from dtgrams.corpus.files.inputs import Inputs
from dtgrams.engine.run import Run
from dtgrams.engine.settings import stored_settings
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.files.journal import Journal
from dtgrams.lake.files.lock import Lock
from dtgrams.lake.session import application_id


def settings_of(arguments: Namespace, folder: Folder) -> Settings:
    """For `run`, a file takes the place of the stored settings. For other commands it only changes them."""
    options = {
        "models": arguments.models,
        "pairs": arguments.pairs,
        "report.names": getattr(arguments, "names", None) and "true",
    }
    assignments = [*arguments.set, *(f"{key}={value}" for key, value in options.items() if value)]
    if arguments.command == "run":
        return lake_settings(arguments.lake, arguments.config, assignments, arguments.folder)
    return stored_settings(folder, arguments.config, assignments)


@contextmanager
def for_reading(arguments: Namespace) -> Iterator[Run]:
    folder = lake_folder(arguments)
    folder.require_lake()
    folder.require_own_key()
    with on_spark(arguments, settings_of(arguments, folder)) as run:
        yield run


@contextmanager
def recorded(arguments: Namespace, folder: Folder) -> Iterator[Journal]:
    """Hold the lake and record the run. This comes before Spark, so that a second run hears of the first at once."""
    with Lock(folder) as lock, Journal(lock, arguments.command) as journal:
        # When dtgrams runs inside the caller's own program, leave that program's signal handlers alone.
        if arguments.session is not None or threading.current_thread() is not threading.main_thread():
            yield journal
            return
        earlier_handler = signal.signal(signal.SIGTERM, lambda number, frame: _terminate(journal))
        try:
            yield journal
        finally:
            signal.signal(signal.SIGTERM, earlier_handler)


@contextmanager
def on_spark(
    arguments: Namespace,
    settings: Settings,
    inputs: Inputs | None = None,
    lock: Lock | None = None,
    journal: Journal | None = None,
) -> Iterator[Run]:
    """A writer passes its lock."""
    files, tables = inputs or ([], [])
    parser = settings.parser if arguments.command in ("run", "parse") else "stanza"
    places = [lake_folder(arguments).url, *(table.name for table in tables)]
    with spark_session(arguments.session, settings.spark, places, parser, journal) as spark:
        if journal:
            journal.note_application(application_id(spark))
        with opened(spark, arguments.lake, arguments.folder, lock) as store:
            if journal:
                # The lake may only now have been migrated to a format that records runs.
                journal.save()
            yield Run(store, settings, files, tables, journal)


def _terminate(journal: Journal) -> None:
    """Record the end and leave at once. The lake bears a kill at any moment, and a scheduler will not wait long."""
    with suppress(Exception):
        journal.end("killed", "it was stopped by SIGTERM")
        journal.lock.release()
    scratch.clear_own()
    os._exit(128 + signal.SIGTERM)
