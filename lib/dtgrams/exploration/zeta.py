"""Zeta (Burrows 2007; Craig and Kinney 2009): the grams that one set of texts uses throughout, and another seldom.

A gram is one thing that is counted, such as a word. Texts come as `Item`s, which hold their grams. Each of the two sets
of texts, called a side, is joined and cut into segments of equal length. A gram's Zeta is the share of the first side's
segments that contain it, minus the share of the second side's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtgrams.errors import InputError
from dtgrams.exploration.items import Item, cut_item, join_items
from dtgrams.features.segments import MIN_SAMPLE_WORDS
from dtgrams.features.vectors.frequent import ids_after_culling
from dtgrams.features.vectors.ids import document_frequencies, look_up

_MAX_DEFAULT_SEGMENT_WORDS = 2_000
_MIN_DEFAULT_SEGMENTS = 10
_MAX_MARKERS_PER_SIDE = 100


class ZetaMarkers(NamedTuple):
    """The grams that best mark either side, in order of descending Zeta.

    Attributes:
        ids: The grams' ids.
        first_shares: For each gram, the share of the first side's segments that contain it.
        second_shares: For each gram, the share of the second side's segments that contain it.
        segment_counts: The number of segments on the first side and on the second.
        segment_words: The number of words in a segment.
    """

    ids: np.ndarray
    first_shares: np.ndarray
    second_shares: np.ndarray
    segment_counts: tuple[int, int]
    segment_words: int


def zeta_markers(
    first: Sequence[Item], second: Sequence[Item], segment_words: int | None = None, culling: float = 0
) -> ZetaMarkers:
    """Return up to 100 grams that mark each side, among those that occur in at least `culling` percent of the texts."""
    first_side = join_items(first)
    second_side = join_items(second)
    segment_words = segment_words or _default_segment_words([first_side, second_side])
    shorter_side_words = min(first_side.words, second_side.words)
    if shorter_side_words < 2 * segment_words:
        raise InputError(
            f"Zeta needs two segments of {segment_words:,} words on each side, "
            f"and one side has {shorter_side_words:,} words"
        )
    first_segments = cut_item(first_side, segment_words)
    second_segments = cut_item(second_side, segment_words)

    ids = ids_after_culling([item.counts for item in (*first, *second)], culling)
    first_shares = _share_of_segments(first_segments, ids)
    second_shares = _share_of_segments(second_segments, ids)
    zeta = first_shares - second_shares
    descending = np.argsort(-zeta, kind="stable")
    first_markers = descending[zeta[descending] > 0][:_MAX_MARKERS_PER_SIDE]
    second_markers = descending[zeta[descending] < 0][-_MAX_MARKERS_PER_SIDE:]
    markers = np.concatenate([first_markers, second_markers])
    return ZetaMarkers(
        ids=ids[markers],
        first_shares=first_shares[markers],
        second_shares=second_shares[markers],
        segment_counts=(len(first_segments), len(second_segments)),
        segment_words=segment_words,
    )


def _share_of_segments(segments: Sequence[Item], ids: np.ndarray) -> np.ndarray:
    """Return, for each of `ids`, the share of the segments that contain that gram."""
    segments_per_gram = document_frequencies([segment.counts for segment in segments])
    return look_up(segments_per_gram, ids) / len(segments)


def _default_segment_words(sides: Sequence[Item]) -> int:
    """Return 2,000 words, or fewer if a side would have under ten segments or a segment would hold most grams.

    Some kinds of gram, such as parts of speech, have few distinct values. Long segments would each contain all of them,
    and then every Zeta would be 0.
    """
    shorter_side_words = min(side.words for side in sides)
    words = min(_MAX_DEFAULT_SEGMENT_WORDS, shorter_side_words // _MIN_DEFAULT_SEGMENTS)
    while words > MIN_SAMPLE_WORDS and any(_opening_has_most_grams(side, words) for side in sides):
        words //= 2
    return max(words, MIN_SAMPLE_WORDS)


def _opening_has_most_grams(side: Item, words: int) -> bool:
    """Return whether a side's first `words` words contain more than half of its distinct grams."""
    return 2 * len(side.part(0, words).counts.ids) > len(side.counts.ids)
