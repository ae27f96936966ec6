"""Extracting the text of a PDF.

A PDF has only lines on pages, so paragraphs, page numbers and running heads are inferred from where the lines stand.
A running head is a line, such as the book's title, that recurs at the top or bottom of the pages.
Positions are in points, measured from the page's bottom left corner.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import pypdfium2

from dtgrams.corpus.files.limits import MAX_PDF_PAGES, MAX_TEXT_CHARS
from dtgrams.corpus.text.wrapping import join_lines
from dtgrams.errors import InputError

# PDFium, the PDF library, gives a hyphen at a line's end as U+0002 or U+FFFE, with no line break after it.
_LINE = re.compile(r"[^\s\x02\ufffe][^\r\n\x02\ufffe]*[\x02\ufffe]?")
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


class _Line(NamedTuple):
    """A line of text, with the positions of three of its edges."""

    text: str
    left: float
    right: float
    bottom: float

    @property
    def mean_character_width(self) -> float:
        return (self.right - self.left) / len(self.text)


class _LinePattern(NamedTuple):
    """What stays the same in a running head from page to page: its text with the numbers masked, and its position."""

    masked_text: str
    bottom: int


def pdf_text(content: bytes) -> str:
    """Return a PDF's paragraphs with a blank line between two, and without page numbers and running heads."""
    try:
        with pypdfium2.PdfDocument(content) as document:
            pages = _without_headers_and_footers(list(_read_pages(document)))
    except pypdfium2.PdfiumError as error:
        raise InputError(f"not a whole PDF, or one with a password ({error})") from error
    if not any(pages):
        raise InputError("the PDF has no text layer, and may be a scan; run OCR on it first")
    return "\n\n".join(join_lines(_group_into_paragraphs(pages)))


def _read_pages(document: pypdfium2.PdfDocument) -> Iterator[list[_Line]]:
    if len(document) > MAX_PDF_PAGES:
        raise InputError(f"the PDF has more than {MAX_PDF_PAGES:,} pages, which is the limit; split it")
    total_chars = 0
    for page in document:
        text_page = page.get_textpage()
        total_chars += text_page.count_chars()
        if total_chars > MAX_TEXT_CHARS:
            raise InputError(f"the PDF has more than {MAX_TEXT_CHARS:,} characters, which is the limit; split it")
        yield list(_read_lines(text_page))
        page.close()


def _read_lines(text_page: pypdfium2.PdfTextPage) -> Iterator[_Line]:
    # Characters are fetched one by one, so that an offset in `page_text` is also PDFium's index of that character.
    codes = (pypdfium2.raw.FPDFText_GetUnicode(text_page, index) for index in range(text_page.count_chars()))
    page_text = "".join(chr(min(code, sys.maxunicode)) for code in codes)
    for match in _LINE.finditer(page_text):
        raw_text = match[0].rstrip().replace("\x02", "-").replace("\ufffe", "-")
        # A loose box has the font's full height, so its bottom does not depend on which letter starts the line.
        left, bottom, _, _ = text_page.get_charbox(match.start(), loose=True)
        _, _, right, _ = text_page.get_charbox(match.start() + len(raw_text) - 1, loose=True)
        # This joins each pair of UTF-16 surrogates into its character, and drops the lone ones.
        text = raw_text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        if text:
            yield _Line(text, left, right, bottom)


def _without_headers_and_footers(pages: list[list[_Line]]) -> list[list[_Line]]:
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


def _outer_lines(page: list[_Line]) -> dict[_Line, _LinePattern]:
    """Return the page's lowest and highest line, each with its pattern."""
    if not page:
        return {}
    lowest = min(page, key=lambda line: line.bottom)
    highest = max(page, key=lambda line: line.bottom)
    return {line: _LinePattern(_NUMBER.sub(_ANY_NUMBER, line.text), round(line.bottom)) for line in (lowest, highest)}


def _group_into_paragraphs(pages: list[list[_Line]]) -> list[list[str]]:
    """Return the lines of each paragraph. A paragraph may run on over a page's end."""
    line_spacing = _usual_line_spacing(pages)
    paragraphs: list[list[str]] = []
    previous_line: _Line | None = None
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


def _usual_line_spacing(pages: list[list[_Line]]) -> int:
    """Return the distance between two lines of one paragraph, or 0 if no page has one line below another."""
    distances = [above.bottom - below.bottom for page in pages for above, below in pairwise(page)]
    counts = Counter(round(distance) for distance in distances if distance > 0)
    # Where paragraphs are short, the gap between them may be the commonest distance. So take the smaller of the two
    # commonest distances.
    return min((distance for distance, _ in counts.most_common(2)), default=0)


def _right_margins(page: list[_Line]) -> list[float]:
    """Return for each line the right margin of its column of text, which is the furthest that any line in it reaches.

    Lines are in one column if their left edges are no further apart than half the width of the page's median line.
    """
    if not page:
        return []
    half_line = median(line.right - line.left for line in page) / 2
    margin_by_column: dict[int, float] = {}
    margins = []
    for line in page:
        # Lines that start at about the same place get the same number, so that their margin is found only once.
        column = round(line.left / max(half_line, 1))
        if column not in margin_by_column:
            margin_by_column[column] = max(other.right for other in page if abs(other.left - line.left) <= half_line)
        margins.append(margin_by_column[column])
    return margins


def _continues_paragraph(line: _Line, right_margin: float, next_line: _Line, line_spacing: float) -> bool:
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
