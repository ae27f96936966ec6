"""Extracting the text of a Word (.docx) file, with its tracked changes accepted and without hidden text."""

import io
import zipfile
import zlib

import docx
from docx.oxml.ns import qn
from lxml import etree

from dtgrams.corpus.files.limits import MAX_MARKUP_BYTES, MAX_WORD_OR_PDF_BYTES, MIB, check_markup
from dtgrams.errors import InputError

_CHARACTER_FOR_TAG = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted or moved text, text boxes, pronunciation guides (`rt`), and a paragraph's formatting (`pPr`), whose tab stops
# would be taken for tab characters.
_SKIPPED_TAGS = {"del", "moveFrom", "drawing", "pict", "AlternateContent", "rt", "pPr"}
_MAX_STYLE_DEPTH = 20
_DAMAGED_FILE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, etree.XMLSyntaxError)
# python-docx has no exception of its own for a malformed part of the file, and may raise any of these.
_MALFORMED_PART_ERRORS = (AttributeError, KeyError, TypeError, ValueError)


def word_text(content: bytes) -> str:
    """Return the paragraphs and tables of a Word file's body, without headers, footnotes and comments."""
    try:
        _check_unpacked_size(content)
        document = docx.Document(io.BytesIO(content))
        hidden_styles = _hidden_styles(document.styles.element)
        walk = etree.iterwalk(document.element.body, ("start", "end"))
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
        elif tag in _SKIPPED_TAGS or (tag == "r" and _is_hidden(element, hidden_styles)):
            walk.skip_subtree()
        elif tag == "t":
            pieces.append(element.text or "")
        elif tag in _CHARACTER_FOR_TAG:
            pieces.append(_CHARACTER_FOR_TAG[tag])
    return "".join(pieces)


def _is_hidden(run: etree._Element, hidden_styles: set[str]) -> bool:
    """Return whether a run of text is hidden: by its own formatting, or else by its style or its paragraph's."""
    if (is_hidden := _hides(run)) is not None:
        return is_hidden
    if not hidden_styles:
        return False
    styles = [run.find(f"{qn('w:rPr')}/{qn('w:rStyle')}")]
    styles += [paragraph.find(f"{qn('w:pPr')}/{qn('w:pStyle')}") for paragraph in run.iterancestors(qn("w:p"))]
    return any(style is not None and style.get(qn("w:val")) in hidden_styles for style in styles)


def _hides(run_or_style: etree._Element) -> bool | None:
    """Return whether the formatting of a run or a style hides text, or None if it does not say."""
    vanish = run_or_style.find(f"{qn('w:rPr')}/{qn('w:vanish')}")
    return None if vanish is None else vanish.get(qn("w:val")) not in ("0", "false", "off")


def _hidden_styles(styles: etree._Element) -> set[str]:
    """Return the ids of the styles that hide text, themselves or through a style that they are based on."""
    by_id = {style.get(qn("w:styleId")): style for style in styles.iter(qn("w:style"))}
    hidden = set()
    for style_id, style in by_id.items():
        # The limit ends a circle of styles that are based on one another.
        for _ in range(_MAX_STYLE_DEPTH):
            base = style.find(qn("w:basedOn"))
            if _hides(style) is not None or base is None or base.get(qn("w:val")) not in by_id:
                break
            style = by_id[base.get(qn("w:val"))]
        if _hides(style):
            hidden.add(style_id)
    return hidden


def _check_unpacked_size(content: bytes) -> None:
    """Raise `InputError` if the file, which is a zip archive, would take too much memory once unpacked."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    members = archive.infolist()
    total_bytes = sum(member.file_size for member in members)
    markup_bytes = sum(member.file_size for member in members if "/media/" not in member.filename)
    if markup_bytes > MAX_MARKUP_BYTES or total_bytes > MAX_WORD_OR_PDF_BYTES:
        raise InputError(f"its text unpacks to more than the limit of {MAX_MARKUP_BYTES // MIB} MiB; split it")
    parts = [archive.read(member) for member in members if member.filename.endswith(".xml")]
    check_markup(b"".join(parts).decode(errors="replace"))
