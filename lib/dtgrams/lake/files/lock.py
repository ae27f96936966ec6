"""One writer at a time, on a disk or in an object store.

Whoever creates the next numbered file under `lock/` holds the lake, and rewrites that file as a sign of life.
A holder that has died or fallen silent is passed over, so a killed run needs no cleaning up.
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
from dtgrams.lake.files.folder import Folder

HEARTBEAT_SECONDS = 20
LEASE_SECONDS = 180


class _Holder(msgspec.Struct, omit_defaults=True):
    host: str = ""
    pid: int = 0
    released: bool = False


class Lock:
    """Holds a lake, and makes it if it is new. `on_heartbeat` is called with each sign of life."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.number = 0
        self.on_heartbeat: Callable[[], None] = lambda: None
        self._holder = msgspec.json.encode(_Holder(_host(), os.getpid()))
        self._stop = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> "Lock":
        if self.folder.is_lake():
            # A lake with a damaged state or key is refused before anything is written.
            self.folder.names()
        earlier = _numbers(self.folder)
        if earlier and (holder := _living_holder(self.folder, earlier[-1])):
            raise self._busy(holder, earlier[-1])
        self.number = max(earlier, default=0) + 1
        try:
            self.folder.write_new(f"lock/{self.number}", self._holder)
        except FileExistsError:
            raise self._busy("it has just started", self.number) from None
        self.check()
        self._heart.start()
        try:
            for number in earlier:
                self.folder.remove(f"lock/{number}")
            self.folder.create_or_repair()
        except BaseException:
            self.release()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def release(self) -> None:
        self._stop.set()
        self._heart.join(HEARTBEAT_SECONDS)
        name = f"lock/{self.number}"
        try:
            self.folder.write(name, msgspec.json.encode(_Holder(released=True)))
        except OSError:
            # The error that matters is the run's own. Even on a full disk, the lock can be made to look lapsed.
            if self.folder.is_local:
                with suppress(OSError):
                    os.utime(self.folder.path(name), (0, 0))

    def check(self) -> None:
        """Stop a run that was silent for so long, asleep perhaps, that another took the lake."""
        if (latest := max(_numbers(self.folder), default=0)) != self.number:
            raise self._busy("it took over from this one", latest)

    def _beat(self) -> None:
        while not self._stop.wait(HEARTBEAT_SECONDS):
            # A missed beat does no harm, and `check` notices if too many were missed.
            with suppress(Exception):
                self.folder.write(f"lock/{self.number}", self._holder)
                self.on_heartbeat()

    def _busy(self, detail: str, number: int) -> DtgramsError:
        return DtgramsError(
            f"another run is writing to {self.folder.url} ({detail}). Try again when it has ended; "
            f"if it was killed, its lock/{number} lapses within {LEASE_SECONDS // 60} minutes"
        )


def is_held(folder: Folder, number: int) -> bool:
    """Whether the run that took the lock of this number is still alive."""
    return _numbers(folder)[-1:] == [number] and _living_holder(folder, number) is not None


def _numbers(folder: Folder) -> list[int]:
    return sorted(int(name) for name in folder.entries("lock") if name.isdecimal())


def _living_holder(folder: Folder, number: int) -> str | None:
    try:
        if time.time() - folder.fs.modified(folder.path(f"lock/{number}")).timestamp() > LEASE_SECONDS:
            return None
        holder = msgspec.json.decode(folder.read(f"lock/{number}"), type=_Holder)
    except FileNotFoundError:
        return "it has just started"
    except (msgspec.DecodeError, UnicodeDecodeError):
        return "it has just started, or its lock is damaged"
    if holder.released or (holder.host == _host() and _died(holder.pid)):
        return None
    return f"process {holder.pid} on {holder.host.split(' ')[0]}"


def _host() -> str:
    """Containers may share a host name without sharing process ids."""
    namespace = "/proc/self/ns/pid"
    return f"{socket.gethostname()} {os.readlink(namespace) if os.path.islink(namespace) else ''}"


def _died(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
