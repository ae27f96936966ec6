"""What in a text moves a method towards one answer and away from another."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dtgrams.document import Document
from dtgrams.features.blocks import Block
from dtgrams.features.vectors.ids import Vector

# More than are shown, since some say the same as others.
_KEPT = 25


class Reason(NamedTuple):
    """One gram's part in the gap between two answers' scores. A gram that the text lacks has one too.

    Attributes:
        gram: Its id in `block`.
        usual: For a method that standardises languages, its usual share of the block's grams in each.
    """

    block: Block
    gram: int
    weight: float
    usual: Mapping[str, float] | None = None


class TextReasons(NamedTuple):
    """The reasons for an answer, with the text and the known texts as the method saw them."""

    text: Document
    known: Sequence[Document]
    reasons: list[Reason]


def strongest_reasons(block: Block, parts: Vector) -> Iterator[Reason]:
    """The grams with the greatest parts in either direction."""
    count = min(_KEPT, len(parts.ids))
    for sign in (1, -1) if count else ():
        best = np.sort(np.argpartition(-sign * parts.values, count - 1)[:count])
        yield from (
            Reason(block, int(parts.ids[at]), float(parts.values[at])) for at in best if sign * parts.values[at] > 0
        )


def by_weight(reasons: Iterable[Reason]) -> list[Reason]:
    return sorted(reasons, key=lambda reason: -reason.weight)
