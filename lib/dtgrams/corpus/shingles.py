"""Measuring how much wording texts share, by hashed shingles.

A *shingle* is the run of 24 letters and digits that begins at a word: about five words of English, or eight Chinese
characters. Capitals, spaces and punctuation are ignored. A text *repeats* another if most of its distinct shingles are
in the other, which is Broder's measure of containment. Nothing here compares all pairs of texts.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import regex

from dtgrams.corpus.text.words import UNSPACED_CHARACTER, WORD, code_points, lower_case, text_length

# A letter is stored as a byte, so a shingle is three 64-bit integers.
_SHINGLE_LETTERS = 24
# A posting is one 64-bit integer, with a shingle's hash in the high bits and a text's number in these low ones.
_NUMBER_BITS = np.uint64(24)
_NUMBER_MASK = np.uint64(2**24 - 1)
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# Short texts are hashed together, in batches that fit the processor's cache.
_BATCH_CHARS = 100_000

# Changing one word in ten leaves a little over half of a text's shingles.
_MIN_SHARE = 0.5
# Fewer shared shingles than this are a stock phrase.
_MIN_SHARED = 10
# A passage that is both shorter than this and a small part of the longer text is only a quotation.
_MAX_QUOTATION_SHINGLES = 200
_MAX_QUOTATION_SHARE = 0.2
# These bound the work for a text whose shingles are in thousands of others, as a signature's are.
_MAX_POSTINGS_PER_SHINGLE = 32
_MAX_COMPARISONS = 3

_NO_OWNER = -1
_UNSPACED = regex.compile(UNSPACED_CHARACTER, regex.V1)


class Overlap(NamedTuple):
    """Another text's number in the index, and how many shingles it has in common with a given text."""

    number: int
    shared: int


@dataclass(frozen=True)
class ShingleIndex:
    """An inverted index from shingles to the texts that have them. A text's number is its position in the input.

    Attributes:
        postings: One integer for each distinct shingle of each text, sorted by shingle and then by text.
        sizes: The number of distinct shingles in each text.
    """

    postings: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> "ShingleIndex":
        """Index the texts."""
        batches = [_hash_shingles(texts[start:stop], start) for start, stop in _batch_bounds(texts)]
        postings = np.concatenate([np.empty(0, np.uint64), *batches])
        del batches
        postings.sort()
        postings = postings[_differs_from_previous(postings)]
        return cls(postings, np.bincount(_text_numbers(postings), minlength=len(texts)))

    def find_repeat(self, text: str) -> Overlap | None:
        """Return the indexed text that `text` repeats or that repeats `text`. Of several, it shares the most."""
        hashes = ShingleIndex.of([text]).postings
        starts = np.searchsorted(self.postings, hashes)
        stops = np.searchsorted(self.postings, hashes | _NUMBER_MASK, side="right")
        counts = np.minimum(stops - starts, _MAX_POSTINGS_PER_SHINGLE)
        positions = np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
        numbers, shared = np.unique(_text_numbers(self.postings[positions]), return_counts=True)

        sizes = self.sizes[numbers]
        is_repeat = _is_repeat(shared, np.minimum(sizes, len(hashes)), np.maximum(sizes, len(hashes)))
        if not is_repeat.any():
            return None
        best = np.argmax(shared * is_repeat)
        return Overlap(int(numbers[best]), int(shared[best]))

    def shared_shingles(self) -> "SharedShingles":
        """Return the shingles that are in more than one of the texts, arranged by text."""
        is_first = _differs_from_previous(self.postings >> _NUMBER_BITS)
        is_last = np.roll(is_first, -1)
        is_shared = ~(is_first & is_last)
        # Numbering the shared shingles from zero lets them index an array.
        shingles = np.cumsum(is_first[is_shared], dtype=np.int64) - 1
        numbers = _text_numbers(self.postings[is_shared])
        bounds = np.append(0, np.cumsum(np.bincount(numbers, minlength=len(self.sizes))))
        # Sorting both as one integer is several times faster than `argsort`. The cast then drops the text's number.
        shingles |= numbers << 32
        shingles.sort()
        return SharedShingles(shingles.astype(np.int32), bounds, self.sizes)


@dataclass(frozen=True)
class SharedShingles:
    """The shingles that each text has in common with any other.

    Attributes:
        shingles: The first text's shared shingles, then the second's, and so on. They are numbered from zero.
        bounds: Where each text's part of `shingles` starts, and where the last one ends.
        sizes: The number of distinct shingles in each text, shared or not.
    """

    shingles: np.ndarray
    bounds: np.ndarray
    sizes: np.ndarray

    def group_repeats(self, collections: Iterable[Sequence[int]]) -> dict[int, list[Overlap]]:
        """Return the repeats of each original text. A text is compared only with those in its own collection.

        Each collection holds texts' numbers, with the longest text first. A text that repeats no earlier original is an
        original itself, so a chain of small edits cannot join two texts that have little in common.
        """
        has_enough_shared = np.diff(self.bounds) >= _MIN_SHARED
        # A shingle's owner is the latest original that has it.
        owners = np.full(self.shingles.max(initial=0) + 1, _NO_OWNER, dtype=np.int32)
        groups: dict[int, list[Overlap]] = {}
        for collection in collections:
            numbers = [number for number in collection if has_enough_shared[number]]
            for number in numbers:
                if original := self._find_original(number, owners):
                    groups.setdefault(original.number, []).append(Overlap(number, original.shared))
                else:
                    owners[self._of_text(number)] = number
            for number in numbers:
                owners[self._of_text(number)] = _NO_OWNER
        return groups

    def _find_original(self, number: int, owners: np.ndarray) -> Overlap | None:
        """Return the text that this one repeats, among the main owners of its shingles."""
        shingles = self._of_text(number)
        min_shared = _MIN_SHARE * self.sizes[number]
        if len(shingles) < min_shared:
            return None
        votes = Counter(owners[shingles].tolist())
        if len(shingles) - votes.pop(_NO_OWNER, 0) < min_shared:
            return None
        for owner, _ in votes.most_common(_MAX_COMPARISONS):
            # The votes fall short of the overlap, because a later original may have taken over some of the shingles.
            owner_shingles = self._of_text(owner)
            matches = owner_shingles.take(owner_shingles.searchsorted(shingles), mode="clip")
            shared = int(np.count_nonzero(matches == shingles))
            if _is_repeat(shared, self.sizes[number], self.sizes[owner]):
                return Overlap(owner, shared)
        return None

    def _of_text(self, number: int) -> np.ndarray:
        return self.shingles[self.bounds[number] : self.bounds[number + 1]]


def _is_repeat(shared: np.ndarray | int, shorter_size: np.ndarray, longer_size: np.ndarray) -> np.ndarray:
    """Return whether a text repeats a longer one, given their numbers of shingles and how many they share."""
    exceeds_quotation = (shared > _MAX_QUOTATION_SHINGLES) | (shared > _MAX_QUOTATION_SHARE * longer_size)
    return (shared >= _MIN_SHARED) & (shared >= _MIN_SHARE * shorter_size) & exceeds_quotation


def _batch_bounds(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the start and stop of each batch of texts."""
    start = 0
    chars = 0
    for stop, text in enumerate(texts, start=1):
        chars += len(text)
        if chars >= _BATCH_CHARS or stop == len(texts):
            yield start, stop
            start = stop
            chars = 0


def _hash_shingles(texts: Sequence[str], first_number: int) -> np.ndarray:
    """Return a posting for every shingle of these texts, which are numbered from `first_number`."""
    lowered = [lower_case(text) + " " for text in texts]
    letters, word_offsets, letter_offsets = _letters_and_words("".join(lowered))
    text_ends = np.cumsum([len(text) for text in lowered])
    word_ends = np.searchsorted(word_offsets, text_ends)
    numbers = np.repeat(np.arange(len(texts)), np.diff(word_ends, prepend=0))
    # A shingle must end within its own text, which is where the next text's first word starts.
    letter_ends = np.append(letter_offsets, len(letters))[word_ends]
    is_whole = letter_offsets + _SHINGLE_LETTERS <= letter_ends[numbers]
    starts = letter_offsets[is_whole]
    if not len(starts):
        return np.empty(0, np.uint64)

    # Element i of this view is the eight letters from offset i, read as one integer.
    eight_letters = np.ndarray(len(letters) - 7, dtype="<u8", buffer=letters, strides=(1,))
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(0, _SHINGLE_LETTERS, 8):
        hashes ^= hashes >> np.uint64(32)
        hashes ^= eight_letters[starts + offset]
        hashes *= _HASH_MULTIPLIER
    return (hashes & ~_NUMBER_MASK) | (numbers[is_whole] + first_number).astype(np.uint64)


def _letters_and_words(text: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the text's letters and digits as bytes, and where each word starts in the text and in those bytes."""
    codes = code_points(text).astype(np.intp)
    distinct_codes = np.flatnonzero(np.bincount(codes))
    properties = np.zeros((2, distinct_codes[-1] + 1), np.uint8)
    properties[:, distinct_codes] = np.transpose([_width_and_spacing(code) for code in distinct_codes.tolist()])
    widths, is_unspaced = properties.take(codes, axis=1)

    is_letter = widths > 0
    starts_word = is_letter & (np.append(True, ~is_letter[:-1]) | (is_unspaced > 0))
    word_offsets = np.flatnonzero(starts_word)
    letter_offsets = np.cumsum(widths, dtype=np.intp)[word_offsets] - widths[word_offsets]
    # The low byte of a code point tells apart the letters of one alphabet well enough for a hash.
    return np.repeat(codes.astype(np.uint8), widths), word_offsets, letter_offsets


@cache
def _width_and_spacing(code: int) -> tuple[int, bool]:
    """Return how many letters a character counts as, and whether its script is written without spaces."""
    character = chr(code)
    width = text_length(character) if WORD.match(character) else 0
    return width, bool(_UNSPACED.match(character))


def _differs_from_previous(values: np.ndarray) -> np.ndarray:
    differs = np.ones(len(values), dtype=bool)
    differs[1:] = values[1:] != values[:-1]
    return differs


def _text_numbers(postings: np.ndarray) -> np.ndarray:
    return (postings & _NUMBER_MASK).view(np.int64)
