"""Methods side by side on one corpus: their predictions, and the tables that sum them up."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd

from dtgrams.document import Document
from dtgrams.evaluation.folds import Split
from dtgrams.evaluation.significance import holm, paired_test, unit_interval
from dtgrams.features.segments import middle_words, word_count
from dtgrams.methods.base import Attributor
from dtgrams.progress import progress

# In words.
LENGTHS = (100, 250, 500, 1_000, 2_000, 5_000, 10_000)


def predict(
    methods: Mapping[str, Callable[[], Attributor]],
    texts: Sequence[Document],
    works: Sequence[str],
    splits: list[Split],
) -> pd.DataFrame:
    """A row for each method and tested text, and for each `excerpt` of it. The whole text's `excerpt` is 0.

    `unit` numbers the works: their texts succeed and fail together, so intervals and tests go by them.
    """
    typical = np.median([word_count(texts[at]) for split in splits for at in split.tested])
    lengths = [length for length in LENGTHS if 1.2 * length <= typical]
    units = pd.factorize(pd.Series(list(zip((text.author for text in texts), works, strict=True))))[0]
    rows: list[tuple] = []
    for split in progress(splits, "cross-validate", "fold"):
        known = [texts[at] for at in split.known]
        cases = [(at, 0) for at in split.tested]
        cases += [(at, length) for at, length in product(split.tested, lengths) if word_count(texts[at]) >= length]
        tested = [middle_words(texts[at], length) if length else texts[at] for at, length in cases]
        for name, build in methods.items():
            found = build().fit(known, [text.author for text in known]).predict(tested).tolist()
            rows += [
                (name, *_labels(texts[at]), predicted, works[at], split.fold, word_count(texts[at]), units[at], length)
                for (at, length), predicted in zip(cases, found, strict=True)
            ]
    columns = ["method", "id", "language", "author", "predicted", "work", "fold", "words", "unit", "excerpt"]
    order = {name: place for place, name in enumerate(methods)}
    return pd.DataFrame(sorted(rows, key=lambda row: order[row[0]]), columns=columns)


def scores_of(predictions: pd.DataFrame) -> pd.DataFrame:
    """Macro-F1 over the tested authors. `chance` is that of the same predictions against permuted labels."""

    def rows() -> Iterator[tuple]:
        for method, own in predictions.groupby("method", sort=False):
            truth, guess = np.split(pd.factorize(pd.concat([own.author, own.predicted]))[0], 2)
            f1 = _MacroF1(truth, guess)
            # Each author weighs the same, so those with few works set the precision.
            works = own.groupby("author").unit.nunique()
            interval = unit_interval(own.unit.to_numpy(), f1, len(works) ** 2 / (1 / works).sum())
            yield (
                method,
                f1(np.ones(len(own))),
                *interval,
                np.mean(truth == guess),
                f1.chance(),
                len(own),
                own.unit.nunique(),
            )

    return pd.DataFrame(
        rows(), columns=["method", "f1_macro", "ci_low", "ci_high", "accuracy", "chance", "texts", "works"]
    )


def tests_of(predictions: pd.DataFrame) -> pd.DataFrame:
    """For every two methods, the difference in accuracy and its p-value: paired by work, and Holm-corrected."""
    hits = {
        method: (own.author == own.predicted).groupby(own.unit).sum().to_numpy(dtype=float)
        for method, own in predictions.groupby("method", sort=False)
    }
    pairs, texts = list(combinations(hits, 2)), len(predictions) / len(hits)
    differences = [hits[first] - hits[second] for first, second in pairs]
    rows = zip(pairs, differences, holm(list(map(paired_test, differences))), strict=True)
    return pd.DataFrame(
        [(*pair, each.sum() / texts, p) for pair, each, p in rows], columns=["method", "other", "difference", "p"]
    )


def confusion_of(predictions: pd.DataFrame) -> pd.DataFrame:
    cells = predictions.groupby(["method", "author", "predicted"], sort=False).size()
    return cells.rename("texts").reset_index()


def lengths_of(predictions: pd.DataFrame) -> pd.DataFrame:
    """Accuracy on excerpts of each length, and on the `whole` texts, whose `words` is their median."""

    def rows() -> Iterator[tuple]:
        for (method, excerpt), own in predictions.groupby(["method", "excerpt"], sort=False):
            right = (own.author == own.predicted).to_numpy()
            interval = unit_interval(own.unit.to_numpy(), partial(_share, right))
            yield method, excerpt or int(own.words.median()), not excerpt, right.mean(), *interval, len(own)

    table = pd.DataFrame(rows(), columns=["method", "words", "whole", "accuracy", "ci_low", "ci_high", "texts"])
    return pd.concat([own.sort_values("words") for _, own in table.groupby("method", sort=False)], ignore_index=True)


class _MacroF1:
    """As a function of how often each text counts."""

    def __init__(self, truth: np.ndarray, guess: np.ndarray) -> None:
        self.truth, self.guess, self.authors = truth, guess, max(truth.max(), guess.max()) + 1

    def __call__(self, weights: np.ndarray) -> float:
        true, named = self._sizes(weights)
        hits = np.bincount(self.truth, weights * (self.truth == self.guess), self.authors)
        return float(np.mean(2 * hits[true > 0] / (true + named)[true > 0]))

    def chance(self) -> float:
        true, named = self._sizes(np.ones(len(self.truth)))
        return float(np.mean((2 * true * named / len(self.truth) / (true + named))[true > 0]))

    def _sizes(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.bincount(self.truth, weights, self.authors), np.bincount(self.guess, weights, self.authors)


def _share(holds: np.ndarray, weights: np.ndarray) -> float:
    return float(weights @ holds / weights.sum())


def _labels(text: Document) -> tuple[object, ...]:
    return text.id, text.language, text.author
