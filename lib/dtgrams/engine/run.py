"""What every stage is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.corpus.files import Source
from dtgrams.engine.ledger import Counts, Ledger
from dtgrams.lake.tables import Lake


@dataclass
class Run:
    """`failures` gathers what went wrong without stopping the run; it then ends with an error."""

    lake: Lake
    settings: Settings
    sources: Sequence[Source] = ()
    failures: list[str] = field(default_factory=list)
    finished: list[str] = field(default_factory=list)

    @property
    def spark(self) -> SparkSession:
        return self.lake.spark

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.lake)

    @property
    def on_one_machine(self) -> bool:
        return str(self.spark.conf.get("spark.master", "")).startswith("local")

    @property
    def cores(self) -> int:
        """How many tasks can run at once, just now: a cluster may grow."""
        return self.spark.range(100_000).select(F.spark_partition_id()).tail(1)[0][0] + 1

    def recorded_settings(self) -> dict[str, Any]:
        """For the ledger and the report. The bot lists are user names too, and so become pseudonyms."""
        settings, names = self.settings.public(), self.lake.folder.names()
        return settings | {"bots": {key: list(map(names.pseudonym, bots)) for key, bots in settings["bots"].items()}}

    def parsers(self) -> dict[str, str]:
        """The fingerprint of the parser behind each language's rows in `parses`."""
        return {
            row.language: row.parser
            for row in self.lake.read("parses").select("language", "parser").distinct().collect()
        }

    def keys(self, table: str) -> set[str]:
        """For tables with as many keys as the grid has cells, however many rows they have."""
        if not self.lake.exists(table):
            return set()
        return set(self.lake.read(table).select("key").distinct().toArrow()["key"].to_pylist())

    def keys_frame(self, keys: Sequence[str]) -> DataFrame:
        return self.lake.frame(({"key": key} for key in keys), "key string")


class Outcome(NamedTuple):
    """This run's rows, all that the lake now holds, and the models that parsed."""

    counts: Counts
    totals: Counts
    models: str = ""
