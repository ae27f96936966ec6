"""Gram counts and TF-IDF, which are computed from `encodings` when they are read."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import groupby, islice, tee
from operator import itemgetter

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.features.encoded import Encoding, batches
from dtgrams.features.ids import hash_of
from dtgrams.features.names import feature_named
from dtgrams.features.tfidf import Corpora, Member, frequencies_of
from dtgrams.lake.arrow import Row, map_rows, map_to_batches
from dtgrams.lake.folder import Folder
from dtgrams.lake.pairs import members, pairs_in, parsers_in
from dtgrams.lake.store import Store, one_of

# The `train` of frequencies that come from both sides of a pair.
BOTH = "both"
_FEATURES = "counted.json"
_DOCUMENTS_PER_TASK = 2_000
_COUNTS = "id string, author string, feature string, parser string, size int, grams array<long>, counts array<int>"
_KEY = "key string, pair string, feature string, train string"
_PARTS = "pair string, train string, grams array<long>, counts array<long>"
_IDF = f"{_KEY}, gram long, documents long, idf double"
_TFIDF = f"{_KEY}, id string, author string, grams array<long>, weights array<double>"


def counted_features(folder: Folder) -> list[str]:
    """The features that the last count was for."""
    return folder.read_json(_FEATURES, [])


def record_counted(folder: Folder, features: list[str]) -> None:
    if features != counted_features(folder):
        folder.write_json(_FEATURES, features)


def map_corpora(
    store: Store,
    tasks: DataFrame,
    layers: Iterable[str],
    function: Callable[[str, Iterator[Row]], Iterable[Row]],
    schema: str,
    spread: Callable[[DataFrame], DataFrame],
) -> DataFrame:
    """Call `function` in Spark for each task, with its name and its pair's rows, of which `member_of` makes `Corpora`.

    `tasks` has (task, pair, layer). `spread` repartitions rows so that those of a `task` stay together.
    """
    rows = spread(_encoded_members(store, layers).join(F.broadcast(tasks), ["pair", "layer"], "inner"))

    def each_task(rows: Iterator[Row]) -> Iterator[Row]:
        for task, own in groupby(rows, itemgetter("task")):
            yield from function(task, own)

    # In a fixed order, so that sums round alike in every run.
    return map_rows(rows.sortWithinPartitions("task", "train", "domain", "id"), each_task, schema)


def member_of(row: Row) -> Member:
    return Member(row["id"], row["train"], _encoding_of(row))


def gram_counts(store: Store) -> DataFrame:
    by_kind = defaultdict(list)
    for feature in map(feature_named, counted_features(store.folder)):
        by_kind[feature.layer, feature.kind].append(feature.name)

    def branch(layer: str, names: list[str]) -> DataFrame:
        counts = map_to_batches(_encodings(store, [layer]), partial(_counts, features=names), _COUNTS)
        return counts.where(one_of("feature", names))

    # A branch for each kind, so that Spark skips those that a filter on `feature` rules out.
    branches = (branch(layer, names) for (layer, _), names in by_kind.items())
    return reduce(DataFrame.unionByName, branches, store.frame([], _COUNTS))


def idf(store: Store) -> DataFrame:
    def branch(feature: str) -> DataFrame:
        rows = _encoded_members(store, [feature_named(feature).layer]).sortWithinPartitions("pair", "train")
        return map_rows(rows, partial(_frequencies, feature=feature), _PARTS)

    corpus, keys = ["pair", "feature", "train"], _keys(store)
    parts = _for_each_feature(store, keys, branch, _PARTS)
    entries = parts.select(*corpus, F.inline(F.arrays_zip("grams", "counts")).alias("gram", "part"))
    sums = entries.groupBy(*corpus, "gram").agg(F.sum("part").alias("documents"))
    sizes = members(store).groupBy("pair", "train").agg(F.count("*").alias("size"))
    weights = sums.join(sizes, ["pair", "train"], "inner")
    weights = weights.withColumn("idf", F.log((1 + F.col("size")) / (1 + F.col("documents"))) + 1)
    return weights.join(store.frame(keys, _KEY), corpus, "inner").select(*store.frame([], _IDF).columns)


def tfidf(store: Store) -> DataFrame:
    """Each task weights a share of a pair's documents, and counts the others' frequencies too."""
    sizes = members(store).groupBy("pair").count().collect()
    shares = {pair: math.ceil(size / _DOCUMENTS_PER_TASK) for pair, size in sizes}
    tasks = [{"task": f"{pair} {share} {of}", "pair": pair} for pair, of in shares.items() for share in range(of)]

    def branch(feature: str) -> DataFrame:
        layer = feature_named(feature).layer
        own = store.frame(tasks, "task string, pair string").withColumn("layer", F.lit(layer))
        work = partial(_weights, feature=feature)
        return map_corpora(store, own, [layer], work, _TFIDF, lambda rows: rows.repartition(len(tasks), "task"))

    keys = _keys(store)
    vectors = _for_each_feature(store, keys, branch, _TFIDF).drop("key", "author")
    authors = members(store).select("id", "author").distinct()
    named = vectors.join(store.frame(keys, _KEY), ["pair", "feature", "train"], "inner").join(authors, "id", "inner")
    return named.select(*store.frame([], _TFIDF).columns)


def _encodings(store: Store, layers: Iterable[str]) -> DataFrame:
    return store.read("encodings").where(one_of("layer", layers))


def _encoded_members(store: Store, layers: Iterable[str]) -> DataFrame:
    encodings = _encodings(store, layers).select("id", "layer", *Encoding._fields)
    return encodings.join(members(store).select("id", "pair", "train", "domain"), "id", "inner")


def _encoding_of(row: Row) -> Encoding:
    return Encoding(*(row[name] for name in Encoding._fields))


def _counts(rows: Iterator[Row], schema: pa.Schema, features: Sequence[str]) -> Iterator[pa.RecordBatch]:
    rows, ahead = tee(rows)
    for batch in batches(map(_encoding_of, ahead)):
        own = list(islice(rows, len(batch)))
        documents = {name: pa.array([row[name] for row in own]) for name in ("id", "author", "parser")}
        for feature, grams in zip(features, batch.occurrences(features), strict=True):
            tallies, starts = grams.tallies()
            ids, counts = (pa.ListArray.from_arrays(starts.astype(np.int32), each) for each in tallies)
            columns = {"feature": [feature] * len(own), "size": np.diff(starts), "grams": ids, "counts": counts}
            yield pa.RecordBatch.from_pydict(documents | columns, schema)


def _frequencies(rows: Iterator[Row], feature: str) -> Iterator[Row]:
    for (pair, train), own in groupby(rows, itemgetter("pair", "train")):
        for batch in batches(map(_encoding_of, own)):
            ids, documents = frequencies_of(*batch.occurrences([feature]))
            yield {"pair": pair, "train": train, "grams": ids, "counts": documents.astype(np.int64)}


def _weights(task: str, rows: Iterator[Row], feature: str) -> Iterator[Row]:
    pair, share, of = task.split()
    weighting = Corpora(map(member_of, rows), lambda name: hash_of(name) % int(of) == int(share)).weighting(feature)
    for train in weighting.corpora:
        weights = weighting.weigh(train).by_rows()
        for row, name in enumerate(weighting.names):
            if len((vector := weights.vector(row)).ids):
                yield {"pair": pair, "train": train, "id": name, "grams": vector.ids, "weights": vector.values}


def _for_each_feature(store: Store, keys: list[Row], branch: Callable[[str], DataFrame], schema: str) -> DataFrame:
    """With the name as a constant in each branch, Spark skips those that a filter on `feature` rules out."""
    branches = (branch(name).withColumn("feature", F.lit(name)) for name in sorted({key["feature"] for key in keys}))
    return reduce(DataFrame.unionByName, branches, store.frame([], schema).withColumn("feature", F.lit("")))


def _keys(store: Store) -> list[Row]:
    """Each (pair, feature, train) that can be weighted, with the key of its weights."""
    pairs, parsers = pairs_in(members(store)), parsers_in(store)
    trains: dict[str, list[str]] = dict(store.read("samples").groupBy("pair").agg(F.collect_set("train")).collect())
    return [
        {"pair": pair.name, "feature": feature, "train": train}
        | {"key": pair.weights_key(feature, BOTH if len(trains[pair.name]) == 1 else "training", parsers)}
        for pair in pairs
        for feature in counted_features(store.folder)
        for train in trains[pair.name]
    ]


# What `Lake.read` offers beside the stored tables. Format 1 stored these.
VIEWS = {"gram_counts": gram_counts, "idf": idf, "tfidf": tfidf}
