"""The figures of the pipeline's report: a `Grid` as bars or as lines."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dtgrams.report.canvas import MARKERS, WIDTH, canvas, label, legend, room_for
from dtgrams.report.pipeline.paper import Grid

_HEIGHT, _INCHES_PER_LETTER = 2.2, 0.07


def bars_figure(grid: Grid, colours: Sequence[str], x_title: str, y_title: str) -> Figure:
    """A group of bars for each column, with a bar for each row."""
    axes, width, handles = _axes(grid, x_title, y_title), 0.8 / len(grid.rows), []
    for number, (row, colour) in enumerate(zip(grid.rows, colours, strict=True)):
        places, values = _series(grid, row)
        handles.append(axes.bar(places + (number - (len(grid.rows) - 1) / 2) * width, values, width, color=colour))
    return _finished(axes, grid, handles)


def lines_figure(grid: Grid, colours: Sequence[str], x_title: str, y_title: str) -> Figure:
    """A line for each row."""
    axes, handles = _axes(grid, x_title, y_title), []
    for number, (row, colour) in enumerate(zip(grid.rows, colours, strict=True)):
        marker = MARKERS[number % len(MARKERS)]
        handles += axes.plot(*_series(grid, row), marker=marker, color=colour, markersize=3.5, clip_on=False)
    return _finished(axes, grid, handles)


def _axes(grid: Grid, x_title: str, y_title: str) -> Axes:
    right, names = room_for(grid.rows) + 0.4, list(map(label, grid.columns))
    are_crowded = len(names) * max(map(len, names)) * _INCHES_PER_LETTER > WIDTH - right - 0.6
    axes = canvas(_HEIGHT, right=right, bottom=room_for(names) + 0.3 if are_crowded else 0.45)
    axes.set_xticks(range(len(names)), names, rotation=90 if are_crowded else 0)
    axes.set(xlabel=x_title, ylabel=y_title, xlim=(-0.5, len(names) - 0.5))
    return axes


def _series(grid: Grid, row: str) -> tuple[np.ndarray, list[float]]:
    places = [place for place, column in enumerate(grid.columns) if (row, column) in grid.cells]
    return np.array(places), [grid.cells[row, grid.columns[place]] for place in places]


def _finished(axes: Axes, grid: Grid, handles: Sequence[object]) -> Figure:
    axes.set_ylim(0, min(1, max(0.1, 1.1 * max(grid.cells.values()))))
    legend(axes, handles, grid.rows)
    return axes.figure
