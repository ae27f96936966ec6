"""Reading the lines of a PDF's pages with PDFium, in a process of its own.

A small file can unpack to a page that fills all memory, and PDFium then aborts. So `read_pages` runs this module as a
program with a limit on its memory. Positions are in points, measured from the page's bottom left corner.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from dtgrams.corpus.files.limits import MAX_PDF_MEMORY_BYTES, MAX_PDF_PAGES, MAX_TEXT_CHARS, MIB
from dtgrams.errors import InputError

# PDFium gives a hyphen at a line's end as U+0002 or U+FFFE, with no line break after it.
_LINE = re.compile(r"[^\s\x02\ufffe][^\r\n\x02\ufffe]*[\x02\ufffe]?")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# Every so many characters are checked for whether the font says which letter they are.
_CHECKED_EVERY = 7
_MAX_UNMAPPED_SHARE = 0.3
# An old font may not say which letters it has, and yet use ASCII's codes. Its text is accepted if at least this share
# of it comes out as lower-case letters.
_MIN_LOWER_CASE_SHARE = 0.6


class Line(NamedTuple):
    """A line of text, with the positions of three of its edges."""

    text: str
    left: float
    right: float
    bottom: float

    @property
    def is_right_to_left(self) -> bool:
        return 2 * len(_RIGHT_TO_LEFT.findall(self.text)) > sum(character.isalpha() for character in self.text)

    @property
    def mean_character_width(self) -> float:
        return (self.right - self.left) / len(self.text)


def read_pages(content: bytes) -> list[list[Line]]:
    """Return the lines of each page, in the order in which the PDF has them."""
    # The child must find this package wherever the parent did, such as in an archive that Spark has added.
    program = f"import sys; sys.path[:] = {list(map(str, sys.path))!r}; import {__name__} as module; module.main()"
    finished = subprocess.run([sys.executable, "-c", program], input=content, capture_output=True)
    if finished.returncode < 0 or b"MemoryError" in finished.stderr:
        raise InputError(
            f"the PDF is damaged, or a page of it holds so much that reading it takes more than the limit of "
            f"{MAX_PDF_MEMORY_BYTES // MIB:,} MiB of memory"
        )
    if finished.returncode:
        cause = finished.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"the PDF could not be read ({cause})")
    result = json.loads(finished.stdout)
    if "error" in result:
        raise InputError(result["error"])
    return [[Line(*line) for line in page] for page in result["pages"]]


def main() -> None:
    """Read a PDF from standard input, and print its pages or an error as JSON."""
    import pypdfium2

    # Windows lacks this module, and macOS refuses the limit.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_PDF_MEMORY_BYTES, MAX_PDF_MEMORY_BYTES))
    result: dict[str, object]
    try:
        with pypdfium2.PdfDocument(sys.stdin.buffer.read()) as document:
            result = {"pages": _pages_of(document, pypdfium2.raw)}
    except pypdfium2.PdfiumError as error:
        result = {"error": f"not a whole PDF, or one with a password ({error})"}
    except InputError as error:
        result = {"error": str(error)}
    json.dump(result, sys.stdout)


def _pages_of(document: Any, pdfium: Any) -> list[list[Line]]:
    if len(document) > MAX_PDF_PAGES:
        raise InputError(f"the PDF has more than {MAX_PDF_PAGES:,} pages, which is the limit; split it")
    pages = []
    total_chars = 0
    unmapped = []
    for page in document:
        text_page = page.get_textpage()
        count = text_page.count_chars()
        total_chars += count
        if total_chars > MAX_TEXT_CHARS:
            raise InputError(f"the PDF has more than {MAX_TEXT_CHARS:,} characters, which is the limit; split it")
        # Characters are fetched one by one, so that an offset in `text` is also PDFium's index of that character.
        text = "".join(chr(min(pdfium.FPDFText_GetUnicode(text_page, index), sys.maxunicode)) for index in range(count))
        checked = range(0, count, _CHECKED_EVERY)
        unmapped += [text[index] for index in checked if pdfium.FPDFText_HasUnicodeMapError(text_page, index) == 1]
        pages.append(list(_lines_of(text_page, text)))
        page.close()
    is_mostly_unmapped = len(unmapped) * _CHECKED_EVERY > _MAX_UNMAPPED_SHARE * total_chars
    if is_mostly_unmapped and sum("a" <= code <= "z" for code in unmapped) < _MIN_LOWER_CASE_SHARE * len(unmapped):
        raise InputError("the PDF's fonts do not say which letters their glyphs are; run OCR on it first")
    return pages


def _lines_of(text_page: Any, page_text: str) -> Iterator[Line]:
    for match in _LINE.finditer(page_text):
        raw_text = match[0].rstrip().replace("\x02", "-").replace("\ufffe", "-")
        # In a line that mixes directions of writing, the first and the last character need not be the outermost.
        offsets = [0, len(raw_text) - 1]
        if _RIGHT_TO_LEFT.search(raw_text):
            offsets = [offset for offset, character in enumerate(raw_text) if character != " "]
        # A loose box has the font's full height, so its bottom does not depend on which letter starts the line.
        boxes = [text_page.get_charbox(match.start() + offset, loose=True) for offset in offsets]
        # This joins each pair of UTF-16 surrogates into its character, and drops the lone ones.
        text = raw_text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        if text:
            yield Line(text, min(box[0] for box in boxes), max(box[2] for box in boxes), boxes[0][1])
