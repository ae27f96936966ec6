"""Character and word n-grams of a text as it was typed. They need no parser, and so serve any language."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dtgrams.corpus.text.words import WORD_OR_MARK, lower_case, replace_words, word_list, words_and_marks
from dtgrams.features.vectors.ids import Vector, all_ngram_ids, count_ids, hash_labels

# This matches a run of spaces within a line, unless it is one plain space, which would be replaced by itself.
_SPACES_WITHIN_LINE = re.compile(r"[^\S\n](?:[^\S\n]+|(?<! ))")
# A wrapped line cannot always be told from one that the writer ended. So a single line break counts as a space, and
# only breaks between paragraphs are kept.
_SINGLE_LINE_BREAK = re.compile(r"\n(?<!\n\n)(?!\n)")
_COMMON_WORD_COUNT = 200
_CACHED_WORDS = 2**16
_CACHED_MASKERS = 2


class SurfaceNgrams(NamedTuple):
    """All n-grams of several sizes over one sequence.

    Attributes:
        labels: The sequence: a string for character n-grams, or a list of tokens for word n-grams.
        sizes: The values of n.
    """

    labels: Sequence[str]
    sizes: Sequence[int]

    def ids(self) -> np.ndarray:
        """Return the 64-bit id of every n-gram: all of the first size in text order, then all of the next size."""
        return all_ngram_ids(hash_labels(self.labels), self.sizes)

    def counts(self) -> Vector:
        """Return how often each n-gram occurs, sorted by id."""
        return count_ids(self.ids())

    def span(self, gram_index: int) -> tuple[int, int]:
        """Return the start and end in `labels` of the n-gram whose id is `ids()[gram_index]`."""
        start = gram_index
        for size in self.sizes:
            grams_of_size = max(0, len(self.labels) - size + 1)
            if start < grams_of_size:
                break
            start -= grams_of_size
        return start, start + size


def characters(text: str, sizes: Sequence[int] = (2, 3, 4, 5)) -> SurfaceNgrams:
    """Return the character n-grams of a text. Letter case is kept, and each run of spaces counts as one space."""
    return SurfaceNgrams(_SPACES_WITHIN_LINE.sub(" ", _join_lines(text)), sizes)


def words(text: str, sizes: Sequence[int] = (1, 2)) -> SurfaceNgrams:
    """Return the n-grams over a text's tokens: its lower-cased words, punctuation marks and paragraph breaks."""
    return SurfaceNgrams(words_and_marks(_join_lines(lower_case(text))), sizes)


def word_spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end in the text of each token that `words` finds."""
    return [match.span() for match in WORD_OR_MARK.finditer(_join_lines(lower_case(text)))]


def masked(text: str, common: frozenset[str]) -> SurfaceNgrams:
    """Return the character n-grams of a text after text distortion (Stamatatos 2017), which hides its topic.

    In each word that is not among the lower-cased `common` words, every character becomes `*`, or `0` in a number.
    """
    return characters(replace_words(text, _masker(common)))


@lru_cache(maxsize=_CACHED_MASKERS)
def _masker(common: frozenset[str]) -> Callable[[str], str]:
    """Return a function that masks one word, and remembers its results, since all texts of a fit share `common`."""

    @lru_cache(maxsize=_CACHED_WORDS)
    def mask(word: str) -> str:
        if lower_case(word) in common:
            return word
        symbol = "0" if word.isdecimal() else "*"
        return symbol * len(word)

    return mask


def word_shapes(text: str) -> SurfaceNgrams:
    """Return the character n-grams of a text in which each word is one letter: `A` if capitalised, `0` or `a`.

    What remains is the punctuation, the spacing and the length of phrases.
    """
    return characters(replace_words(text, _shape_of), (1, 2, 3, 4, 5))


@lru_cache(maxsize=_CACHED_WORDS)
def _shape_of(word: str) -> str:
    if word[0].isdecimal():
        return "0"
    return "A" if word[0].isupper() else "a"


def common_words(texts: Iterable[str]) -> frozenset[str]:
    """Return the lower-cased words that occur in the most texts. Ties are broken alphabetically."""
    document_frequencies: Counter[str] = Counter()
    for text in texts:
        document_frequencies.update(set(word_list(text)))
    ranked = sorted(document_frequencies, key=lambda word: (-document_frequencies[word], word))
    return frozenset(ranked[:_COMMON_WORD_COUNT])


def _join_lines(text: str) -> str:
    return _SINGLE_LINE_BREAK.sub(" ", text)
