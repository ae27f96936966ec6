"""How far two parses of the same texts agree."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from dtgrams.syntax.trees import Parse

REQUIRED = 0.999


def agreement(ours: Sequence[Parse], reference: Sequence[Parse]) -> float:
    """The share of the reference's words with the same tag, head and relation.

    Words are aligned first, as the UD scorer does. One that was tokenized differently counts as a difference.
    """
    same = sum(_same_words(left, right) for left, right in zip(ours, reference, strict=True))
    return same / max(1, sum(len(parse.words) for parse in reference))


def _same_words(left: Parse, right: Parse) -> int:
    blocks = SequenceMatcher(None, left.words, right.words, autojunk=False).get_matching_blocks()
    aligned = {a + step: b + step for a, b, size in blocks for step in range(size)}
    heads = [aligned.get(parent) if parent >= 0 else -1 for parent in left.parents().tolist()]
    expected = right.parents().tolist()
    return sum(
        (left.upos[a], heads[a], left.deprels[a]) == (right.upos[b], expected[b], right.deprels[b])
        for a, b in aligned.items()
    )
