"""The DT-grams paper's tables and figures, from any grid."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from dtgrams.features.names import SHAPES, Feature, feature_named
from dtgrams.report.summary import Result, grid_of, grouped


class Grid(NamedTuple):
    """`cells` has a value for those (row, column) that were run."""

    rows: list[str]
    columns: list[str]
    cells: dict[tuple[str, str], float]


def paper_tables(results: Sequence[Result]) -> dict[str, Grid]:
    grid = grid_of(results)
    dtgrams = [result for result in grid if _feature(result).kind in SHAPES]
    svm = [result for result in dtgrams if result.model == "svm"]
    return {
        "models by pair": _table(grid, max, lambda each: (each.model, each.pair)),
        "models by family": _table(grid, max, lambda each: (each.model, _feature(each).family)),
        "shapes": _table(dtgrams, max, lambda each: (_feature(each).kind, each.pair)),
        "labels": _table(dtgrams, max, lambda each: (_feature(each).label, each.pair)),
        "families": _table(grid, max, lambda each: (_feature(each).family, each.pair)),
        "horizontal": _table(
            [each for each in svm if _feature(each).horizontal],
            fmean,
            lambda each: (_feature(each).kind, str(_feature(each).horizontal)),
        ),
        "vertical": _table(
            [each for each in svm if _feature(each).vertical],
            fmean,
            lambda each: (_feature(each).kind, str(_feature(each).vertical)),
        ),
    }


def _feature(result: Result) -> Feature:
    return feature_named(result.feature)


def _table(
    results: Sequence[Result], combine: Callable[[list[float]], float], place: Callable[[Result], tuple[str, str]]
) -> Grid:
    cells = {key: combine([each.f1_macro for each in group]) for key, group in grouped(results, place).items()}
    return Grid(sorted({row for row, _ in cells}), sorted({column for _, column in cells}), cells)
