"""Choosing the sample of a pair's documents that the evaluation needs.

Only the sample is translated and parsed, unless the setting `parse.all` is true. A pair is two domains, usually
languages, between which authors are attributed. A draw is one seeded random choice of candidate authors, and of
background authors who show what is usual in each domain.
"""

from typing import Any

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.evaluation.trials import BACKGROUND_AUTHORS, BACKGROUND_DOCUMENTS
from dtgrams.lake.queries.pairs import studied_documents
from dtgrams.lake.store import Store
from dtgrams.progress import log


def sampling_settings(settings: Settings) -> dict[str, Any]:
    """Return the settings that the sample depends on, or an empty dict if every document is wanted.

    The key `documents` gives the most documents to keep of one author in one domain. The key `draws` is present only
    if the sample is limited to the authors in the draws. The pipeline's stages hash the result rather than all the
    settings under `evaluate`, so that other changes to the evaluation do not make them run again.
    """
    if settings.parse.all:
        return {}
    evaluation = settings.evaluate
    # An author may serve as background, as a candidate in a draw, or with each number of `known` documents in a curve.
    limits: dict[str, Any] = {"documents": max(BACKGROUND_DOCUMENTS, evaluation.documents, *evaluation.known)}
    # `candidates` asks for curves of accuracy against the number of candidates, and those use every author.
    if not evaluation.candidates:
        limits["draws"] = [settings.seed, evaluation.draws, evaluation.authors]
    return limits


def sampled(documents: DataFrame, settings: Settings) -> DataFrame:
    """Return a row (pair, id, author, domain, language) for each document in each pair's sample.

    `documents` has the rows of `studied_documents`: one for each document, with the list of its `pairs`.
    """
    rows = documents.select(F.explode("pairs").alias("pair"), "id", "author", "domain", "language")
    rows = first_documents(rows, settings)
    if "draws" in sampling_settings(settings):
        return of_drawn_authors(rows, settings)
    return rows


def first_documents(rows: DataFrame, settings: Settings) -> DataFrame:
    """Keep only as many rows for each pair, author and domain as the evaluation can use, in the order of `id`."""
    limits = sampling_settings(settings)
    if not limits:
        return rows
    # An id is a hash, so this is a random sample, and a new document displaces at most one of its members.
    rank = F.row_number().over(Window.partitionBy("pair", "author", "domain").orderBy("id"))
    return rows.withColumn("place", rank).where(F.col("place") <= limits["documents"]).drop("place")


def of_drawn_authors(rows: DataFrame, settings: Settings) -> DataFrame:
    """Keep the rows of the authors whom some draw of their pair takes as a candidate or as background."""
    evaluation = settings.evaluate
    draws = rows.sparkSession.range(evaluation.draws).toDF("draw")
    authors_in_draws = rows.select("pair", "author").distinct().crossJoin(draws)
    # A draw takes the first authors in the order of this hash, which `dtgrams.evaluation.trials` computes too.
    random_order = F.sha2(F.concat_ws("|", F.lit(str(settings.seed)), "draw", "author"), 256)
    rank = F.row_number().over(Window.partitionBy("pair", "draw").orderBy(random_order))
    drawn = authors_in_draws.withColumn("place", rank).where(F.col("place") <= evaluation.authors + BACKGROUND_AUTHORS)
    return rows.join(drawn, ["pair", "author"], "left_semi")


def warn_if_unparsed(store: Store) -> None:
    """Warn if some documents have no parse, for commands whose user may expect every document in the result."""
    unparsed = studied_documents(store).join(store.read("parses"), "id", "left_anti").count()
    if unparsed:
        log.warning(
            f"{unparsed:,} documents are not parsed, and are left out; run with --set parse.all=true to have them"
        )
