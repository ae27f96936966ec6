"""The part of a lake that is plain files: its key, its state, reports, models and logs. No Spark."""

import hmac
import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.lake.files.state import EMPTY_SUMMARY, FORMAT, State, decode_state, encode_state, stated_format
from dtgrams.lake.files.storage import Files
from dtgrams.lake.migrations.old_files import old_state
from dtgrams.lake.tables import BY_NAME
from dtgrams.progress import log

# Comments that were read, and are not yet in a table.
INCOMING = "incoming"
# Rows that a stage has computed, and has not yet stored.
STAGING = "staging"
KEY = "key"
# The state is written twice, so that the loss of either file loses nothing.
STATE_FILES = ("lake.json", "lake.copy.json")
# A copy of the state's settings for people and other programs to read.
SETTINGS_FILE = "settings.json"
LOGS = "logs"
# An erasure deletes these whole.
FOLDERS_WITH_NAMES = ("report", "reports", STAGING, INCOMING, LOGS)
OWN_ENTRIES = {*BY_NAME, *FOLDERS_WITH_NAMES, *STATE_FILES, KEY, SETTINGS_FILE, "lock", "models"}
# What a first run that was killed may have left.
_BEFORE_THE_STATE = {"lock", KEY}


@dataclass(frozen=True)
class Names:
    """Keyed hashes of user names. They differ from lake to lake, so nobody can test a guess without the key."""

    key: bytes
    erased: frozenset[str]

    @property
    def key_fingerprint(self) -> str:
        return self.salt("fingerprint")[:32]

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


class Folder(Files):
    """A lake's folder. Only the holder of the lock may call the methods that change its state."""

    def is_lake(self) -> bool:
        """False for a place where a lake may be made. Anything else that this release can't use is refused."""
        if self.fs.isfile(self.root):
            raise DtgramsError(f"{self.url} is a file; --lake needs a folder")
        if self._stored_state() is not None:
            return True
        entries = {name for name in self.entries("") if not name.startswith(".")}
        if entries <= _BEFORE_THE_STATE:
            return False
        if KEY in entries:
            raise DtgramsError(f"{self.url}/{STATE_FILES[0]} is missing; restore it from a backup of this lake")
        raise DtgramsError(f"{self.url} holds other files and is no lake; name a new or empty folder")

    def own_paths(self) -> list[str]:
        """The files and folders that belong to dtgrams. A user may keep others beside them."""
        return [f"{self.url}/{name}" for name in sorted(OWN_ENTRIES)]

    def require_lake(self) -> None:
        if not self.is_lake():
            raise DtgramsError(f"there is no lake at {self.url}; `dtgrams run INPUT --lake {self.url}` makes one")

    def require_own_key(self) -> None:
        """Raise if the key is missing or wrong. Users who may not read the key skip this check."""
        with suppress(PermissionError):
            self.names()

    def needs_migration(self, to_write: bool = False) -> bool:
        """Whether this is a lake of an older format, or one whose migration was interrupted.

        Format 2 only lacks some tables and columns, so it is read as it is.
        """
        from_format = self.state().migrating_from if self.is_lake() else None
        return from_format == 1 or (to_write and from_format is not None)

    def create_or_repair(self) -> None:
        """Make the lake if it is new, and otherwise write a damaged copy of its state again."""
        if not self.is_lake():
            names = Names(secrets.token_hex(32).encode(), frozenset())
            self.write(KEY, names.key, mode=0o600)
            self._write_state(State(generation=1, key_fingerprint=names.key_fingerprint, summary=EMPTY_SUMMARY))
        state = self.state()
        for name in self.entries(""):
            if name.startswith(".") and name.endswith(".draft"):
                self.remove(name)
        if not state.generation:
            return
        for name, content in self._state_files(state).items():
            stored = self.read_if_there(name)
            if stored == content:
                continue
            if name == SETTINGS_FILE and stored is not None:
                log.warning(f"{self.url}/{name} is only a copy, and was written again; change settings with --set")
            self.write(name, content)

    def state(self) -> State:
        """The lake's state, or an empty state if the lake does not exist yet, as in a dry run."""
        return self._stored_state() or State(generation=0, key_fingerprint="")

    def update(self, **changes: Any) -> None:
        """Change some fields of the state, all at once."""
        before = self.state()
        after = msgspec.structs.replace(before, **changes)
        if encode_state(after) != encode_state(before) or not before.generation:
            self._write_state(msgspec.structs.replace(after, generation=before.generation + 1), "settings" in changes)

    def names(self) -> Names:
        state, key = self.state(), self.read_if_there(KEY)
        names = Names(key or b"", frozenset(state.erased))
        if names.key_fingerprint != state.key_fingerprint:
            raise wrong_key(self, "is missing" if key is None else f"is not the one that {STATE_FILES[0]} knows")
        return names

    def settings(self) -> dict[str, Any]:
        """The stored settings; none for a new lake."""
        return self.state().settings if self.is_lake() else {}

    def remember_erased(self, author: str) -> None:
        names = self.names()
        # What a killed run had read was not yet filtered by this name.
        self.remove(INCOMING)
        self.update(erased=sorted({*names.erased, names.tombstone(author)}))

    def _stored_state(self) -> State | None:
        """The newest undamaged copy of the state, or None if neither file exists."""
        first, second = map(self.read_if_there, STATE_FILES)
        if first is None and second is None:
            return None
        stated = stated_format(first or b"")
        if stated is not None and stated > FORMAT:
            raise DtgramsError(
                f"{self.url}/{STATE_FILES[0]} has lake format {stated}, and this release reads up to {FORMAT}; "
                "upgrade dtgrams"
            )
        copies = [state for content in {first, second} if (state := decode_state(content or b""))]
        if len({state.key_fingerprint for state in copies}) > 1:
            fingerprint = self._fingerprint_of_key_file()
            copies = [state for state in copies if state.key_fingerprint == fingerprint] or copies
        if copies:
            return max(copies, key=lambda state: state.generation)
        if first and stated and second is None and b"generation" not in first:
            return old_state(self, json.loads(first), self._fingerprint_of_key_file())
        raise DtgramsError(f"{self.url}/{STATE_FILES[0]} is damaged; restore it from a backup of this lake")

    def _fingerprint_of_key_file(self) -> str:
        """Empty unless the file holds a key as dtgrams writes them."""
        with suppress(FileNotFoundError, PermissionError):
            if re.fullmatch(b"[0-9a-f]{64}", key := self.read(KEY)):
                return Names(key, frozenset()).key_fingerprint
        return ""

    def _state_files(self, state: State) -> dict[str, bytes]:
        files = dict.fromkeys(STATE_FILES, encode_state(state))
        if state.settings:
            files[SETTINGS_FILE] = json.dumps(state.settings, indent=2).encode() + b"\n"
        return files

    def _write_state(self, state: State, with_settings: bool = False) -> None:
        for name, content in self._state_files(state).items():
            if name != SETTINGS_FILE or with_settings:
                self.write(name, content)


def wrong_key(folder: Folder, fault: str) -> DtgramsError:
    return DtgramsError(
        f"{folder.url}/{KEY} {fault}. Restore it byte for byte from a backup of this lake: with another key, stored "
        "authors would be missed and forgotten ones would come back"
    )


def folder_of(location: str, folder: str | None) -> Folder:
    """Where the files of a lake are: with its tables, or for a `catalog.schema` in a folder of their own."""
    if folder and not re.fullmatch(r"[\w-]+\.[\w-]+", location):
        raise SettingsError(f"with --folder, --lake must be catalog.schema, not '{location}'")
    if re.search(r"[*?\[\]{}]", folder or location) or not location:
        raise SettingsError(f"'{folder or location}' cannot be a lake: Spark needs a path without * ? [ ] {{ }}")
    return Folder(folder or location)
