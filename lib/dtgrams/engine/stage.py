"""The `Stage` declaration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from pyspark.sql import DataFrame

from dtgrams.engine.ledger import Counts
from dtgrams.engine.run import Run


class Outcome(NamedTuple):
    """The rows of this run, and all that the lake now holds."""

    counts: Counts
    totals: Counts


@dataclass(frozen=True)
class Keyed:
    """Work that fills tables key by key. `engine.sync` does all but these two functions.

    Attributes:
        wanted: Gives a narrow row for each key that should exist, with the table's key columns, a `size` that is
            proportional to the work, a `kind` for messages, and whatever else `compute` needs.
        compute: Given some of those rows and a number of tasks to spread them over, gives the table's rows. For a
            second table it adds a column of that table's name, with an array of its rows.
        task_size: The `size` that makes a task of about a quarter of a minute.
        together: Rows that agree in this column are computed in one call.
        verb, unit: For messages, as in "would parse 12 documents".
        size_per_second: The `size` that one core gets through in a second, if that is known well enough to say.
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
    """Work of another shape. `plan` says what `sync` would do, or None for nothing."""

    sync: Callable[[Run], Outcome]
    plan: Callable[[Run], str | None]


@dataclass(frozen=True)
class Stage:
    """A step of the pipeline. It is skipped while its settings, tables and `stamp` are as its last run left them.

    Attributes:
        settings: The settings that its result depends on, by full name or by section.
        reads, writes: Table names.
        stamp: Anything else that it depends on, in a form that JSON can hold.
        tool: Names the models or service that do the work, for messages and the ledger.
        check: Raises if the settings cannot work, before any stage starts.
        optional: It runs only once one of its settings differs from the default.
        migrate: Fills its tables that lake format 1 did not have.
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
