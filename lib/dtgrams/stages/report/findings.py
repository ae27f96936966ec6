"""Query the lake for all that its report shows. Spark aggregates the rows, so that the driver holds only a few.

The lake is the pipeline's set of Delta tables and files. A pair is two domains (languages or subreddits) that are
compared, and a draw is a random choice of its authors and documents. A result is the mean score of one configuration (a
method, a feature and parameters) over a pair's draws. A feature is a kind of gram, a pattern that is counted in texts.
The setting `evaluate.recipe` names the feature that is shown as the method of Murauer and Specht (2021).
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from operator import or_

from pyspark.sql import Column, Window
from pyspark.sql import functions as F

from dtgrams.engine.ledger import package_versions
from dtgrams.engine.run import Run
from dtgrams.features.names import DTGRAMS
from dtgrams.lake.arrow import RowDict, collect_rows
from dtgrams.lake.queries.pairs import document_of, load_left_out, pair_members, studied_documents, with_parses
from dtgrams.lake.store import Store
from dtgrams.lake.tables import REPORTED_TABLES
from dtgrams.report.pipeline.curves import CurvePoint, curve_point
from dtgrams.report.pipeline.distinctive import distinctive_grams
from dtgrams.report.pipeline.findings import Details, Draws, Findings, confusion_percentages
from dtgrams.report.pipeline.summary import Result, group_by_pair, headline_results, summarise_scores

# These limit what the page shows in detail, and so also what the driver must hold.
MAX_DETAILED_PAIRS = 10
MAX_DETAILED_AUTHORS = 40
MAX_DOCUMENTS_PER_AUTHOR_AND_DOMAIN = 15
# Distinctive grams are shown for this feature if `evaluate.recipe` is not a DT-gram (a piece of a dependency tree).
_FALLBACK_FEATURE = "pq-2-3-upos"


def gather_findings(run: Run, scores: list[RowDict]) -> Findings:
    """Return all that the report shows, given the rows of the `scores` table, of which there must be some."""
    store = run.store
    stage_records = run.ledger.latest
    results = summarise_scores(scores)
    shown_name = str if run.settings.report.names else store.folder.names().pseudonym
    leading = _leading_results(results, run.settings.evaluate.recipe)
    return Findings(
        results=results,
        corpus=_corpus_table(store),
        totals={name: stage_records[name].totals.as_json() for name in ("ingest", "select") if name in stage_records},
        details={result.pair: _details(run, result, shown_name) for result in leading[:MAX_DETAILED_PAIRS]},
        draws=_draws_by_pair(store, scores, leading),
        settings=run.recorded_settings(),
        versions=_table_versions(store),
        packages=package_versions(),
        models=stage_records["parse"].models,
        left_out=load_left_out(store.folder).notes(),
        curves=_curve_points(store),
        cut_sentences=store.read("parses").select(F.sum("cut_sentences")).collect()[0][0] or 0,
    )


def _leading_results(results: list[Result], recipe: str) -> list[Result]:
    """Return one result for each pair: the first that the report's headline names, or else the pair's first."""
    leading = []
    for pair_results in group_by_pair(results).values():
        headlines = [result for _, result in headline_results(pair_results, recipe)]
        leading.append(headlines[0] if headlines else pair_results[0])
    return leading


def _corpus_table(store: Store) -> list[RowDict]:
    """Return the corpus's size for each pair and domain, as in Table 1 of Murauer and Specht (2021).

    `length` is the mean length of a document, and `fewest` is the smallest number of documents that an author has. The
    rows for background documents, which only show what is usual in a domain, have no pair and come last.
    """
    documents = studied_documents(store).select(F.explode_outer("pairs").alias("pair"), "author", "domain", "length")
    by_author = documents.groupBy("pair", "domain", "author").agg(
        F.count("*").alias("documents"), F.sum("length").alias("length")
    )
    by_domain = by_author.groupBy("pair", "domain").agg(
        F.count("*").alias("authors"),
        F.sum("documents").alias("documents"),
        (F.sum("length") / F.sum("documents")).alias("length"),
        F.min("documents").alias("fewest"),
    )
    return sorted(collect_rows(by_domain), key=lambda row: (not row["pair"], row["pair"] or "", row["domain"]))


def _table_versions(store: Store) -> dict[str, int]:
    """Return the Delta version of each table that has been written."""
    versions = {table: store.version(table) for table in REPORTED_TABLES}
    return {table: version for table, version in versions.items() if version is not None}


def _curve_points(store: Store) -> list[CurvePoint]:
    """Return the mean accuracy over all authors, for each pair, number of candidates and number of known documents."""
    point_columns = ("pair", "candidates", "known", "statistics", "model")
    # `statistics` says where the method learnt what is usual in each language. Each author was tested in both domains.
    # Those two results are averaged first, so that the confidence interval is taken over authors.
    author_groups = store.read("curves").groupBy(*point_columns, "author")
    by_author = author_groups.agg(
        F.avg("accuracy").alias("author_accuracy"),
        F.avg("known_chars").alias("author_chars"),
        F.sum("documents").alias("author_texts"),
    )
    points = by_author.groupBy(*point_columns).agg(
        F.avg("author_accuracy").alias("accuracy"),
        F.stddev("author_accuracy").alias("deviation"),
        F.avg("author_chars").alias("known_chars"),
        F.count("*").alias("authors"),
        F.sum("author_texts").alias("texts"),
    )
    return sorted(curve_point(row) for row in collect_rows(points))


def _draws_by_pair(store: Store, scores: list[RowDict], leading: list[Result]) -> dict[str, Draws]:
    """Return how many draws, authors and texts each pair's scores rest on.

    All configurations of a pair have the same draws, so the predictions of its `leading` result are enough to tell.
    """
    predictions = store.read("predictions").where(reduce(or_, (_belongs_to(result) for result in leading)))
    tested_ids_by_pair = defaultdict(list)
    for pair, _, ids in predictions.groupBy("pair", "draw").agg(F.collect_set("id")).collect():
        tested_ids_by_pair[pair].append(frozenset(ids))
    # All draws of a pair have the same numbers of authors and documents, so any one score gives them.
    any_score = {score["pair"]: score for score in scores}

    draws = {}
    for result in leading:
        ids_by_draw = tested_ids_by_pair[result.pair]
        if not ids_by_draw:
            continue
        authors_per_draw = len(any_score[result.pair]["authors"])
        draws[result.pair] = Draws(
            authors=authors_per_draw,
            documents=any_score[result.pair]["documents"] // authors_per_draw,
            made=len(ids_by_draw),
            distinct=len(set(ids_by_draw)),
            texts=len(set().union(*ids_by_draw)),
            all_authors=len(result.author_sums),
        )
    return draws


def _details(run: Run, result: Result, shown_name: Callable[[str], str]) -> Details:
    """Return the confusion matrix of a result, and the grams that set each author apart, for some of its authors.

    `shown_name` turns a user name into the name that the report shows, which is usually a pseudonym.
    """
    store = run.store
    # `author_sums` has a key for each author who was in some draw.
    authors = sorted(result.author_sums, key=shown_name)[:MAX_DETAILED_AUTHORS]

    predictions = store.read("predictions").where(_belongs_to(result) & F.col("author").isin(authors))
    answers = predictions.groupBy("id", "author", "predicted").count().collect()
    confusion = confusion_percentages(
        (text_id, shown_name(author), shown_name(predicted), times) for text_id, author, predicted, times in answers
    )

    recipe = run.settings.evaluate.recipe
    feature = recipe if recipe in DTGRAMS else _FALLBACK_FEATURE
    rows = _sample_documents(store, result.pair, authors)
    documents = [replace(document_of(row), author=shown_name(row["author"])) for row in rows]
    domains = [row["domain"] for row in rows]
    return Details(result, confusion, feature, distinctive_grams(documents, domains, feature))


def _sample_documents(store: Store, pair: str, authors: list[str]) -> list[RowDict]:
    """Return the rows, with texts and trees, of a few documents by each author from each domain of the pair."""
    documents = pair_members(store).where((F.col("pair") == pair) & F.col("author").isin(authors))
    rank = F.row_number().over(Window.partitionBy("author", "domain").orderBy("id"))
    sample = documents.withColumn("rank", rank).where(F.col("rank") <= MAX_DOCUMENTS_PER_AUTHOR_AND_DOMAIN)
    rows = collect_rows(with_parses(store, sample.select("id", "author", "domain")))
    return sorted(rows, key=lambda row: row["id"])


def _belongs_to(result: Result) -> Column:
    """Return whether a row of `predictions` is of this result's pair and configuration."""
    return (
        (F.col("pair") == result.pair)
        & (F.col("feature") == result.feature)
        & (F.col("model") == result.model)
        & (F.col("params") == result.params)
    )
