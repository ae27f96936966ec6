"""Draw bar charts with a row for each gram, which is one thing that is counted in texts, such as a word."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.axes import Axes


def draw_bars(axes: Axes, values: pd.Series, colours: list[str]) -> None:
    """Draw a horizontal bar from 0 to each value, in the rows 0, 1, 2 and so on."""
    axes.hlines(range(len(values)), 0, values, colors=colours, linewidth=6)
    axes.axvline(0, color="black", linewidth=0.6)
    axes.spines["left"].set_visible(False)


def gram_labels(grams: Iterable[str]) -> list[str]:
    """Return a label for each gram. A character n-gram that starts or ends with a space has its spaces shown as ␣."""
    return [gram if gram == gram.strip() else gram.replace(" ", "␣") for gram in grams]
