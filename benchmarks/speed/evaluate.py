"""The SVM grid against a scikit-learn loop that is handed the counts. Ours is charged for counting too.

The loop has no curves over all authors, and stores no tables, so ours does neither.
"""

from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from benchmarks.speed.bench import CORES, Bench, Row, on_cores, timed
from dtgrams import Lake
from dtgrams.evaluation.trials import Entry, Trial, draw_trials
from dtgrams.features.encoded import Encoding, EncodingBatch, encode
from dtgrams.features.names import DTGRAMS, TREE_LAYER

C_VALUES = (0.1, 1, 10)


def measure(bench: Bench) -> Iterator[Row]:
    name = bench.fresh("evaluated", bench.parsed_lake)
    grid = ("features=dtgrams", "svm.c=0.1,1,10", "evaluate.methods=", "evaluate.candidates=", "store.features=")
    stages = bench.run(name, [], "evaluate", *grid)
    ours = stages["weight"].seconds + stages["evaluate"].seconds
    lake = Lake(bench.spark, str(bench.work / name))
    entries = [Entry(each.id, str(each.author), str(each.language)) for each in bench.documents]
    trials = draw_trials(entries, draws=10, authors=10, documents=10)
    encodings = [encode(each, TREE_LAYER) for each in bench.documents]
    results = on_cores(_loop, [(feature, encodings, entries, trials) for feature in DTGRAMS])
    theirs, their_f1 = sum(seconds for seconds, _ in results) / CORES, fmean(f1 for _, each in results for f1 in each)
    our_f1 = fmean(row.f1_macro for row in lake.read("scores").select("f1_macro").collect())
    what = f"weight and evaluate 120 features × 20 trials × 3 values of C (mean F1 {our_f1:.4f} against {their_f1:.4f})"
    yield what, "a scikit-learn loop", f"{ours:.0f} s", f"{theirs:.0f} s", f"{theirs / ours:.2f}×"


def _loop(share: tuple[str, list[Encoding], list[Entry], list[Trial]]) -> tuple[float, list[float]]:
    """It vectorises once for all values of C, and fits the idf once for each direction."""
    feature, encodings, entries, trials = share
    [grams] = EncodingBatch(encodings).occurrences([feature])
    (ids, values), starts = grams.counts_by_document()
    counts = {
        entry.id: dict(zip(ids[start:end].tolist(), values[start:end].tolist(), strict=True))
        for entry, (start, end) in zip(entries, pairwise(starts), strict=True)
    }

    def run(trials: list[Trial]) -> list[float]:
        vectorizer = DictVectorizer(sort=False)
        language = [counts[each.id] for each in entries if each.domain == trials[0].train_domain]
        idf, found = TfidfTransformer().fit(vectorizer.fit_transform(language)), []
        for trial in trials:
            train, test = (
                idf.transform(vectorizer.transform([counts[each.id] for each in side]))
                for side in (trial.train, trial.test)
            )
            train.indices, train.indptr = train.indices.astype(np.int32), train.indptr.astype(np.int32)
            for c in C_VALUES:
                predicted = LinearSVC(C=c).fit(train, [each.author for each in trial.train]).predict(test)
                found.append(f1_score([each.author for each in trial.test], predicted, average="macro"))
        return found

    return timed(lambda: run(trials[::2]) + run(trials[1::2]))
