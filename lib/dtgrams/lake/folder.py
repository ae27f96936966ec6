"""The part of a lake that is plain files: its format, key, settings, reports, models and logs. No Spark."""

import hmac
import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fsspec

from dtgrams.corpus.locations import locate
from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.output import replacing

FORMAT = 3
# Comments that were read, and are not yet in a table.
INCOMING = "incoming"
# What a first run that was killed may have left.
_BEFORE_THE_MARKER = {"lock", "key"}


@dataclass(frozen=True)
class Names:
    """Keyed hashes of user names. They differ from lake to lake, so nobody can test a guess without the key."""

    key: bytes
    erased: frozenset[str]

    def pseudonym(self, author: str) -> str:
        return "author-" + hmac.digest(self.key, b"pseudonym " + author.encode(), "sha256").hex()[:12]

    def salt(self, purpose: str) -> str:
        """A secret for Spark to mix into a hash. Query plans may show it, and it does not give the key away."""
        return hmac.digest(self.key, b"salt " + purpose.encode(), "sha256").hex()

    def tombstone(self, author: str) -> str:
        # Reddit ignores letter case in names.
        return hmac.digest(self.key, b"erased " + author.lower().encode(), "sha256").hex()

    def is_erased(self, author: str) -> bool:
        # Under lake format 1 a name was forgotten as it was typed.
        return any(self.tombstone(prefix + author) in self.erased for prefix in ("", "u/", "/u/"))


class Folder:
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
                draft.write_bytes(content)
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
            with open(self.path(name), "xb") as file:
                file.write(content)
        else:
            self.fs.pipe_file(self.path(name), content, mode="create")

    def read(self, name: str) -> bytes:
        return self.fs.cat_file(self.path(name))

    def read_json(self, name: str, default: Any) -> Any:
        try:
            return json.loads(self.read(name))
        except FileNotFoundError:
            return default
        except ValueError as error:
            raise DtgramsError(f"{self.url}/{name} is damaged ({error}); restore it from a backup") from error

    def write_json(self, name: str, value: object) -> None:
        self.write(name, json.dumps(value, indent=2).encode() + b"\n")

    def is_lake(self) -> bool:
        """False for a place where a lake may be made. Anything else that this release can't use is refused."""
        if self.fs.isfile(self.root):
            raise DtgramsError(f"{self.url} is a file; --lake needs a folder")
        marker = self.read_json("lake.json", None)
        if marker is None:
            if {name for name in self.entries("") if not name.startswith(".")} - _BEFORE_THE_MARKER:
                raise DtgramsError(f"{self.url} holds other files and is no lake; name a new or empty folder")
            return False
        if marker["format"] > FORMAT:
            raise DtgramsError(
                f"{self.url} has lake format {marker['format']}, and this release reads up to {FORMAT}; upgrade dtgrams"
            )
        return True

    def needs_migration(self, to_write: bool = False) -> bool:
        """Whether this is a lake of an older format, or one whose migration was interrupted.

        Format 2 only lacks some tables, so it is read as it is.
        """
        usable = [{"format": FORMAT}] if to_write else [{"format": FORMAT}, {"format": 2}]
        return self.is_lake() and self.read_json("lake.json", None) not in usable

    def require_lake(self) -> None:
        if not self.is_lake():
            raise DtgramsError(f"there is no lake at {self.url}; `dtgrams run INPUT --lake {self.url}` makes one")

    def create(self) -> None:
        """Make the lake if it is new. Only the lock's holder may, or two runs could make two keys."""
        if not self.is_lake():
            self.write("key", secrets.token_hex(32).encode(), mode=0o600)
            self.write_json("lake.json", {"format": FORMAT})

    def names(self) -> Names:
        return Names(self.read("key"), frozenset(self.read_json("erased.json", [])))

    def settings(self) -> dict[str, Any]:
        """The stored settings; none for a new lake."""
        return self.read_json("settings.json", {}) if self.is_lake() else {}

    def store_settings(self, settings: dict[str, Any]) -> None:
        self.write_json("settings.json", settings)

    def remember_erased(self, author: str) -> None:
        names = self.names()
        # What a killed run had read was not yet filtered by this name.
        self.remove(INCOMING)
        self.write_json("erased.json", sorted({*names.erased, names.tombstone(author)}))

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


def folder_of(location: str, folder: str | None) -> Folder:
    """Where the files of a lake are: with its tables, or for a `catalog.schema` in a folder of their own."""
    if folder and not re.fullmatch(r"[\w-]+\.[\w-]+", location):
        raise SettingsError(f"with --folder, --lake must be catalog.schema, not '{location}'")
    if re.search(r"[*?\[\]{}]", folder or location) or not location:
        raise SettingsError(f"'{folder or location}' cannot be a lake: Spark needs a path without * ? [ ] {{ }}")
    return Folder(folder or location)
