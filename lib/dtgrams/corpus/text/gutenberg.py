"""Project Gutenberg's header, credits and licence, which are by none of its authors."""

import re

from dtgrams.corpus.text.words import in_lower_ascii

_MARK = r"\*{{3}} ?{} OF TH(?:E|IS)\s+(?:COPYRIGHTED\s+)?PROJECT\s+GUTENBERG[^*]{{0,400}}\*{{3}}"
_START = re.compile(_MARK.format("START") + r"|\*END\*? ?THE SMALL PRINT[^\n]{0,200}", re.IGNORECASE)
_END = re.compile(
    _MARK.format("END") + r"|^ {0,9}End of (?:the |this )?Project Gutenberg|START: FULL LICENSE",
    re.IGNORECASE | re.MULTILINE,
)
_CREDITS = re.compile(
    r"\s*(?:Produced by|E-?text (?:prepared|produced|scanned) by|Transcribed (?:from|by)|This e-?(?:book|text) was)"
    r".{0,600}?\n\s*\n",
    re.IGNORECASE | re.DOTALL,
)


def without_gutenberg(text: str) -> str:
    """What stands between each start and end mark. A file may have several books, or only one of the marks."""
    if b"gutenberg" not in in_lower_ascii(text):
        return text
    first, *books = _START.split(text)
    books = [book[found.end() :] if (found := _CREDITS.match(book)) else book for book in books]
    return "\n\n".join(_END.split(book, maxsplit=1)[0] for book in books or [first])
