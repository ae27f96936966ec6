"""Line breaks that a page's width made, and those that the writer did."""

import re
from collections.abc import Sequence
from itertools import chain, compress, pairwise, starmap
from typing import NamedTuple

import numpy as np
import regex

from dtgrams.corpus.text.words import UNSPACED, word_list

NARROWEST, WIDEST = 24, 200
# Lines in a proportional font, or wrapped by hand, differ in length by this share.
_RAGGED = 0.25
# Text with a longer line than this, that is not wrapped, has whole paragraphs on its lines.
_PARAGRAPH_CHARS = 120
_ENDS_SENTENCE = re.compile(r"""[.!?:…。！？।]["'”’“»«)\]_」]*$""")
_BROKEN_WORD = regex.compile(r"(?<!\w)(\w+)-\n(\w+)")
# These start at the hyphen, which is far quicker to find than every word.
_AROUND_BREAK = regex.compile(r"-\n(?<=(\w+)-\n)(\w+)")
_AROUND_HYPHEN = regex.compile(r"-(?<=(\w+)-)(\w+)")
# Before these the hyphen stands for a word's missing half, as in `short- and long-term`.
_SUSPENDED = re.compile(r"(?<=\w-)\n(?=(?:and|or|und|oder|bis|sowie|en|of|et|ou)\s)")
_WITHIN_UNSPACED = regex.compile(rf"\n(?<=(?:{UNSPACED}\p{{M}}*|[、。，！？」])\n)(?={UNSPACED}|[、。，！？「」])")
# A line may be broken beside a dash that has no spaces round it.
_AT_DASH = re.compile(r"\n(?:(?<=[^\s-]--\n)(?!--)|(?<=\S[—–]\n)|(?=(?:--+|—)[^\s-]))")
_BLANK_LINES = re.compile(r"\n\s*\n")


def unwrapped(text: str) -> str:
    """Each paragraph on one line, with a blank line between two. Short lines, as in an address, stay."""
    blocks = [[line.rstrip() for line in block.strip("\n").split("\n")] for block in _BLANK_LINES.split(text.rstrip())]
    if all(len(block) == 1 for block in blocks):
        return "\n\n".join(block[0].lstrip() for block in blocks)
    page = _Page.of(blocks)
    runs: list[list[str]] = []
    partings, fulls = [], iter(page.is_full)
    for block in blocks:
        for (line, following), is_full in zip(pairwise(["", *block]), chain([False], fulls), strict=False):
            if (page.lacks_blanks or not is_full) and (parting := page.parting(line, following, is_full)):
                runs.append([])
                partings.append(parting)
            runs[-1].append(following)
    return "".join(map("".join, zip(partings, joined_lines(runs), strict=True))).lstrip()


class _Page(NamedTuple):
    """How a text is laid out.

    Attributes:
        width: The usual length of a full line, or 0 if the text is not wrapped.
        widest: The length of its longest full line.
        lacks_blanks: Whether its paragraphs have no blank line between them.
        is_full: For each line that another follows, whether it had no room for the next word.
    """

    width: int
    widest: int
    lacks_blanks: bool
    is_full: list[bool]

    @classmethod
    def of(cls, blocks: list[list[str]]) -> "_Page":
        breaks = [pair for block in blocks for pair in pairwise(block)]
        lengths = np.array([len(line) for block in blocks for line in block])
        width, is_full = _width(breaks, lengths)
        widest = int(lengths[lengths <= (1 + _RAGGED) * width].max(initial=0))
        indented = (pair for pair in compress(breaks, is_full) if pair[1][:1].isspace())
        ends = is_full.count(False) + sum(starmap(_is_indented, indented))
        return cls(width, widest, ends >= len(blocks) and (width > 0 or lengths.max() > _PARAGRAPH_CHARS), is_full)

    def parting(self, line: str, following: str, is_full: bool) -> str:
        """What stands between two lines: nothing if they are one."""
        if not line:
            return "\n\n"
        ends_sentence = _ENDS_SENTENCE.search(line[-8:])
        if is_full:
            is_last = ends_sentence and (_reach(line, following) <= self.widest or _is_indented(line, following))
            return "\n\n" if self.lacks_blanks and is_last else ""
        if not ends_sentence and following.lstrip()[:1].islower():
            return "" if self.width and line.endswith("-") else "\n"
        return "\n\n" if self.lacks_blanks else "\n"


def joined_lines(paragraphs: Sequence[Sequence[str]]) -> list[str]:
    """Each paragraph's lines as one. The text's other words tell whether a hyphen at a line's end is spelling."""
    texts = ["\n".join(map(str.strip, lines)) for lines in paragraphs]
    whole = "\n\n".join(texts).lower()
    broken = _AROUND_BREAK.findall(whole) if "-\n" in whole else []
    words = set(word_list(whole)) if broken else set()
    compounds = set(_AROUND_HYPHEN.findall(whole)) if broken else set()
    # Where that does not tell, go by whether this text's typesetter broke words at all.
    is_hyphenated = sum("".join(each) in words for each in broken) > max(1, sum(each in compounds for each in broken))

    def mended(found: regex.Match[str]) -> str:
        parts = found[1].lower(), found[2].lower()
        is_one = found[2].islower() and parts not in compounds and ("".join(parts) in words or is_hyphenated)
        return found[1] + "-" * (not is_one) + found[2]

    texts = [_BROKEN_WORD.sub(mended, _SUSPENDED.sub(" ", text)) if "-\n" in text else text for text in texts]
    texts = [text if text.isascii() else _WITHIN_UNSPACED.sub("", text) for text in texts]
    return [_AT_DASH.sub("", text).replace("\n", " ") for text in texts]


def _width(breaks: list[tuple[str, str]], lengths: np.ndarray) -> tuple[int, list[bool]]:
    """The width that the text was wrapped at, or 0, and which of these lines are full."""
    own, reaches = np.array([len(line) for line, _ in breaks]), np.array(list(starmap(_reach, breaks)))
    width = int(np.sort(own)[3 * len(own) // 4])
    is_full = ((reaches >= (1 - _RAGGED) * width) & (own > 0) & (own <= 1.5 * width)).tolist()
    full = [line for line, _ in compress(breaks, is_full)]
    is_wrapped = (
        NARROWEST <= width <= WIDEST
        and 3 * len(full) >= len(breaks)
        and 4 * lengths[lengths > 1.5 * width].sum() < lengths.sum()
        and 2 * sum(not _ENDS_SENTENCE.search(line[-8:]) for line in full) >= len(full)
    )
    return (width, is_full) if is_wrapped else (0, [False] * len(breaks))


def _is_indented(line: str, following: str) -> bool:
    """Whether the following line starts a sentence farther in, as a paragraph's first does."""
    is_deeper = len(following) - len(following.lstrip()) > len(line) - len(line.lstrip())
    return is_deeper and bool(_ENDS_SENTENCE.search(line[-8:]))


def _reach(line: str, following: str) -> int:
    """How long the line would be with the next word."""
    return len(line) + 1 + len(following.lstrip().partition(" ")[0])
