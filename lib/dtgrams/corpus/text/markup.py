"""The text of HTML, TEI and other XML."""

import html.entities
import re
from contextlib import suppress

from lxml import etree

from dtgrams.errors import InputError

# What stands beside the author's text: HTML's first, then TEI's.
_LEFT_OUT = {
    *(
        "script",
        "style",
        "noscript",
        "template",
        "nav",
        "aside",
        "header",
        "footer",
        "form",
        "button",
        "svg",
        "rt",
        "del",
    ),
    *("teiheader", "front", "back", "note", "fw", "figdesc", "desc", "rdg"),
}
# Of TEI's choices, these are the editor's.
_EDITED = {"reg", "corr", "expan"}
_PARAGRAPHS = {*("p", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "dt", "dd"), *("ab", "head", "l", "para", "speaker")}
_BLOCKS = {"div", "section", "article", "blockquote", "li", "ul", "ol", "table", "hr", "lg", "sp", "item", "list"}
_INLINE = {"a", "b", "i", "u", "em", "strong", "span", "font", "hi", "w", "pc", "c", "s", "seg", "choice", "app", "pb"}
_AFTER = {"br": "\n", "lb": "\n", "l": "\n", "tr": "\n", "row": "\n", "td": " ", "th": " ", "cell": " "}
_NAMED_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)([A-Za-z][A-Za-z0-9]{1,31};)")
_START_TAG, _END_TAG = re.compile(r"<([A-Za-z][\w:.-]*)[\s>]"), re.compile(r"</([A-Za-z][\w:.-]*)>")
_LINE_BREAK, _LAYOUT = re.compile(r"(?i)<br ?/?>"), re.compile(r"(?i)<(?:p|l|br)[\s/>]")
_XML = re.compile(r"\W*<(?:\?xml|TEI|teiCorpus|text[\s>])")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
# Stands for a place where a word goes on, whatever space the file has there.
_NO_BREAK = "\0"


def has_tags(text: str) -> bool:
    """Whether plain text is markup, or has some. A lone `<b>` or `<3` is the writer's."""
    if "<" not in text:
        return False
    return bool(_LINE_BREAK.search(text) or set(_END_TAG.findall(text)) & set(_START_TAG.findall(text)))


def without_tags(text: str) -> str:
    """For HTML, or text that `has_tags`. What calls itself XML is read as such if it is whole."""
    if _XML.match(text):
        with suppress(InputError):
            return xml_text(text)
    return _html_text(text)


def _html_text(source: str) -> str:
    # Tags that are never closed nest deeply, and `huge_tree` allows 2,048 levels in place of 256.
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(source.encode(errors="ignore"), parser)
    for error in parser.error_log.filter_from_fatals():
        raise InputError(f"the HTML cannot be read to its end (line {error.line}: {error.message})")
    if root is None:
        return ""
    etree.strip_elements(root, "title", with_tail=False)
    return _text(root, ("main", "body"), source)


def xml_text(source: str) -> str:
    """Entities that the file defines are read, and those in other files are never fetched."""
    # Older TEI takes HTML's names, such as `&mdash;`, from another file.
    spelt = _NAMED_ENTITY.sub(lambda found: html.escape(html.entities.html5.get(found[1], "")) or found[0], source)
    parser = etree.XMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, resolve_entities="internal")
    try:
        root = etree.fromstring(spelt.lstrip("\ufeff \t\r\n").encode(errors="ignore"), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"the XML is not well-formed, or nests more than 256 levels deep ({error.msg})") from error
    return _text(root, ("main", "body", "text"), source)


def _text(root: etree._Element, containers: tuple[str, ...], source: str) -> str:
    """Of the first of `containers` that the document has, or else of all of it."""
    container = next((name for name in containers if next(root.iter(f"{{*}}{name}"), None) is not None), _name(root))
    # Where tags give the lines, the file's own line ends mean nothing.
    keeps_lines = not _LAYOUT.search(source)
    parts: list[str] = []
    # For each open element: what goes before and after it, whether it is read, and whether it holds running text.
    stack = [("", False, False)]
    walk = etree.iterwalk(root, ("start", "end"))
    for event, element in walk:
        name, (_, is_read, is_running) = _name(element), stack[-1]
        if event == "end":
            parts.append(stack.pop()[0])
            text = element.tail
        elif _is_left_out(element):
            walk.skip_subtree()
            stack.append(("", False, False))
            continue
        else:
            parting = _parting(element, is_running)
            has_words = any(each and not each.isspace() for each in (element.text, *(child.tail for child in element)))
            stack.append((parting, is_read or name == container, is_running or has_words or name in _PARAGRAPHS))
            parts.append(parting if parting == "\n\n" else "")
            text = element.text
        if text and stack[-1][1]:
            parts.append(text if keeps_lines else _flowing(text))
    whole = "".join(map(str.strip, "".join(parts).split(_NO_BREAK)))
    return whole if keeps_lines else "\n".join(map(str.strip, whole.split("\n")))


def _is_left_out(element: etree._Element) -> bool:
    name, parent = _name(element), element.getparent()
    if name == "form":
        # Some site builders put the whole page in one.
        return element.find(".//p") is None
    return name in _LEFT_OUT or (name in _EDITED and parent is not None and _name(parent) == "choice")


def _parting(element: etree._Element, is_running: bool) -> str:
    name = _name(element)
    if name in ("lb", "pb", "cb") and element.get("break") == "no":
        return _NO_BREAK
    if name in _AFTER:
        return _AFTER[name]
    # An unknown element is a block unless it stands in running text.
    is_block = name in _PARAGRAPHS or name in _BLOCKS or not (is_running or name in _INLINE)
    return "\n\n" * is_block


def _flowing(text: str) -> str:
    """One line, except that a blank line between words still parts two paragraphs."""
    inner = "\n\n".join(" ".join(each.split()) for each in _BLANK_LINE.split(text.strip()))
    return " " * text[0].isspace() + inner + " " * text[-1].isspace()


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2].lower()
