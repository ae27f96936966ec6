"""Extracting the text of a Word (.docx) file, with its tracked changes accepted."""

import io
import zipfile
import zlib

import docx
from lxml import etree

from dtgrams.corpus.files.limits import MAX_MARKUP_BYTES, MAX_WORD_OR_PDF_BYTES, MIB
from dtgrams.errors import InputError

_CHARACTER_FOR_TAG = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted or moved text, text boxes, pronunciation guides (`rt`), and a paragraph's formatting (`pPr`), whose tab stops
# would be taken for tab characters.
_SKIPPED_TAGS = {"del", "moveFrom", "drawing", "pict", "AlternateContent", "rt", "pPr"}
_DAMAGED_FILE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, etree.XMLSyntaxError)
# python-docx has no exception of its own for a malformed part of the file, and may raise any of these.
_MALFORMED_PART_ERRORS = (AttributeError, KeyError, TypeError, ValueError)


def word_text(content: bytes) -> str:
    """Return the paragraphs and tables of a Word file's body, without headers, footnotes and comments."""
    try:
        _check_unpacked_size(content)
        body = docx.Document(io.BytesIO(content)).element.body
        walk = etree.iterwalk(body, ("start", "end"))
    except InputError:
        # An InputError is also a ValueError, which the next clause would reword.
        raise
    except (*_DAMAGED_FILE_ERRORS, *_MALFORMED_PART_ERRORS) as error:
        raise InputError(f"not a whole Word file, or one with a password ({error})") from error

    # The XML is walked here because python-docx's `text` leaves out tracked insertions and content controls.
    pieces = []
    for event, element in walk:
        # The tag without its namespace. In Word's XML, `p` is a paragraph and `t` a piece of text.
        tag = str(element.tag).rpartition("}")[2]
        if event == "end":
            if tag == "p":
                pieces.append("\n\n")
        elif tag in _SKIPPED_TAGS:
            walk.skip_subtree()
        elif tag == "t":
            pieces.append(element.text or "")
        elif tag in _CHARACTER_FOR_TAG:
            pieces.append(_CHARACTER_FOR_TAG[tag])
    return "".join(pieces)


def _check_unpacked_size(content: bytes) -> None:
    """Raise `InputError` if the file, which is a zip archive, would take too much memory once unpacked."""
    members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    total_bytes = sum(member.file_size for member in members)
    markup_bytes = sum(member.file_size for member in members if "/media/" not in member.filename)
    if markup_bytes > MAX_MARKUP_BYTES or total_bytes > MAX_WORD_OR_PDF_BYTES:
        raise InputError(f"its text unpacks to more than the limit of {MAX_MARKUP_BYTES // MIB} MiB; split it")
