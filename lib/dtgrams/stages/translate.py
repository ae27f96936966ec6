"""The translate stage: translate one language's documents into the other language of a pair.

This is the baseline of Murauer and Specht (2021), which compares the texts once they are all in one language.

The lake is the pipeline's set of Delta tables and files. A pair is two languages that are compared, such as `en-de`.
The direction `de-en` gives a further pair, `en-de>en`, which sets English documents against German documents that were
translated into English. The stage runs only if its settings ask for it, and never translates a document twice with the
same translator.
"""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.config import TranslateSettings, pair_name
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed, Stage
from dtgrams.engine.sync import TASKS_PER_CORE_AND_COMMIT
from dtgrams.engine.workers import torch_device
from dtgrams.hashing import digest
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.queries.pairs import translated_pair
from dtgrams.lake.queries.samples import first_documents, sampling_settings
from dtgrams.lake.tables import BY_NAME
from dtgrams.translation import model_for, translate_locally, translate_with_deepl

DOCUMENTS_PER_TASK = 5
# DeepL limits the number of simultaneous requests.
DEEPL_TASKS = 2
# DeepL's translations are committed in small batches, because a batch that fails is lost but has been paid for.
DEEPL_DOCUMENTS_PER_COMMIT = 40


def wanted(run: Run) -> DataFrame:
    """Return a row for each translation that the lake should have. Only documents that are evaluated on need one."""
    documents = run.store.read("documents").join(F.broadcast(_directions(run)), "language", "inner")
    documents = documents.where("array_contains(pairs, original_pair)").drop("text")
    key = F.md5(F.concat_ws(" ", "id", "target", "translator"))
    return first_documents(documents, run.settings).select(
        key.alias("key"), "id", "author", "language", "target", "pair", "translator", "kind", F.lit(1).alias("size")
    )


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    """Return the rows of `translations` for some rows of `wanted`."""
    store = run.store
    texts = store.of_authors(store.read("documents"), missing).select("id", "text")
    rows = missing.join(texts, "id", "inner").repartition(DEEPL_TASKS if _uses_deepl(run) else tasks)
    translate_task = partial(_translate_task, settings=run.settings.translate)
    return map_rows(rows.sortWithinPartitions("kind"), translate_task, BY_NAME["translations"].schema)


def _directions(run: Run) -> DataFrame:
    """Return a row for each configured direction.

    For `de-en`, `language` is `de`, `target` is `en`, `original_pair` is `en-de`, and `pair` is `en-de>en`.
    """
    settings = run.settings.translate
    rows = []
    for direction in settings.directions:
        source, target = direction.split("-")
        rows.append(
            {
                "language": source,
                "target": target,
                "kind": direction,
                "original_pair": pair_name(source, target),
                "pair": translated_pair(source, target),
                "translator": "DeepL" if _uses_deepl(run) else model_for(settings.model, source, target),
            }
        )
    schema = "language string, target string, kind string, original_pair string, pair string, translator string"
    return run.store.frame(rows, schema)


def _translate_task(rows: Iterator[RowDict], settings: TranslateSettings) -> Iterator[RowDict]:
    """Translate rows that are sorted by direction. A translation gets a new `id`, and its `original` is the old one."""
    for (source, target), group in groupby(rows, itemgetter("language", "target")):
        documents = list(group)
        texts = [document["text"] for document in documents]
        if settings.translator == "deepl":
            translations = translate_with_deepl(texts, source, target)
        else:
            model = model_for(settings.model, source, target)
            translations = translate_locally(texts, source, target, model, torch_device())
        for document, translation in zip(documents, translations, strict=True):
            yield document | {
                "id": digest(document["key"], translation),
                "original": document["id"],
                "domain": f"{source}>{target}",
                "language": target,
                "text": translation,
            }


def _uses_deepl(run: Run) -> bool:
    return run.settings.translate.translator == "deepl"


def _documents_per_task(run: Run) -> float:
    if _uses_deepl(run):
        # One commit holds the results of up to `TASKS_PER_CORE_AND_COMMIT` tasks for each core.
        return DEEPL_DOCUMENTS_PER_COMMIT / run.cores / TASKS_PER_CORE_AND_COMMIT
    return DOCUMENTS_PER_TASK


STAGE = Stage(
    "translate",
    settings=("translate", "parse.all"),
    reads=("documents",),
    writes=("translations",),
    # The engine calls `compute` for the rows of `wanted` that are not stored yet. Their column `size` measures the
    # work, and messages count them by their column `kind`. `together` names a column: rows with the same value in it
    # go to the same call of `compute`.
    work=Keyed(wanted, compute, task_size=_documents_per_task, together="key", verb="translate", unit="documents"),
    tool=lambda run: "DeepL, which is sent the texts" if _uses_deepl(run) else "",
    # The stage also runs again if the settings change how many documents the evaluation needs.
    stamp=lambda run: sampling_settings(run.settings),
    optional=True,
)
