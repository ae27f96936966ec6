"""Trials to `predictions` and `scores`. Finished fits are kept, so a grid can be stopped, resumed or widened."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import groupby
from operator import attrgetter, itemgetter

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed
from dtgrams.engine.sync import balance_tasks
from dtgrams.engine.workers import torch_device
from dtgrams.evaluation.fits import Fit, fit_on_documents, fit_on_weights
from dtgrams.features.names import feature_named
from dtgrams.features.vectors.tfidf import Corpora
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.queries.corpora import map_corpora, member_of
from dtgrams.lake.queries.pairs import document_of, with_parses
from dtgrams.lake.tables import BY_NAME
from dtgrams.methods.catalog import method_named
from dtgrams.stages.evaluate.fits import evaluated_pairs, wanted_fits

# For one feature's document frequencies.
DOCUMENTS_COUNTED_PER_TASK = 150_000
_RESULT = f"{BY_NAME['scores'].schema}, predictions array<struct<id:string,author:string,predicted:string>>"

Tasks = Mapping[str, Sequence[Fit]]


def wanted(run: Run) -> DataFrame:
    sizes = {pair.name: sum(pair.sizes.values()) for pair in run.once(evaluated_pairs)}
    by_feature: dict[tuple[str, str, str], list[Fit]] = defaultdict(list)
    for fit in run.once(wanted_fits):
        by_feature[fit.pair, fit.model, fit.feature].append(fit)
    # Fits that read the same data, in lots of one feature. Each lot has a size, of which 1 fills a task.
    lots: dict[str, list[tuple[list[Fit], float]]] = defaultdict(list)
    for (pair, model, feature), fits in sorted(by_feature.items(), key=lambda each: each[0][2][::-1]):
        most, is_weighted = method_named(model).fits_per_task, fits[0].uses_weights
        counting = is_weighted * sizes[pair] / DOCUMENTS_COUNTED_PER_TASK
        for start in range(0, len(fits), most):
            lot = fits[start : start + most]
            data = feature_named(feature).layer if is_weighted else feature
            lots[f"{pair} {model} {data}"].append((lot, len(lot) / most + counting))
    rows = []
    for data, own in lots.items():
        # Neighbouring features are of like size, so they are dealt to the tasks in turn.
        tasks = math.ceil(sum(size for _, size in own))
        for number, (lot, size) in enumerate(own):
            shared = {"task": f"{data} {number % tasks}", "kind": lot[0].model, "size": size / len(lot)}
            rows += [shared | {"key": fit.key} for fit in lot]
    return run.store.frame(rows, "key string, task string, kind string, size double")


def compute(run: Run, missing: DataFrame, partitions: int) -> DataFrame:
    names = {row.key: row.task for row in missing.select("key", "task").collect()}
    by_input: dict[bool, dict[str, list[Fit]]] = defaultdict(lambda: defaultdict(list))
    for fit in run.once(wanted_fits):
        if fit.key in names:
            by_input[fit.uses_weights][names[fit.key]].append(fit)
    results = (
        (_on_weights if weighted else _on_documents)(run, tasks, partitions) for weighted, tasks in by_input.items()
    )
    return reduce(DataFrame.unionByName, results)


def _needs(run: Run, tasks: Tasks) -> DataFrame:
    """A row for each task and document."""
    rows = (
        {
            "task": name,
            "documents": list({(entry.id, entry.author) for fit in fits for entry in fit.entries}),
        }
        for name, fits in tasks.items()
    )
    schema = "task string, documents array<struct<id:string,author:string>>"
    return F.broadcast(run.store.frame(rows, schema).select("task", F.inline("documents")))


def _spread(rows: DataFrame, tasks: Iterable[str], partitions: int) -> DataFrame:
    """Smaller partitions keep the cores busy to the end."""
    return balance_tasks(rows, "task", list(tasks), 3 * partitions)


def _on_weights(run: Run, tasks: Tasks, partitions: int) -> DataFrame:
    rows = [
        {"task": name, "pair": fits[0].pair, "layer": feature_named(fits[0].feature).layer}
        for name, fits in tasks.items()
    ]
    needs, layers = run.store.frame(rows, "task string, pair string, layer string"), {row["layer"] for row in rows}
    work = partial(_fit_weighted, tasks=tasks, seed=run.settings.seed)
    return map_corpora(run.store, needs, layers, work, _RESULT, partial(_spread, tasks=tasks, partitions=partitions))


def _fit_weighted(task: str, rows: Iterator[RowDict], tasks: Tasks, seed: int) -> Iterator[RowDict]:
    drawn = {entry.id for fit in tasks[task] for entry in fit.entries}
    corpora = Corpora(map(member_of, rows), drawn.__contains__)
    for feature, fits in groupby(sorted(tasks[task], key=attrgetter("feature")), attrgetter("feature")):
        yield from fit_on_weights(list(fits), corpora.weighting(feature), seed)


def _on_documents(run: Run, tasks: Tasks, partitions: int) -> DataFrame:
    rows = _spread(with_parses(run.store, _needs(run, tasks)), tasks, partitions)
    work = partial(_fit_documents, tasks=tasks, seed=run.settings.seed)
    return map_rows(rows.sortWithinPartitions("task"), work, _RESULT)


def _fit_documents(rows: Iterator[RowDict], tasks: Tasks, seed: int) -> Iterator[RowDict]:
    for task, own in groupby(rows, itemgetter("task")):
        if tasks[task][0].model == "cnn":
            torch_device()
        yield from fit_on_documents(tasks[task], {row["id"]: document_of(row) for row in own}, seed)


WORK = Keyed(wanted, compute, lambda run: 1, together="task", verb="make", unit="fits")
