"""Train and test several attribution methods on each fold of a cross-validation, on all cores for a large corpus."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtgrams import machine
from dtgrams.corpus.parallel import helper_processes, possible_helpers
from dtgrams.document import Document
from dtgrams.evaluation.folds import Split
from dtgrams.evaluation.subject import misleading_comparisons, subject_scores
from dtgrams.features.segments import middle_words, number_keys, word_count
from dtgrams.methods.base import Attributor
from dtgrams.progress import progress

# To show how much text an answer needs, excerpts of these numbers of words are tested too.
_EXCERPT_LENGTHS = (100, 250, 500, 1_000, 2_000, 5_000, 10_000)
# A length is tested only if the median text is at least this many times as long. Longer excerpts would give much the
# same result as the whole texts.
_MIN_LENGTH_RATIO = 1.2
# The value of `excerpt` for a text that was tested whole.
WHOLE_TEXT = 0
# Unless all fits together read this many characters, they are done before another process would have started.
MIN_CHARS_FOR_HELPERS = 40_000_000
# A process needs about this much memory for its libraries, and for the counts of each character of the corpus.
_HELPER_BYTES = machine.GIB // 2
_HELPER_BYTES_PER_CHAR = 300


class Prediction(NamedTuple):
    """A row of the table of predictions: one method's answer for one text, or for an excerpt of it.

    Attributes:
        words: The number of words in the whole text.
        unit: A number that identifies the work. Unlike `work`, it differs for two authors' works of the same name.
        excerpt: The number of words that were tested, from the middle of the text, or `WHOLE_TEXT`.
        by_subject: The subject baseline's answer for the same words.
        misleading: The number of candidates whom that baseline prefers to the true author.
        misleading_won: The number of those whom the method ranks below the true author.
    """

    method: str
    id: str
    language: str | None
    author: str | None
    predicted: str
    work: str
    fold: int
    words: int
    unit: int
    excerpt: int
    by_subject: str
    misleading: int
    misleading_won: float


def predict_splits(
    methods: Mapping[str, Callable[[], Attributor]],
    texts: Sequence[Document],
    works: Sequence[str],
    splits: list[Split],
    originals: Sequence[Document] | None = None,
    with_excerpts: bool = True,
) -> pd.DataFrame:
    """Train and test each method on each split, and return a table of `Prediction`s, ordered by method.

    Args:
        methods: For each method's name, a function that builds a new estimator.
        texts: The texts that the splits' indices refer to.
        works: Each text's work.
        splits: The known and the tested texts of each fold.
        originals: The texts before any words were hidden, which the subject baseline reads. By default `texts`.
        with_excerpts: Whether shorter excerpts of the texts are tested too.
    """
    median_words = np.median([word_count(texts[index]) for split in splits for index in split.tested])
    excerpt_lengths = [length for length in _EXCERPT_LENGTHS if _MIN_LENGTH_RATIO * length <= median_words]
    if not with_excerpts:
        excerpt_lengths = []
    units = number_keys([(text.author, work) for text, work in zip(texts, works, strict=True)])
    experiment = _Experiment(methods, texts, originals or texts, works, units, excerpt_lengths)

    # A process keeps each text's counts from one fold to the next, so each gets all of its folds at once.
    own_share, *other_shares = np.array_split(np.arange(len(splits)), 1 + _helper_count(experiment, splits))
    with helper_processes(experiment.predict_all, len(other_shares)) as submit:
        futures = [submit([splits[index] for index in share]) for share in other_shares]
        # The other processes take about as long, so this one's progress says how much time is left.
        own_fits = experiment.fit_one_by_one([splits[index] for index in own_share])
        rows = list(chain.from_iterable(progress(own_fits, "cross-validate", "step", len(own_share) * len(methods))))
        for future in futures:
            rows += future.result()
    names = list(methods)
    rows.sort(key=lambda row: names.index(row.method))
    return pd.DataFrame(rows, columns=list(Prediction._fields))


@dataclass(frozen=True)
class _Experiment:
    """The arguments of `predict_splits`, with a number for each text's work (`units`) and the excerpts' lengths."""

    methods: Mapping[str, Callable[[], Attributor]]
    texts: Sequence[Document]
    originals: Sequence[Document]
    works: Sequence[str]
    units: np.ndarray
    excerpt_lengths: Sequence[int]

    def predict_all(self, splits: Sequence[Split]) -> list[Prediction]:
        return list(chain.from_iterable(self.fit_one_by_one(splits)))

    def fit_one_by_one(self, splits: Sequence[Split]) -> Iterator[list[Prediction]]:
        """Yield the predictions of each method on each split."""
        for split in splits:
            known = [self.texts[index] for index in split.known]
            cases = _test_cases(self.texts, split.tested, self.excerpt_lengths)
            original_cases = cases
            if self.originals is not self.texts:
                original_cases = _test_cases(self.originals, split.tested, self.excerpt_lengths)
            by_subject = subject_scores(
                [self.originals[index] for index in split.known], [case.document for case in original_cases]
            )
            for name, build in self.methods.items():
                model = build().fit(known, [text.author for text in known])
                scores = model.scores([case.document for case in cases])
                yield list(self._predictions(name, split, cases, scores, by_subject))

    def _predictions(
        self, method: str, split: Split, cases: "list[_TestCase]", scores: np.ndarray, by_subject: np.ndarray
    ) -> Iterator[Prediction]:
        """Yield a row for each case, given the method's and the subject baseline's scores."""
        candidates = np.unique([str(self.texts[index].author) for index in split.known])
        true_columns = np.searchsorted(candidates, [str(case.document.author) for case in cases])
        answers = candidates[scores.argmax(axis=1)].tolist()
        subject_answers = candidates[by_subject.argmax(axis=1)].tolist()
        misleading = misleading_comparisons(scores, by_subject, true_columns)
        for index, case in enumerate(cases):
            text = self.texts[case.text_index]
            yield Prediction(
                method=method,
                id=text.id,
                language=text.language,
                author=text.author,
                predicted=answers[index],
                work=self.works[case.text_index],
                fold=split.fold,
                words=word_count(text),
                unit=self.units[case.text_index],
                excerpt=case.excerpt,
                by_subject=subject_answers[index],
                misleading=misleading.counts[index],
                misleading_won=misleading.wins[index],
            )


def _helper_count(experiment: _Experiment, splits: Sequence[Split]) -> int:
    """Return how many extra processes should share the splits."""
    lengths = [len(text.text) for text in experiment.texts]
    chars_read = len(experiment.methods) * sum(lengths[index] for split in splits for index in split.known)
    if chars_read < MIN_CHARS_FOR_HELPERS:
        return 0
    return possible_helpers(len(splits) - 1, _HELPER_BYTES + _HELPER_BYTES_PER_CHAR * sum(lengths))


class _TestCase(NamedTuple):
    """A document to attribute: the text at `text_index`, or `excerpt` words from its middle."""

    text_index: int
    excerpt: int
    document: Document


def _test_cases(texts: Sequence[Document], tested: Sequence[int], excerpt_lengths: Sequence[int]) -> list[_TestCase]:
    """Return each tested text whole, and then its excerpts of each length that it is long enough for."""
    cases = [_TestCase(index, WHOLE_TEXT, texts[index]) for index in tested]
    for index in tested:
        for length in excerpt_lengths:
            if word_count(texts[index]) >= length:
                cases.append(_TestCase(index, length, middle_words(texts[index], length)))
    return cases
