"""Shared code for the tables `gram_counts`, `idf` and `tfidf` of a lake, where the pipeline keeps its results.

These tables have a row for each gram, a pattern of labels such as `VERB NOUN`. A feature is a kind of gram, and a pair
is two domains, usually languages, between which authors are attributed.
"""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.errors import DtgramsError
from dtgrams.features.encoded import Encoding
from dtgrams.features.names import feature_named
from dtgrams.lake.delta.sql import is_one_of
from dtgrams.lake.store import Store

# Each gram table maps to a table that the same stage of the pipeline writes first. If that table exists and the gram
# table does not, the stage has run without storing the gram table.
GRAM_TABLES = {"gram_counts": "encodings", "idf": "samples", "tfidf": "samples"}


def read_features(store: Store, table: str, features: Sequence[str] = ()) -> DataFrame:
    """Return a gram table's rows for the given features, or for all stored features if none is given.

    Raise if the table or one of the features has not been stored, since an empty result would mislead.
    """
    if not store.exists(table) and store.exists(GRAM_TABLES[table]):
        raise DtgramsError(
            f"the lake has not stored {table} yet. `dtgrams run` stores it for the features in store.features, "
            "without parsing anything again"
        )
    rows = store.read(table)
    if not features:
        return rows
    for feature in features:
        _require_stored(rows, table, feature)
    return rows.where(is_one_of("feature", features))


def delete_orphans(store: Store) -> None:
    """Delete the counts of documents that have left the lake, and the weights of each pair that used one of them."""
    remaining = _remaining_ids(store)

    sampled = store.read("samples").select("pair", F.explode("ids").alias("id"))
    used_by_pairs = sampled.union(store.read("tfidf").select("pair", "id").distinct())
    outdated = used_by_pairs.join(remaining, "id", "left_anti").select("pair").distinct()
    outdated_pairs = [row.pair for row in outdated.collect()]
    if outdated_pairs:
        for table in ("idf", "tfidf"):
            store.delete(table, is_one_of("pair", outdated_pairs))

    orphans = store.read("gram_counts").select("id").distinct().join(remaining, "id", "left_anti")
    # `materialise` computes the rows once, into temporary files, since they are read twice.
    with store.staging() as materialise:
        orphans = materialise(orphans)
        if not orphans.isEmpty():
            store.delete_matching("gram_counts", orphans)


def with_encodings(store: Store, documents: DataFrame) -> DataFrame:
    """Add the columns of an `Encoding`, the numbered labels that grams are counted from, to each row.

    The rows must have a document's `id` and `author`, and the `layer` of labels that is wanted, such as `char`.
    """
    # The condition skips most rows of other authors, so that the whole table is not scanned.
    encodings = store.read("encodings").where(store.near_authors(documents))
    return documents.join(encodings.select("id", "layer", *Encoding._fields), ["id", "layer"], "inner")


def explode_grams(vectors: DataFrame, grams: str, values: str) -> DataFrame:
    """Turn a row for each vector into a row for each gram. `grams` and `values` name two parallel array columns.

    Python workers return arrays so that the other columns cross to the JVM once for a vector, not once for each gram.
    """
    other_columns = vectors.drop(grams).columns
    entries = vectors.select(*other_columns, F.posexplode(grams).alias("position", grams))
    return entries.withColumn(values, F.col(values)[F.col("position")]).drop("position")


def _require_stored(rows: DataFrame, table: str, feature: str) -> None:
    """Raise if the feature is unknown, or if `rows`, the rows of `table`, have none of it."""
    feature_named(feature)
    if not rows.where(F.col("feature") == feature).isEmpty():
        return
    stored = sorted(row.feature for row in rows.select("feature").distinct().collect())
    raise DtgramsError(
        f"'{feature}' is not stored in {table}, which has {', '.join(stored) or 'no features'}. To store it, run "
        f"`dtgrams run --set store.features={','.join([*stored, feature])}`. "
        "`readable_counts` and `dtgrams export counts` compute the counts of any feature"
    )


def _remaining_ids(store: Store) -> DataFrame:
    """Return the `id` of each document in the lake, and of each translation of such a document."""
    documents = store.read("documents").select("id")
    translations = store.read("translations").select(F.col("id").alias("translation"), F.col("original").alias("id"))
    return documents.union(translations.join(documents, "id", "left_semi").select("translation"))
