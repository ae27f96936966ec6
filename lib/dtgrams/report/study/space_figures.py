"""Draw how near texts are to one another: a PCA plot, the components' loadings, and a heat map of distances.

The tables are those that `dtgrams.explore` returns. A group is the texts that share a colour, by default an author's
texts, and an unknown text has no group. A gram is one thing that is counted, such as a word. Sizes are in inches.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dtgrams.report.canvas import (
    FIGURE_WIDTH,
    GREY,
    LINE_HEIGHT,
    Palette,
    add_legend,
    label_margin,
    label_rows,
    new_axes,
    short_label,
)
from dtgrams.report.study.bars import draw_bars, gram_labels
from dtgrams.report.study.point_labels import label_points

_PCA_HEIGHT = 4.2
# More points than this get a taller plot, to make room for their labels.
_MAX_POINTS_IN_LOW_PLOT = 30
_TALL_PCA_HEIGHT = 7
_MAX_LABELLED_POINTS = 100
_MAX_GROUPS_IN_LEGEND = 24
_LOADINGS_PER_END = 10
_MAX_GRAM_LABEL_WIDTH = 2.4
# With more texts than this, the heat map's cells are stored as one image, and its columns have no names.
_MAX_TEXTS_IN_SMALL_MAP = 30
# With more texts than this, its rows have no names either.
_MAX_NAMED_ROWS = 200
_COLOUR_BAR_MARGIN = 0.9
# The colour bar has few enough steps that Matplotlib draws it as shapes, and not as an image.
_COLOUR_BAR_STEPS = 40


def pca_figure(points: pd.DataFrame, palette: Palette) -> Figure:
    """Draw each text at its scores on the first two principal components, in the colour of its group."""
    points_by_group = list(points.groupby(points.group.fillna("")))
    if len(points_by_group) <= _MAX_GROUPS_IN_LEGEND:
        legend_names = [group or "unknown" for group, _ in points_by_group]
    else:
        legend_names = []
    right_margin = label_margin(legend_names)
    if legend_names:
        right_margin += 0.4
    axes = new_axes(_PCA_HEIGHT if len(points) <= _MAX_POINTS_IN_LOW_PLOT else _TALL_PCA_HEIGHT, right=right_margin)

    handles = []
    for group, rows in points_by_group:
        marker = palette.marker(group)
        # Texts without a group are the unknown ones, and are drawn larger to stand out. Once the shapes run out, a
        # group's marker is its number, such as `$71$`, which must be larger too to be legible.
        size = 4.5 if group and len(marker) == 1 else 7
        handles += axes.plot(rows.pc1, rows.pc2, ls="", marker=marker, color=palette.colour(group), ms=size, mew=0)
    axes.axhline(0, color="#d5dae3", linewidth=0.6, zorder=0)
    axes.axvline(0, color="#d5dae3", linewidth=0.6, zorder=0)
    axes.margins(0.12)
    axes.set(xlabel=f"PC1 ({points.variance1[0]:.1%} of the variance)", ylabel=f"PC2 ({points.variance2[0]:.1%})")

    unknown_points = points[points.group.isna()]
    if len(points) <= _MAX_LABELLED_POINTS:
        label_points(axes, points, points, palette)
    elif len(unknown_points) <= _MAX_LABELLED_POINTS:
        label_points(axes, unknown_points, points, palette)
    if legend_names:
        add_legend(axes, handles, legend_names)
    return axes.figure


def loadings_figure(table: pd.DataFrame) -> Figure:
    """Draw a panel for each of the two components, with bars for its highest and lowest loadings."""
    row_count = min(len(table), 2 * _LOADINGS_PER_END)
    figure = Figure((FIGURE_WIDTH, row_count * LINE_HEIGHT + 0.6))
    height = figure.get_figheight()
    for panel, component in enumerate(("pc1", "pc2")):
        highest_first = table.sort_values(component, ascending=False, kind="stable")
        shown = pd.concat([highest_first.head(row_count // 2), highest_first.tail(row_count - row_count // 2)])
        # `add_axes` takes left, bottom, width and height as shares of the figure. Each panel has half of the width.
        label_share = min(label_margin(shown.gram), _MAX_GRAM_LABEL_WIDTH) / FIGURE_WIDTH
        axes = figure.add_axes((panel / 2 + label_share, 0.45 / height, 0.48 - label_share, 1 - 0.6 / height))
        draw_bars(axes, shown[component], [GREY] * row_count)
        label_rows(axes, gram_labels(shown.gram))
        axes.set(xlim=(-1, 1), xticks=(-1, 0, 1), xlabel=f"loading on {component.upper()}")
    return figure


def distances_figure(distances: pd.DataFrame, name_colours: list[str], distance_label: str) -> Figure:
    """Draw the square table of distances between texts as a heat map, in which darker cells are nearer texts."""
    names = list(distances.index)
    text_count = len(distances)
    is_small = text_count <= _MAX_TEXTS_IN_SMALL_MAP
    shows_row_names = text_count <= _MAX_NAMED_ROWS
    margin = label_margin(names) if shows_row_names else 0.2
    width = FIGURE_WIDTH - margin - _COLOUR_BAR_MARGIN
    # The map is square, unless its rows need more height for their names.
    height = max(width, 0.8 * LINE_HEIGHT * text_count) if shows_row_names else width
    axes = new_axes(height, left=margin, right=_COLOUR_BAR_MARGIN, bottom=margin if is_small else 0.3)

    # The diagonal is left blank, since its zeros would stretch the colour scale.
    values = np.where(np.eye(text_count, dtype=bool), np.nan, distances.to_numpy())
    edges = np.arange(text_count + 1) - 0.5
    cells = axes.pcolormesh(edges, edges, values, cmap="cividis", rasterized=not is_small)
    axes.set(xticks=[], yticks=[], ylim=edges[[-1, 0]], frame_on=False)
    if shows_row_names:
        label_rows(axes, names, name_colours)
    if is_small:
        _name_columns(axes, names, name_colours)
    else:
        axes.set_xlabel("The columns are in the order of the rows")

    # The colour bar is 0.12 inches wide and 2 inches high, at the top right.
    bar_axes = axes.inset_axes((1.03, 1 - 2 / height, 0.12 / width, 2 / height))
    # The tiny addition keeps the boundaries apart if all distances are equal.
    boundaries = np.linspace(np.nanmin(values), np.nanmax(values) + 1e-9, _COLOUR_BAR_STEPS + 1)
    axes.figure.colorbar(cells, cax=bar_axes, label=distance_label, boundaries=boundaries, ticks=MaxNLocator(5))
    return axes.figure


def _name_columns(axes: Axes, names: list[str], colours: list[str]) -> None:
    """Write a name below each column, turned on its side."""
    transform = axes.get_xaxis_transform()
    for column, name in enumerate(names):
        colour = colours[column]
        axes.text(
            column, -0.01, short_label(name), color=colour, rotation=90, ha="center", va="top", transform=transform
        )
