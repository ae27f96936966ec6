"""Splitting a text into words, and measuring its length, in any script."""

import re
from collections.abc import Callable

import numpy as np
import regex

# Scripts that put no spaces between words. Each of their characters, with its combining marks, counts as a word.
UNSPACED_CHARACTER = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
# In the `regex` library, unlike in `re`, `\w` includes the vowel signs of Devanagari and its relatives.
_WORD_PATTERN = rf"[\w--{UNSPACED_CHARACTER}]+|[\w&&{UNSPACED_CHARACTER}]\p{{M}}*"
WORD = regex.compile(_WORD_PATTERN, regex.V1)
# A word, one punctuation mark or symbol, or a line break.
WORD_OR_MARK = regex.compile(rf"{_WORD_PATTERN}|[^\w\s]|\n", regex.V1)

# This takes the place of a word that the user has hidden. It counts as one word, but never as a frequent word.
HIDDEN_WORD = "_"

# Unicode's main Latin blocks end at U+024F. Within them `_LATIN_WORD` equals `WORD`, and is several times faster.
_BEYOND_LATIN = re.compile("[^\0-\u024f]")
_IS_LATIN_WORD_CHARACTER = np.array([bool(WORD.match(chr(code))) for code in range(0x250)])
_LATIN_WORD_CHARACTERS = "".join(chr(code) for code in np.flatnonzero(_IS_LATIN_WORD_CHARACTER))
_LATIN_WORD = re.compile(f"[{_LATIN_WORD_CHARACTERS}]+")
_LATIN_MARKS = "".join(regex.findall(r"[^\w\s]", "".join(map(chr, range(0x250)))))
_LATIN_WORD_OR_MARK = re.compile(f"{_LATIN_WORD.pattern}|[{re.escape(_LATIN_MARKS)}\n]")
# With a group, `split` returns the words as well as what lies between them.
_WORD_AS_GROUP = regex.compile(f"({_WORD_PATTERN})", regex.V1)
_LATIN_WORD_AS_GROUP = re.compile(f"({_LATIN_WORD.pattern})")
_ORDINARY_ASCII = b"\t\n" + bytes(range(32, 127))

# A text in Chinese characters (ideographs) is about a third as long as its English translation, and a text in kana or
# Hangul (syllables) about half as long. So `text_length` counts an ideograph as three and a syllable as two.
_IDEOGRAPH_LENGTH = 3
_IDEOGRAPHS = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]+")
_SYLLABLES = re.compile("[\u3041-\u30ff\uac00-\ud7a3]+")


def lower_case(text: str) -> str:
    """Return the text in lower case, with as many characters as it had.

    Turkish and Azerbaijani pair `İ` with `i`, and `I` with `ı`. A text with more of `ı` than of `I` is taken for such.
    """
    if text.isascii():
        return text.lower()
    if "ı" in text and text.count("ı") >= text.count("I"):
        text = text.replace("I", "ı")
    return text.replace("İ", "i").lower()


def word_list(text: str) -> list[str]:
    """Return the text's words in lower case, without punctuation."""
    lowered = lower_case(text)
    pattern = _LATIN_WORD if _is_latin(lowered) else WORD
    return pattern.findall(lowered)


def words_and_marks(text: str) -> list[str]:
    """Return what `WORD_OR_MARK` finds in the text."""
    return (_LATIN_WORD_OR_MARK if _is_latin(text) else WORD_OR_MARK).findall(text)


def replace_words(text: str, replacement_for: Callable[[str], str]) -> str:
    """Return the text with each word replaced. With a cached function, this is several times faster than `WORD.sub`."""
    pattern = _LATIN_WORD_AS_GROUP if _is_latin(text) else _WORD_AS_GROUP
    pieces = pattern.split(text)
    pieces[1::2] = map(replacement_for, pieces[1::2])
    return "".join(pieces)


def word_starts(text: str) -> np.ndarray:
    """Return the character offset at which each word starts."""
    if not _is_latin(text):
        return np.array([word.start() for word in WORD.finditer(text)], dtype=np.int32)
    is_in_word = _IS_LATIN_WORD_CHARACTER[code_points(text)]
    previous_is_in_word = np.append(False, is_in_word[:-1])
    return np.flatnonzero(is_in_word & ~previous_is_in_word).astype(np.int32)


def code_points(text: str) -> np.ndarray:
    """Return the Unicode code point of each character."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)


def text_length(text: str) -> int:
    """Return the number of characters, counting a Chinese one as three, and a kana or Hangul syllable as two.

    The weights let one threshold of length mean about the same amount of text in every language.
    """
    if text.isascii():
        return len(text)
    non_ascii = unusual_characters(text)
    ideographs = len("".join(_IDEOGRAPHS.findall(non_ascii)))
    syllables = len("".join(_SYLLABLES.findall(non_ascii)))
    # `len` has already counted every character once.
    return len(text) + (_IDEOGRAPH_LENGTH - 1) * ideographs + syllables


def unusual_characters(text: str) -> str:
    """Return the text without its printable ASCII, tabs and line feeds. Other control characters remain.

    Most texts have few such characters, so searching the result is far faster than searching the text.
    """
    return text.encode(errors="surrogatepass").translate(None, _ORDINARY_ASCII).decode(errors="surrogatepass")


def ascii_lowered_bytes(text: str) -> bytes:
    """Return the text as UTF-8 with A to Z in lower case, so that an ASCII word can be found in either case.

    `str.lower`, which handles all of Unicode, takes several times as long.
    """
    return text.encode(errors="surrogatepass").lower()


def _is_latin(text: str) -> bool:
    return text.isascii() or not _BEYOND_LATIN.search(unusual_characters(text))
