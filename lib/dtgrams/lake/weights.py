"""TF-IDF, which is computed when it is read: from `gram_counts`, and the sums of `frequencies`."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import groupby
from operator import itemgetter

import numpy as np
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from dtgrams.features.ids import Vector
from dtgrams.features.tfidf import Weighting
from dtgrams.lake.arrow import Row, map_rows
from dtgrams.lake.pairs import pairs_in, parsers_in
from dtgrams.lake.store import EVERYWHERE, Store, one_of

# The `train` of frequencies that come from both sides of a pair.
BOTH = "both"
_DOCUMENTS_PER_TASK = 5_000
_KEY = "key string, pair string, feature string, train string"
_IDF = f"{_KEY}, gram long, documents long, idf double"
_TFIDF = f"{_KEY}, id string, author string, grams array<long>, weights array<double>"
# Spark copies bytes whole, and an array number by number at each step.
_ENTRY = np.dtype([("gram", "<i8"), ("documents", "<i4")])


def pack(frequencies: Vector) -> bytes:
    """The `entries` of a row of `frequencies`."""
    return np.rec.fromarrays(frequencies, dtype=_ENTRY).tobytes()


def unpack(entries: bytes) -> Vector:
    found = np.frombuffer(entries, _ENTRY)
    return Vector(found["gram"], found["documents"])


def map_weighted(
    store: Store,
    needs: DataFrame,
    features: Iterable[str],
    function: Callable[[str, Weighting], Iterable[Row]],
    schema: str,
    spread: Callable[[DataFrame], DataFrame],
    buckets: str = EVERYWHERE,
) -> DataFrame:
    """Call `function` in Spark for each task, with its name and a `Weighting` of its documents by each `train`.

    `needs` has (task, pair, feature, id, author): a row for each document of a task. A task has one pair and feature.
    `spread` repartitions rows so that those of a `task` stay together. `buckets` narrows the search for them.
    """
    of_features = one_of("feature", features)
    counts = store.read("gram_counts").where(of_features).where(buckets)
    counts = counts.join(needs, ["feature", "id"], "inner").select("task", "id", "grams", "counts")
    tasks = F.broadcast(needs.select("task", "pair", "feature").distinct())
    frequencies = store.read("frequencies").where(of_features).join(tasks, ["pair", "feature"], "inner")
    parts = frequencies.select("task", "train", F.size("ids").alias("size"), "entries")

    def weigh(rows: Iterator[Row]) -> Iterator[Row]:
        for task, own in groupby(rows, itemgetter("task")):
            yield from function(task, _weighting(own))

    rows = spread(counts.unionByName(parts, allowMissingColumns=True))
    return map_rows(rows.sortWithinPartitions("task", F.asc_nulls_first("train")), weigh, schema)


def _weighting(rows: Iterator[Row]) -> Weighting:
    """From a task's counts, which have no `train` and come first, and then its frequencies."""
    for train, own in groupby(rows, itemgetter("train")):
        if train is None:
            # In a fixed order, so that sums round alike in every run.
            documents = sorted(own, key=itemgetter("id"))
            weighting = Weighting({row["id"]: Vector(row["grams"], row["counts"]) for row in documents})
        else:
            for row in own:
                weighting.add(train, row["size"], unpack(row["entries"]))
    return weighting


def idf(store: Store) -> DataFrame:
    corpus = ["pair", "feature", "train"]
    frequencies = store.read("frequencies")
    sizes = frequencies.groupBy(*corpus).agg(F.sum(F.size("ids")).alias("size"))
    # A UDF lets a filter on `feature` through to the table, as `map_rows` would not.
    columns = F.udf(lambda entries: [each.tolist() for each in unpack(entries)], "ids array<long>, values array<int>")
    lists = frequencies.select(*corpus, columns("entries").alias("both"))
    entries = lists.select(*corpus, F.inline(F.arrays_zip("both.ids", "both.values")).alias("gram", "part"))
    sums = entries.groupBy(*corpus, "gram").agg(F.sum("part").alias("documents")).join(sizes, corpus, "inner")
    weights = sums.withColumn("idf", F.log((1 + F.col("size")) / (1 + F.col("documents"))) + 1)
    keys = store.frame(_keys(store), _KEY)
    return weights.join(keys, corpus, "inner").select(*store.frame([], _IDF).columns)


def tfidf(store: Store) -> DataFrame:
    keys = _keys(store)
    size = F.sum(F.size("ids")).over(Window.partitionBy("pair", "feature"))
    share = F.pmod(F.xxhash64("author"), F.ceil(size / _DOCUMENTS_PER_TASK))
    tasks = store.read("frequencies").withColumn("task", F.concat_ws(" ", "pair", share.cast("string")))
    needs = tasks.select("task", "pair", "feature", "author", F.explode("ids").alias("id"))
    partitions = needs.select("task").distinct().count()

    def spread(rows: DataFrame) -> DataFrame:
        return rows.repartition(partitions, "task")

    def rows(task: str, weighting: Weighting) -> Iterator[Row]:
        pair = task.split()[0]
        for train in weighting.corpora:
            weights = weighting.weigh(train, weighting.names)
            for row, name in enumerate(weighting.names):
                if len((vector := weights.vector(row)).ids):
                    yield {"pair": pair, "train": train, "id": name, "grams": vector.ids, "weights": vector.values}

    # A branch for each feature, so that Spark skips those that a filter on `feature` rules out.
    branches = [
        map_weighted(store, needs.where(F.col("feature") == name), [name], rows, _TFIDF, spread).withColumn(
            "feature", F.lit(name)
        )
        for name in sorted({key["feature"] for key in keys})
    ]
    empty = store.frame([], _TFIDF)
    vectors = reduce(DataFrame.unionByName, branches, empty).drop("key", "author")
    authors = needs.select("id", "author").distinct()
    named = vectors.join(store.frame(keys, _KEY), ["pair", "feature", "train"], "inner").join(authors, "id", "inner")
    return named.select(*empty.columns)


def _keys(store: Store) -> list[dict[str, str]]:
    """Each (pair, feature, train) that has frequencies, with the key of its weights."""
    pairs, parsers = {pair.name: pair for pair in pairs_in(store)}, parsers_in(store)
    corpora = store.read("frequencies").groupBy("pair", "feature").agg(F.collect_set("train")).collect()
    return [
        {"pair": pair, "feature": feature, "train": train}
        | {"key": pairs[pair].weights_key(feature, BOTH if len(trains) == 1 else "training", parsers)}
        for pair, feature, trains in corpora
        for train in trains
        if pair in pairs
    ]


# What `Lake.read` offers beside the stored tables. Format 1 stored these.
VIEWS = {"idf": idf, "tfidf": tfidf}
