"""Trials' scores to one row for each configuration."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import IO, Any

import numpy as np

from dtgrams.evaluation.significance import author_interval, holm_correction, paired_test
from dtgrams.methods.catalog import METHODS
from dtgrams.output import write_csv

CSV_COLUMNS = (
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
)
_METHODS = {method.name: method.label for method in METHODS if method.label}
Score = Mapping[str, Any]


@dataclass(frozen=True)
class Result:
    """`train` and `test` are empty where both directions are taken together. `p` is against the paper's recipe."""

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
    p: float | None = None

    @property
    def name(self) -> str:
        params = "".join(
            f", {key}={value:g}" if isinstance(value, float) else f", {key}={value}"
            for key, value in json.loads(self.params).items()
        )
        return _METHODS.get(self.model) or f"{self.feature}, {self.model}{params}"


def summarise(scores: Iterable[Score], by_direction: bool = False) -> list[Result]:
    groups = defaultdict(list)
    for score in scores:
        direction = (score["train"], score["test"]) if by_direction else ("", "")
        groups[score["pair"], *direction, score["feature"], score["model"], score["params"]].append(score)
    return [_result(key, sorted(group, key=lambda score: score["key"])) for key, group in sorted(groups.items())]


def with_tests(results: Sequence[Result], recipe: str) -> list[Result]:
    """One pair's results, best first, each tested against the recipe on the same trials, with Holm's correction."""
    ordered = sorted(results, key=lambda result: -result.f1_macro)
    base = next((result for result in ordered if is_recipe(result, recipe)), None)
    if base is None:
        return ordered
    others = [result for result in ordered if result is not base]
    differences = (
        np.array([each.author_sums[name] - total for name, total in base.author_sums.items()]) for each in others
    )
    corrected = iter(holm_correction([paired_test(each) for each in differences]))
    return [result if result is base else replace(result, p=next(corrected)) for result in ordered]


def is_recipe(result: Result, recipe: str) -> bool:
    return (result.feature, result.model, json.loads(result.params)) == (recipe, "svm", {"C": 1})


def headline(results: Sequence[Result], recipe: str) -> list[tuple[str, Result]]:
    """For one pair: what was fixed before the run, and last the grid's maximum, which was not."""
    fixed = [(_METHODS[result.model], result) for result in results if result.model in _METHODS]
    fixed += [(f"paper's recipe ({result.feature})", result) for result in results if is_recipe(result, recipe)]
    best = max(grid_of(results), key=lambda result: result.f1_macro, default=None)
    return fixed + ([(f"grid maximum ({best.name})", best)] if best else [])


def grid_of(results: Iterable[Result]) -> list[Result]:
    """The results of the paper's models."""
    return [result for result in results if result.model in ("svm", "xgboost", "doc2vec", "cnn")]


def by_pair(results: Iterable[Result]) -> dict[str, list[Result]]:
    return grouped(results, lambda result: result.pair)


def grouped(results: Iterable[Result], key: Callable[[Result], Any]) -> dict[Any, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return dict(groups)


def write_scores(file: IO[str], scores: Iterable[Score]) -> None:
    rows = ([getattr(result, column) for column in CSV_COLUMNS] for result in summarise(scores, by_direction=True))
    write_csv(
        file, CSV_COLUMNS, ([round(cell, 6) if isinstance(cell, float) else cell for cell in row] for row in rows)
    )


def terminal_table(results: Sequence[Result], recipe: str) -> str:
    rows = [("pair", "configuration", "macro-F1", "95% interval", "chance", "")]
    for pair, own in by_pair(results).items():
        for label, each in headline(own, recipe):
            note = "transductive" if "transductive" in each.statistics else ""
            rows.append(
                (
                    pair,
                    label,
                    f"{each.f1_macro:.3f}",
                    f"{each.ci_low:.3f} to {each.ci_high:.3f}",
                    f"{each.chance:.3f}",
                    note,
                )
            )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _result(key: tuple[str, ...], scores: list[Score]) -> Result:
    by_author = defaultdict(list)
    for score in scores:
        for author, f1 in zip(score["authors"], score["author_f1"], strict=True):
            by_author[author].append(f1)
    sums = {author: sum(by_author[author]) for author in sorted(by_author)}
    low, high = author_interval(np.array(list(sums.values())), np.array([len(by_author[author]) for author in sums]))
    f1, accuracy, chance = (fmean(score[name] for score in scores) for name in ("f1_macro", "accuracy", "chance"))
    statistics = ", ".join(sorted({score["statistics"] for score in scores}))
    pair, train, test, feature, model, params = key
    return Result(
        pair, train, test, feature, model, params, f1, low, high, accuracy, len(scores), chance, statistics, sums
    )
