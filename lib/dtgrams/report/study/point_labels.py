"""Write the texts' names beside their points in a PCA plot, where they overlap least.

The placement is greedy: each name in turn takes the position that covers the least of the points and of the
earlier names. A name that has to move away from its point is tied to it by a thin line. All positions and sizes
are in inches.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dtgrams.report.canvas import Palette, label_margin, short_label

_MARKER_SIZE = 0.06
_LABEL_HEIGHT = 0.1
# The horizontal gap between a point and a label beside it.
_GAP = 0.06
# The heights of a label's lower edge above its point that are tried, in order of preference. The first puts the label
# level with the point.
_NEAR_OFFSETS = (-0.05, 0.04, -0.14)
# If all of those cover something, the label moves away in steps of its height, by up to this many.
_MAX_STEPS_AWAY = 20
# Matplotlib takes offsets in typographic points.
_POINTS_PER_INCH = 72
# Where the line to a label ends, as a share of its width, by the label's alignment.
_LINE_END = {"left": 0, "center": 0.5, "right": 1}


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
    # The points in the thick of the crowd choose first, since they have the fewest free places near them.
    centre = all_points[["pc1", "pc2"]].median()
    distances = np.hypot(to_label.pc1 - centre.pc1, to_label.pc2 - centre.pc2)
    for point in to_label.iloc[np.argsort(distances.to_numpy(), kind="stable")].itertuples():
        point_x, point_y = to_inches.transform((point.pc1, point.pc2))
        # `label_margin` adds a margin of 0.2, and assumes a slightly larger font.
        width = 0.85 * (label_margin([point.text]) - 0.2)
        offset_x, offset_y = _best_offset(axes, point_x, point_y, width, occupied)
        occupied.append(_Box(point_x + offset_x, point_y + offset_y, width, _LABEL_HEIGHT))
        alignment, anchor_x = _anchor(offset_x, width)
        is_near = offset_y in _NEAR_OFFSETS and abs(anchor_x) < 2 * _GAP
        line = {"arrowstyle": "-", "color": "#c3c9d4", "linewidth": 0.4, "shrinkA": 0, "shrinkB": 2}
        axes.annotate(
            short_label(point.text),
            (point.pc1, point.pc2),
            size=7,
            color=palette.colour(point.group),
            xytext=(_POINTS_PER_INCH * anchor_x, _POINTS_PER_INCH * offset_y + 1),
            textcoords="offset points",
            ha=alignment,
            arrowprops=None if is_near else line | {"relpos": (_LINE_END[alignment], 0.5)},
        )


def _best_offset(axes: Axes, point_x: float, point_y: float, width: float, occupied: list[_Box]) -> tuple[float, float]:
    """Return the offset from a point to the lower left corner of its label that covers the least of `occupied`."""
    offsets = [(offset_x, offset_y) for offset_y in _NEAR_OFFSETS for offset_x in (_GAP, -_GAP - width, -width / 2)]
    steps = _LABEL_HEIGHT * np.arange(_MAX_STEPS_AWAY + 1)
    moves = [(across, up * sign) for across in steps[::2] for up in steps for sign in (1, -1)]
    for across, up in sorted(moves, key=lambda move: np.hypot(*move)):
        offsets += [(_GAP + across, _NEAR_OFFSETS[0] + up), (-_GAP - across - width, _NEAR_OFFSETS[0] + up)]

    frame = axes.get_position().transformed(axes.figure.transFigure + axes.figure.dpi_scale_trans.inverted())
    corners = np.array(offsets) + np.array([point_x, point_y])
    is_within_frame = np.all((corners > frame.min) & (corners + np.array([width, _LABEL_HEIGHT]) < frame.max), axis=1)
    covered = _overlaps(corners, np.array([width, _LABEL_HEIGHT]), np.array(occupied))
    # The offsets are in order of preference, and the first of equally good ones wins.
    return offsets[int(np.lexsort((covered.round(6), ~is_within_frame))[0])]


def _anchor(offset_x: float, width: float) -> tuple[str, float]:
    """Return a label's horizontal alignment, and the distance from its point to the edge by which it is aligned.

    A label is aligned by the edge that faces its point, because its width is only an estimate.
    """
    if offset_x > 0:
        return "left", offset_x
    if offset_x < -width:
        return "right", offset_x + width
    return "center", 0


def _overlaps(corners: np.ndarray, size: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the area that a box of this size shares with the other boxes, at each of some lower left corners."""
    lower_left = np.maximum(corners[:, None], others[:, :2])  # (corners, boxes, 2)
    upper_right = np.minimum(corners[:, None] + size, others[:, :2] + others[:, 2:])
    return (upper_right - lower_left).clip(min=0).prod(axis=2).sum(axis=1)
