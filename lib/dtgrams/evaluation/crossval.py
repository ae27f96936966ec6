"""Cross-validate several attribution methods on one corpus, and sum up their predictions in tables.

The texts here are often samples cut from a longer work, such as a novel. The samples of one work tend to be attributed
rightly or wrongly together, so confidence intervals and significance tests treat the work as the independent unit.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtgrams.document import Document
from dtgrams.evaluation.folds import Split
from dtgrams.evaluation.measures import count_by_author, macro_f1
from dtgrams.evaluation.significance import holm_correction, paired_test, unit_interval
from dtgrams.evaluation.subject import MisleadingComparisons, misleading_comparisons, subject_scores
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
    originals = originals or texts
    units = number_keys([(text.author, work) for text, work in zip(texts, works, strict=True)])

    rows_by_method: dict[str, list[Prediction]] = {name: [] for name in methods}
    for split in progress(splits, "cross-validate", "fold"):
        known = [texts[index] for index in split.known]
        cases = _test_cases(texts, split.tested, excerpt_lengths)
        documents = [case.document for case in cases]
        candidates = np.unique([str(text.author) for text in known])
        true_columns = np.searchsorted(candidates, [str(document.author) for document in documents])
        original_cases = _test_cases(originals, split.tested, excerpt_lengths)
        by_subject = subject_scores(
            [originals[index] for index in split.known], [case.document for case in original_cases]
        )
        subject_answers = candidates[by_subject.argmax(axis=1)].tolist()
        for name, build in methods.items():
            scores = build().fit(known, [text.author for text in known]).scores(documents)
            answers = candidates[scores.argmax(axis=1)].tolist()
            misleading = misleading_comparisons(scores, by_subject, true_columns)
            for index, case in enumerate(cases):
                text = texts[case.text_index]
                row = Prediction(
                    method=name,
                    id=text.id,
                    language=text.language,
                    author=text.author,
                    predicted=answers[index],
                    work=works[case.text_index],
                    fold=split.fold,
                    words=word_count(text),
                    unit=units[case.text_index],
                    excerpt=case.excerpt,
                    by_subject=subject_answers[index],
                    misleading=misleading.counts[index],
                    misleading_won=misleading.wins[index],
                )
                rows_by_method[name].append(row)
    all_rows = [row for rows in rows_by_method.values() for row in rows]
    return pd.DataFrame(all_rows, columns=list(Prediction._fields))


def scores_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each method, with its macro-F1 over the tested authors, a 95% interval, and its accuracy.

    `chance` is the macro-F1 that the same predictions would get, on average, if the true authors were permuted.
    """
    rows = []
    for method, method_rows in predictions.groupby("method", sort=False):
        true_codes, predicted_codes = _number_authors(method_rows.author, method_rows.predicted)
        weighted_f1 = partial(_macro_f1_of_tested_authors, true_codes, predicted_codes)
        ci_low, ci_high = unit_interval(method_rows.unit.to_numpy(), weighted_f1, _effective_works(method_rows))
        row = {
            "method": method,
            "f1_macro": weighted_f1(np.ones(len(method_rows))),
            "ci_low": ci_low,
            "ci_high": ci_high,
            "accuracy": np.mean(true_codes == predicted_codes),
            "chance": _expected_chance_f1(true_codes, predicted_codes),
            "texts": len(method_rows),
            "works": method_rows.unit.nunique(),
        }
        rows.append(row)
    return pd.DataFrame(rows)


def subject_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each method, with the subject baseline's macro-F1 and the method's accuracy where that misleads.

    The accuracy and its 95% interval are missing if the subject never points to another candidate.
    """
    rows = []
    for method, method_rows in predictions.groupby("method", sort=False):
        ones = np.ones(len(method_rows))
        misleading = MisleadingComparisons(method_rows.misleading.to_numpy(), method_rows.misleading_won.to_numpy())
        ci_low, ci_high = misleading.interval(method_rows.unit.to_numpy())
        row = {
            "method": method,
            "f1_macro": _macro_f1_of_tested_authors(*_number_authors(method_rows.author, method_rows.predicted), ones),
            "subject_f1": _macro_f1_of_tested_authors(
                *_number_authors(method_rows.author, method_rows.by_subject), ones
            ),
            "misleading": misleading.counts.sum(),
            "against_subject": misleading.accuracy,
            "ci_low": ci_low,
            "ci_high": ci_high,
        }
        rows.append(row)
    return pd.DataFrame(rows).astype(dict.fromkeys(("against_subject", "ci_low", "ci_high"), float))


def comparisons_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return a row for every two methods, with their difference in accuracy and its p-value.

    The test is a randomisation test that is paired by work, and the p-values are Holm-corrected.
    """
    hits_per_work = {}
    for method, method_rows in predictions.groupby("method", sort=False):
        is_correct = method_rows.author == method_rows.predicted
        hits_per_work[method] = is_correct.groupby(method_rows.unit).sum().to_numpy(dtype=float)
    texts_per_method = len(predictions) / len(hits_per_work)

    rows = []
    p_values = []
    for method, other in combinations(hits_per_work, 2):
        differences = hits_per_work[method] - hits_per_work[other]
        rows.append({"method": method, "other": other, "difference": differences.sum() / texts_per_method})
        p_values.append(paired_test(differences))
    return pd.DataFrame(rows).assign(p=holm_correction(p_values))


def confusion_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each non-empty cell of each method's confusion matrix."""
    cells = predictions.groupby(["method", "author", "predicted"], sort=False).size()
    return cells.rename("texts").reset_index()


def lengths_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each method and length of excerpt, with the accuracy and its 95% interval.

    Each method also has a row for the uncut texts, in which `whole` is true and `words` is their median length.
    """
    rows = []
    for (method, excerpt), length_rows in predictions.groupby(["method", "excerpt"], sort=False):
        is_whole = bool(excerpt == WHOLE_TEXT)
        is_correct = (length_rows.author == length_rows.predicted).to_numpy()
        ci_low, ci_high = unit_interval(length_rows.unit.to_numpy(), partial(_weighted_accuracy, is_correct))
        row = {
            "method": method,
            "words": int(length_rows.words.median()) if is_whole else excerpt,
            "whole": is_whole,
            "accuracy": is_correct.mean(),
            "ci_low": ci_low,
            "ci_high": ci_high,
            "texts": len(length_rows),
        }
        rows.append(row)
    by_method = pd.DataFrame(rows).groupby("method", sort=False)
    return pd.concat([method_rows.sort_values("words") for _, method_rows in by_method], ignore_index=True)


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


def _number_authors(true_authors: pd.Series, answers: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Replace the names in both columns with numbers from 0."""
    codes, _ = pd.factorize(pd.concat([true_authors, answers]))
    return codes[: len(true_authors)], codes[len(true_authors) :]


def _macro_f1_of_tested_authors(true_codes: np.ndarray, predicted_codes: np.ndarray, weights: np.ndarray) -> float:
    """Return the macro-F1 over the authors who wrote some text. `weights` says how often each text counts."""
    counts = count_by_author(true_codes, predicted_codes, weights)
    return macro_f1(counts, is_included=counts.written > 0)


def _expected_chance_f1(true_codes: np.ndarray, predicted_codes: np.ndarray) -> float:
    """Return the expected macro-F1 over the tested authors if the true authors were permuted at random."""
    counts = count_by_author(true_codes, predicted_codes)
    expected_correct = counts.written * counts.attributed / len(true_codes)
    return macro_f1(counts._replace(correct=expected_correct), is_included=counts.written > 0)


def _effective_works(method_rows: pd.DataFrame) -> float:
    """Return the effective sample size, in works, of a mean in which every author weighs the same.

    This is Kish's formula. The result is below the number of works if some authors have fewer works than others, since
    each of their works then weighs more.
    """
    works_per_author = method_rows.groupby("author").unit.nunique()
    return len(works_per_author) ** 2 / (1 / works_per_author).sum()


def _weighted_accuracy(is_correct: np.ndarray, weights: np.ndarray) -> float:
    return float(weights @ is_correct / weights.sum())
