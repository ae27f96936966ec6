"""Explanations: how much each gram of a text moves a method towards one answer and away from another.

A gram is one thing that a method counts, such as a word or a piece of a tree, and it is known by a 64-bit id. A block
is one kind of gram. The two answers are two candidate authors or, in verification, "same author" and "different
authors".
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dtgrams.document import Document
from dtgrams.features.blocks import Block
from dtgrams.features.vectors.ids import Vector

# How many grams of a block are kept in favour of each answer. A report shows fewer, after it drops those that repeat
# others.
MAX_REASONS_PER_SIDE = 25


class Reason(NamedTuple):
    """One gram's contribution to the difference between two answers' scores.

    A gram that the text lacks can be a reason too, since its absence moves the score.

    Attributes:
        block: The kind of gram.
        gram: The gram's id.
        weight: The contribution. It is positive if it favours the first answer.
        usual: The gram's mean relative frequency in other people's texts, by language. Only methods that standardise
            each language separately give this.
    """

    block: Block
    gram: int
    weight: float
    usual: Mapping[str, float] | None = None


class TextReasons(NamedTuple):
    """The reasons for an answer, together with the unknown and known texts, and any trees that the method used."""

    text: Document
    known: Sequence[Document]
    reasons: list[Reason]


def strongest_reasons(block: Block, contributions: Vector) -> Iterator[Reason]:
    """Yield the grams with the largest positive contributions, and then those with the largest negative ones."""
    count = min(MAX_REASONS_PER_SIDE, len(contributions.ids))
    if count == 0:
        return
    for sign in (1, -1):
        strongest = np.argpartition(-sign * contributions.values, count - 1)[:count]
        for index in np.sort(strongest):
            weight = float(contributions.values[index])
            if sign * weight > 0:
                yield Reason(block, int(contributions.ids[index]), weight)


def by_weight(reasons: Iterable[Reason]) -> list[Reason]:
    """Sort reasons from the strongest for the first answer to the strongest for the second."""
    return sorted(reasons, key=lambda reason: -reason.weight)
