"""`gram_counts`: a row for each document and gram of the stored features."""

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
from dtgrams.features.gram_rows import count_by_text
from dtgrams.lake.arrow import RowDict, map_to_batches
from dtgrams.lake.gram_tables import exploded, with_encodings
from dtgrams.stages.count.encodings import documents_by_feature

# A task's size, as the number of characters multiplied by the number of features.
WORK_PER_TASK = 40_000_000
_DOCUMENT = ("id", "author", "language", "basis")
_VECTORS = "id string, author string, language string, basis long, feature string, gram array<string>, count array<int>"


def wanted(run: Run) -> DataFrame:
    # A number is much quicker to write than the parser's fingerprint.
    columns = {"basis": F.xxhash64("parser"), "kind": F.col("language")}
    return documents_by_feature(run, run.settings.store.features).withColumns(columns)


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    documents = missing.groupBy(*_DOCUMENT, "layer").agg(F.sort_array(F.collect_list("feature")).alias("features"))
    rows = one_partition_each(
        with_encodings(run.store, in_equal_tasks(documents, tasks, ("author", "id", "layer"))), tasks
    )
    vectors = map_to_batches(rows.sortWithinPartitions("features", "author", "id"), _count, _VECTORS)
    return exploded(vectors, "gram", "count")


def _count(rows: Iterator[RowDict], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    for features, alike in groupby(rows, itemgetter("features")):
        for documents, batch in batched_rows(alike):
            labels = {name: [document[name] for document in documents] for name in _DOCUMENT}
            for feature, counts in zip(features, count_by_text(batch, features), strict=True):
                grams, values = counts.as_lists()
                columns = {"feature": [feature] * len(documents), "gram": grams, "count": values}
                yield pa.RecordBatch.from_pydict(labels | columns, schema)


WORK = Keyed(wanted, compute, lambda run: WORK_PER_TASK, together="author", verb="store", unit="count vectors")
