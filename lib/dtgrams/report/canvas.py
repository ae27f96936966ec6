"""What all figures share: their width and type, colours for groups, and saving as SVG."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dtgrams.corpus.text.normal_form import without_invisible_characters
from dtgrams.corpus.text.words import text_length
from dtgrams.report.colours import GROUPS

# In inches: a page's text block, and a line of labels.
WIDTH, LINE = 6.5, 0.15
GREY, MARKERS = "#566074", "os^DvPX"
_LETTER, _LONGEST_LABEL = 0.068, 36
_STYLE = {
    "font.size": 8,
    # Labels stay text, so that they can be searched and edited, and so that any script shows.
    "svg.fonttype": "none",
    "svg.hashsalt": "dtgrams",
    # A name with two dollar signs is no formula.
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
    """A colour and a marker for each group, the same in every figure. Unknown texts are black stars."""

    def __init__(self, groups: Iterable[str | None]) -> None:
        self._places = {group: place for place, group in enumerate(sorted(set(filter(None, groups))))}

    def colour(self, group: object) -> str:
        return GROUPS[self._places[str(group)] % len(GROUPS)] if group in self._places else "#000000"

    def marker(self, group: object) -> str:
        return MARKERS[self._places[str(group)] % len(MARKERS)] if group in self._places else "*"


def styled() -> Any:
    """A context for drawing, whatever the user's own settings of Matplotlib are."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    return matplotlib.rc_context(defaults | _STYLE)


def canvas(height: float, left: float = 0.6, right: float = 0.15, top: float = 0.15, bottom: float = 0.45) -> Axes:
    """Axes of that height, in a new figure. Margins are set by hand, which is several times quicker than a layout."""
    whole = height + top + bottom
    return Figure((WIDTH, whole)).add_axes((left / WIDTH, bottom / whole, 1 - (left + right) / WIDTH, height / whole))


def label(name: object) -> str:
    """A name on one line, of bounded width, and with nothing that XML forbids."""
    text = " ".join(re.sub("[\ufffe\uffff]", "", without_invisible_characters(str(name))).split())
    # The end of a long name often tells it from its neighbours.
    ends = (f"{text[:kept]}…{text[-kept:]}" for kept in range(_LONGEST_LABEL // 2, 0, -1))
    return next(each for each in chain([text], ends) if text_length(each) <= _LONGEST_LABEL)


def room_for(names: Iterable[object]) -> float:
    """The margin that the widest label needs. Capitals are wider by a fifth."""
    widths = (text_length(text) + sum(map(str.isupper, text)) / 5 for text in map(label, names))
    return 0.2 + _LETTER * max(widths, default=0)


def name_rows(axes: Axes, names: Sequence[object], colours: Sequence[str] = (), on_the_right: bool = False) -> None:
    """Rows lie at 0, 1, 2 and so on, from the top."""
    axes.set(ylim=(len(names) - 0.5, -0.5), yticks=[])
    x, side = (1.01, "left") if on_the_right else (-0.01, "right")
    for row, (name, colour) in enumerate(zip(names, colours or ["black"] * len(names), strict=True)):
        axes.text(x, row, label(name), color=colour, ha=side, va="center", transform=axes.get_yaxis_transform())


def legend(axes: Axes, handles: Sequence[Any], names: Sequence[object]) -> None:
    """On the right, in a margin of `room_for` the names and 0.4 more."""
    box = axes.legend(handles, ["-"] * len(names), loc="upper left", bbox_to_anchor=(1.01, 1), borderaxespad=0)
    # Matplotlib would drop a name that starts with an underscore.
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(label(name))


def svg_of(draw: Callable[[], Figure]) -> str:
    """The same numbers always give the same file."""
    file = io.StringIO()
    with styled(), warnings.catch_warnings():
        # The reader's own fonts will have these glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw().savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    content = file.getvalue()
    return content[content.index("<svg") :]
