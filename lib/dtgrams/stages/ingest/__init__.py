"""The ingest stage: read Reddit dumps, corpus folders and tables into the lake's `comments` table.

The lake is the set of Delta tables that the pipeline keeps. A source is one input as the lake records it: a file, a
corpus folder or a part of a table. The stage also writes `tallies`, the lengths of each author's comments in each
source, from which the select stage finds the authors who have written enough, without reading any text.
"""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import asdict

from pyspark.sql import functions as F

from dtgrams.corpus.tables.parquet import lacks_deletion_marks
from dtgrams.engine.ledger import StageCounts
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Custom, Outcome, Stage
from dtgrams.errors import DtgramsError
from dtgrams.hashing import digest
from dtgrams.lake.delta.sql import is_one_of
from dtgrams.lake.files.folder import INCOMING
from dtgrams.lake.migrations.stage_ingest import add_missing_tallies, unhashed_duplicates, without_delta_log_files
from dtgrams.lake.sources import StoredSource, load_sources, mark_unsettled, save_sources, settle
from dtgrams.lake.store import Store
from dtgrams.lake.traces import redact_name
from dtgrams.progress import Progress, log, logging_every_minute
from dtgrams.stages.ingest import gone_files, reading, tables
from dtgrams.stages.ingest.changes import InputChanges, UnreadSource
from dtgrams.stages.ingest.planning import plan_rounds
from dtgrams.stages.ingest.reading import ReadResult
from dtgrams.stages.ingest.storing import append_comments, make_tallies

# Raise this when cleaning or filtering changes, so that lakes ingest again.
REVISION = 5
_MAX_PATHS_SHOWN = 5


def ingest(run: Run) -> Outcome:
    """Read the inputs that are new, have changed, or were last read with other settings.

    An input that cannot be used stops no other input. Its message is added to `run.failures`.
    """
    store = run.store
    inputs = _load_inputs(run)
    # Clear up after a killed ingest or `remove`: delete the rows of sources that the `sources` table does not list, and
    # the record of what was being removed.
    settle(store, inputs.stored)
    store.update_state(removing=[])

    added = tables.ingest_tables(run, inputs)
    added += _ingest_files(run, inputs)

    run.failures += sorted(inputs.failures)
    if run.failures and not store.exists("sources"):
        # The later stages would have nothing to work on. The runner prints the other failures before this one.
        raise DtgramsError(run.failures.pop())
    return Outcome(total_counts(added), total_counts(inputs.stored))


def total_counts(sources: Iterable[StoredSource]) -> StageCounts:
    """Add up the sources' numbers of written and dropped rows."""
    return sum((StageCounts(source.written, source.dropped) for source in sources), StageCounts())


def recount_after_erasure(store: Store, author: str) -> int:
    """Count the comments that `dtgrams forget` has erased as dropped in each source, and return how many they are.

    Call this once the author's rows are deleted. The counts are then those that reading the sources again would give.
    """
    sources = load_sources(store)
    comments_by_source = store.read("tallies").groupBy("source").agg(F.sum(F.size("lengths")))
    remaining: dict[str, int] = dict(comments_by_source.collect())
    total_erased = 0
    for source in sources:
        erased = source.written - remaining.get(source.source, 0)
        if not erased:
            continue
        source.written -= erased
        source.dropped["erased"] = source.dropped.get("erased", 0) + erased
        total_erased += erased
        if not source.written and not source.is_table_part:
            # A file with only one author's comments is often named after that author. `places` has its paths.
            source.places = {redact_name(path, author): signature for path, signature in source.places.items()}
    if total_erased:
        save_sources(store, sources)
    return total_erased


def _load_inputs(run: Run) -> InputChanges:
    """Return what the lake knows of its inputs, with the hash of this run's filter settings."""
    filters = digest(REVISION, asdict(run.settings.ingest), run.settings.bots.exempt)
    # These are the files that earlier runs could not read. An older release took Delta's log files for input too.
    broken = without_delta_log_files(run.store.folder.state().broken)
    return InputChanges(load_sources(run.store), broken, filters)


def _ingest_files(run: Run, inputs: InputChanges) -> list[StoredSource]:
    """Read the unread files and corpus folders, and return the new sources.

    The files are read in rounds. Each round is written to the lake's temporary `incoming` folder, and then committed.
    """
    store = run.store
    sources_before = deepcopy([vars(source) for source in inputs.stored])
    unread = inputs.find_unread(run.sources)
    if [vars(source) for source in inputs.stored] != sources_before:
        # `find_unread` has noticed that files were moved or copied.
        inputs.stored = save_sources(store, inputs.stored)
    _warn_of_missing_deletion_marks(unread)

    added = []
    progress = Progress("ingest", len(unread), "files")
    for this_round in plan_rounds(run, unread):
        with logging_every_minute(
            lambda: f"ingest: {reading.rows_read_so_far(store.folder):,} rows of large files read"
        ):
            # A fault may show only at the end of a file, so nothing is committed until the whole round is read.
            results = reading.read_round(run, this_round)
            added += _commit(run, inputs, this_round.files, results)
        reading.discard_incoming(store.folder, this_round.files)
        store.update_state(broken=inputs.broken)
        progress.add(len(this_round.files))
    store.folder.remove(INCOMING)
    store.update_state(broken=inputs.broken)
    return added


def _warn_of_missing_deletion_marks(unread: Sequence[UnreadSource]) -> None:
    """Warn about the first Parquet dump, if any, that does not say which of its comments were deleted later."""
    for source in unread:
        if lacks_deletion_marks(source.file.path):
            log.warning(
                f"ingest: {source.file.path} has Reddit comments but no `_meta` column, so comments that their authors "
                "deleted after they were collected cannot be left out"
            )
            return


def _commit(
    run: Run, inputs: InputChanges, files: Sequence[UnreadSource], results: Sequence[ReadResult]
) -> list[StoredSource]:
    """Store the comments of the files that were read without a fault, and return their sources.

    The other files are recorded in `inputs` as failures.
    """
    store = run.store
    unread_by_name = {unread.name: unread for unread in files}
    # A corpus folder that has changed replaces the sources that it was read into before. They are found by its path, so
    # this must come before `inputs.add`, which takes that path away from them.
    earlier_by_name = {unread.name: gone_files.earlier_sources(inputs.stored, unread) for unread in files}
    added = []
    for result in results:
        unread = unread_by_name[result.source]
        if result.error:
            inputs.refuse(unread, result.error, mark_broken=not result.is_transient)
        else:
            added.append(inputs.add(unread, result.written, result.dropped))
        if result.shortened:
            log.warning(
                f"{unread.file.path}: more than half of {result.shortened:,} of its texts is left out, as quotations, "
                "notes, labels or other words that are not the author's"
            )
    if not added:
        return []

    successes = [result for result in results if not result.error]
    comments = reading.incoming_comments(store, successes)
    for source in added:
        # An older release stored no hash of a file's content, so the lake may already have a copy of this file.
        duplicates = unhashed_duplicates(store, inputs.stored, source, comments)
        inputs.record_places(source, unread_by_name[source.source].files, replacing=duplicates)

    names = [source.source for source in added]
    # If the run dies before `save_sources`, the next run deletes the rows of these sources.
    mark_unsettled(store, names)
    append_comments(run, comments, sum(result.chars for result in successes), len(successes))
    for name in names:
        if earlier_by_name[name]:
            folder = unread_by_name[name].file.path
            new_comments = comments.where(is_one_of("source", [name]))
            # The texts of files that have gone from the folder stay in the lake, as sources of their own.
            inputs.stored += gone_files.keep_texts(run, folder, earlier_by_name[name], new_comments)
    inputs.stored = save_sources(store, inputs.stored)
    return added


def _describe_pending_work(run: Run) -> str | None:
    """Say, for a dry run, which files and tables would be read. Return None if there are none."""
    inputs = _load_inputs(run)
    # Tables come first, as in a real run, because `find_unread` changes `inputs`.
    table_names = tables.changed_tables(run, inputs)
    paths = [unread.file.path for unread in inputs.find_unread(run.sources)]
    actions = []
    if paths:
        shown = paths[:_MAX_PATHS_SHOWN]
        if len(paths) > _MAX_PATHS_SHOWN:
            shown.append("...")
        actions.append(f"read {len(paths):,} files: {', '.join(shown)}")
    if table_names:
        actions.append(f"read what has changed in {', '.join(table_names)}")
    return " and ".join(actions) if actions else None


def _stamp(run: Run) -> list[object]:
    """Return the state of this run's inputs. The stage runs again when that state changes."""
    # A signature is a hash of a file's size and modification time.
    file_signatures = [(source.path, source.signature) for source in run.sources]
    return [REVISION, file_signatures, run.once(tables.table_versions)]


STAGE = Stage(
    "ingest",
    settings=("ingest", "bots.exempt"),
    reads=(),
    writes=("sources", "comments", "tallies", "input_rows"),
    work=Custom(ingest, _describe_pending_work),
    stamp=_stamp,
    migrate=lambda run: add_missing_tallies(run.store, make_tallies),
)
