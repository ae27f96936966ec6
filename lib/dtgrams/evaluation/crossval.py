"""Sum up the predictions of a cross-validation in tables.

The texts here are often samples cut from a longer work, such as a novel. The samples of one work tend to be attributed
rightly or wrongly together, so confidence intervals and significance tests treat the work as the independent unit.
"""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from dtgrams.evaluation.measures import count_by_author, macro_f1
from dtgrams.evaluation.predictions import WHOLE_TEXT
from dtgrams.evaluation.significance import holm_correction, paired_test, unit_interval
from dtgrams.evaluation.subject import MisleadingComparisons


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
