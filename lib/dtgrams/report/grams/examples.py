"""Quote a passage that shows a gram, spelt as its author wrote it.

A gram is a short pattern of characters, words or tags that a method counts. A span is the start and the end of a
stretch of characters.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np

from dtgrams.document import Document
from dtgrams.features.blocks import Occurrence
from dtgrams.syntax.alignment import Span, word_spans
from dtgrams.trees import Parse

# A passage of about this length is easiest to read.
_IDEAL_PASSAGE_CHARS = 70
# Without a parse, the ends of a sentence are sought up to this far on each side of the gram.
_MAX_CONTEXT_CHARS = 120
_SENTENCE_END = re.compile(r"""[.!?]["')\]]*\s+|[。！？।]\s*|\n+""")


@dataclass(frozen=True)
class Example:
    """A passage, usually one sentence, in which a gram is marked.

    Attributes:
        source: The document that the passage is from.
        text: The passage.
        marks: The spans of `text` that make up the gram.
        parse: The passage's dependency trees, if it has been parsed.
        word_spans: The span in `text` of each word of `parse`.
        marked_words: The numbers of the words of `parse` that make up the gram.
        starts_mid_sentence: Whether the start of the passage's first sentence was cut off.
        ends_mid_sentence: Whether the end of its last sentence was cut off.
    """

    source: Document
    text: str
    marks: Sequence[Span]
    parse: Parse | None = None
    word_spans: Sequence[Span] = ()
    marked_words: Sequence[int] = ()
    starts_mid_sentence: bool = False
    ends_mid_sentence: bool = False

    def quotation(self) -> list[tuple[str, bool]]:
        """Split the passage into marked and unmarked stretches, and return each one's text and whether it is marked."""
        marked_positions: set[int] = set()
        for start, end in self.marks:
            marked_positions.update(range(start, end))
        stretches = []
        for is_marked, positions in groupby(range(len(self.text)), key=lambda position: position in marked_positions):
            stretches.append(("".join(self.text[position] for position in positions), is_marked))
        return stretches

    def with_parse(self, parse: Parse) -> "Example":
        """Return a copy that has a parse of the passage. Every word that overlaps a mark counts as marked."""
        spans = word_spans(self.text, parse)
        marked_words = []
        for word, (word_start, word_end) in enumerate(spans):
            if any(word_start < mark_end and mark_start < word_end for mark_start, mark_end in self.marks):
                marked_words.append(word)
        return replace(self, parse=parse, word_spans=spans, marked_words=marked_words)


def example_of(document: Document, occurrences: Sequence[Occurrence]) -> Example | None:
    """Return the most readable example among some occurrences of one gram, or None if none of them has a location."""
    examples = []
    for occurrence in occurrences:
        # A negative word number is padding, which stands for no word of the text.
        words = [word for word in occurrence.words if word >= 0]
        if words:
            examples.append(_example_from_words(document, words))
    for occurrence in occurrences:
        # Other occurrences are located by spans of characters, and not by words of the parse.
        if any(end for _, end in occurrence.chars):
            examples.append(_example_from_spans(document, occurrence.chars))
    return min((example for example in examples if example.text), key=_reading_effort, default=None)


def _reading_effort(example: Example) -> tuple[bool, int]:
    """Return a sort key that puts whole sentences first, and among them those that are nearest to the ideal length."""
    is_cut = example.starts_mid_sentence or example.ends_mid_sentence
    return is_cut, abs(len(example.text) - _IDEAL_PASSAGE_CHARS)


def _example_from_words(document: Document, words: list[int]) -> Example:
    """Return the sentences that hold some words of the document's parse, with those words marked."""
    parse = document.trees
    # `once` computes the spans on the first call, and caches them on the document.
    document_spans = document.once("spans of parsed words", partial(word_spans, document.text, parse))
    sentence_starts = np.cumsum([0, *parse.sentence_lengths])
    sentence_numbers = np.searchsorted(sentence_starts, (min(words), max(words)), side="right") - 1
    first_sentence, last_sentence = sentence_numbers.tolist()
    first_word = int(sentence_starts[first_sentence])
    end_word = int(sentence_starts[last_sentence + 1])
    passage_start, _ = document_spans[first_word]
    _, passage_end = document_spans[end_word - 1]

    # Within the example, characters and words are counted from the start of the passage.
    spans = [(start - passage_start, end - passage_start) for start, end in document_spans[first_word:end_word]]
    marked_words = [word - first_word for word in words]
    return Example(
        source=document,
        text=document.text[passage_start:passage_end],
        marks=[spans[word] for word in marked_words],
        parse=parse.slice_sentences(first_sentence, last_sentence + 1),
        word_spans=spans,
        marked_words=marked_words,
    )


def _example_from_spans(document: Document, spans: Sequence[Span]) -> Example:
    """Return the sentence around some spans of the document's text. Its ends are guessed from the punctuation."""
    text = document.text
    gram_start, _ = spans[0]
    _, gram_end = spans[-1]
    context_start = max(0, gram_start - _MAX_CONTEXT_CHARS)
    context_end = min(len(text), gram_end + _MAX_CONTEXT_CHARS)

    boundaries = [match.end() for match in _SENTENCE_END.finditer(text, context_start, context_end)]
    boundaries_before = [position for position in boundaries if position <= gram_start]
    boundaries_after = [position for position in boundaries if position >= gram_end]
    # The start and the end of the whole text are boundaries of sentences too.
    if context_start == 0:
        boundaries_before.insert(0, 0)
    if context_end == len(text):
        boundaries_after.append(len(text))

    # If no sentence boundary is near enough, the passage is cut at the farthest space.
    after_first_space = max(context_start, text.find(" ", context_start, gram_start) + 1)
    at_last_space = max(gram_end, text.rfind(" ", gram_end, context_end))
    passage_start = boundaries_before[-1] if boundaries_before else after_first_space
    passage_end = boundaries_after[0] if boundaries_after else at_last_space
    return Example(
        source=document,
        text=text[passage_start:passage_end].rstrip(),
        marks=[(start - passage_start, end - passage_start) for start, end in spans],
        starts_mid_sentence=not boundaries_before,
        ends_mid_sentence=not boundaries_after,
    )
