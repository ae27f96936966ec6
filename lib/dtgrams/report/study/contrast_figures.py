"""Zeta between two groups, and candidates along one text."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dtgrams.report.canvas import LINE, Palette, canvas, label, legend, name_rows, room_for
from dtgrams.report.study.space_figures import bars, shown_gram

_SHOWN_GRAMS, _SHOWN_CANDIDATES = 15, 5


def zeta_bars(table: pd.DataFrame, sides: tuple[str, str], palette: Palette) -> Figure:
    own = pd.concat([table[table.zeta > 0].head(_SHOWN_GRAMS), table[table.zeta < 0].tail(_SHOWN_GRAMS)])
    first, second = map(palette.colour, sides)
    second = "#999999" if first == second else second
    axes = canvas(max(1, len(own)) * LINE, room_for(own.gram), top=0.3)
    bars(axes, own.zeta, [first if each > 0 else second for each in own.zeta])
    name_rows(axes, list(map(shown_gram, own.gram)) or [""])
    axes.set(
        xlim=(-1, 1), xticks=(-1, -0.5, 0, 0.5, 1), xlabel="Zeta: the difference in the share of segments that have it"
    )
    axes.set_title(label(sides[0]), loc="right", color=first)
    axes.set_title(label(sides[1]), loc="left", color=second)
    return axes.figure


def rolling_lines(table: pd.DataFrame, text: str, palette: Palette, distance: str) -> Figure:
    """The nearest candidates' distances, with near at the top, and above them a band for the closest."""
    distances = table.pivot(index="first_word", columns="candidate", values="distance")
    middles = distances.index.to_numpy() + (table.last_word[0] - table.first_word[0]) / 2
    closest = distances.idxmin(axis=1).to_numpy()
    order = sorted(distances.columns, key=lambda name: (-np.sum(closest == name), distances[name].mean()))
    names = order[:_SHOWN_CANDIDATES]
    axes = canvas(2.6, right=room_for(names) + 0.4, top=0.3)
    styles = ("-", "--", "-.", ":")
    handles = [
        axes.plot(middles, distances[name].to_numpy(), styles[place % 4], color=palette.colour(name), lw=0.9)[0]
        for place, name in enumerate(names)
    ]
    half, band = (middles[1] - middles[0]) / 2, {"transform": axes.get_xaxis_transform(), "clip_on": False}
    starts = np.flatnonzero(np.append(True, closest[1:] != closest[:-1]))
    ends, colours = np.append(starts[1:], len(closest)) - 1, list(map(palette.colour, closest[starts]))
    axes.hlines([1.05] * len(starts), middles[starts] - half, middles[ends] + half, colours, linewidth=8, **band)
    axes.set(xlim=(0, table.last_word.max()), xlabel=f"words into {label(text)}", ylabel=distance)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.invert_yaxis()
    legend(axes, handles, names)
    return axes.figure
