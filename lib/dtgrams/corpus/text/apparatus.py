"""Which elements of HTML and TEI hold words that are not the author's, or that a reader never sees."""

import re

from lxml import etree

_SKIPPED_TAGS = {
    # HTML: code, pictures, phonetics and deletions
    *("script", "style", "noscript", "template", "svg", "rt", "rp", "rtc", "del"),
    # HTML: what surrounds an article
    *("nav", "aside", "header", "footer", "button"),
    # TEI: metadata, front and back matter, notes, running heads, descriptions, and variant readings
    *("teiheader", "front", "back", "note", "fw", "figdesc", "desc", "rdg", "wit", "metamark", "gap"),
    # TEI: an editor's references, the letters that an editor adds to an abbreviation, and other writers' mottoes
    *("bibl", "biblstruct", "listbibl", "ex", "epigraph"),
    # TEI: all of a play that is not spoken
    *("speaker", "stage", "castlist"),
}
# Each of these is skipped within the elements that are listed for it. TEI's `choice` holds both the source's wording
# and the editor's, and a `label` in a speech names the speaker.
_SKIPPED_WITHIN = {"reg": {"choice"}, "corr": {"choice"}, "expan": {"choice"}, "label": {"said", "sp"}}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
# The classes that MediaWiki, Project Gutenberg and common style sheets give to editors' marks and to hidden text.
_SKIPPED_CLASSES = {"mw-editsection", "reference", "references", "pagenum", "fnanchor", "sr-only", "visually-hidden"}
_MAIL_CLASSES = {"gmail_quote", "gmail_attr", "gmail_signature", "moz-cite-prefix", "moz-signature", "yahoo_quoted"}
_NOTE_MARKER = re.compile(r"\W*(?:\d{1,4}|[*†‡]+)\W*")


def is_apparatus(element: etree._Element, is_mail: bool = False) -> bool:
    """Return whether an element is left out with all that it holds. In mail, quotations and signatures are too."""
    tag = tag_name(element)
    if tag in _SKIPPED_TAGS or (is_mail and tag == "blockquote"):
        return True
    if tag == "form":
        # Some site builders wrap the whole page in a form, so one with paragraphs is kept.
        return element.find(".//p") is None
    if tag in _SKIPPED_WITHIN:
        parent = element.getparent()
        return parent is not None and tag_name(parent) in _SKIPPED_WITHIN[tag]
    if not element.attrib or tag in ("html", "body"):
        return False
    if tag in ("ref", "a") and _is_link_to_note(element):
        return True
    classes = set(element.get("class", "").split())
    if classes & _SKIPPED_CLASSES or (is_mail and classes & _MAIL_CLASSES):
        return True
    return "hidden" in element.attrib or bool(_HIDING_STYLE.search(element.get("style", "")))


def tag_name(element: etree._Element) -> str:
    """Return the element's tag in lower case, without its namespace."""
    return str(element.tag).rpartition("}")[2].lower()


def _is_link_to_note(element: etree._Element) -> bool:
    target = element.get("target") or element.get("href") or ""
    return target.startswith("#") and bool(_NOTE_MARKER.fullmatch("".join(element.itertext())))
