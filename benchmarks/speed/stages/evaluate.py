"""Time the weight and evaluate stages on the full SVM grid, against a plain scikit-learn loop.

The grid has 120 DT-gram features, 20 trials and three values of C. A trial trains on ten authors in one language and
tests in the other. The loop is handed the gram counts, while dtgrams is charged for counting too. The loop draws no
curves over all authors and stores no tables, so those are switched off for dtgrams.
"""

from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from benchmarks.speed.bench import CORES, Bench, Comparison, run_in_processes, timed
from dtgrams import Lake
from dtgrams.evaluation.trials import Entry, Trial, draw_trials
from dtgrams.features.encoded import Encoding, EncodingBatch, encode
from dtgrams.features.names import DTGRAMS, TREE_LAYER

C_VALUES = (0.1, 1, 10)
SETTINGS = ("features=dtgrams", "svm.c=0.1,1,10", "evaluate.methods=", "evaluate.candidates=", "store.features=")


def measure(bench: Bench) -> Iterator[Comparison]:
    lake_name = bench.reset_folder("evaluated", copy_of=bench.parsed_lake)
    stages = bench.run_pipeline(lake_name, [], "evaluate", *SETTINGS)
    ours = stages["weight"].seconds + stages["evaluate"].seconds

    documents = bench.parsed_documents
    entries = [Entry(document.id, str(document.author), str(document.language)) for document in documents]
    trials = draw_trials(entries, draws=10, authors=10, documents=10)
    encodings = [encode(document, TREE_LAYER) for document in documents]
    results = run_in_processes(_time_plain_loop, [(feature, encodings, entries, trials) for feature in DTGRAMS])
    theirs = sum(seconds for seconds, _ in results) / CORES

    their_f1 = fmean(f1 for _, f1s in results for f1 in f1s)
    our_scores = Lake(bench.spark, str(bench.work / lake_name)).read("scores")
    our_f1 = fmean(row.f1_macro for row in our_scores.select("f1_macro").collect())
    what = f"weight and evaluate 120 features × 20 trials × 3 values of C (mean F1 {our_f1:.4f} against {their_f1:.4f})"
    yield Comparison(what, "a scikit-learn loop", f"{ours:.0f} s", f"{theirs:.0f} s", f"{theirs / ours:.2f}×")


def _time_plain_loop(
    feature: str, encodings: list[Encoding], entries: list[Entry], trials: list[Trial]
) -> tuple[float, list[float]]:
    """Return the seconds that scikit-learn takes for one feature, and the macro-F1 of every fit."""
    [occurrences] = EncodingBatch(encodings).occurrences([feature])
    (gram_ids, gram_counts), offsets = occurrences.counts_by_document()
    counts_by_id = {}
    for entry, (start, end) in zip(entries, pairwise(offsets), strict=True):
        counts_by_id[entry.id] = dict(zip(gram_ids[start:end].tolist(), gram_counts[start:end].tolist(), strict=True))

    def score_both_directions() -> list[float]:
        # The trials alternate between the two directions.
        forwards = _score_direction(trials[::2], entries, counts_by_id)
        backwards = _score_direction(trials[1::2], entries, counts_by_id)
        return forwards + backwards

    return timed(score_both_directions)


def _score_direction(trials: list[Trial], entries: list[Entry], counts_by_id: dict[str, dict[int, int]]) -> list[float]:
    """Return the macro-F1 for each trial and value of C. The idf is fitted once, and a trial is vectorised once."""
    vectorizer = DictVectorizer(sort=False)
    training_language = [counts_by_id[entry.id] for entry in entries if entry.domain == trials[0].train_domain]
    idf = TfidfTransformer().fit(vectorizer.fit_transform(training_language))
    f1s = []
    for trial in trials:
        train = idf.transform(vectorizer.transform([counts_by_id[entry.id] for entry in trial.train]))
        test = idf.transform(vectorizer.transform([counts_by_id[entry.id] for entry in trial.test]))
        # LinearSVC accepts only 32-bit indices.
        train.indices = train.indices.astype(np.int32)
        train.indptr = train.indptr.astype(np.int32)
        for c in C_VALUES:
            predicted = LinearSVC(C=c).fit(train, [entry.author for entry in trial.train]).predict(test)
            f1s.append(f1_score([entry.author for entry in trial.test], predicted, average="macro"))
    return f1s
