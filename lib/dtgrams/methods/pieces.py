"""Cutting and joining texts. Characters and trees are cut separately, since no feature reads both at once."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from dtgrams.document import Document
from dtgrams.hashing import digest
from dtgrams.syntax.trees import Parse

# Methods that count words and characters read long texts in pieces of at least this length.
LONG_PIECE_CHARS = 6_000
_SHORTEST_PIECE = 20


def pieces(document: Document, count: int) -> list[Document]:
    """A text in up to `count` equal parts, which all belong to one work."""
    count = _possible(document, count)
    if count < 2:
        return [document]
    work = work_of(document)
    return document.once(("pieces", count), lambda: [_piece(document, at, count, work) for at in range(count)])


def excerpt(document: Document, length: int) -> Document:
    """About `length` characters from the middle of a text, or all of it."""
    count = _possible(document, round(len(document.text) / length))
    return document if count < 2 else _piece(document, count // 2, count, work_of(document))


def in_pieces(texts: Sequence[Document], length: int | None) -> tuple[list[Document], np.ndarray]:
    """Texts in pieces of at least `length` characters, and for each piece the number of its text."""
    return flattened([pieces(text, len(text.text) // length if length else 1) for text in texts])


def flattened(split: Sequence[Sequence[Document]]) -> tuple[list[Document], np.ndarray]:
    """Each text's parts in one list, and for each part the number of its text."""
    return [piece for each in split for piece in each], np.repeat(np.arange(len(split)), list(map(len, split)))


def joined(texts: Sequence[Document]) -> Document:
    """Texts in one language as one, with the first one's labels."""
    if len(texts) == 1:
        return texts[0]
    parse = Parse.joined([text.trees for text in texts]) if all(text.parse for text in texts) else None
    return replace(texts[0], text="\n\n".join(text.text for text in texts), parse=parse, work=work_of(texts[0]))


def work_of(document: Document) -> str:
    """A text that names no work is one by itself."""
    return document.work or text_key(document)


def text_key(document: Document) -> str:
    """A hash of the text. Sorted by it, texts come in no telling order, and in the same one however they were read."""
    return document.once("key", lambda: digest(document.text))


def numbered(keys: Sequence[Hashable]) -> np.ndarray:
    """Equal keys get one number, counted from 0 in the order in which they first come."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=int)


def spread_over(count: int, most: int) -> np.ndarray:
    """Up to `most` evenly spaced places among `count`."""
    return np.arange(min(count, most)) * count // max(1, min(count, most))


def _possible(document: Document, count: int) -> int:
    return min(count, len(document.parse.sentence_lengths) if document.parse else len(document.text) // _SHORTEST_PIECE)


def _piece(document: Document, place: int, count: int, work: str) -> Document:
    def bounds(length: int) -> tuple[int, int]:
        return length * place // count, length * (place + 1) // count

    parse = document.parse.part(*bounds(len(document.parse.sentence_lengths))) if document.parse else None
    return replace(document, text=document.text[slice(*bounds(len(document.text)))], parse=parse, work=work)
