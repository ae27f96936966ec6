"""Reading and atomically writing the files below one folder, on a local disk, on HDFS or in an object store."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

import fsspec

from dtgrams.corpus.files.locations import locate
from dtgrams.output import writing_atomically

_DEFAULT_MODE = 0o666
# Permissions that are set explicitly on HDFS get no umask, so the usual one (022) is applied here.
_MAX_HDFS_MODE = 0o644


class Files:
    """The files below one root folder. Every method takes a `name` that is a path relative to that folder.

    Attributes:
        fs: The fsspec file system that holds the folder.
        root: The folder's path within `fs`.
        is_local: Whether the folder is in this machine's file system.
        url: The folder as messages show it: a local path, or a URI.
    """

    def __init__(self, location: str) -> None:
        self.fs: fsspec.AbstractFileSystem
        self.fs, root = locate(location)
        self.root = root.rstrip("/")
        self.is_local = isinstance(self.fs, fsspec.get_filesystem_class("file"))
        self.url = self.root if self.is_local else location.rstrip("/")
        self._is_hdfs = self.url.startswith("hdfs:")

    def path(self, name: str) -> str:
        """Return the path of a file within `fs`."""
        return f"{self.root}/{name}"

    def exists(self, name: str) -> bool:
        return self.fs.exists(self.path(name))

    def entries(self, name: str) -> list[str]:
        """Return the sorted names of the files and folders directly in a folder. A missing folder has none."""
        try:
            paths = self.fs.ls(self.path(name), detail=False)
        except FileNotFoundError:
            return []
        return sorted(path.rstrip("/").rsplit("/", 1)[-1] for path in paths)

    def remove(self, name: str) -> None:
        """Delete a file or a whole folder, if it exists."""
        with suppress(FileNotFoundError):
            self.fs.rm(self.path(name), recursive=True)

    def write(self, name: str, content: bytes, mode: int = _DEFAULT_MODE) -> None:
        """Write a file atomically: a reader sees the old content or the new, never a part.

        `mode` gives the file's permissions. Object stores ignore it.
        """
        if self.is_local:
            with writing_atomically(Path(self.path(name))) as draft:
                draft.touch(mode)
                with draft.open("wb") as file:
                    file.write(content)
                    file.flush()
                    # After a power cut, a file that was renamed before it reached the disk may be empty.
                    os.fsync(file.fileno())
        elif self._is_hdfs:
            self._write_on_hdfs(name, content, mode, overwrite=True)
        else:
            self.fs.pipe_file(self.path(name), content)

    def write_new(self, name: str, content: bytes) -> None:
        """Create a file, or raise `FileExistsError` if it exists. Of several writers at once, only one succeeds."""
        if self._is_hdfs:
            self._write_on_hdfs(name, content, _DEFAULT_MODE, overwrite=False)
        elif self.is_local:
            Path(self.path(name)).parent.mkdir(parents=True, exist_ok=True)
            with open(self.path(name), "xb", buffering=0) as file:
                try:
                    file.write(content)
                except OSError:
                    # A full disk must not leave an empty file that would be taken for another writer's.
                    self.remove(name)
                    raise
        else:
            self.fs.pipe_file(self.path(name), content, mode="create")

    def read(self, name: str) -> bytes:
        return self.fs.cat_file(self.path(name))

    def read_if_there(self, name: str) -> bytes | None:
        """Return a file's content, or None if the file does not exist."""
        try:
            return self.read(name)
        except FileNotFoundError:
            return None

    def files_below(self, name: str) -> list[str]:
        """Return the sorted paths, relative to the root, of all files below a folder, including hidden ones."""
        paths = self.fs.find(self.path(name).rstrip("/"))
        return sorted(path.removeprefix(f"{self.root}/") for path in paths)

    def _write_on_hdfs(self, name: str, content: bytes, mode: int, overwrite: bool) -> None:
        """Write a hidden draft and rename it. HDFS shows a file while it is being written; only a rename is atomic."""
        parent, _, file_name = self.path(name).rpartition("/")
        draft = f"{parent}/.{file_name}.{secrets.token_hex(4)}.draft"
        try:
            with self.fs.open(draft, "wb") as file:
                self.fs.client.set_permission(draft, mode & _MAX_HDFS_MODE)
                file.write(content)
            self.fs.mv(draft, self.path(name), overwrite=overwrite)
        finally:
            self.fs.rm(draft)
