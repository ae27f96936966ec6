"""`tfidf`: each sampled document's vector under each of its pair's `idf` vectors.

A task counts its documents' grams again from their encodings, which is quicker than shuffling `gram_counts`.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed
from dtgrams.engine.sync import in_equal_tasks, one_partition_each
from dtgrams.features.encoded import batched_rows
from dtgrams.features.gram_rows import count_by_text, weigh
from dtgrams.lake.arrow import RowDict, map_to_batches
from dtgrams.lake.gram_tables import exploded, with_encodings
from dtgrams.lake.queries.pairs import members
from dtgrams.stages.weight.idf import VECTOR, idf_vectors

# A document has one vector for each stored feature and training side.
VECTORS_PER_TASK = 10_000
# An idf vector travels in this many rows, so that none is too large for Spark.
_IDF_PARTS = 16
_DOCUMENT = ("id", "author", "language")
_VECTORS = (
    "basis long, pair string, train string, feature string, id string, author string, language string, "
    "gram array<string>, weight array<double>"
)


def wanted(run: Run) -> DataFrame:
    documents = members(run.store).select("pair", *_DOCUMENT)
    vectors = documents.join(F.broadcast(run.once(idf_vectors)), "pair", "inner")
    return vectors.withColumns({"kind": F.col("pair"), "size": F.lit(1)})


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    # A task takes some of the authors, and gets its own copy of the idf vectors that their documents need.
    missing = in_equal_tasks(missing, tasks, ("pair", "author", "id", "basis"))
    needs = F.sort_array(F.collect_list(F.struct("feature", "train", "basis"))).alias("needs")
    documents = with_encodings(run.store, missing.groupBy("task", "pair", "layer", *_DOCUMENT).agg(needs))
    needed = F.broadcast(missing.select("task", "layer", *VECTOR).distinct())
    entries = run.store.read("idf").join(needed, list(VECTOR), "left_semi")
    parts = entries.groupBy(*VECTOR, F.pmod(F.xxhash64("gram"), F.lit(_IDF_PARTS)).alias("part"))
    idf = parts.agg(F.collect_list(F.struct("gram", "idf")).alias("entries")).join(needed, list(VECTOR), "inner")
    idf = idf.select("task", "layer", *VECTOR, F.col("entries.gram").alias("grams"), F.col("entries.idf").alias("idf"))
    rows = documents.unionByName(idf, allowMissingColumns=True)
    # The idf rows have no needs, and so come before their pair's documents.
    rows = one_partition_each(rows, tasks).sortWithinPartitions("task", "pair", "layer", "needs", "author", "id")
    return exploded(map_to_batches(rows, _weigh_tasks, _VECTORS), "gram", "weight")


def _weigh_tasks(rows: Iterator[RowDict], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    for _, task_rows in groupby(rows, itemgetter("task", "pair", "layer")):
        idf: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
        for needs, alike in groupby(task_rows, itemgetter("needs")):
            if needs:
                yield from _weigh_documents(alike, needs, idf, schema)
            else:
                for part in alike:
                    idf[part["feature"], part["train"]].update(zip(part["grams"], part["idf"], strict=True))


def _weigh_documents(
    rows: Iterator[RowDict], needs: list[RowDict], idf: dict[tuple[str, str], dict[str, float]], schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    by_feature = {feature: list(group) for feature, group in groupby(needs, itemgetter("feature"))}
    for documents, batch in batched_rows(rows):
        labels = {name: [document[name] for document in documents] for name in ("pair", *_DOCUMENT)}
        for feature, counts in zip(by_feature, count_by_text(batch, by_feature), strict=True):
            for need in by_feature[feature]:
                grams, weights = weigh(counts, idf[feature, need["train"]]).as_lists()
                constants = {name: [value] * len(documents) for name, value in need.items()}
                yield pa.RecordBatch.from_pydict(labels | constants | {"gram": grams, "weight": weights}, schema)


WORK = Keyed(wanted, compute, lambda run: VECTORS_PER_TASK, together="author", verb="store", unit="TF-IDF vectors")
