"""`documents` to `translations`, for the paper's baseline. Nothing is translated twice."""

import math
from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.config import Translate, pair_name
from dtgrams.engine.ledger import Counts
from dtgrams.engine.progress import Progress, log
from dtgrams.engine.run import Outcome, Run
from dtgrams.engine.workers import batches_of, rows_of, torch_device
from dtgrams.hashing import digest
from dtgrams.lake import spares
from dtgrams.lake.pairs import translated_pair
from dtgrams.lake.schemas import TABLES
from dtgrams.methods.translation import translate_locally, translate_with_deepl

# Few, since a failed round may have been paid for.
DOCUMENTS_PER_TASK = 20
DEEPL_TASKS = 2


def depends_on(run: Run) -> object:
    return run.settings.public()["translate"]


def translate(run: Run) -> Outcome:
    lake, settings = run.lake, run.settings.translate
    wanted = _wanted(run)
    spares.keep_only(lake, "translations", wanted)
    total, characters = _todo(run, wanted).select(F.count("*"), F.sum("length")).collect()[0]
    if total:
        where = "by sending them to DeepL" if settings.translator == "deepl" else "with a local model"
        log.info(f"translate: {total:,} documents, {characters:,} characters, {where}")
        tasks = DEEPL_TASKS if settings.translator == "deepl" else run.cores
        parts, progress = math.ceil(total / tasks / DOCUMENTS_PER_TASK), Progress("translate", total, "documents")
        schema = TABLES["translations"].schema
        work = partial(_translate_task, settings=settings, schema=lake.arrow_schema(schema))
        for part in range(parts):
            todo = _todo(run, wanted).where(F.pmod(F.xxhash64("key"), F.lit(parts)) == part)
            size = todo.count()
            lake.append("translations", todo.repartition(tasks).mapInArrow(work, schema))
            progress.add(size)
    return Outcome(Counts(total), Counts(lake.read("translations").count()))


def _wanted(run: Run) -> DataFrame:
    settings = run.settings.translate
    directions = [
        {
            "language": source,
            "target": target,
            "base": pair_name(source, target),
            "pair": translated_pair(source, target),
            "translator": "DeepL" if settings.translator == "deepl" else _model(settings, source, target),
        }
        for source, target in (direction.split("-") for direction in settings.directions)
    ]
    frame = run.lake.frame(directions, "language string, target string, base string, pair string, translator string")
    wanted = (
        run.lake.read("documents").join(F.broadcast(frame), "language", "inner").where("array_contains(pairs, base)")
    )
    return wanted.withColumn("key", F.md5(F.concat_ws(" ", "id", "target", "translator")))


def _model(settings: Translate, source: str, target: str) -> str:
    return settings.model.replace("{source}", source).replace("{target}", target)


def _todo(run: Run, wanted: DataFrame) -> DataFrame:
    return wanted.join(run.lake.read("translations"), "key", "left_anti")


def _translate_task(
    batches: Iterable[pa.RecordBatch], settings: Translate, schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    rows = list(rows_of(batches))
    for source, target in sorted({(row["language"], row["target"]) for row in rows}):
        own = [row for row in rows if (row["language"], row["target"]) == (source, target)]
        texts = [row["text"] for row in own]
        if settings.translator == "deepl":
            done = translate_with_deepl(texts, source, target)
        else:
            done = translate_locally(texts, source, target, _model(settings, source, target), torch_device())
        shared = {"domain": f"{source}>{target}", "language": target}
        translated = (
            row | shared | {"original": row["id"], "id": digest(row["key"], text), "text": text}
            for row, text in zip(own, done, strict=True)
        )
        yield from batches_of(translated, schema)
