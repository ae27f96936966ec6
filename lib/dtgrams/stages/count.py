"""`parses` to `encodings`: each document's labels as numbers, from which any feature's grams are counted when read."""

from collections.abc import Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed, Stage
from dtgrams.engine.sync import sync
from dtgrams.features.encoded import encode
from dtgrams.features.names import feature_named
from dtgrams.lake.arrow import Row, map_rows
from dtgrams.lake.pairs import document_of, studied, with_parses
from dtgrams.lake.tables import BY_NAME
from dtgrams.lake.weights import record_counted

# Characters times layers.
WORK_PER_TASK = 50_000_000


def wanted(run: Run) -> DataFrame:
    store, features = run.store, run.settings.counted
    if not run.dry_run:
        store.before_write()
        record_counted(store.folder, features)
    layers = {feature.layer: feature.needs_parse for feature in map(feature_named, features)}
    rows = ({"layer": layer, "needs_parse": needs_parse} for layer, needs_parse in layers.items())
    # Background documents are never weighted, so they are not counted.
    documents = studied(store).where(F.size("pairs") > 0).select("id", "author", "language", "length")
    parsed = documents.join(store.read("parses").select("id", "parser"), "id", "inner")
    # Characters outlive a change of parser.
    parser = F.when(F.col("needs_parse"), F.col("parser")).otherwise("").alias("parser")
    return parsed.crossJoin(F.broadcast(store.frame(rows, "layer string, needs_parse boolean"))).select(
        "id", "layer", parser, "author", F.col("language").alias("kind"), F.col("length").alias("size")
    )


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    documents = missing.groupBy("id", "author").agg(F.collect_list(F.struct("layer", "parser")).alias("layers"))
    rows = with_parses(run.store, documents).drop("key", "models").repartition(tasks, "author")
    return map_rows(rows, _encode, BY_NAME["encodings"].schema)


def _encode(rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        document = document_of(row)
        for each in row["layers"]:
            yield {"id": row["id"], "author": row["author"], **each, **encode(document, each["layer"])._asdict()}


def _migrate(run: Run) -> None:
    if "count" in run.ledger.latest:
        sync(STAGE, run)


STAGE = Stage(
    "count",
    settings=("features", "xgboost.features", "evaluate.methods"),
    reads=("documents", "translations", "parses"),
    writes=("encodings",),
    work=Keyed(wanted, compute, lambda run: WORK_PER_TASK, together="author", verb="make", unit="encodings"),
    migrate=_migrate,
)
