"""Bringing all encoded documents of a pair to one Spark partition, where the evaluation counts and weights their grams.

A pair is two domains, usually languages, between which authors are attributed. A document's encoding holds one layer of
its labels, such as its characters or its trees, from which grams (small patterns of labels) are counted. With many
kinds of gram to evaluate, counting them there is many times quicker than storing the weights and reading them back.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.features.encoded import Encoding
from dtgrams.features.vectors.tfidf import CorpusDocument
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.delta.sql import is_one_of
from dtgrams.lake.queries.pairs import pair_members
from dtgrams.lake.store import Store


def map_corpora(
    store: Store,
    tasks: DataFrame,
    layers: Iterable[str],
    function: Callable[[str, Iterator[RowDict]], Iterable[RowDict]],
    schema: str,
    spread: Callable[[DataFrame], DataFrame],
) -> DataFrame:
    """Call a function on Spark once for each task, a named piece of the caller's work, with its pair's documents.

    Args:
        store: The pipeline's Delta tables.
        tasks: Rows of (task, pair, layer) that say which encodings each task needs.
        layers: All layers that occur in `tasks`, so that only their partitions are read.
        function: Takes a task's name and its rows, and yields result rows. `member_of` converts a row.
        schema: The DDL schema of the result rows.
        spread: Repartitions a DataFrame so that all rows with the same `task` are in one partition.
    """
    encodings = store.read("encodings").where(is_one_of("layer", layers)).select("id", "layer", *Encoding._fields)
    encoded_members = encodings.join(pair_members(store).select("id", "pair", "train", "domain"), "id", "inner")
    rows = spread(encoded_members.join(F.broadcast(tasks), ["pair", "layer"], "inner"))

    def run_tasks(partition: Iterator[RowDict]) -> Iterator[RowDict]:
        for task, task_rows in groupby(partition, itemgetter("task")):
            yield from function(task, task_rows)

    # A fixed order makes floating-point sums round in the same way in every run.
    return map_rows(rows.sortWithinPartitions("task", "train", "domain", "id"), run_tasks, schema)


def member_of(row: RowDict) -> CorpusDocument:
    """Return a row from `map_corpora` as a document for TF-IDF weighting.

    The document's corpus is its `train` column: the domain whose document frequencies it counts towards, or `both`.
    """
    return CorpusDocument(row["id"], row["train"], Encoding.from_row(row))
