"""How much each author has written in each domain: the sum of their tallies, kept in `authors`."""

from collections.abc import Iterable
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.engine.run import Run
from dtgrams.hashing import digest
from dtgrams.lake.sources import StoredSource
from dtgrams.lake.store import by_same_people, is_one_of, with_person

SETTINGS = ("select", "bots", "pairs")
# The values of `select.min_chars` that `dtgrams status` compares.
LENGTHS = (1_000, 2_000, 3_000)
# The domain of comments that no pair can use.
NO_DOMAIN = ""


@dataclass(frozen=True)
class Changes:
    """How the lake's sources differ from those that `authors` has counted.

    With `from_scratch` that table cannot be built on: there is none, its settings differ, or its run was killed.
    """

    sources: frozenset[str]
    added: frozenset[str]
    removed: frozenset[str]
    from_scratch: bool


def find_changes(run: Run, stored: Iterable[StoredSource]) -> Changes:
    sources = frozenset(each.source for each in stored)
    state = run.store.folder.state().selected
    is_usable = state.get("settings") == _settings_hash(run.settings)
    counted = frozenset(state["sources"] if is_usable else ())
    return Changes(sources, sources - counted, counted - sources, from_scratch=not is_usable)


def begin_writing(run: Run) -> None:
    """Should the run die before `end_writing`, the next one selects from scratch."""
    run.store.update_state(selected={})


def end_writing(run: Run, changes: Changes) -> None:
    run.store.update_state(selected={"settings": _settings_hash(run.settings), "sources": sorted(changes.sources)})


def changed_totals(run: Run, changes: Changes) -> DataFrame:
    """(author, sources, totals) for the authors of the sources that were added or removed."""
    store, settings = run.store, run.settings
    tallies, authors = store.read("tallies"), store.read("authors")
    new = tallies.where(is_one_of("source", changes.added))
    if changes.removed:
        # A removed source's tallies went with it, so its authors are counted afresh. Some may have nothing left.
        lost = authors.where(f"exists(sources, source -> {is_one_of('source', changes.removed)})")
        affected = lost.select("author").union(new.select("author"))
        affected = with_person(affected).groupBy("person").agg(F.min("author").alias("author"))
        left = store.of_authors(tallies.where(is_one_of("source", changes.sources)), affected)
        counted = with_person(_added_up(_counted(left, settings), settings)).withColumnRenamed("author", "spelling")
        rows = affected.join(counted, "person", "left")
        return rows.select(F.coalesce("spelling", "author").alias("author"), "sources", "totals")
    parts = _counted(new, settings)
    if changes.added and not changes.from_scratch:
        parts = parts.unionByName(store.of_authors(authors, new).select("author", "sources", F.inline("totals")))
    return _added_up(parts, settings)


def unchanged_authors(run: Run, changes: Changes, changed: DataFrame) -> DataFrame:
    """The rows of `authors` that still hold."""
    authors = run.store.read("authors").drop("bucket")
    return authors.limit(0) if changes.from_scratch else by_same_people(authors, changed, "left_anti")


def lengths(settings: Settings) -> list[int]:
    """In a total, `long` has the number of comments that reach each of these, and `short_chars` the others' length."""
    return sorted({*LENGTHS, settings.select.min_chars})


def domain(settings: Settings) -> Column:
    """The domain of a row with an author, a language and a subreddit."""
    name = F.col("language")
    if settings.select.domain == "subreddit":
        name = F.when(name == settings.select.language, F.regexp_replace(F.lower("subreddit"), r"\W", "_"))
    asked = sorted({side for pair in settings.pairs for side in pair.split("-")})
    is_asked = name.isin(asked) if asked else name.isNotNull()
    return F.when(is_asked & ~is_listed_bot(settings), name).otherwise(NO_DOMAIN)


def is_listed_bot(settings: Settings) -> Column:
    return F.lower("author").isin(list(settings.bots.add))


def _counted(tallies: DataFrame, settings: Settings) -> DataFrame:
    def long(least: int) -> Column:
        return F.size(F.filter("lengths", lambda length: length >= least)).cast("long")

    def short_chars(least: int) -> Column:
        # Comments are joined with two line breaks.
        short = F.filter("lengths", lambda length: length < least)
        return F.aggregate(short, F.lit(0).cast("long"), lambda chars, length: chars + length + 2)

    return tallies.select(
        "author",
        F.array("source").alias("sources"),
        domain(settings).alias("domain"),
        F.size("lengths").cast("long").alias("comments"),
        F.array(*map(long, lengths(settings))).alias("long"),
        F.array(*map(short_chars, lengths(settings))).alias("short_chars"),
    )


def _added_up(parts: DataFrame, settings: Settings) -> DataFrame:
    def sums(column: str) -> Column:
        return F.array(*(F.sum(F.col(column)[place]) for place in range(len(lengths(settings))))).alias(column)

    sources = F.sort_array(F.array_distinct(F.flatten(F.collect_list("sources")))).alias("sources")
    # Reddit ignores letter case in names. The first spelling in order stands for all, whichever came first in time.
    author = F.min("author").alias("author")
    groups = with_person(parts).repartition("person").groupBy("person", "domain")
    domains = groups.agg(author, sources, F.sum("comments").alias("comments"), sums("long"), sums("short_chars"))
    totals = F.sort_array(F.collect_list(F.struct("domain", "comments", "long", "short_chars")))
    return domains.groupBy("person").agg(author, sources, totals.alias("totals")).drop("person")


def _settings_hash(settings: Settings) -> str:
    return digest(settings.named(SETTINGS))
