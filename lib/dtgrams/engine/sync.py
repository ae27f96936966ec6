"""Bringing a stage's tables up to date, by comparing the keys that the stage wants with the keys that are stored.

A key is the columns that identify a piece of work, such as a document's id. Missing keys are computed, and committed
about once a minute. The rows of unwanted keys are deleted, except in tables that are costly to fill. There they are
retired: they stay, with a date in the column `retired`, and come back into use if they are wanted again.

A stage's work is either `Keyed`, which is done as above, or `Custom`, which the stage does by itself. Below, `keys` is
always a DataFrame from `_compare_keys`, or a part of one.
"""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.ledger import StageCounts
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Custom, Keyed, Outcome, Stage
from dtgrams.lake.delta.sql import is_one_of
from dtgrams.lake.store import Materialiser, Store
from dtgrams.lake.tables import BY_NAME, Table
from dtgrams.progress import Progress, format_duration, log, logging_every_minute

# With tasks of about 15 seconds, a commit comes about once a minute. Having more tasks than cores also makes an
# autoscaling cluster grow.
TASKS_PER_CORE_AND_COMMIT = 4
# Even if the tables are small, Spark compiles its queries for more than this much work.
_MIN_TASKS_WORTH_COMPILING = 0.25
_MAX_KINDS_IN_MESSAGE = 7
# The time that workers need to start and to load their models.
_WORKER_START_SECONDS = 10


class _Backlog(NamedTuple):
    """The work that a stage has left.

    Attributes:
        wanted_count: The number of keys that should exist.
        missing_by_kind: The number of keys to compute, for each value of the column `kind` that has any.
        missing_size: The sum of the column `size` over the keys to compute.
        outdated_tables: The tables that have rows to delete, to retire or to bring back into use.
    """

    wanted_count: int
    missing_by_kind: dict[str, int]
    missing_size: float
    outdated_tables: list[Table]

    @property
    def missing_count(self) -> int:
        return sum(self.missing_by_kind.values())


class _Shard(NamedTuple):
    """About one task's worth of missing keys."""

    number: int
    key_count: int


def sync(stage: Stage, run: Run) -> Outcome:
    """Do the stage's work, and return how many keys were computed and how many are wanted in all.

    A killed run loses at most what was computed since the last commit.
    """
    work = stage.work
    if isinstance(work, Custom):
        return work.sync(run)
    tables = [BY_NAME[name] for name in stage.writes]
    # `materialise` computes a DataFrame once, into temporary files, so that it can be read several times.
    with run.store.staging() as materialise, logging_every_minute(lambda: f"{stage.name}: still at work"):
        keys = materialise(_compare_keys(run.store, work.wanted(run), tables))
        backlog = _measure_backlog(keys, tables)
        for table in backlog.outdated_tables:
            _update_outdated_rows(run.store, table, keys)
        if backlog.missing_count:
            log.info(f"{stage.name}: {_describe_backlog(stage, work, run, backlog)}")
            is_long = backlog.missing_size > _MIN_TASKS_WORTH_COMPILING * work.task_size(run)
            with run.store.compiling_queries() if is_long else nullcontext():
                _compute_missing(stage, work, run, keys.where(_is_missing(tables)), backlog, materialise)
    return Outcome(StageCounts(backlog.missing_count), StageCounts(backlog.wanted_count))


def plan(stage: Stage, run: Run) -> str | None:
    """Return what `sync` would do, as a phrase that can follow "would", or None if there is nothing to do."""
    work = stage.work
    if isinstance(work, Custom):
        return work.plan(run)
    tables = [BY_NAME[name] for name in stage.writes]
    backlog = _measure_backlog(_compare_keys(run.store, work.wanted(run), tables), tables)
    if backlog.missing_count:
        return f"{work.verb} {_describe_backlog(stage, work, run, backlog)}"
    if backlog.outdated_tables:
        return f"change which stored {work.unit} are in use"
    return None


def plan_all(parts: Sequence[Stage], run: Run) -> str | None:
    """Describe the pending work of a stage that has several parts, or return None if no part has any."""
    actions = [plan(part, run) for part in parts]
    return " and ".join(action for action in actions if action) or None


def _compare_keys(store: Store, wanted: DataFrame, tables: list[Table]) -> DataFrame:
    """Return a row for every key that is wanted or stored.

    The result has the columns of `wanted`, the boolean `is_wanted`, and a column `in_TABLE` for each table. That is
    true if the key is in use in the table, false if it is retired there, and null if the table lacks it.
    """
    keys = wanted.withColumn("is_wanted", F.lit(True))
    for table in tables:
        # Only a table that `keeps_unwanted` rows has the column `retired`.
        is_in_use = F.col("retired").isNull() if table.keeps_unwanted else F.lit(True)
        stored_keys = store.read_all(table.name).select(*table.key, is_in_use.alias(f"in_{table.name}"))
        keys = keys.join(stored_keys.distinct(), list(table.key), "full")
    return keys.fillna({"is_wanted": False})


def _is_missing(tables: list[Table]) -> Column:
    """Return the condition that a key is wanted, and that at least one of the tables lacks it."""
    is_absent_from_any = reduce(or_, (F.col(f"in_{table.name}").isNull() for table in tables))
    return F.col("is_wanted") & is_absent_from_any


def _is_outdated(table: Table) -> Column:
    """Return the condition that a stored key is in use but unwanted, or retired but wanted."""
    return F.col(f"in_{table.name}") != F.col("is_wanted")


def _measure_backlog(keys: DataFrame, tables: list[Table]) -> _Backlog:
    is_missing = _is_missing(tables)
    counts_by_kind = keys.groupBy("kind").agg(
        F.count_if("is_wanted").alias("wanted"),
        F.count_if(is_missing).alias("missing"),
        F.sum(F.when(is_missing, F.col("size")).otherwise(0)).alias("size"),
        *(F.count_if(_is_outdated(table)).alias(table.name) for table in tables),
    )
    rows = counts_by_kind.collect()
    return _Backlog(
        wanted_count=sum(row.wanted for row in rows),
        missing_by_kind={row.kind: row.missing for row in rows if row.missing},
        missing_size=sum(row.size for row in rows),
        outdated_tables=[table for table in tables if any(row[table.name] for row in rows)],
    )


def _describe_backlog(stage: Stage, work: Keyed, run: Run, backlog: _Backlog) -> str:
    """Return a phrase such as "40 documents (de 20, en 20) with compact models; 9 are done"."""
    text = f"{backlog.missing_count:,} {work.unit}"
    if len(backlog.missing_by_kind) <= _MAX_KINDS_IN_MESSAGE:
        kinds = (f"{kind} {count:,}" for kind, count in sorted(backlog.missing_by_kind.items()))
        text += f" ({', '.join(kinds)})"
    tool = stage.tool(run)
    if tool:
        text += f" with {tool}"
    if work.size_per_second:
        seconds = _WORKER_START_SECONDS + backlog.missing_size / work.size_per_second / run.cores
        text += f", which will take about {format_duration(seconds)}"
    done_count = backlog.wanted_count - backlog.missing_count
    if done_count:
        text += f"; {done_count:,} are done"
    return text


def _update_outdated_rows(store: Store, table: Table, keys: DataFrame) -> None:
    """Retire or delete the table's unwanted rows, and bring retired rows that are wanted back into use."""
    outdated_keys = keys.where(_is_outdated(table))
    if table.keeps_unwanted:
        # This is null for a wanted key, which puts its rows back into use.
        retired = F.when(~F.col("is_wanted"), F.current_timestamp())
        store.set_retired(table.name, outdated_keys.select(*table.key, retired.alias("retired")))
    elif table.partitions:
        _delete_by_partition(store, table, keys)
    else:
        store.delete_matching(table.name, outdated_keys.select(*table.key))


def _delete_by_partition(store: Store, table: Table, keys: DataFrame) -> None:
    """Delete the unwanted rows of a partitioned table.

    Delta drops a whole partition without reading it, so only the partitions that keep some rows are searched.
    """
    stored_by_partition = keys.where(F.col(f"in_{table.name}")).groupBy(*table.partitions)
    partitions = stored_by_partition.agg(
        F.bool_or("is_wanted").alias("keeps_rows"), F.bool_or(~F.col("is_wanted")).alias("loses_rows")
    )
    losing_rows = partitions.where("loses_rows").collect()
    wholly_unwanted = [partition for partition in losing_rows if not partition.keeps_rows]
    partly_unwanted = [partition for partition in losing_rows if partition.keeps_rows]
    if wholly_unwanted:
        store.delete(table.name, _is_in_partitions(table, wholly_unwanted))
    if partly_unwanted:
        unwanted_keys = keys.where(_is_outdated(table)).select(*table.key)
        # `delete_matching` calls the stored table `old`.
        store.delete_matching(table.name, unwanted_keys, _is_in_partitions(table, partly_unwanted, prefix="old."))


def _is_in_partitions(table: Table, partitions: list[Any], prefix: str = "") -> str:
    """Return the SQL condition that a row is in one of the partitions, each given as a row of partition columns."""
    columns = ", ".join(prefix + name for name in table.partitions)
    joined_values = []
    for partition in partitions:
        joined_values.append(" ".join(partition[name] for name in table.partitions))
    return is_one_of(f"concat_ws(' ', {columns})", joined_values)


def _compute_missing(
    stage: Stage, work: Keyed, run: Run, missing_keys: DataFrame, backlog: _Backlog, materialise: Materialiser
) -> None:
    """Compute and store the missing keys' rows, in batches that each end in a commit.

    The keys are hashed into shards of about one task's size. A batch has up to `TASKS_PER_CORE_AND_COMMIT` shards for
    each core that Spark has when the batch starts.
    """
    shard_count = max(1, math.ceil(backlog.missing_size / work.task_size(run)))
    missing_keys = missing_keys.withColumn("shard", F.pmod(F.xxhash64(work.together), F.lit(shard_count)))
    if shard_count == 1:
        shards = [_Shard(0, backlog.missing_count)]
    else:
        shards = sorted(_Shard(*row) for row in missing_keys.groupBy("shard").count().collect())

    progress = Progress(stage.name, backlog.missing_count, work.unit)
    while shards:
        cores = run.cores
        # The shards that are left are shared evenly among the fewest batches that can hold them.
        batches_left = math.ceil(len(shards) / cores / TASKS_PER_CORE_AND_COMMIT)
        batch_length = len(shards) // batches_left
        batch = shards[:batch_length]
        shards = shards[batch_length:]
        # If every core has the same number of tasks, none is idle at the end of the batch.
        tasks = cores * math.ceil(len(batch) / cores)
        batch_keys = missing_keys.where(F.col("shard").between(batch[0].number, batch[-1].number))
        _commit(run.store, stage.writes, batch_keys, work.compute(run, batch_keys, tasks), materialise)
        progress.add(sum(shard.key_count for shard in batch))


def _commit(
    store: Store, table_names: tuple[str, ...], keys: DataFrame, rows: DataFrame, materialise: Materialiser
) -> None:
    """Append the rows that were computed for `keys` to the stage's tables."""
    if len(table_names) == 1:
        store.append(table_names[0], rows)
        return
    rows = materialise(rows)
    for name in table_names:
        # A run that was killed between these commits has left keys that only one of the tables has.
        absent_keys = keys.where(F.col(f"in_{name}").isNull())
        new_rows = rows.join(absent_keys, list(BY_NAME[name].key), "left_semi")
        if name in rows.columns:
            # The rows of a second table come as an array, in a column named after that table.
            new_rows = new_rows.select("*", F.inline(name))
        store.append(name, new_rows.coalesce(1))
