"""Make the fits on Spark, and fill the `predictions` and `scores` tables with their results.

The lake is the pipeline's set of Delta tables and files. A fit is one method, with a feature (a kind of pattern to
count) and parameters, trained and tested on one trial: a random choice of authors and documents from a pair of domains,
such as two languages. Some methods take TF-IDF vectors and others take the documents themselves. Finished fits are
kept, so an evaluation can be stopped, resumed or widened. A task here is a named group of fits that share their data,
and one Spark partition may hold several.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import groupby
from operator import attrgetter, itemgetter

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed
from dtgrams.engine.tasks import balance_tasks
from dtgrams.engine.workers import torch_device
from dtgrams.evaluation.fits import Fit, fit_on_documents, fit_on_weights
from dtgrams.features.names import feature_named
from dtgrams.features.vectors.tfidf import EncodedCorpora
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.queries.corpora import map_corpora, member_of
from dtgrams.lake.queries.pairs import document_of, with_parses, with_states
from dtgrams.lake.tables import BY_NAME
from dtgrams.stages.evaluate.fits import evaluated_pairs, wanted_fits
from dtgrams.stages.evaluate.scheduling import schedule_fits
from dtgrams.stages.evaluate.subject import with_subject_scores

# A row of `scores`, with its fit's rows of `predictions` as an array.
_RESULT_SCHEMA = f"{BY_NAME['scores'].schema}, predictions array<struct<id:string,author:string,predicted:string>>"
# Using this many times the partitions that `compute` is asked for keeps all cores busy to the end.
_PARTITION_FACTOR = 3

FitsByTask = Mapping[str, Sequence[Fit]]


def wanted(run: Run) -> DataFrame:
    """Return a row for each fit that the lake should have, with its `task`. A `size` of 1 fills a task."""
    documents_by_pair = {pair.name: sum(pair.sizes.values()) for pair in run.once(evaluated_pairs)}
    rows = [
        {"key": fit.key, "task": task, "kind": fit.model, "size": size}
        for fit, task, size in schedule_fits(run.once(wanted_fits), documents_by_pair)
    ]
    return run.store.frame(rows, "key string, task string, kind string, size double")


def compute(run: Run, missing: DataFrame, partitions: int) -> DataFrame:
    """Make the fits for some rows of `wanted`, and return their scores and predictions."""
    task_by_key = {row.key: row.task for row in missing.select("key", "task").collect()}
    # The tasks are split by whether their fits take TF-IDF vectors, and whether they take an encoder's states.
    tasks_by_input: dict[tuple[bool, bool], dict[str, list[Fit]]] = defaultdict(lambda: defaultdict(list))
    for fit in with_subject_scores(run, [fit for fit in run.once(wanted_fits) if fit.key in task_by_key]):
        tasks_by_input[fit.uses_weights, fit.method.encoder][task_by_key[fit.key]].append(fit)
    results = []
    for (uses_weights, uses_states), fits_by_task in tasks_by_input.items():
        if uses_weights:
            results.append(_results_from_weights(run, fits_by_task, partitions))
        else:
            results.append(_results_from_documents(run, fits_by_task, partitions, uses_states))
    return reduce(DataFrame.unionByName, results)


def _results_from_weights(run: Run, fits_by_task: FitsByTask, partitions: int) -> DataFrame:
    """Return the results of fits that take TF-IDF vectors. A task gets all of its pair's documents, as numbers."""
    # All fits of a task have the same pair and layer. A layer is what a feature is counted from, such as characters.
    rows = [
        {"task": task, "pair": fits[0].pair, "layer": feature_named(fits[0].feature).layer}
        for task, fits in fits_by_task.items()
    ]
    tasks = run.store.frame(rows, "task string, pair string, layer string")
    layers = {row["layer"] for row in rows}
    fit_task = partial(_fit_task_on_weights, fits_by_task=fits_by_task, seed=run.settings.seed)
    repartition = partial(_repartition_by_task, task_names=fits_by_task, partitions=partitions)
    # This calls `fit_task` once for each task, with a row for each document of the task's pair.
    return map_corpora(run.store, tasks, layers, fit_task, _RESULT_SCHEMA, repartition)


def _fit_task_on_weights(task: str, rows: Iterator[RowDict], fits_by_task: FitsByTask, seed: int) -> Iterator[RowDict]:
    """Count and weight each feature once on a worker, and yield the result of each of the task's fits."""
    fits = fits_by_task[task]
    drawn_ids = {entry.id for fit in fits for entry in fit.entries}
    # Every document counts towards the document frequencies, but only the drawn documents need vectors.
    corpora = EncodedCorpora((member_of(row) for row in rows), drawn_ids.__contains__)
    for feature, feature_fits in groupby(sorted(fits, key=attrgetter("feature")), attrgetter("feature")):
        yield from fit_on_weights(list(feature_fits), corpora.weighting(feature), seed)


def _results_from_documents(run: Run, fits_by_task: FitsByTask, partitions: int, uses_states: bool) -> DataFrame:
    """Return the results of fits that take documents. A task gets the texts and parses that its trials have drawn."""
    add_columns = with_states if uses_states else with_parses
    documents = add_columns(run.store, _documents_by_task(run, fits_by_task))
    rows = _repartition_by_task(documents, fits_by_task, partitions).sortWithinPartitions("task")
    fit_tasks = partial(_fit_tasks_on_documents, fits_by_task=fits_by_task, seed=run.settings.seed)
    return map_rows(rows, fit_tasks, _RESULT_SCHEMA)


def _documents_by_task(run: Run, fits_by_task: FitsByTask) -> DataFrame:
    """Return a row of `task`, `id` and `author` for each document that a task's fits need."""
    rows = []
    for task, fits in fits_by_task.items():
        documents = {(entry.id, entry.author) for fit in fits for entry in fit.entries}
        rows.append({"task": task, "documents": list(documents)})
    schema = "task string, documents array<struct<id:string,author:string>>"
    return F.broadcast(run.store.frame(rows, schema).select("task", F.inline("documents")))


def _fit_tasks_on_documents(rows: Iterator[RowDict], fits_by_task: FitsByTask, seed: int) -> Iterator[RowDict]:
    """Yield the result of each fit of a partition's tasks, from the tasks' documents. Runs on a worker."""
    for task, task_rows in groupby(rows, itemgetter("task")):
        fits = fits_by_task[task]
        if fits[0].model == "cnn":
            # This is called for its side effect, which limits PyTorch's threads to the task's cores.
            torch_device()
        documents = {row["id"]: document_of(row) for row in task_rows}
        yield from fit_on_documents(fits, documents, seed)


def _repartition_by_task(rows: DataFrame, task_names: Iterable[str], partitions: int) -> DataFrame:
    return balance_tasks(rows, "task", list(task_names), _PARTITION_FACTOR * partitions)


# The engine calls `compute` for the rows of `wanted` that are not stored yet. Their column `size` measures the work,
# and messages count them by their column `kind`. `together` names a column: rows with the same value in it go to
# the same call of `compute`.
WORK = Keyed(wanted, compute, task_size=lambda run: 1, together="task", verb="make", unit="fits")
