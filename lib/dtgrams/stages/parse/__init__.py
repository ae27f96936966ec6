"""Documents to `parses`, with Stanza or Spark NLP. It costs the most, so only what is needed is parsed, once."""

from contextlib import suppress
from dataclasses import asdict

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.progress import log
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed, Stage
from dtgrams.engine.sync import TASKS_PER_CORE_AND_COMMIT
from dtgrams.errors import LanguageError
from dtgrams.lake.queries.pairs import left_out, studied
from dtgrams.lake.queries.samples import limits, sampled
from dtgrams.spark_nlp.jvm import require_spark_nlp
from dtgrams.stages.parse import with_spark_nlp, with_stanza
from dtgrams.stages.parse.coverage import coverage, models_of
from dtgrams.syntax.models import COMPACT_SPEED


def wanted(run: Run) -> DataFrame:
    models, without = run.once(coverage)
    for note in without.notes():
        log.warning(f"parse: {note}")
    if not run.dry_run:
        run.store.update_state(left_out=asdict(without) if without.pairs else {})
    rows = (
        {"language": language, "parser": _fingerprint(run, language), "cost": _cost(run, language)}
        for language in models
    )
    parsers = F.broadcast(run.store.frame(rows, "language string, parser string, cost double"))
    documents = studied(run.store, without)
    needed = sampled(documents, run.settings).select("id", F.lit(True).alias("is_needed")).distinct()
    documents = documents.join(needed, "id", "left").where("is_needed OR size(pairs) = 0")
    return (
        documents.join(parsers, "language", "inner")
        .withColumn("key", F.md5(F.concat("id", "parser")))
        .withColumns({"kind": F.col("language"), "size": F.col("length") * F.col("cost")})
        .select("key", "id", "author", "language", "parser", "kind", "size")
    )


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    texts = run.store.of_authors(studied(run.store), missing).select("id", "text")
    parser = with_spark_nlp if run.settings.parser == "spark-nlp" else with_stanza
    return parser.parse(run, missing, texts, tasks)


def _fingerprint(run: Run, language: str) -> str:
    models, pin = run.once(coverage).models[language], run.store.folder.state().pinned.get(language)
    # A dry run fetches no models.
    if run.dry_run and pin and run.settings.parser == "stanza" and pin.name == models.name:
        return pin.place
    return models.fingerprint(language) if models.has(language) else ""


def _cost(run: Run, language: str) -> float:
    """How many times as long a character takes as with the compact models. Commits are sized by it."""
    speed = run.once(coverage).models[language].usual_speed(language)
    if run.settings.parser == "stanza" and not run.dry_run:
        speed = run.once(with_stanza.checks)[language].chars_per_second
    return max(1.0, COMPACT_SPEED / speed)


def _check(run: Run) -> None:
    models = models_of(run.settings).stage([])
    if run.settings.parser == "spark-nlp":
        require_spark_nlp(run.spark)
    # A download that failed last time may work now, and the stamp then shows it.
    for language in () if run.dry_run else _without_parser(run):
        with suppress(LanguageError):
            models.stage([language])


def _without_parser(run: Run) -> list[str]:
    return sorted({language for languages in left_out(run.store.folder).pairs.values() for language in languages})


def _stamp(run: Run) -> list[object]:
    models, state = models_of(run.settings), run.store.folder.state()
    pins = {language: pin.place for language, pin in state.pinned.items()}
    now_at_hand = list(filter(models.has, _without_parser(run)))
    return [models.stamp(), pins, run.update_models, state.left_out, now_at_hand, limits(run.settings)]


def _task_size(run: Run) -> float:
    return run.settings.parse.chars_per_commit / TASKS_PER_CORE_AND_COMMIT


STAGE = Stage(
    "parse",
    settings=("parser", "models", "parse.all"),
    reads=("documents", "translations"),
    writes=("parses",),
    work=Keyed(
        wanted, compute, _task_size, together="id", verb="parse", unit="documents", size_per_second=COMPACT_SPEED
    ),
    stamp=_stamp,
    tool=lambda run: models_of(run.settings).label_for(run.once(coverage).models),
    check=_check,
)
