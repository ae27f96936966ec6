"""Bring a stage's tables in line with the keys that it wants: retire the others, and compute what is missing."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import cycle
from operator import or_
from typing import Any, NamedTuple

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from dtgrams.engine.ledger import Counts
from dtgrams.engine.progress import Progress, duration, log, ticking
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Custom, Keyed, Outcome, Stage
from dtgrams.lake.arrow import local_frame
from dtgrams.lake.store import Keep, Store, is_one_of
from dtgrams.lake.tables import BY_NAME, Table

# A commit then comes about once a minute, and the waiting tasks tell a cluster that scales to grow.
TASKS_PER_CORE_AND_COMMIT = 4
_KINDS_NAMED = 7
# For workers to start and load their models.
_START_SECONDS = 10


class _Backlog(NamedTuple):
    """`missing` counts keys by kind. `outdated` has the tables with rows to retire, delete or take back into use."""

    wanted: int
    missing: dict[str, int]
    size: float
    outdated: list[Table]

    @property
    def total(self) -> int:
        return sum(self.missing.values())


def sync(stage: Stage, run: Run) -> Outcome:
    """Do the stage's work. A kill loses at most what was computed since the last commit."""
    work, tables = stage.work, [BY_NAME[name] for name in stage.writes]
    if isinstance(work, Custom):
        return work.sync(run)
    with run.store.staging() as keep, ticking(lambda: f"{stage.name}: still at work"):
        keys = keep(_compare(run.store, work.wanted(run), tables))
        backlog = _backlog(keys, tables)
        for table in backlog.outdated:
            _update(run.store, table, keys)
        if backlog.total:
            log.info(f"{stage.name}: {_describe(stage, work, run, backlog)}")
            _fill(stage, work, run, keys.where(_is_missing(tables)), backlog, keep)
    return Outcome(Counts(backlog.total), Counts(backlog.wanted))


def plan(stage: Stage, run: Run) -> str | None:
    """What `sync` would do, or None for nothing."""
    work, tables = stage.work, [BY_NAME[name] for name in stage.writes]
    if isinstance(work, Custom):
        return work.plan(run)
    backlog = _backlog(_compare(run.store, work.wanted(run), tables), tables)
    if backlog.total:
        return f"{work.verb} {_describe(stage, work, run, backlog)}"
    return f"change which stored {work.unit} are in use" if backlog.outdated else None


def plan_all(parts: Sequence[Stage], run: Run) -> str | None:
    """Describe the pending work of a stage that has several parts, or return None if no part has any."""
    return " and ".join(filter(None, (plan(part, run) for part in parts))) or None


def balance_tasks(rows: DataFrame, column: str, values: Sequence[str], partitions: int) -> DataFrame:
    """Repartition by a column of few values, giving them to the partitions in turn from the first to start.

    Hashing them would leave some partitions empty and give others several. So each value stands for a number whose
    hash is that of its partition.
    """
    partitions = min(partitions, len(values))
    numbers = rows.sparkSession.range(20 * partitions, numPartitions=1)
    slots: dict[int, int] = dict(numbers.select(F.pmod(F.hash("id"), F.lit(partitions)), "id").collect())
    in_turn = cycle(slots[partition] for partition in sorted(slots))
    places = local_frame(
        rows.sparkSession, ({column: each, "slot": next(in_turn)} for each in values), f"{column} string, slot long"
    )
    return rows.join(F.broadcast(places), column, "inner").repartition(partitions, "slot")


def in_equal_tasks(rows: DataFrame, tasks: int, order: Sequence[str]) -> DataFrame:
    """Sort the rows by `order`, which must have no ties, and number equal shares of them in a new `task` column."""
    # A constant would have Spark warn that all rows go to one partition, which they may: a commit has few.
    everything = Window.partitionBy(F.col(order[0]).isNull()).orderBy(*order)
    return rows.withColumn("task", F.ntile(tasks).over(everything).cast("string"))


def one_partition_each(rows: DataFrame, tasks: int) -> DataFrame:
    """Repartition by the `task` that `in_equal_tasks` gave."""
    return balance_tasks(rows, "task", [str(number) for number in range(1, tasks + 1)], tasks)


def _compare(store: Store, wanted: DataFrame, tables: list[Table]) -> DataFrame:
    """Every key that is wanted or stored. `in_TABLE` is true if in use there, false if retired, null if absent."""
    keys = wanted.withColumn("is_wanted", F.lit(True))
    for table in tables:
        in_use = F.col("retired").isNull() if table.keeps_unwanted else F.lit(True)
        stored = store.read_all(table.name).select(*table.key, in_use.alias(f"in_{table.name}"))
        keys = keys.join(stored.distinct(), list(table.key), "full")
    return keys.fillna({"is_wanted": False})


def _is_missing(tables: list[Table]) -> Column:
    return F.col("is_wanted") & reduce(or_, (F.col(f"in_{table.name}").isNull() for table in tables))


def _is_outdated(table: Table) -> Column:
    return F.col(f"in_{table.name}") != F.col("is_wanted")


def _backlog(keys: DataFrame, tables: list[Table]) -> _Backlog:
    missing = _is_missing(tables)
    kinds = keys.groupBy("kind").agg(
        F.count_if("is_wanted").alias("wanted"),
        F.count_if(missing).alias("missing"),
        F.sum(F.when(missing, F.col("size")).otherwise(0)).alias("size"),
        *(F.count_if(_is_outdated(table)).alias(table.name) for table in tables),
    )
    rows = kinds.collect()
    return _Backlog(
        wanted=sum(row.wanted for row in rows),
        missing={row.kind: row.missing for row in rows if row.missing},
        size=sum(row.size for row in rows),
        outdated=[table for table in tables if any(row[table.name] for row in rows)],
    )


def _describe(stage: Stage, work: Keyed, run: Run, backlog: _Backlog) -> str:
    text, done = f"{backlog.total:,} {work.unit}", backlog.wanted - backlog.total
    if len(backlog.missing) <= _KINDS_NAMED:
        text += f" ({', '.join(f'{kind} {count:,}' for kind, count in sorted(backlog.missing.items()))})"
    if tool := stage.tool(run):
        text += f" with {tool}"
    if work.size_per_second:
        seconds = _START_SECONDS + backlog.size / work.size_per_second / run.cores
        text += f", which will take about {duration(seconds)}"
    return f"{text}; {done:,} are done" if done else text


def _update(store: Store, table: Table, keys: DataFrame) -> None:
    outdated = keys.where(_is_outdated(table))
    if table.keeps_unwanted:
        retired = F.when(~F.col("is_wanted"), F.current_timestamp())
        store.set_retired(table.name, outdated.select(*table.key, retired.alias("retired")))
    elif table.partitions:
        _delete_by_partition(store, table, keys)
    else:
        store.delete_matching(table.name, outdated.select(*table.key))


def _delete_by_partition(store: Store, table: Table, keys: DataFrame) -> None:
    """Delta drops a whole partition without reading it. Only those that keep some rows are searched."""
    stored = keys.where(F.col(f"in_{table.name}")).groupBy(*table.partitions)
    partitions = stored.agg(F.bool_or("is_wanted").alias("keeps"), F.bool_or(~F.col("is_wanted")).alias("loses"))
    losing = partitions.where("loses").collect()

    def among(rows: list[Any], prefix: str = "") -> str:
        joined = f"concat_ws(' ', {', '.join(prefix + name for name in table.partitions)})"
        return is_one_of(joined, (" ".join(row[name] for name in table.partitions) for row in rows))

    if emptied := [row for row in losing if not row.keeps]:
        store.delete(table.name, among(emptied))
    if thinned := [row for row in losing if row.keeps]:
        outdated = keys.where(_is_outdated(table)).select(*table.key)
        store.delete_matching(table.name, outdated, among(thinned, prefix="old."))


def _fill(stage: Stage, work: Keyed, run: Run, missing: DataFrame, backlog: _Backlog, keep: Keep) -> None:
    """Cut the work by hash into shares of a task's size, and commit as many at a time as the cores there are take."""
    count = max(1, math.ceil(backlog.size / work.task_size(run)))
    missing = missing.withColumn("share", F.pmod(F.xxhash64(work.together), F.lit(count)))
    shares = [(0, backlog.total)] if count == 1 else sorted(map(tuple, missing.groupBy("share").count().collect()))
    progress = Progress(stage.name, backlog.total, work.unit)
    while shares:
        cores = run.cores
        commits = math.ceil(len(shares) / cores / TASKS_PER_CORE_AND_COMMIT)
        now, shares = shares[: len(shares) // commits], shares[len(shares) // commits :]
        # With as many tasks for each core, none is idle at the end.
        tasks = cores * math.ceil(len(now) / cores)
        keys = missing.where(F.col("share").between(now[0][0], now[-1][0]))
        _commit(run.store, stage.writes, keys, work.compute(run, keys, tasks), keep)
        progress.add(sum(size for _, size in now))


def _commit(store: Store, tables: tuple[str, ...], keys: DataFrame, rows: DataFrame, keep: Keep) -> None:
    if len(tables) == 1:
        store.append(tables[0], rows)
        return
    rows = keep(rows)
    for name in tables:
        # A run that died between these commits left keys that only one table has.
        lacking = rows.join(keys.where(F.col(f"in_{name}").isNull()), list(BY_NAME[name].key), "left_semi")
        store.append(name, (lacking.select("*", F.inline(name)) if name in rows.columns else lacking).coalesce(1))
