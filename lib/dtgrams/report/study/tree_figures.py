"""The dendrogram and the consensus tree."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from dtgrams.report.canvas import GREY, LINE, Palette, canvas, name_rows, room_for


def dendrogram(nodes: pd.DataFrame, palette: Palette, distance: str) -> Figure:
    axes = _canvas(nodes, bottom=0.45)
    _branches(axes, nodes, dict(zip(nodes.node, nodes.height.fillna(0), strict=True)), palette)
    axes.set(xlim=(1.02 * nodes.height.max() or 1, 0), xlabel=distance)
    return axes.figure


def consensus_tree(nodes: pd.DataFrame, palette: Palette) -> Figure:
    axes, levels = _canvas(nodes, bottom=0.3), dict.fromkeys([0, *nodes.node], 0.0)
    for node in nodes[::-1].itertuples():
        levels[node.parent] = max(levels[node.parent], levels[node.node] + 1)
    rows = _branches(axes, nodes, levels, palette)
    for node in nodes[(nodes.texts > 1) & (nodes.parent > 0)].itertuples():
        place = {"xytext": (-2, 1.5), "textcoords": "offset points", "ha": "right"}
        axes.annotate(f"{100 * node.support:.0f}", (levels[node.node], rows[node.node]), size=7, color=GREY, **place)
    axes.set(xlim=(1.02 * levels[1], 0), xticks=[], xlabel="Numbers are the percentage of trees that have a branch")
    axes.spines["bottom"].set_visible(False)
    return axes.figure


def _canvas(nodes: pd.DataFrame, bottom: float) -> Axes:
    names = nodes.text.dropna()
    return canvas(len(names) * (1.4 if len(names) <= 30 else 1) * LINE, 0.15, room_for(names), bottom=bottom)


def _branches(axes: Axes, nodes: pd.DataFrame, places: dict[int, float], palette: Palette) -> dict[int, float]:
    """Draw each node at its place along the x axis, and give its row. A branch of one group has that group's colour."""
    leaves = nodes[nodes.texts == 1]
    name_rows(axes, list(leaves.text), list(map(palette.colour, leaves.group)), on_the_right=True)
    rows = {node: float(row) for row, node in enumerate(leaves.node)}
    colours = dict(zip(leaves.node, map(palette.colour, leaves.group), strict=True))
    lines, line_colours = [], []
    for parent, own in reversed(list(nodes[nodes.parent > 0].groupby("parent").node)):
        children = own.tolist()
        rows[parent] = (rows[children[0]] + rows[children[-1]]) / 2
        colours[parent] = colours[children[0]] if len({colours[child] for child in children}) == 1 else GREY
        lines += [[(places[parent], rows[child]), (places[child], rows[child])] for child in children]
        lines.append([(places[parent], rows[children[0]]), (places[parent], rows[children[-1]])])
        line_colours += [colours[each] for each in (*children, parent)]
    axes.add_collection(LineCollection(lines, colors=line_colours, capstyle="round"))
    axes.spines["left"].set_visible(False)
    return rows
