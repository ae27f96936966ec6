"""Choose and draw the figures of the pipeline's report.

Three repeat figures of the DT-grams paper (Murauer and Specht 2021), in which a gram is a small pattern in a dependency
tree. The others are curves of accuracy against the number of candidate authors, or of known documents for each. Curves
are drawn for each pair, which is two languages or subreddits that the pipeline compares.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure

from dtgrams.report.canvas import render_svg
from dtgrams.report.colours import GROUP_COLOURS, colour_of
from dtgrams.report.pipeline.crosstab import Crosstab
from dtgrams.report.pipeline.crosstab_figures import draw_bars, draw_lines
from dtgrams.report.pipeline.curves import CurvePoint, accuracy_by_candidates, accuracy_by_known_documents


class _Chart(NamedTuple):
    """How a figure is drawn, and the titles of its axes."""

    draw: Callable[[Crosstab, Sequence[str], str, str], Figure]
    x_title: str
    y_title: str


_PAPER_CHARTS = {
    "figure5": _Chart(draw_bars, "pair", "highest macro-F1"),
    "figure6a": _Chart(draw_lines, "horizontal size: siblings in a gram", "mean macro-F1"),
    "figure6b": _Chart(draw_lines, "vertical size: levels in a gram", "mean macro-F1"),
}


def draw_figures(paper: Mapping[str, Crosstab], curves: Mapping[str, Sequence[CurvePoint]]) -> dict[str, str]:
    """Return each figure as SVG, by the name of its file without the suffix. A figure with no scores is left out.

    Args:
        paper: The scores for each of the paper's figures, by a name such as `figure5`.
        curves: Each pair's accuracies, by the pair's name.
    """
    figures = {}
    for name, chart in _PAPER_CHARTS.items():
        table = paper[name]
        if table.cells:
            colours = [colour_of(row) for row in table.rows]
            figures[name] = render_svg(partial(chart.draw, table, colours, chart.x_title, chart.y_title))
    for pair, points in curves.items():
        # A figure may be shown without its page, so it says for itself if it is not about style alone.
        y_title = "accuracy, with subject" if "+subject" in points[0].model else "accuracy"
        by_candidates, by_known = accuracy_by_candidates(points), accuracy_by_known_documents(points)
        figures[curve_name(pair, "candidates")] = _draw_curves(by_candidates, "number of candidates", y_title)
        figures[curve_name(pair, "known")] = _draw_curves(by_known, "known documents for each candidate", y_title)
    return figures


def curve_name(pair: str, x_axis: str) -> str:
    """Return the name of the figure with a pair's curves. `x_axis` is `candidates` or `known`."""
    # A pair's name can be like `en-de>en`, for German translated into English. Windows forbids `>` in a file's name.
    return f"curves-{pair.replace('>', '-to-')}-{x_axis}"


def _draw_curves(accuracies: Crosstab, x_title: str, y_title: str) -> str:
    colours = [GROUP_COLOURS[index % len(GROUP_COLOURS)] for index in range(len(accuracies.rows))]
    return render_svg(partial(draw_lines, accuracies, colours, x_title, y_title))
