"""Telling from their bytes which lines of a dump are short comments, as nearly all are. Those are never decoded."""

import numpy as np

_QUOTE, _COLON, _BACKSLASH, _SPACE, _OPEN, _CLOSE, _RETURN, _NEWLINE = b'":\\ {}\r\n'
# Looking farther for a body's end would cost more than decoding the few rows that it spares.
_FARTHEST, _GLANCE = 1_000, 200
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
    authors, bodies, texts = _values_of(letters)

    def each_line(places: np.ndarray) -> np.ndarray:
        before = places.searchsorted(starts)
        return before[1:] - before[:-1]

    short_bodies = bodies[(letters[bodies] == _QUOTE) & _closes_within(letters, bodies, min(shorter_than, _FARTHEST))]
    is_short = (
        (letters[starts[:-1]] == _OPEN)
        & (letters[ends - 1 - (letters[ends - 1] == _RETURN)] == _CLOSE)
        & (each_line(texts) == 0)
        & (each_line(authors) == 1)
        & (each_line(authors[letters[authors] == _QUOTE]) == 1)
        & (each_line(bodies) == 1)
        & (each_line(short_bodies) == 1)
    )
    kept = np.flatnonzero(~is_short)
    lines = [block[start : end + 1] for start, end in zip(starts[kept].tolist(), ends[kept].tolist(), strict=True)]
    last = block[starts[-1] :]
    return [*lines, last] if last else lines, len(ends) - len(kept)


def _values_of(letters: np.ndarray) -> list[np.ndarray]:
    """Where each value of `author`, `body` and `text` starts."""
    is_colon = letters == _COLON
    # Few keys have four or six letters, so only these are spelt out.
    is_key = is_colon[6:-2] | is_colon[8:]
    is_key &= np.equal(letters, _QUOTE, out=is_colon)[:-8]
    keys = _places(is_key)
    spelt = np.ndarray(len(letters) - 7, "<u8", letters, strides=(1,))[keys]
    found = []
    for name in (b'"author"', b'"body"', b'"text"'):
        own = keys[spelt & np.uint64(256 ** len(name) - 1) == np.uint64(int.from_bytes(name, "little"))]
        after = own[(letters[own - 1] != _BACKSLASH) & (letters[own + len(name)] == _COLON)] + len(name) + 1
        found.append(after + (letters[after] == _SPACE))
    return found


def _closes_within(letters: np.ndarray, openings: np.ndarray, width: int) -> np.ndarray:
    """For each string, whether its closing quotation mark is among its next bytes. Most need only a glance."""
    closes = np.zeros(len(openings), dtype=bool)
    for size in (min(_GLANCE, width), width) if width > 0 else ():
        unsettled = np.flatnonzero(~closes)
        windows = np.ndarray(len(letters) - size, f"V{size + 1}", letters, strides=(1,))
        seen = windows[openings[unsettled]].view(np.uint8)
        is_end = seen == _QUOTE
        is_end[1:] &= seen[:-1] != _BACKSLASH
        # Each window starts at its opening mark.
        is_end[:: size + 1] = False
        closes[unsettled] = is_end.reshape(-1, size + 1).any(axis=1)
    return closes


def _places(mask: np.ndarray) -> np.ndarray:
    """`flatnonzero`, which is several times quicker on eight values at a time where nearly all are false."""
    eights = mask.view(np.uint64)
    found = np.flatnonzero(eights != 0)
    within = np.flatnonzero(eights[found].view(bool))
    return found[within >> 3] << 3 | within & 7
