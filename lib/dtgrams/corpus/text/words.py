"""Words and lengths, in any script."""

import re

import numpy as np
import regex

# Each of these characters, with its marks, counts as a word, since nothing shows where their words end.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
# Unlike Python's own `\w`, this one has the vowel signs of Devanagari and its relatives.
_WORD = rf"[\w--{UNSPACED}]+|[\w&&{UNSPACED}]\p{{M}}*"
WORD = regex.compile(_WORD, regex.V1)
WORD_OR_MARK = regex.compile(rf"{_WORD}|[^\w\s]|\n", regex.V1)
# The same on Latin letters, where it is several times quicker.
_IS_LATIN_LETTER = np.array([bool(WORD.match(chr(code))) for code in range(0x250)])
_LATIN_WORD = re.compile(f"[{''.join(map(chr, np.flatnonzero(_IS_LATIN_LETTER)))}]+")
_USUAL = b"\t\n" + bytes(range(32, 127))
_BEYOND_LATIN = re.compile("[^\0-\u024f]")

# A text in these scripts has about a third, or half, of the characters of its English translation.
MOST_PER_CHARACTER = 3
_IDEOGRAPHS = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]+")
_SYLLABLES = re.compile("[\u3041-\u30ff\uac00-\ud7a3]+")


def word_list(text: str) -> list[str]:
    """Lower-cased words, without punctuation."""
    lowered = text.lower()
    return (_LATIN_WORD if _is_latin(lowered) else WORD).findall(lowered)


def word_starts(text: str) -> np.ndarray:
    """Where each word starts."""
    if not _is_latin(text):
        return np.array([word.start() for word in WORD.finditer(text)], dtype=np.int32)
    letters = _IS_LATIN_LETTER[code_points(text)]
    return np.flatnonzero(letters & ~np.append(False, letters[:-1])).astype(np.int32)


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)


def text_length(text: str) -> int:
    """Characters, of which a Chinese one counts as three, and a kana or a Hangul syllable as two."""
    if not (others := "" if text.isascii() else non_ascii_characters(text)):
        return len(text)
    ideographs, syllables = (sum(map(len, each.findall(others))) for each in (_IDEOGRAPHS, _SYLLABLES))
    return len(text) + (MOST_PER_CHARACTER - 1) * ideographs + syllables


def non_ascii_characters(text: str) -> str:
    """All characters but tabs, line feeds and printable ASCII. Most texts have few, so a search is far quicker here."""
    return text.encode(errors="surrogatepass").translate(None, _USUAL).decode(errors="surrogatepass")


def in_lower_ascii(text: str) -> bytes:
    """To look for an ASCII word in either case. Lowering all of Unicode takes several times as long."""
    return text.encode(errors="surrogatepass").lower()


def _is_latin(text: str) -> bool:
    return text.isascii() or not _BEYOND_LATIN.search(non_ascii_characters(text))
