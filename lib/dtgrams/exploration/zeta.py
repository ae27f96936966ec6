"""Zeta (Burrows 2007; Craig and Kinney 2009): what one side uses throughout, and the other seldom."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtgrams.errors import InputError
from dtgrams.exploration.items import Item, joined
from dtgrams.features.segments import MIN_SAMPLE_WORDS
from dtgrams.features.vectors.frequent import ids_after_culling
from dtgrams.features.vectors.ids import document_frequencies, look_up

SEGMENT_WORDS, FEWEST_SEGMENTS, KEPT = 2_000, 10, 100


class Zeta(NamedTuple):
    """The grams that most mark the first side, down to those that most mark the second.

    Attributes:
        shares: For each side, the share of its segments that have each gram.
        segments: Each side's number of segments, which have `words` words.
    """

    ids: np.ndarray
    shares: tuple[np.ndarray, np.ndarray]
    segments: tuple[int, int]
    words: int


def zeta(first: Sequence[Item], second: Sequence[Item], segment: int | None = None, culling: float = 0) -> Zeta:
    """`segment` is in words."""
    sides = [joined(side, "") for side in (first, second)]
    least = min(side.words for side in sides)
    words = segment or _segment_words(sides)
    if least < 2 * words:
        raise InputError(f"Zeta needs two segments of {words:,} words on each side, and one side has {least:,} words")
    cut = [[side.part(at, at + words).counts for at in range(0, side.words - words + 1, words)] for side in sides]
    ids = ids_after_culling([item.counts for item in (*first, *second)], culling)
    ours, theirs = (look_up(document_frequencies(own), ids) / len(own) for own in cut)
    order = np.argsort(theirs - ours, kind="stable")
    kept = np.concatenate([order[(ours > theirs)[order]][:KEPT], order[(ours < theirs)[order]][-KEPT:]])
    return Zeta(ids[kept], (ours[kept], theirs[kept]), (len(cut[0]), len(cut[1])), words)


def _segment_words(sides: Sequence[Item]) -> int:
    """2,000, or so few that each side has ten segments and that one lacks half of the grams.

    Tags are few, and long segments would all have every one.
    """
    words = min(SEGMENT_WORDS, *(side.words // FEWEST_SEGMENTS for side in sides))
    while words > MIN_SAMPLE_WORDS and any(
        2 * len(side.part(0, words).counts.ids) > len(side.counts.ids) for side in sides
    ):
        words //= 2
    return max(words, MIN_SAMPLE_WORDS)
