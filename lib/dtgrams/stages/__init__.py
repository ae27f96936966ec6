"""The pipeline. Each stage is a module here with a `STAGE`, and a line in `STAGES`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dtgrams.engine.stage import Stage

# By name, so that `dtgrams --help` can list them without importing Spark.
STAGES = (
    ("ingest", "read dumps, corpora and tables into the lake"),
    ("select", "find bilingual authors and their documents"),
    ("translate", "translate one side of a pair, for the paper's baseline"),
    ("parse", "parse the documents"),
    ("count", "count the grams of each document into gram_counts"),
    ("weight", "weight the counts into idf and tfidf"),
    ("evaluate", "run the trials"),
    ("report", "write the report"),
)
STAGE_NAMES = tuple(name for name, _ in STAGES)


def pipeline() -> "list[Stage]":
    return [import_module(f"{__name__}.{name}").STAGE for name in STAGE_NAMES]
