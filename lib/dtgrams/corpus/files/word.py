"""The text of a Word file, with its tracked changes accepted."""

import io
import zipfile
import zlib

import docx
from lxml import etree

from dtgrams.corpus.files.limits import MAX_DOCUMENT_BYTES, MAX_MARKUP_BYTES
from dtgrams.errors import InputError

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted text, text boxes, and formatting, which has tabs of its own.
_LEFT_OUT = {"del", "moveFrom", "drawing", "pict", "AlternateContent", "pPr", "rt"}
# The library has no error of its own: a part that is not what it expects fails wherever it is first used.
_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, etree.XMLSyntaxError)
_FAULTS_OF_PARTS = (AttributeError, KeyError, TypeError, ValueError)


def word_text(content: bytes) -> str:
    """The body's paragraphs and tables, without headers, footnotes and comments."""
    try:
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        markup = sum(part.file_size for part in parts if "/media/" not in part.filename)
        if markup > MAX_MARKUP_BYTES or sum(part.file_size for part in parts) > MAX_DOCUMENT_BYTES:
            raise InputError(f"its text unpacks to more than the limit of {MAX_MARKUP_BYTES // 2**20} MiB; split it")
        walk = etree.iterwalk(docx.Document(io.BytesIO(content)).element.body, ("start", "end"))
    except InputError:
        raise
    except (*_FAULTS, *_FAULTS_OF_PARTS) as error:
        raise InputError(f"not a whole Word file, or one with a password ({error})") from error
    # The library's own `text` leaves out tracked insertions and content controls.
    found = []
    for event, element in walk:
        name = str(element.tag).rpartition("}")[2]
        if event == "end":
            found.append("\n\n" * (name == "p"))
        elif name in _LEFT_OUT:
            walk.skip_subtree()
        else:
            found.append(element.text or "" if name == "t" else _CHARACTERS.get(name, ""))
    return "".join(found)
