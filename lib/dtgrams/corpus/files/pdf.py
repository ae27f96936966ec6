"""The text of a PDF. It has only lines on pages, so paragraphs are found from where the lines stand."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import pypdfium2

from dtgrams.corpus.files.limits import MAX_PAGES, MAX_TEXT_CHARS
from dtgrams.corpus.text.wrapping import joined_lines
from dtgrams.errors import InputError

# PDFium gives a hyphen at a line's end as a control character, with no line break after it.
_LINE = re.compile(r"[^\s\x02\ufffe][^\r\n\x02\ufffe]*[\x02\ufffe]?")
_NUMBER = re.compile(r"\d+|^[ivxl]+$")


class _Line(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float

    @property
    def letter(self) -> float:
        """A character's mean width."""
        return (self.right - self.left) / len(self.text)


def pdf_text(content: bytes) -> str:
    """Without page numbers and running heads."""
    try:
        with pypdfium2.PdfDocument(content) as document:
            pages = _without_margins(list(_pages(document)))
    except pypdfium2.PdfiumError as error:
        raise InputError(f"not a whole PDF, or one with a password ({error})") from error
    if not any(pages):
        raise InputError("the PDF has no text, only pictures at most; run OCR on it first")
    steps = [above.bottom - below.bottom for page in pages for above, below in pairwise(page)]
    step = min(Counter(round(each) for each in steps if each > 0).most_common(2), default=(0, 0))[0]
    paragraphs: list[list[str]] = []
    last = None
    for line, margin in (each for page in pages for each in _with_right_margins(page)):
        if last and _goes_on(*last, line, step):
            paragraphs[-1].append(line.text)
        else:
            paragraphs.append([line.text])
        last = line, margin
    return "\n\n".join(joined_lines(paragraphs))


def _pages(document: pypdfium2.PdfDocument) -> Iterator[list[_Line]]:
    if len(document) > MAX_PAGES:
        raise InputError(f"the PDF has more than {MAX_PAGES:,} pages, which is the limit; split it")
    chars = 0
    for page in document:
        characters = page.get_textpage()
        if (chars := chars + characters.count_chars()) > MAX_TEXT_CHARS:
            raise InputError(f"the PDF has more than {MAX_TEXT_CHARS:,} characters, which is the limit; split it")
        yield list(_lines(characters))
        page.close()


def _lines(characters: pypdfium2.PdfTextPage) -> Iterator[_Line]:
    # One by one, so that a place in the text is a place among the page's characters.
    codes = (pypdfium2.raw.FPDFText_GetUnicode(characters, at) for at in range(characters.count_chars()))
    for found in _LINE.finditer("".join(chr(min(code, 0x10FFFF)) for code in codes)):
        text = found[0].rstrip().replace("\x02", "-").replace("\ufffe", "-")
        first, last = (characters.get_charbox(found.start() + at, loose=True) for at in (0, len(text) - 1))
        whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        if whole:
            yield _Line(whole, first[0], last[2], first[1])


def _without_margins(pages: list[list[_Line]]) -> list[list[_Line]]:
    """A page's highest or lowest line goes if it is a number, or if it stands so on other pages, numbers apart."""

    def outer(page: list[_Line]) -> dict[_Line, tuple[str, int]]:
        ends = (end(page, key=lambda line: line.bottom) for end in (min, max) if page)
        return {line: (_NUMBER.sub("0", line.text), round(line.bottom)) for line in ends}

    seen = Counter(key for page in pages for key in outer(page).values())
    fewest = min(3, max(2, len(pages)))
    margins = (
        {line for line, key in outer(page).items() if seen[key] >= fewest or key[0].strip("-–[] ") == "0"}
        for page in pages
    )
    return [[line for line in page if line not in own] for page, own in zip(pages, margins, strict=True)]


def _with_right_margins(page: list[_Line]) -> Iterator[tuple[_Line, float]]:
    """Each column has its own."""
    middle = median(line.right - line.left for line in page) / 2 if page else 0
    margins: dict[int, float] = {}
    for line in page:
        if (left := round(line.left / max(middle, 1))) not in margins:
            margins[left] = max(other.right for other in page if abs(other.left - line.left) <= middle)
        yield line, margins[left]


def _goes_on(line: _Line, margin: float, following: _Line, step: float) -> bool:
    """Not after a gap, before an indent, or where the next word would have fitted with room to spare."""
    drop, shift = line.bottom - following.bottom, following.left - line.left
    if drop > 1.25 * step + 1 or (drop > 0 and shift > 1.5 * following.letter):
        return False
    next_word = (len(following.text.partition(" ")[0]) + 1) * following.letter
    ends_in_a_word = line.text[-1].isalpha() or line.text[-1] in ",-"
    return line.right + next_word > margin - (margin - line.left) * (0.3 if ends_in_a_word else 0.06)
