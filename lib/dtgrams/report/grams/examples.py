"""A gram in a sentence, quoted as it was written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np

from dtgrams.document import Document
from dtgrams.features.blocks import Occurrence
from dtgrams.syntax.alignment import Span, word_spans
from dtgrams.syntax.trees import Parse

_PLEASANT_CHARS, _CONTEXT_CHARS = 70, 120
_SENTENCE_END = re.compile(r"""[.!?]["')\]]*\s+|[。！？।]\s*|\n+""")


@dataclass(frozen=True)
class Example:
    """A passage of `source`, with the characters that show a gram.

    Attributes:
        parse: Its trees, if it has any. `spans` then has each word's characters, and `words` the gram's words.
        is_cut: Whether it starts, and whether it ends, within a sentence.
    """

    source: Document
    text: str
    marks: Sequence[Span]
    parse: Parse | None = None
    spans: Sequence[Span] = ()
    words: Sequence[int] = ()
    is_cut: tuple[bool, bool] = (False, False)

    def quotation(self) -> list[tuple[str, bool]]:
        """The passage in runs, each with whether it is marked."""
        marked = {at for span in self.marks for at in range(*span)}
        runs = groupby(range(len(self.text)), marked.__contains__)
        return [("".join(self.text[at] for at in run), is_marked) for is_marked, run in runs]

    def parsed(self, parse: Parse) -> "Example":
        """With trees for a passage that had none."""
        spans = word_spans(self.text, parse)
        words = [
            at for at, own in enumerate(spans) if any(own[0] < end and start < own[1] for start, end in self.marks)
        ]
        return replace(self, parse=parse, spans=spans, words=words)


def example_of(document: Document, occurrences: Sequence[Occurrence]) -> Example | None:
    """Of some occurrences of one gram, the one whose sentence is easiest to read. None if they have no place."""
    found = [_in_trees(document, words) for each in occurrences if (words := [at for at in each.words if at >= 0])]
    found += [_in_text(document, each.chars) for each in occurrences if any(end for _, end in each.chars)]
    return min(
        (each for each in found if each.text),
        key=lambda each: (any(each.is_cut), abs(len(each.text) - _PLEASANT_CHARS)),
        default=None,
    )


def _in_trees(document: Document, words: list[int]) -> Example:
    parse = document.trees
    spans = document.once("spans of parsed words", partial(word_spans, document.text, parse))
    ends = np.cumsum([0, *parse.sentence_lengths])
    first, last = (np.searchsorted(ends, (min(words), max(words)), side="right") - 1).tolist()
    low, high = int(ends[first]), int(ends[last + 1])
    offset = spans[low][0]
    own = [(start - offset, end - offset) for start, end in spans[low:high]]
    text, marked = document.text[offset : spans[high - 1][1]], [word - low for word in words]
    return Example(document, text, [own[word] for word in marked], parse.slice_sentences(first, last + 1), own, marked)


def _in_text(document: Document, marks: Sequence[Span]) -> Example:
    text, start, end = document.text, marks[0][0], marks[-1][1]
    low, high = max(0, start - _CONTEXT_CHARS), min(len(text), end + _CONTEXT_CHARS)
    breaks = [found.end() for found in _SENTENCE_END.finditer(text, low, high)]
    before = [at for at in breaks if at <= start] or [0] * (low == 0)
    after = [at for at in breaks if at >= end] or [high] * (high == len(text))
    # Without a sentence's end in reach, a space will do.
    low = before[-1] if before else max(low, text.find(" ", low, start) + 1)
    high = after[0] if after else max(end, text.rfind(" ", end, high))
    own = [(first - low, last - low) for first, last in marks]
    return Example(document, text[low:high].rstrip(), own, is_cut=(not before, not after))
