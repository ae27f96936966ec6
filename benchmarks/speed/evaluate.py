"""The SVM grid against a scikit-learn loop that starts from the same stored counts.

Both sides run every fifth feature of the grid. Reading the counts is not charged to the loop.
"""

from collections.abc import Iterator
from statistics import fmean

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from benchmarks.speed.bench import CORES, Bench, Row, on_cores, timed
from dtgrams import Lake
from dtgrams.evaluation.trials import Entry, Trial, draw_trials
from dtgrams.features.names import DTGRAMS

FEATURES = DTGRAMS[2::5]
C_VALUES = (0.1, 1, 10)


def measure(bench: Bench) -> Iterator[Row]:
    name = bench.fresh("evaluated", bench.parsed_lake)
    stages = bench.run(name, [], "evaluate", f"features={','.join(FEATURES)}", "svm.c=0.1,1,10", "evaluate.methods=")
    lake = Lake(bench.spark, str(bench.work / name))
    entries = [Entry(each.id, str(each.author), str(each.language)) for each in bench.documents]
    trials = draw_trials(entries, draws=10, authors=10, documents=10)
    counts = lake.read("gram_counts").select("feature", "id", "grams", "counts").toArrow().to_pandas()
    tables = [table for _, table in counts.groupby("feature")]
    results = on_cores(_loop, [(table, entries, trials[half::2]) for table in tables for half in (0, 1)])
    theirs, their_f1 = sum(seconds for seconds, _ in results) / CORES, fmean(f1 for _, each in results for f1 in each)
    our_f1 = fmean(row.f1_macro for row in lake.read("scores").select("f1_macro").collect())
    what = f"{len(FEATURES)} features × 20 trials × 3 values of C (mean F1 {our_f1:.4f} against {their_f1:.4f})"
    for label, seconds in (
        (f"evaluate, {what}", stages["evaluate"].seconds),
        ("weight and evaluate", stages["weight"].seconds + stages["evaluate"].seconds),
    ):
        yield label, "a scikit-learn loop", f"{seconds:.0f} s", f"{theirs:.0f} s", f"{theirs / seconds:.2f}×"


def _loop(share: tuple[object, list[Entry], list[Trial]]) -> tuple[float, list[float]]:
    """The trials of one direction. It vectorises once for all values of C, and fits the idf only once."""
    table, entries, trials = share
    counts = {row.id: dict(zip(row.grams.tolist(), row.counts.tolist(), strict=True)) for row in table.itertuples()}

    def run() -> list[float]:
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

    return timed(run)
