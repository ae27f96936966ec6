"""Discarding the short comments of a Reddit dump by looking at their raw bytes.

A dump has one JSON object on each line, and nearly all are comments that are too short to keep. Finding them with
NumPy, a block of lines at a time, is far faster than decoding them. The test errs on one side only: a line that may
be anything but a short comment is kept, and is then decoded and filtered as usual.

Every offset here is a byte's position within the block.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_QUOTE = ord('"')
_COLON = ord(":")
_BACKSLASH = ord("\\")
_SPACE = ord(" ")
_OPENING_BRACE = ord("{")
_CLOSING_BRACE = ord("}")
_CARRIAGE_RETURN = ord("\r")
_LINE_FEED = ord("\n")

# Searching further than this for a body's end would cost more than decoding the few rows that it spares.
_MAX_SEARCH_BYTES = 1_000
# Most bodies end within this many bytes, so a first pass searches only this far, and a second handles the longer ones.
_FIRST_SEARCH_BYTES = 200
# Zeros are added after a block, so that no search runs off its end. This number must be a multiple of 8.
_PADDING_BYTES = _MAX_SEARCH_BYTES + 24


class SkipShortComments(NamedTuple):
    """Permission for a file's reader to skip short Reddit comments without decoding them.

    Attributes:
        min_chars: A comment may be skipped if its body is shorter than this.
        report_skipped: Is called after each block of the file is read, with the number of comments skipped in it.
        read_in_thread: Whether another thread reads and decompresses blocks while earlier ones are decoded.
    """

    min_chars: int
    report_skipped: Callable[[int], None]
    read_in_thread: bool = False


def drop_short_comments(block: bytes, min_chars: int) -> tuple[list[bytes], int]:
    """Return the lines of a block that are not certainly short comments, and the number of lines that are.

    A short comment is a line in braces with exactly one `author` string, exactly one `body` string of fewer than
    `min_chars` bytes, and no `text` key, which would mark a text that is not from Reddit. A last line without a line
    feed is always kept.

    Counting bytes in place of characters is safe. The later filter on length counts a Chinese character as three, but
    never counts a character as more than its bytes.
    """
    # The padding also brings the length to a multiple of 8, which `_true_offsets` needs.
    data = np.frombuffer(block + bytes(_PADDING_BYTES - len(block) % 8), np.uint8)
    line_ends = _true_offsets(data == _LINE_FEED)  # (lines,)
    line_starts = np.append(0, line_ends + 1)  # (lines + 1,)

    def count_per_line(offsets: np.ndarray) -> np.ndarray:
        count_before_line = offsets.searchsorted(line_starts)
        return count_before_line[1:] - count_before_line[:-1]

    authors, bodies, texts = _find_values(data, (b'"author"', b'"body"', b'"text"'))
    string_authors = authors[data[authors] == _QUOTE]
    search_bytes = min(min_chars, _MAX_SEARCH_BYTES)
    short_bodies = bodies[(data[bodies] == _QUOTE) & _string_ends_within(data, bodies, search_bytes)]
    # The offset of each line's last byte before its LF or CRLF.
    last_bytes = line_ends - 1 - (data[line_ends - 1] == _CARRIAGE_RETURN)
    is_short_comment = (
        (data[line_starts[:-1]] == _OPENING_BRACE)
        & (data[last_bytes] == _CLOSING_BRACE)
        & (count_per_line(texts) == 0)
        & (count_per_line(authors) == 1)
        & (count_per_line(string_authors) == 1)
        & (count_per_line(bodies) == 1)
        & (count_per_line(short_bodies) == 1)
    )

    kept = np.flatnonzero(~is_short_comment)
    kept_spans = zip(line_starts[kept].tolist(), line_ends[kept].tolist(), strict=True)
    kept_lines = [block[start : end + 1] for start, end in kept_spans]
    unterminated_line = block[line_starts[-1] :]
    if unterminated_line:
        kept_lines.append(unterminated_line)
    return kept_lines, len(line_ends) - len(kept)


def _find_values(data: np.ndarray, keys: tuple[bytes, ...]) -> list[np.ndarray]:
    """Return, for each JSON key, the sorted offsets at which its values start.

    Each key is given with its quotes, and must have four or six letters. Within a JSON string a quote always follows
    a backslash, so nothing that a user wrote can pass for a key.
    """
    # Such a key has a colon 6 or 8 bytes after its opening quote. Few other places do, so only these are compared.
    is_colon = data == _COLON
    may_start_key = is_colon[6:-2] | is_colon[8:]
    # Writing over `is_colon`, which is no longer needed, saves allocating another array of the block's size.
    is_quote = np.equal(data, _QUOTE, out=is_colon)
    may_start_key &= is_quote[:-8]
    candidates = _true_offsets(may_start_key)

    # This view reads the 8 bytes from any offset as one little-endian integer, so one comparison tests a whole key.
    eight_bytes_from = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    candidate_bytes = eight_bytes_from[candidates]
    value_offsets = []
    for key in keys:
        key_mask = np.uint64(256 ** len(key) - 1)
        key_as_integer = np.uint64(int.from_bytes(key, "little"))
        matches = candidates[(candidate_bytes & key_mask) == key_as_integer]
        is_key = (data[matches - 1] != _BACKSLASH) & (data[matches + len(key)] == _COLON)
        after_colon = matches[is_key] + len(key) + 1
        # One space may follow the colon.
        value_offsets.append(after_colon + (data[after_colon] == _SPACE))
    return value_offsets


def _string_ends_within(data: np.ndarray, opening_quotes: np.ndarray, max_bytes: int) -> np.ndarray:
    """Return, for each JSON string, whether its closing quote is among the `max_bytes` bytes after its opening one."""
    has_ended = np.zeros(len(opening_quotes), dtype=bool)
    if max_bytes <= 0:
        return has_ended
    for search_bytes in (min(_FIRST_SEARCH_BYTES, max_bytes), max_bytes):
        still_open = np.flatnonzero(~has_ended)
        # This view treats the bytes from any offset as one item, so that indexing copies a whole window at once.
        window_bytes = search_bytes + 1
        window_from = np.ndarray(len(data) - search_bytes, f"V{window_bytes}", data, strides=(1,))
        windows = window_from[opening_quotes[still_open]].view(np.uint8)  # (open strings * window_bytes,)
        is_closing_quote = windows == _QUOTE
        is_closing_quote[1:] &= windows[:-1] != _BACKSLASH
        # The first byte of each window is the opening quote.
        is_closing_quote[::window_bytes] = False
        has_ended[still_open] = is_closing_quote.reshape(-1, window_bytes).any(axis=1)
    return has_ended


def _true_offsets(mask: np.ndarray) -> np.ndarray:
    """Return `np.flatnonzero(mask)` for a mask whose length is a multiple of 8.

    Where nearly all values are false, it is several times faster to rule them out in groups of eight.
    """
    groups = mask.view(np.uint64)
    nonzero_groups = np.flatnonzero(groups != 0)
    # These offsets count within the nonzero groups alone. `>> 3` divides by 8, and `& 7` is the remainder.
    offsets = np.flatnonzero(groups[nonzero_groups].view(bool))
    return (nonzero_groups[offsets >> 3] << 3) | (offsets & 7)
