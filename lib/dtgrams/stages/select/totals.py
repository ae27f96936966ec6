"""Add up how much each author has written in each domain, from the `tallies` table and without reading any text.

The lake is the pipeline's set of Delta tables and files. A domain is a language or, with `select.domain = "subreddit"`,
a subreddit. A pair is two domains that are compared. A source is one input of the lake, such as a Reddit dump, and
`tallies` has the length of each of its comments. The sums are stored in the `totals` column of the `authors` table, as
an array with one struct for each domain:

    domain       the domain, or `NO_DOMAIN`
    comments     the author's number of comments in that domain
    long         for each of `length_thresholds`, the number of comments that are at least that long
    short_chars  for each of `length_thresholds`, the length that the shorter comments would have if joined

Only the authors of sources that were added or removed since the last run are added up again.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.engine.run import Run
from dtgrams.hashing import digest
from dtgrams.lake.delta.sql import is_one_of, join_by_person, with_person
from dtgrams.lake.sources import StoredSource

# The settings that the select stage depends on.
SETTINGS = ("select", "bots", "pairs")
# The values of `select.min_chars` that `dtgrams status` compares.
COMPARED_MIN_CHARS = (1_000, 2_000, 3_000)
# The domain of comments that no pair can use: those of listed bots, and those in domains that were not asked for.
NO_DOMAIN = ""
# Short comments are joined with two line breaks.
_SEPARATOR_CHARS = 2


@dataclass(frozen=True)
class SourceChanges:
    """How the lake's sources differ from those that the `authors` table has counted.

    Attributes:
        sources: The names of all sources that the lake has.
        added, removed: The sources that are not counted yet, and those that are counted but have left the lake.
        from_scratch: The table must be made anew, because it is missing, was made with other settings, or was being
            written when a run was killed. All sources then count as added.
    """

    sources: frozenset[str]
    added: frozenset[str]
    removed: frozenset[str]
    from_scratch: bool


def find_changes(run: Run, stored: Iterable[StoredSource]) -> SourceChanges:
    """Compare the lake's sources and the run's settings with those that the last selection recorded."""
    sources = frozenset(source.source for source in stored)
    last_selection = run.store.folder.state().selected
    is_usable = last_selection.get("settings") == _settings_hash(run.settings)
    counted = frozenset(last_selection["sources"] if is_usable else ())
    return SourceChanges(sources, added=sources - counted, removed=counted - sources, from_scratch=not is_usable)


def mark_incomplete(run: Run) -> None:
    """Clear the record of the last selection. If the run dies before `mark_complete`, the next starts from scratch."""
    run.store.update_state(selected={})


def mark_complete(run: Run, changes: SourceChanges) -> None:
    """Record the settings and sources that the `authors` and `documents` tables are up to date with."""
    run.store.update_state(selected={"settings": _settings_hash(run.settings), "sources": sorted(changes.sources)})


def changed_totals(run: Run, changes: SourceChanges) -> DataFrame:
    """Return `author`, `sources` and the new `totals` for each author of a source that was added or removed.

    An author who has no comments left has null for `sources` and `totals`.
    """
    store = run.store
    tallies = store.read("tallies")
    authors = store.read("authors")
    new_tallies = tallies.where(is_one_of("source", changes.added))

    if changes.removed:
        # A removed source's tallies are deleted and cannot be subtracted, so its authors are counted afresh.
        of_removed = authors.where(f"exists(sources, source -> {is_one_of('source', changes.removed)})")
        names = of_removed.select("author").union(new_tallies.select("author"))
        # `person` is the same for all spellings of a name. `of_authors` narrows a table to some authors' rows.
        affected = with_person(names).groupBy("person").agg(F.min("author").alias("author"))
        remaining_tallies = store.of_authors(tallies.where(is_one_of("source", changes.sources)), affected)
        recounted = _sum_by_author(_subtotals(remaining_tallies, run.settings), run.settings)
        recounted = with_person(recounted).withColumnRenamed("author", "spelling")
        rows = affected.join(recounted, "person", "left")
        return rows.select(F.coalesce("spelling", "author").alias("author"), "sources", "totals")

    subtotals = _subtotals(new_tallies, run.settings)
    if changes.added and not changes.from_scratch:
        # The new sources' numbers are added to what is already stored for their authors.
        stored_totals = store.of_authors(authors, new_tallies).select("author", "sources", F.inline("totals"))
        subtotals = subtotals.unionByName(stored_totals)
    return _sum_by_author(subtotals, run.settings)


def unchanged_authors(run: Run, changes: SourceChanges, changed: DataFrame) -> DataFrame:
    """Return the stored rows of `authors` that are still valid: those of authors not in `changed` in any spelling."""
    # `bucket` is a hash of the author that the table is sorted on. It is added again on writing.
    authors = run.store.read("authors").drop("bucket")
    if changes.from_scratch:
        return authors.limit(0)
    return join_by_person(authors, changed, "left_anti")


def length_thresholds(settings: Settings) -> list[int]:
    """Return the minimum lengths that `long` and `short_chars` have an entry for, in their order."""
    return sorted({*COMPARED_MIN_CHARS, settings.select.min_chars})


def comment_domain(settings: Settings) -> Column:
    """Return the domain, or `NO_DOMAIN`, of rows that have an `author`, a `language` and a `subreddit`."""
    if settings.select.domain == "subreddit":
        subreddit = F.regexp_replace(F.lower("subreddit"), r"\W", "_")
        domain = F.when(F.col("language") == settings.select.language, subreddit)
    else:
        domain = F.col("language")
    asked_for = domains_of(settings.pairs)
    is_asked_for = domain.isin(asked_for) if asked_for else domain.isNotNull()
    return F.when(is_asked_for & ~is_listed_bot(settings), domain).otherwise(NO_DOMAIN)


def domains_of(pairs: Iterable[str]) -> list[str]:
    """Return the sorted domains of pairs such as `en-de`."""
    return sorted({domain for pair in pairs for domain in pair.split("-")})


def is_listed_bot(settings: Settings) -> Column:
    """Return whether a row's `author` is named in the setting `bots.add`."""
    return F.lower("author").isin(list(settings.bots.add))


def _subtotals(tallies: DataFrame, settings: Settings) -> DataFrame:
    """Turn each row of `tallies` into one with `author`, `sources` and the fields of an entry of `totals`."""

    def count_long(min_chars: int) -> Column:
        return F.size(F.filter("lengths", lambda length: length >= min_chars)).cast("long")

    def sum_short_chars(min_chars: int) -> Column:
        short = F.filter("lengths", lambda length: length < min_chars)
        return F.aggregate(short, F.lit(0).cast("long"), lambda chars, length: chars + length + _SEPARATOR_CHARS)

    thresholds = length_thresholds(settings)
    return tallies.select(
        "author",
        F.array("source").alias("sources"),
        comment_domain(settings).alias("domain"),
        F.size("lengths").cast("long").alias("comments"),
        F.array(*(count_long(min_chars) for min_chars in thresholds)).alias("long"),
        F.array(*(sum_short_chars(min_chars) for min_chars in thresholds)).alias("short_chars"),
    )


def _sum_by_author(subtotals: DataFrame, settings: Settings) -> DataFrame:
    """Add up rows of `_subtotals` into one row of `author`, `sources` and `totals` for each author."""

    def sum_elementwise(column: str) -> Column:
        indices = range(len(length_thresholds(settings)))
        return F.array(*(F.sum(F.col(column)[index]) for index in indices)).alias(column)

    sources = F.sort_array(F.array_distinct(F.flatten(F.collect_list("sources")))).alias("sources")
    # Reddit ignores letter case in names, so rows are grouped by `person`, which is the same for all spellings. The
    # spelling that sorts first stands for them all, which makes the result independent of the order in which the
    # sources arrived.
    author = F.min("author").alias("author")
    groups = with_person(subtotals).repartition("person").groupBy("person", "domain")
    by_domain = groups.agg(
        author, sources, F.sum("comments").alias("comments"), sum_elementwise("long"), sum_elementwise("short_chars")
    )
    totals = F.sort_array(F.collect_list(F.struct("domain", "comments", "long", "short_chars")))
    return by_domain.groupBy("person").agg(author, sources, totals.alias("totals")).drop("person")


def _settings_hash(settings: Settings) -> str:
    return digest(settings.values_of(SETTINGS))
