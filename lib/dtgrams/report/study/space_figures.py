"""Where texts lie: principal components with their loadings, and the table of distances."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dtgrams.report.canvas import GREY, LINE, WIDTH, Palette, canvas, label, legend, name_rows, room_for

_HEIGHT, _MOST_LABELLED, _MOST_IN_LEGEND, _LOADINGS = 4.2, 30, 24, 10
# Beyond these many texts, the cells are one image, and then have no names.
_MOST_CELLS, _MOST_ROWS = 30, 200


def components(scores: pd.DataFrame, palette: Palette) -> Figure:
    groups = list(scores.groupby(scores.group.fillna("")))
    names = [group or "unknown" for group, _ in groups] if len(groups) <= _MOST_IN_LEGEND else []
    axes = canvas(_HEIGHT, right=room_for(names) + 0.4 * bool(names))
    handles = [
        axes.plot(own.pc1, own.pc2, palette.marker(group), color=palette.colour(group), ms=4.5 if group else 7, mew=0)[
            0
        ]
        for group, own in groups
    ]
    for line in (axes.axhline, axes.axvline):
        line(0, color="#d5dae3", linewidth=0.6, zorder=0)
    axes.margins(0.12)
    axes.set(xlabel=f"PC1 ({scores.variance1[0]:.1%} of the variance)", ylabel=f"PC2 ({scores.variance2[0]:.1%})")
    labelled = scores if len(scores) <= _MOST_LABELLED else scores[scores.group.isna()]
    if len(labelled) <= _MOST_LABELLED:
        _name_points(axes, labelled, scores, palette)
    if names:
        legend(axes, handles, names)
    return axes.figure


def loadings(table: pd.DataFrame) -> Figure:
    """The greatest at each end of each component."""
    count = min(len(table), 2 * _LOADINGS)
    figure = Figure((WIDTH, count * LINE + 0.6))
    for half, column in enumerate(("pc1", "pc2")):
        ordered = table.sort_values(column, ascending=False, kind="stable")
        own = pd.concat([ordered.head(count // 2), ordered.tail(count - count // 2)])
        left, height = min(room_for(own.gram), 2.4) / WIDTH, figure.get_figheight()
        axes = figure.add_axes((half / 2 + left, 0.45 / height, 0.48 - left, 1 - 0.6 / height))
        bars(axes, own[column], [GREY] * count)
        name_rows(axes, list(map(shown_gram, own.gram)))
        axes.set(xlim=(-1, 1), xticks=(-1, 0, 1), xlabel=f"loading on {column.upper()}")
    return figure


def distance_table(distances: pd.DataFrame, colours: list[str], distance: str) -> Figure:
    """`distances` is square. Dark is near."""
    names, count = list(distances.index), len(distances)
    margin, is_small = room_for(names) if count <= _MOST_ROWS else 0.2, count <= _MOST_CELLS
    side = WIDTH - margin - 0.9
    height = max(side, 0.8 * LINE * count) if count <= _MOST_ROWS else side
    axes = canvas(height, margin, 0.9, bottom=margin if is_small else 0.3)
    values = np.where(np.eye(count, dtype=bool), np.nan, distances.to_numpy())
    edges = np.arange(count + 1) - 0.5
    cells = axes.pcolormesh(edges, edges, values, cmap="cividis", rasterized=not is_small)
    axes.set(xticks=[], yticks=[], ylim=edges[[-1, 0]], frame_on=False)
    if count <= _MOST_ROWS:
        name_rows(axes, names, colours)
    for column, name in enumerate(names if is_small else ()):
        place = {"rotation": 90, "ha": "center", "va": "top", "transform": axes.get_xaxis_transform()}
        axes.text(column, -0.01, label(name), color=colours[column], **place)
    axes.set_xlabel("" if is_small else "The columns are in the order of the rows")
    scale = axes.inset_axes((1.03, 1 - 2 / height, 0.12 / side, 2 / height))
    axes.figure.colorbar(cells, cax=scale, label=distance, boundaries=_steps(values), ticks=MaxNLocator(5))
    return axes.figure


def bars(axes: Axes, values: pd.Series, colours: list[str]) -> None:
    """One for each row, from 0."""
    axes.hlines(range(len(values)), 0, values, colors=colours, linewidth=6)
    axes.axvline(0, color="black", linewidth=0.6)
    axes.spines["left"].set_visible(False)


def shown_gram(gram: str) -> str:
    """A space at either end belongs to a gram of characters."""
    return gram.replace(" ", "␣") if gram != gram.strip() else gram


def _steps(values: np.ndarray) -> np.ndarray:
    """So few that Matplotlib draws the scale as shapes."""
    return np.linspace(np.nanmin(values), np.nanmax(values) + 1e-9, 41)


def _name_points(axes: Axes, labelled: pd.DataFrame, points: pd.DataFrame, palette: Palette) -> None:
    """Each name goes to the side of its point where it covers the least. Boxes are in inches: x, y, width, height."""
    axes.autoscale_view()
    to_inches, frame = axes.transData + axes.figure.dpi_scale_trans.inverted(), axes.get_position()
    boxes = [(x - 0.03, y - 0.03, 0.06, 0.06) for x, y in to_inches.transform(points[["pc1", "pc2"]].to_numpy())]
    for point in labelled.itertuples():
        (x, y), width = to_inches.transform((point.pc1, point.pc2)), 0.85 * (room_for([point.text]) - 0.2)
        offsets = [(dx, dy) for dy in (-0.05, 0.04, -0.14, 0.13, -0.23) for dx in (0.06, -0.06 - width, -width / 2)]
        inside = [each for each in offsets if frame.x0 * WIDTH < x + each[0] < frame.x1 * WIDTH - width] or offsets
        others = np.array(boxes)
        dx, dy = min(inside, key=lambda each: _covered((x + each[0], y + each[1], width, 0.1), others))
        boxes.append((x + dx, y + dy, width, 0.1))
        # It hangs from the side that faces its point, since its width is only estimated.
        side, shift = ("left", dx) if dx > 0 else ("right", -0.06) if dx < -width else ("center", 0)
        place = {"xytext": (72 * shift, 72 * dy + 1), "textcoords": "offset points", "ha": side}
        axes.annotate(label(point.text), (point.pc1, point.pc2), size=7, color=palette.colour(point.group), **place)


def _covered(box: tuple[float, ...], others: np.ndarray) -> float:
    ends = np.minimum(np.add(box[:2], box[2:]), others[:, :2] + others[:, 2:])
    return float((ends - np.maximum(box[:2], others[:, :2])).clip(min=0).prod(axis=1).sum())
