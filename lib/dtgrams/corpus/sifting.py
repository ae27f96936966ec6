"""Telling from their bytes which lines of a dump are short comments, as nearly all are. Those are never decoded."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

_QUOTE, _COLON, _BACKSLASH, _SPACE, _OPEN, _CLOSE, _RETURN, _NEWLINE = b'":\\ {}\r\n'
# Looking farther for a body's end would cost more than decoding the few rows that it spares.
_FARTHEST = 1_000
_MARGIN = _FARTHEST + 24


def without_short(block: bytes, shorter_than: int) -> tuple[list[bytes], int]:
    """The lines that may be anything but a short Reddit comment, and the number of the others.

    A short comment is in braces and has one `author` string, no `text`, and one `body` string of fewer bytes than
    `shorter_than`. No character counts for more than its bytes. Within a JSON string a quotation mark always follows a
    backslash, so nothing that a user wrote can pass for a key.
    """
    letters = np.frombuffer(block + bytes(_MARGIN - len(block) % 8), np.uint8)
    ends = _places(letters == _NEWLINE)
    starts = np.append(0, ends + 1)
    is_quote = letters == _QUOTE
    is_quote[1:] &= letters[:-1] != _BACKSLASH
    authors, bodies, texts = _values_of(letters, is_quote)

    def each_line(places: np.ndarray) -> np.ndarray:
        return np.diff(np.searchsorted(places, starts))

    width = max(0, min(shorter_than, _FARTHEST))
    closes_soon = as_strided(is_quote, (len(is_quote) - width, width), (1, 1))[bodies + 1].any(axis=1)
    is_short = (
        (letters[starts[:-1]] == _OPEN)
        & (letters[ends - 1 - (letters[ends - 1] == _RETURN)] == _CLOSE)
        & (each_line(texts) == 0)
        & (each_line(authors) == 1)
        & (each_line(authors[is_quote[authors]]) == 1)
        & (each_line(bodies) == 1)
        & (each_line(bodies[is_quote[bodies] & closes_soon]) == 1)
    )
    kept = np.flatnonzero(~is_short)
    lines = [block[start : end + 1] for start, end in zip(starts[kept].tolist(), ends[kept].tolist(), strict=True)]
    last = block[starts[-1] :]
    return [*lines, last] if last else lines, len(ends) - len(kept)


def _values_of(letters: np.ndarray, is_quote: np.ndarray) -> list[np.ndarray]:
    """Where each value of `author`, `body` and `text` starts."""
    ends_key = is_quote[:-1] & (letters[1:] == _COLON)
    # Few keys have four or six letters, so only these are spelt out.
    keys = _places(is_quote[:-8] & (ends_key[5:-2] | ends_key[7:]))
    spelt = np.ndarray(len(letters) - 7, "<u8", letters, strides=(1,))[keys]
    found = []
    for name in (b'"author"', b'"body"', b'"text"'):
        is_named = spelt & np.uint64(256 ** len(name) - 1) == np.uint64(int.from_bytes(name, "little"))
        after = keys[is_named] + len(name) + 1
        found.append(after + (letters[after] == _SPACE))
    return found


def _places(mask: np.ndarray) -> np.ndarray:
    """`flatnonzero`, which is several times quicker on eight values at a time where nearly all are false."""
    eights = mask.view(np.uint64)
    found = np.flatnonzero(eights != 0)
    within = np.flatnonzero(eights[found].view(bool))
    return found[within >> 3] << 3 | within & 7
