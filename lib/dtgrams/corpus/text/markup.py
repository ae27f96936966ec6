"""Extracting the author's text from HTML and XML, including TEI, the XML format of scholarly editions."""

import re
from contextlib import suppress
from typing import NamedTuple

from lxml import etree

from dtgrams.corpus.text.apparatus import is_apparatus, tag_name
from dtgrams.corpus.text.spacing import MAYBE_SPACE, WORD_GOES_ON, mark_token_spacing, resolve_marks
from dtgrams.corpus.text.xml_source import parse_xml
from dtgrams.errors import InputError

_PARAGRAPH_TAGS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "dt", "dd", "ab", "head", "l", "para"}
_BLOCK_TAGS = {
    *("div", "section", "article", "blockquote", "li", "ul", "ol", "table", "hr"),  # HTML
    *("lg", "sp", "item", "list"),  # TEI
}
_INLINE_TAGS = {
    *("a", "b", "i", "u", "em", "strong", "span", "font", "ruby", "rb"),  # HTML
    *("hi", "w", "pc", "c", "s", "seg", "choice", "app", "pb", "g"),  # TEI
}
# Line breaks, verse lines, table rows and table cells.
_SEPARATOR_AFTER_TAG = {"br": "\n", "lb": "\n", "l": "\n", "tr": "\n", "row": "\n", "td": " ", "th": " ", "cell": " "}
_PARAGRAPH_BREAK = "\n\n"
# These are left out, but stand between words and never within one.
_SKIPPED_BETWEEN_WORDS = {"stage", "speaker", "label", "bibl"}
_LARGER_THAN_LETTERS = re.compile("word|line|page|span|para|sentence|chapter")

_XML_OPENING = re.compile(r"[\s\ufeff]*<(?:\?xml\s|(?:!DOCTYPE )?(?:TEI|teiCorpus)[\s>.])")
_HTML_OPENING = re.compile(r"[\s\ufeff]*<(?:!DOCTYPE html|html)[\s>]", re.IGNORECASE)
_PARAGRAPH_OPENING = re.compile(r"\s*<(?:p|div)[\s>]")
_TAG = re.compile(r"<(?:/?[A-Za-z]|!--)[^<>]*>")
_COMMON_TAG = re.compile(r"(?i)</(?:p|div|a|li|span|b|i|em|strong)>|<br ?/?>")
# A writer may type a few tags, such as <b>this</b>. Only this many or more suggest that a plain text is really HTML.
_MIN_TAGS_TO_NOTICE = 5
_NEVER_SHOWN = re.compile(r"(?is)<(script|style|svg|teiHeader)\b.*?(?:</\1>|\Z)")
_PARAGRAPH_OR_LINE_TAG = re.compile(r"(?i)<(?:p|l|br)[\s/>]")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")


class _OpenElement(NamedTuple):
    """The state of an element whose end tag has not been reached yet.

    Attributes:
        separator: What is written after the element.
        is_kept: Whether the element's text belongs in the result.
        is_running_text: Whether the element is, or lies within, a paragraph or another element with words of its own.
    """

    separator: str
    is_kept: bool
    is_running_text: bool


_IGNORED = _OpenElement("", is_kept=False, is_running_text=False)


def states_markup(text: str) -> bool:
    """Return whether a text says itself that it is HTML or XML. A text that merely has some tags is plain text.

    It says so by opening as a whole document does, or by being HTML's paragraphs from end to end, with no stray `<`.
    """
    if "<" not in text:
        return False
    if _XML_OPENING.match(text) or _HTML_OPENING.match(text):
        return True
    is_wrapped = _PARAGRAPH_OPENING.match(text) and text.rstrip().endswith(("</p>", "</div>"))
    return bool(is_wrapped) and "<" not in _TAG.sub("", text)


def has_many_tags(text: str) -> bool:
    """Return whether a plain text has so many of HTML's tags that it was probably meant to be read as HTML."""
    return "<" in text and len(_COMMON_TAG.findall(text)) >= _MIN_TAGS_TO_NOTICE


def roughly_without_tags(source: str) -> str:
    """Return all the words in some markup that a reader might see, to tell how many of them were left out."""
    return _TAG.sub(" ", _NEVER_SHOWN.sub("", source))


def without_tags(text: str) -> str:
    """Return the text of some markup. It is parsed as XML if it opens like XML and is well-formed, else as HTML."""
    if _XML_OPENING.match(text):
        with suppress(InputError):
            return xml_text(parse_xml(text), text)
    return html_text(text)


def xml_text(root: etree._Element, source: str) -> str:
    """Return the text of an XML document, given its root and the markup that it was parsed from."""
    is_tokenised = mark_token_spacing(root)
    keep_line_ends = not is_tokenised and not _PARAGRAPH_OR_LINE_TAG.search(source)
    if tag_name(root) != "html":
        # In TEI this is a sentence, and in HTML it strikes text out.
        for sentence in root.iter("{*}s"):
            sentence.tail = MAYBE_SPACE + (sentence.tail or "")
    return _extract_text(root, ("main", "body", "text"), keep_line_ends)


def html_text(source: str, is_mail: bool = False) -> str:
    """Return the text of an HTML page. With `is_mail`, quoted messages and signatures are left out."""
    # Tags that are never closed nest deeply, and `huge_tree` allows 2,048 levels in place of 256.
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(source.encode(errors="ignore"), parser)
    fatal_errors = parser.error_log.filter_from_fatals()
    if fatal_errors:
        error = fatal_errors[0]
        raise InputError(f"the HTML cannot be read to its end (line {error.line}: {error.message})")
    if root is None:
        return ""
    etree.strip_elements(root, "title", with_tail=False)
    return _extract_text(root, ("main", "body"), not _PARAGRAPH_OR_LINE_TAG.search(source), is_mail)


def _extract_text(
    root: etree._Element, container_tags: tuple[str, ...], keep_line_ends: bool, is_mail: bool = False
) -> str:
    """Return the text within the first of `container_tags` that the document has, or else all of its text.

    Where tags mark the paragraphs or lines, the file's own line ends mean nothing, and `keep_line_ends` is false.
    """
    tags = {tag_name(element) for element in root.iter()}
    container_tag = next((tag for tag in container_tags if tag in tags), tag_name(root))
    text = resolve_marks("".join(_text_pieces(root, container_tag, keep_line_ends, is_mail)))
    if keep_line_ends:
        return text
    return "\n".join(line.strip() for line in text.split("\n"))


def _text_pieces(root: etree._Element, container_tag: str, keep_line_ends: bool, is_mail: bool) -> list[str]:
    """Walk the tree, and return the text within `container_tag` elements, with the separators that tags imply."""
    pieces = []
    open_elements = [_IGNORED]
    walk = etree.iterwalk(root, ("start", "end"))
    for event, element in walk:
        if event == "end":
            pieces.append(open_elements.pop().separator)
            text = element.tail
        elif is_apparatus(element, is_mail):
            # The walk still reports this element's end.
            walk.skip_subtree()
            open_elements.append(_IGNORED._replace(separator=_separator_for_skipped(element)))
            continue
        else:
            opened = _open_element(element, open_elements[-1], container_tag)
            open_elements.append(opened)
            if opened.separator == _PARAGRAPH_BREAK:
                # A block is set off on both sides.
                pieces.append(_PARAGRAPH_BREAK)
            text = element.text
        if text and open_elements[-1].is_kept:
            pieces.append(text if keep_line_ends else _collapse_white_space(text))
    return pieces


def _open_element(element: etree._Element, parent: _OpenElement, container_tag: str) -> _OpenElement:
    tag = tag_name(element)
    direct_texts = (element.text, *(child.tail for child in element))
    has_words = any(text and not text.isspace() for text in direct_texts)
    return _OpenElement(
        separator=_separator_after(element, parent.is_running_text),
        is_kept=parent.is_kept or tag == container_tag,
        is_running_text=parent.is_running_text or has_words or tag in _PARAGRAPH_TAGS,
    )


def _separator_for_skipped(element: etree._Element) -> str:
    tag = tag_name(element)
    if tag == "gap":
        # A few illegible letters leave the rest of their word in one piece.
        extent = f"{element.get('extent')} {element.get('unit')}"
        return MAYBE_SPACE if _LARGER_THAN_LETTERS.search(extent) else ""
    if tag in _PARAGRAPH_TAGS or tag in _BLOCK_TAGS:
        return _PARAGRAPH_BREAK
    return MAYBE_SPACE if tag in _SKIPPED_BETWEEN_WORDS else ""


def _separator_after(element: etree._Element, in_running_text: bool) -> str:
    tag = tag_name(element)
    # TEI's line, page and column breaks have `break="no"` when they fall within a word.
    if tag in ("lb", "pb", "cb") and element.get("break") == "no":
        return WORD_GOES_ON
    if tag in _SEPARATOR_AFTER_TAG:
        return _SEPARATOR_AFTER_TAG[tag]
    if tag in _PARAGRAPH_TAGS or tag in _BLOCK_TAGS:
        return _PARAGRAPH_BREAK
    # An unknown element is taken for a block, unless it stands in running text.
    return "" if tag in _INLINE_TAGS or in_running_text else _PARAGRAPH_BREAK


def _collapse_white_space(text: str) -> str:
    """Turn each run of white space into one space, except that a blank line between words stays a paragraph break."""
    paragraphs = [" ".join(paragraph.split()) for paragraph in _BLANK_LINE.split(text.strip())]
    leading_space = " " if text[0].isspace() else ""
    trailing_space = " " if text[-1].isspace() else ""
    return leading_space + _PARAGRAPH_BREAK.join(paragraphs) + trailing_space
