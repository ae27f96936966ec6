"""Keeping the lake in step with input tables, which grow and lose rows.

A table is stored in parts, and each part is one of the lake's sources. `input_rows` has a hash of every row that a
part was read from. New rows become a new part. A part that has lost a row is taken out, and its other rows are read
again, so later stages see a changed table as they see a changed file.
"""

import json
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from uuid import uuid4

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.corpus.files.inputs import DATAFRAME_PREFIX, TableInput
from dtgrams.corpus.reddit.comments import RowCounts, check_counts
from dtgrams.engine.progress import log, ticking
from dtgrams.engine.run import Run
from dtgrams.engine.workers import errors_from_workers
from dtgrams.errors import InputError
from dtgrams.lake.input_tables import COMMENT_COLUMNS, OpenTable, judged, open_table
from dtgrams.lake.sources import TABLE_PART, StoredSource, load_sources, mark_in_doubt, save_sources
from dtgrams.lake.store import Keep, Store, is_one_of, person
from dtgrams.stages.ingest.reading import comment_reader
from dtgrams.stages.ingest.storing import append_comments

# One deleted row has this many read again.
ROWS_PER_PART = 5_000_000
_UNNAMED = f"{DATAFRAME_PREFIX}#"


@dataclass(frozen=True)
class _State:
    """What a table was like when it was last read. It is stored as the signature of each of its parts."""

    kind: str
    columns: dict[str, str]
    delta_id: str | None
    version: int | None

    @classmethod
    def of(cls, table: OpenTable) -> "_State":
        return cls(table.given.kind, dict(table.given.columns), table.delta_id, table.version)

    @classmethod
    def stored(cls, part: StoredSource) -> "_State":
        return cls(**json.loads(part.places[part.path]))


def ingest_tables(run: Run, filters: str) -> list[StoredSource]:
    """Gives the parts that were added. A table that cannot be used becomes a failure of the run, and keeps its rows."""
    added: list[StoredSource] = []
    taken = {table.name for table in run.tables}
    for given in _to_read(run, filters):
        try:
            with run.store.staging() as keep, errors_from_workers(), ticking(lambda: "ingest: still reading a table"):
                added += _ingest(run, _opened(run, given), filters, taken, keep)
        except InputError as error:
            run.failures.append(str(error))
    return added


def changed_tables(run: Run, filters: str) -> list[str]:
    """The names of the tables that `ingest_tables` would look into."""
    stored, names = load_sources(run.store), []
    for table in (_opened(run, given) for given in _to_read(run, filters)):
        if not _is_unchanged(table, _parts_named(stored, table.given.name), filters):
            names.append(table.label)
    return names


def versions(run: Run) -> list[object]:
    """For the stage's stamp. A table without versions may have changed at any time, so it gets a new value."""
    found: list[object] = []
    for given in run.tables:
        try:
            state = _State.of(_opened(run, given))
            found.append(uuid4().hex if state.version is None else [given.name, vars(state)])
        except InputError:
            found.append(uuid4().hex)
    return found


def _to_read(run: Run, filters: str) -> list[TableInput]:
    """The tables that were given, and those that were read with other filters."""
    stored = load_sources(run.store)
    outdated = {part.path: part for part in stored if part.is_table_part and part.settings != filters}
    tables = list(run.tables)
    for name in sorted(outdated.keys() - {table.name for table in run.tables}):
        state = _State.stored(outdated[name])
        if state.kind == "dataframe":
            log.warning(f"ingest: unless {name} is given again, its rows stay as earlier settings made them")
            continue
        table = TableInput("delta" if state.kind == "delta" else "catalog", name, state.columns)
        try:
            open_table(run.spark, table)
            tables.append(table)
        except InputError:
            log.warning(f"ingest: {name} is gone, so its rows stay as earlier settings and cleaning made them")
    return tables


def _opened(run: Run, given: TableInput) -> OpenTable:
    """A table keeps the column names that it was last read with, unless others are given."""
    if not given.columns and (parts := _parts_named(load_sources(run.store), given.name)):
        given = replace(given, columns=_State.stored(parts[0]).columns)
    return open_table(run.spark, given)


def _ingest(run: Run, table: OpenTable, filters: str, taken: set[str], keep: Keep) -> list[StoredSource]:
    store, stored = run.store, load_sources(run.store)
    name, parts = _earlier_parts(store, table, stored, taken)
    taken.add(name)
    if _is_unchanged(table, _parts_named(parts, name), filters):
        return []
    kept, rows = _kept_parts_and_new_rows(run, table, name, parts, filters, keep)
    added, rows = _into_parts(rows, filters)
    _check(table, kept, added, had_rows=bool(parts))
    if added:
        mark_in_doubt(store, (part.source for part in added))
        store.append("input_rows", rows.select("source", "row"))
        comments = rows.where("reason IS NULL")
        append_comments(run, comments, comments.select(F.sum("length")).collect()[0][0] or 0, len(added))
    # An earlier release read a Delta table's folder as loose files, deleted rows included.
    loose = [source for source in stored if all(path.startswith(f"{name}/") for path in source.places)]
    place = {name: json.dumps(vars(_State.of(table)))}
    places = {source: place if source in kept or source in added else {} for source in [*parts, *loose, *added]}
    if any(source.places != new for source, new in places.items()):
        save_sources(store, [replace(source, places=places.get(source, source.places)) for source in [*stored, *added]])
    return added


def _parts_named(stored: list[StoredSource], name: str) -> list[StoredSource]:
    return [part for part in stored if part.is_table_part and part.path == name]


def _is_unchanged(table: OpenTable, parts: list[StoredSource], filters: str) -> bool:
    as_read = all(part.settings == filters and _State.stored(part) == _State.of(table) for part in parts)
    return bool(parts) and table.version is not None and as_read


def _earlier_parts(
    store: Store, table: OpenTable, stored: list[StoredSource], taken: set[str]
) -> tuple[str, list[StoredSource]]:
    """The name to store the table under, and what the lake has of it under that name or another."""
    name, others = table.given.name, [part for part in stored if part.is_table_part and part.path not in taken]
    if name:
        # The table may have been moved or renamed, or be given by its path and not its name.
        same = [part for part in others if table.delta_id and _State.stored(part).delta_id == table.delta_id]
        return name, _parts_named(stored, name) + same
    unnamed = [part for part in others if part.path.startswith(_UNNAMED)]
    if unnamed and (earlier := _with_the_same_rows(store, table, unnamed)):
        return earlier, _parts_named(stored, earlier)
    return _UNNAMED + uuid4().hex[:8], []


def _with_the_same_rows(store: Store, table: OpenTable, parts: list[StoredSource]) -> str | None:
    """A DataFrame without a name is a new state of an earlier one if most rows of the smaller are in the other."""
    hashes = _hashed(store, table.rows).select("row").distinct()
    matches = _rows_of(store, parts).join(hashes, "row", "left_semi").groupBy("source").count()
    shared_by_part = {row.source: row["count"] for row in matches.collect()}
    sizes, shared = Counter[str](), Counter[str]()
    for part in parts:
        sizes[part.path] += part.read
        shared[part.path] += shared_by_part.get(part.source, 0)
    [(name, rows)] = shared.most_common(1)
    return name if rows and rows > min(sizes[name], hashes.count()) / 2 else None


def _kept_parts_and_new_rows(
    run: Run, table: OpenTable, name: str, parts: list[StoredSource], filters: str, keep: Keep
) -> tuple[list[StoredSource], DataFrame]:
    """The parts that still hold, and the table's other rows after cleaning. Rows that are equal count once."""
    store, reader = run.store, comment_reader(run)
    kept = [part for part in parts if part.settings == filters]
    if kept == parts and (appended := _appended(table, name, parts)) is not None:
        try:
            new = keep(judged(_hashed(store, appended), reader, table.label))
            # This way round, Spark need not shuffle the stored hashes.
            repeated = _rows_of(store, kept).join(new.select("row"), "row", "left_semi")
            return kept, keep(new.join(repeated, "row", "left_anti").dropDuplicates(["row"]))
        except PySparkException:
            # A VACUUM may have removed the files that those rows were first written to.
            log.info(f"ingest: could not read just the new rows of {name}, so all of it is compared with the lake")
    rows = _hashed(store, table.rows)
    if kept:
        gone = _rows_of(store, kept).join(rows.select("row"), "row", "left_anti").groupBy("source").count()
        if lost := {row.source: row["count"] for row in gone.collect()}:
            log.info(f"ingest: {sum(lost.values()):,} rows of {name} were deleted or changed, and leave the lake")
        kept = [part for part in kept if part.source not in lost]
    if kept:
        rows = rows.join(_rows_of(store, kept), "row", "left_anti")
    return kept, keep(judged(rows, reader, table.label).dropDuplicates(["row"]))


def _appended(table: OpenTable, name: str, parts: list[StoredSource]) -> DataFrame | None:
    """The new rows of a Delta table that has only grown since it was read."""
    if not parts or any(part.path != name for part in parts):
        return None
    before = _State.stored(parts[0])
    if before.version is None or replace(before, version=table.version) != _State.of(table):
        return None
    return table.appended_since(before.version)


def _hashed(store: Store, rows: DataFrame) -> DataFrame:
    """Add a hash of each row and of its author. They are keyed, since the first outlives an erasure."""
    salt = F.lit(store.folder.names().salt("rows"))
    # Spark's hash passes over a null, so that `isNull` must say which column a value is in.
    cells = [part for name in COMMENT_COLUMNS for part in (F.col(name).isNull(), F.col(name))]
    return rows.withColumns({"row": F.xxhash64(salt, *cells), "person": F.xxhash64(salt, F.expr(person("author")))})


def _rows_of(store: Store, parts: list[StoredSource]) -> DataFrame:
    return store.read("input_rows").where(is_one_of("source", (part.source for part in parts)))


def _into_parts(rows: DataFrame, filters: str) -> tuple[list[StoredSource], DataFrame]:
    """Give each row a `source`. An author's rows stay together, since they are often deleted together."""
    number = F.pmod("person", F.lit(max(1, math.ceil(rows.count() / ROWS_PER_PART))))
    rows = rows.withColumn("source", F.concat(F.lit(f"{uuid4().hex[:24]}-"), number.cast("string")))
    counts: dict[str, dict[str | None, int]] = defaultdict(dict)
    for source, reason, count in rows.groupBy("source", "reason").count().collect():
        counts[source][reason] = count
    parts = []
    for source, by_reason in sorted(counts.items()):
        dropped = {reason: count for reason, count in by_reason.items() if reason}
        parts.append(StoredSource(source, TABLE_PART, filters, {}, by_reason.get(None, 0), dropped))
    return parts, rows


def _check(table: OpenTable, kept: list[StoredSource], added: list[StoredSource], had_rows: bool) -> None:
    """The share of bad rows is that of the whole table, so that it doesn't depend on the nights that it grew in."""
    counts = RowCounts()
    for part in (*kept, *added):
        counts.written += part.written
        counts.dropped += Counter(part.dropped)
    if counts.read:
        check_counts(table.label, counts)
    elif not had_rows:
        raise InputError(f"{table.label}: the table has no rows")
