"""Which figures the pipeline's report has, with their axis titles."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle, islice

from dtgrams.report.canvas import svg_of
from dtgrams.report.colours import GROUPS, colour_of
from dtgrams.report.pipeline.curves import CurvePoint, curve_grids
from dtgrams.report.pipeline.grid_figures import bars_figure, lines_figure
from dtgrams.report.pipeline.paper import Grid

_PAPER = {
    "figure5": (bars_figure, "pair", "highest macro-F1"),
    "figure6a": (lines_figure, "horizontal size: siblings in a gram", "mean macro-F1"),
    "figure6b": (lines_figure, "vertical size: levels in a gram", "mean macro-F1"),
}
_CURVES = {"candidates": "number of candidates", "known": "known documents for each candidate"}


def lake_figures(paper: Mapping[str, Grid], curves: Mapping[str, Sequence[CurvePoint]]) -> dict[str, str]:
    """Each figure as SVG, by its file's name without the suffix. `curves` has each pair's points."""
    figures = {}
    for name, (draw, x_title, y_title) in _PAPER.items():
        if (grid := paper[name]).cells:
            figures[name] = svg_of(partial(draw, grid, list(map(colour_of, grid.rows)), x_title, y_title))
    for pair, points in curves.items():
        for (axis, x_title), grid in zip(_CURVES.items(), curve_grids(points), strict=True):
            colours = list(islice(cycle(GROUPS), len(grid.rows)))
            figures[curve_name(pair, axis)] = svg_of(partial(lines_figure, grid, colours, x_title, "accuracy"))
    return figures


def curve_name(pair: str, axis: str) -> str:
    """A translated pair has a `>`, which Windows allows in no file's name."""
    return f"curves-{pair.replace('>', '-to-')}-{axis}"
