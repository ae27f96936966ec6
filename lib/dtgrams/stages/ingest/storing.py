"""Appending cleaned comments to `comments`, and their `tallies`."""

import math

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.lake.store import BUCKETS, Store

# What the tallies give as the length of a comment that no length limit applies to.
ANY_LENGTH = 2**31 - 1
# The most and the least that one task sorts and appends.
CHARS_PER_FILE, CHARS_WORTH_A_TASK = 256_000_000, 32_000_000


def append_comments(run: Run, comments: DataFrame, chars: int, sources: int) -> None:
    """`chars` is the length of all their texts, and `sources` the number of sources that they come from."""
    run.store.append("comments", _clustered(run.store, comments, chars, sources, run.cores))
    run.store.append("tallies", tallies(comments))


def tallies(comments: DataFrame) -> DataFrame:
    """With the lengths themselves, any threshold can be tried later without reading a comment."""
    length = F.when(F.col("kind") == "preselected", ANY_LENGTH).otherwise(F.col("length"))
    groups = comments.groupBy("source", "author", "language", "subreddit")
    return groups.agg(F.sort_array(F.collect_list(length)).alias("lengths"))


def _clustered(store: Store, comments: DataFrame, chars: int, sources: int, cores: int) -> DataFrame:
    """In partitions of a few ranges of buckets each, so that an author lies in about one file for each source."""
    partitions = max(math.ceil(chars / CHARS_PER_FILE), min(cores, chars // CHARS_WORTH_A_TASK))
    if partitions < 2:
        return comments.coalesce(1)
    # Hashing several ranges to each partition evens out their sizes.
    ranges = math.ceil(8 * partitions / sources)
    return comments.repartition(partitions, "source", F.floor(store.bucket / (BUCKETS / ranges)))
