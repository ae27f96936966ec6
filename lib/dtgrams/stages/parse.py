"""Documents to `parses`, with Stanza in an Arrow UDF. It costs the most, so it commits as it goes."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import groupby, islice
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.ledger import Counts
from dtgrams.engine.models import Shipment, receive, ship
from dtgrams.engine.progress import Progress, log
from dtgrams.engine.run import Outcome, Run
from dtgrams.engine.workers import batches_of, rows_of, torch_device
from dtgrams.lake import spares
from dtgrams.lake.pairs import studied
from dtgrams.lake.schemas import TABLES
from dtgrams.syntax.models import Models

DOCUMENTS_AT_ONCE = 200


def depends_on(run: Run) -> object:
    return Models.named(run.settings.models).stamp()


def plan(run: Run) -> str:
    models, documents = Models.named(run.settings.models), studied(run.lake)
    languages = _languages(documents)
    parsers = {language: models.fingerprint(language) if models.has(language) else "" for language in languages}
    todo = _todo(run, _wanted(run, documents, parsers)).join(run.lake.read("spare_parses"), "key", "left_anti")
    return f"parse {todo.count():,} documents with {models.label}"


def parse(run: Run) -> Outcome:
    lake, documents = run.lake, studied(run.lake)
    models, languages = Models.named(run.settings.models), _languages(documents)
    models.stage(languages)
    shipments = {language: ship(models, language, lake.folder, not run.on_one_machine) for language in languages}
    wanted = _wanted(run, documents, {language: each.fingerprint for language, each in shipments.items()})
    spares.keep_only(lake, "parses", wanted)
    total, characters = _todo(run, wanted).select(F.count("*"), F.sum(F.length("text"))).collect()[0]
    if total:
        log.info(f"parse: {total:,} documents, {characters:,} characters, with {models.label}")
        cores, schema = run.cores, TABLES["parses"].schema
        parts = math.ceil(characters / cores / run.settings.parse.chars_per_commit)
        work = partial(_parse_task, shipments=shipments, label=models.label, schema=lake.arrow_schema(schema))
        progress = Progress("parse", parts, "parts")
        for part in range(parts):
            todo = _todo(run, wanted).where(F.pmod(F.xxhash64("id"), F.lit(parts)) == part)
            # By language, so that a worker loads few models; a stated count, or Spark would make one task of it.
            tasks = todo.repartitionByRange(cores, "language", "id").sortWithinPartitions("language", "id")
            lake.append("parses", tasks.mapInArrow(work, schema))
            progress.add(1)
    return Outcome(Counts(total), Counts(lake.read("parses").count()), models.label)


def _languages(documents: DataFrame) -> list[str]:
    return sorted(row.language for row in documents.select("language").distinct().collect())


def _wanted(run: Run, documents: DataFrame, parsers: Mapping[str, str]) -> DataFrame:
    frame = run.lake.frame(
        ({"language": key, "parser": value} for key, value in parsers.items()), "language string, parser string"
    )
    keyed = documents.join(F.broadcast(frame), "language", "inner").withColumn("key", F.md5(F.concat("id", "parser")))
    return keyed.select("key", "id", "author", "language", "parser", "text")


def _todo(run: Run, wanted: DataFrame) -> DataFrame:
    return wanted.join(run.lake.read("parses"), "key", "left_anti")


def _parse_task(
    batches: Iterable[pa.RecordBatch], shipments: Mapping[str, Shipment], label: str, schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    def parses() -> Iterator[dict[str, Any]]:
        for language, group in groupby(rows_of(batches), key=lambda row: row["language"]):
            from dtgrams.syntax.stanza_parser import load_parser

            parser = load_parser(receive(shipments[language]), language, torch_device())
            while rows := list(islice(group, DOCUMENTS_AT_ONCE)):
                for row, trees in zip(rows, parser.parse([row["text"] for row in rows]), strict=True):
                    yield row | vars(trees) | {"models": label}

    return batches_of(parses(), schema)
