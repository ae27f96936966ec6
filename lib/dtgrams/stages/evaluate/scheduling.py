"""Assign fits to Spark tasks, so that the fits of a task share their data and all tasks take about equally long.

A fit is one method, with a feature (a kind of pattern to count) and parameters, trained and tested on one random choice
of authors from a pair of domains, such as two languages. A fit's `model` is its method's name. A layer is what a
feature is counted from, such as characters or dependency trees. Sizes are measured in tasks: work of size 1 fills one
task.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dtgrams.evaluation.fits import Fit
from dtgrams.features.names import feature_named

# Counting one feature's document frequencies in this many documents fills a task.
DOCUMENTS_COUNTED_PER_TASK = 150_000


class ScheduledFit(NamedTuple):
    """A fit, with the name of its task and its own size."""

    fit: Fit
    task: str
    size: float


class _Batch(NamedTuple):
    """Fits of one pair, method and feature, which always go to the same task, and their size together."""

    fits: list[Fit]
    size: float


def schedule_fits(fits: Iterable[Fit], documents_by_pair: Mapping[str, int]) -> list[ScheduledFit]:
    """Give every fit a task. `documents_by_pair` has each pair's number of documents."""
    scheduled = []
    for data_name, batches in _batches_by_data(fits, documents_by_pair).items():
        task_count = math.ceil(sum(batch.size for batch in batches))
        # Neighbouring batches have features of similar cost, so dealing them out in turn balances the tasks.
        for number, batch in enumerate(batches):
            task = f"{data_name} {number % task_count}"
            scheduled += [ScheduledFit(fit, task, batch.size / len(batch.fits)) for fit in batch.fits]
    return scheduled


def _batches_by_data(fits: Iterable[Fit], documents_by_pair: Mapping[str, int]) -> dict[str, list[_Batch]]:
    """Cut the fits into batches, and group the batches that can share a task because they read the same data."""
    groups: dict[tuple[str, str, str], list[Fit]] = defaultdict(list)
    for fit in fits:
        groups[fit.pair, fit.model, fit.feature].append(fit)

    batches_by_data = defaultdict(list)
    # A feature's name ends in what it counts, such as `upos` for part-of-speech tags. Sorting by the reversed name
    # therefore puts similar features next to each other.
    for group in sorted(groups.values(), key=lambda group: group[0].feature[::-1]):
        first = group[0]
        if first.uses_weights:
            # TF-IDF weights need the feature's counts in all of the pair's documents. One layer serves many features.
            data_name = f"{first.pair} {first.model} {feature_named(first.feature).layer}"
            counting_size = documents_by_pair[first.pair] / DOCUMENTS_COUNTED_PER_TASK
        else:
            data_name = f"{first.pair} {first.model} {first.feature}"
            counting_size = 0.0
        fits_per_task = first.method.fits_per_task
        for start in range(0, len(group), fits_per_task):
            batch = group[start : start + fits_per_task]
            batches_by_data[data_name].append(_Batch(batch, len(batch) / fits_per_task + counting_size))
    return batches_by_data
