"""Opening the lake that a command names: choosing its settings, locking it, recording the run and starting Spark.

A lake is the set of tables and files that the pipeline writes. `arguments.session` is the Spark session of a program
that calls `dtgrams.cli.main`, and otherwise None.
"""

import os
import signal
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from pyspark.sql import SparkSession

from dtgrams import scratch
from dtgrams.api.lake import open_store
from dtgrams.cli.arguments import lake_folder
from dtgrams.cli.session import spark_session
from dtgrams.config import Settings
from dtgrams.corpus.files.inputs import Inputs
from dtgrams.engine.run import Run
from dtgrams.engine.settings import resolve_settings
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.files.journal import Journal
from dtgrams.lake.files.lock import Lock
from dtgrams.lake.migrations.engine_state import record_run_after_upgrade
from dtgrams.lake.session import application_id
from dtgrams.stages import STAGE_NAMES


def command_settings(arguments: Namespace, folder: Folder) -> Settings:
    """Return a command's settings. Options such as `--models` and `--names` are short for a `--set` each."""
    assignments = list(arguments.set)
    if arguments.models:
        assignments.append(f"models={arguments.models}")
    if arguments.pairs:
        assignments.append(f"pairs={arguments.pairs}")
    # Not every command has these options.
    if getattr(arguments, "encoder", None):
        assignments.append(f"encoder={arguments.encoder}")
    if getattr(arguments, "with_subject", False):
        assignments.append("with_subject=true")
    if getattr(arguments, "names", False):
        assignments.append("report.names=true")
    return resolve_settings(folder, arguments.config, assignments)


@contextmanager
def open_for_reading(arguments: Namespace) -> Iterator[Run]:
    """Start Spark and open an existing lake, without locking it."""
    folder = lake_folder(arguments)
    folder.require_lake()
    # Each lake has a secret key for hashing authors' names. This raises if the key is missing or is another lake's.
    folder.require_matching_key()
    with open_on_spark(arguments, command_settings(arguments, folder)) as run:
        yield run


@contextmanager
def lock_and_record_run(arguments: Namespace, folder: Folder) -> Iterator[Journal]:
    """Hold the lake's lock, and yield the journal that records the run's state and log in the lake.

    Enter this before starting Spark, so that a second run on the same lake is refused at once.
    """
    with Lock(folder) as lock, Journal(lock, arguments.command) as journal:
        # When dtgrams runs inside the caller's own program, leave that program's signal handlers alone.
        if arguments.session is not None or threading.current_thread() is not threading.main_thread():
            yield journal
            return
        previous_handler = signal.signal(signal.SIGTERM, lambda number, frame: _record_kill_and_exit(journal))
        try:
            yield journal
        finally:
            signal.signal(signal.SIGTERM, previous_handler)


@contextmanager
def open_on_spark(
    arguments: Namespace,
    settings: Settings,
    inputs: Inputs | None = None,
    lock: Lock | None = None,
    journal: Journal | None = None,
) -> Iterator[Run]:
    """Open the lake, and yield the `Run` that stages work with.

    Unless the caller has given a session, Spark starts when it is first needed. So a run that has nothing to do never
    starts Java. A command that writes passes the lake's lock, and one that is recorded passes its journal.
    """
    inputs = inputs or Inputs([], [])
    # Spark NLP needs a jar, which only the commands that parse should have to fetch.
    parser = settings.parser if arguments.command in ("run", "parse") else "stanza"
    locations = [lake_folder(arguments).url, *(table.name for table in inputs.tables)]

    def get_spark() -> SparkSession:
        spark = sessions.enter_context(spark_session(arguments.session, settings.spark, locations, parser, journal))
        if journal:
            journal.note_application(application_id(spark))
        return spark

    with ExitStack() as sessions, open_store(get_spark, arguments.lake, arguments.folder, lock) as store:
        if journal:
            # A lake in an old format could not store this run's record until `open_store` had migrated it.
            record_run_after_upgrade(journal)
        if arguments.command not in ("run", *STAGE_NAMES):
            store.require_reachable()
        yield Run(store, settings, inputs.files, inputs.tables, journal)


def _record_kill_and_exit(journal: Journal) -> None:
    """On SIGTERM, record the kill, delete this process's temporary folders, and exit without waiting for Spark.

    A lake survives a kill at any moment, and a scheduler allows little time before it kills the process outright.
    """
    with suppress(Exception):
        journal.end("killed", "it was stopped by SIGTERM")
        journal.lock.release()
    scratch.clear_this_process()
    os._exit(128 + signal.SIGTERM)
