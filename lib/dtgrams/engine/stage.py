"""`Stage`, the declaration of a step of the pipeline, and the two kinds of work that a stage can do.

docs/architecture.md has a complete example.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from pyspark.sql import DataFrame

from dtgrams.engine.ledger import StageCounts
from dtgrams.engine.run import Run


class Outcome(NamedTuple):
    """How many rows a stage wrote and dropped: in this run (`counts`), and for its tables' whole content (`totals`)."""

    counts: StageCounts
    totals: StageCounts


@dataclass(frozen=True)
class Keyed:
    """Work that fills tables key by key, where a key is the columns that identify a piece of work, such as an id.

    The stage says which keys should exist, and how to compute their rows. `engine.sync` finds the missing keys, cuts
    the work into tasks, commits the results, and takes out the rows that are no longer wanted.

    Attributes:
        wanted: Returns a DataFrame with a row for each key that should exist. It has the table's key columns, a `size`
            that is proportional to the work, a `kind` (such as the language) by which messages group the keys, and
            whatever else `compute` needs.
        compute: Takes the run, some of the rows from `wanted`, and the number of tasks to spread them over. Returns the
            table's rows for those keys. If the stage writes a second table, the result also has a column named after
            that table, with an array of the second table's rows.
        task_size: Returns the sum of `size` that makes a task of about 15 seconds.
        together: The name of a column of `wanted`. Keys with the same value in it go to the same call of `compute`.
        verb, unit: Words for messages, such as `parse` and `documents` in "would parse 12 documents".
        size_per_second: The sum of `size` that one core computes in a second. If it is given, a message estimates how
            long the work will take.
    """

    wanted: Callable[[Run], DataFrame]
    compute: Callable[[Run, DataFrame, int], DataFrame]
    task_size: Callable[[Run], float]
    together: str
    verb: str
    unit: str
    size_per_second: float | None = None


@dataclass(frozen=True)
class Custom:
    """Work that does not fit `Keyed`, so that the stage brings its tables up to date by itself.

    Attributes:
        sync: Does the work.
        plan: For a dry run, returns a phrase that can follow "would", such as "write the report". Returns None if there
            is nothing to do.
    """

    sync: Callable[[Run], Outcome]
    plan: Callable[[Run], str | None]


@dataclass(frozen=True)
class Stage:
    """A step of the pipeline. It is skipped if its settings, its tables and its `stamp` are as its last run left them.

    Attributes:
        name: Its name, which is also its command.
        settings: The settings that its result depends on, by full name or by section.
        reads, writes: The names of the tables that it reads and writes.
        work: How it fills its tables.
        stamp: Returns anything else that its result depends on, such as the state of input files, as a JSON value.
        tool: Returns the name of the parser models or translation service that it uses, for messages and records.
        check: Raises if the settings cannot work. It is called before any stage starts.
        optional: If true, the stage is left out until one of its settings differs from the default.
        migrate: Fills those of its tables that an older release did not write, when that release's tables are upgraded.
    """

    name: str
    settings: tuple[str, ...]
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    work: Keyed | Custom
    stamp: Callable[[Run], object] = lambda run: None
    tool: Callable[[Run], str] = lambda run: ""
    check: Callable[[Run], object] = lambda run: None
    optional: bool = False
    migrate: Callable[[Run], object] = lambda run: None
