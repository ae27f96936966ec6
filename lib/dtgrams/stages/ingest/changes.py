"""Which input files are new to a lake, which have only moved, and which are known to be broken."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from posixpath import basename

from dtgrams.corpus.files.formats import suffix_of
from dtgrams.corpus.files.locations import locate
from dtgrams.corpus.files.opening import SourceFile, content_hash, find_sources, require_unchanged
from dtgrams.engine.progress import log
from dtgrams.errors import InputError
from dtgrams.hashing import digest
from dtgrams.lake.sources import StoredSource

# Raise this when only Parquet and CSV files are read in a new way, so that lakes need not read their dumps again.
TABULAR_REVISION = 1
_TABULAR = (".parquet", ".csv", ".tsv", ".tab")


@dataclass(frozen=True)
class Unread:
    """Content that has to be read, with every given file that holds it. `name` will be its `source` in the tables."""

    name: str
    content: str
    files: Sequence[SourceFile]

    @property
    def file(self) -> SourceFile:
        return self.files[0]


@dataclass
class InputChanges:
    """What a lake knows of its input.

    Attributes:
        stored: The sources that were read. One that loses its last place is to be deleted.
        broken: For each path that was refused, its signature, the filters, and the message.
        filters: A hash of today's ingest settings.
        failures: The messages for files of this run that cannot be used.
    """

    stored: list[StoredSource]
    broken: dict[str, dict[str, str]]
    filters: str
    failures: list[str] = field(default_factory=list)

    def find_unread(self, given: Sequence[SourceFile]) -> list[Unread]:
        """Note the files that have moved, and give those that are new, changed or were read with other filters."""
        self.broken = {path: entry for path, entry in self.broken.items() if _exists(path)}
        unread = []
        for content, files in self._by_content([*given, *self._outdated(given)]).items():
            same = [each for each in self.stored if each.content == content]
            if same:
                self.place(same[0], files, replacing=same[1:])
            filters = self.filters_for(files[0].path)
            if not same or same[0].settings != filters:
                unread.append(Unread(digest(content, filters), content, files))
        return unread

    def filters_for(self, path: str) -> str:
        """`filters`, with the revision of the reader of this kind of file."""
        return digest(self.filters, TABULAR_REVISION) if suffix_of(path) in _TABULAR else self.filters

    def add(self, unread: Unread, written: int, dropped: dict[str, int]) -> StoredSource:
        """A source that was read takes the place of what its files held before."""
        new = StoredSource(unread.name, unread.content, self.filters_for(unread.file.path), {}, written, dropped)
        self.place(new, unread.files, replacing=[each for each in self.stored if each.content == new.content])
        self.stored.append(new)
        return new

    def refuse(self, unread: Unread, message: str, for_good: bool) -> None:
        for file in unread.files:
            self.failures.append(own := message.replace(unread.file.path, file.path))
            if for_good:
                self.broken[file.path] = {"signature": file.signature, "filters": self.filters, "message": own}

    def place(self, source: StoredSource, files: Sequence[SourceFile], replacing: Sequence[StoredSource] = ()) -> None:
        """Record that these files, and the places of the sources that it replaces, hold this source."""
        places = {path: signature for each in (*replacing, source) for path, signature in each.places.items()}
        given = {file.path: file.signature for file in files}
        if not replacing and given.items() <= places.items():
            return
        for other in self.stored:
            if other in replacing:
                other.places = {}
            elif other is not source and given.keys() & other.places.keys():
                other.places = _still_there(other.places, but=given)
        source.places = _still_there(places, but=given) | given

    def _by_content(self, files: Sequence[SourceFile]) -> dict[str, list[SourceFile]]:
        """A file is hashed only if its path or signature is new."""
        hashed = {place: each.content for each in self.stored for place in each.places.items()}
        unhashed = defaultdict(list)
        for each in (each for each in self.stored if each.content is None):
            # Moving a file keeps its name and signature.
            unhashed[basename(each.path), each.places[each.path]].append(each)
        found = defaultdict(list)
        for file in files:
            try:
                self._check_unbroken(file)
                content = hashed.get((file.path, file.signature))
                if content is None:
                    content = content_hash(file)
                    require_unchanged(file)
            except InputError as error:
                self.failures.append(str(error))
                continue
            found[content].append(file)
            for each in unhashed.pop((basename(file.path), file.signature), []):
                each.content = content
        return found

    def _check_unbroken(self, file: SourceFile) -> None:
        entry = self.broken.get(file.path, {})
        if (entry.get("signature"), entry.get("filters")) == (file.signature, self.filters):
            raise InputError(f"{entry['message']} (unchanged, so not read again)")
        self.broken.pop(file.path, None)

    def _outdated(self, given: Sequence[SourceFile]) -> list[SourceFile]:
        """The files that were read with other filters and are not named this time."""
        paths, found, gone = {file.path for file in given}, [], []
        for each in self.stored:
            if each.is_table_part or each.former_folder:
                continue
            if each.settings == self.filters_for(each.path) or paths & each.places.keys():
                continue
            try:
                path = min(_still_there(each.places), default=each.path)
                found += [file for file in find_sources([path]) if file.path == path]
            except InputError:
                gone.append(each.path)
        if gone:
            others = f" (as are {len(gone) - 1:,} more files)" * (len(gone) > 1)
            log.warning(
                f"ingest: {gone[0]} is gone{others}, so its rows stay as earlier settings and cleaning made them"
            )
        return found


def _still_there(places: dict[str, str], but: Container[str] = ()) -> dict[str, str]:
    return {path: signature for path, signature in places.items() if path not in but and _exists(path)}


def _exists(path: str) -> bool:
    fs, inner = locate(path)
    return fs.exists(inner)
