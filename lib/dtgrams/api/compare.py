"""Every text against every profile by graph similarity, as sparse matrix products on Spark. Nothing is sampled."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from dtgrams.document import Document
from dtgrams.engine.run import Run
from dtgrams.engine.runner import require_earlier
from dtgrams.errors import DtgramsError
from dtgrams.features.ids import Vector
from dtgrams.features.paths import path_vector
from dtgrams.features.products import dot_products
from dtgrams.features.synonyms import wordnet_synonyms
from dtgrams.lake.arrow import local_frame, rows_of
from dtgrams.lake.export import export, in_order, keyed
from dtgrams.lake.pairs import members, pairs_in
from dtgrams.lake.tables import TREES
from dtgrams.methods.isg import Compare, Profile
from dtgrams.stages import pipeline
from dtgrams.syntax.trees import Parse

# A task multiplies one block of texts by one block of profiles, each with about this many entries.
BLOCK_ENTRIES = 10_000_000
_GRAPH = "name string, grams array<long>, weights array<double>"
_SIMILARITY = "text string, profile string, similarity double"


@contextmanager
def compare(texts: DataFrame, profiles: DataFrame, feature_set: str, wordnet: str | None = None) -> Iterator[DataFrame]:
    """Both take the columns of `parses` and a `name`; the rows of one name make one graph, which is built once.

    Gives (text, profile, similarity), to be read within the `with` block.
    """
    left, right = (_graphs(rows, feature_set, wordnet).persist() for rows in (texts, profiles))
    try:
        rows, columns = (
            math.ceil((each.select(F.sum(F.size("grams"))).collect()[0][0] or 1) / BLOCK_ENTRIES)
            for each in (left, right)
        )
        by_row = _blocks(left, "row", rows, "column", columns).groupBy("row", "column")
        by_column = _blocks(right, "column", columns, "row", rows).groupBy("row", "column")
        yield by_row.cogroup(by_column).applyInArrow(_multiply, _SIMILARITY)
    finally:
        left.unpersist()
        right.unpersist()


def export_similarities(run: Run, pair: str, feature_set: str, out: str, names: bool) -> int:
    """Write each text of a pair's second domain against each author's profile in its first. Gives the rows written."""
    store, domains, pairs = run.store, pair.lower().split("-"), pairs_in(run.store)
    found = next((each for each in pairs if set(each.sizes) == set(domains)), None)
    if found is None:
        raise DtgramsError(f"the lake has no pair {pair}; it has {', '.join(each.name for each in pairs) or 'none'}")
    require_earlier(run, pipeline(), "count")
    sides = members(store).where(F.col("pair") == found.name).select("id", "domain")
    documents, is_known = store.read("parses").join(sides, "id", "inner"), F.col("domain") == domains[0]
    texts = documents.where(~is_known).withColumn("name", F.col("id") if names else keyed(store, "id"))
    with compare(texts, documents.where(is_known).withColumn("name", F.col("author")), feature_set) as rows:
        order = [F.col("text"), keyed(store, "profile")]
        return export(store, in_order(rows, order, found.sizes[domains[1]]), out, names)


def comparing_on(spark: SparkSession) -> Compare:
    """For `GraphVerifier(compare=...)`."""

    def frame(groups: Sequence[Profile]) -> DataFrame:
        rows = ({"name": str(number), **vars(text.trees)} for number, group in enumerate(groups) for text in group)
        return local_frame(spark, rows, f"name string, {TREES}")

    def similarities(
        texts: Sequence[Document], profiles: Sequence[Profile], feature_set: str, wordnet: str | None
    ) -> np.ndarray:
        distinct = {text.text: text for text in texts}
        with compare(frame([[text] for text in distinct.values()]), frame(profiles), feature_set, wordnet) as found:
            cells = found.toArrow()
        table = np.zeros((len(distinct), len(profiles)))
        table[tuple(cells[side].cast(pa.int64()).to_numpy() for side in ("text", "profile"))] = cells["similarity"]
        rows = {text: row for row, text in enumerate(distinct)}
        return table[[rows[text.text] for text in texts]]

    return similarities


def _graphs(parses: DataFrame, feature_set: str, wordnet: str | None) -> DataFrame:
    def build(table: pa.Table) -> pa.Table:
        trees = map(Parse.from_row, table.to_pylist())
        vector = path_vector(trees, feature_set, wordnet_synonyms(wordnet) if wordnet else None)
        return pa.table({"name": table["name"][:1], "grams": [vector.ids], "weights": [vector.values]})

    return parses.groupBy("name").applyInArrow(build, _GRAPH)


def _blocks(graphs: DataFrame, own: str, own_blocks: int, other: str, other_blocks: int) -> DataFrame:
    """Each graph in one block of its side, once for every block of the other side."""
    placed = graphs.withColumn(own, F.pmod(F.xxhash64("name"), F.lit(own_blocks)).cast("int"))
    return placed.withColumn(other, F.explode(F.sequence(F.lit(0), F.lit(other_blocks - 1))))


def _multiply(texts: pa.Table, profiles: pa.Table) -> pa.Table:
    left, right = (
        [Vector(row["grams"], row["weights"]) for row in rows_of(side.to_batches())] for side in (texts, profiles)
    )
    products = dot_products(left, right) if left and right else np.zeros((len(left), len(right)))
    rows, columns = np.indices(products.shape).reshape(2, -1)
    return pa.table(
        {"text": texts["name"].take(rows), "profile": profiles["name"].take(columns), "similarity": products.ravel()}
    )
