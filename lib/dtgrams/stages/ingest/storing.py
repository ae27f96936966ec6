"""Append cleaned comments to the lake's `comments` table, and their lengths to its `tallies` table.

The lake is the pipeline's set of Delta tables and files. A source is one of its inputs, such as a Reddit dump.
"""

import math

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.lake.store import BUCKETS, Store

# The length in `tallies` of a `preselected` comment, one from the corpora of Murauer and Specht (2021). It passes every
# minimum length.
UNLIMITED_LENGTH = 2**31 - 1
# One task sorts and writes one file. These bound the characters of text that it gets.
MAX_CHARS_PER_TASK = 256_000_000
MIN_CHARS_PER_TASK = 32_000_000
# Hashing several ranges of buckets (see `_partition_by_author`) to each partition evens out the partitions' sizes.
_RANGES_PER_PARTITION = 8


def append_comments(run: Run, comments: DataFrame, total_chars: int, source_count: int) -> None:
    """Append comments and their tallies.

    The total length of the texts, and the number of inputs that they come from, decide how many files are written.
    """
    store = run.store
    # Appending reads no table, so only the size of the new texts matters.
    with store.sized_for([], new_bytes=total_chars):
        store.append("comments", _partition_by_author(store, comments, total_chars, source_count, run.cores))
        store.append("tallies", make_tallies(comments))


def make_tallies(comments: DataFrame) -> DataFrame:
    """Return a row for each source, author, language and subreddit, with the sorted `lengths` of its comments.

    Keeping every length, and not only a count, lets any minimum length be tried later without reading a comment.
    """
    length = F.when(F.col("kind") == "preselected", UNLIMITED_LENGTH).otherwise(F.col("length"))
    groups = comments.groupBy("source", "author", "language", "subreddit")
    return groups.agg(F.sort_array(F.collect_list(length)).alias("lengths"))


def _partition_by_author(
    store: Store, comments: DataFrame, total_chars: int, source_count: int, cores: int
) -> DataFrame:
    """Repartition comments so that an author's comments from one source end up in one file.

    A bucket is a hash of the author's name, from 0 to `BUCKETS` - 1. Each partition gets a few contiguous ranges of
    buckets.
    """
    needed_for_size = math.ceil(total_chars / MAX_CHARS_PER_TASK)
    useful_for_speed = min(cores, total_chars // MIN_CHARS_PER_TASK)
    partitions = max(needed_for_size, useful_for_speed)
    if partitions < 2:
        return comments.coalesce(1)
    ranges_per_source = math.ceil(_RANGES_PER_PARTITION * partitions / source_count)
    bucket_range = F.floor(store.bucket / (BUCKETS / ranges_per_source))
    return comments.repartition(partitions, "source", bucket_range)
