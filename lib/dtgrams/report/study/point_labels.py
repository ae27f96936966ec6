"""Write the texts' names beside their points in a PCA plot, where they overlap least.

The placement is greedy: each name in turn takes the position that covers the least of the points and of the
earlier names. All positions and sizes are in inches.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dtgrams.report.canvas import FIGURE_WIDTH, Palette, label_margin, short_label

_MARKER_SIZE = 0.06
_LABEL_HEIGHT = 0.1
# The horizontal gap between a point and a label beside it.
_GAP = 0.06
# The heights of a label's lower edge above its point that are tried, in order of preference. The first puts the label
# level with the point.
_VERTICAL_OFFSETS = (-0.05, 0.04, -0.14, 0.13, -0.23)
# Matplotlib takes offsets in typographic points.
_POINTS_PER_INCH = 72


class _Box(NamedTuple):
    left: float
    bottom: float
    width: float
    height: float


def label_points(axes: Axes, to_label: pd.DataFrame, all_points: pd.DataFrame, palette: Palette) -> None:
    """Label the rows of `to_label`, which are among `all_points`. Both have the columns text, group, pc1 and pc2."""
    # Positions can be converted to inches only once the limits of the axes are settled.
    axes.autoscale_view()
    to_inches = axes.transData + axes.figure.dpi_scale_trans.inverted()
    occupied = [
        _Box(point_x - _MARKER_SIZE / 2, point_y - _MARKER_SIZE / 2, _MARKER_SIZE, _MARKER_SIZE)
        for point_x, point_y in to_inches.transform(all_points[["pc1", "pc2"]].to_numpy())
    ]
    for point in to_label.itertuples():
        point_x, point_y = to_inches.transform((point.pc1, point.pc2))
        # `label_margin` adds a margin of 0.2, and assumes a slightly larger font.
        width = 0.85 * (label_margin([point.text]) - 0.2)
        offset_x, offset_y = _best_offset(axes, point_x, point_y, width, occupied)
        occupied.append(_Box(point_x + offset_x, point_y + offset_y, width, _LABEL_HEIGHT))
        alignment, anchor_x = _anchor(offset_x, width)
        axes.annotate(
            short_label(point.text),
            (point.pc1, point.pc2),
            size=7,
            color=palette.colour(point.group),
            xytext=(_POINTS_PER_INCH * anchor_x, _POINTS_PER_INCH * offset_y + 1),
            textcoords="offset points",
            ha=alignment,
        )


def _best_offset(axes: Axes, point_x: float, point_y: float, width: float, occupied: list[_Box]) -> tuple[float, float]:
    """Return the offset from a point to the lower left corner of its label that covers the least of `occupied`."""
    to_the_right = _GAP
    to_the_left = -_GAP - width
    centred = -width / 2
    offsets = []
    for offset_y in _VERTICAL_OFFSETS:
        offsets += [(to_the_right, offset_y), (to_the_left, offset_y), (centred, offset_y)]

    frame = axes.get_position()
    min_left = frame.x0 * FIGURE_WIDTH
    max_left = frame.x1 * FIGURE_WIDTH - width
    within_frame = [(offset_x, offset_y) for offset_x, offset_y in offsets if min_left < point_x + offset_x < max_left]
    occupied_array = np.array(occupied)

    def covered_area(offset: tuple[float, float]) -> float:
        offset_x, offset_y = offset
        return _overlap(_Box(point_x + offset_x, point_y + offset_y, width, _LABEL_HEIGHT), occupied_array)

    return min(within_frame or offsets, key=covered_area)


def _anchor(offset_x: float, width: float) -> tuple[str, float]:
    """Return a label's horizontal alignment, and the distance from its point to the edge by which it is aligned.

    A label is aligned by the edge that faces its point, because its width is only an estimate.
    """
    if offset_x > 0:
        return "left", _GAP
    if offset_x < -width:
        return "right", -_GAP
    return "center", 0


def _overlap(box: _Box, others: np.ndarray) -> float:
    """Return the total area that a box shares with other boxes, which are the rows of an array."""
    other_corners = others[:, :2]  # (boxes, 2)
    other_sizes = others[:, 2:]
    lower_left = np.maximum((box.left, box.bottom), other_corners)
    upper_right = np.minimum((box.left + box.width, box.bottom + box.height), other_corners + other_sizes)
    shared_sizes = (upper_right - lower_left).clip(min=0)
    return float(shared_sizes.prod(axis=1).sum())
