"""`scores` and the rest of the lake to the files under `report/`."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import reduce
from operator import and_, or_

from pyspark.sql import Column, Window
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.engine.ledger import Counts, package_versions
from dtgrams.engine.progress import log
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Custom, Outcome, Stage
from dtgrams.features.names import DTGRAMS
from dtgrams.hashing import digest
from dtgrams.lake.arrow import collect_rows
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.queries.pairs import document_of, left_out, members, studied, with_parses
from dtgrams.lake.store import Store
from dtgrams.lake.tables import TABLES
from dtgrams.report.pipeline.curves import CurvePoint, curve_point
from dtgrams.report.pipeline.distinctive import distinctive_grams
from dtgrams.report.pipeline.page import Details, Draws, Findings, confusion_of, lake_report
from dtgrams.report.pipeline.summary import Result, by_pair, headline, summarise, terminal_table, write_scores

PAGE, SCORES, SUMMARY = "report/index.html", "report/scores.csv", "report/summary.txt"
_READS = tuple(table.name for table in TABLES if table.name != "runs")
# What the page shows in detail, and so the most that the driver holds.
DETAILED_PAIRS, DETAILED_AUTHORS, DETAILED_DOCUMENTS = 10, 40, 15


def report(run: Run) -> Outcome:
    store, settings = run.store, run.settings
    scores = collect_rows(store.read("scores"))
    origin = {"settings": digest(run.recorded_settings()), "made": f"{datetime.now(UTC):%Y%m%d-%H%M%S}"}
    if not scores:
        # Select has lost its last pair.
        _keep_earlier(store.folder, None)
        store.folder.remove("report")
        return Outcome(Counts(), Counts())
    results, latest = summarise(scores), run.ledger.latest
    show = str if settings.report.names else store.folder.names().pseudonym
    leading = [(headline(own, settings.evaluate.recipe) or [("", own[0])])[0][1] for own in by_pair(results).values()]
    findings = Findings(
        results=results,
        corpus=corpus_table(store),
        totals={stage: latest[stage].totals.as_json() for stage in ("ingest", "select") if stage in latest},
        details=_details(run, leading[:DETAILED_PAIRS], show),
        draws=_draws(store, scores, leading),
        settings=run.recorded_settings(),
        versions={table: version for table in _READS if (version := store.version(table)) is not None},
        packages=package_versions(),
        models=latest["parse"].models,
        left_out=left_out(store.folder).notes(),
        curves=_curves(store),
        cut_sentences=store.read("parses").select(F.sum("cut_sentences")).collect()[0][0] or 0,
    )
    table = io.StringIO(newline="")
    write_scores(table, scores)
    note = "Synthetic texts with planted styles. " * settings.report.synthetic + f"Parsed with {findings.models}."
    note += "".join(f"\n{each}." for each in findings.left_out)
    files = lake_report(findings)
    _keep_earlier(store.folder, origin["settings"])
    store.update_state(report=origin)
    store.folder.write(SCORES, table.getvalue().encode())
    store.folder.write(SUMMARY, f"{terminal_table(results, settings.evaluate.recipe)}\n{note}\n".encode())
    # A figure of an earlier run would pass for one of this.
    for name in store.folder.entries("report"):
        if name not in files and (name.endswith(".svg") or name == "curves.csv"):
            store.folder.remove(f"report/{name}")
    for name, content in files.items():
        store.folder.write(f"report/{name}", content.encode())
    return Outcome(Counts(len(scores)), Counts(len(scores)))


def _keep_earlier(folder: Folder, settings: str | None) -> None:
    """Copy a report that other settings made to `reports/`, away from the folder that people pass on."""
    origin = folder.state().report or {"settings": "", "made": "format-1"}
    if origin["settings"] != settings and all(map(folder.exists, (PAGE, SCORES, SUMMARY))):
        place = f"reports/{origin['made']}"
        for name in folder.entries("report"):
            if name.endswith((".html", ".csv", ".svg", ".txt")):
                folder.write(f"{place}/{name}", folder.read(f"report/{name}"))
        log.info(f"report: the earlier one is kept in {folder.url}/{place}")


def corpus_table(store: Store) -> list[dict]:
    """The paper's Table 1. Background documents have no pair."""
    documents = studied(store).select(F.explode_outer("pairs").alias("pair"), "author", "domain", "length")
    authors = documents.groupBy("pair", "domain", "author").agg(
        F.count("*").alias("documents"), F.sum("length").alias("length")
    )
    table = authors.groupBy("pair", "domain").agg(
        F.count("*").alias("authors"),
        F.sum("documents").alias("documents"),
        (F.sum("length") / F.sum("documents")).alias("length"),
        F.min("documents").alias("fewest"),
    )
    return sorted(collect_rows(table), key=lambda row: (not row["pair"], row["pair"] or "", row["domain"]))


def _curves(store: Store) -> list[CurvePoint]:
    point = ("pair", "candidates", "known", "statistics")
    authors = store.read("curves").groupBy(*point, "author")
    means = authors.agg(
        F.avg("accuracy").alias("own"), F.avg("known_chars").alias("chars"), F.sum("documents").alias("n")
    )
    points = means.groupBy(*point).agg(
        F.avg("own").alias("accuracy"),
        F.stddev("own").alias("deviation"),
        F.avg("chars").alias("known_chars"),
        F.count("*").alias("authors"),
        F.sum("n").alias("texts"),
    )
    return sorted(map(curve_point, collect_rows(points)))


def _draws(store: Store, scores: list[dict], leading: list[Result]) -> dict[str, Draws]:
    """Every configuration has the same draws, so one for each pair tells."""
    own = store.read("predictions").where(reduce(or_, map(_is_of, leading)))
    tested = defaultdict(list)
    for pair, _, texts in own.groupBy("pair", "draw").agg(F.collect_set("id")).collect():
        tested[pair].append(frozenset(texts))
    sizes = {row["pair"]: (len(row["authors"]), row["documents"] // len(row["authors"])) for row in scores}
    return {
        each.pair: Draws(
            *sizes[each.pair], len(draws), len(set(draws)), len(set().union(*draws)), len(each.author_sums)
        )
        for each in leading
        if (draws := tested[each.pair])
    }


def _is_of(result: Result) -> Column:
    return reduce(and_, (F.col(name) == getattr(result, name) for name in ("pair", "feature", "model", "params")))


def _details(run: Run, leading: list[Result], show: Callable[[str], str]) -> dict[str, Details]:
    feature = run.settings.evaluate.recipe if run.settings.evaluate.recipe in DTGRAMS else "pq-2-3-upos"
    details = {}
    for result in leading:
        authors = sorted(result.author_sums, key=show)[:DETAILED_AUTHORS]
        predictions = run.store.read("predictions").where(_is_of(result) & F.col("author").isin(authors))
        cells = predictions.groupBy("id", "author", "predicted").count().collect()
        confusion = confusion_of((text, show(author), show(named), times) for text, author, named, times in cells)
        documents = members(run.store).where((F.col("pair") == result.pair) & F.col("author").isin(authors))
        place = F.row_number().over(Window.partitionBy("author", "domain").orderBy("id"))
        sample = documents.withColumn("place", place).where(F.col("place") <= DETAILED_DOCUMENTS)
        rows = collect_rows(with_parses(run.store, sample.select("id", "author", "domain")))
        rows.sort(key=lambda row: row["id"])
        texts = [replace(document_of(row), author=show(row["author"])) for row in rows]
        grams = distinctive_grams(texts, [row["domain"] for row in rows], feature)
        details[result.pair] = Details(result, confusion, feature, grams)
    return details


def _file_hashes(run: Run) -> dict[str, str]:
    """A report that has lost a file, or has a damaged one, is made again."""
    folder = run.store.folder
    return {name: hashlib.sha256(folder.read(name)).hexdigest() for name in folder.files_below("report")}


STAGE = Stage(
    "report",
    settings=tuple(Settings().public()),
    reads=_READS,
    writes=(),
    work=Custom(report, lambda run: "write the report"),
    stamp=_file_hashes,
)
