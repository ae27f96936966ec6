"""Rebuild the tables and figures of the DT-grams paper (Murauer and Specht 2021) from the pipeline's results.

For each pair of languages, the paper runs a grid search over methods (called `model` here), their parameters, and
features: the kinds of pattern that they count. Its tables show the highest or mean macro-F1 of a part of that grid.

Features come in families, such as character n-grams or DT-grams. A DT-gram is a pattern in a dependency tree. It has
one of four shapes, a vertical size (levels of the tree), a horizontal size (siblings), and a kind of label for its
nodes, such as part-of-speech tags.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from dtgrams.features.names import SHAPES, feature_named
from dtgrams.report.pipeline.crosstab import Crosstab
from dtgrams.report.pipeline.summary import Result, grid_results


def paper_tables(results: Sequence[Result]) -> dict[str, Crosstab]:
    """Return the scores for each table and figure, by its name in the paper. One without results has no cells."""
    grid = grid_results(results)
    on_dtgrams = [result for result in grid if feature_named(result.feature).kind in SHAPES]
    svm_on_dtgrams = [result for result in on_dtgrams if result.model == "svm"]
    with_horizontal_size = [result for result in svm_on_dtgrams if feature_named(result.feature).horizontal]
    with_vertical_size = [result for result in svm_on_dtgrams if feature_named(result.feature).vertical]
    return {
        "table3a": _cross_tabulate(grid, max, "model", "pair"),
        "table3b": _cross_tabulate(grid, max, "model", "family"),
        "table4": _cross_tabulate(on_dtgrams, max, "shape", "pair"),
        "table5": _cross_tabulate(on_dtgrams, max, "label", "pair"),
        "figure5": _cross_tabulate(grid, max, "family", "pair"),
        "figure6a": _cross_tabulate(with_horizontal_size, fmean, "shape", "horizontal"),
        "figure6b": _cross_tabulate(with_vertical_size, fmean, "shape", "vertical"),
    }


def _cross_tabulate(
    results: Sequence[Result], aggregate: Callable[[list[float]], float], row_variable: str, column_variable: str
) -> Crosstab:
    """Group the results by two of the variables that `_variables_of` gives, and aggregate each group's macro-F1."""
    scores_by_cell = defaultdict(list)
    for result in results:
        variables = _variables_of(result)
        scores_by_cell[variables[row_variable], variables[column_variable]].append(result.f1_macro)
    cells = {cell: aggregate(scores) for cell, scores in scores_by_cell.items()}
    return Crosstab(
        axes=(row_variable, column_variable),
        rows=sorted({row for row, _ in cells}),
        columns=sorted({column for _, column in cells}),
        cells=cells,
    )


def _variables_of(result: Result) -> dict[str, str]:
    """Return a result's value for each variable that a table can be grouped by."""
    feature = feature_named(result.feature)
    return {
        "pair": result.pair,
        "model": result.model,
        "family": feature.family,
        "shape": feature.kind,
        "label": feature.label,
        "horizontal": str(feature.horizontal),
        "vertical": str(feature.vertical),
    }
