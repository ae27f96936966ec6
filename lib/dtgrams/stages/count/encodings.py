"""`encodings`: each document's labels as numbers, from which any feature's grams are counted quickly."""

from collections.abc import Iterable, Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed
from dtgrams.features.encoded import encode
from dtgrams.features.names import feature_named
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.queries.pairs import document_of, studied, with_parses
from dtgrams.lake.tables import BY_NAME

# A task's size, as the number of characters multiplied by the number of layers.
WORK_PER_TASK = 50_000_000


def documents_by_feature(run: Run, features: Iterable[str]) -> DataFrame:
    """(id, author, language, size, feature, layer, parser) for each feature and each document that is counted."""
    store = run.store
    # Background documents are never weighted, so they are not counted.
    documents = studied(store).where(F.size("pairs") > 0).select("id", "author", "language", "length")
    parsed = documents.join(store.read("parses").select("id", "parser"), "id", "inner")
    described = [
        F.struct(
            F.lit(feature.name).alias("feature"),
            F.lit(feature.layer).alias("layer"),
            # Characters outlive a change of parser.
            (F.col("parser") if feature.needs_parse else F.lit("")).alias("parser"),
        )
        for feature in map(feature_named, features)
    ]
    rows = F.array(*described).cast("array<struct<feature:string,layer:string,parser:string>>")
    return parsed.select("id", "author", "language", F.col("length").alias("size"), F.inline(rows))


def wanted(run: Run) -> DataFrame:
    one_of_each_layer = {
        feature_named(name).layer: name for name in (*run.settings.counted, *run.settings.store.features)
    }
    return documents_by_feature(run, one_of_each_layer.values()).withColumnRenamed("language", "kind").drop("feature")


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    documents = missing.groupBy("id", "author").agg(F.collect_list(F.struct("layer", "parser")).alias("layers"))
    rows = with_parses(run.store, documents).drop("key", "models").repartition(tasks, "author")
    return map_rows(rows, _encode, BY_NAME["encodings"].schema)


def _encode(rows: Iterator[RowDict]) -> Iterator[RowDict]:
    for row in rows:
        document = document_of(row)
        for each in row["layers"]:
            yield {"id": row["id"], "author": row["author"], **each, **encode(document, each["layer"])._asdict()}


WORK = Keyed(wanted, compute, lambda run: WORK_PER_TASK, together="author", verb="make", unit="encodings")
