"""The select stage: find the authors who write in two domains, and store their comments as `documents`.

A domain is a language or, by a setting, a subreddit. A pair is two domains that are compared, such as `en-de`. A
candidate is an author whose comment lengths suggest enough documents for some pair. Only candidates, and a sample of
background authors who show what is usual in a domain, are curated: their texts are read, cleared of repeats and made
into documents.

The lake is the pipeline's set of Delta tables. Its `authors` table remembers this work, so that a run revisits only the
authors for whom something has changed:

    sources     the inputs that have comments by the author
    totals      for each domain, how much the author has written (see `totals.py`)
    is_curated  whether the author is a candidate or background. If not, the columns below are null
    curated     for each domain, the number of documents `available` before their number was capped, the ids of the
                first few that were kept (`first_ids`), and the number of comments in each kept document (`sizes`)
    dropped     how many comments curation dropped for each reason
    selected    for each domain, how many of the curated documents are in `documents`, and for which `pairs`
"""

from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.engine.settings import stored_settings
from dtgrams.engine.stage import Custom, Outcome, Stage
from dtgrams.errors import DtgramsError
from dtgrams.lake.sources import load_sources, settle
from dtgrams.progress import logging_every_minute
from dtgrams.stages.select import totals
from dtgrams.stages.select.accounting import count_comments
from dtgrams.stages.select.advice import authors_by_threshold, explain_no_pair
from dtgrams.stages.select.choosing import choose_pairs, draw_background, selected_documents, updated_authors
from dtgrams.stages.select.curating import Curator
from dtgrams.stages.select.eligibility import candidate_domains
from dtgrams.stages.select.totals import SourceChanges
from dtgrams.stages.select.writing import write_selection


def select(run: Run) -> Outcome:
    """Bring the `authors` and `documents` tables up to date with the lake's comments and the run's settings.

    If no pair has enough authors, the run fails with advice on the thresholds.
    """
    store = run.store
    sources = load_sources(store)
    # Delete any comments that a killed ingest left from inputs that it had not yet listed in the `sources` table.
    settle(store, sources)
    # `changes` says which inputs were added or removed. `keep` computes a DataFrame once, into temporary files.
    changes = totals.find_changes(run, sources)
    with store.staging() as keep, logging_every_minute(lambda: "select: still at work"):
        curator = Curator(run, keep)
        authors = _all_authors(run, changes, keep(totals.changed_totals(run, changes)))
        curator.curate(authors.where("is_changed AND is_candidate"))
        candidates = curator.with_new_summaries(authors.where("(is_changed OR is_curated) AND is_candidate"))
        pairs = choose_pairs(candidates, run.settings)

        no_pair_error = None if pairs else explain_no_pair(curator.with_new_summaries(authors), run.settings)
        if no_pair_error and store.exists("documents") and not _settings_have_worked(run, changes):
            # New settings that find nobody must not delete the documents that earlier settings found.
            raise DtgramsError(no_pair_error)

        background = draw_background(authors, pairs, curator, keep)
        # These are the new rows of `authors`, for those whose totals, curation or selection have changed.
        updated = keep(updated_authors(authors, background, pairs, curator))
        write_selection(run, changes, updated, selected_documents(updated, curator), keep)
        outcome = count_comments(store.read("authors"), updated, run.settings)
    if no_pair_error and not store.exists("documents"):
        raise DtgramsError(no_pair_error)
    # If the lake has lost its last pair, the later stages must still run to clear away their old results.
    run.no_results_reason = no_pair_error
    return outcome


def pair_sizes(run: Run, changes: SourceChanges) -> dict[str, dict[str, int]]:
    """Return the numbers of `authors` and `documents` in each pair, as `dtgrams status` shows them."""
    if changes.from_scratch:
        # The smaller `authors` table is missing, half-written or from other settings, so count the documents instead.
        rows = run.store.read("documents").select("author", "pairs", F.lit(1).alias("documents"))
    else:
        rows = run.store.read("authors").where("is_curated").select("author", F.inline("selected"))
    by_pair = rows.withColumn("pair", F.explode("pairs")).groupBy("pair")
    sizes = by_pair.agg(F.count_distinct("author"), F.sum("documents")).collect()
    return {pair: {"authors": authors, "documents": documents} for pair, authors, documents in sorted(sizes)}


def thresholds(run: Run, changes: SourceChanges) -> list[dict[str, Any]]:
    """Return an upper bound on each pair's number of authors under other thresholds, for `dtgrams status`.

    Inputs that were ingested after the last selection are counted too.
    """
    changed = totals.changed_totals(run, changes)
    unchanged = totals.unchanged_authors(run, changes, changed)
    return authors_by_threshold(unchanged.select("totals").union(changed.select("totals")), run.settings)


def _settings_have_worked(run: Run, changes: SourceChanges) -> bool:
    """Return whether the lake's documents were made with this run's settings, so that only the input has changed."""
    last_run = run.ledger.latest.get("select")
    has_succeeded = not changes.from_scratch or (last_run is not None and last_run.status != "failed")
    names = ("ingest", *totals.SETTINGS)
    return has_succeeded and run.settings.values_of(names) == stored_settings(run.store.folder).values_of(names)


def _all_authors(run: Run, changes: SourceChanges, changed_totals: DataFrame) -> DataFrame:
    """Return a row of `authors` for everyone, with `is_changed`, `is_candidate` and a candidate's `domains` added.

    An author whose totals have changed gets the new totals, and counts as not yet curated.
    """
    unchanged = totals.unchanged_authors(run, changes, changed_totals).withColumn("is_changed", F.lit(False))
    changed = changed_totals.withColumns({"is_changed": F.lit(True), "is_curated": F.lit(False)})
    authors = unchanged.unionByName(changed, allowMissingColumns=True)
    # Every candidate gets curated, so an unchanged author who was not curated is no candidate, and needs no estimate.
    domains = F.when(F.col("is_changed") | F.col("is_curated"), candidate_domains(run.settings))
    is_candidate = F.coalesce(F.size("domains") > 0, F.lit(False))
    return authors.withColumn("domains", domains).withColumn("is_candidate", is_candidate)


STAGE = Stage(
    "select",
    settings=totals.SETTINGS,
    reads=("comments", "tallies"),
    writes=("authors", "documents"),
    work=Custom(select, lambda run: "look again at the authors whose comments or settings have changed"),
)
