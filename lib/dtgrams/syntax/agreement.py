"""Measure how far two parsers agree on the same texts."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from dtgrams.trees import Parse

# The tuned parser, our faster way of running Stanza's models, is used only if it agrees this well with plain Stanza.
MIN_AGREEMENT = 0.999


def agreement(ours: Sequence[Parse], reference: Sequence[Parse]) -> float:
    """Return the share of the reference's words to which our parses give the same tag, head and relation.

    The two sequences hold parses of the same texts, in the same order. Words are aligned first, as the Universal
    Dependencies scorer does, and a word that was tokenised differently counts as a disagreement.
    """
    agreeing_words = 0
    for our_parse, reference_parse in zip(ours, reference, strict=True):
        agreeing_words += _count_agreeing_words(our_parse, reference_parse)
    reference_words = sum(len(parse.words) for parse in reference)
    return agreeing_words / max(1, reference_words)


def _count_agreeing_words(ours: Parse, reference: Parse) -> int:
    to_reference = _align_words(ours.words, reference.words)
    # Our heads as indices of the reference's words: -1 for a root, and None for a head that the reference lacks.
    our_heads = [to_reference.get(parent) if parent >= 0 else -1 for parent in ours.parents().tolist()]
    reference_heads = reference.parents().tolist()
    return sum(
        ours.upos[our_index] == reference.upos[reference_index]
        and our_heads[our_index] == reference_heads[reference_index]
        and ours.deprels[our_index] == reference.deprels[reference_index]
        for our_index, reference_index in to_reference.items()
    )


def _align_words(ours: Sequence[str], reference: Sequence[str]) -> dict[int, int]:
    """Map the index of each of our words to the index of the same word in the reference, where there is one."""
    matcher = SequenceMatcher(None, ours, reference, autojunk=False)
    to_reference = {}
    for our_start, reference_start, length in matcher.get_matching_blocks():
        for offset in range(length):
            to_reference[our_start + offset] = reference_start + offset
    return to_reference
