"""From what a person typed to the prose that they wrote."""

import html
import html.entities
import re
import unicodedata
from typing import Any

import pyromark

URL_TAG = "URL"
USER_TAG = "USER"

# `html.unescape` alone also decodes `&copy` in `R&D&copy`.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
_SPOILER = re.compile(r">!([^\n<>]*)!<")
_URL = re.compile(r"<?\b(?:(?:https?|ftp)://|www\.)[^\s<>]*[^\s<>.,;:!?'\")\]]>?", re.IGNORECASE)
_MENTION = re.compile(r"(?<![\w/])/?(?:u|/user)/[\w-]{3,}", re.IGNORECASE)
_UNPRINTED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]")
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_BLANK_LINES = re.compile(r"\n\s*\n\s*")

_MARKDOWN = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH)
_NOT_THEIR_PROSE = {"BlockQuote", "CodeBlock"}
_AFTER = {"Paragraph": "\n\n", "Heading": "\n\n", "Item": "\n\n", "TableHead": "\n", "TableRow": "\n", "TableCell": " "}


def clean_comment(body: str) -> str:
    """A Reddit comment without its quotes, code and Markdown."""
    # Entities come first: until 2023 the mark of a quote was stored as `&gt;`.
    markdown = _ENTITY.sub(_decode, body) if "&" in body else body
    markdown = _SPOILER.sub(r"\1", without_surrogates(markdown).replace("\0", ""))
    # Reddit shows HTML as it was typed.
    text = clean_text(_render(markdown.replace("<", "&lt;")))
    return _BLANK_LINES.sub("\n\n", text)


def clean_text(text: str) -> str:
    """Plain text with one kind of space and line end, and without addresses, user names and control characters."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.replace("\n", " ").isprintable():
        text = _ODD_SPACE.sub(" ", _UNPRINTED.sub("", text))
    lowered = text.lower()
    if "://" in text or "www." in lowered:
        text = _URL.sub(URL_TAG, text)
    if "u/" in lowered or "/user/" in lowered:
        text = _MENTION.sub(USER_TAG, text)
    return unicodedata.normalize("NFC", text).strip()


def without_surrogates(text: str) -> str:
    """JSON can spell half a character, which UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("", text)


def _decode(entity: re.Match[str]) -> str:
    spelled = f"&{entity[1]};"
    return html.unescape(spelled) if entity[1][0] == "#" else html.entities.html5.get(spelled[1:], spelled)


def _render(markdown: str) -> str:
    parts, skipping = [], 0
    for event in _MARKDOWN.events(markdown):
        value: Any
        kind, value = (event, "") if isinstance(event, str) else next(iter(event.items()))
        if kind in ("Start", "End"):
            tag = value if isinstance(value, str) else next(iter(value))
            if tag in _NOT_THEIR_PROSE:
                skipping += 1 if kind == "Start" else -1
                parts.append("\n\n")
            elif kind == "End" or tag == "List":
                parts.append(_AFTER.get(tag, "\n\n" if tag == "List" else ""))
        elif not skipping and kind in ("Text", "SoftBreak", "HardBreak"):
            parts.append(value or "\n")
    return "".join(parts)
