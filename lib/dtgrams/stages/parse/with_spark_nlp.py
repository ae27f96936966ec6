"""Parse documents with Spark NLP, which runs in the executors' JVMs.

On a cluster the parser models, which are saved Spark NLP annotators, reach the executors through the lake, the
pipeline's set of Delta tables and files.
"""

import atexit
import shutil
import tempfile
from functools import reduce
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.lake.files.folder import Folder
from dtgrams.spark_nlp.models import SavedModels

if TYPE_CHECKING:
    from dtgrams.spark_nlp.parser import SparkNlpParser


def parse(run: Run, missing: DataFrame, texts: DataFrame, tasks: int) -> DataFrame:
    """Return the rows of `parses` for the `missing` documents. `texts` has their `id` and `text`."""
    parsers = run.once(_parser_cache)
    documents = missing.join(texts, "id", "inner")
    trees_by_language = []
    for (language,) in sorted(missing.select("language").distinct().collect()):
        if language not in parsers:
            parsers[language] = _load_parser(run, language)
        in_language = documents.where(F.col("language") == language).select("key", "text")
        trees_by_language.append(parsers[language].parse(in_language.repartition(tasks, "key")))
    label = SavedModels.named(run.settings.models).label
    trees = reduce(DataFrame.unionByName, trees_by_language).withColumn("models", F.lit(label))
    return trees.join(F.broadcast(missing), "key", "inner")


def _parser_cache(run: Run) -> "dict[str, SparkNlpParser]":
    """Return an empty dict for parsers by language. `run.once` caches it, so all calls of `parse` share it."""
    return {}


def _load_parser(run: Run, language: str) -> "SparkNlpParser":
    """Copy a language's saved models to where Spark's tasks can read them, and load the parser from there."""
    # Spark NLP is an optional dependency.
    from dtgrams.spark_nlp.parser import SparkNlpParser

    models = SavedModels.named(run.settings.models)
    # On a cluster, the lake is the one place that every machine is sure to reach.
    folder = run.store.folder
    root_url = run.store.root
    if run.on_one_machine:
        # Spark NLP cannot read a path with a space in it, which the user's folders may have.
        folder = Folder(tempfile.mkdtemp(prefix="dtgrams-models-"))
        root_url = f"file:{folder.url}"
        atexit.register(shutil.rmtree, folder.url, ignore_errors=True)

    copy_path = f"models/{models.fingerprint(language)}"
    if not folder.exists(f"{copy_path}/complete"):
        for name, file in models.files(language).items():
            folder.write(f"{copy_path}/{name}", file.read_bytes())
        folder.write(f"{copy_path}/complete", b"")
    urls = {annotator: f"{root_url}/{copy_path}/{annotator}" for annotator in models.annotators(language)}
    return SparkNlpParser.load(run.spark, urls, language)
