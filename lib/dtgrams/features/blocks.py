"""Blocks: the kinds of gram that a classifier weighs, behind one interface for explaining its answers.

A gram is a short pattern of characters, words or tags, which classifiers know only by a 64-bit id. A block lists the
ids of its grams in a document. For any of them it can also return the gram's text and its location in the document, so
that a report can quote the passage.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from dtgrams.corpus.text.words import WORD, code_points, lower_case
from dtgrams.document import Document
from dtgrams.features import surface
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.names import feature_named
from dtgrams.features.style.grams import style_grams
from dtgrams.features.style.locations import punctuation_spans, style_gram_words
from dtgrams.features.vectors.ids import hash_labels
from dtgrams.syntax.alignment import Span

_WHITE_SPACE = (ord("\t"), ord("\n"), ord(" "))


class Occurrence(NamedTuple):
    """One appearance of a gram in a document. It is located by `words` or by `chars`, or not at all.

    Attributes:
        gram: The gram's text, such as `VERB NOUN`.
        words: The positions of its words in the document's parse, where -1 is a place in the gram that no word fills.
        chars: The start and end of each of its stretches of the document's text.
    """

    gram: str
    words: Sequence[int] = ()
    chars: Sequence[Span] = ()


class Block(Hashable, Protocol):
    """One kind of gram."""

    @property
    def name(self) -> str:
        """What reports call the block."""

    def ids(self, document: Document) -> np.ndarray:
        """Return the id of every gram in the document, with repeats."""

    def occurrences(self, document: Document, gram_indices: np.ndarray) -> list[Occurrence]:
        """Return the text and location of the grams at some indices in `ids(document)`."""


@dataclass(frozen=True)
class FeatureBlock:
    """The grams that a feature's name stands for, such as `words` or `pq-2-3-upos` (a pattern in dependency trees)."""

    name: str

    def ids(self, document: Document) -> np.ndarray:
        return DocumentGrams(document).ids(self.name)

    def occurrences(self, document: Document, gram_indices: np.ndarray) -> list[Occurrence]:
        grams = DocumentGrams(document)
        feature = feature_named(self.name)
        names = grams.names(self.name, gram_indices)
        if feature.kind == "path":
            # A path through the text's graph may join words of several sentences, so it has no location.
            return [Occurrence(name) for name in names]

        positions = grams.positions(self.name)[gram_indices].tolist()
        if feature.needs_parse:
            return [Occurrence(name, words) for name, words in zip(names, positions, strict=True)]

        # The other features are n-grams over the characters or the words of the lower-cased text.
        lowered = lower_case(document.text)
        label_spans = [(gram_positions[0], gram_positions[-1] + 1) for gram_positions in positions]
        if feature.kind == "char":
            spans = _spans_before_respacing(" ".join(lowered.split()), lowered, label_spans)
        else:
            word_spans = document.once("word spans", lambda: [match.span() for match in WORD.finditer(lowered)])
            spans = _character_spans(word_spans, label_spans)
        return _occurrences_at(names, spans)


@dataclass(frozen=True)
class SurfaceBlock:
    """N-grams of the text as it was typed, without a parser. `BlendClassifier` uses them.

    Attributes:
        name: `characters`, `words and marks`, or `masked text` for character n-grams with most words starred out.
        common: The words that `masked text` leaves visible.
    """

    name: str
    common: frozenset[str] = field(default=frozenset(), repr=False)

    def ids(self, document: Document) -> np.ndarray:
        return self._ngrams(document.text).ids()

    def occurrences(self, document: Document, gram_indices: np.ndarray) -> list[Occurrence]:
        text = document.text
        ngrams = self._ngrams(text)
        label_spans = [ngrams.span(index) for index in gram_indices.tolist()]
        if isinstance(ngrams.labels, str):
            names = [ngrams.labels[start:end] for start, end in label_spans]
            spans = _spans_before_respacing(ngrams.labels, text, label_spans)
        else:
            names = [" ".join(ngrams.labels[start:end]) for start, end in label_spans]
            spans = _character_spans(surface.word_spans(text), label_spans)
        return _occurrences_at(names, spans)

    def _ngrams(self, text: str) -> surface.SurfaceNgrams:
        if self.name == "masked text":
            return surface.masked(text, self.common)
        if self.name == "characters":
            return surface.characters(text)
        return surface.words(text)


@dataclass(frozen=True)
class StyleBlock:
    """Grams that are comparable across languages, for `AdaptedClassifier`. `name` is a key of `style_grams`' result."""

    name: str

    def ids(self, document: Document) -> np.ndarray:
        # All style blocks are computed together, so all are cached for the next block's call.
        def hash_all_blocks() -> dict[str, np.ndarray]:
            return {block: hash_labels(grams) for block, grams in style_grams(document).items()}

        return document.once("style ids", hash_all_blocks)[self.name]

    def occurrences(self, document: Document, gram_indices: np.ndarray) -> list[Occurrence]:
        names = style_grams(document)[self.name]
        if self.name == "punctuation":
            spans = punctuation_spans(document.text)
            return [Occurrence(names[index], chars=spans[index]) for index in gram_indices]
        words = style_gram_words(document, self.name)
        return [Occurrence(names[index], words[index]) for index in gram_indices]


def _occurrences_at(names: Sequence[str], spans: Sequence[Span]) -> list[Occurrence]:
    return [Occurrence(name, chars=[span]) for name, span in zip(names, spans, strict=True)]


def _character_spans(word_spans: Sequence[Span], word_ranges: Sequence[Span]) -> list[Span]:
    """Convert ranges of words to ranges of characters. `word_spans` has the start and end of every word."""
    return [(word_spans[first][0], word_spans[end - 1][1]) for first, end in word_ranges]


def _spans_before_respacing(respaced: str, original: str, spans: Sequence[Span]) -> list[Span]:
    """Map spans of a text whose white space was changed back to spans of the original text.

    The results have no white space at their ends. A span of nothing but white space becomes (0, 0).
    """
    # The n-th visible character of one text corresponds to the n-th visible character of the other.
    respaced_visible = _visible_positions(respaced)
    original_visible = _visible_positions(original)
    visible_ranges = np.searchsorted(respaced_visible, np.reshape(spans, (-1, 2))).clip(max=len(original_visible))
    original_spans = []
    for first, end in visible_ranges.tolist():
        if first < end:
            original_spans.append((int(original_visible[first]), int(original_visible[end - 1]) + 1))
        else:
            original_spans.append((0, 0))
    return original_spans


def _visible_positions(text: str) -> np.ndarray:
    return np.flatnonzero(~np.isin(code_points(text), _WHITE_SPACE))
