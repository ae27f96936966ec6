"""Draw the dendrogram and the consensus tree of `dtgrams.explore`, with the root on the left and texts on the right.

Both take a table with a row for each node, depth first. `node` numbers the nodes from 1, the root, whose `parent` is 0.
`texts` counts the leaves under a node. A leaf also has the name of its `text`, and its `group`, such as its author.
"""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from dtgrams.report.canvas import GREY, LINE_HEIGHT, Palette, label_margin, label_rows, new_axes

_ROOT = 1
_NO_PARENT = 0
# A tree with up to this many leaves has more space between its rows.
_MAX_LEAVES_IN_SMALL_TREE = 30


def dendrogram_figure(nodes: pd.DataFrame, palette: Palette, distance_label: str) -> Figure:
    """Draw a hierarchical clustering. A node's `height` is the distance at which its children were merged."""
    axes = _axes_for_tree(nodes, bottom_margin=0.45)
    heights = dict(zip(nodes.node, nodes.height.fillna(0), strict=True))
    _draw_branches(axes, nodes, heights, palette)
    # If all texts are identical, every height is 0, but the axis still needs a length.
    axis_length = 1.02 * nodes.height.max() or 1
    axes.set(xlim=(axis_length, 0), xlabel=distance_label)
    return axes.figure


def consensus_figure(nodes: pd.DataFrame, palette: Palette) -> Figure:
    """Draw a consensus of many trees. Each branch is labelled with its `support`: the share of trees that have it."""
    axes = _axes_for_tree(nodes, bottom_margin=0.3)
    levels = _levels_above_leaves(nodes)
    rows = _draw_branches(axes, nodes, levels, palette)
    inner_nodes = nodes[(nodes.texts > 1) & (nodes.parent != _NO_PARENT)]
    for node in inner_nodes.itertuples():
        axes.annotate(
            f"{100 * node.support:.0f}",
            (levels[node.node], rows[node.node]),
            size=7,
            color=GREY,
            xytext=(-2, 1.5),
            textcoords="offset points",
            ha="right",
        )
    axes.set(xlim=(1.02 * levels[_ROOT], 0), xticks=[], xlabel="Numbers are the percentage of trees that have a branch")
    axes.spines["bottom"].set_visible(False)
    return axes.figure


def _levels_above_leaves(nodes: pd.DataFrame) -> dict[int, float]:
    """Return, by each node's number, how many steps lead from the node down to its deepest leaf."""
    levels = dict.fromkeys([_NO_PARENT, *nodes.node], 0.0)
    # In reverse depth-first order, children come before their parents.
    for node in nodes[::-1].itertuples():
        levels[node.parent] = max(levels[node.parent], levels[node.node] + 1)
    return levels


def _axes_for_tree(nodes: pd.DataFrame, bottom_margin: float) -> Axes:
    """Return axes in a new figure, with a row for each leaf and room for the leaves' names on the right."""
    names = nodes.text.dropna()
    line_spacing = 1.4 if len(names) <= _MAX_LEAVES_IN_SMALL_TREE else 1
    return new_axes(len(names) * line_spacing * LINE_HEIGHT, left=0.15, right=label_margin(names), bottom=bottom_margin)


def _draw_branches(
    axes: Axes, nodes: pd.DataFrame, x_positions: dict[int, float], palette: Palette
) -> dict[int, float]:
    """Draw a tree's lines and its leaves' names, and return each node's vertical position, counted in rows.

    A branch whose leaves all have one colour has that colour too. Other branches are grey.
    """
    leaves = nodes[nodes.texts == 1]
    leaf_colours = [palette.colour(group) for group in leaves.group]
    label_rows(axes, list(leaves.text), leaf_colours, on_the_right=True)
    rows = {node: float(row) for row, node in enumerate(leaves.node)}
    colours = dict(zip(leaves.node, leaf_colours, strict=True))

    lines = []
    line_colours = []
    children_by_parent = list(nodes[nodes.parent != _NO_PARENT].groupby("parent").node)
    # Children have higher numbers than their parents, so in reverse order they are placed first.
    for parent, child_column in reversed(children_by_parent):
        children = child_column.tolist()
        top_row = rows[children[0]]
        bottom_row = rows[children[-1]]
        rows[parent] = (top_row + bottom_row) / 2
        has_one_colour = len({colours[child] for child in children}) == 1
        colours[parent] = colours[children[0]] if has_one_colour else GREY
        # A horizontal line leads to each child, and a vertical line joins them.
        for child in children:
            lines.append([(x_positions[parent], rows[child]), (x_positions[child], rows[child])])
            line_colours.append(colours[child])
        lines.append([(x_positions[parent], top_row), (x_positions[parent], bottom_row)])
        line_colours.append(colours[parent])
    axes.add_collection(LineCollection(lines, colors=line_colours, capstyle="round"))
    axes.spines["left"].set_visible(False)
    return rows
