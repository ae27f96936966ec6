"""Who has written enough, counted without reading any text."""

from itertools import product
from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from dtgrams.config import Settings

# An author of many subreddits would otherwise be in thousands of pairs.
DOMAINS_PER_AUTHOR = 10
LENGTHS = (1_000, 2_000, 3_000)
DOCUMENTS = (5, 10, 20)


def screened(comments: DataFrame, settings: Settings) -> DataFrame:
    """Comments without their text, each with its `domain`, its number of `copies`, and its `fate` if it is dropped."""
    select = settings.select
    domain = F.col("language")
    if select.domain == "subreddit":
        domain = F.when(domain == select.language, F.regexp_replace(F.lower("subreddit"), r"\W", "_"))
    rows = comments.drop("text").withColumn("domain", domain)
    # Only Reddit's ids are unique across files. Of two versions of a comment, the longer stays.
    identity = F.coalesce(F.when(F.col("kind") == "reddit", F.col("id")), F.concat_ws(" ", "key", "created", "id"))
    same_id = Window.partitionBy(identity).orderBy(F.desc("length"), "key", "created", "domain", "kind")
    rows = rows.withColumn("again", F.row_number().over(same_id) > 1)
    same_text = Window.partitionBy("key", "again")
    rows = rows.withColumn("copies", F.count("*").over(same_text))
    wanted = sorted({domain for pair in settings.pairs for domain in pair.split("-")})
    elsewhere = F.col("domain").isNull() | (~F.col("domain").isin(wanted) if wanted else F.lit(False))
    fate = (
        F.when(F.col("again"), "repeated_id")
        .when(F.row_number().over(same_text.orderBy("created", "id", "domain", "kind")) > 1, "repeated_text")
        .when(F.lower("author").isin(list(settings.bots.add)), "bot")
        .when(elsewhere, f"other_{select.domain}")
    )
    return rows.select(
        "key", "id", "kind", "author", "domain", "language", "created", "length", "copies", fate.alias("fate")
    )


def is_long(min_chars: int) -> Column:
    return (F.col("length") >= min_chars) | (F.col("kind") == "preselected")


def possible_documents(min_chars: int, join_short: bool) -> Column:
    """An aggregate: the most documents that comments can give. Near repeats and bots are yet to be found."""
    short = F.sum(F.when(~is_long(min_chars), F.col("length") + 2).otherwise(0))
    return F.count_if(is_long(min_chars)) + (F.floor(short / min_chars) if join_short else F.lit(0))


def in_pairs(authors: DataFrame, settings: Settings) -> DataFrame:
    """From (author, domain, documents) to (author, pair, first, second, documents), with the smaller of two counts."""
    most = Window.partitionBy("author").orderBy(F.desc("documents"), "domain")
    ranked = authors.where("documents > 0").withColumn("place", F.row_number().over(most))
    ranked = ranked if settings.pairs else ranked.where(F.col("place") <= DOMAINS_PER_AUTHOR)
    left = ranked.select("author", F.col("domain").alias("first"), F.col("documents").alias("one"))
    right = ranked.select("author", F.col("domain").alias("second"), F.col("documents").alias("other"))
    first, second = F.col("first"), F.col("second")
    in_order = (second != "en") & ((first == "en") | (first < second))
    pairs = left.join(right, "author", "inner").where(in_order).withColumn("pair", F.concat_ws("-", first, second))
    pairs = pairs.where(F.col("pair").isin(list(settings.pairs))) if settings.pairs else pairs
    return pairs.select("author", "pair", "first", "second", F.least("one", "other").alias("documents"))


def thresholds(comments: DataFrame, settings: Settings, pairs_shown: int = 10) -> list[dict[str, Any]]:
    """How many authors each pair would have at most, under several choices of thresholds."""
    lengths = sorted(
        {length for length in (*LENGTHS, settings.select.min_chars) if length >= settings.ingest.min_chars}
    )
    choices = list(product(lengths, (False, True)))
    usable = screened(comments, settings).where("fate IS NULL")
    counts = usable.groupBy("author", "domain").agg(
        F.array(*(possible_documents(*each) for each in choices)).alias("counts")
    )
    by_choice = counts.select("author", "domain", F.posexplode("counts").alias("choice", "documents"))
    # The choice rides along in the author, which is all that `in_pairs` joins on.
    pairs = in_pairs(by_choice.withColumn("author", F.struct("choice", "author")), settings)
    minimums = sorted({*DOCUMENTS, settings.select.min_documents})
    enough = F.array(*(F.count_if(F.col("documents") >= minimum) for minimum in minimums))
    table = pairs.groupBy("pair", "author.choice").agg(enough.alias("authors"))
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
    """For (author, domain, documents): how near the best pairs came, and what would do."""
    select = settings.select
    best = F.slice(F.sort_array(F.collect_list("documents"), asc=False), 1, select.min_authors)
    enough = F.count_if(F.col("documents") >= select.min_documents)
    found = in_pairs(authors, settings).groupBy("pair").agg(enough.alias("enough"), best.alias("best"))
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
