"""Fill the `idf` table with each gram's document frequency and inverse document frequency.

The lake is the pipeline's set of Delta tables and files. A gram is a small pattern that can be counted in a text, and a
feature is one kind of gram. A pair is two domains (languages or subreddits) that are compared. Its training side,
`train`, is the domain whose documents give the frequencies, or `both`. The unit of work is an idf vector: all rows of
one pair, training side and feature in the setting `store.features`.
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
from dtgrams.features.encoded import batched_rows
from dtgrams.features.gram_rows import DocumentFrequencies, count_named_grams
from dtgrams.features.names import feature_named
from dtgrams.hashing import digest
from dtgrams.lake.arrow import RowDict, map_to_batches
from dtgrams.lake.gram_tables import with_encodings
from dtgrams.lake.queries.pairs import pair_members, stored_parsers

# Towards this number, a document counts once for each feature.
DOCUMENTS_PER_TASK = 50_000
# The columns that identify an idf vector.
IDF_KEY = ("pair", "train", "feature")
_IDF_VECTORS_SCHEMA = "basis long, pair string, train string, feature string, layer string, size long"
# A `basis` is a hash, cut to as many hexadecimal digits as fit into Spark's signed 64-bit integer.
_BASIS_DIGITS = 15
_GRAMS_PER_BATCH = 100_000


def idf_vectors(run: Run) -> DataFrame:
    """Return a row for each idf vector that the lake should have.

    `size` is the number of its documents, and `layer` is what its grams are made of, such as characters or trees.
    `basis` is a hash that changes with the documents of the training side and, if the feature needs a parse, with the
    parser of either of the pair's languages.
    """
    # The XOR of the ids' hashes is a fingerprint of a set of documents that does not depend on their order.
    sides = pair_members(run.store).groupBy("pair", "train", "language").agg(F.count("*"), F.bit_xor(F.xxhash64("id")))
    languages_by_pair = defaultdict(set)
    # A training side has one (number of documents, fingerprint) for each of its languages.
    documents_by_side = defaultdict(list)
    for pair, train, language, size, fingerprint in sorted(sides.collect()):
        languages_by_pair[pair].add(language)
        documents_by_side[pair, train].append((size, fingerprint))

    parser_by_language = stored_parsers(run.store)
    rows = []
    for (pair, train), document_sets in documents_by_side.items():
        pair_parsers = [parser_by_language.get(language) for language in sorted(languages_by_pair[pair])]
        document_count = sum(size for size, _ in document_sets)
        for name in run.settings.store.features:
            feature = feature_named(name)
            vector = {"pair": pair, "train": train, "feature": feature.name, "layer": feature.layer}
            basis = digest(vector, document_sets, pair_parsers if feature.needs_parse else [])
            rows.append(vector | {"basis": int(basis[:_BASIS_DIGITS], 16), "size": document_count})
    return run.store.frame(rows, _IDF_VECTORS_SCHEMA)


def wanted(run: Run) -> DataFrame:
    """Return the rows of `idf_vectors`, each with its pair as `kind`."""
    return run.once(idf_vectors).withColumn("kind", F.col("pair"))


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    """Return the rows of `idf` for some rows of `wanted`.

    Each task adds up the document frequencies of its documents in Python, and Spark adds up the tasks' sums.
    """
    # A document's `vectors` are the idf vectors that it counts towards. A vector's basis identifies it.
    vectors = F.sort_array(F.collect_list(F.struct("feature", "basis"))).alias("vectors")
    sides = F.broadcast(missing.groupBy("pair", "train", "layer").agg(vectors))
    documents = (
        pair_members(run.store).join(sides, ["pair", "train"], "inner").select("id", "author", "layer", "vectors")
    )
    # An encoding is a document's layer as numbers, from which its grams are counted.
    rows = with_encodings(run.store, documents).repartition(tasks, "id").sortWithinPartitions("vectors")

    partial_sums = map_to_batches(rows, _count_document_frequencies, "basis long, gram string, documents long")
    frequencies = partial_sums.groupBy("basis", "gram").agg(F.sum("documents").alias("documents"))
    # This is scikit-learn's smoothed formula, which the evaluation also uses.
    idf = F.log((1 + F.col("size")) / (1 + F.col("documents"))) + 1
    return frequencies.join(F.broadcast(missing), "basis", "inner").withColumn("idf", idf).repartition("basis")


def _count_document_frequencies(rows: Iterator[RowDict], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Yield Arrow batches that say, for each idf vector and gram, how many of a task's documents have that gram."""
    for vectors, group in groupby(rows, itemgetter("vectors")):
        frequencies = {vector["feature"]: DocumentFrequencies() for vector in vectors}
        features = list(frequencies)
        for _, encodings in batched_rows(group):
            for feature, count_matrix in zip(features, count_named_grams(encodings, features), strict=True):
                frequencies[feature].add(count_matrix)
        for vector in vectors:
            for batch in frequencies[vector["feature"]].totals().to_batches(max_chunksize=_GRAMS_PER_BATCH):
                yield pa.record_batch([pa.repeat(vector["basis"], len(batch)), *batch.columns], schema=schema)


# The engine calls `compute` for the rows of `wanted` that are not stored yet. Their column `size` measures the work,
# and messages count them by their column `kind`. `together` names a column: rows with the same value in it go to
# the same call of `compute`.
WORK = Keyed(
    wanted, compute, task_size=lambda run: DOCUMENTS_PER_TASK, together="basis", verb="store", unit="idf vectors"
)
