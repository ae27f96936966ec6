"""A lease lock that admits one writer at a time to a lake, the folder that holds the pipeline's results.

Whoever creates the next numbered file under `lock/` holds the lock, and rewrites that file regularly as a heartbeat.
A holder whose process has died, or whose heartbeat has stopped, loses the lock, so a killed run needs no cleaning up.
This works on a disk and in an object store alike.
"""

import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec
import psutil

from dtgrams.errors import DtgramsError
from dtgrams.lake.files.folder import LOCKS, Folder

HEARTBEAT_SECONDS = 20
# A lock lapses when its file has not been rewritten for this long.
LEASE_SECONDS = 180


class _Holder(msgspec.Struct, omit_defaults=True):
    """The content of a lock file: the process that holds the lock, or a mark that the lock was released."""

    host: str = ""
    pid: int = 0
    released: bool = False


class Lock:
    """A context manager that holds a lake's lock, and creates the lake if it is new.

    Entering it raises if another run holds the lock.

    Attributes:
        folder: The lake's folder.
        number: The number of this holder's lock file, or 0 before the lock is taken.
        on_heartbeat: A function that a background thread calls after each heartbeat.
    """

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.number = 0
        self.on_heartbeat: Callable[[], None] = lambda: None
        self._file_content = msgspec.json.encode(_Holder(_host_id(), os.getpid()))
        self._stop_heartbeat = threading.Event()
        self._heartbeat = threading.Thread(target=self._send_heartbeats, daemon=True)

    def __enter__(self) -> "Lock":
        if self.folder.is_lake():
            # This raises if the lake's state file or secret key is damaged, before anything has been written.
            self.folder.names()
        earlier_numbers = _lock_numbers(self.folder)
        if earlier_numbers:
            holder = _describe_live_holder(self.folder, earlier_numbers[-1])
            if holder is not None:
                raise self._busy_error(holder, earlier_numbers[-1])
        self.number = max(earlier_numbers, default=0) + 1
        try:
            self.folder.write_new(_lock_file(self.number), self._file_content)
        except FileExistsError:
            raise self._busy_error("it has just started", self.number) from None
        self.check()
        self._heartbeat.start()
        try:
            for number in earlier_numbers:
                self.folder.remove(_lock_file(number))
            self.folder.create_or_repair()
        except BaseException:
            self.release()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def release(self) -> None:
        """Stop the heartbeat, and mark the lock file as released."""
        self._stop_heartbeat.set()
        self._heartbeat.join(HEARTBEAT_SECONDS)
        name = _lock_file(self.number)
        try:
            self.folder.write(name, msgspec.json.encode(_Holder(released=True)))
        except OSError:
            # Raising here would hide the run's error. Even on a full disk, an old timestamp makes the lock lapse.
            if self.folder.is_local:
                with suppress(OSError):
                    os.utime(self.folder.path(name), (0, 0))

    def check(self) -> None:
        """Raise if another run has taken the lock, as it may when this machine has slept through the lease."""
        latest_number = max(_lock_numbers(self.folder), default=0)
        if latest_number != self.number:
            raise self._busy_error("it took over from this one", latest_number)

    def _send_heartbeats(self) -> None:
        while not self._stop_heartbeat.wait(HEARTBEAT_SECONDS):
            # One missed heartbeat does no harm, and `check` notices if so many were missed that the lock was lost.
            with suppress(Exception):
                self.folder.write(_lock_file(self.number), self._file_content)
                self.on_heartbeat()

    def _busy_error(self, other_run: str, number: int) -> DtgramsError:
        """Return the error for a lake that is in use. `other_run` says what is known of the holder of lock `number`."""
        return DtgramsError(
            f"another run is writing to {self.folder.url} ({other_run}). Try again when it has ended; "
            f"if it was killed, its {_lock_file(number)} lapses within {LEASE_SECONDS // 60} minutes"
        )


def is_held(folder: Folder, number: int) -> bool:
    """Return whether the run that took the lock of this number is alive and still holds it."""
    numbers = _lock_numbers(folder)
    if not numbers or numbers[-1] != number:
        return False
    return _describe_live_holder(folder, number) is not None


def _lock_file(number: int) -> str:
    return f"{LOCKS}/{number}"


def _lock_numbers(folder: Folder) -> list[int]:
    return sorted(int(name) for name in folder.entries(LOCKS) if name.isdecimal())


def _describe_live_holder(folder: Folder, number: int) -> str | None:
    """Return a description of a lock's holder, or None if the lock has lapsed, was released or its holder is dead."""
    name = _lock_file(number)
    try:
        silent_seconds = time.time() - folder.fs.modified(folder.path(name)).timestamp()
        if silent_seconds > LEASE_SECONDS:
            return None
        holder = msgspec.json.decode(folder.read(name), type=_Holder)
    except FileNotFoundError:
        # A newer holder has removed the file since it was listed.
        return "it has just started"
    except (msgspec.DecodeError, UnicodeDecodeError):
        # A new lock file is empty for a moment.
        return "it has just started, or its lock is damaged"
    if holder.released:
        return None
    if holder.host == _host_id() and _has_died(holder.pid):
        return None
    host_name = holder.host.split(" ")[0]
    return f"process {holder.pid} on {host_name}"


def _host_id() -> str:
    """Return the host name and the PID namespace, since containers may share a host name but not process ids."""
    namespace_link = "/proc/self/ns/pid"
    namespace = os.readlink(namespace_link) if os.path.islink(namespace_link) else ""
    return f"{socket.gethostname()} {namespace}"


def _has_died(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
