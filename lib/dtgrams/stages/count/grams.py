"""Fill the `gram_counts` table, which says how often each gram of the stored features occurs in each document.

The lake is the pipeline's set of Delta tables and files. A gram is a small pattern that can be counted in a text, and a
feature is one kind of gram. The unit of work is a count vector: all counts of one feature in one document. It is
counted from the document's row in `encodings` for the feature's layer, which is what the grams are made of, such as
characters or dependency trees. The stored features are those in the setting `store.features`.
"""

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
from dtgrams.features.gram_rows import count_named_grams
from dtgrams.lake.arrow import RowDict, map_to_batches
from dtgrams.lake.gram_tables import explode_grams, with_encodings
from dtgrams.stages.count.encodings import documents_by_feature

# Towards this number, a document's characters count once for each feature.
CHARS_PER_TASK = 40_000_000
_DOCUMENT_COLUMNS = ("id", "author", "language", "basis")
_VECTOR_SCHEMA = (
    "id string, author string, language string, basis long, feature string, gram array<string>, count array<int>"
)


def wanted(run: Run) -> DataFrame:
    """Return a row for each count vector that the lake should have. Its `basis` is a hash of the parser, if any."""
    # The basis is repeated in every gram's row, and a number is much quicker to write than the string in `parser`.
    columns = {"basis": F.xxhash64("parser"), "kind": F.col("language")}
    return documents_by_feature(run, run.settings.store.features).withColumns(columns)


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    """Return the rows of `gram_counts` for some rows of `wanted`."""
    features = F.sort_array(F.collect_list("feature")).alias("features")
    documents = missing.groupBy(*_DOCUMENT_COLUMNS, "layer").agg(features)
    # Each task gets a range of authors, so that a query for one author can skip most of the table.
    documents = assign_equal_tasks(documents, tasks, ("author", "id", "layer"))
    rows = repartition_by_task(with_encodings(run.store, documents), tasks)
    vectors = map_to_batches(rows.sortWithinPartitions("features", "author", "id"), _count_grams, _VECTOR_SCHEMA)
    return explode_grams(vectors, "gram", "count")


def _count_grams(rows: Iterator[RowDict], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Yield Arrow batches of count vectors. Neighbouring documents that need the same features are counted together."""
    for features, group in groupby(rows, itemgetter("features")):
        for documents, encodings in batched_rows(group):
            document_columns = {name: [document[name] for document in documents] for name in _DOCUMENT_COLUMNS}
            for feature, count_matrix in zip(features, count_named_grams(encodings, features), strict=True):
                grams, counts = count_matrix.as_lists()
                vector_columns = {"feature": [feature] * len(documents), "gram": grams, "count": counts}
                yield pa.RecordBatch.from_pydict(document_columns | vector_columns, schema)


# The engine calls `compute` for the rows of `wanted` that are not stored yet. Their column `size` measures the work,
# and messages count them by their column `kind`. `together` names a column: rows with the same value in it go to
# the same call of `compute`.
WORK = Keyed(
    wanted, compute, task_size=lambda run: CHARS_PER_TASK, together="author", verb="store", unit="count vectors"
)
