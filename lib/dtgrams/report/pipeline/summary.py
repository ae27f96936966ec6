"""Summarise the scores of the pipeline's trials: one result for each pair and configuration.

A pair is two domains (languages or subreddits) that are compared. A trial trains on some authors' documents from one
domain, and tests on their documents from the other. A configuration is an attribution method (the column `model`), its
parameters, and a feature: the kind of pattern that the method counts.

The grid is the search over configurations that the DT-grams paper (Murauer and Specht 2021) runs. The paper's recipe is
the configuration that it recommends: a linear SVM with C = 1, on the feature that the setting `evaluate.recipe` names.
An argument called `recipe` is the name of that feature.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import IO, Any, NamedTuple

import numpy as np

from dtgrams.evaluation.significance import author_interval, holm_correction, paired_test
from dtgrams.evaluation.subject import MisleadingComparisons
from dtgrams.methods.catalog import ENCODER_METHODS, METHODS
from dtgrams.output import write_csv

# A row of the `scores` table, which holds one configuration's scores in one trial.
ScoreRow = Mapping[str, Any]

_SCORES_CSV_COLUMNS = (
    "pair",
    "train",
    "test",
    "feature",
    "model",
    "params",
    "f1_macro",
    "ci_low",
    "ci_high",
    "accuracy",
    "trials",
    "subject_f1",
    "against_subject",
)
_GRID_MODELS = ("svm", "xgboost", "doc2vec", "cnn")
# The methods that are reported under a name, such as "Cosine Delta", and not by their feature and parameters.
_METHOD_LABELS = {method.name: method.label for method in (*METHODS, *ENCODER_METHODS) if method.label}


@dataclass(frozen=True)
class Result:
    """The scores of one configuration on one pair, averaged over its trials.

    Attributes:
        pair: The pair's name, such as `en-de`.
        train: The domain that was trained on, or an empty string if both directions are averaged.
        test: The domain that was tested, or an empty string if both directions are averaged.
        feature: The configuration's feature, such as `pq-2-3-upos`, a pattern of tags in a dependency tree.
        model: The configuration's method, such as `svm`.
        params: The method's parameters, as JSON.
        f1_macro: The mean macro-F1.
        ci_low: The lower end of its 95% confidence interval, from a bootstrap over authors.
        ci_high: The upper end.
        accuracy: The mean accuracy.
        trials: The number of trials.
        chance: The mean macro-F1 of the same predictions against permuted labels.
        statistics: Which texts gave the statistics for weighting or standardising features: `training`, `background`
            (other authors), `shipped` (statistics that come with dtgrams) or `transductive` (the test texts too).
            If the trials differ, these words are joined by commas.
        author_sums: Each author's F1, summed over the trials that they were in.
        subject_f1: The mean macro-F1 of the subject baseline, which sees only what the texts are about. It is None for
            trials that an earlier release stored.
        misleading: For each author, the comparisons in which that baseline prefers a rival, and the wins in them.
        p: The p-value of the difference from the paper's recipe, if `rank_and_test` has computed one.
    """

    pair: str
    train: str
    test: str
    feature: str
    model: str
    params: str
    f1_macro: float
    ci_low: float
    ci_high: float
    accuracy: float
    trials: int
    chance: float
    statistics: str
    author_sums: dict[str, float]
    subject_f1: float | None
    misleading: MisleadingComparisons = field(compare=False)
    p: float | None = None

    @property
    def against_subject(self) -> float | None:
        """The accuracy on the comparisons in which the subject points to someone else, if there are any."""
        return self.misleading.accuracy

    @property
    def name(self) -> str:
        """The configuration as a report shows it, such as "Cosine Delta" or "pq-2-3-upos, svm, C=1"."""
        if self.model in _METHOD_LABELS:
            return _METHOD_LABELS[self.model]
        parts = [self.feature, self.model]
        for parameter, value in json.loads(self.params).items():
            parts.append(f"{parameter}={value:g}" if isinstance(value, float) else f"{parameter}={value}")
        return ", ".join(parts)


class _ResultKey(NamedTuple):
    """What the trials that are averaged into one `Result` have in common. Results are sorted by these fields."""

    pair: str
    train: str
    test: str
    feature: str
    model: str
    params: str


class SubjectRow(NamedTuple):
    """A row of the report's table on style and subject. `dtgrams.evaluation.subject` explains the comparisons."""

    pair: str
    method: str
    f1_macro: float
    subject_f1: float
    misleading: int
    against_subject: float | None
    ci_low: float | None
    ci_high: float | None


def summarise_scores(scores: Iterable[ScoreRow], by_direction: bool = False) -> list[Result]:
    """Return a result for each pair and configuration, or with `by_direction` one for each domain trained on."""
    scores_by_key = defaultdict(list)
    for score in scores:
        train = score["train"] if by_direction else ""
        test = score["test"] if by_direction else ""
        key = _ResultKey(score["pair"], train, test, score["feature"], score["model"], score["params"])
        scores_by_key[key].append(score)
    return [_average_trials(key, scores_by_key[key]) for key in sorted(scores_by_key)]


def _average_trials(key: _ResultKey, scores: list[ScoreRow]) -> Result:
    # Spark returns rows in any order, and the last digits of a sum depend on the order.
    scores = sorted(scores, key=lambda score: score["key"])
    f1s_by_author = defaultdict(list)
    for score in scores:
        for author, f1 in zip(score["authors"], score["author_f1"], strict=True):
            f1s_by_author[author].append(f1)
    authors = sorted(f1s_by_author)
    author_sums = {author: sum(f1s_by_author[author]) for author in authors}
    trial_counts = [len(f1s_by_author[author]) for author in authors]
    ci_low, ci_high = author_interval(np.array(list(author_sums.values())), np.array(trial_counts))
    # The rows of an earlier release lack the comparison with the subject baseline.
    compared = [score for score in scores if score.get("subject_f1") is not None]
    return Result(
        **key._asdict(),
        f1_macro=fmean(score["f1_macro"] for score in scores),
        ci_low=ci_low,
        ci_high=ci_high,
        accuracy=fmean(score["accuracy"] for score in scores),
        trials=len(scores),
        chance=fmean(score["chance"] for score in scores),
        statistics=", ".join(sorted({score["statistics"] for score in scores})),
        author_sums=author_sums,
        subject_f1=fmean(score["subject_f1"] for score in compared) if compared else None,
        misleading=_misleading_by_author(compared, authors),
    )


def _misleading_by_author(scores: list[ScoreRow], authors: list[str]) -> MisleadingComparisons:
    """Sum each author's misleading comparisons, and the wins in them, over the trials."""
    totals = MisleadingComparisons(np.zeros(len(authors)), np.zeros(len(authors)))
    index_of = {author: index for index, author in enumerate(authors)}
    for score in scores:
        indices = [index_of[author] for author in score["authors"]]
        totals.counts[indices] += score["misleading"]
        totals.wins[indices] += score["misleading_won"]
    return totals


def rank_and_test(results: Sequence[Result], recipe: str) -> list[Result]:
    """Return one pair's results, best first, each with the p-value of its difference from the paper's recipe.

    All configurations ran on the same trials, so the test is paired by author. The p-values have Holm's correction. The
    recipe's own result gets no p-value, and no result does if the recipe was not run.
    """
    ranked = sorted(results, key=lambda result: -result.f1_macro)
    baseline = next((result for result in ranked if _is_recipe(result, recipe)), None)
    if baseline is None:
        return ranked
    other_indices = [index for index, result in enumerate(ranked) if result is not baseline]
    p_values = []
    for index in other_indices:
        author_sums = ranked[index].author_sums
        differences = [author_sums[author] - total for author, total in baseline.author_sums.items()]
        p_values.append(paired_test(np.array(differences)))
    for index, corrected in zip(other_indices, holm_correction(p_values), strict=True):
        ranked[index] = replace(ranked[index], p=corrected)
    return ranked


def _is_recipe(result: Result, recipe: str) -> bool:
    return result.feature == recipe and result.model == "svm" and json.loads(result.params) == {"C": 1}


def headline_results(results: Sequence[Result], recipe: str) -> list[tuple[str, Result]]:
    """Return the few results of one pair that a report leads with, each with its label.

    The methods in `_METHOD_LABELS` and the paper's recipe come first, because they were fixed before the run. The
    grid's best result comes last, because it is chosen on the test texts and so overestimates accuracy.
    """
    labelled = [(result.name, result) for result in results if result.model in _METHOD_LABELS]
    labelled += [(f"paper's recipe ({result.feature})", result) for result in results if _is_recipe(result, recipe)]
    grid = grid_results(results)
    if grid:
        best = max(grid, key=lambda result: result.f1_macro)
        labelled.append((f"grid maximum ({best.name})", best))
    return labelled


def compare_with_subject(headlines_by_pair: Mapping[str, Sequence[tuple[str, Result]]]) -> list[SubjectRow]:
    """Return a row for each labelled result that has the subject baseline. The intervals resample authors."""
    rows = []
    for pair, headlines in headlines_by_pair.items():
        for label, result in headlines:
            if result.subject_f1 is not None:
                scores = (result.f1_macro, result.subject_f1, int(result.misleading.counts.sum()))
                rows.append(SubjectRow(pair, label, *scores, result.against_subject, *result.misleading.interval()))
    return rows


def grid_results(results: Iterable[Result]) -> list[Result]:
    """Return only the results of the methods that the paper's grid has."""
    return [result for result in results if result.model in _GRID_MODELS]


def group_by_pair(results: Iterable[Result]) -> dict[str, list[Result]]:
    results_by_pair = defaultdict(list)
    for result in results:
        results_by_pair[result.pair].append(result)
    return dict(results_by_pair)


def write_scores(file: IO[str], scores: Iterable[ScoreRow]) -> None:
    """Write `scores.csv`, which has a row for each pair, direction and configuration."""
    rows = []
    for result in summarise_scores(scores, by_direction=True):
        cells = [getattr(result, column) for column in _SCORES_CSV_COLUMNS]
        rows.append([round(cell, 6) if isinstance(cell, float) else cell for cell in cells])
    write_csv(file, _SCORES_CSV_COLUMNS, rows)


def terminal_table(results: Sequence[Result], recipe: str) -> str:
    """Return each pair's headline results as a table in plain text."""
    rows = [["pair", "configuration", "macro-F1", "95% interval", "chance", ""]]
    for pair, pair_results in group_by_pair(results).items():
        for label, result in headline_results(pair_results, recipe):
            interval = f"{result.ci_low:.3f} to {result.ci_high:.3f}"
            note = "transductive" if "transductive" in result.statistics else ""
            rows.append([pair, label, f"{result.f1_macro:.3f}", interval, f"{result.chance:.3f}", note])
    return _align_columns(rows)


def _align_columns(rows: list[list[str]]) -> str:
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    lines = []
    for row in rows:
        padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)
