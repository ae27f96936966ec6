"""Fitting models on trials. A task is what one executor does with one load of data."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from dtgrams.document import Document
from dtgrams.evaluation.measures import measure
from dtgrams.evaluation.trials import Entry, Trial
from dtgrams.features.vectors.ids import as_matrix, document_frequencies
from dtgrams.features.vectors.products import linear_kernel
from dtgrams.features.vectors.tfidf import Weighting
from dtgrams.hashing import seed_of
from dtgrams.methods.catalog import Method, method_named
from dtgrams.methods.classifiers.adapted import AdaptedClassifier
from dtgrams.methods.classifiers.paper import xgboost
from dtgrams.methods.classifiers.svm import svm_coefficients


@dataclass(frozen=True)
class Fit:
    """One configuration on one trial. `key` digests all that its result depends on; `params` is JSON."""

    key: str
    pair: str
    feature: str
    model: str
    params: str
    trial: Trial

    @property
    def uses_weights(self) -> bool:
        """Whether it takes TF-IDF vectors. Other fits read the documents."""
        return method_named(self.model).needs_counts(self.feature)

    @property
    def entries(self) -> tuple[Entry, ...]:
        return entries_of(method_named(self.model), self.trial)


def entries_of(method: Method, trial: Trial) -> tuple[Entry, ...]:
    return trial.train + trial.test + (trial.background if method.background else ())


def fit_on_weights(fits: Sequence[Fit], weighting: Weighting, seed: int) -> Iterator[dict]:
    """Fits of one model and feature on TF-IDF vectors. `weighting` has a corpus for each domain, or one for both."""
    is_pooled = len(weighting.corpora) == 1
    for corpus in weighting.corpora:
        if own := [fit for fit in fits if is_pooled or fit.trial.train_domain == corpus]:
            for fit, predicted in zip(own, _predict(own, weighting, corpus, seed), strict=True):
                yield result_of(fit, predicted, "transductive" if is_pooled else "training")


def _predict(fits: Sequence[Fit], weighting: Weighting, corpus: str, seed: int) -> Iterator[list[str]]:
    rows, weights = {name: row for row, name in enumerate(weighting.names)}, weighting.weigh(corpus)
    if fits[0].model == "svm":
        # A corpus's documents lie together, so one kernel over a run of them serves all draws and values of C.
        trained = [rows[entry.id] for entry in {entry for fit in fits for entry in fit.trial.train}]
        first = min(trained)
        kernel = linear_kernel(weights.matrix, slice(first, max(trained) + 1))
    else:
        weights = weights.by_rows()
    for trial, alike in groupby(fits, attrgetter("trial")):
        train, test = (np.array([rows[entry.id] for entry in side]) for side in (trial.train, trial.test))
        authors, labels = np.unique([entry.author for entry in trial.train], return_inverse=True)
        if fits[0].model == "svm":
            known, unknown = (kernel[np.ix_(side, train - first)] for side in (train, test))
        else:
            vectors = list(map(weights.vector, [*train, *test]))
            matrix = as_matrix(vectors, document_frequencies(vectors[: len(train)]).ids)
            known, unknown = matrix[: len(train)], matrix[len(train) :]
        for fit in alike:
            if fit.model == "svm":
                coefficients = svm_coefficients(known, labels, json.loads(fit.params)["C"])
                chosen = ((unknown + 1) @ coefficients).round(12).argmax(axis=1)
            else:
                chosen = xgboost(seed).fit(known, labels).predict(unknown)
            yield authors[chosen].tolist()


def fit_on_documents(fits: Sequence[Fit], documents: Mapping[str, Document], seed: int) -> Iterator[dict]:
    for fit in fits:
        declared, trial = method_named(fit.model), fit.trial
        sides = (trial.train, trial.test, trial.background if declared.background else ())
        train, test, background = ([documents[entry.id] for entry in side] for side in sides)
        method = declared.build(fit.feature, seed_of(seed, trial.draw), background, **json.loads(fit.params))
        if isinstance(method, AdaptedClassifier):
            # One pair without statistics must not stop a night's run. The report says which it had.
            method.set_params(strict=False)
        method.fit(train, [entry.author for entry in trial.train])
        statistics = method.source(test[0]) if isinstance(method, AdaptedClassifier) else "training"
        yield result_of(fit, method.predict(test).tolist(), statistics)


def result_of(fit: Fit, predicted: list[str], statistics: str) -> dict[str, Any]:
    """A row of `scores`, and its predictions. `statistics` says whose texts told the method what is usual."""
    trial = fit.trial
    measures = measure([entry.author for entry in trial.test], predicted, trial.draw)
    return {
        **{name: getattr(fit, name) for name in ("key", "pair", "feature", "model", "params")},
        **measures._asdict(),
        "train": trial.train_domain,
        "test": trial.test_domain,
        "draw": trial.draw,
        "statistics": statistics,
        "documents": len(trial.test),
        "predictions": [(entry.id, entry.author, name) for entry, name in zip(trial.test, predicted, strict=True)],
    }
