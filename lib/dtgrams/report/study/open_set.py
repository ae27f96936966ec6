"""Present the open-set validation of `crossval --open`: as a figure, as a printed table, and in sentences.

`rates` is the table `open_set` that `dtgrams.crossval` returns. Sizes are in inches.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from dtgrams.evaluation.open_set import RATES, Draw, draws_table, rates_table
from dtgrams.methods.background.selection import Background
from dtgrams.methods.calibration.decision import DecisionRule
from dtgrams.report.canvas import FIGURE_WIDTH, LEGEND_KEY_WIDTH, MARKERS, add_legend, label_margin, short_label
from dtgrams.report.citations import join_with_and
from dtgrams.report.colours import GROUP_COLOURS

_PANEL_TITLES = ("strangers' texts:\nnamed", "candidates' texts:\nnamed rightly", "candidates' texts:\nnamed wrongly")
_PANEL_HEIGHT = 1.9
# The room below a row of panels for the axis, and above it for the titles.
_ROOM_BELOW = 0.45
_ROOM_ABOVE = 0.4
_LEFT_MARGIN = 0.65
# Each length's points lie this far to the right of the previous length's, so that no interval covers another.
_LENGTH_OFFSET = 0.08


class OpenSetReport(NamedTuple):
    """What `--open` adds to a study: tables, figures, values for the page, and a paragraph on the protocol."""

    tables: dict[str, pd.DataFrame]
    figures: dict[str, Callable[[], Figure]]
    page_values: dict[str, object]
    protocol: str


def open_set_report(
    answers: pd.DataFrame, draws: Sequence[Draw], rule: DecisionRule, background: Background
) -> OpenSetReport:
    rates = rates_table(answers)
    protocol = _describe_protocol(rates, rule, background)
    return OpenSetReport(
        tables={"open_set": rates, "open_answers": answers, "open_draws": draws_table(draws)},
        figures={"open_set": partial(open_set_figure, rates)},
        page_values={"open_protocol": protocol, "open_rates": readable_rates(rates)},
        protocol=protocol,
    )


def open_set_figure(rates: pd.DataFrame) -> Figure:
    """Draw a row of three panels for each method. Each shows a rate by the number of candidates and the length."""
    rates = rates.assign(length=_length_labels(rates, unit=" words"))
    lengths = list(rates.sort_values(["whole", "words"]).length.unique())
    rows_by_method = list(rates.groupby("method", sort=False))
    height = len(rows_by_method) * (_ROOM_ABOVE + _PANEL_HEIGHT + _ROOM_BELOW)
    figure = Figure((FIGURE_WIDTH, height))
    margins = {
        "left": _LEFT_MARGIN / FIGURE_WIDTH,
        "right": 1 - (label_margin(lengths) + LEGEND_KEY_WIDTH) / FIGURE_WIDTH,
        "bottom": _ROOM_BELOW / height,
        "top": 1 - _ROOM_ABOVE / height,
        "hspace": (_ROOM_ABOVE + _ROOM_BELOW) / _PANEL_HEIGHT,
        "wspace": 0.12,
    }
    grid = figure.subplots(len(rows_by_method), len(RATES), sharey=True, squeeze=False, gridspec_kw=margins)
    for panels, (method, rows) in zip(grid, rows_by_method, strict=True):
        for axes, rate, title in zip(panels, RATES, _PANEL_TITLES, strict=True):
            lines = _draw_rate(axes, rows, rate, lengths)
            axes.set_title(title, loc="left")
        panels[0].set_ylabel(short_label(method))
        add_legend(panels[-1], lines, lengths)
    return figure


def readable_rates(rates: pd.DataFrame) -> pd.DataFrame:
    """Return the rates as the terminal and the page show them, each with its interval, as in `4% (1-12)`."""
    columns = {
        "method": rates.method,
        "candidates": rates.candidates,
        "words": _length_labels(rates),
        "strangers' texts": rates.stranger_questions,
        "named": _with_interval(rates, "strangers_named"),
        "candidates' texts": rates.candidate_questions,
        "named rightly": _with_interval(rates, "named_rightly"),
        "named wrongly": _with_interval(rates, "named_wrongly"),
    }
    return pd.DataFrame(columns)


def _describe_protocol(rates: pd.DataFrame, rule: DecisionRule, background: Background) -> str:
    """Return a paragraph on how the rates were measured, for the page and for the note on the method."""
    counts = join_with_and(f"{count:,}" for count in sorted(set(rates.candidates)))
    draw_count = rates.groupby("candidates").draws.max().sum()
    sentences = [
        f"To measure how often a stranger is named, {draw_count:,} random draws took only some of the authors as the "
        f"candidates: {counts} at a time.",
        f"In each, attribution by {join_with_and(rates.method.unique())} learnt the candidates from one fold's known "
        "texts, and was asked about their held-out texts and about texts by the other authors, the strangers.",
    ]
    if isinstance(background, Sequence) and background:
        sentences.append(f"It was given a background of {len(background):,} texts by people outside the corpus.")
    sentences += [
        f"The prior probability that a candidate wrote a text was {rule.prior:g}, and a candidate was named from a "
        f"probability of {rule.name_from:g}.",
        "The intervals of these rates cover a bootstrap over the questioned texts' authors and one over the draws, and "
        "are widened by Wilson's bound where the authors are few.",
    ]
    return " ".join(sentences)


def _draw_rate(axes: Axes, rows: pd.DataFrame, rate: str, lengths: list[str]) -> list[Line2D]:
    """Draw one rate of one method, and return the line of each length."""
    counts = sorted(set(rows.candidates))
    lines = []
    for index, length in enumerate(lengths):
        points = rows[rows.length == length]
        positions = np.searchsorted(counts, points.candidates) + _LENGTH_OFFSET * (index - (len(lengths) - 1) / 2)
        colour = GROUP_COLOURS[index]
        lines += axes.plot(positions, points[rate], color=colour, marker=MARKERS[index], markersize=3.5, clip_on=False)
        axes.vlines(positions, points[f"{rate}_low"], points[f"{rate}_high"], colour, linewidth=0.7, alpha=0.6)
    axes.set(xlim=(-0.5, len(counts) - 0.5), ylim=(0, 1), xlabel="candidates")
    axes.set_xticks(range(len(counts)), [f"{count:,}" for count in counts])
    axes.yaxis.set_major_formatter(PercentFormatter(xmax=1))
    return lines


def _length_labels(rates: pd.DataFrame, unit: str = "") -> list[str]:
    return [f"whole ({row.words:,})" if row.whole else f"{row.words:,}{unit}" for row in rates.itertuples()]


def _with_interval(rates: pd.DataFrame, rate: str) -> list[str]:
    """Format a rate in percent with its interval, or as a dash where no such question was asked."""
    percentages = 100 * rates[[rate, f"{rate}_low", f"{rate}_high"]].to_numpy()
    return ["-" if np.isnan(share) else f"{share:.0f}% ({low:.0f}-{high:.0f})" for share, low, high in percentages]
