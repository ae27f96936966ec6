"""The measures of authorship verification that PAN, a series of shared tasks on text forensics, uses.

A problem asks whether two sets of texts have the same author. Its answer is a score from 0 to 1: above 0.5 means
yes, below means no, and exactly 0.5 means "don't know". Throughout, `scores` has the answers, and `same` has the
truth: whether the author really is the same.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from dtgrams.evaluation.significance import paired_test, wilson_interval

_DONT_KNOW = 0.5
# PAN ranks systems by the mean of several measures. `overall` lists the measures that it has used since 2021.
_OVERALL_PARTS = {
    "overall": ("auc", "c@1", "f1", "f0.5u", "brier"),
    "overall_2020": ("auc", "c@1", "f1", "f0.5u_2020"),
}
# Scores are written to files with four decimals, so a score of 0 may stand for anything up to this probability.
_MIN_PROBABILITY = 5e-5


def align_answers(answers: Mapping[str, float], truth: Mapping[str, bool]) -> tuple[np.ndarray, np.ndarray]:
    """Return the scores and the true answers as two arrays in one order. A missing answer counts as "don't know".

    Args:
        answers: Scores by problem name.
        truth: Whether the texts have one author, by problem name.

    Examples:
        >>> align_answers({"B": 0.1}, {"A": True, "B": False})
        (array([0.5, 0.1]), array([ True, False]))
    """
    scores = np.array([answers.get(problem, _DONT_KNOW) for problem in truth])
    same = np.array(list(truth.values()))
    return scores, same


def pan_measures(scores: np.ndarray, same: np.ndarray) -> dict[str, object]:
    """Return PAN's measures by name. `auc`, `cllr` and the overall means are None unless `same` has both values.

    The measures differ in how they treat "don't know". `accuracy` counts it as no, `f1` leaves it out, and `f0.5u`
    counts it as a false negative. `c@1` gives it partial credit, equal to the share of all problems that were answered
    correctly. `brier` is one minus the mean squared error, so that higher is better.
    """
    total = len(scores)
    says_yes = scores > _DONT_KNOW
    is_answered = scores != _DONT_KNOW
    is_correct = says_yes == same
    unanswered = np.sum(~is_answered)
    correct_answers = np.sum(is_correct & is_answered)
    has_both_kinds = 0 < same.sum() < total

    f1 = 0.0
    if is_answered.any():
        f1 = float(f1_score(same[is_answered], says_yes[is_answered], zero_division=0))
    measures: dict[str, Any] = {
        "problems": total,
        "unanswered": int(unanswered),
        "accuracy": float(np.mean(is_correct)),
        "accuracy_interval": wilson_interval(int(np.sum(is_correct)), total),
        "auc": float(roc_auc_score(same, scores)) if has_both_kinds else None,
        "c@1": float((correct_answers + unanswered * correct_answers / total) / total),
        "f1": f1,
        "f0.5u": _f05u(says_yes, same, is_answered),
        "brier": float(1 - np.mean((scores - same) ** 2)),
        "cllr": cllr(scores, same) if has_both_kinds else None,
        # PAN 2020's scoring script, and so its published table, took "don't know" for yes in this one measure.
        "f0.5u_2020": _f05u(scores >= _DONT_KNOW, same, np.ones(total, dtype=bool)),
    }
    for name, parts in _OVERALL_PARTS.items():
        measures[name] = float(np.mean([measures[part] for part in parts])) if has_both_kinds else None
    return measures


def cllr(scores: np.ndarray, same: np.ndarray) -> float:
    """Return the log-likelihood-ratio cost (Cllr) in bits: 0 is perfect, and always saying "don't know" costs 1."""
    probability_of_truth = np.where(same, scores, 1 - scores).clip(min=_MIN_PROBABILITY)
    costs = -np.log2(probability_of_truth)
    return float(costs[same].mean() + costs[~same].mean()) / 2


def randomization_test(first: np.ndarray, second: np.ndarray, same: np.ndarray) -> float:
    """Return the p-value of the difference in accuracy between two systems' scores on the same problems."""
    first_is_correct = (first > _DONT_KNOW) == same
    second_is_correct = (second > _DONT_KNOW) == same
    return paired_test(first_is_correct.astype(float) - second_is_correct)


def _f05u(says_yes: np.ndarray, same: np.ndarray, is_answered: np.ndarray) -> float:
    """Return F0.5u: the F-measure with beta = 0.5, in which every unanswered problem is a false negative."""
    true_positives = np.sum(says_yes & same)
    false_positives = np.sum(says_yes & ~same)
    false_negatives = np.sum(~is_answered | (same & ~says_yes))
    if not true_positives:
        return 0.0
    beta_squared = 0.25
    weighted_hits = (1 + beta_squared) * true_positives
    return float(weighted_hits / (weighted_hits + beta_squared * false_negatives + false_positives))
