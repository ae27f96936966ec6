"""Dumps, corpora and tables to `comments`, with `tallies` of what each author wrote in each source."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import asdict

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.corpus.tables.rows import lacks_deletion_marks
from dtgrams.engine.ledger import Counts
from dtgrams.engine.progress import Progress, log, ticking
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Custom, Outcome, Stage
from dtgrams.errors import DtgramsError
from dtgrams.hashing import digest
from dtgrams.lake.files.folder import INCOMING
from dtgrams.lake.sources import StoredSource, load_sources, mark_in_doubt, save_sources, settle
from dtgrams.lake.store import Store, is_one_of
from dtgrams.lake.traces import without_name
from dtgrams.stages.ingest import gone_files, reading, tables
from dtgrams.stages.ingest.changes import InputChanges, Unread
from dtgrams.stages.ingest.planning import rounds
from dtgrams.stages.ingest.reading import Ending
from dtgrams.stages.ingest.storing import append_comments, tallies

# Raise this when cleaning or filtering changes, so that lakes ingest again.
REVISION = 4
_MOST_CHANGED = 0.1


def ingest(run: Run) -> Outcome:
    store, inputs, added = run.store, _inputs(run), []
    settle(store, inputs.stored)
    store.update_state(removing=[])
    if run.tables or any(source.is_table_part for source in inputs.stored):
        added = tables.ingest_tables(run, inputs.filters)
        inputs = _inputs(run)
    before = deepcopy(list(map(vars, inputs.stored)))
    unread = inputs.find_unread(run.sources)
    if list(map(vars, inputs.stored)) != before:
        inputs.stored = save_sources(store, inputs.stored)
    if without := next((new.file.path for new in unread if lacks_deletion_marks(new.file.path)), None):
        log.warning(
            f"ingest: {without} has Reddit comments but no `_meta` column, so those that their authors deleted after "
            "they were collected cannot be left out"
        )
    progress = Progress("ingest", len(unread), "files")
    for planned in rounds(run, unread):
        # A fault may show only at a file's end, when its first rows are long since written.
        with ticking(lambda: f"ingest: {reading.rows_so_far(store.folder):,} rows of large files read"):
            added += _commit(run, inputs, planned.files, reading.read(run, planned))
        reading.discard(store.folder, planned.files)
        store.update_state(broken=inputs.broken)
        progress.add(len(planned.files))
    store.folder.remove(INCOMING)
    store.update_state(broken=inputs.broken)
    run.failures += sorted(inputs.failures)
    if run.failures and not store.exists("sources"):
        raise DtgramsError(run.failures.pop())
    return Outcome(total(added), total(inputs.stored))


def total(sources: Iterable[StoredSource]) -> Counts:
    return sum((Counts(each.written, each.dropped) for each in sources), Counts())


def count_erased(store: Store, author: str) -> int:
    """After an erasure, count each source's rows as ingest would now. Gives the number that have gone."""
    sources, erased = load_sources(store), 0
    left: dict[str, int] = dict(store.read("tallies").groupBy("source").agg(F.sum(F.size("lengths"))).collect())
    for source in sources:
        if gone := source.written - left.get(source.source, 0):
            source.written -= gone
            source.dropped["erased"] = source.dropped.get("erased", 0) + gone
            erased += gone
            if not source.written and not source.is_table_part:
                # A file with one author's comments is often named after them.
                source.places = {without_name(path, author): signature for path, signature in source.places.items()}
    if erased:
        save_sources(store, sources)
    return erased


def _inputs(run: Run) -> InputChanges:
    filters = digest(REVISION, asdict(run.settings.ingest), run.settings.bots.exempt)
    # An earlier release took the files of a Delta table's log for broken dumps.
    broken = {path: entry for path, entry in run.store.folder.state().broken.items() if "/_delta_log/" not in path}
    return InputChanges(load_sources(run.store), broken, filters)


def _plan(run: Run) -> str | None:
    inputs, actions = _inputs(run), []
    if paths := [each.file.path for each in inputs.find_unread(run.sources)]:
        actions.append(f"read {len(paths):,} files: {', '.join(paths[:5])}{', ...' * (len(paths) > 5)}")
    if names := tables.changed_tables(run, inputs.filters):
        actions.append(f"read what has changed in {', '.join(names)}")
    return " and ".join(actions) or None


def _commit(run: Run, inputs: InputChanges, files: Sequence[Unread], endings: Sequence[Ending]) -> list[StoredSource]:
    """Store the files that were read to their end without a fault."""
    store, by_name, added = run.store, {each.name: each for each in files}, []
    earlier = {unread.name: gone_files.earlier_sources(inputs.stored, unread) for unread in files}
    for end in endings:
        if end.error:
            inputs.refuse(by_name[end.source], end.error, for_good=not end.may_pass)
        else:
            added.append(inputs.add(by_name[end.source], end.written, end.dropped))
    if added:
        names = [each.source for each in added]
        whole = [end for end in endings if not end.error]
        comments = reading.comments_of(store, whole)
        for new in added:
            inputs.place(new, by_name[new.source].files, replacing=_same_rows(store, inputs, new, comments))
        mark_in_doubt(store, names)
        append_comments(run, comments, sum(end.chars for end in whole), len(whole))
        for name in (name for name in names if earlier[name]):
            new_rows = comments.where(is_one_of("source", [name]))
            inputs.stored += gone_files.keep_texts(run, by_name[name].file.path, earlier[name], new_rows)
        inputs.stored = save_sources(store, inputs.stored)
    return added


def _same_rows(store: Store, inputs: InputChanges, new: StoredSource, comments: DataFrame) -> list[StoredSource]:
    """Lake format 1 kept no hash of a file, so a copy of one of its sources is known by the rows that it gives.

    They were cleaned in another way, so only the first letters of each are compared, and a few may have gone.
    """

    def marks(rows: DataFrame, source: StoredSource) -> DataFrame:
        letters = F.substring(F.regexp_replace(F.substring("text", 1, 200), r"\P{L}", ""), 1, 40)
        return rows.where(is_one_of("source", [source.source])).select(F.xxhash64("id", "created", letters))

    def is_same(old: StoredSource) -> bool:
        lacking = marks(store.read("comments"), old).exceptAll(marks(comments, new)).count()
        return lacking <= _MOST_CHANGED * old.written

    unhashed = (each for each in inputs.stored if each.content is None and each.places and each.written)
    return [each for each in unhashed if each.read == new.read and is_same(each)]


def _migrate(run: Run) -> None:
    store = run.store
    if store.exists("comments") and not store.exists("tallies"):
        # A run of format 1 that was killed may have left comments of a source that it never listed.
        mark_in_doubt(store, (row.source for row in store.read("comments").select("source").distinct().collect()))
        store.append("tallies", tallies(store.read("comments")))
    settle(store, load_sources(store))


STAGE = Stage(
    "ingest",
    settings=("ingest", "bots.exempt"),
    reads=(),
    writes=("sources", "comments", "tallies", "input_rows"),
    work=Custom(ingest, _plan),
    stamp=lambda run: [
        REVISION,
        [(source.path, source.signature) for source in run.sources],
        run.once(tables.versions),
    ],
    migrate=_migrate,
)
