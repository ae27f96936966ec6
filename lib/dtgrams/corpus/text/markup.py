"""Extracting the author's text from HTML and XML, including TEI, the XML format of scholarly editions."""

import html.entities
import re
from contextlib import suppress
from typing import NamedTuple

from lxml import etree

from dtgrams.errors import InputError

# Elements whose content is not the author's text.
_SKIPPED_TAGS = {
    *("script", "style", "noscript", "template", "svg", "rt", "del"),  # HTML: code, pictures, phonetics, deletions
    *("nav", "aside", "header", "footer", "form", "button"),  # HTML: what surrounds an article
    # TEI: metadata, front and back matter, notes, running heads, descriptions, and variant readings
    *("teiheader", "front", "back", "note", "fw", "figdesc", "desc", "rdg"),
}
# TEI's `choice` holds both the source's wording and the editor's. These elements are the editor's.
_EDITORIAL_TAGS = {"reg", "corr", "expan"}
_PARAGRAPH_TAGS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "dt", "dd", "ab", "head", "l", "para", "speaker"}
_BLOCK_TAGS = {
    *("div", "section", "article", "blockquote", "li", "ul", "ol", "table", "hr"),  # HTML
    *("lg", "sp", "item", "list"),  # TEI
}
_INLINE_TAGS = {
    *("a", "b", "i", "u", "em", "strong", "span", "font"),  # HTML
    *("hi", "w", "pc", "c", "s", "seg", "choice", "app", "pb"),  # TEI
}
# Line breaks, verse lines, table rows and table cells.
_SEPARATOR_AFTER_TAG = {"br": "\n", "lb": "\n", "l": "\n", "tr": "\n", "row": "\n", "td": " ", "th": " ", "cell": " "}
_PARAGRAPH_BREAK = "\n\n"
# Marks a line or page break within a word. The mark is later removed, together with the white space on either side.
_WORD_CONTINUES = "\0"

# A named entity other than the five that XML itself defines.
_HTML_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)([A-Za-z][A-Za-z0-9]{1,31};)")
_START_TAG = re.compile(r"<([A-Za-z][\w:.-]*)[\s>]")
_END_TAG = re.compile(r"</([A-Za-z][\w:.-]*)>")
_BR_TAG = re.compile(r"(?i)<br ?/?>")
_PARAGRAPH_OR_LINE_TAG = re.compile(r"(?i)<(?:p|l|br)[\s/>]")
_XML_OPENING = re.compile(r"\W*<(?:\?xml|TEI|teiCorpus|text[\s>])")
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


def has_tags(text: str) -> bool:
    """Return whether a text has a `<br>` or a matching pair of tags. A lone `<b>` or `<3` is ordinary text."""
    if "<" not in text:
        return False
    if _BR_TAG.search(text):
        return True
    return not set(_END_TAG.findall(text)).isdisjoint(_START_TAG.findall(text))


def without_tags(text: str) -> str:
    """Return the text of some markup. It is parsed as XML if it opens like XML and is well-formed, else as HTML."""
    if _XML_OPENING.match(text):
        with suppress(InputError):
            return xml_text(text)
    return _html_text(text)


def xml_text(source: str) -> str:
    """Return the text of an XML document. Entities that it defines are resolved; external ones are never fetched."""
    # Older TEI uses HTML's entities, such as `&mdash;`, and defines them in an external file. They are resolved here.
    self_contained = _HTML_ENTITY.sub(_resolve_html_entity, source)
    parser = etree.XMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, resolve_entities="internal")
    try:
        root = etree.fromstring(self_contained.lstrip("\ufeff \t\r\n").encode(errors="ignore"), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"the XML is not well-formed, or nests more than 256 levels deep ({error.msg})") from error
    return _extract_text(root, ("main", "body", "text"), source)


def _resolve_html_entity(match: re.Match[str]) -> str:
    """Return the entity's character, escaped for XML. A name that HTML lacks is left for the XML parser."""
    character = html.entities.html5.get(match[1])
    return html.escape(character) if character else match[0]


def _html_text(source: str) -> str:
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
    return _extract_text(root, ("main", "body"), source)


def _extract_text(root: etree._Element, container_tags: tuple[str, ...], source: str) -> str:
    """Return the text within the first of `container_tags` that the document has, or else all of its text.

    `source` is the markup that `root` was parsed from.
    """
    # Where tags mark the paragraphs or lines, the file's own line ends mean nothing.
    keep_line_ends = not _PARAGRAPH_OR_LINE_TAG.search(source)
    pieces = _text_pieces(root, _choose_container(root, container_tags), keep_line_ends)
    text = "".join(part.strip() for part in "".join(pieces).split(_WORD_CONTINUES))
    if keep_line_ends:
        return text
    return "\n".join(line.strip() for line in text.split("\n"))


def _choose_container(root: etree._Element, container_tags: tuple[str, ...]) -> str:
    for tag in container_tags:
        # `{*}` matches any namespace.
        if next(root.iter(f"{{*}}{tag}"), None) is not None:
            return tag
    return _tag_name(root)


def _text_pieces(root: etree._Element, container_tag: str, keep_line_ends: bool) -> list[str]:
    """Walk the tree, and return the text within `container_tag` elements, with the separators that tags imply."""
    pieces = []
    open_elements = [_IGNORED]
    walk = etree.iterwalk(root, ("start", "end"))
    for event, element in walk:
        if event == "end":
            pieces.append(open_elements.pop().separator)
            text = element.tail
        elif _is_skipped(element):
            # The walk still reports this element's end.
            walk.skip_subtree()
            open_elements.append(_IGNORED)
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
    tag = _tag_name(element)
    direct_texts = (element.text, *(child.tail for child in element))
    has_words = any(text and not text.isspace() for text in direct_texts)
    return _OpenElement(
        separator=_separator_after(element, parent.is_running_text),
        is_kept=parent.is_kept or tag == container_tag,
        is_running_text=parent.is_running_text or has_words or tag in _PARAGRAPH_TAGS,
    )


def _is_skipped(element: etree._Element) -> bool:
    tag = _tag_name(element)
    if tag == "form":
        # Some site builders wrap the whole page in a form, so one with paragraphs is kept.
        return element.find(".//p") is None
    if tag in _EDITORIAL_TAGS:
        parent = element.getparent()
        return parent is not None and _tag_name(parent) == "choice"
    return tag in _SKIPPED_TAGS


def _separator_after(element: etree._Element, in_running_text: bool) -> str:
    tag = _tag_name(element)
    # TEI's line, page and column breaks have `break="no"` when they fall within a word.
    if tag in ("lb", "pb", "cb") and element.get("break") == "no":
        return _WORD_CONTINUES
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


def _tag_name(element: etree._Element) -> str:
    """Return the element's tag in lower case, without its namespace."""
    return str(element.tag).rpartition("}")[2].lower()
