"""What all Matplotlib figures share: their size and style, labels and legends, and saving as SVG.

All lengths are in inches.
"""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dtgrams.corpus.text.normal_form import normalise_characters
from dtgrams.corpus.text.words import text_length
from dtgrams.report.colours import GROUP_COLOURS

# The width of the text on a printed page, so that a figure can go into a paper without scaling.
FIGURE_WIDTH = 6.5
# The height of one line of labels.
LINE_HEIGHT = 0.15
# The room that a legend needs besides its text, for the sample of each line or marker.
LEGEND_KEY_WIDTH = 0.4
GREY = "#566074"
# Matplotlib's codes for a circle, a square, a triangle and so on.
MARKERS = "os^DvPX"

_LETTER_WIDTH = 0.068
_LABEL_PADDING = 0.2
# In letters, as `text_length` counts them: a Chinese character counts as three.
_MAX_LABEL_LENGTH = 36
_STYLE = {
    "font.size": 8,
    # Labels stay text, so that they can be searched and edited, and so that a browser can show any writing system.
    "svg.fonttype": "none",
    # Without a fixed salt, the ids of the SVG's elements would be random.
    "svg.hashsalt": "dtgrams",
    # A name with two dollar signs must not be read as a formula.
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.titlesize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "savefig.dpi": 200,
}


class Palette:
    """Gives each group of texts, such as an author's, the same colour and marker in every figure.

    A text that belongs to none of the groups, such as one of unknown authorship, is drawn as a black star.
    """

    def __init__(self, groups: Iterable[str | None]) -> None:
        names = sorted({group for group in groups if group})
        self._index_of_group = {name: index for index, name in enumerate(names)}

    def colour(self, group: object) -> str:
        if group not in self._index_of_group:
            return "#000000"
        return GROUP_COLOURS[self._index_of_group[str(group)] % len(GROUP_COLOURS)]

    def marker(self, group: object) -> str:
        """Return Matplotlib's code for a group's marker. No two groups share both colour and marker."""
        if group not in self._index_of_group:
            return "*"
        index = self._index_of_group[str(group)]
        # The numbers of colours and of shapes have no common factor, so they give this many different pairs.
        if index < len(GROUP_COLOURS) * len(MARKERS):
            return MARKERS[index % len(MARKERS)]
        # Further groups are drawn as their numbers.
        return f"${index + 1}$"


def figure_style() -> AbstractContextManager[None]:
    """Return a context in which Matplotlib draws in dtgrams' style, and ignores the user's settings."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    return matplotlib.rc_context(defaults | _STYLE)


def new_axes(height: float, left: float = 0.6, right: float = 0.15, top: float = 0.15, bottom: float = 0.45) -> Axes:
    """Make a figure of the standard width, and return its axes, which have the given height and margins.

    Fixed margins are several times quicker than Matplotlib's automatic layout.
    """
    figure_height = height + top + bottom
    figure = Figure((FIGURE_WIDTH, figure_height))
    # Matplotlib takes the axes' left edge, bottom edge, width and height as fractions of the figure.
    return figure.add_axes(
        (left / FIGURE_WIDTH, bottom / figure_height, 1 - (left + right) / FIGURE_WIDTH, height / figure_height)
    )


def short_label(name: object) -> str:
    """Return a name as a label: on one line, shortened if it is long, and without the characters that XML forbids."""
    printable = re.sub("[\ufffe\uffff]", "", normalise_characters(str(name)))
    text = " ".join(printable.split())
    # The middle is cut out, because long names often differ only at the end.
    shortened = text
    kept_at_each_end = _MAX_LABEL_LENGTH // 2
    while text_length(shortened) > _MAX_LABEL_LENGTH:
        shortened = f"{text[:kept_at_each_end]}…{text[-kept_at_each_end:]}"
        kept_at_each_end -= 1
    return shortened


def label_margin(names: Iterable[object]) -> float:
    """Return an estimate of the margin that the widest of these names needs as a label."""
    widths_in_letters = []
    for name in names:
        text = short_label(name)
        capitals = sum(letter.isupper() for letter in text)
        # A capital is a fifth wider than a small letter.
        widths_in_letters.append(text_length(text) + capitals / 5)
    return _LABEL_PADDING + _LETTER_WIDTH * max(widths_in_letters, default=0)


def label_rows(axes: Axes, names: Sequence[object], colours: Sequence[str] = (), on_the_right: bool = False) -> None:
    """Write the names beside the axes, and turn the y-axis over so that rows 0, 1, 2 and so on run from the top."""
    axes.set(ylim=(len(names) - 0.5, -0.5), yticks=[])
    # The position is a fraction of the axes' width, just outside them.
    position = 1.01 if on_the_right else -0.01
    alignment = "left" if on_the_right else "right"
    colours = colours or ["black"] * len(names)
    transform = axes.get_yaxis_transform()
    for row, (name, colour) in enumerate(zip(names, colours, strict=True)):
        axes.text(position, row, short_label(name), color=colour, ha=alignment, va="center", transform=transform)


def add_legend(axes: Axes, handles: Sequence[Any], names: Sequence[object]) -> None:
    """Add a legend to the right of the axes, where it needs a margin of `label_margin(names) + LEGEND_KEY_WIDTH`."""
    # Matplotlib would drop a name that starts with an underscore, so the names are filled in afterwards.
    placeholders = ["-"] * len(names)
    box = axes.legend(handles, placeholders, loc="upper left", bbox_to_anchor=(1.01, 1), borderaxespad=0)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(short_label(name))


def render_svg(draw: Callable[[], Figure]) -> str:
    """Call `draw` in dtgrams' style, and return its figure as an `<svg>` element that can be put into a page.

    The SVG has no date or other metadata, so the same numbers always give the same text.
    """
    file = io.StringIO()
    no_metadata = {"Date": None, "Creator": None, "Format": None, "Type": None}
    with figure_style(), warnings.catch_warnings():
        # Glyphs that Matplotlib's font lacks do no harm, since the reader's browser draws the text.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw().savefig(file, format="svg", metadata=no_metadata)
    content = file.getvalue()
    return content[content.index("<svg") :]
