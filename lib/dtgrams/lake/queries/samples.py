"""Which of a pair's documents the evaluation needs. Only those are translated and parsed, unless `parse.all`."""

from typing import Any

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.evaluation.trials import BACKGROUND_AUTHORS, BACKGROUND_DOCUMENTS
from dtgrams.lake.queries.pairs import studied
from dtgrams.lake.store import Store
from dtgrams.progress import log


def limits(settings: Settings) -> dict[str, Any]:
    """All that a sample depends on, so that other changes to the evaluation leave earlier stages alone."""
    protocol = settings.evaluate
    if settings.parse.all:
        return {}
    found: dict[str, Any] = {"documents": max(BACKGROUND_DOCUMENTS, protocol.documents, *protocol.known)}
    return found if protocol.candidates else found | {"draws": [settings.seed, protocol.draws, protocol.authors]}


def sampled(documents: DataFrame, settings: Settings) -> DataFrame:
    """From rows of `studied`, (pair, id, author, domain, language) for each pair that needs a document."""
    rows = documents.select(F.explode("pairs").alias("pair"), "id", "author", "domain", "language")
    rows = first_documents(rows, settings)
    return of_drawn_authors(rows, settings) if "draws" in limits(settings) else rows


def first_documents(rows: DataFrame, settings: Settings) -> DataFrame:
    """As many rows for each pair, author and domain as an evaluation can use."""
    if not (limit := limits(settings)):
        return rows
    # An id is a hash, so this is a random sample, and a new document changes it by one at most.
    place = F.row_number().over(Window.partitionBy("pair", "author", "domain").orderBy("id"))
    return rows.withColumn("place", place).where(F.col("place") <= limit["documents"]).drop("place")


def note_unparsed(store: Store) -> None:
    """For commands whose user may expect every document."""
    if count := studied(store).join(store.read("parses"), "id", "left_anti").count():
        log.warning(f"{count:,} documents are not parsed, and are left out; run with --set parse.all=true to have them")


def of_drawn_authors(rows: DataFrame, settings: Settings) -> DataFrame:
    """The rows of those authors whom some draw of their pair takes as a candidate or as background."""
    protocol, seed = settings.evaluate, F.lit(str(settings.seed))
    draws = rows.select("pair", "author").distinct().crossJoin(rows.sparkSession.range(protocol.draws).toDF("draw"))
    order = F.sha2(F.concat_ws("|", seed, "draw", "author"), 256)
    places = draws.withColumn("place", F.row_number().over(Window.partitionBy("pair", "draw").orderBy(order)))
    reached = places.where(F.col("place") <= protocol.authors + BACKGROUND_AUTHORS)
    return rows.join(reached, ["pair", "author"], "left_semi")
