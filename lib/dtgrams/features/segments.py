"""Cutting and joining texts. Characters and trees are cut separately, since no feature reads both at once."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from dtgrams.corpus.text.words import word_starts
from dtgrams.document import Document
from dtgrams.errors import SettingsError
from dtgrams.hashing import digest
from dtgrams.syntax.trees import Parse

# Methods that count words and characters read long texts in pieces of at least this length.
LONG_SEGMENT_CHARS = 6_000
_SHORTEST_PIECE = 20


def split_evenly(document: Document, count: int) -> list[Document]:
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


def segment_texts(texts: Sequence[Document], length: int | None) -> tuple[list[Document], np.ndarray]:
    """Texts in pieces of at least `length` characters, and for each piece the number of its text."""
    return flatten_segments([split_evenly(text, len(text.text) // length if length else 1) for text in texts])


def flatten_segments(split: Sequence[Sequence[Document]]) -> tuple[list[Document], np.ndarray]:
    """Each text's parts in one list, and for each part the number of its text."""
    return [piece for each in split for piece in each], np.repeat(np.arange(len(split)), list(map(len, split)))


def join_texts(texts: Sequence[Document]) -> Document:
    """Texts in one language as one, with the first one's labels."""
    if len(texts) == 1:
        return texts[0]
    parse = Parse.joined([text.trees for text in texts]) if all(text.parse for text in texts) else None
    return replace(texts[0], text="\n\n".join(text.text for text in texts), parse=parse, work=work_of(texts[0]))


def work_of(document: Document) -> str:
    """A text that names no work is one by itself."""
    return document.work or text_hash(document)


def text_hash(document: Document) -> str:
    """A hash of the text. Sorted by it, texts come in no telling order, and in the same one however they were read."""
    return document.once("key", lambda: digest(document.text))


def number_keys(keys: Sequence[Hashable]) -> np.ndarray:
    """Equal keys get one number, counted from 0 in the order in which they first come."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=int)


def evenly_spaced(count: int, most: int) -> np.ndarray:
    """Up to `most` evenly spaced places among `count`."""
    return np.arange(min(count, most)) * count // max(1, min(count, most))


def _possible(document: Document, count: int) -> int:
    return min(count, len(document.parse.sentence_lengths) if document.parse else len(document.text) // _SHORTEST_PIECE)


def _piece(document: Document, place: int, count: int, work: str) -> Document:
    def bounds(length: int) -> tuple[int, int]:
        return length * place // count, length * (place + 1) // count

    parse = document.parse.part(*bounds(len(document.parse.sentence_lengths))) if document.parse else None
    return replace(document, text=document.text[slice(*bounds(len(document.text)))], parse=parse, work=work)


MIN_SAMPLE_WORDS, _SHORT_WORDS = 20, 100
# A work's samples are much alike, so more add time and little else, and let one long novel outweigh the rest.
MAX_SAMPLES = 20


def check_sample(words: int | None) -> None:
    if words and words < MIN_SAMPLE_WORDS:
        raise SettingsError(f"a sample has {MIN_SAMPLE_WORDS} words or more, or 0 for whole texts, not {words}")


def short_text_remarks(lengths: Sequence[int]) -> list[str]:
    """A remark, if texts of so many words are mostly too short for their frequencies to mean much."""
    median = np.median(lengths)
    remark = f"Half of the texts have {median:.0f} words or fewer, and the frequencies of so few are mostly chance."
    return [remark] if median < _SHORT_WORDS else []


def word_count(document: Document) -> int:
    return len(_starts(document))


def sample_starts(length: int, words: int, most: int = 0) -> list[int]:
    """The first word of each consecutive sample, or of `most` that are evenly spread. None unless two samples fit."""
    count = length // words if words else 0
    return (evenly_spaced(count, most or count) * words).tolist() if count > 1 else []


def word_samples(document: Document, words: int, most: int = 0) -> list[Document]:
    """A text's samples, which are all of one work. A text that is too short for two stays whole."""

    def cut() -> list[Document]:
        return [
            replace(_part(document, start, start + words), id=f"{document.id}#{start // words + 1}")
            for start in sample_starts(word_count(document), words, most)
        ]

    return document.once(("samples", words, most), cut) or [document]


def middle_words(document: Document, words: int) -> Document:
    """So many words from the middle of a text that has them."""
    start = (word_count(document) - words) // 2
    return _part(document, start, start + words)


def _part(document: Document, first: int, end: int) -> Document:
    """Of the trees it has the whole sentences that cover the same share of the text."""
    starts, parse = _starts(document), document.parse
    text = document.text[starts[first] if first else 0 : starts[end] if end < len(starts) else None].strip()
    if parse:
        lengths = np.array(parse.sentence_lengths)
        middles = (lengths.cumsum() - lengths / 2) / lengths.sum() * len(starts)
        low, high = np.searchsorted(middles, (first, end)).tolist()
        low = min(low, len(lengths) - 1)
        parse = parse.part(low, max(high, low + 1))
    return replace(document, text=text, parse=parse, work=work_of(document))


def _starts(document: Document) -> np.ndarray:
    return document.once("word starts", lambda: word_starts(document.text))
