"""Fitting models on trials. A task is what one executor does with one load of data."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtgrams.document import Document
from dtgrams.evaluation.measures import measure
from dtgrams.evaluation.trials import Entry, Trial
from dtgrams.features.ids import as_matrix, document_frequencies
from dtgrams.features.products import linear_kernel
from dtgrams.features.tfidf import Weighting
from dtgrams.hashing import seed_of
from dtgrams.methods.adapted import AdaptedClassifier
from dtgrams.methods.recipes import make_method, xgboost
from dtgrams.methods.svm import svm_coefficients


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
        return uses_weights(self.model, self.feature)

    @property
    def entries(self) -> tuple[Entry, ...]:
        return entries_of(self.model, self.trial)


def uses_weights(model: str, feature: str) -> bool:
    """Whether a model reads the lake's TF-IDF vectors. The others read the documents."""
    return model in ("svm", "xgboost") and feature != "life"


def entries_of(model: str, trial: Trial) -> tuple[Entry, ...]:
    return trial.train + trial.test + (trial.background if model == "adapted" else ())


def fit_on_weights(fits: Sequence[Fit], weighting: Weighting, seed: int) -> Iterator[dict]:
    """Fits of one model and feature on TF-IDF vectors. `weighting` has a corpus for each domain, or one for both."""
    is_pooled = len(weighting.corpora) == 1
    for corpus in weighting.corpora:
        if own := [fit for fit in fits if is_pooled or fit.trial.train_domain == corpus]:
            for fit, predicted in zip(own, _predict(own, weighting, corpus, seed), strict=True):
                yield result_of(fit, predicted, "transductive" if is_pooled else "training")


def _predict(fits: Sequence[Fit], weighting: Weighting, corpus: str, seed: int) -> Iterator[list[str]]:
    trained = sorted({entry.id for fit in fits for entry in fit.trial.train})
    tested = sorted({entry.id for fit in fits for entry in fit.trial.test} - set(trained))
    rows = {name: row for row, name in enumerate(trained + tested)}
    weights = weighting.weigh(corpus, list(rows))
    if fits[0].model == "svm":
        kernel = linear_kernel(weights.matrix, len(trained))
    for fit in fits:
        train, test = ([rows[entry.id] for entry in side] for side in (fit.trial.train, fit.trial.test))
        authors, labels = np.unique([entry.author for entry in fit.trial.train], return_inverse=True)
        if fit.model == "svm":
            products = kernel[np.ix_(train + test, train)]
            coefficients = svm_coefficients(products[: len(train)], labels, json.loads(fit.params)["C"])
            chosen = ((products[len(train) :] + 1) @ coefficients).round(12).argmax(axis=1)
        else:
            vectors = list(map(weights.vector, train + test))
            matrix = as_matrix(vectors, document_frequencies(vectors[: len(train)]).ids)
            chosen = xgboost(seed).fit(matrix[: len(train)], labels).predict(matrix[len(train) :])
        yield authors[chosen].tolist()


def fit_on_documents(fits: Sequence[Fit], documents: Mapping[str, Document], seed: int) -> Iterator[dict]:
    for fit in fits:
        train, test = ([documents[entry.id] for entry in side] for side in (fit.trial.train, fit.trial.test))
        method = make_method(fit.model, fit.feature, seed_of(seed, fit.trial.draw), **json.loads(fit.params))
        if isinstance(method, AdaptedClassifier):
            # A trial's test texts are spread evenly over its authors, so even few can supply their statistics.
            method.set_params(background=[documents[entry.id] for entry in fit.trial.background], fewest_texts=2)
        method.fit(train, [entry.author for entry in fit.trial.train])
        statistics = "training"
        if isinstance(method, AdaptedClassifier):
            statistics = (
                "transductive" if method.is_transductive(test) else "background" if method.background else statistics
            )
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
