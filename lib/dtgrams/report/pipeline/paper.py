"""The DT-grams paper's tables and figures, from any grid."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from dtgrams.features.names import SHAPES, Feature, feature_named
from dtgrams.report.pipeline.summary import Result, grid_of, grouped


class Grid(NamedTuple):
    """`axes` names the rows and the columns. `cells` has a value for those (row, column) that were run."""

    axes: tuple[str, str]
    rows: list[str]
    columns: list[str]
    cells: dict[tuple[str, str], float]


def paper_tables(results: Sequence[Result]) -> dict[str, Grid]:
    """By their numbers in the paper."""
    grid = grid_of(results)
    dtgrams = [result for result in grid if _feature(result).kind in SHAPES]
    svm = [result for result in dtgrams if result.model == "svm"]
    return {
        "table3a": _table(grid, max, "model", "pair"),
        "table3b": _table(grid, max, "model", "family"),
        "table4": _table(dtgrams, max, "shape", "pair"),
        "table5": _table(dtgrams, max, "label", "pair"),
        "figure5": _table(grid, max, "family", "pair"),
        "figure6a": _table([each for each in svm if _feature(each).horizontal], fmean, "shape", "horizontal"),
        "figure6b": _table([each for each in svm if _feature(each).vertical], fmean, "shape", "vertical"),
    }


def _feature(result: Result) -> Feature:
    return feature_named(result.feature)


def _table(results: Sequence[Result], combine: Callable[[list[float]], float], rows: str, columns: str) -> Grid:
    def place(result: Result) -> tuple[str, str]:
        feature = _feature(result)
        values = vars(feature) | vars(result) | {"family": feature.family, "shape": feature.kind}
        return str(values[rows]), str(values[columns])

    cells = {key: combine([each.f1_macro for each in group]) for key, group in grouped(results, place).items()}
    return Grid((rows, columns), sorted({row for row, _ in cells}), sorted({column for _, column in cells}), cells)
