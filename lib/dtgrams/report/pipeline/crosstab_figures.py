"""Draw a two-way table of scores as a bar chart or a line chart. Its columns lie along the x-axis."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dtgrams.report.canvas import (
    FIGURE_WIDTH,
    LEGEND_KEY_WIDTH,
    MARKERS,
    add_legend,
    label_margin,
    new_axes,
    short_label,
)
from dtgrams.report.pipeline.crosstab import Crosstab

# These lengths are in inches.
_HEIGHT = 2.2
_LETTER_WIDTH = 0.07
_LEFT_MARGIN = 0.6
_BOTTOM_MARGIN = 0.45
_AXIS_TITLE_HEIGHT = 0.3
# The share of a column's width that its bars fill together.
_BAR_GROUP_WIDTH = 0.8


def draw_bars(table: Crosstab, colours: Sequence[str], x_title: str, y_title: str) -> Figure:
    """Draw a group of bars for each column, with a bar for each row. `colours` has a colour for each row."""
    axes = _axes_for_columns(table, x_title, y_title)
    bar_width = _BAR_GROUP_WIDTH / len(table.rows)
    middle_index = (len(table.rows) - 1) / 2
    handles = []
    for index, (row, colour) in enumerate(zip(table.rows, colours, strict=True)):
        positions, scores = _points_of_row(table, row)
        offset = (index - middle_index) * bar_width
        handles.append(axes.bar(positions + offset, scores, bar_width, color=colour))
    _add_scale_and_legend(axes, table, handles)
    return axes.figure


def draw_lines(table: Crosstab, colours: Sequence[str], x_title: str, y_title: str) -> Figure:
    """Draw a line for each row. `colours` has a colour for each row."""
    axes = _axes_for_columns(table, x_title, y_title)
    handles = []
    for index, (row, colour) in enumerate(zip(table.rows, colours, strict=True)):
        positions, scores = _points_of_row(table, row)
        marker = MARKERS[index % len(MARKERS)]
        handles += axes.plot(positions, scores, marker=marker, color=colour, markersize=3.5, clip_on=False)
    _add_scale_and_legend(axes, table, handles)
    return axes.figure


def _axes_for_columns(table: Crosstab, x_title: str, y_title: str) -> Axes:
    """Return new axes with a tick for each column. The ticks' labels are rotated if they would overlap."""
    tick_labels = [short_label(column) for column in table.columns]
    right_margin = label_margin(table.rows) + LEGEND_KEY_WIDTH
    width_needed = len(tick_labels) * max(len(text) for text in tick_labels) * _LETTER_WIDTH
    if width_needed > FIGURE_WIDTH - right_margin - _LEFT_MARGIN:
        rotation = 90
        bottom_margin = label_margin(tick_labels) + _AXIS_TITLE_HEIGHT
    else:
        rotation = 0
        bottom_margin = _BOTTOM_MARGIN
    axes = new_axes(_HEIGHT, left=_LEFT_MARGIN, right=right_margin, bottom=bottom_margin)
    axes.set_xticks(range(len(tick_labels)), tick_labels, rotation=rotation)
    axes.set(xlabel=x_title, ylabel=y_title, xlim=(-0.5, len(tick_labels) - 0.5))
    return axes


def _points_of_row(table: Crosstab, row: str) -> tuple[np.ndarray, list[float]]:
    """Return the indices of the columns in which a row has a score, and those scores."""
    indices = [index for index, column in enumerate(table.columns) if (row, column) in table.cells]
    scores = [table.cells[row, table.columns[index]] for index in indices]
    return np.array(indices), scores


def _add_scale_and_legend(axes: Axes, table: Crosstab, handles: Sequence[object]) -> None:
    # The y-axis ends a tenth above the highest score, but not below 0.1 or above 1.
    top = 1.1 * max(table.cells.values())
    axes.set_ylim(0, min(1, max(0.1, top)))
    add_legend(axes, handles, table.rows)
