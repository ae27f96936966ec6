"""What `gram_counts`, `idf` and `tfidf` share: reading them by feature, and taking a removed input out of them."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.errors import DtgramsError
from dtgrams.features.encoded import Encoding
from dtgrams.features.names import feature_named
from dtgrams.lake.store import Store, is_one_of

# Each table, with one that its stage writes before it.
GRAM_TABLES = {"gram_counts": "encodings", "idf": "samples", "tfidf": "samples"}


def read_features(store: Store, table: str, features: Sequence[str] = ()) -> DataFrame:
    """The rows of some features, or of all that are stored. Raises where the answer would be empty by mistake."""
    if not store.exists(table) and store.exists(GRAM_TABLES[table]):
        raise DtgramsError(
            f"the lake has not stored {table} yet. `dtgrams run` stores it for the features in store.features, "
            "and parses nothing for that"
        )
    rows = store.read(table)
    for name in features:
        feature_named(name)
        if rows.where(F.col("feature") == name).isEmpty():
            stored = sorted(row.feature for row in rows.select("feature").distinct().collect())
            raise DtgramsError(
                f"'{name}' is not stored in {table}, which has {', '.join(stored) or 'no features'}. To store it, run "
                f"`dtgrams run --set store.features={','.join([*stored, name])}`. "
                "`readable_counts` and `dtgrams export counts` compute the counts of any feature"
            )
    return rows.where(is_one_of("feature", features)) if features else rows


def delete_orphans(store: Store) -> None:
    """Delete the counts of documents that have left the lake, and all weights that those documents went into."""
    documents = store.read("documents").select("id")
    translations = store.read("translations").select(F.col("id").alias("translation"), F.col("original").alias("id"))
    remaining = documents.union(translations.join(documents, "id", "left_semi").select("translation"))
    sampled = store.read("samples").select("pair", F.explode("ids").alias("id"))
    weighted = sampled.union(store.read("tfidf").select("pair", "id").distinct())
    pairs = [row.pair for row in weighted.join(remaining, "id", "left_anti").select("pair").distinct().collect()]
    for table in ("idf", "tfidf") if pairs else ():
        store.delete(table, is_one_of("pair", pairs))
    orphans = store.read("gram_counts").select("id").distinct().join(remaining, "id", "left_anti")
    with store.staging() as keep:
        if not (orphans := keep(orphans)).isEmpty():
            store.delete_matching("gram_counts", orphans)


def with_encodings(store: Store, documents: DataFrame) -> DataFrame:
    """Add the encoding to rows that have a document's `id` and `author`, and a `layer`."""
    encodings = store.read("encodings").where(store.buckets_of(documents))
    return documents.join(encodings.select("id", "layer", *Encoding._fields), ["id", "layer"], "inner")


def exploded(vectors: DataFrame, grams: str, values: str) -> DataFrame:
    """From a row for each vector, with arrays of grams and values, to a row for each gram.

    Python hands over arrays, so that each id and name crosses to the JVM once for a vector and not once for a gram.
    """
    entries = vectors.select(*vectors.drop(grams).columns, F.posexplode(grams).alias("position", grams))
    return entries.withColumn(values, F.col(values)[F.col("position")]).drop("position")
