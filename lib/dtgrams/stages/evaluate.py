"""Trials to `predictions` and `scores`. Finished fits are kept, so a grid can be stopped, resumed or widened."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.ledger import Counts
from dtgrams.engine.progress import Progress, log, rounds, ticking
from dtgrams.engine.run import Outcome, Run
from dtgrams.engine.workers import torch_device
from dtgrams.errors import import_extra
from dtgrams.evaluation.fits import Fit, fit_on_documents, fit_on_weights
from dtgrams.features.ids import Vector
from dtgrams.lake import spares
from dtgrams.lake.pairs import parsed
from dtgrams.lake.schemas import TABLES
from dtgrams.stages.count import document_of
from dtgrams.stages.grid import wanted_fits
from dtgrams.stages.weight import BOTH

# Fits in one task share their data, and for the SVM one matrix of dot products. Slow ones go alone, to spread.
FITS_PER_TASK = {"svm": 150, "adapted": 20, "blend": 10, "isg": 10, "xgboost": 2, "doc2vec": 2, "cnn": 1}
_TABLES = ("predictions", "scores")
_RESULT = f"{TABLES['scores'].schema}, ids array<string>, truth array<string>, guesses array<string>"

Task = Sequence[Fit]


def depends_on(run: Run) -> object:
    settings = run.settings.public()
    return [
        settings[key] for key in ("features", "seed", "weight", "evaluate", "svm", "xgboost", "doc2vec", "cnn", "isg")
    ]


def check_extras(run: Run) -> None:
    """Before hours are spent on the stages that come first."""
    for section, module in (("xgboost", "xgboost"), ("doc2vec", "gensim")):
        if getattr(run.settings, section).features:
            import_extra(module, section)


def plan(run: Run) -> str:
    done = run.keys("scores") | run.keys("spare_scores")
    return f"make {_describe([fit for fit in wanted_fits(run) if fit.key not in done])}"


def evaluate(run: Run) -> Outcome:
    lake, fits = run.lake, wanted_fits(run)
    for table in _TABLES:
        spares.keep_only(lake, table, run.keys_frame([fit.key for fit in fits]))
    held = {table: run.keys(table) for table in _TABLES}
    todo = [fit for fit in fits if any(fit.key not in keys for keys in held.values())]
    log.info(
        f"evaluate: {_describe(todo)}" + (f"; {len(fits) - len(todo):,} are done" if len(todo) < len(fits) else "")
    )
    cores = run.cores
    for (model, uses_weights), tasks in _tasks(todo).items():
        progress = Progress(f"evaluate {model}", sum(map(len, tasks)), "fits")
        for batch in rounds(tasks, cores * (16 if model == "svm" else 2)):
            with ticking(lambda: "evaluate: still at work"):
                results = (_on_weights if uses_weights else _on_documents)(run, batch).toArrow()
            _commit(run, results.to_pylist(), held)
            progress.add(len(results))
    return Outcome(Counts(len(todo)), Counts(len(fits)))


def _describe(fits: Sequence[Fit]) -> str:
    models = ", ".join(f"{model} {count:,}" for model, count in Counter(fit.model for fit in fits).items())
    return f"{len(fits):,} fits" + (f" ({models})" if fits else "")


def _tasks(fits: Sequence[Fit]) -> dict[tuple[str, bool], list[Task]]:
    """Tasks by kind, the quick models first."""
    alike = defaultdict(list)
    for fit in sorted(fits, key=lambda fit: (list(FITS_PER_TASK).index(fit.model), fit.feature)):
        alike[fit.model, fit.uses_weights, fit.pair, fit.feature, fit.uses_weights and fit.trial.train_domain].append(
            fit
        )
    tasks: dict[tuple[str, bool], list[Task]] = defaultdict(list)
    for (model, uses_weights, *_), group in alike.items():
        size = FITS_PER_TASK[model]
        tasks[model, uses_weights] += [group[start : start + size] for start in range(0, len(group), size)]
    return tasks


def _needs(run: Run, tasks: Sequence[Task]) -> DataFrame:
    """A row for each task and document."""
    rows = [
        {
            "task": number,
            "pair": task[0].pair,
            "feature": task[0].feature,
            "train": task[0].trial.train_domain if run.settings.weight.idf == "training" else BOTH,
            "ids": sorted({entry.id for fit in task for entry in fit.entries}),
        }
        for number, task in enumerate(tasks)
    ]
    needs = run.lake.frame(rows, "task int, pair string, feature string, train string, ids array<string>")
    return F.broadcast(needs.withColumn("id", F.explode("ids")).drop("ids"))


def _by_task(rows: DataFrame, tasks: Sequence[Task]) -> Any:
    # Tasks are few and unequal, so each should have a partition to itself.
    return rows.repartition(2 * len(tasks), "task").groupBy("task")


def _on_weights(run: Run, tasks: Sequence[Task]) -> DataFrame:
    seed, schema = run.settings.seed, run.lake.arrow_schema(_RESULT)
    statistics = "training" if run.settings.weight.idf == "training" else "transductive"

    def work(table: pa.Table) -> pa.Table:
        results = fit_on_weights(tasks[table["task"][0].as_py()], dict(_vectors(table)), seed, statistics)
        return pa.Table.from_pylist(list(results), schema)

    vectors = run.lake.read("tfidf").where(F.col("feature").isin(sorted({task[0].feature for task in tasks})))
    rows = vectors.join(_needs(run, tasks), ["pair", "feature", "train", "id"], "inner")
    # A task whose documents have no vector at all must run all the same.
    marks = run.spark.range(len(tasks), numPartitions=1).select(F.col("id").cast("int").alias("task"))
    rows = rows.select("task", "id", "grams", "weights").unionByName(marks, allowMissingColumns=True)
    return _by_task(rows, tasks).applyInArrow(work, _RESULT)


def _vectors(table: pa.Table) -> Iterator[tuple[str, Vector]]:
    for name, grams, weights in zip(table["id"].to_pylist(), table["grams"], table["weights"], strict=True):
        if name is not None:
            yield name, Vector(np.asarray(grams.values), np.asarray(weights.values))


def _on_documents(run: Run, tasks: Sequence[Task]) -> DataFrame:
    seed, schema = run.settings.seed, run.lake.arrow_schema(_RESULT)

    def work(table: pa.Table) -> pa.Table:
        task = tasks[table["task"][0].as_py()]
        if task[0].model == "cnn":
            torch_device()
        documents = {row["id"]: document_of(row) for row in table.to_pylist()}
        return pa.Table.from_pylist(list(fit_on_documents(task, documents, seed)), schema)

    rows = parsed(run.lake).join(_needs(run, tasks).select("task", "id"), "id", "inner")
    return _by_task(rows, tasks).applyInArrow(work, _RESULT)


def _commit(run: Run, results: list[dict[str, Any]], held: dict[str, set[str]]) -> None:
    """A run that died between these two commits left fits that only one table has."""
    for table in _TABLES:
        if new := [row for row in results if row["key"] not in held[table]]:
            rows = run.lake.frame(new, _RESULT).coalesce(1)
            if table == "predictions":
                rows = rows.select(
                    "*", F.inline(F.arrays_zip("ids", "truth", "guesses")).alias("id", "author", "predicted")
                )
            run.lake.append(table, rows)
