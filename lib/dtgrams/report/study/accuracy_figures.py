"""The figures of a cross-validation."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from dtgrams.report.canvas import LINE, MARKERS, WIDTH, canvas, label, legend, name_rows, room_for
from dtgrams.report.colours import colour_of

_MOST_NUMBERED, _MOST_NAMED = 20, 32


def scores_figure(scores: pd.DataFrame) -> Figure:
    axes, rows = canvas(2 * LINE * len(scores), room_for(scores.method)), range(len(scores))
    colours = list(map(colour_of, scores.method))
    axes.hlines(rows, scores.ci_low, scores.ci_high, colours, linewidth=1.6)
    axes.scatter(scores.f1_macro, rows, color=colours, clip_on=False, zorder=3)
    axes.scatter(scores.chance, rows, color="black", marker="|", linewidth=0.8)
    name_rows(axes, list(scores.method), colours)
    axes.set(xlim=(0, 1), xlabel="macro-F1 with its 95% interval; the black mark is chance")
    return axes.figure


def lengths_figure(lengths: pd.DataFrame) -> Figure:
    methods = list(lengths.groupby("method", sort=False))
    names = [name for name, _ in methods]
    axes, handles = canvas(2.6, right=room_for(names) + 0.4), []
    for place, ((name, own), style) in enumerate(zip(methods, _styles(names), strict=True)):
        # Side by side, so that their intervals can be told apart.
        words = own.words.to_numpy() * 1.025 ** (place - (len(methods) - 1) / 2)
        handles += axes.plot(
            words, own.accuracy.to_numpy(), style, color=colour_of(name), markersize=3.5, clip_on=False
        )
        axes.vlines(words, own.ci_low, own.ci_high, colour_of(name), linewidth=0.7, alpha=0.6)
    ticks = sorted(set(lengths.words))
    axes.set(xscale="log", ylim=(0, 1), xlabel="words in the tested text", ylabel="accuracy, with its 95% interval")
    axes.minorticks_off()
    axes.set_xticks(ticks, [f"{each:,}" for each in ticks])
    legend(axes, handles, names)
    return axes.figure


def confusion_figure(confusion: pd.DataFrame) -> Figure:
    """Of the first method. A cell's shade is its share of the row."""
    method = confusion.method[0]
    cells = confusion[confusion.method == method].pivot(index="author", columns="predicted", values="texts")
    cells = cells.reindex(columns=[*cells.index, *cells.columns.difference(cells.index)]).fillna(0)
    (rows, columns), counts = cells.shape, cells.to_numpy()
    margin = room_for(cells.columns) + 0.2 if columns <= _MOST_NAMED else 0.4
    size = min(0.45, (WIDTH - margin - 0.15) / columns)
    axes = canvas(rows * size, margin, WIDTH - margin - columns * size, 0.3, margin)
    shades = LinearSegmentedColormap.from_list("", ["white", colour_of(method)])
    shares, edges = counts / counts.sum(axis=1, keepdims=True), np.arange(columns + 1) - 0.5
    axes.pcolormesh(edges, edges[: rows + 1], shares, cmap=shades, vmin=0, vmax=1, rasterized=columns > _MOST_NAMED)
    axes.set(xticks=[], yticks=[], ylim=edges[[rows, 0]])
    axes.spines[:].set_visible(True)
    axes.set_title(f"Texts by each row's author that {label(method)} gave to each column's", loc="left")
    if columns <= _MOST_NAMED:
        name_rows(axes, list(cells.index))
        for column, name in enumerate(cells.columns):
            axes.text(
                column, -0.02, label(name), rotation=90, ha="center", va="top", transform=axes.get_xaxis_transform()
            )
    for row, column in np.argwhere(counts) if columns <= _MOST_NUMBERED else ():
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, f"{counts[row, column]:.0f}", ha="center", va="center", color=colour, size=7)
    return axes.figure


def _styles(names: Iterable[str]) -> Iterable[str]:
    """A marker for each method, and another kind of line for each further use of one colour."""
    seen = Counter[str]()
    for place, colour in enumerate(map(colour_of, names)):
        yield MARKERS[place % len(MARKERS)] + ("-", "--", ":", "-.")[seen[colour] % 4]
        seen[colour] += 1
