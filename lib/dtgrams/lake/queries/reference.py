"""A lake's language statistics, for `attribute --background`. They are aggregates, with no text and no name."""

from pathlib import Path

from pyspark.sql import Window
from pyspark.sql import functions as F

from dtgrams.errors import DtgramsError
from dtgrams.evaluation.trials import BACKGROUND_DOCUMENTS
from dtgrams.lake.queries.pairs import document_of, with_parses
from dtgrams.lake.store import Store
from dtgrams.methods.background.selection import MAX_BACKGROUND_TEXTS
from dtgrams.methods.background.statistics import (
    MIN_AUTHORS,
    MIN_TEXTS,
    BackgroundStatistics,
    has_enough_texts,
    statistics_of,
)
from dtgrams.output import replacing
from dtgrams.progress import log


def export_reference(store: Store, out: str) -> dict[str, int]:
    """Write the statistics of each language that has enough parsed documents. Gives the number used in each."""
    if not store.exists("parses"):
        raise DtgramsError("the lake has no parses yet; `dtgrams run --until parse` makes them")
    # Translations are left out, since a machine's habits are not the language's.
    documents = store.read("documents").select("id", "author", "language").join(store.read("parses"), "id", "left_semi")
    # Each author's first document, then each one's second, so that nobody's style is taken for the language's.
    turns = documents.withColumn("turn", F.row_number().over(Window.partitionBy("language", "author").orderBy("id")))
    place = F.row_number().over(Window.partitionBy("language").orderBy("turn", "id"))
    sample = turns.where(F.col("turn") <= BACKGROUND_DOCUMENTS).withColumn("place", place)
    sample = sample.where(F.col("place") <= MAX_BACKGROUND_TEXTS)
    statistics, sizes = {}, {}
    for language in sorted(row.language for row in sample.select("language").distinct().collect()):
        rows = with_parses(store, sample.where(F.col("language") == language).select("id", "author"))
        texts = [document_of(row.asDict()) for row in rows.orderBy("id").collect()]
        if has_enough_texts(texts):
            statistics[language], sizes[language] = statistics_of(texts), len(texts)
        else:
            log.warning(f"'{language}' is left out: it has too few documents or authors")
    if not statistics:
        raise DtgramsError(f"no language in the lake has {MIN_TEXTS} parsed documents by {MIN_AUTHORS} authors")
    with replacing(Path(out)) as draft:
        draft.write_bytes(BackgroundStatistics(statistics).to_json())
    return sizes
