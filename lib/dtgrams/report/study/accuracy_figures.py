"""Draw the figures of a cross-validation: the scores, their curves by length and by vocabulary, and a confusion matrix.

Each function takes the table of its name that `dtgrams.crossval` returns. Sizes are in inches.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from dtgrams.report.canvas import (
    FIGURE_WIDTH,
    LINE_HEIGHT,
    MARKERS,
    add_legend,
    label_margin,
    label_rows,
    new_axes,
    short_label,
)
from dtgrams.report.colours import colour_of

# A confusion matrix with more authors than this has no room for the counts in its cells.
_MAX_AUTHORS_WITH_COUNTS = 20
# With more authors than this, it has no room for their names either.
_MAX_AUTHORS_WITH_NAMES = 32
_MAX_CELL_INCHES = 0.45
# A cell that holds more than this share of its row is too dark for black digits.
_DARK_CELL_SHARE = 0.6
# On the logarithmic axis of lengths, each method's points lie this factor to the right of the previous method's.
_METHOD_OFFSET_FACTOR = 1.025
_LINE_STYLES = ("-", "--", ":", "-.")


def scores_figure(scores: pd.DataFrame) -> Figure:
    """Draw a row for each method, with its macro-F1, the 95% interval, and the score to expect by chance."""
    axes = new_axes(2 * LINE_HEIGHT * len(scores), label_margin(scores.method))
    rows = range(len(scores))
    colours = [colour_of(method) for method in scores.method]
    axes.hlines(rows, scores.ci_low, scores.ci_high, colours, linewidth=1.6)
    axes.scatter(scores.f1_macro, rows, color=colours, clip_on=False, zorder=3)
    axes.scatter(scores.chance, rows, color="black", marker="|", linewidth=0.8)
    label_rows(axes, list(scores.method), colours)
    axes.set(xlim=(0, 1), xlabel="macro-F1 with its 95% interval; the black mark is chance")
    return axes.figure


def lengths_figure(lengths: pd.DataFrame) -> Figure:
    """Draw a line for each method that shows its accuracy against the number of words in the tested text."""
    rows_by_method = list(lengths.groupby("method", sort=False))
    methods = [method for method, _ in rows_by_method]
    line_formats = list(_line_formats(methods))
    axes = new_axes(2.6, right=label_margin(methods) + 0.4)
    lines = []
    for index, (method, rows) in enumerate(rows_by_method):
        # The methods are shifted sideways a little, so that their intervals do not cover one another.
        steps_from_middle = index - (len(methods) - 1) / 2
        words = rows.words.to_numpy() * _METHOD_OFFSET_FACTOR**steps_from_middle
        colour = colour_of(method)
        accuracy = rows.accuracy.to_numpy()
        lines += axes.plot(words, accuracy, line_formats[index], color=colour, markersize=3.5, clip_on=False)
        axes.vlines(words, rows.ci_low, rows.ci_high, colour, linewidth=0.7, alpha=0.6)
    ticks = sorted(set(lengths.words))
    axes.set(xscale="log", ylim=(0, 1), xlabel="words in the tested text", ylabel="accuracy, with its 95% interval")
    axes.minorticks_off()
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    add_legend(axes, lines, methods)
    return axes.figure


def vocabulary_figure(vocabulary: pd.DataFrame) -> Figure:
    """Draw a line for each method that shows its macro-F1 against the size of its vocabulary, in a shaded interval."""
    methods = list(vocabulary.method.unique())
    axes = new_axes(2.6, right=label_margin(methods) + 0.4)
    lines = []
    for method, line_format in zip(methods, _line_formats(methods), strict=True):
        rows = vocabulary[vocabulary.method == method]
        colour = colour_of(method)
        lines += axes.plot(rows.words, rows.f1_macro, line_format, color=colour, markersize=3.5, clip_on=False)
        axes.fill_between(rows.words, rows.ci_low, rows.ci_high, color=colour, alpha=0.12, linewidth=0)
    axes.set(ylim=(0, 1), xlabel="most frequent words, or other grams", ylabel="macro-F1, with its 95% interval")
    add_legend(axes, lines, methods)
    return axes.figure


def confusion_figure(confusion: pd.DataFrame) -> Figure:
    """Draw the confusion matrix of the table's first method. A cell's shade shows its share of the row's texts."""
    method = confusion.method[0]
    matrix = _confusion_matrix(confusion[confusion.method == method])
    row_count, column_count = matrix.shape
    counts = matrix.to_numpy()
    shares = counts / counts.sum(axis=1, keepdims=True)

    shows_names = column_count <= _MAX_AUTHORS_WITH_NAMES
    margin = label_margin(matrix.columns) + 0.2 if shows_names else 0.4
    cell_size = min(_MAX_CELL_INCHES, (FIGURE_WIDTH - margin - 0.15) / column_count)
    right_margin = FIGURE_WIDTH - margin - column_count * cell_size
    axes = new_axes(row_count * cell_size, left=margin, right=right_margin, top=0.3, bottom=margin)

    shades = LinearSegmentedColormap.from_list("", ["white", colour_of(method)])
    edges = np.arange(column_count + 1) - 0.5
    # A large matrix is stored as one image, since a shape for every cell would make the SVG file huge.
    axes.pcolormesh(edges, edges[: row_count + 1], shares, cmap=shades, vmin=0, vmax=1, rasterized=not shows_names)
    axes.set(xticks=[], yticks=[], ylim=edges[[row_count, 0]])
    axes.spines[:].set_visible(True)
    axes.set_title(f"Rows are the true authors, and columns are the answers of {short_label(method)}", loc="left")
    if shows_names:
        label_rows(axes, list(matrix.index))
        _name_columns(axes, matrix.columns)
    if column_count <= _MAX_AUTHORS_WITH_COUNTS:
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > _DARK_CELL_SHARE else "black"
            axes.text(column, row, f"{counts[row, column]:.0f}", ha="center", va="center", color=colour, size=7)
    return axes.figure


def _confusion_matrix(cells: pd.DataFrame) -> pd.DataFrame:
    """Return one method's counts of texts, with a row for each true author and a column for each predicted one."""
    matrix = cells.pivot(index="author", columns="predicted", values="texts")
    # Authors who were predicted but never tested come last, so that the correct answers lie on the diagonal.
    never_tested = matrix.columns.difference(matrix.index)
    return matrix.reindex(columns=[*matrix.index, *never_tested]).fillna(0)


def _name_columns(axes: Axes, names: Iterable[str]) -> None:
    """Write a name below each column, turned on its side."""
    for column, name in enumerate(names):
        axes.text(
            column, -0.02, short_label(name), rotation=90, ha="center", va="top", transform=axes.get_xaxis_transform()
        )


def _line_formats(methods: Iterable[str]) -> Iterator[str]:
    """Yield a Matplotlib format such as `o--` for each method. Methods that share a colour get different dashes."""
    uses_of_colour = Counter[str]()
    for index, method in enumerate(methods):
        colour = colour_of(method)
        marker = MARKERS[index % len(MARKERS)]
        line_style = _LINE_STYLES[uses_of_colour[colour] % len(_LINE_STYLES)]
        yield marker + line_style
        uses_of_colour[colour] += 1
