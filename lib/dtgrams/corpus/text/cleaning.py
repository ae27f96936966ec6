"""Reducing what a file holds to the prose that a person wrote. Every text is cleaned here, whatever its origin."""

import html
import html.entities
import re
from dataclasses import replace

from dtgrams.corpus.text.gutenberg import without_gutenberg
from dtgrams.corpus.text.markup import roughly_without_tags, states_markup, without_tags
from dtgrams.corpus.text.normal_form import normal_form
from dtgrams.corpus.text.quotations import without_quotations
from dtgrams.corpus.text.reddit_markdown import render_reddit_markdown
from dtgrams.corpus.text.words import ascii_lowered_bytes, unusual_characters
from dtgrams.document import Document

URL_PLACEHOLDER = "URL"
USER_PLACEHOLDER = "USER"
# A shorter loss, such as a web address in a short comment, is not worth a warning.
_MIN_CHARS_LOST = 200

# An HTML entity, perhaps escaped more than once. The semicolon is required: `html.unescape` alone would also decode
# the `&copy` in `R&D&copy`.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
_URL = re.compile(r"<?\b(?:(?:https?|ftp)://|www\.)[^\s<>]*[^\s<>.,;:!?'\")\]”’»]>?", re.IGNORECASE)
_USER_MENTION = re.compile(r"(?<![\w/])/?(?:u|/user)/[\w-]{3,}", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")


def clean_text(text: str) -> str:
    """Decode a plain text's entities, and then apply `clean_prose`.

    A text that says that it is HTML or XML is read as such. In any other, tags are text.
    """
    prose = without_tags(text) if states_markup(text) else _decode_entities(text)
    return clean_prose(prose)


def clean_comment(body: str) -> str:
    """Render a Reddit comment's Markdown, drop its quotations and code, and then apply `clean_prose`."""
    # Entities are decoded first, because until 2023 Reddit's dumps had `&gt;` for the `>` that marks a quotation.
    markdown = without_surrogates(_decode_entities(body)).replace("\0", "").replace("\r\n", "\n")
    return clean_prose(render_reddit_markdown(markdown))


def clean_prose(text: str) -> str:
    """Clean a text that has no markup, so that `<` and `&` stand for themselves.

    Project Gutenberg's header and licence and quoted messages are removed, typography and line wrapping are normalised,
    and web addresses and Reddit user names are replaced by placeholders.
    """
    text = without_quotations(without_gutenberg(text))
    # Web addresses are masked before normalising, which may split one at a dash, and again afterwards, since
    # normalising may join one that ran over two lines.
    text = mask_urls_and_users(text)
    text = normal_form(text)
    # Normalising removes invisible characters, which may have hidden the `>` that starts a quoted line.
    while (unquoted := without_quotations(text)) != text:
        text = normal_form(unquoted)
    return mask_urls_and_users(text)


def clean_document(document: Document) -> Document:
    """Clean a `Document` that a user built, as if its text had been read from a file.

    A document that is already parsed is returned unchanged, so that its text still matches its syntax trees.
    """
    if document.parse:
        return document
    return replace(document, text=clean_text(document.text))


def loses_much(source: str, cleaned: str) -> bool:
    """Return whether cleaning has left out more than half of a text. `source` must be free of tags."""
    if 2 * len(cleaned) >= len(source) or len(source) - len(cleaned) < _MIN_CHARS_LOST:
        return False
    return 2 * len("".join(cleaned.split())) < len("".join(source.split()))


def loses_much_of_plain(source: str, cleaned: str) -> bool:
    """Do what `loses_much` does for the `source` of `clean_text`, which may say that it is markup."""
    return loses_much(roughly_without_tags(source) if states_markup(source) else source, cleaned)


def without_surrogates(text: str) -> str:
    """Remove lone surrogates: halves of a UTF-16 character, which JSON can spell but UTF-8 cannot hold."""
    if text.isascii() or not _SURROGATE.search(unusual_characters(text)):
        return text
    return _SURROGATE.sub("", text)


def mask_urls_and_users(text: str) -> str:
    """Replace web addresses and Reddit's user names with placeholders."""
    # Looking for these fragments is far cheaper than running the patterns, and most texts have none.
    lowered = ascii_lowered_bytes(text)
    if b"://" in lowered or b"www." in lowered:
        text = _URL.sub(URL_PLACEHOLDER, text)
    if b"u/" in lowered or b"/user/" in lowered:
        text = _USER_MENTION.sub(USER_PLACEHOLDER, text)
    return text


def _decode_entities(text: str) -> str:
    return _ENTITY.sub(_decode_entity, text) if "&" in text else text


def _decode_entity(match: re.Match[str]) -> str:
    """Return the character that a numeric or named entity stands for. An unknown name stays as an entity."""
    name = match[1]
    entity = f"&{name};"
    if name[0] == "#":
        return html.unescape(entity)
    return html.entities.html5.get(f"{name};", entity)
