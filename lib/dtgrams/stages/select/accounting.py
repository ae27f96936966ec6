"""Count what the select stage made of the comments: how many became documents, and why the others were dropped.

The counts come from the `authors` table alone. Its column `totals` counts each author's comments in each domain (a
language or a subreddit). An author whose texts were read and made into documents is curated, and has three more
columns: `curated` has the number of comments in each document (`sizes`), `selected` says how many of those documents
are stored, and `dropped` counts the dropped comments by reason.
"""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.engine.ledger import StageCounts
from dtgrams.engine.stage import Outcome
from dtgrams.stages.select.eligibility import usable_totals
from dtgrams.stages.select.totals import is_listed_bot, length_thresholds


def count_comments(authors: DataFrame, updated: DataFrame, settings: Settings) -> Outcome:
    """Return the counts for `updated`, the rows that this run changed, and for `authors`, the whole table."""
    # Curation has recorded an author's `dropped`. For the authors who were not curated, it follows from the totals.
    dropped = F.coalesce("dropped", _dropped_by_totals(settings))
    rows = authors.unionByName(updated.withColumn("is_updated", F.lit(True)), allowMissingColumns=True)
    entries = rows.select("is_updated", F.explode(F.map_concat(_read_written_and_used(), dropped)))

    updated_sums: dict[str, int] = {}
    all_sums: dict[str, int] = {}
    for is_updated, name, total in entries.groupBy("is_updated", "key").sum("value").collect():
        if is_updated:
            updated_sums[name] = total
        else:
            all_sums[name] = total
    return Outcome(_as_counts(updated_sums), _as_counts(all_sums))


def _read_written_and_used() -> Column:
    """Return a map with an author's numbers of comments `read`, documents `written`, and comments `used` in those."""

    def comments_used(curated: Column, selected: Column) -> Column:
        return _array_sum(F.slice(curated["sizes"], 1, selected["documents"]))

    read = _array_sum(F.col("totals")["comments"])
    written = _array_sum(F.col("selected")["documents"])
    used = _array_sum(F.zip_with("curated", "selected", comments_used))
    return F.create_map(F.lit("read"), read, F.lit("written"), written, F.lit("used"), used)


def _dropped_by_totals(settings: Settings) -> Column:
    """Return a map from reason to number of dropped comments. Repeats are missing, since only texts reveal them."""
    usable = usable_totals()
    unusable_reason = F.when(is_listed_bot(settings), "bot").otherwise(f"other_{settings.select.domain}")
    unusable = _array_sum(F.col("totals")["comments"]) - _array_sum(usable["comments"])
    if settings.select.join_short:
        too_short = F.lit(0)
    else:
        # `long` counts the comments that reach each of several minimum lengths.
        index = length_thresholds(settings).index(settings.select.min_chars)
        too_short = _array_sum(F.transform(usable, lambda total: total["comments"] - total["long"][index]))
    return F.create_map(unusable_reason, unusable, F.lit("too_short"), too_short)


def _array_sum(numbers: Column) -> Column:
    """Return the sum of an array, which is 0 if the array is null."""
    return F.aggregate(F.coalesce(numbers, F.array()), F.lit(0).cast("long"), lambda total, number: total + number)


def _as_counts(sums: dict[str, int]) -> StageCounts:
    """Turn the sums of `read`, `written`, `used` and of each reason into counts that explain every comment read."""
    dropped = dict(sums)
    read = dropped.pop("read", 0)
    written = dropped.pop("written", 0)
    used = dropped.pop("used", 0)
    unexplained = read - used - sum(dropped.values())
    # A document that joins several comments counts as one row written, so all but one of them count as dropped.
    dropped["joined"] = used - written
    dropped["not_selected"] = unexplained
    return StageCounts(written, {reason: count for reason, count in dropped.items() if count})
