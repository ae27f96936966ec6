"""`Run`, the context that every stage of the pipeline is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from pyspark.sql import SparkSession

from dtgrams.config import Settings
from dtgrams.corpus.files.inputs import TableInput
from dtgrams.corpus.files.sources import SourceFile
from dtgrams.engine.ledger import Ledger
from dtgrams.lake.files.journal import Journal
from dtgrams.lake.session import cores_now, on_one_machine
from dtgrams.lake.store import Store

T = TypeVar("T")


@dataclass
class Run:
    """One command's work on a lake, which is the set of tables and files that the pipeline writes.

    Attributes:
        store: The lake's tables.
        settings: The settings that the command uses.
        sources: The files that were given as input.
        tables: The Delta tables, catalog tables and DataFrames that were given as input.
        journal: Writes the run's state and log into the lake. It is None if the lake keeps no record of this run.
        dry_run: If true, nothing may be written or downloaded.
        update_models: If true, Stanza's newest parser models replace the copies that the lake keeps.
        failures: Messages about faults that need not stop the run, such as a broken input file. A stage appends to
            this list, and the run raises the messages as one error at its end.
        no_results_reason: Why the run can have no results, such as that too few authors are left. The later
            stages still run, to clear away the old results, and the run then raises the message as an error.
        finished: The names of the stages that have run or been skipped so far, without raising.
    """

    store: Store
    settings: Settings
    sources: Sequence[SourceFile] = ()
    tables: Sequence[TableInput] = ()
    journal: Journal | None = None
    dry_run: bool = False
    update_models: bool = False
    failures: list[str] = field(default_factory=list)
    no_results_reason: str | None = None
    finished: list[str] = field(default_factory=list)
    _cached_results: dict[Callable, Any] = field(default_factory=dict)

    @property
    def spark(self) -> SparkSession:
        return self.store.spark

    @cached_property
    def ledger(self) -> Ledger:
        """The lake's records of what each stage last did, which are read on first use."""
        return Ledger(self.store)

    @property
    def on_one_machine(self) -> bool:
        """Whether Spark's tasks run on the same machine as this code."""
        return on_one_machine(self.spark)

    @property
    def cores(self) -> int:
        """The number of tasks that Spark can run at once. A cluster is asked each time, since it may have grown."""
        if self.on_one_machine:
            return self.once(_count_cores)
        return _count_cores(self)

    def once(self, function: Callable[["Run"], T]) -> T:
        """Return `function(self)`, which is computed on the first call and cached for the rest of the run."""
        if function not in self._cached_results:
            self._cached_results[function] = function(self)
        return self._cached_results[function]

    def recorded_settings(self) -> dict[str, Any]:
        """Return the settings as the ledger and the report show them, with pseudonyms for the user names in `bots`."""
        settings = self.settings.recordable_values()
        names = self.store.folder.names()
        bots = {}
        for key, user_names in settings["bots"].items():
            bots[key] = sorted(names.pseudonym(user_name) for user_name in user_names)
        return settings | {"bots": bots}

    def save_ledger(self) -> None:
        """Write the ledger's unsaved records to the lake, with this run's id and settings."""
        self.ledger.save(self.recorded_settings(), self.journal.record if self.journal else None)


def _count_cores(run: Run) -> int:
    with run.store.sized_for([]):
        return cores_now(run.spark)
