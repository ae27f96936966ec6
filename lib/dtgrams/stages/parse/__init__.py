"""Documents to `parses`, with Stanza or Spark NLP. It costs the most, so only what is needed is parsed, once."""

from dataclasses import asdict

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.progress import log
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed, Stage
from dtgrams.engine.sync import TASKS_PER_CORE_AND_COMMIT
from dtgrams.lake.pairs import left_out, record_left_out, studied
from dtgrams.lake.samples import limits, sampled
from dtgrams.spark_nlp.jvm import require_spark_nlp
from dtgrams.stages.parse import with_spark_nlp, with_stanza
from dtgrams.stages.parse.coverage import coverage, models_of


def wanted(run: Run) -> DataFrame:
    models, (languages, without) = models_of(run.settings), run.once(coverage)
    for note in without.notes():
        log.warning(f"parse: {note} among these models")
    if run.dry_run or run.settings.parser == "spark-nlp":
        fingerprints = {code: models.fingerprint(code) if models.has(code) else "" for code in languages}
    else:
        fingerprints = {code: each.fingerprint for code, each in run.once(with_stanza.shared_models).items()}
    if not run.dry_run:
        run.store.before_write()
        record_left_out(run.store.folder, without)
    rows = ({"language": code, "parser": fingerprint} for code, fingerprint in fingerprints.items())
    parsers = F.broadcast(run.store.frame(rows, "language string, parser string"))
    documents = studied(run.store, without)
    needed = sampled(documents, run.settings).select("id", F.lit(True).alias("is_needed")).distinct()
    documents = documents.join(needed, "id", "left").where("is_needed OR size(pairs) = 0")
    return (
        documents.join(parsers, "language", "inner")
        .withColumn("key", F.md5(F.concat("id", "parser")))
        .select(
            "key", "id", "author", "language", "parser", F.col("language").alias("kind"), F.col("length").alias("size")
        )
    )


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    texts = run.store.of_authors(studied(run.store), missing).select("id", "text")
    parser = with_spark_nlp if run.settings.parser == "spark-nlp" else with_stanza
    return parser.parse(run, missing, texts, tasks)


def _check(run: Run) -> None:
    models_of(run.settings).stage([])
    if run.settings.parser == "spark-nlp":
        require_spark_nlp(run.spark)


def _task_size(run: Run) -> float:
    return run.settings.parse.chars_per_commit / TASKS_PER_CORE_AND_COMMIT


STAGE = Stage(
    "parse",
    settings=("parser", "models", "parse.all"),
    reads=("documents", "translations"),
    writes=("parses",),
    work=Keyed(wanted, compute, _task_size, together="id", verb="parse", unit="documents"),
    stamp=lambda run: [models_of(run.settings).stamp(), asdict(left_out(run.store.folder)), limits(run.settings)],
    tool=lambda run: models_of(run.settings).label,
    check=_check,
)
