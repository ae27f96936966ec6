"""Undoing line wrapping: removing the line breaks that a page's width forced, and keeping those the author chose.

A block is a run of lines with no blank line among them. A line is full if the next word would hardly have fitted
on it, which suggests that the break after it was forced.
"""

import re
from collections.abc import Sequence
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
import regex

from dtgrams.corpus.text.words import UNSPACED_CHARACTER, word_list

# The range of widths, in characters, at which wrapping is recognised.
MIN_WRAP_WIDTH = 24
MAX_WRAP_WIDTH = 200
# A text's usual width is the typical length of its full lines. In a proportional font, or if wrapped by hand, full
# lines differ from it by up to this share.
_WIDTH_TOLERANCE = 0.25
# A line of more than this many times the usual width was not wrapped at all.
_OVERLONG_FACTOR = 1.5
# If a text is not wrapped and has a longer line than this, each of its lines is taken for a paragraph.
_PARAGRAPH_LINE_CHARS = 120

_PARAGRAPH_BREAK = "\n\n"
_LINE_BREAK = "\n"
_NO_BREAK = ""

_BLANK_LINES = re.compile(r"\n\s*\n")
# A sentence's last mark, with any closing quotes and brackets. It is looked for only in a line's last characters.
_SENTENCE_END = re.compile(r"""[.!?:…。！？।]["'”’“»«)\]_」]*$""")
_LINE_TAIL = slice(-8, None)

_BROKEN_WORD = regex.compile(r"(?<!\w)(\w+)-\n(\w+)")
# These two find the halves of a hyphenated word. They match at the hyphen and look behind it,
# which is far faster than trying a match at every word.
_HALVES_AT_LINE_END = regex.compile(r"-\n(?<=(\w+)-\n)(\w+)")
_HALVES_WITHIN_LINE = regex.compile(r"-(?<=(\w+)-)(\w+)")
# Before these conjunctions a hyphen stands for a word's missing half, as in `short- and long-term`.
_CONJUNCTIONS = frozenset(["and", "or", "und", "oder", "bis", "sowie", "en", "of", "et", "ou"])
# Two kinds of line break are removed without leaving a space: one within a script such as Chinese, and one beside a
# dash that has no spaces round it.
_BREAK_IN_UNSPACED_SCRIPT = regex.compile(
    rf"\n(?<=(?:{UNSPACED_CHARACTER}\p{{M}}*|[、。，！？」])\n)(?={UNSPACED_CHARACTER}|[、。，！？「」])"
)
_BREAK_BESIDE_DASH = re.compile(r"\n(?:(?<=[^\s-]--\n)(?!--)|(?<=\S[—–]\n)|(?=(?:--+|—)[^\s-]))")


class _PageLayout(NamedTuple):
    """What the lengths of a text's lines show about how it was laid out.

    Attributes:
        width: The usual length of a full line, or 0 if the text is not wrapped.
        max_width: The length of the longest line that is within the tolerance of `width`.
        lacks_blank_lines: Whether paragraphs follow one another with no blank line between them.
        is_full: Whether each line is full, in order. The last line of each block has no entry.
    """

    width: int
    max_width: int
    lacks_blank_lines: bool
    is_full: list[bool]


def unwrap(text: str) -> str:
    """Put each paragraph on one line, with a blank line between two. Short lines, as in an address, stay apart."""
    block_texts = _BLANK_LINES.split(text.rstrip())
    blocks = [[line.rstrip() for line in block_text.strip("\n").split("\n")] for block_text in block_texts]
    if all(len(block) == 1 for block in blocks):
        return _PARAGRAPH_BREAK.join(block[0].lstrip() for block in blocks)

    layout = _measure_layout(blocks)
    full_flags = iter(layout.is_full)
    # Each group of lines becomes one line of the result, and its separator goes before it.
    groups: list[list[str]] = []
    separators = []
    for block in blocks:
        groups.append([block[0]])
        separators.append(_PARAGRAPH_BREAK)
        for line, next_line in pairwise(block):
            is_full = next(full_flags)
            may_break_here = layout.lacks_blank_lines or not is_full
            separator = _separator_between(line, next_line, is_full, layout) if may_break_here else _NO_BREAK
            if separator == _NO_BREAK:
                groups[-1].append(next_line)
            else:
                groups.append([next_line])
                separators.append(separator)
    pieces = [separator + line for separator, line in zip(separators, join_lines(groups), strict=True)]
    return "".join(pieces).lstrip()


def join_lines(paragraphs: Sequence[Sequence[str]]) -> list[str]:
    """Join each paragraph's lines into one line, and mend the words that were hyphenated at a line's end."""
    texts = ["\n".join(map(str.strip, lines)) for lines in paragraphs]
    if any("-\n" in text for text in texts):
        texts = _mend_broken_words(texts)
    joined = []
    for text in texts:
        if not text.isascii():
            text = _BREAK_IN_UNSPACED_SCRIPT.sub("", text)
        joined.append(_BREAK_BESIDE_DASH.sub("", text).replace("\n", " "))
    return joined


def _mend_broken_words(paragraphs: list[str]) -> list[str]:
    """Rejoin words that run over a line's end, dropping the hyphen of `gar-den` and keeping that of `well-known`.

    A word is spelt as it is elsewhere in the text. If it occurs nowhere else, its hyphen is dropped only if the
    typesetter seems to split words: more of the broken words occur elsewhere without a hyphen than with one.
    """
    whole_text = "\n\n".join(paragraphs).lower()
    broken_words = _HALVES_AT_LINE_END.findall(whole_text)
    words = set(word_list(whole_text)) if broken_words else set()
    compounds = set(_HALVES_WITHIN_LINE.findall(whole_text)) if broken_words else set()
    seen_as_one_word = sum(first + second in words for first, second in broken_words)
    seen_as_compound = sum(halves in compounds for halves in broken_words)
    typesetter_hyphenates = seen_as_one_word > max(1, seen_as_compound)
    unbroken_words = set()
    if typesetter_hyphenates and any(second in _CONJUNCTIONS for _, second in broken_words):
        unbroken_words = set(word_list(_BROKEN_WORD.sub(" ", whole_text)))

    def is_conjunction(first: str, second: str) -> bool:
        """Return whether the second half is a word of its own, and not an ending as in `giv-en` or `mark-et`."""
        if second not in _CONJUNCTIONS or first.lower() + second in words:
            return False
        # The conjunctions are from several languages. If the typesetter splits words, one counts only if the text also
        # uses it as a whole word. A Dutch text does so with `en` ("and"), and an English one does not.
        return not typesetter_hyphenates or second in unbroken_words

    def mend(match: regex.Match[str]) -> str:
        first, second = match.groups()
        next_character = match.string[match.end() : match.end() + 1]
        if next_character.isspace() and is_conjunction(first, second):
            return f"{first}- {second}"
        halves = (first.lower(), second.lower())
        may_be_one_word = second.islower() and halves not in compounds
        if may_be_one_word and (typesetter_hyphenates or "".join(halves) in words):
            return first + second
        return f"{first}-{second}"

    return [_BROKEN_WORD.sub(mend, paragraph) if "-\n" in paragraph else paragraph for paragraph in paragraphs]


def _measure_layout(blocks: list[list[str]]) -> _PageLayout:
    line_pairs = [pair for block in blocks for pair in pairwise(block)]
    line_lengths = np.array([len(line) for block in blocks for line in block])
    width, is_full = _find_wrap_width(line_pairs, line_lengths)
    max_width = int(line_lengths[line_lengths <= (1 + _WIDTH_TOLERANCE) * width].max(initial=0))

    # Count the paragraphs that seem to end within a block: at a line that is not full, or before an indent. If they
    # are at least as many as the blocks, the text does not mark its paragraphs with blank lines.
    ends_within_blocks = is_full.count(False)
    for line, next_line in compress(line_pairs, is_full):
        if next_line[:1].isspace() and _starts_indented_paragraph(line, next_line):
            ends_within_blocks += 1
    lacks_blank_lines = ends_within_blocks >= len(blocks) and (width > 0 or line_lengths.max() > _PARAGRAPH_LINE_CHARS)
    return _PageLayout(width, max_width, lacks_blank_lines, is_full)


def _find_wrap_width(line_pairs: list[tuple[str, str]], line_lengths: np.ndarray) -> tuple[int, list[bool]]:
    """Return the width at which the text was wrapped, or 0, and whether the first line of each pair is full.

    Args:
        line_pairs: Every two neighbouring lines of a block.
        line_lengths: The lengths of all lines, including the last line of each block.
    """
    lengths = np.array([len(line) for line, _ in line_pairs])
    lengths_with_next_word = np.array([_length_with_next_word(line, next_line) for line, next_line in line_pairs])
    # The upper quartile is swayed neither by the short lines that end paragraphs nor by a few overlong ones.
    width = int(np.sort(lengths)[3 * len(lengths) // 4])
    reaches_margin = lengths_with_next_word >= (1 - _WIDTH_TOLERANCE) * width
    is_full = (reaches_margin & (lengths > 0) & (lengths <= _OVERLONG_FACTOR * width)).tolist()
    full_lines = [line for line, _ in compress(line_pairs, is_full)]
    is_wrapped = (
        MIN_WRAP_WIDTH <= width <= MAX_WRAP_WIDTH
        # At least a third of the lines are full.
        and 3 * len(full_lines) >= len(line_pairs)
        # Less than a quarter of the text is in overlong lines.
        and 4 * line_lengths[line_lengths > _OVERLONG_FACTOR * width].sum() < line_lengths.sum()
        # At least half of the full lines stop in the middle of a sentence.
        and 2 * sum(not _SENTENCE_END.search(line[_LINE_TAIL]) for line in full_lines) >= len(full_lines)
    )
    if not is_wrapped:
        return 0, [False] * len(line_pairs)
    return width, is_full


def _separator_between(line: str, next_line: str, is_full: bool, layout: _PageLayout) -> str:
    """Return the break that belongs between two neighbouring lines. `is_full` describes the first of them."""
    if not line:
        return _PARAGRAPH_BREAK
    ends_sentence = _SENTENCE_END.search(line[_LINE_TAIL])
    if is_full:
        # A nearly full line may still end its paragraph: the next word would just have fitted, or is indented.
        ends_paragraph = ends_sentence and (
            _length_with_next_word(line, next_line) <= layout.max_width or _starts_indented_paragraph(line, next_line)
        )
        return _PARAGRAPH_BREAK if layout.lacks_blank_lines and ends_paragraph else _NO_BREAK
    sentence_continues = not ends_sentence and next_line.lstrip()[:1].islower()
    if sentence_continues:
        ends_in_broken_word = layout.width and line.endswith("-")
        return _NO_BREAK if ends_in_broken_word else _LINE_BREAK
    return _PARAGRAPH_BREAK if layout.lacks_blank_lines else _LINE_BREAK


def _starts_indented_paragraph(line: str, next_line: str) -> bool:
    """Return whether `line` ends a sentence and `next_line` is indented further than it."""
    indent = len(line) - len(line.lstrip())
    next_indent = len(next_line) - len(next_line.lstrip())
    return next_indent > indent and bool(_SENTENCE_END.search(line[_LINE_TAIL]))


def _length_with_next_word(line: str, next_line: str) -> int:
    """Return how long `line` would be with a space and the first word of `next_line`."""
    return len(line) + 1 + len(next_line.lstrip().partition(" ")[0])
