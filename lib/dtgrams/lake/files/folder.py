"""The part of a lake that is plain files: its secret key, its state, reports, parser models and logs.

A lake is the set of Delta tables and files in which the pipeline keeps its results. Its state is the one JSON record of
all that it remembers outside the tables, and its key goes into the hashes of user names. A lake of an older format
(layout) has to be migrated. Nothing here needs Spark.
"""

import json
import re
import secrets
from contextlib import suppress
from typing import Any

import msgspec

from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.lake.files.name_hashes import NameHasher
from dtgrams.lake.files.state import EMPTY_SUMMARY, FORMAT, State, decode_state, encode_state, stated_format
from dtgrams.lake.files.storage import Files
from dtgrams.lake.migrations.formats import is_before_migration, must_migrate
from dtgrams.lake.migrations.old_files import is_old_marker, read_old_state
from dtgrams.lake.tables import BY_NAME
from dtgrams.progress import log

# The folder for comments (the input texts) that have been read but are not yet in a table.
INCOMING = "incoming"
# The folder for rows that a stage has computed but not yet stored.
STAGING = "staging"
LOGS = "logs"
LOCKS = "lock"
# The folders for the latest report, and for earlier ones that were made with other settings.
REPORT_FOLDERS = ("report", "reports")
# These folders may hold user names, so erasing an author deletes them whole.
FOLDERS_WITH_NAMES = (*REPORT_FOLDERS, STAGING, INCOMING, LOGS)

KEY_FILE = "key"
STATE_FILE = "lake.json"
# The state is written twice, so that the loss of either file loses nothing.
STATE_FILES = (STATE_FILE, "lake.copy.json")
# A copy of the state's settings for people and other programs to read.
SETTINGS_FILE = "settings.json"

# Every file and folder that dtgrams makes at the top of a lake.
MANAGED_ENTRIES = {*BY_NAME, *FOLDERS_WITH_NAMES, *STATE_FILES, KEY_FILE, SETTINGS_FILE, LOCKS, "models"}
# A first run writes these before the state, so a folder that holds nothing else can still become a new lake.
_WRITTEN_BEFORE_STATE = {LOCKS, KEY_FILE}


class Folder(Files):
    """A lake's folder. Only the holder of the lake's lock may call the methods that change its state."""

    def is_lake(self) -> bool:
        """Return True for a lake, and False for a place where one may be created. Raise for anything else."""
        return self._state_if_lake() is not None

    def managed_paths(self) -> list[str]:
        """Return the paths of the files and folders that belong to dtgrams. A user may keep others beside them."""
        return [f"{self.url}/{name}" for name in sorted(MANAGED_ENTRIES)]

    def require_lake(self) -> None:
        if not self.is_lake():
            raise DtgramsError(f"there is no lake at {self.url}; `dtgrams run INPUT --lake {self.url}` makes one")

    def require_matching_key(self) -> None:
        """Raise if the key is missing or is not this lake's. Users who may not read the key skip this check."""
        with suppress(PermissionError):
            self.names()

    def needs_migration(self, to_write: bool = False) -> bool:
        """Return whether the lake must be migrated before it is read or, with `to_write`, before it is written to."""
        state = self._state_if_lake()
        return state is not None and must_migrate(state, to_write)

    def create_or_repair(self) -> None:
        """Create the lake if it is new, remove half-written files, and rewrite damaged copies of the state."""
        if not self.is_lake():
            self._create()
        state = self.state()
        for name in self.entries(""):
            if name.startswith(".") and name.endswith(".draft"):
                self.remove(name)
        # Writing the state of an older lake would begin its migration.
        if not is_before_migration(state):
            self._repair_state_files(state)

    def state(self) -> State:
        """Return the lake's state, or an empty state if the lake does not exist yet, as in a dry run."""
        state = self._read_state()
        if state is None:
            return State(generation=0, key_fingerprint="")
        return state

    def update(self, **changes: Any) -> None:
        """Change some fields of the state in one atomic step. Nothing is written if they have these values already."""
        state = self.state()
        # A migration begins by saving the state, even if no field changes.
        if state.would_change(changes) or is_before_migration(state):
            next_state = msgspec.structs.replace(state, generation=state.generation + 1, **changes)
            self._write_state(next_state, with_settings_file="settings" in changes)

    def names(self) -> NameHasher:
        """Return the hasher for this lake's user names. Raise if the key is missing or is not this lake's."""
        state = self.state()
        key = self.read_if_there(KEY_FILE)
        hasher = NameHasher(key or b"", frozenset(state.erased))
        if hasher.key_fingerprint != state.key_fingerprint:
            fault = "is missing" if key is None else f"does not match the fingerprint in {STATE_FILE}"
            raise wrong_key_error(self, fault)
        return hasher

    def settings(self) -> dict[str, Any]:
        """Return the stored settings, which are empty for a new lake."""
        state = self._state_if_lake()
        if state is None:
            return {}
        return state.settings

    def remember_erased(self, author: str) -> None:
        """Add an author to those whose comments later runs skip. Only a keyed hash of the name is stored."""
        hasher = self.names()
        # A killed run may have left comments in this folder that were read before this author was excluded.
        self.remove(INCOMING)
        self.update(erased=sorted({*hasher.erased, hasher.tombstone(author)}))

    def _create(self) -> None:
        """Write a new random key, and then the first state."""
        hasher = NameHasher(secrets.token_hex(32).encode(), frozenset())
        self.write(KEY_FILE, hasher.key, mode=0o600)
        self._write_state(State(generation=1, key_fingerprint=hasher.key_fingerprint, summary=EMPTY_SUMMARY))

    def _state_if_lake(self) -> State | None:
        """Return the state of a lake, or None for a place where one may be created. Raise for anything else."""
        if self.fs.isfile(self.root):
            raise DtgramsError(f"{self.url} is a file; --lake needs a folder")
        state = self._read_state()
        if state is not None:
            return state
        visible_entries = {name for name in self.entries("") if not name.startswith(".")}
        if visible_entries <= _WRITTEN_BEFORE_STATE:
            return None
        if KEY_FILE in visible_entries:
            raise DtgramsError(f"{self.url}/{STATE_FILE} is missing; restore it from a backup of this lake")
        raise DtgramsError(f"{self.url} holds other files and is not a lake; name a new or empty folder")

    def _read_state(self) -> State | None:
        """Return the newest undamaged copy of the state, or None if neither state file exists.

        Raise if no copy can be used, or if the lake has a newer format than this release knows.
        """
        main_content, copy_content = [self.read_if_there(name) for name in STATE_FILES]
        if main_content is None and copy_content is None:
            return None
        main_content = main_content or b""
        lake_format = stated_format(main_content)
        if lake_format is not None and lake_format > FORMAT:
            raise DtgramsError(
                f"{self.url}/{STATE_FILE} has lake format {lake_format}, and this release reads up to {FORMAT}; "
                "upgrade dtgrams"
            )
        # The two files are usually equal, and the set then has them decoded only once.
        decoded = [decode_state(content) for content in {main_content, copy_content or b""}]
        undamaged = [state for state in decoded if state is not None]
        if undamaged:
            return self._choose_state(undamaged)
        # In older formats, `lake.json` only stated the format, and the state was spread over other files.
        if is_old_marker(main_content, has_copy=copy_content is not None):
            return read_old_state(self, main_content, self._fingerprint_of_key_file())
        raise DtgramsError(f"{self.url}/{STATE_FILE} is damaged; restore it from a backup of this lake")

    def _choose_state(self, states: list[State]) -> State:
        """Return the newest state. If the states are from different lakes, prefer one that matches the key file."""
        if len({state.key_fingerprint for state in states}) > 1:
            fingerprint = self._fingerprint_of_key_file()
            matching = [state for state in states if state.key_fingerprint == fingerprint]
            if matching:
                states = matching
        return max(states, key=lambda state: state.generation)

    def _fingerprint_of_key_file(self) -> str:
        """Return the fingerprint of the key file, or "" if the file cannot be read or does not hold a valid key."""
        try:
            key = self.read(KEY_FILE)
        except (FileNotFoundError, PermissionError):
            return ""
        if not re.fullmatch(b"[0-9a-f]{64}", key):
            return ""
        return NameHasher(key, frozenset()).key_fingerprint

    def _write_state(self, state: State, with_settings_file: bool = False) -> None:
        for name, content in _state_file_contents(state).items():
            if name != SETTINGS_FILE or with_settings_file:
                self.write(name, content)

    def _repair_state_files(self, state: State) -> None:
        """Rewrite each state file, and the copy of the settings, if it does not match the state."""
        for name, expected in _state_file_contents(state).items():
            stored = self.read_if_there(name)
            if stored == expected:
                continue
            if name == SETTINGS_FILE and stored is not None:
                log.warning(f"{self.url}/{name} is only a copy, and was written again; change settings with --set")
            self.write(name, expected)


def wrong_key_error(folder: Folder, fault: str) -> DtgramsError:
    """Return the error for a bad key file. `fault` says what is wrong, such as "is missing"."""
    return DtgramsError(
        f"{folder.url}/{KEY_FILE} {fault}. Restore it byte for byte from a backup of this lake: with another key, "
        "stored authors would be missed and forgotten ones would come back"
    )


def folder_of(location: str, folder: str | None) -> Folder:
    """Return the folder that holds a lake's plain files. Raise if the arguments cannot name a lake.

    Args:
        location: The path or URI of a lake that keeps its tables and files together, or `catalog.schema`.
        folder: The path or URI for the files of a lake whose tables are in a catalog.
    """
    if folder and not re.fullmatch(r"[\w-]+\.[\w-]+", location):
        raise SettingsError(f"with --folder, --lake must be catalog.schema, not '{location}'")
    path = folder or location
    # Spark would read these characters as a glob pattern.
    if re.search(r"[*?\[\]{}]", path) or not location:
        raise SettingsError(f"'{path}' cannot be a lake: Spark needs a path without * ? [ ] {{ }}")
    return Folder(path)


def _state_file_contents(state: State) -> dict[str, bytes]:
    """Return the content of each file that the state is written to, in the order of writing."""
    contents = dict.fromkeys(STATE_FILES, encode_state(state))
    if state.settings:
        contents[SETTINGS_FILE] = json.dumps(state.settings, indent=2).encode() + b"\n"
    return contents
