"""Relate character n-grams, which are fragments of words, to the whole words that a reader can look for."""

from collections import Counter
from collections.abc import Iterable, Sequence

from dtgrams.corpus.text.words import WORD, lower_case
from dtgrams.document import Document
from dtgrams.features.blocks import Occurrence

# The blocks of character n-grams. In `masked text`, the letters of rarer words are replaced by `*`. `char` stands for
# `char-3` and the like.
_CHARACTER_BLOCKS = ("characters", "masked text", "char")
# A fragment stands for a word if that word gives at least this share of its occurrences.
_MIN_SHARE_OF_WORD = 2 / 3
# The word around a fragment is sought within this many characters on each side of it.
_MAX_WORD_CHARS = 40


def is_fragment(block: str) -> bool:
    """Return whether the block with this name counts character n-grams."""
    return block.split("-")[0] in _CHARACTER_BLOCKS


def whole_words(document: Document, occurrences: Iterable[Occurrence]) -> list[str]:
    """Return the words that some occurrences of a fragment lie in, in lower case and with the commonest first.

    A fragment that reaches over several words gives all of them, as one string.
    """
    text = document.text
    counts: Counter[str] = Counter()
    for occurrence in occurrences:
        [(start, end)] = occurrence.chars
        nearby = WORD.finditer(text, max(0, start - _MAX_WORD_CHARS), end + _MAX_WORD_CHARS)
        touched = [word for word in nearby if word.start() < end and start < word.end()]
        if touched:
            passage = text[min(start, touched[0].start()) : max(end, touched[-1].end())]
            counts[" ".join(lower_case(passage).split())] += 1
    return [words for words, _ in counts.most_common()]


def stands_for_word(fragment: str, fragment_rates: Sequence[float], word: str, word_rates: Sequence[float]) -> bool:
    """Return whether a fragment is counted mostly in one word, and so says what that word says.

    Both lists have the rate in the unknown text first, and then each candidate's.
    """
    if lower_case(fragment) not in f" {word} ":
        return False
    in_unknown_text = word_rates[0] >= _MIN_SHARE_OF_WORD * fragment_rates[0]
    in_known_texts = sum(word_rates[1:]) >= _MIN_SHARE_OF_WORD * sum(fragment_rates[1:])
    # A fragment such as `Up` is counted only in the few occurrences of `upon` that have a capital.
    covers_word = sum(fragment_rates) >= _MIN_SHARE_OF_WORD * sum(word_rates)
    return in_unknown_text and in_known_texts and covers_word
