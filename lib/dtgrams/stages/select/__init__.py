"""`comments` to `documents`: bilingual authors by pair, and a sample of other authors as background.

`authors` has a row for each author: their `totals`, what curation found in each domain (`curated`), and how many of
those documents are in `documents`, and for which pairs (`selected`). A run revisits only the authors for whom one of
these changes.
"""

from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.engine.progress import log, ticking
from dtgrams.engine.run import Run
from dtgrams.engine.settings import stored_settings
from dtgrams.engine.stage import Custom, Outcome, Stage
from dtgrams.errors import DtgramsError
from dtgrams.lake.sources import load_sources, settle
from dtgrams.lake.store import Keep
from dtgrams.stages.select import census, totals
from dtgrams.stages.select.curating import Curator
from dtgrams.stages.select.totals import Changes
from dtgrams.stages.select.writing import write_selection


def select(run: Run) -> Outcome:
    store, settings, sources = run.store, run.settings, load_sources(run.store)
    settle(store, sources)
    changes = totals.find_changes(run, sources)
    with store.staging() as keep, ticking(lambda: "select: still at work"):
        curator = Curator(run, keep)
        changed = keep(totals.changed_totals(run, changes))
        authors = _all_authors(run, changes, changed)
        curator.curate(authors.where("is_changed AND is_candidate"))
        pairs = _pairs(curator.summarised(authors.where("(is_changed OR is_curated) AND is_candidate")), settings)
        problem = None if pairs else census.near_misses(curator.summarised(authors), settings)
        if problem and store.exists("documents") and not _has_proven_settings(run, changes):
            # Settings that find nobody must not undo those that did.
            raise DtgramsError(problem)
        background = _background(authors, pairs, curator, keep)
        updated = keep(_updated(authors, background, pairs, curator))
        write_selection(run, changes, updated, _documents(updated, curator), keep)
        counts, overall = census.account(store.read("authors"), updated, settings)
    if problem and not store.exists("documents"):
        raise DtgramsError(problem)
    run.dead_end = problem
    return Outcome(counts, overall)


def pair_sizes(run: Run, changes: Changes) -> dict[str, dict[str, int]]:
    """The number of authors and documents in each pair."""
    if changes.from_scratch:
        rows = run.store.read("documents").select("author", "pairs", F.lit(1).alias("documents"))
    else:
        rows = run.store.read("authors").where("is_curated").select("author", F.inline("selected"))
    pairs = rows.withColumn("pair", F.explode("pairs")).groupBy("pair")
    sizes = pairs.agg(F.count_distinct("author"), F.sum("documents")).collect()
    return {pair: {"authors": authors, "documents": documents} for pair, authors, documents in sorted(sizes)}


def thresholds(run: Run, changes: Changes) -> list[dict[str, Any]]:
    """How many authors each pair would have at most under other settings, counting sources not yet selected from."""
    changed = totals.changed_totals(run, changes)
    unchanged = totals.unchanged_authors(run, changes, changed)
    return census.thresholds(unchanged.select("totals").union(changed.select("totals")), run.settings)


def _has_proven_settings(run: Run, changes: Changes) -> bool:
    """Whether the documents were made with this run's settings, so that only the input can have changed."""
    names, last = ("ingest", *totals.SETTINGS), run.ledger.latest.get("select")
    has_worked = not changes.from_scratch or (last is not None and last.status != "failed")
    return has_worked and run.settings.named(names) == stored_settings(run.store.folder).named(names)


def _all_authors(run: Run, changes: Changes, changed: DataFrame) -> DataFrame:
    """The rows of `authors` with today's totals, and the `domains` in which each is a candidate."""
    unchanged = totals.unchanged_authors(run, changes, changed).withColumn("is_changed", F.lit(False))
    renewed = changed.withColumns({"is_changed": F.lit(True), "is_curated": F.lit(False)})
    authors = unchanged.unionByName(renewed, allowMissingColumns=True)
    # Of the unchanged authors, only those who were curated can be candidates.
    domains = F.when(F.col("is_changed") | F.col("is_curated"), census.candidate_domains(run.settings))
    is_candidate = F.coalesce(F.size("domains") > 0, F.lit(False))
    return authors.withColumn("domains", domains).withColumn("is_candidate", is_candidate)


def _pairs(candidates: DataFrame, settings: Settings) -> list[str]:
    """The pairs that have enough authors."""
    sizes = candidates.select(F.explode(_own_pairs(settings)["pair"]).alias("pair")).groupBy("pair").count()
    found = sorted(sizes.where(F.col("count") >= settings.select.min_authors).collect())
    if found:
        log.info("select: " + ", ".join(f"{pair} has {count:,} authors" for pair, count in found))
        for pair in sorted(set(settings.pairs) - {pair for pair, _ in found}):
            log.warning(f"select: {pair} has too few authors and is left out; `dtgrams status` shows how near it came")
    return [pair for pair, _ in found]


def _own_pairs(settings: Settings) -> Column:
    return census.pairs_of(census.curated_documents(), settings, settings.select.min_documents)


def _background(authors: DataFrame, pairs: list[str], curator: Curator, keep: Keep) -> DataFrame:
    """The rows of the authors who are drawn as background, which are then curated."""
    settings, sides = curator.run.settings, sorted({side for pair in pairs for side in pair.split("-")})
    able = authors.where("NOT is_candidate").select("*", F.inline(census.possible_documents(settings)))
    able = able.where(F.col("domain").isin(sides) & (F.col("documents") > 0))
    place = F.row_number().over(Window.partitionBy("domain").orderBy(F.sha2("author", 256)))
    drawn = able.withColumn("place", place).where(F.col("place") <= settings.select.background)
    same = (F.first(name).alias(name) for name in authors.columns if name not in ("author", "domains"))
    drawn = keep(drawn.groupBy("author").agg(F.sort_array(F.collect_list("domain")).alias("domains"), *same))
    curator.curate(drawn.where("NOT (curated.domain <=> domains)"))
    return drawn


def _with_quotas(drawn: DataFrame, settings: Settings) -> DataFrame:
    """How many documents the background authors give: each one's first, then each one's second, until enough."""
    documents = drawn.select("author", F.inline("curated")).select("author", "domain", F.posexplode("first_ids"))
    place = F.row_number().over(Window.partitionBy("domain").orderBy("pos", "col"))
    taken = documents.withColumn("place", place).where(F.col("place") <= settings.select.background)
    quotas = taken.groupBy("author", "domain").count().groupBy("author")
    return drawn.join(quotas.agg(F.collect_list(F.struct("domain", "count")).alias("quotas")), "author", "left")


def _updated(authors: DataFrame, background: DataFrame, pairs: list[str], curator: Curator) -> DataFrame:
    """The new rows of the authors whose totals, curation or selection differ from what is stored."""
    others = curator.summarised(authors.where("is_changed OR is_curated").join(background, "author", "left_anti"))
    drawn = _with_quotas(curator.summarised(background), curator.run.settings)
    rows = others.withColumn("is_kept", F.col("is_candidate")).unionByName(
        drawn.withColumn("is_kept", F.lit(True)), allowMissingColumns=True
    )
    own = F.filter(_own_pairs(curator.run.settings), lambda each: F.col("is_candidate") & each["pair"].isin(pairs))

    def selection(side: Column) -> Column:
        names = F.filter("own", lambda each: F.array_contains(each["domains"], side["domain"]))["pair"]
        quota = F.get(F.filter("quotas", lambda each: each["domain"] == side["domain"]), 0)["count"]
        count = F.when(F.size(names) > 0, F.size(side["sizes"])).otherwise(F.coalesce(quota, F.lit(0))).cast("int")
        return F.struct(side["domain"].alias("domain"), F.sort_array(names).alias("pairs"), count.alias("documents"))

    rows = rows.withColumn("own", own).withColumn("chosen", F.transform("curated", selection))
    rows = rows.withColumns({name: F.when(F.col("is_kept"), F.col(name)) for name in ("curated", "dropped", "chosen")})
    return rows.where("is_changed OR NOT (chosen <=> selected)").select(
        *("author", "sources", "totals", "curated", "dropped", "domains", "is_candidate"),
        F.col("chosen").alias("selected"),
        F.col("is_kept").alias("is_curated"),
    )


def _documents(updated: DataFrame, curator: Curator) -> DataFrame:
    """All documents that these authors should have."""
    giving = updated.where("exists(selected, side -> side.documents > 0)")
    # Another author's comments may have changed what an author gives, such as by completing a pair.
    curator.curate(giving.join(curator.summaries(), "author", "left_anti"))
    sides = giving.select("author", F.inline("selected"))
    return curator.documents().join(sides, ["author", "domain"], "inner").where("place < documents")


STAGE = Stage(
    "select",
    settings=totals.SETTINGS,
    reads=("comments", "tallies"),
    writes=("authors", "documents"),
    work=Custom(select, lambda run: "look again at the authors whose comments or settings have changed"),
)
