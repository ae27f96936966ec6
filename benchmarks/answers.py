"""Measure the default method of `attribute` within one language. `benchmarks.calibration` measures who is named.

peers   its accuracy on closed sets, beside two standard methods
growth  how its time grows with the number of candidates
"""

import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.common import format_percentage, print_table, run_command
from benchmarks.corpora import (
    Split,
    authors_of,
    subreddit_splits,
)
from benchmarks.development import closed_problems
from dtgrams import BlendClassifier, DeltaClassifier, Document, attribute, read_corpus
from dtgrams.features.segments import split_evenly


def print_peer_accuracies(arguments: Namespace) -> None:
    """Print the default method's closed-set accuracy beside that of Cosine Delta and of a character trigram SVM."""
    splits_by_corpus = {
        "Federalist papers": [_federalist_split(arguments)],
        "C10": [_c10_split(arguments)],
        "`reddit-topics`": subreddit_splits(arguments, draws=10),
    }
    for kind, known, unknown in closed_problems(arguments):
        splits_by_corpus.setdefault(f"development: {kind}", []).append(Split(known, unknown, []))

    def rows() -> Iterator[list[str]]:
        for corpus, splits in splits_by_corpus.items():
            yield [corpus, *(_accuracy(make, splits) for make in (BlendClassifier, DeltaClassifier, _trigram_svm))]

    print_table(["accuracy, %", "blend", "Cosine Delta", "trigram SVM"], rows())


def print_time_by_candidates(arguments: Namespace) -> None:
    """Print the CPU time of `attribute` for 50, 100 and 200 candidates.

    No corpus has that many authors, so a candidate is 21 consecutive passages of fiction. The first is the unknown
    text, and the other 20 are known.
    """
    passages_per_candidate = 21
    passages = []
    for novel in _read(arguments, "benchmarks/british-fiction"):
        passages += split_evenly(novel, len(novel.text) // 3_000)

    seconds_by_count = {}
    for count in (50, 100, 200):
        texts = [
            Document(passage.text, "en", str(index // passages_per_candidate), str(index))
            for index, passage in enumerate(passages[: passages_per_candidate * count])
        ]
        known = [text for index, text in enumerate(texts) if index % passages_per_candidate != 0]
        start = time.process_time()
        attribute(known=known, unknown=texts[::passages_per_candidate])
        seconds_by_count[count] = time.process_time() - start
    rows = [[count, round(seconds), seconds / seconds_by_count[50]] for count, seconds in seconds_by_count.items()]
    print_table(["candidates", "seconds", "against 50"], rows)


def _trigram_svm() -> Pipeline:
    return make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(3, 3), sublinear_tf=True), LinearSVC())


def _accuracy(make_classifier: Callable[[], Any], splits: Sequence[Split]) -> str:
    """Return a classifier's accuracy over the unknown texts of all the splits, as a table cell."""
    is_right = []
    for split in splits:
        known: list[Any] = split.known
        unknown: list[Any] = split.unknown
        if make_classifier is _trigram_svm:
            # scikit-learn's vectorizer takes strings, not documents.
            known = [document.text for document in known]
            unknown = [document.text for document in unknown]
        predicted = make_classifier().fit(known, authors_of(split.known)).predict(unknown)
        is_right.append(predicted == authors_of(split.unknown))
    return format_percentage(np.concatenate(is_right))


def _read(arguments: Namespace, name: str) -> list[Document]:
    return read_corpus(str(arguments.data / name))


def _federalist_split(arguments: Namespace) -> Split:
    """Return the disputed Federalist papers as a problem. Scholars agree that Madison wrote them."""
    known = _read(arguments, "benchmarks/federalist/known")
    disputed = _read(arguments, "benchmarks/federalist/disputed")
    return Split(known, [replace(text, author="Madison") for text in disputed], [])


def _c10_split(arguments: Namespace) -> Split:
    return Split(_read(arguments, "benchmarks/c10/C10train"), _read(arguments, "benchmarks/c10/C10test"), [])


if __name__ == "__main__":
    run_command(__doc__, {"peers": print_peer_accuracies, "growth": print_time_by_candidates})
