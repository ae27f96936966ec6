"""From what a file holds to the prose that a person wrote. Every text is cleaned here, wherever it comes from."""

import html
import html.entities
import re
from dataclasses import replace
from typing import Any

from dtgrams.corpus.text.gutenberg import without_gutenberg
from dtgrams.corpus.text.markup import has_tags, without_tags
from dtgrams.corpus.text.normal_form import normal_form
from dtgrams.corpus.text.reddit_markdown import rendered
from dtgrams.corpus.text.words import in_lower_ascii, non_ascii_characters
from dtgrams.document import Document
from dtgrams.errors import InputError

URL_TAG = "URL"
USER_TAG = "USER"

# `html.unescape` alone also decodes `&copy` in `R&D&copy`.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
_URL = re.compile(r"<?\b(?:(?:https?|ftp)://|www\.)[^\s<>]*[^\s<>.,;:!?'\")\]”’»]>?", re.IGNORECASE)
_MENTION = re.compile(r"(?<![\w/])/?(?:u|/user)/[\w-]{3,}", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")


def clean_text(text: str) -> str:
    """Text in its normal form, without tags, Project Gutenberg's additions, addresses and user names."""
    return clean_prose(without_tags(text) if has_tags(text) else _decoded(text))


def clean_comment(body: str) -> str:
    """The same for a Reddit comment, which also loses its quotes, code and Markdown."""
    # Entities come first: until 2023 the mark of a quote was stored as `&gt;`.
    return clean_prose(rendered(without_surrogates(_decoded(body)).replace("\0", "").replace("\r\n", "\n")))


def clean_prose(text: str) -> str:
    """`clean_text` for text in which `<` and `&` stand for themselves."""
    # Addresses go before the normal form could part them at a dash, and after it, as it may have joined some.
    return _without_addresses(normal_form(_without_addresses(without_gutenberg(text))))


def clean_document(document: Document) -> Document:
    """A document that a user made, as if it had been read from a file. A parsed one keeps the text of its trees."""
    return document if document.parse else replace(document, text=clean_text(document.text))


def as_documents(texts: Any) -> list[Document]:
    """Accept plain strings wherever documents are expected, and clean them."""
    if isinstance(texts, str | Document):
        raise InputError("expected a list of texts, not a single text")
    return [text if isinstance(text, Document) else Document(clean_text(str(text))) for text in texts]


def without_surrogates(text: str) -> str:
    """JSON can spell half a character, which UTF-8 cannot hold."""
    return text if text.isascii() or not _SURROGATE.search(non_ascii_characters(text)) else _SURROGATE.sub("", text)


def _without_addresses(text: str) -> str:
    lowered = in_lower_ascii(text)
    if b"://" in lowered or b"www." in lowered:
        text = _URL.sub(URL_TAG, text)
    return _MENTION.sub(USER_TAG, text) if b"u/" in lowered or b"/user/" in lowered else text


def _decoded(text: str) -> str:
    def decode(entity: re.Match[str]) -> str:
        spelled = f"&{entity[1]};"
        return html.unescape(spelled) if entity[1][0] == "#" else html.entities.html5.get(spelled[1:], spelled)

    return _ENTITY.sub(decode, text) if "&" in text else text
