"""The kinds of gram that methods weigh. A block gives their ids in a text, and says what and where one of them is."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from dtgrams.corpus.text.words import WORD, code_points
from dtgrams.document import Document
from dtgrams.features import surface
from dtgrams.features.grams import Grams
from dtgrams.features.names import feature_named
from dtgrams.features.style.counts import mark_spans, style_blocks, style_words
from dtgrams.features.vectors.ids import hashes
from dtgrams.syntax.alignment import Span


class Occurrence(NamedTuple):
    """One gram in one text: its words in the text's trees, where -1 is padding, or else its runs of characters."""

    gram: str
    words: Sequence[int] = ()
    chars: Sequence[Span] = ()


class Block(Hashable, Protocol):
    @property
    def name(self) -> str: ...

    def ids(self, document: Document) -> np.ndarray: ...

    def occurrences(self, document: Document, places: np.ndarray) -> list[Occurrence]:
        """The grams at some places in `ids`."""


@dataclass(frozen=True)
class FeatureBlock:
    """The grams of a feature, such as `words` or `pq-2-3-upos`."""

    name: str

    def ids(self, document: Document) -> np.ndarray:
        return Grams(document).ids(self.name)

    def occurrences(self, document: Document, places: np.ndarray) -> list[Occurrence]:
        grams, feature, text = Grams(document), feature_named(self.name), document.text
        names = grams.names(self.name, places)
        if feature.kind == "path":
            # A path through the graph may join words of several sentences.
            return list(map(Occurrence, names))
        positions = grams.positions(self.name)[places].tolist()
        if feature.needs_parse:
            return list(map(Occurrence, names, positions))
        lowered, runs = text.lower(), [(own[0], own[-1] + 1) for own in positions]
        if feature.kind == "char":
            spans = _respaced(" ".join(lowered.split()), lowered, runs)
        else:
            spans = _joined(document.once("word spans", lambda: [each.span() for each in WORD.finditer(lowered)]), runs)
        return [Occurrence(name, chars=[span]) for name, span in zip(names, _before_lowering(text, spans), strict=True)]


@dataclass(frozen=True)
class SurfaceBlock:
    """One of the blend's: `characters`, `words and marks`, or `masked text`, which shows only the `common` words."""

    name: str
    common: frozenset[str] = field(default=frozenset(), repr=False)

    def ids(self, document: Document) -> np.ndarray:
        return self._ngrams(document.text).ids()

    def occurrences(self, document: Document, places: np.ndarray) -> list[Occurrence]:
        text, ngrams = document.text, self._ngrams(document.text)
        runs = [ngrams.span(place) for place in places.tolist()]
        if isinstance(ngrams.labels, str):
            names, spans = [ngrams.labels[slice(*run)] for run in runs], _respaced(ngrams.labels, text, runs)
        else:
            names = [" ".join(ngrams.labels[slice(*run)]) for run in runs]
            spans = _before_lowering(text, _joined(surface.word_spans(text), runs))
        return [Occurrence(name, chars=[span]) for name, span in zip(names, spans, strict=True)]

    def _ngrams(self, text: str) -> surface.Ngrams:
        if self.name == "masked text":
            return surface.masked(text, self.common)
        return surface.characters(text) if self.name == "characters" else surface.words(text)


@dataclass(frozen=True)
class StyleBlock:
    """One of the adapted method's."""

    name: str

    def ids(self, document: Document) -> np.ndarray:
        every = document.once("style ids", lambda: {name: hashes(own) for name, own in style_blocks(document).items()})
        return every[self.name]

    def occurrences(self, document: Document, places: np.ndarray) -> list[Occurrence]:
        names = style_blocks(document)[self.name]
        if self.name == "punctuation":
            spans = mark_spans(document.text)
            return [Occurrence(names[place], chars=spans[place]) for place in places]
        words = style_words(document, self.name)
        return [Occurrence(names[place], words[place]) for place in places]


def _joined(spans: Sequence[Span], runs: Sequence[Span]) -> list[Span]:
    """From runs of words to runs of characters."""
    return [(spans[first][0], spans[end - 1][1]) for first, end in runs]


def _respaced(changed: str, text: str, spans: Sequence[Span]) -> list[Span]:
    """Spans of a text whose white space was changed, as spans of the text itself, without white space at their ends."""
    theirs, ours = (np.flatnonzero(~np.isin(code_points(each), (9, 10, 32))) for each in (changed, text))
    found = np.searchsorted(theirs, np.reshape(spans, (-1, 2))).clip(max=len(ours)).tolist()
    return [(int(ours[first]), int(ours[end - 1]) + 1) if first < end else (0, 0) for first, end in found]


def _before_lowering(text: str, spans: list[Span]) -> list[Span]:
    """Turkish İ becomes two characters in lower case."""
    dotted = np.flatnonzero(code_points(text) == ord("İ"))
    dots = dotted + np.arange(1, len(dotted) + 1)
    return [(start - int(dots.searchsorted(start, "right")), end - int(dots.searchsorted(end))) for start, end in spans]
