"""One run of the pipeline: what every stage is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from pyspark.sql import SparkSession

from dtgrams.config import Settings
from dtgrams.corpus.files.inputs import TableInput
from dtgrams.corpus.files.opening import SourceFile
from dtgrams.engine.ledger import Ledger
from dtgrams.lake.files.journal import Journal
from dtgrams.lake.session import cores_now, on_one_machine
from dtgrams.lake.store import Store

T = TypeVar("T")


@dataclass
class Run:
    """A lake with the settings and input of one command.

    Attributes:
        sources, tables: The files and the tables that were given as input.
        journal: The run's record and log, if it keeps them.
        dry_run: Nothing may be written or downloaded.
        update_models: Stanza's newest models are to replace the lake's own copies.
        failures: What went wrong without stopping the run. It then ends with an error.
        dead_end: Why the run can have no results, if its later stages must still clear away the old ones.
        finished: The names of the stages that have ended.
    """

    store: Store
    settings: Settings
    sources: Sequence[SourceFile] = ()
    tables: Sequence[TableInput] = ()
    journal: Journal | None = None
    dry_run: bool = False
    update_models: bool = False
    failures: list[str] = field(default_factory=list)
    dead_end: str | None = None
    finished: list[str] = field(default_factory=list)
    _results: dict[Callable, Any] = field(default_factory=dict)

    @property
    def spark(self) -> SparkSession:
        return self.store.spark

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.store)

    @property
    def on_one_machine(self) -> bool:
        return on_one_machine(self.spark)

    @property
    def cores(self) -> int:
        """How many tasks can run at once, just now: a cluster may grow."""
        return self.once(_cores) if self.on_one_machine else _cores(self)

    def once(self, function: Callable[["Run"], T]) -> T:
        """The function's result, computed on first use in this run."""
        if function not in self._results:
            self._results[function] = function(self)
        return self._results[function]

    def recorded_settings(self) -> dict[str, Any]:
        """For the ledger and the report. The bot lists are user names too, and so become pseudonyms."""
        settings, names = self.settings.public(), self.store.folder.names()
        bots = {key: sorted(map(names.pseudonym, listed)) for key, listed in settings["bots"].items()}
        return settings | {"bots": bots}


def _cores(run: Run) -> int:
    return cores_now(run.spark)
