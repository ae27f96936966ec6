"""Decide which input files are new to a lake, which have only moved, and which are known to be broken.

The lake is the pipeline's set of Delta tables and files. A source is one input as the lake records it. It is identified
by a hash of its content, so a moved or copied file is not read again. Its places are the paths where that content was
seen, each with the file's signature there: a cheap value, made of sizes and times, that changes when the file does.
"""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from dtgrams.corpus.files.formats import TABLE_SUFFIXES, suffix_of
from dtgrams.corpus.files.locations import locate
from dtgrams.corpus.files.sources import SourceFile, content_hash, find_sources, require_unchanged
from dtgrams.errors import InputError
from dtgrams.hashing import digest
from dtgrams.lake.migrations.stage_ingest import UnhashedSources
from dtgrams.lake.sources import StoredSource
from dtgrams.progress import log

# Raise this when only Parquet and CSV files are read in a new way, so that lakes need not read their JSON dumps again.
TABULAR_REVISION = 1
_TABULAR_SUFFIXES = {suffix for suffix in TABLE_SUFFIXES if "json" not in suffix}


@dataclass(frozen=True)
class UnreadSource:
    """A file or corpus folder that has to be read.

    Attributes:
        name: The value that its rows will have in the `source` column of the lake's tables.
        content: The hash of its content.
        files: Every input of this run that has this content.
    """

    name: str
    content: str
    files: Sequence[SourceFile]

    @property
    def file(self) -> SourceFile:
        """The copy that is read."""
        return self.files[0]


@dataclass
class InputChanges:
    """What a lake knows of its inputs, updated in memory as a run goes on. The caller saves it.

    Attributes:
        stored: The sources that were read. A source that is left with no place is deleted when the list is saved.
        broken: By path, each file that could not be read: its `signature`, the `filters`, and the error `message`.
        filters: A hash of this run's settings for cleaning and filtering comments.
        failures: The error messages for the files of this run that cannot be used.
    """

    stored: list[StoredSource]
    broken: dict[str, dict[str, str]]
    filters: str
    failures: list[str] = field(default_factory=list)

    def find_unread(self, given: Sequence[SourceFile]) -> list[UnreadSource]:
        """Return the files that are new, have changed, or were read with other filters, and record moved files."""
        self.broken = {path: entry for path, entry in self.broken.items() if _exists(path)}
        files_by_content = self._group_by_content([*given, *self._outdated_files(given)])
        unread = []
        for content, files in files_by_content.items():
            known = self._sources_with_content(content)
            if known:
                self.record_places(known[0], files, replacing=known[1:])
            filters = self.filters_for(files[0].path)
            if not known or known[0].settings != filters:
                unread.append(UnreadSource(digest(content, filters), content, files))
        return unread

    def filters_for(self, path: str) -> str:
        """Return the hash of all that this file is read with: `filters` and, for Parquet or CSV, `TABULAR_REVISION`."""
        if suffix_of(path) in _TABULAR_SUFFIXES:
            return digest(self.filters, TABULAR_REVISION)
        return self.filters

    def add(self, unread: UnreadSource, written: int, dropped: dict[str, int]) -> StoredSource:
        """Record and return a source that has just been read. It replaces what was read from its paths before."""
        source = StoredSource(unread.name, unread.content, self.filters_for(unread.file.path), {}, written, dropped)
        self.record_places(source, unread.files, replacing=self._sources_with_content(unread.content))
        self.stored.append(source)
        return source

    def refuse(self, unread: UnreadSource, message: str, mark_broken: bool) -> None:
        """Record a failure for every copy of a file that could not be read.

        With `mark_broken`, later runs repeat the message and do not read the file until it or the filters change.
        """
        for file in unread.files:
            file_message = message.replace(unread.file.path, file.path)
            self.failures.append(file_message)
            if mark_broken:
                self.broken[file.path] = {"signature": file.signature, "filters": self.filters, "message": file_message}

    def record_places(
        self, source: StoredSource, files: Sequence[SourceFile], replacing: Sequence[StoredSource] = ()
    ) -> None:
        """Record that these files hold `source`, and so no longer hold any other source.

        The sources in `replacing` are duplicates of `source`, and hand all of their places over to it.
        """
        known_places: dict[str, str] = {}
        for holder in (*replacing, source):
            known_places |= holder.places
        new_places = {file.path: file.signature for file in files}
        if not replacing and new_places.items() <= known_places.items():
            return
        for other in self.stored:
            if other in replacing:
                other.places = {}
            elif other is not source and new_places.keys() & other.places.keys():
                other.places = _existing_places(other.places, excluding=new_places)
        source.places = _existing_places(known_places, excluding=new_places) | new_places

    def _sources_with_content(self, content: str) -> list[StoredSource]:
        return [source for source in self.stored if source.content == content]

    def _group_by_content(self, files: Sequence[SourceFile]) -> dict[str, list[SourceFile]]:
        """Group files by the hash of their content. A file that is broken or unreadable goes to `failures` instead.

        Hashing reads the file, so a stored hash is used while the file's path and signature are the same.
        """
        stored_hashes = {}
        for source in self.stored:
            for path, signature in source.places.items():
                stored_hashes[path, signature] = source.content
        # An older release stored no hash of a source's content. Such a source gets one when its file is seen again.
        unhashed = UnhashedSources(self.stored)
        files_by_content = defaultdict(list)
        for file in files:
            try:
                self._raise_if_still_broken(file)
                content = stored_hashes.get((file.path, file.signature))
                if content is None:
                    content = content_hash(file)
                    require_unchanged(file)
            except InputError as error:
                self.failures.append(str(error))
                continue
            files_by_content[content].append(file)
            unhashed.record_hash(file, content)
        return files_by_content

    def _raise_if_still_broken(self, file: SourceFile) -> None:
        """Repeat a broken file's error if neither the file nor the filters have changed, or else forget it."""
        entry = self.broken.get(file.path, {})
        if entry.get("signature") == file.signature and entry.get("filters") == self.filters:
            raise InputError(f"{entry['message']} (unchanged, so not read again)")
        self.broken.pop(file.path, None)

    def _outdated_files(self, given: Sequence[SourceFile]) -> list[SourceFile]:
        """Return the files that were read with other filters and are not among `given`. Warn if some are gone."""
        given_paths = {file.path for file in given}
        outdated = []
        gone_paths = []
        for source in self.stored:
            # There is no file to read again for a part of a table, or for texts that were kept when their files went
            # from a corpus folder (`former_folder`).
            if source.is_table_part or source.former_folder:
                continue
            if source.settings == self.filters_for(source.path) or given_paths & source.places.keys():
                continue
            try:
                path = min(_existing_places(source.places), default=source.path)
                outdated += [file for file in find_sources([path]) if file.path == path]
            except InputError:
                gone_paths.append(source.path)
        if gone_paths:
            others = f" (as are {len(gone_paths) - 1:,} more files)" if len(gone_paths) > 1 else ""
            log.warning(
                f"ingest: {gone_paths[0]} is gone{others} and cannot be read again, so its rows stay as they were "
                "cleaned and filtered before"
            )
        return outdated


def _existing_places(places: dict[str, str], excluding: Container[str] = ()) -> dict[str, str]:
    """Return the places whose paths still exist and are not in `excluding`."""
    return {path: signature for path, signature in places.items() if path not in excluding and _exists(path)}


def _exists(path: str) -> bool:
    filesystem, path_within = locate(path)
    return filesystem.exists(path_within)
