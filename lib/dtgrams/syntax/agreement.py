"""How far two parses of the same texts agree."""

from collections import Counter
from collections.abc import Sequence

from dtgrams.syntax.trees import Parse

REQUIRED = 0.999


def agreement(ours: Sequence[Parse], reference: Sequence[Parse]) -> float:
    """The share of the reference's words with the same tag, head and relation.

    Every word of a sentence that was split or tokenized differently counts as a difference.
    """
    same = 0
    for left, right in zip(ours, reference, strict=True):
        same += (_analyses(left) & _analyses(right)).total()
    return same / max(1, sum(len(parse.words) for parse in reference))


def _analyses(parse: Parse) -> Counter[tuple[object, ...]]:
    found: Counter[tuple[object, ...]] = Counter()
    for sentence in parse.sentences():
        forms = " ".join(word.form for word in sentence)
        found.update((forms, place, word.upos, word.head, word.deprel) for place, word in enumerate(sentence))
    return found
