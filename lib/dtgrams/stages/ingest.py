"""Dumps and corpora to `comments`. Spark hands out paths, and each task streams its files."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import psutil
import pyarrow as pa
from pyspark.sql import DataFrame

from dtgrams.corpus.comments import Sieve, Tally
from dtgrams.corpus.files import Source, find_sources
from dtgrams.engine.ledger import Counts
from dtgrams.engine.progress import Progress, log, ticking
from dtgrams.engine.run import Outcome, Run
from dtgrams.engine.workers import batches_of
from dtgrams.errors import DtgramsError, InputError
from dtgrams.hashing import digest
from dtgrams.lake.folder import Folder
from dtgrams.lake.schemas import TABLES
from dtgrams.lake.tables import one_of

# Raise this when cleaning or filtering changes, so that lakes ingest again.
REVISION = 1
# A zstd window of 2 GiB, and a worker.
TASK_BYTES = 2.5 * 2**30
BYTES_PER_CORE_AND_ROUND = 2**30
FILES_PER_ROUND = 2_000
# A file's last row in staging says how its reading ended.
_STAGED = f"{TABLES['comments'].schema}, written long, dropped map<string,long>, error string"


def depends_on(run: Run) -> object:
    return _filters(run), [(source.path, source.signature) for source in run.sources]


def plan(run: Run) -> str | None:
    todo = _todo(run, _known(run))
    return (
        f"read {len(todo):,} files: {', '.join(source.path for source in todo[:5])}{', ...' * (len(todo) > 5)}"
        if todo
        else None
    )


def ingest(run: Run) -> Outcome:
    known = _known(run)
    todo, counts = _todo(run, known), Counts()
    progress, slots = Progress("ingest", len(todo), "files"), _slots(run) if todo else 1
    for sources in _rounds(todo, slots):
        # A fault may show only at a file's end, when its first rows are long since written.
        with run.lake.staging() as keep, ticking(lambda: f"ingest: {_rows_so_far(run.lake.folder):,} rows read"):
            done = _commit(run, sources, keep(_read(run, sources, slots)), known)
        known |= {row["path"]: row for row in done}
        counts = sum((Counts(row["written"], dict(row["dropped"])) for row in done), counts)
        progress.add(len(sources))
    if run.failures and not known:
        raise DtgramsError(run.failures.pop())
    return Outcome(counts, sum((Counts(row["written"], dict(row["dropped"])) for row in known.values()), Counts()))


def _filters(run: Run) -> str:
    return digest(REVISION, asdict(run.settings.ingest), run.settings.bots.exempt)


def _known(run: Run) -> dict[str, dict[str, Any]]:
    rows = run.lake.read("sources").toArrow().to_pylist() if run.lake.exists("sources") else []
    return {row["path"]: row for row in rows}


def _todo(run: Run, known: dict[str, dict[str, Any]]) -> list[Source]:
    """Files that are new or changed, and those that the lake read with other settings, named this time or not."""
    given, filters = {source.path: source for source in run.sources}, _filters(run)
    for path in sorted(known.keys() - given.keys()):
        if known[path]["settings"] != filters:
            try:
                given |= {source.path: source for source in find_sources([path]) if source.path == path}
            except InputError:
                log.warning(f"ingest: {path} is gone, so its rows stay as earlier settings made them")
    current = {(path, row["signature"]) for path, row in known.items() if row["settings"] == filters}
    return [source for source in given.values() if (source.path, source.signature) not in current]


def _slots(run: Run) -> int:
    """A laptop may have more cores than memory for zstd windows."""
    return (
        max(1, min(run.cores, int(psutil.virtual_memory().available / TASK_BYTES))) if run.on_one_machine else run.cores
    )


def _rounds(sources: list[Source], slots: int) -> Iterator[list[Source]]:
    """Largest first, so that the files of a round take about as long as each other."""
    batch: list[Source] = []
    size = 0
    for source in sorted(sources, key=lambda source: -source.size):
        batch.append(source)
        size += source.size
        if len(batch) % slots == 0 and (size >= slots * BYTES_PER_CORE_AND_ROUND or len(batch) >= FILES_PER_ROUND):
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read(run: Run, sources: list[Source], slots: int) -> DataFrame:
    tasks: list[list[Source]] = [[] for _ in sources[:slots]]
    for source in sources:
        min(tasks, key=lambda task: sum(each.size + 1 for each in task)).append(source)
    folder, names = run.lake.folder, run.lake.folder.names()
    sieve = Sieve(run.settings.ingest, frozenset(run.settings.bots.exempt), names.is_erased if names.erased else None)
    read = partial(_read_task, tasks=tasks, sieve=sieve, schema=run.lake.arrow_schema(_STAGED), lake=folder.url)
    return run.spark.range(len(tasks), numPartitions=len(tasks)).mapInArrow(read, _STAGED)


def _commit(run: Run, sources: list[Source], staged: DataFrame, known: dict[str, dict]) -> list[dict[str, Any]]:
    """Gives the new rows of `sources`: those of the files that were read to their end without a fault."""
    by_name = {digest(source.path): source for source in sources}
    ends = staged.where("key IS NULL").select("source", "written", "dropped", "error").collect()
    run.failures += sorted(end.error for end in ends if end.error)
    done = [
        vars(by_name[end.source])
        | {"source": end.source, "settings": _filters(run)}
        | Counts(end.written, end.dropped).as_json()
        for end in ends
        if not end.error
    ]
    if done:
        lake, schema = run.lake, TABLES["sources"].schema
        # Should the run die between the commits below, these files must count as unread under any settings.
        if again := [known[row["path"]] | {"settings": ""} for row in done if row["path"] in known]:
            lake.replace("sources", lake.frame(again, schema), one_of("source", (row["source"] for row in again)))
        these = one_of("source", (row["source"] for row in done))
        lake.replace("comments", staged.where("key IS NOT NULL").where(these), these)
        lake.replace("sources", lake.frame(done, schema).coalesce(1), these)
    return done


def _rows_so_far(folder: Folder) -> int:
    return sum(
        folder.read_json(f"staging/progress/{name}", 0)
        for name in folder.entries("staging/progress")
        if name.isdecimal()
    )


def _read_task(
    batches: Iterable[pa.RecordBatch], tasks: Sequence[Sequence[Source]], sieve: Sieve, schema: pa.Schema, lake: str
) -> Iterator[pa.RecordBatch]:
    for number in (number for batch in batches for number in batch["id"].to_pylist()):
        tallies = [Tally() for _ in tasks[number]]
        rows = (
            row for source, tally in zip(tasks[number], tallies, strict=True) for row in _rows(source, sieve, tally)
        )
        reported = time.monotonic()
        for batch in batches_of(rows, schema):
            yield batch
            if time.monotonic() - reported > 30:
                Folder(lake).write_json(f"staging/progress/{number}", sum(tally.read for tally in tallies))
                reported = time.monotonic()


def _rows(source: Source, sieve: Sieve, tally: Tally) -> Iterator[dict[str, Any]]:
    name = digest(source.path)
    try:
        for comment in sieve.read(source, tally):
            yield comment._asdict() | {"source": name, "key": digest(comment.author, comment.language, comment.text)}
        yield {"source": name, "written": tally.written, "dropped": dict(tally.dropped)}
    except DtgramsError as error:
        yield {"source": name, "error": str(error)}
