"""Draw the figures of Zeta and of rolling attribution, from the tables that `dtgrams.explore` returns.

Zeta contrasts two sides, such as two authors, by the share of each side's segments of text that contain a gram. A gram
is one thing that is counted, such as a word. Rolling attribution slides a window along one text, and measures each
candidate author's distance from every window. Sizes and margins are in inches.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dtgrams.report.canvas import LINE_HEIGHT, Palette, add_legend, label_margin, label_rows, new_axes, short_label
from dtgrams.report.study.bars import draw_bars, gram_labels

_MAX_GRAMS_PER_SIDE = 15
_MAX_CANDIDATE_LINES = 5
_LINE_STYLES = ("-", "--", "-.", ":")
# The second side is grey if the palette gives both sides one colour.
_FALLBACK_COLOUR = "#999999"
# The vertical position of the coloured band that shows each window's closest candidate. The top of the axes is 1.
_BAND_POSITION = 1.05


def zeta_figure(table: pd.DataFrame, sides: tuple[str, str], palette: Palette) -> Figure:
    """Draw bars for the grams most typical of each side. `table` is sorted from the highest Zeta to the lowest."""
    typical_of_first = table[table.zeta > 0].head(_MAX_GRAMS_PER_SIDE)
    typical_of_second = table[table.zeta < 0].tail(_MAX_GRAMS_PER_SIDE)
    shown = pd.concat([typical_of_first, typical_of_second])
    first_side, second_side = sides
    first_colour = palette.colour(first_side)
    second_colour = palette.colour(second_side)
    if second_colour == first_colour:
        second_colour = _FALLBACK_COLOUR

    # If no gram tells the sides apart, the figure has one empty row.
    axes = new_axes(max(1, len(shown)) * LINE_HEIGHT, label_margin(shown.gram), top=0.3)
    draw_bars(axes, shown.zeta, [first_colour if zeta > 0 else second_colour for zeta in shown.zeta])
    label_rows(axes, gram_labels(shown.gram) or [""])
    axes.set(
        xlim=(-1, 1),
        xticks=(-1, -0.5, 0, 0.5, 1),
        xlabel="Zeta: the difference in the share of segments that contain the feature",
    )
    axes.set_title(short_label(first_side), loc="right", color=first_colour)
    axes.set_title(short_label(second_side), loc="left", color=second_colour)
    return axes.figure


def rolling_figure(table: pd.DataFrame, text_name: str, palette: Palette, distance_label: str) -> Figure:
    """Draw the best candidates' distances along a text, with the nearest at the top.

    A band above the lines has the colour of whichever candidate is closest to each window.
    """
    distances = table.pivot(index="first_word", columns="candidate", values="distance")  # (windows, candidates)
    window_middles = distances.index.to_numpy() + (table.last_word[0] - table.first_word[0]) / 2
    closest = distances.idxmin(axis=1).to_numpy()
    # The best candidates are those who are closest to the most windows. The mean distance breaks ties.
    ranked = sorted(distances.columns, key=lambda name: (-np.sum(closest == name), distances[name].mean()))
    candidates = ranked[:_MAX_CANDIDATE_LINES]

    axes = new_axes(2.6, right=label_margin(candidates) + 0.4, top=0.3)
    lines = []
    for index, name in enumerate(candidates):
        line_style = _LINE_STYLES[index % len(_LINE_STYLES)]
        lines += axes.plot(window_middles, distances[name].to_numpy(), line_style, color=palette.colour(name), lw=0.9)
    _draw_closest_band(axes, window_middles, closest, palette)
    axes.set(xlim=(0, table.last_word.max()), xlabel=f"words into {short_label(text_name)}", ylabel=distance_label)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.invert_yaxis()
    add_legend(axes, lines, candidates)
    return axes.figure


def _draw_closest_band(axes: Axes, window_middles: np.ndarray, closest: np.ndarray, palette: Palette) -> None:
    """Draw a stripe above the axes for each run of windows that have the same closest candidate."""
    half_step = (window_middles[1] - window_middles[0]) / 2
    starts_run = np.append(True, closest[1:] != closest[:-1])
    first_windows = np.flatnonzero(starts_run)
    last_windows = np.append(first_windows[1:], len(closest)) - 1
    axes.hlines(
        [_BAND_POSITION] * len(first_windows),
        window_middles[first_windows] - half_step,
        window_middles[last_windows] + half_step,
        [palette.colour(name) for name in closest[first_windows]],
        linewidth=8,
        transform=axes.get_xaxis_transform(),
        clip_on=False,
    )
