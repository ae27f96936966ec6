"""The stages of the Spark pipeline, in the order in which they run.

Each stage is a module of this package that declares a `STAGE`, and has a line in `STAGES`. Stages never import one
another: they share data only through the lake, the set of Delta tables that the pipeline keeps.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dtgrams.engine.stage import Stage

# Each stage's name and help text. The modules are imported later, so that `dtgrams --help` does not import Spark.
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
    """Import every stage, and return their declarations in running order."""
    return [import_module(f"{__name__}.{name}").STAGE for name in STAGE_NAMES]
