"""Every text against every profile by graph similarity, as sparse matrix products on Spark."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from dtgrams.document import Document
from dtgrams.engine.run import Run
from dtgrams.engine.runner import require_earlier
from dtgrams.errors import DtgramsError
from dtgrams.features.graphs.paths import path_vector
from dtgrams.features.graphs.synonyms import wordnet_synonyms
from dtgrams.features.vectors.ids import Vector
from dtgrams.features.vectors.products import dot_products
from dtgrams.lake.arrow import RowDict, local_frame, map_rows
from dtgrams.lake.export import export, in_order, keyed
from dtgrams.lake.queries.pairs import pairs_in, studied
from dtgrams.lake.queries.samples import note_unparsed, sampled
from dtgrams.lake.tables import TREES
from dtgrams.methods.classifiers.graphs import Compare, Profile
from dtgrams.stages import pipeline
from dtgrams.syntax.trees import Parse

# A task multiplies one block of texts by one block of profiles, each with the graphs of about this many words.
BLOCK_WORDS = 300_000
_GRAPH = "name string, grams array<long>, weights array<double>"
_SIMILARITIES = "text string, profile array<string>, similarity array<double>"


def compare(texts: DataFrame, profiles: DataFrame, feature_set: str, wordnet: str | None = None) -> DataFrame:
    """Both take the columns of `parses` and a `name`; the rows of one name make one graph, which is built once.

    Gives (text, profile, similarity).
    """
    words = (each.select(F.sum(F.size("words"))).collect()[0][0] or 1 for each in (texts, profiles))
    rows, columns = (math.ceil(each / BLOCK_WORDS) for each in words)
    left = _blocks(_graphs(texts, feature_set, wordnet), "row", rows, "column", columns)
    right = _blocks(_graphs(profiles, feature_set, wordnet), "column", columns, "row", rows)
    both = left.withColumn("is_text", F.lit(True)).unionByName(right.withColumn("is_text", F.lit(False)))
    blocks = both.repartition(rows * columns, "row", "column").sortWithinPartitions("row", "column")
    return map_rows(blocks, _multiply, _SIMILARITIES).select("text", F.inline(F.arrays_zip("profile", "similarity")))


def export_similarities(run: Run, pair: str, feature_set: str, out: str, names: bool) -> int:
    """Write each text of a pair's second domain against each author's profile in its first. Gives the rows written."""
    store, domains = run.store, pair.lower().split("-")
    pairs = pairs_in(sample := sampled(studied(store), run.settings))
    found = next((each for each in pairs if set(each.sizes) == set(domains)), None)
    if found is None:
        raise DtgramsError(f"the lake has no pair {pair}; it has {', '.join(each.name for each in pairs) or 'none'}")
    require_earlier(run, pipeline(), "count")
    note_unparsed(store)
    sides = sample.where(F.col("pair") == found.name).select("id", "domain")
    documents, is_known = store.read("parses").join(sides, "id", "inner"), F.col("domain") == domains[0]
    texts = documents.where(~is_known).withColumn("name", F.col("id") if names else keyed(store, "id"))
    rows = compare(texts, documents.where(is_known).withColumn("name", F.col("author")), feature_set)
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
        cells = compare(frame([[text] for text in distinct.values()]), frame(profiles), feature_set, wordnet)
        table = np.zeros((len(distinct), len(profiles)))
        for row, column, similarity in cells.collect():
            table[int(row), int(column)] = similarity
        rows = {text: row for row, text in enumerate(distinct)}
        return table[[rows[text.text] for text in texts]]

    return similarities


def _graphs(parses: DataFrame, feature_set: str, wordnet: str | None) -> DataFrame:
    def build(rows: Iterator[RowDict]) -> Iterator[RowDict]:
        for name, own in groupby(rows, itemgetter("name")):
            vector = path_vector(map(Parse.from_row, own), feature_set, wordnet_synonyms(wordnet) if wordnet else None)
            yield {"name": name, "grams": vector.ids, "weights": vector.values}

    return map_rows(parses.repartition("name").sortWithinPartitions("name"), build, _GRAPH)


def _blocks(graphs: DataFrame, own: str, own_blocks: int, other: str, other_blocks: int) -> DataFrame:
    """Each graph in one block of its side, once for every block of the other side."""
    placed = graphs.withColumn(own, F.pmod(F.xxhash64("name"), F.lit(own_blocks)).cast("int"))
    return placed.withColumn(other, F.explode(F.sequence(F.lit(0), F.lit(other_blocks - 1))))


def _multiply(graphs: Iterator[RowDict]) -> Iterator[RowDict]:
    for _, block in groupby(graphs, itemgetter("row", "column")):
        texts, profiles = dict[str, Vector](), dict[str, Vector]()
        for row in block:
            (texts if row["is_text"] else profiles)[row["name"]] = Vector(row["grams"], row["weights"])
        if texts and profiles:
            products, names = dot_products([*texts.values()], [*profiles.values()]), [*profiles]
            for text, similarities in zip(texts, products, strict=True):
                yield {"text": text, "profile": names, "similarity": similarities}
