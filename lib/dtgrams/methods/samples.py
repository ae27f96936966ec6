"""Parts of a text with a given number of words, which is how stylometry states lengths."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtgrams.corpus.words import word_starts
from dtgrams.document import Document
from dtgrams.errors import SettingsError
from dtgrams.methods.pieces import spread_over, work_of

FEWEST_WORDS, _SHORT_WORDS = 20, 100
# A work's samples are much alike, so more add time and little else, and let one long novel outweigh the rest.
MOST_SAMPLES = 20


def check_sample(words: int | None) -> None:
    if words and words < FEWEST_WORDS:
        raise SettingsError(f"a sample has {FEWEST_WORDS} words or more, or 0 for whole texts, not {words}")


def shortness(lengths: Sequence[int]) -> list[str]:
    """A remark, if texts of so many words are mostly too short for their frequencies to mean much."""
    median = np.median(lengths)
    remark = f"Half of the texts have {median:.0f} words or fewer, and the frequencies of so few are mostly chance."
    return [remark] if median < _SHORT_WORDS else []


def word_count(document: Document) -> int:
    return len(_starts(document))


def sample_starts(length: int, words: int, most: int = 0) -> list[int]:
    """The first word of each consecutive sample, or of `most` that are evenly spread. None unless two samples fit."""
    count = length // words if words else 0
    return (spread_over(count, most or count) * words).tolist() if count > 1 else []


def samples(document: Document, words: int, most: int = 0) -> list[Document]:
    """A text's samples, which are all of one work. A text that is too short for two stays whole."""

    def cut() -> list[Document]:
        return [
            replace(_part(document, start, start + words), id=f"{document.id}#{start // words + 1}")
            for start in sample_starts(word_count(document), words, most)
        ]

    return document.once(("samples", words, most), cut) or [document]


def middle(document: Document, words: int) -> Document:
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
