"""A pair's encodings, brought together in one task. The evaluation counts and weights grams there.

For a large grid this is many times quicker than storing the weights and reading them back.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.features.encoded import Encoding
from dtgrams.features.vectors.tfidf import Member
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.queries.pairs import members
from dtgrams.lake.store import Store, is_one_of


def map_corpora(
    store: Store,
    tasks: DataFrame,
    layers: Iterable[str],
    function: Callable[[str, Iterator[RowDict]], Iterable[RowDict]],
    schema: str,
    spread: Callable[[DataFrame], DataFrame],
) -> DataFrame:
    """Call `function` in Spark for each task, with its name and its pair's rows, of which `member_of` makes `Corpora`.

    `tasks` has (task, pair, layer). `spread` repartitions rows so that those of a `task` stay together.
    """
    encodings = store.read("encodings").where(is_one_of("layer", layers)).select("id", "layer", *Encoding._fields)
    encoded = encodings.join(members(store).select("id", "pair", "train", "domain"), "id", "inner")
    rows = spread(encoded.join(F.broadcast(tasks), ["pair", "layer"], "inner"))

    def each_task(rows: Iterator[RowDict]) -> Iterator[RowDict]:
        for task, own in groupby(rows, itemgetter("task")):
            yield from function(task, own)

    # In a fixed order, so that sums round alike in every run.
    return map_rows(rows.sortWithinPartitions("task", "train", "domain", "id"), each_task, schema)


def member_of(row: RowDict) -> Member:
    return Member(row["id"], row["train"], Encoding.from_row(row))
