"""Parsing XML, and above all TEI, the format of scholarly editions. Nothing outside the file is ever fetched."""

import html
import html.entities
import re

from lxml import etree

from dtgrams.corpus.text.apparatus import tag_name
from dtgrams.errors import InputError

# A named entity other than the five that XML itself defines.
_NAMED_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)([A-Za-z][\w.-]{1,63});")
_DOCTYPE_WITH_DECLARATIONS = re.compile(r"<!DOCTYPE[^\[>]*\[.*?\]\s*>", re.DOTALL)
# A reference such as `%TEI.prose;` in an older TEI file's DOCTYPE. It points to another file, so it is removed.
_PARAMETER_ENTITY = re.compile(r"%[\w.-]+;")
_HEADER = re.compile(r"<teiHeader\b.*?</teiHeader>", re.DOTALL | re.IGNORECASE)
_LIFE_DATES = re.compile(r"\s*(?:\([^()]*\d[^()]*\)|,[^,(]*\d{3}.*)\.?$")
_NO_AUTHOR = re.compile(r"\W*(?:anon\w*|unknown|unbekannt|n\. ?n)?\W*", re.IGNORECASE)


def parse_xml(source: str) -> etree._Element:
    """Return a document's root. Entities that it defines are resolved, and so are HTML's, which older TEI uses."""
    source = source.lstrip("\ufeff \t\r\n")
    if doctype := _DOCTYPE_WITH_DECLARATIONS.search(source, 0, 100_000):
        source = source.replace(doctype[0], _PARAMETER_ENTITY.sub("", doctype[0]), 1)
    source = _NAMED_ENTITY.sub(_resolve_html_entity, source)
    # The TEI header often uses entities, such as `&funder;`, that another file defines, and parsing would fail on them.
    # The header is not part of the author's text, so they are removed.
    if header := _HEADER.search(source, 0, 1_000_000):
        source = source.replace(header[0], _NAMED_ENTITY.sub("", header[0]), 1)
    parser = etree.XMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, resolve_entities="internal")
    try:
        return etree.fromstring(source.encode(errors="ignore"), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"the XML is not well-formed, or nests more than 256 levels deep ({error.msg})") from error


def header_author(root: etree._Element) -> str | None:
    """Return the author whom a TEI header names, without dates. Several authors together count as one of their own."""
    statement = next((element for element in root.iter() if tag_name(element) == "titlestmt"), None)
    if statement is None:
        return None
    names = [_name_in(element) for element in statement if tag_name(element) == "author"]
    return " & ".join(name for name in names if not _NO_AUTHOR.fullmatch(name)) or None


def _name_in(author: etree._Element) -> str:
    # Beside the name there may be identifiers, and the same name in other languages.
    name = next((child for child in author if tag_name(child) in ("persname", "name")), author)
    parts = [name.text or ""]
    for child in name:
        if tag_name(child) not in ("idno", "note", "date"):
            parts += child.itertext()
        parts.append(child.tail or "")
    return _LIFE_DATES.sub("", " ".join(" ".join(parts).split()).replace(" ,", ","))


def _resolve_html_entity(match: re.Match[str]) -> str:
    """Return the entity's character, escaped for XML. A name that HTML lacks is left for the XML parser."""
    character = html.entities.html5.get(f"{match[1]};")
    return html.escape(character) if character else match[0]
