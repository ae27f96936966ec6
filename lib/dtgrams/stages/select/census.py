"""Who has written enough, judged from the rows of `authors` without reading any text."""

from itertools import combinations, product
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.corpus.text.language import RELATIVES
from dtgrams.engine.ledger import Counts
from dtgrams.stages.select.totals import NO_DOMAIN, is_listed_bot, lengths

# An author of many subreddits would otherwise be in thousands of pairs.
DOMAINS_PER_AUTHOR = 10
# The values of `select.min_documents` that `dtgrams status` compares.
DOCUMENTS = (5, 10, 20)


def possible_documents(settings: Settings, choice: tuple[int, bool] | None = None) -> Column:
    """An array of (domain, documents): the most that the totals allow, as repeats and bots are yet to be found.

    `choice` stands in for `select.min_chars` and `select.join_short`.
    """
    min_chars, join_short = choice or (settings.select.min_chars, settings.select.join_short)
    place = lengths(settings).index(min_chars)

    def count(total: Column) -> Column:
        joined = F.floor(total["short_chars"][place] / min_chars) if join_short else F.lit(0)
        return _documents(total["domain"], total["long"][place] + joined)

    return F.transform(F.filter("totals", lambda total: total["domain"] != NO_DOMAIN), count)


def curated_documents() -> Column:
    """An array of (domain, documents), as curation found them."""
    return F.transform("curated", lambda each: _documents(each["domain"], each["available"]))


def pairs_of(documents: Column, settings: Settings, fewest: int) -> Column:
    """From an array of (domain, documents) to one of (pair, domains, documents), with the smaller of two counts."""
    enough = F.filter(documents, lambda each: each["documents"] >= fewest)
    if not settings.pairs:
        ranked = F.sort_array(F.transform(enough, lambda each: F.struct(-each["documents"], each.alias("side"))))
        enough = F.transform(F.slice(ranked, 1, DOMAINS_PER_AUTHOR), lambda each: each["side"])

    def with_others(first: Column) -> Column:
        def comes_later(other: Column) -> Column:
            return (other["domain"] != "en") & ((first["domain"] == "en") | (first["domain"] < other["domain"]))

        def pair(second: Column) -> Column:
            return F.struct(
                F.concat_ws("-", first["domain"], second["domain"]).alias("pair"),
                F.array(first["domain"], second["domain"]).alias("domains"),
                F.least(first["documents"], second["documents"]).alias("documents"),
            )

        return F.transform(F.filter(enough, comes_later), pair)

    pairs = F.flatten(F.transform(enough, with_others))
    if settings.pairs:
        return F.filter(pairs, lambda each: each["pair"].isin(list(settings.pairs)))
    # The detector gives some of one person's comments to a close relative, which makes nobody bilingual.
    doubtful = ["-".join(two) for group in RELATIVES for two in combinations(sorted(group), 2)]
    return F.filter(pairs, lambda each: ~each["pair"].isin(doubtful)) if settings.select.domain == "language" else pairs


def candidate_domains(settings: Settings) -> Column:
    """The domains in which an author may be part of a pair. A candidate is an author who has any."""
    pairs = pairs_of(possible_documents(settings), settings, settings.select.min_documents)
    return F.sort_array(F.array_distinct(F.flatten(pairs["domains"])))


def account(authors: DataFrame, updated: DataFrame, settings: Settings) -> tuple[Counts, Counts]:
    """Where the comments went: those of the `updated` authors, and those of all. One query serves for both."""

    def total(values: Column) -> Column:
        return F.aggregate(F.coalesce(values, F.array()), F.lit(0).cast("long"), lambda a, b: a + b)

    def comments_used(curated: Column, selected: Column) -> Column:
        return total(F.slice(curated["sizes"], 1, selected["documents"]))

    usable, place = (
        F.filter("totals", lambda each: each["domain"] != NO_DOMAIN),
        lengths(settings).index(settings.select.min_chars),
    )
    unusable = total(F.col("totals")["comments"]) - total(usable["comments"])
    short = total(F.transform(usable, lambda each: each["comments"] - each["long"][place]))
    # Repeats are looked for only among the authors who are curated.
    by_tallies = F.create_map(
        F.when(is_listed_bot(settings), "bot").otherwise(f"other_{settings.select.domain}"),
        unusable,
        F.lit("too_short"),
        F.lit(0) if settings.select.join_short else short,
    )
    overall = F.create_map(
        *(F.lit("read"), total(F.col("totals")["comments"])),
        *(F.lit("written"), total(F.col("selected")["documents"])),
        *(F.lit("used"), total(F.zip_with("curated", "selected", comments_used))),
    )
    rows = authors.unionByName(updated.withColumn("is_updated", F.lit(True)), allowMissingColumns=True)
    entries = rows.select("is_updated", F.explode(F.map_concat(overall, F.coalesce("dropped", by_tallies))))
    sums = entries.groupBy("is_updated", "key").sum("value").collect()
    part, whole = ({key: value for mark, key, value in sums if mark is wanted} for wanted in (True, None))
    return _counts(part), _counts(whole)


def _counts(dropped: dict[str, int]) -> Counts:
    """All but one of the comments in a document count as `joined`."""
    read, written, used = (dropped.pop(name, 0) for name in ("read", "written", "used"))
    dropped |= {"joined": used - written, "not_selected": read - used - sum(dropped.values())}
    return Counts(written, {reason: count for reason, count in dropped.items() if count})


def thresholds(authors: DataFrame, settings: Settings, pairs_shown: int = 10) -> list[dict[str, Any]]:
    """How many authors each pair would have at most, under several choices of thresholds."""
    choices = list(product([each for each in lengths(settings) if each >= settings.ingest.min_chars], (False, True)))
    counts = F.posexplode(F.array(*(possible_documents(settings, choice) for choice in choices)))
    by_choice = authors.where(F.size("totals") > 1).select(counts.alias("choice", "counts"))
    pairs = by_choice.select("choice", F.inline(pairs_of(F.col("counts"), settings, fewest=1)))
    minimums = sorted({*DOCUMENTS, settings.select.min_documents})
    enough = F.array(*(F.count_if(F.col("documents") >= minimum) for minimum in minimums))
    table = pairs.groupBy("pair", "choice").agg(enough.alias("authors"))
    by_pair = table.groupBy("pair").agg(
        F.collect_list(F.struct("choice", "authors")).alias("rows"), F.max("authors").alias("most")
    )
    return [
        {
            "pair": pair.pair,
            "min_chars": choices[choice][0],
            "join_short": choices[choice][1],
            "min_documents": minimum,
            "authors": count,
        }
        for pair in by_pair.where("most[0] > 0").orderBy(F.desc("most"), "pair").limit(pairs_shown).collect()
        for choice, authors in sorted(pair.rows)
        for minimum, count in zip(minimums, authors, strict=True)
    ]


def near_misses(authors: DataFrame, settings: Settings) -> str:
    """How near the best pairs came, and which settings would do."""
    select = settings.select
    documents = F.when(F.col("is_candidate"), curated_documents()).otherwise(possible_documents(settings))
    pairs = authors.select(documents.alias("counts")).select(F.inline(pairs_of(F.col("counts"), settings, fewest=1)))
    best = F.slice(F.sort_array(F.collect_list("documents"), asc=False), 1, select.min_authors)
    enough = F.count_if(F.col("documents") >= select.min_documents)
    found = pairs.groupBy("pair").agg(enough.alias("enough"), best.alias("best"))
    rows = found.orderBy(F.desc("enough"), F.desc(F.size("best")), "pair").limit(max(5, len(settings.pairs))).collect()
    lines = [
        f"{pair}: no author has documents in both" for pair in settings.pairs if pair not in {row.pair for row in rows}
    ]
    for row in rows:
        changes = [f"select.min_authors={row.enough}"] if row.enough >= 2 else []
        if len(row.best) >= 2 and row.best[-1] < select.min_documents:
            fewer = f" with select.min_authors={len(row.best)}" if len(row.best) < select.min_authors else ""
            changes.append(f"select.min_documents={row.best[-1]}{fewer}")
        advice = f"; try {' or '.join(changes)}" if changes else ""
        lines.append(
            f"{row.pair}: {row.enough} of {select.min_authors} authors, the best with {row.best[0]} documents{advice}"
        )
    return "\n  ".join(
        [
            f"no pair has {select.min_authors} authors with {select.min_documents} documents of {select.min_chars:,} "
            f"characters in each {select.domain}",
            *(lines or [f"nobody has such a document in two {select.domain}s"]),
            "A lower select.min_chars, or select.join_short=true, finds more; `dtgrams status` shows how many",
        ]
    )


def _documents(domain: Column, count: Column) -> Column:
    return F.struct(domain.alias("domain"), count.cast("long").alias("documents"))
