"""Extracting the text of a PDF.

A PDF has only lines on pages, so paragraphs, page numbers and running heads are inferred from where the lines stand.
A running head is a line, such as the book's title, that recurs at the top or bottom of the pages.
Positions are in points, measured from the page's bottom left corner.
"""

import re
from collections import Counter
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import regex

from dtgrams.corpus.files.pdf_lines import Line, read_pages
from dtgrams.corpus.text.wrapping import join_lines
from dtgrams.errors import InputError

# PDFium takes the gap between widely set Chinese or Japanese characters for a space.
_WIDE_CHARACTER = r"[\p{Han}\p{Hiragana}\p{Katakana}ー、。，！？；：「」『』（）]"
_SPACE_BETWEEN_WIDE = regex.compile(rf"(?<={_WIDE_CHARACTER}) +(?={_WIDE_CHARACTER})")
# Digits, or a line that is only a Roman numeral.
_NUMBER = re.compile(r"\d+|^[ivxl]+$")
# Every number is masked as this, so that `Page 7` and `Page 8` count as the same line.
_ANY_NUMBER = "0"

# A paragraph ends at a vertical gap of more than this many times the usual line spacing, plus a point for rounding.
_PARAGRAPH_GAP_FACTOR = 1.25
# A paragraph starts with an indent of more than this many characters.
_INDENT_CHARS = 1.5
# A paragraph also ends at a short line: one that would still leave this share of the column's width empty if the next
# line's first word were added to it. A line that stops in mid-sentence seldom ends a paragraph, so it must leave more.
_SPARE_SHARE = 0.06
_SPARE_SHARE_IN_MID_SENTENCE = 0.3
# Two lines stand side by side if their bottoms are less than this far apart. A column has at least so many such lines.
_SIDE_BY_SIDE_POINTS = 8
_MIN_COLUMN_LINES = 3


class _LinePattern(NamedTuple):
    """What stays the same in a running head from page to page: its text with the numbers masked, and its position."""

    masked_text: str
    bottom: int


def pdf_text(content: bytes) -> str:
    """Return a PDF's paragraphs with a blank line between two, and without page numbers and running heads."""
    pages = _without_headers_and_footers([_normalised(page) for page in read_pages(content)])
    if not any(pages):
        raise InputError("the PDF has no text layer, and may be a scan; run OCR on it first")
    return "\n\n".join(join_lines(_group_into_paragraphs(pages)))


def _normalised(page: list[Line]) -> list[Line]:
    """Return a page's lines without false spaces. A page that runs from right to left is mirrored."""
    page = [line._replace(text=_SPACE_BETWEEN_WIDE.sub("", line.text)) for line in page]
    if 2 * sum(line.is_right_to_left for line in page) > len(page):
        return [line._replace(left=-line.right, right=-line.left) for line in page]
    return page


def _without_headers_and_footers(pages: list[list[Line]]) -> list[list[Line]]:
    """Drop each page's highest or lowest line if it is a page number, or recurs in the same place on other pages."""
    outer_lines_by_page = [_outer_lines(page) for page in pages]
    pattern_counts: Counter[_LinePattern] = Counter()
    for outer_lines in outer_lines_by_page:
        pattern_counts.update(outer_lines.values())
    min_occurrences = 3 if len(pages) >= 3 else 2

    trimmed_pages = []
    for page, outer_lines in zip(pages, outer_lines_by_page, strict=True):
        dropped = set()
        for line, pattern in outer_lines.items():
            is_page_number = pattern.masked_text.strip("-–[] ") == _ANY_NUMBER
            if is_page_number or pattern_counts[pattern] >= min_occurrences:
                dropped.add(line)
        trimmed_pages.append([line for line in page if line not in dropped])
    return trimmed_pages


def _outer_lines(page: list[Line]) -> dict[Line, _LinePattern]:
    """Return the page's lowest and highest line, each with its pattern."""
    if not page:
        return {}
    lowest = min(page, key=lambda line: line.bottom)
    highest = max(page, key=lambda line: line.bottom)
    return {line: _LinePattern(_NUMBER.sub(_ANY_NUMBER, line.text), round(line.bottom)) for line in (lowest, highest)}


def _group_into_paragraphs(pages: list[list[Line]]) -> list[list[str]]:
    """Return the lines of each paragraph. A paragraph may run on over a page's end."""
    line_spacing = _usual_line_spacing(pages)
    paragraphs: list[list[str]] = []
    previous_line: Line | None = None
    previous_margin = 0.0
    for page in pages:
        for line, right_margin in zip(page, _right_margins(page), strict=True):
            if previous_line and _continues_paragraph(previous_line, previous_margin, line, line_spacing):
                paragraphs[-1].append(line.text)
            else:
                paragraphs.append([line.text])
            previous_line = line
            previous_margin = right_margin
    return paragraphs


def _usual_line_spacing(pages: list[list[Line]]) -> int:
    """Return the distance between two lines of one paragraph, or 0 if no page has one line below another."""
    distances = [above.bottom - below.bottom for page in pages for above, below in pairwise(page)]
    counts = Counter(round(distance) for distance in distances if distance > 0)
    # Where paragraphs are short, the gap between them may be the commonest distance. So take the smaller of the two
    # commonest distances.
    return min((distance for distance, _ in counts.most_common(2)), default=0)


def _right_margins(page: list[Line]) -> list[float]:
    """Return for each line the right margin of its column of text, which is the furthest that any line in it reaches.

    Lines are in one column if their left edges are no further apart than half the width of the page's median line. A
    line that reaches into the next column, such as a title above both, does not count for those that stop before it.
    """
    if not page:
        return []
    half_line = median(line.right - line.left for line in page) / 2
    column_starts = _later_column_starts(page)
    margin_by_column: dict[tuple[int, float], float] = {}
    margins = []
    for line in page:
        limit = min((start for start in column_starts if start >= line.right), default=float("inf"))
        # Lines that start at about the same place get the same key, so that their margin is found only once.
        column = (round(line.left / max(half_line, 1)), limit)
        if column not in margin_by_column:
            in_column = [other for other in page if abs(other.left - line.left) <= half_line and other.right <= limit]
            margin_by_column[column] = max(other.right for other in in_column)
        margins.append(margin_by_column[column])
    return margins


def _later_column_starts(page: list[Line]) -> list[float]:
    """Return the left edges of the columns after the first: where several lines start beside another line."""
    starts: Counter[int] = Counter()
    for first, second in pairwise(sorted(page, key=lambda line: line.bottom)):
        left, right = sorted((first, second), key=lambda line: line.left)
        if left.right < right.left and second.bottom - first.bottom < _SIDE_BY_SIDE_POINTS:
            starts[round(right.left)] += 1
    return [start for start, count in starts.items() if count >= _MIN_COLUMN_LINES]


def _continues_paragraph(line: Line, right_margin: float, next_line: Line, line_spacing: float) -> bool:
    """Return whether `next_line` belongs to the same paragraph as `line`, whose column ends at `right_margin`.

    A new paragraph starts after a vertical gap, at an indent, or if `line` stops so far short of the margin that the
    first word of `next_line` would have fitted on it with room to spare.
    """
    distance = line.bottom - next_line.bottom
    if distance > _PARAGRAPH_GAP_FACTOR * line_spacing + 1:
        return False
    # If the next line is higher up, it starts a new column or page, and its position says nothing about an indent.
    if distance > 0 and next_line.left - line.left > _INDENT_CHARS * next_line.mean_character_width:
        return False
    next_word = next_line.text.partition(" ")[0]
    next_word_width = (len(next_word) + 1) * next_line.mean_character_width
    stops_in_mid_sentence = line.text[-1].isalpha() or line.text[-1] in ",-"
    spare_share = _SPARE_SHARE_IN_MID_SENTENCE if stops_in_mid_sentence else _SPARE_SHARE
    # The paragraph goes on if the next word would have reached into the spare part of the column, or beyond it.
    return line.right + next_word_width > right_margin - (right_margin - line.left) * spare_share
