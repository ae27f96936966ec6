"""Parsing in the executors' JVMs."""

import atexit
import shutil
import tempfile
from functools import reduce
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.lake.files.folder import Folder
from dtgrams.spark_nlp.models import SavedModels


def parse(run: Run, missing: DataFrame, texts: DataFrame, tasks: int) -> DataFrame:
    loaded, documents, parsed = run.once(_loaded), missing.join(texts, "id", "inner"), []
    for (language,) in sorted(missing.select("language").distinct().collect()):
        if language not in loaded:
            loaded[language] = _load(run, language)
        own = documents.where(F.col("language") == language).select("key", "text")
        parsed.append(loaded[language].parse(own.repartition(tasks, "key")))
    trees = reduce(DataFrame.unionByName, parsed).withColumn("models", F.lit(_models(run).label))
    return trees.join(F.broadcast(missing), "key", "inner")


def _loaded(run: Run) -> dict[str, Any]:
    """This run's parsers, by language."""
    return {}


def _load(run: Run, language: str) -> Any:
    """Spark's tasks read saved models, so on a cluster those go through the lake."""
    from dtgrams.spark_nlp.parser import SparkNlpParser

    models, folder, root = _models(run), run.store.folder, run.store.root
    if run.on_one_machine:
        # Spark NLP cannot read a path with a space, as the user's may have.
        folder = Folder(tempfile.mkdtemp(prefix="dtgrams-models-"))
        root = f"file:{folder.url}"
        atexit.register(shutil.rmtree, folder.url, ignore_errors=True)
    place = f"models/{models.fingerprint(language)}"
    if not folder.exists(f"{place}/complete"):
        for name, file in models.files(language).items():
            folder.write(f"{place}/{name}", file.read_bytes())
        folder.write(f"{place}/complete", b"")
    urls = {kind: f"{root}/{place}/{kind}" for kind in models.annotators(language)}
    return SparkNlpParser.load(run.spark, urls, language)


def _models(run: Run) -> SavedModels:
    return SavedModels.named(run.settings.models)
