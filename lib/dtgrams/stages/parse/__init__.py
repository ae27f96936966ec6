"""The parse stage: store each document's dependency trees in the `parses` table, with Stanza or Spark NLP.

Parsing costs far more than any other stage. So only the documents that the evaluation needs are parsed, and a parse is
kept in the lake (the pipeline's set of Delta tables and files) for as long as the parser's fingerprint, a hash of its
models and its version, stays the same. A pair is two languages or subreddits that are compared.
"""

from contextlib import suppress
from dataclasses import asdict

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed, Stage
from dtgrams.engine.sync import TASKS_PER_CORE_AND_COMMIT
from dtgrams.errors import LanguageError
from dtgrams.lake.queries.pairs import load_left_out, studied_documents
from dtgrams.lake.queries.samples import sampled, sampling_settings
from dtgrams.progress import log
from dtgrams.spark_nlp.jvm import require_spark_nlp
from dtgrams.stages.parse import with_spark_nlp, with_stanza
from dtgrams.stages.parse.coverage import configured_models, find_coverage
from dtgrams.syntax.models import COMPACT_CHARS_PER_SECOND


def wanted(run: Run) -> DataFrame:
    """Return a row for each parse that the lake should have, and record the pairs of languages that lack a parser.

    A row's `size` is the number of characters that the compact models, the small parser models that come with dtgrams,
    would parse in the time that this document takes.
    """
    # `coverage` has each language's parser models, and the pairs that are left out for lack of any.
    coverage = run.once(find_coverage)
    for note in coverage.left_out.notes():
        log.warning(f"parse: {note}")
    if not run.dry_run:
        run.store.update_state(left_out=asdict(coverage.left_out) if coverage.left_out.pairs else {})

    parser_rows = [
        {"language": language, "parser": _fingerprint(run, language), "cost": _relative_cost(run, language)}
        for language in coverage.models
    ]
    parsers = F.broadcast(run.store.frame(parser_rows, "language string, parser string, cost double"))
    documents = studied_documents(run.store, coverage.left_out)
    needed = sampled(documents, run.settings).select("id", F.lit(True).alias("is_needed")).distinct()
    # Documents in no pair are always needed, since they show what is usual in a language.
    documents = documents.join(needed, "id", "left").where("is_needed OR size(pairs) = 0")
    return (
        documents.join(parsers, "language", "inner")
        .withColumn("key", F.md5(F.concat("id", "parser")))
        .withColumns({"kind": F.col("language"), "size": F.col("length") * F.col("cost")})
        .select("key", "id", "author", "language", "parser", "kind", "size")
    )


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    """Return the rows of `parses` for some rows of `wanted`."""
    texts = run.store.of_authors(studied_documents(run.store), missing).select("id", "text")
    if run.settings.parser == "spark-nlp":
        return with_spark_nlp.parse(run, missing, texts, tasks)
    return with_stanza.parse(run, missing, texts, tasks)


def _fingerprint(run: Run, language: str) -> str:
    """Return the fingerprint of the language's parser. In a dry run, it is empty for models not yet downloaded."""
    models = run.once(find_coverage).models[language]
    pin = run.store.folder.state().pinned.get(language)
    if run.dry_run and pin and run.settings.parser == "stanza" and pin.name == models.name:
        # A pin records the downloaded models that the lake keeps a copy of. A dry run fetches no models, but `place`,
        # the name of the copy's folder, is their fingerprint.
        return pin.place
    return models.fingerprint(language) if models.has(language) else ""


def _relative_cost(run: Run, language: str) -> float:
    """Return how many times slower the language's parser is than the compact models. Commits are sized by this."""
    chars_per_second = run.once(find_coverage).models[language].usual_speed(language)
    if run.settings.parser == "stanza" and not run.dry_run:
        # A measured speed is better than the estimate.
        chars_per_second = run.once(with_stanza.check_models)[language].chars_per_second
    return max(1.0, COMPACT_CHARS_PER_SECOND / chars_per_second)


def _check_and_retry_downloads(run: Run) -> None:
    """Raise if the parser's settings cannot work, and try again to get the models that the last run lacked."""
    # With no language, `ensure_available` only checks the setting `models`.
    models = configured_models(run.settings).ensure_available([])
    if run.settings.parser == "spark-nlp":
        require_spark_nlp(run.spark)
    if run.dry_run:
        return
    for language in _languages_without_parser(run):
        # If the download works this time, the result of `_stamp` changes, and the stage runs again.
        with suppress(LanguageError):
            models.ensure_available([language])


def _languages_without_parser(run: Run) -> list[str]:
    """Return the languages for which the stage's last run found no models."""
    languages: set[str] = set()
    for lacking_in_pair in load_left_out(run.store.folder).pairs.values():
        languages.update(lacking_in_pair)
    return sorted(languages)


def _stamp(run: Run) -> list[object]:
    """Return what the stage depends on besides its settings and tables. It runs again when any of this changes."""
    models = configured_models(run.settings)
    state = run.store.folder.state()
    pinned_fingerprints = {language: pin.place for language, pin in state.pinned.items()}
    newly_available = [language for language in _languages_without_parser(run) if models.has(language)]
    sample_limits = sampling_settings(run.settings)
    return [models.stamp(), pinned_fingerprints, run.update_models, state.left_out, newly_available, sample_limits]


def _describe_models(run: Run) -> str:
    return configured_models(run.settings).label_for(run.once(find_coverage).models)


STAGE = Stage(
    "parse",
    settings=("parser", "models", "parse.all"),
    reads=("documents", "translations"),
    writes=("parses",),
    # The engine calls `compute` for the rows of `wanted` that are not stored yet. Their column `size` measures the
    # work, and messages count them by their column `kind`. `together` names a column: rows with the same value in it
    # go to the same call of `compute`.
    work=Keyed(
        wanted,
        compute,
        task_size=lambda run: run.settings.parse.chars_per_commit / TASKS_PER_CORE_AND_COMMIT,
        together="id",
        verb="parse",
        unit="documents",
        size_per_second=COMPACT_CHARS_PER_SECOND,
    ),
    stamp=_stamp,
    tool=_describe_models,
    check=_check_and_retry_downloads,
)
