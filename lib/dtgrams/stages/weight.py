"""`gram_counts` to `frequencies`: for each author of a pair, how many of their documents have each gram.

These add up to the pair's document frequencies, so a new document redoes only its author's rows. `lake.weights`
applies them. With `idf = "training"` each domain that may be trained on has its own.
"""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed, Stage
from dtgrams.engine.sync import sync
from dtgrams.features.ids import tally
from dtgrams.lake.arrow import Row, map_rows
from dtgrams.lake.pairs import members
from dtgrams.lake.tables import BY_NAME
from dtgrams.lake.weights import BOTH, pack

GRAMS_PER_TASK = 30_000_000
# A row costs about as much as this many of its grams.
GRAMS_PER_ROW = 200
_SHARE = ("pair", "feature", "train", "author")


def wanted(run: Run) -> DataFrame:
    train = F.col("domain") if run.settings.weight.idf == "training" else F.lit(BOTH)
    documents = members(run.store).select("id", "pair", train.alias("train"))
    counts = run.store.read("gram_counts").select("id", "author", "feature", "parser", "size")
    groups = counts.join(documents, "id", "inner").groupBy(*_SHARE)
    shares = groups.agg(
        F.sort_array(F.collect_list("id")).alias("ids"),
        F.sort_array(F.collect_set("parser")).alias("parsers"),
        F.sum(F.col("size") + GRAMS_PER_ROW).alias("size"),
    )
    key = F.md5(F.concat_ws(" ", "pair", "feature", "train", "ids", "parsers"))
    return shares.select(key.alias("key"), *_SHARE, "ids", F.col("pair").alias("kind"), "size")


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    counts = run.store.read("gram_counts").where(run.store.buckets_of(missing))
    shares = missing.select("key", *_SHARE, "ids")
    rows = counts.join(shares, ["author", "feature"], "inner").where("array_contains(ids, id)")
    rows = rows.select("key", *_SHARE, "id", "grams").repartition(tasks, "key").sortWithinPartitions("feature", "key")
    return map_rows(rows, _add_up, BY_NAME["frequencies"].schema)


def _add_up(rows: Iterator[Row]) -> Iterator[Row]:
    for _, group in groupby(rows, itemgetter("key")):
        own = list(group)
        frequencies = tally(np.concatenate([row["grams"] for row in own]))
        yield own[0] | {"ids": sorted(row["id"] for row in own), "entries": pack(frequencies)}


def _migrate(run: Run) -> None:
    if "weight" in run.ledger.latest:
        sync(STAGE, run)


STAGE = Stage(
    "weight",
    settings=("weight",),
    reads=("documents", "translations", "gram_counts"),
    writes=("frequencies",),
    work=Keyed(wanted, compute, lambda run: GRAMS_PER_TASK, together="author", verb="add up", unit="frequency lists"),
    migrate=_migrate,
)
