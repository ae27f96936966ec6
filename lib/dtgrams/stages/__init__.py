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
    ("translate", "translate documents into their authors' other language, if the settings ask for that"),
    ("parse", "parse the documents into dependency trees"),
    ("count", "count patterns in each document, such as DT-grams, into the table gram_counts"),
    ("weight", "turn the counts into TF-IDF weights, in the tables idf and tfidf"),
    ("encode", "store a multilingual encoder's states for each document, if the settings name an encoder"),
    ("evaluate", "learn the authors in one language, and measure how well they are recognised in the other"),
    ("report", "write the report"),
)
STAGE_NAMES = tuple(name for name, _ in STAGES)


def pipeline() -> "list[Stage]":
    """Import every stage, and return their declarations in running order."""
    return [import_module(f"{__name__}.{name}").STAGE for name in STAGE_NAMES]
