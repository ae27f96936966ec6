"""Keep the lake in step with input tables (Delta tables, catalog tables and DataFrames) as they gain and lose rows.

The lake (the pipeline's set of Delta tables and files) stores an input table in parts, and each part is one of the
lake's sources, like an input file. New rows become a new part. A part that has lost a row is deleted, and its other
rows are read again as new. So the later stages see a changed table just as they see a changed file.

Below, `filters` is a hash of the settings for cleaning and filtering comments, and a part's `settings` is the hash that
it was read with. A part's `path` is its table's name. The column `row` is a hash of a whole input row. `keep` computes
a DataFrame once, into temporary files.
"""

from collections import Counter
from dataclasses import replace
from uuid import uuid4

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.corpus.files.inputs import DATAFRAME_PREFIX, TableInput
from dtgrams.corpus.reddit.row_counts import RowCounts, check_counts
from dtgrams.engine.run import Run
from dtgrams.engine.workers import errors_from_workers
from dtgrams.errors import InputError
from dtgrams.lake.input_comments import clean_and_filter
from dtgrams.lake.input_tables import OpenTable, open_table
from dtgrams.lake.migrations.stage_ingest import loose_file_sources
from dtgrams.lake.sources import StoredSource, load_sources, mark_unsettled, save_sources
from dtgrams.lake.store import Materialiser, Store
from dtgrams.progress import log, logging_every_minute
from dtgrams.stages.ingest.changes import InputChanges
from dtgrams.stages.ingest.reading import comment_reader
from dtgrams.stages.ingest.storing import append_comments
from dtgrams.stages.ingest.table_parts import TableState, parts_named, split_into_parts, stored_hashes, with_hashes

# A DataFrame that was given without a name is stored under this prefix and a random suffix.
_UNNAMED_PREFIX = f"{DATAFRAME_PREFIX}#"


def ingest_tables(run: Run, inputs: InputChanges) -> list[StoredSource]:
    """Bring the lake and `inputs.stored` up to date with the input tables, and return the parts that were added.

    A table that cannot be used keeps its earlier rows, and its error is added to `run.failures`.
    """
    added: list[StoredSource] = []
    # A table that was renamed, or has no name, takes over the stored parts that it matches. Parts that are stored under
    # one of these names are not free to be taken over.
    claimed_names = {table.name for table in run.tables}
    for given in _tables_to_read(run, inputs):
        try:
            with (
                run.store.staging() as keep,
                errors_from_workers(),
                logging_every_minute(lambda: "ingest: still reading a table"),
            ):
                table = _open(run, given, inputs.stored)
                added += _ingest_table(run, table, inputs, claimed_names, keep)
        except InputError as error:
            run.failures.append(str(error))
    return added


def changed_tables(run: Run, inputs: InputChanges) -> list[str]:
    """Return the names of the tables whose rows `ingest_tables` would compare with the lake."""
    names = []
    for given in _tables_to_read(run, inputs):
        table = _open(run, given, inputs.stored)
        if not _is_unchanged(table, parts_named(inputs.stored, given.name), inputs.filters):
            names.append(table.label)
    return names


def table_versions(run: Run) -> list[object]:
    """Return a value for each of the run's tables that differs from last time if the table may have changed.

    A table that has no Delta version, or cannot be opened, gets a random value, so that the stage always runs.
    """
    # Loading the sources costs a Spark job, and they are needed only for the column names that were not given.
    needs_stored_columns = any(not given.columns for given in run.tables)
    stored = load_sources(run.store) if needs_stored_columns else []
    versions: list[object] = []
    for given in run.tables:
        try:
            state = TableState.of_table(_open(run, given, stored))
        except InputError:
            state = None
        if state is None or state.version is None:
            versions.append(uuid4().hex)
        else:
            versions.append([given.name, vars(state)])
    return versions


def _tables_to_read(run: Run, inputs: InputChanges) -> list[TableInput]:
    """Return the tables that were given, and the earlier tables that were read with other filter settings."""
    outdated = {part.path: part for part in inputs.stored if part.is_table_part and part.settings != inputs.filters}
    tables = list(run.tables)
    for name in sorted(outdated.keys() - {table.name for table in run.tables}):
        state = TableState.of_part(outdated[name])
        if state.kind == "dataframe":
            log.warning(f"ingest: {name} was filtered with earlier settings; give it again to apply the new ones")
            continue
        table = TableInput("delta" if state.kind == "delta" else "catalog", name, state.columns)
        try:
            open_table(run.spark, table)
            tables.append(table)
        except InputError:
            log.warning(
                f"ingest: {name} is gone and cannot be read again, so its rows stay as they were cleaned and filtered "
                "before"
            )
    return tables


def _open(run: Run, given: TableInput, stored: list[StoredSource]) -> OpenTable:
    """Open a table. If no column names are given, use those that the table was last read with."""
    parts = parts_named(stored, given.name)
    if parts and not given.columns:
        given = replace(given, columns=TableState.of_part(parts[0]).columns)
    return open_table(run.spark, given)


def _is_unchanged(table: OpenTable, parts: list[StoredSource], filters: str) -> bool:
    """Return whether the parts were read from this very version of a Delta table, and with these filters."""
    if not parts or table.version is None:
        return False
    state = TableState.of_table(table)
    return all(part.settings == filters and TableState.of_part(part) == state for part in parts)


def _ingest_table(
    run: Run, table: OpenTable, inputs: InputChanges, claimed_names: set[str], keep: Materialiser
) -> list[StoredSource]:
    """Bring the lake up to date with one table, add its name to `claimed_names`, and return the new parts."""
    store = run.store
    name, old_parts = _name_and_old_parts(store, table, inputs.stored, claimed_names)
    claimed_names.add(name)
    if _is_unchanged(table, parts_named(old_parts, name), inputs.filters):
        return []
    kept_parts, new_rows = _compare_with_lake(run, table, name, old_parts, inputs.filters, keep)
    new_parts, new_rows = split_into_parts(new_rows, inputs.filters)
    _check_row_counts(table, [*kept_parts, *new_parts], is_new_table=not old_parts)
    if new_parts:
        # If the run dies before the parts are listed in `sources`, the next run deletes their rows.
        mark_unsettled(store, (part.source for part in new_parts))
        store.append("input_rows", new_rows.select("source", "row"))
        comments = new_rows.where("reason IS NULL")
        total_chars = comments.select(F.sum("length")).collect()[0][0] or 0
        append_comments(run, comments, total_chars, len(new_parts))

    # A part's `places` map its table's name to the table's state. `save_sources` deletes a source that has none.
    places: dict[StoredSource, dict[str, str]] = {}
    # An older release read a Delta table's folder file by file. The table replaces those loose files.
    for source in [*old_parts, *loose_file_sources(inputs.stored, name)]:
        places[source] = {}
    for part in [*kept_parts, *new_parts]:
        places[part] = {name: TableState.of_table(table).as_signature()}
    if any(source.places != new_places for source, new_places in places.items()):
        sources = [replace(source, places=places.get(source, source.places)) for source in [*inputs.stored, *new_parts]]
        # The order is that of `load_sources`.
        inputs.stored = sorted(save_sources(store, sources), key=lambda source: source.path)
    return new_parts


def _name_and_old_parts(
    store: Store, table: OpenTable, stored: list[StoredSource], claimed_names: set[str]
) -> tuple[str, list[StoredSource]]:
    """Return the name to store the table under, and the parts that the lake has of it under any name."""
    unclaimed = [part for part in stored if part.is_table_part and part.path not in claimed_names]
    name = table.table_input.name
    if name:
        parts = parts_named(stored, name)
        if table.delta_id:
            # The table may have been moved or renamed, or be given by its path this time and not by its name.
            parts += [part for part in unclaimed if TableState.of_part(part).delta_id == table.delta_id]
        return name, parts
    unnamed_parts = [part for part in unclaimed if part.path.startswith(_UNNAMED_PREFIX)]
    earlier_name = _match_by_shared_rows(store, table, unnamed_parts) if unnamed_parts else None
    if earlier_name:
        return earlier_name, parts_named(stored, earlier_name)
    return _UNNAMED_PREFIX + uuid4().hex[:8], []


def _match_by_shared_rows(store: Store, table: OpenTable, unnamed_parts: list[StoredSource]) -> str | None:
    """Return the stored name of the unnamed DataFrame that `table` is a later state of, or None.

    Two DataFrames are taken for states of one table if more than half of the smaller one's rows are in both.
    """
    hashes = with_hashes(store, table.rows).select("row").distinct()
    matches = stored_hashes(store, unnamed_parts).join(hashes, "row", "left_semi").groupBy("source").count()
    shared_by_part = {row.source: row["count"] for row in matches.collect()}
    rows_by_name: Counter[str] = Counter()
    shared_by_name: Counter[str] = Counter()
    for part in unnamed_parts:
        rows_by_name[part.path] += part.read
        shared_by_name[part.path] += shared_by_part.get(part.source, 0)
    [(best_name, shared)] = shared_by_name.most_common(1)
    if not shared:
        return None
    rows_of_smaller = min(rows_by_name[best_name], hashes.count())
    return best_name if shared > rows_of_smaller / 2 else None


def _compare_with_lake(
    run: Run, table: OpenTable, name: str, old_parts: list[StoredSource], filters: str, keep: Materialiser
) -> tuple[list[StoredSource], DataFrame]:
    """Return the old parts that are still valid, and the table's rows that are in none of those parts.

    The rows are cleaned and filtered, and have a `reason` if they are to be dropped. Equal rows count once.
    """
    store = run.store
    reader = comment_reader(run)
    kept_parts = [part for part in old_parts if part.settings == filters]

    appended = _appended_rows(table, name, old_parts) if kept_parts == old_parts else None
    if appended is not None:
        try:
            cleaned = keep(clean_and_filter(with_hashes(store, appended), reader, table.label))
            # Finding the repeated rows first spares Spark a shuffle of all the stored hashes.
            repeated = stored_hashes(store, kept_parts).join(cleaned.select("row"), "row", "left_semi")
            return kept_parts, keep(cleaned.join(repeated, "row", "left_anti").dropDuplicates(["row"]))
        except PySparkException:
            # A VACUUM may have removed the files that the appended rows were first written to.
            log.info(f"ingest: could not read just the new rows of {name}, so all of it is compared with the lake")

    rows = with_hashes(store, table.rows)
    if kept_parts:
        kept_parts = _parts_that_lost_no_row(store, kept_parts, rows, name)
    if kept_parts:
        rows = rows.join(stored_hashes(store, kept_parts), "row", "left_anti")
    return kept_parts, keep(clean_and_filter(rows, reader, table.label).dropDuplicates(["row"]))


def _appended_rows(table: OpenTable, name: str, old_parts: list[StoredSource]) -> DataFrame | None:
    """Return the new rows of a Delta table that has only been appended to since it was read, or else None."""
    if not old_parts or any(part.path != name for part in old_parts):
        return None
    old_state = TableState.of_part(old_parts[0])
    differs_only_in_version = replace(old_state, version=table.version) == TableState.of_table(table)
    if old_state.version is None or not differs_only_in_version:
        return None
    return table.appended_since(old_state.version)


def _parts_that_lost_no_row(store: Store, parts: list[StoredSource], rows: DataFrame, name: str) -> list[StoredSource]:
    """Return the parts whose rows are all still among `rows`, the hashed rows of the table `name`."""
    lost = stored_hashes(store, parts).join(rows.select("row"), "row", "left_anti").groupBy("source").count()
    lost_by_part = {row.source: row["count"] for row in lost.collect()}
    if lost_by_part:
        log.info(f"ingest: {sum(lost_by_part.values()):,} rows of {name} were deleted or changed, and leave the lake")
    return [part for part in parts if part.source not in lost_by_part]


def _check_row_counts(table: OpenTable, parts: list[StoredSource], is_new_table: bool) -> None:
    """Raise `InputError` if too many of the table's rows are bad, or if a new table is empty.

    The share of bad rows is taken over all parts, so that it does not depend on the steps in which the table grew.
    """
    counts = RowCounts()
    for part in parts:
        counts.written += part.written
        counts.dropped += Counter(part.dropped)
    if counts.read:
        check_counts(table.label, counts)
    elif is_new_table:
        raise InputError(f"{table.label}: the table has no rows")
