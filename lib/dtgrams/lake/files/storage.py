"""Plain files below one folder, on a disk or in an object store."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

import fsspec

from dtgrams.corpus.files.locations import locate
from dtgrams.output import replacing


class Files:
    def __init__(self, location: str) -> None:
        self.fs: fsspec.AbstractFileSystem
        self.fs, root = locate(location)
        self.root = root.rstrip("/")
        self.is_local = isinstance(self.fs, fsspec.get_filesystem_class("file"))
        self.url = self.root if self.is_local else location.rstrip("/")
        self._is_hdfs = self.url.startswith("hdfs:")

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"

    def exists(self, name: str) -> bool:
        return self.fs.exists(self.path(name))

    def entries(self, name: str) -> list[str]:
        with suppress(FileNotFoundError):
            return sorted(path.rstrip("/").rsplit("/", 1)[-1] for path in self.fs.ls(self.path(name), detail=False))
        return []

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.fs.rm(self.path(name), recursive=True)

    def write(self, name: str, content: bytes, mode: int = 0o666) -> None:
        """A reader sees the old file or the new one, never a part."""
        if self.is_local:
            with replacing(Path(self.path(name))) as draft:
                draft.touch(mode)
                with draft.open("wb") as file:
                    file.write(content)
                    file.flush()
                    # After a power cut, a file that was renamed before it reached the disk may be empty.
                    os.fsync(file.fileno())
        elif self._is_hdfs:
            self._put_on_hdfs(name, content, mode, overwrite=True)
        else:
            self.fs.pipe_file(self.path(name), content)

    def write_new(self, name: str, content: bytes) -> None:
        """Of several writers at once, all but one get `FileExistsError`."""
        if self._is_hdfs:
            self._put_on_hdfs(name, content, 0o666, overwrite=False)
        elif self.is_local:
            Path(self.path(name)).parent.mkdir(parents=True, exist_ok=True)
            with open(self.path(name), "xb", buffering=0) as file:
                try:
                    file.write(content)
                except OSError:
                    # A full disk must not leave an empty file that passes for another writer's.
                    self.remove(name)
                    raise
        else:
            self.fs.pipe_file(self.path(name), content, mode="create")

    def read(self, name: str) -> bytes:
        return self.fs.cat_file(self.path(name))

    def read_if_there(self, name: str) -> bytes | None:
        try:
            return self.read(name)
        except FileNotFoundError:
            return None

    def files_below(self, name: str) -> list[str]:
        """The names of all files in a folder and its subfolders, hidden ones included."""
        return sorted(path.removeprefix(f"{self.root}/") for path in self.fs.find(self.path(name).rstrip("/")))

    def _put_on_hdfs(self, name: str, content: bytes, mode: int, overwrite: bool) -> None:
        """HDFS shows a file while it is being written, and only a rename is atomic."""
        folder, _, own = self.path(name).rpartition("/")
        draft = f"{folder}/.{own}.{secrets.token_hex(4)}.draft"
        try:
            with self.fs.open(draft, "wb") as file:
                self.fs.client.set_permission(draft, mode & 0o644)
                file.write(content)
            self.fs.mv(draft, self.path(name), overwrite=overwrite)
        finally:
            self.fs.rm(draft)
