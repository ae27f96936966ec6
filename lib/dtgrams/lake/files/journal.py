"""The record and the log of each run. They are plain files, so that a run has them before Spark starts."""

import logging
import secrets
import threading
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from dtgrams import scratch
from dtgrams.errors import DtgramsError
from dtgrams.lake.files.folder import LOGS, Folder
from dtgrams.lake.files.lock import Lock, is_held
from dtgrams.lake.files.state import RunRecord
from dtgrams.progress import log

KEPT_RUNS = 50
MAX_ERROR_CHARS = 2_000
# What an error message becomes when an author is forgotten, since it may quote a name or a text.
ERASED_ERROR = "(erased by `dtgrams forget`)"
_KILLED = "it ended without a word: by SIGKILL, for want of memory, or with its machine"


class Journal:
    """A context manager that records one run. Enter it while holding the lake's lock.

    The log is written in scratch space, where Spark can add to it, and copied into the lake as it grows.
    """

    def __init__(self, lock: Lock, command: str) -> None:
        started = datetime.now(UTC)
        run_id = f"{started:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        self.lock, self.folder = lock, lock.folder
        self.record = RunRecord(run_id, command, "running", started, lock.number)
        self.log_file = scratch.scratch_folder() / f"{run_id}.log"
        self._copied_bytes = 0
        self._copying = threading.RLock()

    @property
    def log_url(self) -> str:
        return f"{self.folder.url}/{log_name(self.record)}"

    def __enter__(self) -> "Journal":
        self.save()
        self.write(f"`dtgrams {self.record.command}` starts as run {self.record.id}")
        # The log gets every message, and the caller's handlers only those that they would have got.
        self._own_level, self._callers_level = log.level, log.getEffectiveLevel()
        log.setLevel(min(logging.INFO, self._callers_level))
        log.addFilter(self._take_message)
        self.lock.on_heartbeat = self._copy_log
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        log.removeFilter(self._take_message)
        log.setLevel(self._own_level)
        self.lock.on_heartbeat = lambda: None
        if error is None:
            self.end("done")
        else:
            # On a full disk this fails too, and must not hide the first error.
            with suppress(Exception):
                if not isinstance(error, DtgramsError):
                    self.write("".join(traceback.format_exception(error)))
                self.end("killed" if isinstance(error, KeyboardInterrupt) else "failed", describe_error(error))
        self.log_file.unlink(missing_ok=True)

    def note_application(self, application_id: str | None) -> None:
        """Record Spark's id for the run, by which a cluster's own logs are found."""
        self.record = replace(self.record, application_id=application_id)
        self.write(f"Spark's application id is {application_id or 'not known'}")
        self.save()

    def end(self, state: Any, error: str | None = None) -> None:
        self.record = replace(self.record, state=state, ended=datetime.now(UTC), error=error)
        self.save()
        self.write(f"{state}: {error}" if error else state)
        for name in self.folder.entries(LOGS)[:-KEPT_RUNS]:
            self.folder.remove(f"{LOGS}/{name}")

    def save(self) -> None:
        """Write the run's record into the state. Does nothing until an older lake's migration has begun."""
        state = self.folder.state()
        if not state.generation:
            return
        earlier = [run for run in state.runs if run.id != self.record.id]
        runs = [*map(_as_killed_if_running, earlier), self.record]
        last_success = [run for run in runs if run.state == "done"][-1:]
        kept = [run for run in runs if run in runs[-KEPT_RUNS:] or run in last_success]
        self.lock.check()
        self.folder.update(runs=kept, scratch=sorted({*state.scratch, *scratch.parents_in_use()}))

    def write(self, message: str) -> None:
        with suppress(OSError):
            with self.log_file.open("a", encoding="utf-8", errors="replace") as file:
                print(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} {message}", file=file)
            self._copy_log()

    def _take_message(self, message: logging.LogRecord) -> bool:
        self.write(message.getMessage())
        return message.levelno >= self._callers_level

    def _copy_log(self) -> None:
        with self._copying:
            if self.log_file.stat().st_size > self._copied_bytes:
                content = self.log_file.read_bytes()
                self.folder.write(log_name(self.record), content)
                self._copied_bytes = len(content)


def log_name(run: RunRecord) -> str:
    return f"{LOGS}/{run.id}.log"


def recorded_runs(folder: Folder) -> list[RunRecord]:
    """The latest runs, oldest first. One that was killed could not say so, but its lock shows it."""
    runs = folder.state().runs
    if runs and runs[-1].state == "running" and not is_held(folder, runs[-1].lock):
        # It may have ended well since the state was read.
        return [_as_killed_if_running(run) if run.id == runs[-1].id else run for run in folder.state().runs]
    return runs


def describe_error(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "it was interrupted"
    message = str(error) if isinstance(error, DtgramsError) else f"{type(error).__name__}: {error}"
    return message[:MAX_ERROR_CHARS].encode(errors="replace").decode()


def _as_killed_if_running(run: RunRecord) -> RunRecord:
    return replace(run, state="killed", error=_KILLED) if run.state == "running" else run
