"""Fill the `encodings` table, which has each document's characters, words or trees as numbers, for counting grams.

The lake is the pipeline's set of Delta tables and files. A gram is a small pattern that can be counted in a text, and a
feature is one kind of gram. A layer is what a feature's grams are made of, such as characters, words or dependency
trees. Many features share a layer, so a document has one encoding for each layer. A pair is two languages or subreddits
that are compared.
"""

from collections.abc import Iterable, Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed
from dtgrams.features.encoded import encode
from dtgrams.features.names import feature_named
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.queries.pairs import document_of, studied_documents, with_parses
from dtgrams.lake.tables import BY_NAME

# Towards this number, a document's characters count once for each layer.
CHARS_PER_TASK = 50_000_000


def documents_by_feature(run: Run, feature_names: Iterable[str]) -> DataFrame:
    """Return a row for each of these features and each parsed document that is in a pair.

    The columns are `id`, `author`, `language`, `size` (in characters), `feature`, `layer` and `parser`. The last is the
    parser's fingerprint (a hash of its models and version), or empty for a feature that needs no parse.
    """
    store = run.store
    # Documents in no pair only show what is usual in a language. They get no TF-IDF weights, and so need no counts.
    documents = studied_documents(store).where(F.size("pairs") > 0).select("id", "author", "language", "length")
    parsed = documents.join(store.read("parses").select("id", "parser"), "id", "inner")
    structs = []
    for name in feature_names:
        feature = feature_named(name)
        # `parser` is part of a row's key. Leaving it empty keeps, say, character grams valid when the parser changes.
        parser = F.col("parser") if feature.needs_parse else F.lit("")
        structs.append(
            F.struct(F.lit(feature.name).alias("feature"), F.lit(feature.layer).alias("layer"), parser.alias("parser"))
        )
    # The cast gives the array a type even when it is empty.
    features = F.array(*structs).cast("array<struct<feature:string,layer:string,parser:string>>")
    return parsed.select("id", "author", "language", F.col("length").alias("size"), F.inline(features))


def wanted(run: Run) -> DataFrame:
    """Return a row for each encoding that the lake should have: every layer of an evaluated or stored feature."""
    feature_names = (*run.settings.counted_features, *run.settings.store.features)
    one_feature_per_layer = {feature_named(name).layer: name for name in feature_names}
    rows = documents_by_feature(run, one_feature_per_layer.values())
    return rows.withColumnRenamed("language", "kind").drop("feature")


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    """Return the encodings for some rows of `wanted`. Each document is read once for all of its missing layers."""
    documents = missing.groupBy("id", "author").agg(F.collect_list(F.struct("layer", "parser")).alias("layers"))
    rows = with_parses(run.store, documents).drop("key", "models").repartition(tasks, "author")
    return map_rows(rows, _encode_documents, BY_NAME["encodings"].schema)


def _encode_documents(rows: Iterator[RowDict]) -> Iterator[RowDict]:
    for row in rows:
        document = document_of(row)
        for entry in row["layers"]:
            encoding = encode(document, entry["layer"])
            names = {"id": row["id"], "author": row["author"], "layer": entry["layer"], "parser": entry["parser"]}
            yield names | encoding._asdict()


# The engine calls `compute` for the rows of `wanted` that are not stored yet. Their column `size` measures the work,
# and messages count them by their column `kind`. `together` names a column: rows with the same value in it go to
# the same call of `compute`.
WORK = Keyed(wanted, compute, task_size=lambda run: CHARS_PER_TASK, together="author", verb="make", unit="encodings")
