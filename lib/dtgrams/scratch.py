"""Scratch folders: temporary folders that only their owner can read, since Spark's files in them hold names and texts.

A process holds a file lock in each of its scratch folders, and removes them when it ends. If the process is killed,
the operating system releases the lock, which tells a later process that the folder is abandoned.
"""

import atexit
import shutil
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import BaseFileLock, FileLock

PREFIX = "dtgrams-scratch-"
_LOCK_FILE = "owner.lock"
# This file lists drafts: half-written output files outside the scratch folder, which are deleted together with it.
_DRAFT_LIST_FILE = "drafts.txt"
# A new folder has no lock file for a moment, so a folder without one counts as abandoned only after this long.
_MAX_SECONDS_WITHOUT_LOCK = 60


class _LockedFolder(NamedTuple):
    path: Path
    lock: BaseFileLock


# The scratch folders of this process.
_folders_by_parent: dict[str, _LockedFolder] = {}


def scratch_folder(parent: str | None = None) -> Path:
    """Return this process's scratch folder within `parent`, which is by default the system's temporary folder.

    The first call for a parent creates the folder, and removes the abandoned scratch folders beside it.
    """
    parent = str(Path(parent or tempfile.gettempdir()).absolute())
    if parent not in _folders_by_parent:
        Path(parent).mkdir(parents=True, exist_ok=True)
        clear_abandoned([parent])
        folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
        lock = FileLock(folder / _LOCK_FILE, thread_local=False)
        lock.acquire()
        _folders_by_parent[parent] = _LockedFolder(folder, lock)
    return _folders_by_parent[parent].path


def parents_in_use() -> list[str]:
    """Return the folders in which this process has made a scratch folder."""
    return sorted(_folders_by_parent)


def remove_if_killed(draft: Path) -> None:
    """Register a half-written `.draft` file, so that it is deleted together with this process's scratch folder."""
    with (scratch_folder() / _DRAFT_LIST_FILE).open("a", encoding="utf-8") as file:
        print(draft.absolute(), file=file)


def copy_to_outlast_process(file: Path) -> Path:
    """Copy a file to a new scratch folder that no process has locked, and return the path of the copy.

    The copy outlasts this process, so that the user can read it. The next process removes the folder as abandoned.
    """
    folder = Path(tempfile.mkdtemp(prefix=PREFIX))
    (folder / _LOCK_FILE).touch()
    return Path(shutil.copy(file, folder))


def clear_abandoned(parents: Iterable[str]) -> list[Path]:
    """Remove the abandoned scratch folders within `parents`, and return any that could not be removed."""
    not_removed = []
    for parent in parents:
        for folder in Path(parent).glob(f"{PREFIX}*"):
            # An OSError means that the folder is another user's, or that a running process holds its lock.
            with suppress(OSError):
                # dtgrams makes no links, and following one would empty a folder that is not scratch space.
                if folder.is_symlink() or _is_being_created(folder):
                    continue
                with FileLock(folder / _LOCK_FILE, timeout=0):
                    _remove_folder(folder)
                if folder.exists():
                    not_removed.append(folder)
    return not_removed


@atexit.register
def clear_this_process() -> None:
    """Remove all scratch folders of this process."""
    while _folders_by_parent:
        _, folder = _folders_by_parent.popitem()
        _remove_folder(folder.path)
        folder.lock.release()


def _is_being_created(folder: Path) -> bool:
    if (folder / _LOCK_FILE).exists():
        return False
    return time.time() - folder.stat().st_mtime <= _MAX_SECONDS_WITHOUT_LOCK


def _remove_folder(folder: Path) -> None:
    """Delete a scratch folder and the drafts that it lists, as far as that is possible."""
    with suppress(OSError):
        for draft in (folder / _DRAFT_LIST_FILE).read_text(encoding="utf-8").splitlines():
            if draft.endswith(".draft"):
                Path(draft).unlink(missing_ok=True)
    with suppress(OSError):
        for entry in folder.iterdir():
            if entry.is_dir():
                shutil.rmtree(entry, ignore_errors=True)
            elif entry.name != _LOCK_FILE:
                entry.unlink()
        # The lock file goes last, so that the folder still counts as abandoned if its removal is cut short.
        if [entry.name for entry in folder.iterdir()] == [_LOCK_FILE]:
            shutil.rmtree(folder)
