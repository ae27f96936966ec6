"""Documents to `parses`, with Stanza. It costs the most, so no text is parsed twice."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import groupby, islice
from operator import itemgetter

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.models import SharedModels, fetch, share
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed, Stage
from dtgrams.engine.sync import TASKS_PER_CORE_AND_COMMIT
from dtgrams.engine.workers import torch_device
from dtgrams.lake.arrow import Row, map_rows
from dtgrams.lake.pairs import studied
from dtgrams.lake.tables import BY_NAME
from dtgrams.syntax.models import Models

DOCUMENTS_AT_ONCE = 200


def wanted(run: Run) -> DataFrame:
    models, languages = _models(run), run.once(_languages)
    if run.dry_run:
        fingerprints = {code: models.fingerprint(code) if models.has(code) else "" for code in languages}
    else:
        fingerprints = {code: each.fingerprint for code, each in run.once(_shared_models).items()}
    rows = ({"language": code, "parser": fingerprint} for code, fingerprint in fingerprints.items())
    parsers = F.broadcast(run.store.frame(rows, "language string, parser string"))
    documents = studied(run.store).join(parsers, "language", "inner").withColumn("key", F.md5(F.concat("id", "parser")))
    return documents.select(
        "key", "id", "author", "language", "parser", F.col("language").alias("kind"), F.col("length").alias("size")
    )


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    texts = run.store.of_authors(studied(run.store), missing).select("id", "text")
    # By language, so that a task loads few models.
    rows = missing.join(texts, "id", "inner").repartitionByRange(tasks, "language", "id")
    parse = partial(_parse, shared=run.once(_shared_models), label=_models(run).label)
    return map_rows(rows.sortWithinPartitions("language", "id"), parse, BY_NAME["parses"].schema)


def _parse(rows: Iterator[Row], shared: Mapping[str, SharedModels], label: str) -> Iterator[Row]:
    from dtgrams.syntax.stanza_parser import load_parser

    for language, group in groupby(rows, itemgetter("language")):
        parser = load_parser(fetch(shared[language]), language, torch_device())
        while batch := list(islice(group, DOCUMENTS_AT_ONCE)):
            for row, trees in zip(batch, parser.parse([row["text"] for row in batch]), strict=True):
                yield row | vars(trees) | {"models": label}


def _models(run: Run) -> Models:
    return Models.named(run.settings.models)


def _languages(run: Run) -> list[str]:
    return sorted(row.language for row in studied(run.store).select("language").distinct().collect())


def _shared_models(run: Run) -> dict[str, SharedModels]:
    models = _models(run).stage(run.once(_languages))
    return {code: share(models, code, run.store.folder, not run.on_one_machine) for code in run.once(_languages)}


def _task_size(run: Run) -> float:
    return run.settings.parse.chars_per_commit / TASKS_PER_CORE_AND_COMMIT


STAGE = Stage(
    "parse",
    settings=("models",),
    reads=("documents", "translations"),
    writes=("parses",),
    work=Keyed(wanted, compute, _task_size, together="id", verb="parse", unit="documents"),
    stamp=lambda run: _models(run).stamp(),
    tool=lambda run: _models(run).label,
)
