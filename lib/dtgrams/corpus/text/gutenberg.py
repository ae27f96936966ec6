"""Removing Project Gutenberg's header, credits and licence, which the book's author did not write."""

import re

from dtgrams.corpus.text.words import ascii_lowered_bytes

# A line such as `*** START OF THE PROJECT GUTENBERG EBOOK EMMA ***`. `format` fills in START or END.
_MARKER = r"\*{{3}} ?{} OF TH(?:E|IS)\s+(?:COPYRIGHTED\s+)?PROJECT\s+GUTENBERG[^*]{{0,400}}\*{{3}}"
# The oldest files have no START line. Their book starts after the licence, which ends with `*END*THE SMALL PRINT`.
_START_MARKER = re.compile(_MARKER.format("START") + r"|\*END\*? ?THE SMALL PRINT[^\n]{0,200}", re.IGNORECASE)
_END_MARKER = re.compile(
    _MARKER.format("END") + r"|^ {0,9}End of (?:the |this )?Project Gutenberg|START: FULL LICENSE",
    re.IGNORECASE | re.MULTILINE,
)
# The paragraph after the start marker that names the volunteers.
_CREDITS = re.compile(
    r"\s*(?:Produced by|E-?text (?:prepared|produced|scanned) by|Transcribed (?:from|by)|This e-?(?:book|text) was)"
    r".{0,600}?\n\s*\n",
    re.IGNORECASE | re.DOTALL,
)


def without_gutenberg(text: str) -> str:
    """Return the text between Project Gutenberg's start and end markers, or all of a text that has neither.

    A file may hold several books, or have only one of the two markers.
    """
    if b"gutenberg" not in ascii_lowered_bytes(text):
        return text
    _header, *sections = _START_MARKER.split(text)
    if not sections:
        return _before_end_marker(text)
    books = [_before_end_marker(_without_credits(section)) for section in sections]
    return "\n\n".join(books)


def _without_credits(book: str) -> str:
    match = _CREDITS.match(book)
    return book[match.end() :] if match else book


def _before_end_marker(book: str) -> str:
    return _END_MARKER.split(book, maxsplit=1)[0]
