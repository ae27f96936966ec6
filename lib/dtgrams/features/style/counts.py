"""Count a document's style grams: signs of an author's habits, such as `NOUN VERB`, that any language can show.

grams.py defines the grams, in named blocks that each cover one kind of habit.
"""

from functools import cache

from dtgrams.document import Document
from dtgrams.features.style.function_words import read_lexicons
from dtgrams.features.style.grams import STYLE_REVISION, style_grams
from dtgrams.features.vectors.ids import Vector, count_ids, hash_labels
from dtgrams.hashing import digest


def style_counts(document: Document) -> dict[str, Vector]:
    """Return how often each gram occurs, by the name of its block. The result is cached on the document."""

    def count_all_blocks() -> dict[str, Vector]:
        return {block: count_ids(hash_labels(grams)) for block, grams in style_grams(document).items()}

    return document.once("style", count_all_blocks)


@cache
def style_fingerprint() -> str:
    """Return a hash of the blocks' revision number and word lists.

    Saved statistics of style grams carry this hash, so that they are never applied to grams with another definition.
    """
    return digest(STYLE_REVISION, read_lexicons("function_words"), read_lexicons("general_words"))
