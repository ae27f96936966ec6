"""`idf`: for each pair, training side and stored feature, how many of that side's documents have each gram."""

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
from dtgrams.features.gram_rows import DocumentFrequencies, count_by_text
from dtgrams.features.names import feature_named
from dtgrams.hashing import digest
from dtgrams.lake.arrow import RowDict, map_to_batches
from dtgrams.lake.gram_tables import with_encodings
from dtgrams.lake.queries.pairs import members, parsers_in

# A task's size, as the number of documents multiplied by the number of features.
WORK_PER_TASK = 50_000
# The columns that name an idf vector.
VECTOR = ("pair", "train", "feature")
_VECTORS = "basis long, pair string, train string, feature string, layer string, size long"


def idf_vectors(run: Run) -> DataFrame:
    """A row for each idf vector that the lake should have. `size` is the number of its documents.

    Its `basis` changes with the training side's documents, and with the parser of either side.
    """
    sides = members(run.store).groupBy("pair", "train", "language").agg(F.count("*"), F.bit_xor(F.xxhash64("id")))
    languages, training_sides = defaultdict(set), defaultdict(list)
    for pair, train, language, size, fingerprint in sorted(sides.collect()):
        languages[pair].add(language)
        training_sides[pair, train].append((size, fingerprint))
    parsers, rows = parsers_in(run.store), []
    for (pair, train), documents in training_sides.items():
        for feature in map(feature_named, run.settings.store.features):
            used = [parsers.get(language) for language in sorted(languages[pair]) if feature.needs_parse]
            row = {"pair": pair, "train": train, "feature": feature.name, "layer": feature.layer}
            basis = int(digest(row, documents, used)[:15], 16)
            rows.append(row | {"basis": basis, "size": sum(size for size, _ in documents)})
    return run.store.frame(rows, _VECTORS)


def wanted(run: Run) -> DataFrame:
    return run.once(idf_vectors).withColumn("kind", F.col("pair"))


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    """Each task adds up the frequencies of some documents, and Spark adds up the tasks'."""
    needs = F.sort_array(F.collect_list(F.struct("feature", "basis"))).alias("needs")
    sides = F.broadcast(missing.groupBy("pair", "train", "layer").agg(needs))
    documents = members(run.store).join(sides, ["pair", "train"], "inner").select("id", "author", "layer", "needs")
    rows = with_encodings(run.store, documents).repartition(tasks, "id").sortWithinPartitions("needs")
    parts = map_to_batches(rows, _frequencies, "basis long, gram string, documents long")
    frequencies = parts.groupBy("basis", "gram").agg(F.sum("documents").alias("documents"))
    # scikit-learn's smoothed formula, which the evaluation also uses.
    idf = F.log((1 + F.col("size")) / (1 + F.col("documents"))) + 1
    return frequencies.join(F.broadcast(missing), "basis", "inner").withColumn("idf", idf).repartition("basis")


def _frequencies(rows: Iterator[RowDict], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    for needs, alike in groupby(rows, itemgetter("needs")):
        sums = {need["feature"]: DocumentFrequencies() for need in needs}
        for _, batch in batched_rows(alike):
            for feature, counts in zip(sums, count_by_text(batch, sums), strict=True):
                sums[feature].add(counts)
        for need in needs:
            for part in sums[need["feature"]].totals().to_batches(max_chunksize=100_000):
                yield pa.record_batch([pa.repeat(need["basis"], len(part)), *part.columns], schema=schema)


WORK = Keyed(wanted, compute, lambda run: WORK_PER_TASK, together="basis", verb="store", unit="idf vectors")
