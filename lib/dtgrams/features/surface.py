"""N-grams of the text as it was typed. They need no parser, and so serve any language."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

import numpy as np
import regex

from dtgrams.corpus.text.words import WORD, WORD_OR_MARK, word_list
from dtgrams.features.vectors.ids import Vector, count_ids, hashes, ngram_ids

_SPACES = re.compile(r"[^\S\n]+")
# Not every wrapped line can be told from one that the writer ended, so only paragraphs count.
_LINE_BREAK = re.compile(r"(?<!\n)\n(?!\n)")
_COMMON_WORDS = 200


class Ngrams(NamedTuple):
    """All runs of the given sizes over characters (a string) or words (a list)."""

    labels: Sequence[str]
    sizes: Sequence[int]

    def ids(self) -> np.ndarray:
        labels = hashes(self.labels)
        return np.concatenate([ngram_ids(labels, np.arange(len(labels) - size + 1), size) for size in self.sizes])

    def counts(self) -> Vector:
        return count_ids(self.ids())

    def span(self, place: int) -> tuple[int, int]:
        """Where the n-gram at a place in `ids` starts and ends among the labels."""
        for size in self.sizes:
            if place <= len(self.labels) - size:
                break
            place -= max(0, len(self.labels) - size + 1)
        return place, place + size


def characters(text: str, sizes: Sequence[int] = (2, 3, 4, 5)) -> Ngrams:
    return Ngrams(_SPACES.sub(" ", _LINE_BREAK.sub(" ", text)), sizes)


def words(text: str, sizes: Sequence[int] = (1, 2)) -> Ngrams:
    return Ngrams(WORD_OR_MARK.findall(_LINE_BREAK.sub(" ", text.lower())), sizes)


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each label of `words` lies in the lower-cased text."""
    return [found.span() for found in WORD_OR_MARK.finditer(_LINE_BREAK.sub(" ", text.lower()))]


def masked(text: str, common: Set[str]) -> Ngrams:
    """Characters with all but the common words starred out, which hides the topic (Stamatatos 2017)."""

    def mask(word: regex.Match[str]) -> str:
        return word[0] if word[0].lower() in common else ("0" if word[0].isdecimal() else "*") * len(word[0])

    return characters(WORD.sub(mask, text))


def common_words(texts: Iterable[str]) -> frozenset[str]:
    spread = Counter(word for text in texts for word in set(word_list(text)))
    return frozenset(sorted(spread, key=lambda word: (-spread[word], word))[:_COMMON_WORDS])
