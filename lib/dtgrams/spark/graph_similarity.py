"""Compare every text with every author profile by graph similarity, as a blocked sparse matrix product on Spark.

An integrated syntactic graph merges all dependency trees of a text, or of a *profile*, which is a set of texts by one
author. Each graph becomes one sparse vector, and the similarity of two graphs is the dot product of their vectors.
A *feature set*, such as `MorSyn`, names a way to build the graphs.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from dtgrams.document import Document
from dtgrams.engine.run import Run
from dtgrams.engine.runner import require_earlier_stages_done
from dtgrams.errors import DtgramsError
from dtgrams.features.graphs.paths import path_vector
from dtgrams.features.graphs.synonyms import wordnet_synonyms
from dtgrams.features.vectors.ids import Vector
from dtgrams.features.vectors.products import dot_products
from dtgrams.lake.arrow import RowDict, local_frame, map_rows
from dtgrams.lake.export import export, keyed_hash, sort_for_export
from dtgrams.lake.queries.pairs import Pair, studied_documents, summarise_pairs
from dtgrams.lake.queries.samples import sampled, warn_if_unparsed
from dtgrams.lake.tables import PARSE_SCHEMA
from dtgrams.methods.classifiers.graphs import Compare, Profile
from dtgrams.stages import pipeline
from dtgrams.trees import Parse

# A task multiplies one block of texts by one block of profiles. A block has the graphs of about this many words.
BLOCK_WORDS = 300_000
_VECTOR_SCHEMA = "name string, grams array<long>, weights array<double>"
_SIMILARITIES_SCHEMA = "text string, profile array<string>, similarity array<double>"


def compare_graphs(texts: DataFrame, profiles: DataFrame, feature_set: str, wordnet: str | None = None) -> DataFrame:
    """Return a row (text, profile, similarity) for every text with every profile.

    Args:
        texts: Rows with a `name` and the columns of a `Parse`, which is one text's trees. All rows with one name make
            one graph.
        profiles: Rows of the same form.
        feature_set: The name of a feature set.
        wordnet: A WordNet folder, to add synonyms to the graphs.
    """
    # The result is a matrix that is cut into blocks, with texts in its rows and profiles in its columns.
    row_blocks = _count_blocks(texts)
    column_blocks = _count_blocks(profiles)
    text_vectors = _graph_vectors(texts, feature_set, wordnet)
    profile_vectors = _graph_vectors(profiles, feature_set, wordnet)
    left = _copy_to_blocks(text_vectors, "row", row_blocks, "column", column_blocks)
    right = _copy_to_blocks(profile_vectors, "column", column_blocks, "row", row_blocks)

    vectors = left.withColumn("is_text", F.lit(True)).unionByName(right.withColumn("is_text", F.lit(False)))
    blocks = vectors.repartition(row_blocks * column_blocks, "row", "column").sortWithinPartitions("row", "column")
    similarities = map_rows(blocks, _multiply_blocks, _SIMILARITIES_SCHEMA)
    return similarities.select("text", F.inline(F.arrays_zip("profile", "similarity")))


def export_similarities(run: Run, pair: str, feature_set: str, out: str, names: bool) -> int:
    """Write the similarities of a lake's texts and authors to a file, and return the number of rows.

    Args:
        run: The open lake, which is the folder of tables that the pipeline keeps, with its settings.
        pair: Two domains (languages or subreddits), such as `de-en`. Each author's texts in the first make a profile,
            and each text in the second is compared with all profiles.
        feature_set: The name of a feature set.
        out: The file to write.
        names: Whether to write real names and ids. Otherwise pseudonyms are written.
    """
    store = run.store
    domains = pair.lower().split("-")
    # These are the documents that the pipeline uses for each pair under these settings.
    sample = sampled(studied_documents(store), run.settings)
    lake_pair = _find_pair(summarise_pairs(sample), domains, pair)
    # The stages before `count` end with `parse`, so this raises unless the trees are up to date.
    require_earlier_stages_done(run, pipeline(), "count")
    warn_if_unparsed(store)

    pair_documents = sample.where(F.col("pair") == lake_pair.name).select("id", "domain")
    parses = store.read("parses").join(pair_documents, "id", "inner")
    is_in_profile = F.col("domain") == domains[0]
    exported_id = F.col("id") if names else keyed_hash(store, "id")
    texts = parses.where(~is_in_profile).withColumn("name", exported_id)
    profiles = parses.where(is_in_profile).withColumn("name", F.col("author"))
    rows = compare_graphs(texts, profiles, feature_set)
    # Sorting the profiles by real name would give the pseudonyms away, so sort by a hash with the lake's secret key.
    order = [F.col("text"), keyed_hash(store, "profile")]
    return export(store, sort_for_export(rows, order, lake_pair.sizes[domains[1]]), out, names)


def spark_similarity_function(spark: SparkSession) -> Compare:
    """Return a function that computes the matrix of texts by profiles on Spark, for `GraphVerifier(compare=...)`."""

    def similarities(
        texts: Sequence[Document], profiles: Sequence[Profile], feature_set: str, wordnet: str | None
    ) -> np.ndarray:
        # A text that is given several times is compared only once.
        distinct = {document.text: document for document in texts}
        text_parses = _numbered_parses(spark, [[document] for document in distinct.values()])
        cells = compare_graphs(text_parses, _numbered_parses(spark, profiles), feature_set, wordnet)
        matrix = np.zeros((len(distinct), len(profiles)))
        for row, column, similarity in cells.collect():
            matrix[int(row), int(column)] = similarity
        row_by_text = {text: row for row, text in enumerate(distinct)}
        return matrix[[row_by_text[document.text] for document in texts]]

    return similarities


def _find_pair(pairs: Sequence[Pair], domains: Sequence[str], requested_name: str) -> Pair:
    """Return the pair that has these domains in either order, or raise `DtgramsError`."""
    for pair in pairs:
        if set(pair.sizes) == set(domains):
            return pair
    available = ", ".join(pair.name for pair in pairs) or "none"
    raise DtgramsError(f"the lake has no pair {requested_name}; it has {available}")


def _numbered_parses(spark: SparkSession, profiles: Sequence[Profile]) -> DataFrame:
    """Return a row with the trees of each document. Its `name` is the index of the document's profile."""
    rows = []
    for number, profile in enumerate(profiles):
        for document in profile:
            rows.append({"name": str(number), **vars(document.trees)})
    return local_frame(spark, rows, f"name string, {PARSE_SCHEMA}")


def _count_blocks(parses: DataFrame) -> int:
    """Run a Spark job that counts the words, and return how many blocks they need, which is at least one."""
    [(word_count,)] = parses.select(F.sum(F.size("words"))).collect()
    return math.ceil((word_count or 1) / BLOCK_WORDS)


def _graph_vectors(parses: DataFrame, feature_set: str, wordnet: str | None) -> DataFrame:
    """Return a row of `_VECTOR_SCHEMA` for each `name`, with the vector of the graph that merges its trees."""

    def build_vectors(rows: Iterator[RowDict]) -> Iterator[RowDict]:
        for name, graph_rows in groupby(rows, itemgetter("name")):
            synonyms = wordnet_synonyms(wordnet) if wordnet else None
            vector = path_vector((Parse.from_row(row) for row in graph_rows), feature_set, synonyms)
            yield {"name": name, "grams": vector.ids, "weights": vector.values}

    return map_rows(parses.repartition("name").sortWithinPartitions("name"), build_vectors, _VECTOR_SCHEMA)


def _copy_to_blocks(vectors: DataFrame, axis: str, blocks: int, other_axis: str, other_blocks: int) -> DataFrame:
    """Assign each vector to one block along `axis` by its name, and copy it to every block along `other_axis`.

    The two block numbers are added as columns with the names of the axes.
    """
    assigned = vectors.withColumn(axis, F.pmod(F.xxhash64("name"), F.lit(blocks)).cast("int"))
    return assigned.withColumn(other_axis, F.explode(F.sequence(F.lit(0), F.lit(other_blocks - 1))))


def _multiply_blocks(rows: Iterator[RowDict]) -> Iterator[RowDict]:
    """Yield a row of `_SIMILARITIES_SCHEMA` for each text in each block, on a worker. The rows are sorted by block."""
    for _, block in groupby(rows, itemgetter("row", "column")):
        texts: dict[str, Vector] = {}
        profiles: dict[str, Vector] = {}
        for row in block:
            side = texts if row["is_text"] else profiles
            side[row["name"]] = Vector(row["grams"], row["weights"])
        if not texts or not profiles:
            continue
        products = dot_products(list(texts.values()), list(profiles.values()))
        profile_names = list(profiles)
        for text_name, similarities in zip(texts, products, strict=True):
            yield {"text": text_name, "profile": profile_names, "similarity": similarities}
