"""`parses` to `gram_counts`."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.document import Document
from dtgrams.engine.ledger import Counts
from dtgrams.engine.progress import Progress
from dtgrams.engine.run import Outcome, Run
from dtgrams.engine.workers import batches_of, rows_of
from dtgrams.features.grams import Grams
from dtgrams.features.names import feature_named
from dtgrams.lake.pairs import studied
from dtgrams.lake.schemas import TABLES
from dtgrams.lake.tables import Lake, one_of
from dtgrams.syntax.trees import Parse

# Words times features, for one core between two commits.
WORK_PER_TASK = 30_000_000
GRAMS_PER_BATCH = 500_000
_READABLE = "id string, author string, language string, feature string, gram string, gram_id long, count int"


def depends_on(run: Run) -> object:
    return run.settings.counted


def count(run: Run) -> Outcome:
    lake, features = run.lake, run.settings.counted
    _drop_stale(lake, features)
    work = F.sum(F.size("features") * F.aggregate("sentence_lengths", F.lit(0).cast("long"), lambda a, b: a + b))
    total, size = _todo(lake, features).select(F.sum(F.size("features")), work).collect()[0]
    if total:
        cores, schema = run.cores, TABLES["gram_counts"].schema
        parts = max(1, math.ceil(size / cores / WORK_PER_TASK))
        task, progress = partial(_count_task, schema=lake.arrow_schema(schema)), Progress("count", parts, "parts")
        for part in range(parts):
            todo = _todo(lake, features).where(F.pmod(F.xxhash64("id"), F.lit(parts)) == part)
            lake.append("gram_counts", todo.repartition(cores).mapInArrow(task, schema))
            progress.add(1)
    return Outcome(Counts(total or 0), Counts(lake.read("gram_counts").count()))


def readable_counts(lake: Lake, features: Sequence[str], partitions: int | None = None) -> DataFrame:
    """A view with a row for each document and gram. Only ids are stored, so the text is made again from the parses."""
    for name in features:
        feature_named(name)
    schema = lake.arrow_schema(_READABLE)
    documents = _counted_parses(lake).repartition(partitions) if partitions else _counted_parses(lake)
    return documents.mapInArrow(lambda batches: batches_of(_readable(batches, features), schema, 10_000), _READABLE)


def document_of(row: dict[str, Any]) -> Document:
    """From a row of `parses` with its text."""
    return Document(row["text"], row["language"], row["author"], row["id"], Parse.from_row(row))


def _counted_parses(lake: Lake) -> DataFrame:
    """Background documents are never weighted, so they are not counted."""
    return lake.read("parses").join(studied(lake).where(F.size("pairs") > 0).select("id", "text"), "id", "inner")


def _drop_stale(lake: Lake, features: list[str]) -> None:
    if not lake.exists("gram_counts"):
        return
    held = lake.read("gram_counts").select("feature", "id", "parser")
    if unwanted := {row.feature for row in held.select("feature").distinct().collect()} - set(features):
        lake.delete("gram_counts", one_of("feature", unwanted))
    parses = _counted_parses(lake)
    current = parses.select("id", F.explode(F.array("parser", F.lit(""))).alias("parser"))
    stale = lake.read("gram_counts").select("id", "parser").join(current, ["id", "parser"], "left_anti")
    if not stale.isEmpty():
        lake.delete_matching("gram_counts", stale)


def _todo(lake: Lake, features: list[str]) -> DataFrame:
    """Parses with their text and the features that they still lack."""
    held = lake.read("gram_counts").groupBy("id").agg(F.collect_set("feature").alias("held"))
    wanted = F.array(*map(F.lit, features)).cast("array<string>")
    rows = _counted_parses(lake).join(held, "id", "left")
    return (
        rows.withColumn("features", F.coalesce(F.array_except(wanted, "held"), wanted))
        .where("size(features) > 0")
        .drop("held")
    )


def _count_task(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    labels, vectors, size = [], [], 0
    for row in rows_of(batches):
        grams = Grams(document_of(row))
        for name in row["features"]:
            # Character n-grams outlive a change of parser.
            labels.append((row["id"], row["author"], name, row["parser"] if feature_named(name).needs_parse else ""))
            vectors.append(grams.counts(name))
            size += len(vectors[-1].ids)
        if size >= GRAMS_PER_BATCH:
            yield _batch(labels, vectors, schema)
            labels, vectors, size = [], [], 0
    if labels:
        yield _batch(labels, vectors, schema)


def _batch(labels: list[tuple[str, str, str, str]], vectors: list[Any], schema: pa.Schema) -> pa.RecordBatch:
    sizes = np.array([len(vector.ids) for vector in vectors], dtype=np.int32)
    starts = np.concatenate([[0], sizes.cumsum()]).astype(np.int32)
    grams = pa.ListArray.from_arrays(starts, np.concatenate([vector.ids for vector in vectors]))
    counts = pa.ListArray.from_arrays(starts, np.concatenate([vector.values for vector in vectors], dtype=np.int32))
    return pa.RecordBatch.from_arrays([*map(pa.array, zip(*labels, strict=True)), sizes, grams, counts], schema=schema)


def _readable(batches: Iterable[pa.RecordBatch], features: Sequence[str]) -> Iterator[dict[str, Any]]:
    for row in rows_of(batches):
        grams = Grams(document_of(row))
        for name in features:
            texts, counts = dict(zip(grams.ids(name).tolist(), grams.names(name), strict=True)), grams.counts(name)
            shared = {"id": row["id"], "author": row["author"], "language": row["language"], "feature": name}
            for gram, times in zip(counts.ids.tolist(), counts.values.tolist(), strict=True):
                yield shared | {"gram": texts[gram], "gram_id": gram, "count": times}
