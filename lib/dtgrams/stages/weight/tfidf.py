"""Fill the `tfidf` table, in which each document of a pair has one TF-IDF vector for each idf vector of that pair.

The lake is the pipeline's set of Delta tables and files. A pair is two domains (languages or subreddits) that are
compared. A gram is a small pattern that can be counted in a text, and a feature is one kind of gram. A pair has an idf
vector for each stored feature and each training side (`train`), the domain or domains that give the document
frequencies. A `basis` is a hash that identifies an idf vector.

The `encodings` table has each document's layers, such as its characters or its trees, as numbers. A task counts the
grams again from there, which is quicker than shuffling the stored counts in `gram_counts`.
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
from dtgrams.engine.tasks import assign_equal_tasks, repartition_by_task
from dtgrams.features.encoded import batched_rows
from dtgrams.features.gram_rows import apply_idf, count_named_grams
from dtgrams.lake.arrow import RowDict, map_to_batches
from dtgrams.lake.gram_tables import explode_grams, with_encodings
from dtgrams.lake.queries.pairs import pair_members
from dtgrams.stages.weight.idf import IDF_KEY, idf_vectors

VECTORS_PER_TASK = 10_000
# An idf vector is sent to a task in this many rows, so that no row is too large for Spark.
_ROWS_PER_IDF_VECTOR = 16
_DOCUMENT_COLUMNS = ("id", "author", "language")
_VECTOR_SCHEMA = (
    "basis long, pair string, train string, feature string, id string, author string, language string, "
    "gram array<string>, weight array<double>"
)

# One pair's idf of each gram, by (feature, training side).
IdfLookup = dict[tuple[str, str], dict[str, float]]


def wanted(run: Run) -> DataFrame:
    """Return a row for each TF-IDF vector that the lake should have. Its `basis` is that of its idf vector."""
    documents = pair_members(run.store).select("pair", *_DOCUMENT_COLUMNS)
    vectors = documents.join(F.broadcast(run.once(idf_vectors)), "pair", "inner")
    return vectors.withColumns({"kind": F.col("pair"), "size": F.lit(1)})


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    """Return the rows of `tfidf` for some rows of `wanted`.

    Each task gets a range of authors. Its input has two kinds of row: the documents, each with the list of `vectors`
    that it lacks, and a copy of the idf vectors that those documents need.
    """
    missing = assign_equal_tasks(missing, tasks, ("pair", "author", "id", "basis"))
    vectors = F.sort_array(F.collect_list(F.struct("feature", "train", "basis"))).alias("vectors")
    documents = with_encodings(run.store, missing.groupBy("task", "pair", "layer", *_DOCUMENT_COLUMNS).agg(vectors))
    rows = documents.unionByName(_idf_rows_by_task(run, missing), allowMissingColumns=True)
    # The idf rows have null for `vectors`, and so sort before the documents that need them.
    rows = repartition_by_task(rows, tasks).sortWithinPartitions("task", "pair", "layer", "vectors", "author", "id")
    return explode_grams(map_to_batches(rows, _weigh_partition, _VECTOR_SCHEMA), "gram", "weight")


def _idf_rows_by_task(run: Run, missing: DataFrame) -> DataFrame:
    """Return each task's copy of the idf vectors that it needs, as rows with parallel arrays of `grams` and `idf`."""
    needed = F.broadcast(missing.select("task", "layer", *IDF_KEY).distinct())
    entries = run.store.read("idf").join(needed, list(IDF_KEY), "left_semi")
    part = F.pmod(F.xxhash64("gram"), F.lit(_ROWS_PER_IDF_VECTOR)).alias("part")
    parts = entries.groupBy(*IDF_KEY, part).agg(F.collect_list(F.struct("gram", "idf")).alias("entries"))
    return parts.join(needed, list(IDF_KEY), "inner").select(
        "task", "layer", *IDF_KEY, F.col("entries.gram").alias("grams"), F.col("entries.idf").alias("idf")
    )


def _weigh_partition(rows: Iterator[RowDict], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Yield Arrow batches of TF-IDF vectors, from the sorted idf rows and documents that `compute` puts together."""
    for _, layer_rows in groupby(rows, itemgetter("task", "pair", "layer")):
        idf: IdfLookup = defaultdict(dict)
        for vectors, group in groupby(layer_rows, itemgetter("vectors")):
            if vectors:
                yield from _weigh_documents(group, vectors, idf, schema)
            else:
                for idf_row in group:
                    idf[idf_row["feature"], idf_row["train"]].update(zip(idf_row["grams"], idf_row["idf"], strict=True))


def _weigh_documents(
    rows: Iterator[RowDict], vectors: list[RowDict], idf: IdfLookup, schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    """Yield TF-IDF vectors for documents that all lack the same `vectors`, given as sorted (feature, train, basis)."""
    # A feature is counted once, and weighted once for each training side.
    vectors_by_feature = {feature: list(group) for feature, group in groupby(vectors, itemgetter("feature"))}
    features = list(vectors_by_feature)
    for documents, encodings in batched_rows(rows):
        document_columns = {name: [document[name] for document in documents] for name in ("pair", *_DOCUMENT_COLUMNS)}
        for feature, count_matrix in zip(features, count_named_grams(encodings, features), strict=True):
            for vector in vectors_by_feature[feature]:
                grams, weights = apply_idf(count_matrix, idf[feature, vector["train"]]).as_lists()
                vector_columns = {name: [value] * len(documents) for name, value in vector.items()}
                columns = document_columns | vector_columns | {"gram": grams, "weight": weights}
                yield pa.RecordBatch.from_pydict(columns, schema)


# The engine calls `compute` for the rows of `wanted` that are not stored yet. Their column `size` measures the work,
# and messages count them by their column `kind`. `together` names a column: rows with the same value in it go to
# the same call of `compute`.
WORK = Keyed(
    wanted, compute, task_size=lambda run: VECTORS_PER_TASK, together="author", verb="store", unit="TF-IDF vectors"
)
