"""Recording each run, a command that writes to a lake: its outcome in the lake's state, and its log under `logs/`.

A lake is the set of Delta tables and files that holds the pipeline's results, and its state is the JSON record of what
it remembers outside the tables. The state and the logs are plain files, so a run is recorded even before Spark starts.
"""

import logging
import secrets
import threading
import traceback
from contextlib import suppress
from datetime import UTC, datetime

from msgspec.structs import replace

from dtgrams import scratch
from dtgrams.errors import DtgramsError
from dtgrams.lake.files.folder import LOGS, Folder
from dtgrams.lake.files.lock import Lock, is_held
from dtgrams.lake.files.state import RunRecord, RunState
from dtgrams.lake.migrations.formats import is_before_migration
from dtgrams.progress import log

# The lake keeps the records and logs of this many runs.
KEPT_RUNS = 50
MAX_ERROR_CHARS = 2_000
# This replaces every stored error message when an author is erased, since a message may quote a name or a text.
ERASED_ERROR = "(erased by `dtgrams forget`)"
_KILLED_ERROR = "it stopped without recording an error: it got SIGKILL, ran out of memory, or its machine went down"


class Journal:
    """A context manager that records one run. Enter it while holding the lake's lock, which admits one writer.

    Attributes:
        lock: The lock that the run holds.
        folder: The lake's folder.
        record: The run's record as it stands.
        log_file: The run's log in a local temporary folder, where Spark can append to it too. It is copied into the
            lake as it grows.
    """

    def __init__(self, lock: Lock, command: str) -> None:
        started = datetime.now(UTC)
        run_id = f"{started:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        self.lock = lock
        self.folder = lock.folder
        self.record = RunRecord(run_id, command, "running", started, lock.number)
        self.log_file = scratch.scratch_folder() / f"{run_id}.log"
        self._copied_bytes = 0
        # The lock renews itself from a background thread, its heartbeat, and that thread copies the log too.
        self._copy_mutex = threading.RLock()

    @property
    def log_url(self) -> str:
        """The path or URI of the run's log in the lake."""
        return f"{self.folder.url}/{log_name(self.record)}"

    def __enter__(self) -> "Journal":
        self.save()
        self.write(f"`dtgrams {self.record.command}` starts as run {self.record.id}")
        # The log file needs every INFO message, so the logger's level is lowered. The filter then holds back from the
        # caller's handlers the messages that their level would have excluded.
        self._level_to_restore = log.level
        self._callers_level = log.getEffectiveLevel()
        log.setLevel(min(logging.INFO, self._callers_level))
        log.addFilter(self._record_and_filter)
        self.lock.on_heartbeat = self._copy_log_to_lake
        return self

    def __exit__(self, error_type: object, error: BaseException | None, error_traceback: object) -> None:
        log.removeFilter(self._record_and_filter)
        log.setLevel(self._level_to_restore)
        self.lock.on_heartbeat = lambda: None
        if error is None:
            self.end("done")
        else:
            # On a full disk this fails too, and must not hide the first error.
            with suppress(Exception):
                self._end_with_error(error)
        self.log_file.unlink(missing_ok=True)

    def note_application(self, application_id: str | None) -> None:
        """Record Spark's application id, by which the run can be found in the cluster's logs."""
        self.record = replace(self.record, application_id=application_id)
        self.write(f"Spark's application id is {application_id or 'not known'}")
        self.save()

    def end(self, state: RunState, error: str | None = None) -> None:
        """Record how the run ended, and delete all but the latest logs."""
        self.record = replace(self.record, state=state, ended=datetime.now(UTC), error=error)
        self.save()
        self.write(f"{state}: {error}" if error else state)
        # A log's name starts with the time, so the oldest logs are listed first.
        for name in self.folder.entries(LOGS)[:-KEPT_RUNS]:
            self.folder.remove(f"{LOGS}/{name}")

    def save(self) -> None:
        """Write the run's record into the lake's state. Do nothing if the lake still has an older format."""
        state = self.folder.state()
        if is_before_migration(state):
            return
        # This run holds the lock, so any other run that is still recorded as running must have been killed.
        earlier_runs = [_as_killed_if_running(run) for run in state.runs if run.id != self.record.id]
        runs = _runs_to_keep([*earlier_runs, self.record])
        self.lock.check()
        # `scratch` says where runs keep temporary files, so that `dtgrams forget` can clear those of a killed run.
        self.folder.update(runs=runs, scratch=state.scratch_with_this_process())

    def write(self, message: str) -> None:
        """Append a line to the run's log. A log that cannot be written does not stop the run."""
        with suppress(OSError):
            with self.log_file.open("a", encoding="utf-8", errors="replace") as file:
                print(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} {message}", file=file)
            self._copy_log_to_lake()

    def _end_with_error(self, error: BaseException) -> None:
        # A `DtgramsError` is an expected failure, which its message explains.
        if not isinstance(error, DtgramsError):
            self.write("".join(traceback.format_exception(error)))
        state: RunState = "killed" if isinstance(error, KeyboardInterrupt) else "failed"
        self.end(state, describe_error(error))

    def _record_and_filter(self, message: logging.LogRecord) -> bool:
        """Write a message to the run's log, and return whether the caller's log handlers should get it too."""
        self.write(message.getMessage())
        return message.levelno >= self._callers_level

    def _copy_log_to_lake(self) -> None:
        with self._copy_mutex:
            if self.log_file.stat().st_size > self._copied_bytes:
                content = self.log_file.read_bytes()
                self.folder.write(log_name(self.record), content)
                self._copied_bytes = len(content)


def log_name(run: RunRecord) -> str:
    """Return the path of a run's log within the lake's folder."""
    return f"{LOGS}/{run.id}.log"


def recorded_runs(folder: Folder) -> list[RunRecord]:
    """Return the latest runs, oldest first.

    A killed run could not record its end. So a last run that is recorded as running, but no longer holds its lock, is
    returned as killed.
    """
    runs = folder.state().runs
    if not runs:
        return runs
    last_run = runs[-1]
    if last_run.state != "running" or is_held(folder, last_run.lock):
        return runs
    # The run may have ended normally since the state was read, so read the state again.
    return [_as_killed_if_running(run) if run.id == last_run.id else run for run in folder.state().runs]


def describe_error(error: BaseException) -> str:
    """Return an error as a message that is short enough to store, and is valid UTF-8."""
    if isinstance(error, KeyboardInterrupt):
        return "it was interrupted"
    message = str(error) if isinstance(error, DtgramsError) else f"{type(error).__name__}: {error}"
    return message[:MAX_ERROR_CHARS].encode(errors="replace").decode()


def _runs_to_keep(runs: list[RunRecord]) -> list[RunRecord]:
    """Return the latest runs, and the last successful one however old it is."""
    latest = runs[-KEPT_RUNS:]
    successes = [run for run in runs if run.state == "done"]
    last_success = successes[-1] if successes else None
    return [run for run in runs if run in latest or run == last_success]


def _as_killed_if_running(run: RunRecord) -> RunRecord:
    if run.state == "running":
        return replace(run, state="killed", error=_KILLED_ERROR)
    return run
