"""`scores` and the rest of the lake to the files under `report/`."""

import io
from collections.abc import Callable
from dataclasses import replace

from pyspark.sql import Window
from pyspark.sql import functions as F

from dtgrams.engine.ledger import Counts, package_versions
from dtgrams.engine.run import Outcome, Run
from dtgrams.features.names import DTGRAMS
from dtgrams.lake.pairs import members, parsed, studied
from dtgrams.lake.tables import Lake
from dtgrams.report.distinctive import distinctive_grams
from dtgrams.report.pages import Details, Findings, lake_report
from dtgrams.report.summary import Result, by_pair, headline, summarise, terminal_table, write_scores
from dtgrams.stages.count import document_of

READS = (
    "sources",
    "comments",
    "documents",
    "translations",
    "parses",
    "gram_counts",
    "idf",
    "tfidf",
    "predictions",
    "scores",
)
PAGE, SCORES, SUMMARY = "report/index.html", "report/scores.csv", "report/summary.txt"
# What the page shows in detail, and so the most that the driver holds.
DETAILED_PAIRS, DETAILED_AUTHORS, DETAILED_DOCUMENTS = 10, 40, 15


def depends_on(run: Run) -> object:
    return run.settings.public(), [run.lake.folder.exists(name) for name in (PAGE, SCORES, SUMMARY)]


def report(run: Run) -> Outcome:
    lake, settings = run.lake, run.settings
    scores = lake.read("scores").toArrow().to_pylist()
    results, latest = summarise(scores), run.ledger.latest
    show = str if settings.report.names else lake.folder.names().pseudonym
    leading = [(headline(own, settings.evaluate.recipe) or [("", own[0])])[0][1] for own in by_pair(results).values()]
    findings = Findings(
        results=results,
        corpus=corpus_table(lake),
        totals={stage: latest[stage].totals.as_json() for stage in ("ingest", "select") if stage in latest},
        details=_details(run, leading[:DETAILED_PAIRS], show),
        trial_sizes={row["pair"]: (len(row["authors"]), row["documents"] // len(row["authors"])) for row in scores},
        settings=run.recorded_settings(),
        versions={table: version for table in READS if (version := lake.version(table)) is not None},
        packages=package_versions(),
        models=latest["parse"].models,
        cut_sentences=lake.read("parses").select(F.sum("cut_sentences")).collect()[0][0] or 0,
    )
    table = io.StringIO(newline="")
    write_scores(table, scores)
    note = "Synthetic texts with planted styles. " * settings.report.synthetic + f"Parsed with {findings.models}."
    lake.folder.write(SCORES, table.getvalue().encode())
    lake.folder.write(SUMMARY, f"{terminal_table(results, settings.evaluate.recipe)}\n{note}\n".encode())
    lake.folder.write(PAGE, lake_report(findings).encode())
    return Outcome(Counts(len(scores)), Counts(len(scores)), findings.models)


def corpus_table(lake: Lake) -> list[dict]:
    """The paper's Table 1. Background documents have no pair."""
    documents = studied(lake).select(
        F.explode_outer("pairs").alias("pair"), "author", "domain", F.length("text").alias("length")
    )
    authors = documents.groupBy("pair", "domain", "author").agg(
        F.count("*").alias("documents"), F.sum("length").alias("length")
    )
    table = authors.groupBy("pair", "domain").agg(
        F.count("*").alias("authors"),
        F.sum("documents").alias("documents"),
        (F.sum("length") / F.sum("documents")).alias("length"),
        F.min("documents").alias("fewest"),
    )
    return sorted(
        (row.asDict() for row in table.collect()), key=lambda row: (not row["pair"], row["pair"] or "", row["domain"])
    )


def _details(run: Run, leading: list[Result], show: Callable[[str], str]) -> dict[str, Details]:
    feature = run.settings.evaluate.recipe if run.settings.evaluate.recipe in DTGRAMS else "pq-2-3-upos"
    details = {}
    for result in leading:
        authors = list(result.author_sums)[:DETAILED_AUTHORS]
        same = {name: getattr(result, name) for name in ("pair", "feature", "model", "params")}
        predictions = run.lake.read("predictions").where(F.col("author").isin(authors))
        for name, value in same.items():
            predictions = predictions.where(F.col(name) == value)
        cells = predictions.groupBy("author", "predicted").count().collect()
        documents = members(run.lake).where((F.col("pair") == result.pair) & F.col("author").isin(authors))
        place = F.row_number().over(Window.partitionBy("author", "domain").orderBy("id"))
        sample = documents.withColumn("place", place).where(F.col("place") <= DETAILED_DOCUMENTS).select("id", "domain")
        rows = parsed(run.lake).join(F.broadcast(sample), "id", "inner").toArrow().sort_by("id").to_pylist()
        texts = [replace(document_of(row), author=show(row["author"])) for row in rows]
        grams = distinctive_grams(texts, [row["domain"] for row in rows], feature)
        details[result.pair] = Details(result, {(show(a), show(b)): count for a, b, count in cells}, feature, grams)
    return details
