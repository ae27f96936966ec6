"""`documents` to `translations`, for the paper's baseline. Nothing is translated twice."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.config import Translate, pair_name
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed, Stage
from dtgrams.engine.sync import TASKS_PER_CORE_AND_COMMIT
from dtgrams.engine.workers import torch_device
from dtgrams.hashing import digest
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.queries.pairs import translated_pair
from dtgrams.lake.queries.samples import first_documents, limits
from dtgrams.lake.tables import BY_NAME
from dtgrams.translation import model_for, translate_locally, translate_with_deepl

DOCUMENTS_PER_TASK = 5
# DeepL limits requests, and the work of a commit that fails has been paid for.
DEEPL_TASKS, DEEPL_DOCUMENTS_PER_COMMIT = 2, 40


def wanted(run: Run) -> DataFrame:
    settings = run.settings.translate
    directions = [
        {
            "language": source,
            "target": target,
            "kind": f"{source}-{target}",
            "base": pair_name(source, target),
            "pair": translated_pair(source, target),
            "translator": "DeepL" if settings.translator == "deepl" else model_for(settings.model, source, target),
        }
        for source, target in (direction.split("-") for direction in settings.directions)
    ]
    schema = "language string, target string, kind string, base string, pair string, translator string"
    documents = run.store.read("documents").join(F.broadcast(run.store.frame(directions, schema)), "language", "inner")
    key = F.md5(F.concat_ws(" ", "id", "target", "translator"))
    documents = documents.where("array_contains(pairs, base)").drop("text")
    return first_documents(documents, run.settings).select(
        key.alias("key"), "id", "author", "language", "target", "pair", "translator", "kind", F.lit(1).alias("size")
    )


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    store, settings = run.store, run.settings.translate
    texts = store.of_authors(store.read("documents"), missing).select("id", "text")
    rows = missing.join(texts, "id", "inner").repartition(DEEPL_TASKS if settings.translator == "deepl" else tasks)
    translate = partial(_translate, settings=settings)
    return map_rows(rows.sortWithinPartitions("kind"), translate, BY_NAME["translations"].schema)


def _translate(rows: Iterator[RowDict], settings: Translate) -> Iterator[RowDict]:
    for (source, target), group in groupby(rows, itemgetter("language", "target")):
        own = list(group)
        texts = [row["text"] for row in own]
        if settings.translator == "deepl":
            done = translate_with_deepl(texts, source, target)
        else:
            done = translate_locally(texts, source, target, model_for(settings.model, source, target), torch_device())
        shared = {"domain": f"{source}>{target}", "language": target}
        for row, text in zip(own, done, strict=True):
            yield row | shared | {"original": row["id"], "id": digest(row["key"], text), "text": text}


def _task_size(run: Run) -> float:
    if run.settings.translate.translator == "deepl":
        return DEEPL_DOCUMENTS_PER_COMMIT / run.cores / TASKS_PER_CORE_AND_COMMIT
    return DOCUMENTS_PER_TASK


STAGE = Stage(
    "translate",
    settings=("translate", "parse.all"),
    reads=("documents",),
    writes=("translations",),
    work=Keyed(wanted, compute, _task_size, together="key", verb="translate", unit="documents"),
    tool=lambda run: "DeepL, which is sent the texts" if run.settings.translate.translator == "deepl" else "",
    stamp=lambda run: limits(run.settings),
    optional=True,
)
