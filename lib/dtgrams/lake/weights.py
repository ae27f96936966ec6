"""TF-IDF, which is computed when it is read: from `gram_counts`, and the sums of `frequencies`."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import groupby
from operator import itemgetter

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from dtgrams.features.ids import Vector
from dtgrams.features.tfidf import Weighting
from dtgrams.lake.arrow import Row, map_rows
from dtgrams.lake.pairs import pairs_in, parsers_in
from dtgrams.lake.store import Store, one_of

# The `train` of frequencies that come from both sides of a pair.
BOTH = "both"
_DOCUMENTS_PER_TASK = 5_000
_KEY = "key string, pair string, feature string, train string"
_IDF = f"{_KEY}, gram long, documents long, idf double"
_TFIDF = f"{_KEY}, id string, author string, grams array<long>, weights array<double>"

# For each `train`, each document's vector by its id.
Vectors = dict[str, dict[str, Vector]]


def map_weighted(
    store: Store,
    needs: DataFrame,
    features: Iterable[str],
    function: Callable[[str, Vectors], Iterable[Row]],
    schema: str,
    spread: Callable[[DataFrame], DataFrame],
    buckets: str = "true",
) -> DataFrame:
    """Call `function` in Spark for each task, with its name and its documents' TF-IDF vectors.

    `needs` has (task, pair, feature, id, author): a row for each document of a task. A task has one pair and feature.
    `spread` repartitions rows so that those of a `task` stay together. `buckets` narrows the search for them.
    """
    of_features = one_of("feature", features)
    counts = store.read("gram_counts").where(of_features).where(buckets)
    counts = counts.join(needs, ["feature", "id"], "inner").select("task", "id", "grams", "counts")
    tasks = F.broadcast(needs.select("task", "pair", "feature").distinct())
    frequencies = store.read("frequencies").where(of_features).join(tasks, ["pair", "feature"], "inner")
    parts = frequencies.select(
        "task", "train", F.size("ids").alias("size"), "grams", F.col("documents").alias("counts")
    )

    def weigh(rows: Iterator[Row]) -> Iterator[Row]:
        for task, own in groupby(rows, itemgetter("task")):
            yield from function(task, _vectors(own))

    rows = spread(counts.unionByName(parts, allowMissingColumns=True))
    return map_rows(rows.sortWithinPartitions("task", F.asc_nulls_first("train")), weigh, schema)


def _vectors(rows: Iterator[Row]) -> Vectors:
    """From a task's counts, which have no `train` and come first, and then its frequencies."""
    for train, own in groupby(rows, itemgetter("train")):
        if train is None:
            counts = {row["id"]: Vector(row["grams"], row["counts"]) for row in own}
            weighting = Weighting(list(counts.values()))
        else:
            for row in own:
                weighting.add(train, row["size"], Vector(row["grams"], row["counts"]))
    return {train: dict(zip(counts, weighting.vectors(train), strict=True)) for train in weighting.corpora}


def idf(store: Store) -> DataFrame:
    corpus = ["pair", "feature", "train"]
    frequencies = store.read("frequencies")
    sizes = frequencies.groupBy(*corpus).agg(F.sum(F.size("ids")).alias("size"))
    entries = frequencies.select(*corpus, F.inline(F.arrays_zip("grams", "documents")).alias("gram", "part"))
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

    def rows(task: str, vectors: Vectors) -> Iterator[Row]:
        pair = task.split()[0]
        for train, own in vectors.items():
            for name, vector in own.items():
                if len(vector.ids):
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
    return [
        row.asDict()
        | {"key": pairs[row.pair].weights_key(row.feature, BOTH if row.train == BOTH else "training", parsers)}
        for row in store.read("frequencies").select("pair", "feature", "train").distinct().collect()
        if row.pair in pairs
    ]


# What `Lake.read` offers beside the stored tables. Format 1 stored these.
VIEWS = {"idf": idf, "tfidf": tfidf}
