"""Cutting texts into parts, and joining them.

There are four kinds of part:

- A segment is one of several equal parts that together make up a text. Its length is counted in characters.
- An excerpt is a single part from the middle of a text.
- A sample is a run of exactly so many words, as stylometry uses for Burrows's Delta.
- A window is a run of exactly so many characters of a plain string. A rolling window is a run of words instead, which
  slides along a text.

A parsed text's characters and its trees are cut separately, and the trees only between sentences. The two need not
line up exactly, because nothing that is counted needs to match characters with trees. An encoder's states go with the
trees.

A work is what a text was taken from, such as a novel. Every part remembers its work, so that cross-validation can keep
the parts of one work together.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from dtgrams.corpus.text.words import word_starts
from dtgrams.document import Document
from dtgrams.encoder.states import EncoderStates
from dtgrams.errors import SettingsError
from dtgrams.hashing import digest
from dtgrams.trees import Parse

# Methods that count words and characters read long texts in segments of at least this length.
LONG_SEGMENT_CHARS = 6_000
_MIN_SEGMENT_CHARS = 20

MIN_SAMPLE_WORDS = 20
# A limit on the samples from one text. They are much alike, so more would add time and little else, and would let one
# long novel outweigh the other texts.
MAX_SAMPLES = 20
_SHORT_TEXT_WORDS = 100
# A rolling window moves by a fifth of its length at a time, or by more if that would give too many windows.
_STEPS_PER_WINDOW = 5
_MAX_ROLLING_WINDOWS = 400


def segment_texts(texts: Sequence[Document], length: int | None) -> tuple[list[Document], np.ndarray]:
    """Cut each text into as many equal segments of at least `length` characters as fit.

    Return all the segments, and for each segment the index of its text. A text that is too short for two segments
    stays whole, and so does every text if `length` is None.
    """
    segments_by_text = []
    for text in texts:
        count = len(text.text) // length if length else 1
        segments_by_text.append(split_evenly(text, count))
    return flatten_segments(segments_by_text)


def sample_segments(document: Document, length: int, max_count: int) -> list[Document]:
    """Cut a text as `segment_texts` does, and return up to `max_count` of the segments, at even intervals."""
    count = min(len(document.text) // length, _max_segments(document))
    if count <= max_count:
        return split_evenly(document, count)

    def cut() -> list[Document]:
        return [_segment(document, index, count) for index in evenly_spaced(count, max_count).tolist()]

    return document.once(("segments", count, max_count), cut)


def flatten_segments(segments_by_text: Sequence[Sequence[Document]]) -> tuple[list[Document], np.ndarray]:
    """Return the segments of all texts in one list, and for each segment the index of its text."""
    all_segments = [segment for segments in segments_by_text for segment in segments]
    counts = [len(segments) for segments in segments_by_text]
    return all_segments, np.repeat(np.arange(len(segments_by_text)), counts)


def split_evenly(document: Document, count: int) -> list[Document]:
    """Cut a text into `count` equal segments, or into fewer if it is too short for so many."""
    count = min(count, _max_segments(document))
    if count < 2:
        return [document]
    return document.once(("segments", count), lambda: [_segment(document, index, count) for index in range(count)])


def excerpt(document: Document, length: int) -> Document:
    """Cut a text into segments of about `length` characters, and return the middle one, or the later of two.

    A text that is not much longer than `length` is returned whole.
    """
    count = min(round(len(document.text) / length), _max_segments(document))
    if count < 2:
        return document
    return document.once(("excerpt", count), lambda: _segment(document, count // 2, count))


def _max_segments(document: Document) -> int:
    """Return the number of segments that a text can be cut into. Each segment of a parsed text needs a sentence."""
    if document.parse:
        return len(document.parse.sentence_lengths)
    return len(document.text) // _MIN_SEGMENT_CHARS


def _segment(document: Document, index: int, count: int) -> Document:
    """Return segment number `index` of `count`, which has that share of the characters and of the sentences."""

    def bounds(length: int) -> tuple[int, int]:
        return length * index // count, length * (index + 1) // count

    first_char, end_char = bounds(len(document.text))
    sentences = bounds(len(document.parse.sentence_lengths)) if document.parse else None
    return _part(document, document.text[first_char:end_char], sentences)


def _part(document: Document, text: str, sentences: tuple[int, int] | None) -> Document:
    """Return a part of a document, given its text and, if the document is parsed, the range of its sentences."""
    parse = document.trees.slice_sentences(*sentences) if sentences else None
    states = document.states.slice_sentences(*sentences) if sentences and document.states else None
    return replace(document, text=text, parse=parse, states=states, work=work_of(document))


def character_windows(text: str, length: int, max_windows: int) -> list[str]:
    """Return up to `max_windows` evenly spaced runs of `length` characters. A shorter text is its only window."""
    count = max(1, min(max_windows, len(text) // length))
    windows = []
    for index in range(count):
        middle = len(text) * (2 * index + 1) // (2 * count)
        start = max(0, middle - length // 2)
        windows.append(text[start : start + length])
    return windows


def check_sample(words: int | None) -> None:
    """Raise if a sample size, in words, is too small. None and 0 are allowed."""
    if words and words < MIN_SAMPLE_WORDS:
        raise SettingsError(
            f"a sample must have {MIN_SAMPLE_WORDS} words or more, not {words}; use 0 to keep the texts whole"
        )


def short_text_remarks(word_counts: Sequence[int]) -> list[str]:
    """Return a list with one warning if most texts are too short for reliable frequencies, or else an empty list."""
    median = np.median(word_counts)
    if median < _SHORT_TEXT_WORDS:
        return [f"Half of the texts have {median:.0f} words or fewer. Frequencies in such short texts are unreliable."]
    return []


def word_count(document: Document) -> int:
    return len(_word_offsets(document))


def sample_starts(text_words: int, sample_words: int, max_samples: int = 0) -> list[int]:
    """Return the index of the first word of each consecutive sample in a text of `text_words` words.

    If more than `max_samples` fit, that many are chosen at even intervals; 0 means no limit. The list is empty if
    fewer than two samples fit, or if `sample_words` is 0.
    """
    count = text_words // sample_words if sample_words else 0
    if count < 2:
        return []
    return (evenly_spaced(count, max_samples or count) * sample_words).tolist()


def rolling_window_starts(text_words: int, window: int) -> np.ndarray:
    """Return the index of each window's first word. The windows overlap, and the last one ends where the text does."""
    last_start = text_words - window
    if last_start == 0:
        return np.array([0])
    steps = max(1, last_start * _STEPS_PER_WINDOW // window)
    return np.linspace(0, last_start, min(_MAX_ROLLING_WINDOWS, steps + 1)).astype(int)


def word_samples(document: Document, words: int, max_samples: int = 0) -> list[Document]:
    """Cut a text into samples of `words` words, with ids such as `novel#3`. A text too short for two stays whole."""

    def cut() -> list[Document]:
        samples = []
        for start in sample_starts(word_count(document), words, max_samples):
            sample = _word_range(document, start, start + words)
            samples.append(replace(sample, id=f"{document.id}#{start // words + 1}"))
        return samples

    return document.once(("samples", words, max_samples), cut) or [document]


def middle_words(document: Document, words: int) -> Document:
    """Return the `words` words in the middle of a text, which must have at least that many."""
    start = (word_count(document) - words) // 2
    return _word_range(document, start, start + words)


def _word_range(document: Document, first_word: int, end_word: int) -> Document:
    """Return the part of a text from word number `first_word` up to, but not including, `end_word`."""
    offsets = _word_offsets(document)
    first_char = offsets[first_word] if first_word else 0
    end_char = offsets[end_word] if end_word < len(offsets) else None
    sentences = _sentences_in_range(document.parse, first_word, end_word, len(offsets)) if document.parse else None
    return _part(document, document.text[first_char:end_char].strip(), sentences)


def _sentences_in_range(parse: Parse, first_word: int, end_word: int, text_words: int) -> tuple[int, int]:
    """Return the range of the sentences whose middles lie in a range of the text's words. It is never empty."""
    lengths = np.array(parse.sentence_lengths)
    # The parser also counts punctuation as words, so its positions are rescaled to the text's number of words.
    middles = (lengths.cumsum() - lengths / 2) / lengths.sum() * text_words
    first_sentence, end_sentence = np.searchsorted(middles, (first_word, end_word)).tolist()
    first_sentence = min(first_sentence, len(lengths) - 1)
    return first_sentence, max(end_sentence, first_sentence + 1)


def _word_offsets(document: Document) -> np.ndarray:
    """Return the index of the first character of each word."""
    return document.once("word starts", lambda: word_starts(document.text))


def join_texts(texts: Sequence[Document]) -> Document:
    """Join texts in one language into one, which takes its id, author and work from the first.

    The result is parsed, or encoded, only if all the texts are.
    """
    if len(texts) == 1:
        return texts[0]
    parse = None
    if all(text.parse for text in texts):
        parse = Parse.joined([text.trees for text in texts])
    all_states = [text.states for text in texts if text.states]
    states = EncoderStates.joined(all_states) if len(all_states) == len(texts) else None
    joined = "\n\n".join(text.text for text in texts)
    return replace(texts[0], text=joined, parse=parse, states=states, work=work_of(texts[0]))


def work_of(document: Document) -> str:
    """Return a key for the text's work. A text that names no work counts as a work by itself."""
    return document.work or text_hash(document)


def text_hash(document: Document) -> str:
    """Return a hash of the text. Sorting by it shuffles texts in a way that does not depend on how they were read."""
    if document.frequencies:
        return document.once("key", lambda: digest(document.word_shares.shares.tolist()))
    return document.once("key", lambda: digest(document.text))


def number_keys(keys: Sequence[Hashable]) -> np.ndarray:
    """Replace each key with a number. Distinct keys are numbered from 0, in the order of their first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=int)


def evenly_spaced(length: int, max_count: int) -> np.ndarray:
    """Return up to `max_count` evenly spaced indices into a sequence of this length, starting with 0."""
    count = min(length, max_count)
    return np.arange(count) * length // max(1, count)
