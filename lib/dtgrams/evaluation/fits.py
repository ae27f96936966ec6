"""Train and score attribution methods for the pipeline's evaluate stage. This code runs on Spark's executors.

A trial is a set of training documents in one domain, usually a language, and of test documents in another. A pair
names the two domains. A fit is one method, with one feature and one set of parameters, on one trial. A feature is the
kind of pattern (gram) that is counted, such as character trigrams. The SVM and XGBoost are given TF-IDF vectors, which
many fits share, and the other methods are given the documents.

A trial also has a background: documents by people other than its candidate authors, which show what is usual in each
domain. `trial.draw` numbers the random choice of authors and documents that the trial came from.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from dtgrams.document import Document
from dtgrams.evaluation.measures import count_by_author, macro_f1, measure
from dtgrams.evaluation.subject import misleading_comparisons
from dtgrams.evaluation.trials import Entry, Trial
from dtgrams.features.vectors.ids import as_matrix, document_frequencies
from dtgrams.features.vectors.products import linear_kernel
from dtgrams.features.vectors.tfidf import TfidfWeighting
from dtgrams.hashing import seed_of
from dtgrams.methods.catalog import Method, method_of_result
from dtgrams.methods.classifiers.adapted import AdaptedClassifier
from dtgrams.methods.classifiers.paper import make_xgboost
from dtgrams.methods.classifiers.svm import svm_coefficients

# The SVM's scores are rounded to this many decimals, so that rounding noise does not decide a tie.
_SCORE_DECIMALS = 12


@dataclass(frozen=True)
class Fit:
    """One method, with one feature and one set of parameters, on one trial.

    Attributes:
        key: A digest of everything that the result depends on.
        pair: The name of the trial's two domains, such as `en-de`.
        model: The method's name.
        params: The method's parameters, as JSON.
        subject_scores: The subject baseline's scores for the trial's test documents, if they are to be compared.
    """

    key: str
    pair: str
    feature: str
    model: str
    params: str
    trial: Trial
    subject_scores: np.ndarray | None = field(default=None, compare=False)

    @property
    def method(self) -> Method:
        return method_of_result(self.model)

    @property
    def uses_weights(self) -> bool:
        """Whether the fit takes TF-IDF vectors. Other fits read the documents."""
        return self.method.needs_counts(self.feature)

    @property
    def entries(self) -> tuple[Entry, ...]:
        """References to all the documents that the fit reads."""
        return entries_of(self.method, self.trial)


def entries_of(method: Method, trial: Trial) -> tuple[Entry, ...]:
    """Return the trial's training and test documents, and its background documents if the method takes those."""
    return trial.train + trial.test + _background_of(method, trial)


def fit_on_weights(fits: Sequence[Fit], weighting: TfidfWeighting, seed: int) -> Iterator[dict]:
    """Run fits of one method and one feature on TF-IDF vectors, and yield a row of results for each.

    `weighting` has the documents' counts, and the document frequencies of one or two corpora. With two, each domain is
    a corpus, and a fit takes its idf from its training domain. With one, both domains are pooled, so the idf has also
    seen the test domain, and the results are marked as transductive.
    """
    is_pooled = len(weighting.corpora) == 1
    statistics = "transductive" if is_pooled else "training"
    for corpus in weighting.corpora:
        corpus_fits = [fit for fit in fits if is_pooled or fit.trial.train_domain == corpus]
        if not corpus_fits:
            continue
        if corpus_fits[0].model == "svm":
            all_scores = _svm_scores(corpus_fits, weighting, corpus)
        else:
            all_scores = _xgboost_scores(corpus_fits, weighting, corpus, seed)
        for fit, scores in zip(corpus_fits, all_scores, strict=True):
            yield _result_row(fit, scores, statistics)


def fit_on_documents(fits: Sequence[Fit], documents: Mapping[str, Document], seed: int) -> Iterator[dict]:
    """Run fits of methods that read documents, and yield a row of results for each. `documents` are keyed by id."""
    for fit in fits:
        method = fit.method
        trial = fit.trial
        train = [documents[entry.id] for entry in trial.train]
        test = [documents[entry.id] for entry in trial.test]
        background = [documents[entry.id] for entry in _background_of(method, trial)]

        estimator = method.build(fit.feature, seed_of(seed, trial.draw), background, **json.loads(fit.params))
        if isinstance(estimator, AdaptedClassifier):
            # This method z-scores each language by other people's texts. If it has no such statistics, `strict=False`
            # makes it use the training texts' and not raise, so that one pair cannot stop the whole run.
            estimator.set_params(strict=False)
        estimator.fit(train, [entry.author for entry in trial.train])
        statistics = estimator.source(test[0]) if isinstance(estimator, AdaptedClassifier) else "training"
        yield _result_row(fit, estimator.scores(test), statistics)


def _background_of(method: Method, trial: Trial) -> tuple[Entry, ...]:
    return trial.background if method.takes_background else ()


def _svm_scores(fits: Sequence[Fit], weighting: TfidfWeighting, corpus: str) -> Iterator[np.ndarray]:
    """Yield each fit's scores, from a linear SVM on vectors that are weighted by the idf of `corpus`."""
    row_by_id = _row_by_id(weighting)
    # A corpus's documents are in neighbouring rows. So one kernel, of all documents against that range of rows,
    # serves every trial and every value of C.
    training_rows = {row_by_id[entry.id] for fit in fits for entry in fit.trial.train}
    first_row = min(training_rows)
    kernel = linear_kernel(weighting.weigh(corpus).matrix, slice(first_row, max(training_rows) + 1))

    for trial, trial_fits in groupby(fits, attrgetter("trial")):
        train_rows = np.array([row_by_id[entry.id] for entry in trial.train])
        test_rows = np.array([row_by_id[entry.id] for entry in trial.test])
        _, labels = np.unique([entry.author for entry in trial.train], return_inverse=True)
        train_columns = train_rows - first_row
        train_kernel = kernel[np.ix_(train_rows, train_columns)]  # (train, train)
        test_kernel = kernel[np.ix_(test_rows, train_columns)]  # (test, train)
        for fit in trial_fits:
            coefficients = svm_coefficients(train_kernel, labels, json.loads(fit.params)["C"])
            # Adding 1 to the dot products supplies the intercept.
            scores = (test_kernel + 1) @ coefficients  # (test, authors)
            yield scores.round(_SCORE_DECIMALS)


def _xgboost_scores(fits: Sequence[Fit], weighting: TfidfWeighting, corpus: str, seed: int) -> Iterator[np.ndarray]:
    """Yield each fit's scores, from XGBoost on vectors that are weighted by the idf of `corpus`."""
    row_by_id = _row_by_id(weighting)
    tfidf = weighting.weigh(corpus).by_rows()
    for trial, trial_fits in groupby(fits, attrgetter("trial")):
        train_vectors = [tfidf.vector(row_by_id[entry.id]) for entry in trial.train]
        test_vectors = [tfidf.vector(row_by_id[entry.id]) for entry in trial.test]
        _, labels = np.unique([entry.author for entry in trial.train], return_inverse=True)
        training_grams = document_frequencies(train_vectors).ids
        matrix = as_matrix(train_vectors + test_vectors, training_grams)
        train_matrix = matrix[: len(train_vectors)]
        test_matrix = matrix[len(train_vectors) :]
        for _ in trial_fits:
            yield make_xgboost(seed).fit(train_matrix, labels).predict_proba(test_matrix)


def _row_by_id(weighting: TfidfWeighting) -> dict[str, int]:
    return {document_id: row for row, document_id in enumerate(weighting.names)}


def _result_row(fit: Fit, scores: np.ndarray, statistics: str) -> dict[str, Any]:
    """Return the fit's row of the table `scores`, with its predictions in one more column.

    `scores` has a row for each test document, and a column for each candidate in alphabetical order.
    `statistics` says where the method's idf or z-scores came from: `training`, `transductive`, `background`, or
    `shipped` for the statistics that come with dtgrams.
    """
    trial = fit.trial
    candidates = np.unique([entry.author for entry in trial.train])
    predicted = candidates[scores.argmax(axis=1)].tolist()
    measures = measure([entry.author for entry in trial.test], predicted, seed=trial.draw)
    return {
        "key": fit.key,
        "pair": fit.pair,
        "feature": fit.feature,
        "model": fit.model,
        "params": fit.params,
        **measures._asdict(),
        **_subject_columns(fit, scores, candidates),
        "train": trial.train_domain,
        "test": trial.test_domain,
        "draw": trial.draw,
        "statistics": statistics,
        "documents": len(trial.test),
        "predictions": [(entry.id, entry.author, name) for entry, name in zip(trial.test, predicted, strict=True)],
    }


def _subject_columns(fit: Fit, scores: np.ndarray, candidates: np.ndarray) -> dict[str, Any]:
    """Return the subject baseline's macro-F1, and each author's misleading comparisons and the method's wins."""
    if fit.subject_scores is None:
        return {}
    true_authors = [entry.author for entry in fit.trial.test]
    true_columns = np.searchsorted(candidates, true_authors)
    counts, wins = misleading_comparisons(scores, fit.subject_scores, true_columns)
    return {
        "subject_f1": macro_f1(count_by_author(true_columns, fit.subject_scores.argmax(axis=1))),
        "misleading": np.bincount(true_columns, counts).astype(int).tolist(),
        "misleading_won": np.bincount(true_columns, wins).tolist(),
    }
