"""Private temporary folders. Spark's shuffle files and its log hold names and texts.

A process holds a file lock in each of its folders, and removes them when it ends. The system releases the lock of a
process that was killed, which is how a later one knows that the folder is abandoned.
"""

import atexit
import shutil
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

PREFIX = "dtgrams-scratch-"
_LOCK, _DRAFTS = "owner.lock", "drafts.txt"
# This process's folders, by the folder that each lies in.
_own: dict[str, tuple[Path, BaseFileLock]] = {}


def scratch_folder(parent: str | None = None) -> Path:
    """This process's folder within `parent`, or within the system's temporary folder. Only its user can read it."""
    parent = str(Path(parent or tempfile.gettempdir()).absolute())
    if parent not in _own:
        Path(parent).mkdir(parents=True, exist_ok=True)
        clear_abandoned([parent])
        folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
        lock = FileLock(folder / _LOCK, thread_local=False)
        lock.acquire()
        _own[parent] = folder, lock
    return _own[parent][0]


def parents_in_use() -> list[str]:
    return sorted(_own)


def remove_if_killed(draft: Path) -> None:
    """Have a half-written file elsewhere cleared away together with this process's folder."""
    with (scratch_folder() / _DRAFTS).open("a", encoding="utf-8") as file:
        print(draft, file=file)


def leave_behind(file: Path) -> Path:
    """A copy that outlasts this process, until the next one clears it away."""
    folder = Path(tempfile.mkdtemp(prefix=PREFIX))
    (folder / _LOCK).touch()
    return Path(shutil.copy(file, folder))


def clear_abandoned(parents: Iterable[str]) -> list[Path]:
    """Remove the folders of processes that have ended. Gives those that could not be removed."""
    remaining = []
    for folder in (folder for parent in parents for folder in Path(parent).glob(f"{PREFIX}*")):
        # Another user's folder cannot be entered, and the lock of a running process cannot be had.
        with suppress(OSError):
            # A new folder has no lock for a moment.
            if (folder / _LOCK).exists() or time.time() - folder.stat().st_mtime > 60:
                with FileLock(folder / _LOCK, timeout=0):
                    _remove(folder)
                if folder.exists():
                    remaining.append(folder)
    return remaining


@atexit.register
def clear_own() -> None:
    while _own:
        folder, lock = _own.popitem()[1]
        _remove(folder)
        lock.release()


def _remove(folder: Path) -> None:
    """The lock file goes last, so that a folder whose removal is cut short is still taken for abandoned."""
    with suppress(OSError):
        for draft in (folder / _DRAFTS).read_text(encoding="utf-8").splitlines():
            if draft.endswith(".draft"):
                Path(draft).unlink(missing_ok=True)
    with suppress(OSError):
        for entry in folder.iterdir():
            if entry.is_dir():
                shutil.rmtree(entry, ignore_errors=True)
            elif entry.name != _LOCK:
                entry.unlink()
        if [entry.name for entry in folder.iterdir()] == [_LOCK]:
            shutil.rmtree(folder)
