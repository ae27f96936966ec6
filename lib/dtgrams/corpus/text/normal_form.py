"""Normalising typography, so that the choices of an editor, a keyboard or a typesetter do not pass for style."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple

import regex

from dtgrams.corpus.text.words import unusual_characters
from dtgrams.corpus.text.wrapping import unwrap

_TERMINAL_ESCAPE_CODE = re.compile(r"\x1b\[[\d;]{0,30}[A-Za-z]")
_OTHER_LINE_END = re.compile("\r{1,3}\n|\r?\n?\f\r?\n?|[\r\v\x1c-\x1e\x85\u2028]")
_PARAGRAPH_SEPARATOR = re.compile("\u2029")
_SOFT_HYPHEN_AT_LINE_END = re.compile("\u00ad[ \t]*\n")
_OTHER_SPACE = re.compile("[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = regex.compile(
    r"[[\p{Cc}\p{Cs}\p{Default_Ignorable_Code_Point}\ufff9-\ufffc]--[\t\n\u200c\u200d]]+", regex.V1
)
# Zero-width joiners and non-joiners are part of the spelling in the Arabic and Indic scripts, and build emoji.
# After any other character they are noise.
_TAKES_JOINER = r"[[\u0600-\u0dff]\p{Extended_Pictographic}\p{Emoji_Modifier}]"
_NEEDLESS_JOINER = regex.compile(rf"(?<!{_TAKES_JOINER})[\u200c\u200d]+", regex.V1)
# Ligatures, the long s, the ellipsis, and letters of another width or font. Only these get Unicode's compatibility
# normalisation (NFKC), which on the whole text would also change x² and ½.
_PRESENTATION_FORMS = re.compile(
    "[Ĳĳſ…\ufb00-\ufdf0\ufe70-\ufefc\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f\U0001d400-\U0001d7ff]+"
)
# Marks that only stretch or decorate letters: the tatweel and its kin, strokes and lines through or under a letter,
# Hebrew cantillation, and the signs for reciting the Qur'an. Vowel points stay, since some languages spell with them.
_DECORATION = re.compile("[\u0640\u07fa\u180a\u0332-\u0337\u0591-\u05af\u05bd\u06d6-\u06dc\u06df-\u06e4\u06ea-\u06ed]+")
# Dictionaries and readers for learners mark the stress of a Cyrillic vowel.
_STRESS_MARK = re.compile("(?<=[аеиоуыэюяіїєАЕИОУЫЭЮЯІЇЄ])\u0301")
# Editions of Greek mark elision with a koronis, a smooth breathing, or a breathing on the last consonant.
_GREEK_ELISION = regex.compile(
    r"(?<=\p{Greek}\p{M}*)[\u1fbd\u1fbf](?!\p{L})|(?<=[βγδζθκλμνξπρστφχψΒΓΔΖΘΚΛΜΝΞΠΡΣΤΦΧΨ])[\u0313\u0315\u0343](?!\p{L})"
)
_ELIDED_RHO = regex.compile(r"\u1fe4(?!\p{L})")
# OCR writes the hyphen of a broken word as `¬`. The word's end is moved up, so that the lines keep their lengths.
_WORD_BROKEN_BY_OCR = regex.compile(r"(?<=\p{L})¬[ \t]*\n[ \t]*(\p{L}[^\s¬]*)(\s?)")
# Transcriptions of early English books and unwrapped scans mark where a word was broken, within the line.
_FORMER_LINE_BREAK = regex.compile(r"(?<=\p{L})[∣¦](?=\p{Ll})|(?<=\p{L}{2})¬ ?(?=\p{Ll}{2})")
# No script puts more than 30 combining marks on a letter (Unicode's stream-safe limit), and normalising a run of
# marks takes quadratic time.
_EXCESS_MARKS = regex.compile(r"(\p{M}{30})\p{M}+")


class _Substitution(NamedTuple):
    """A replacement of `pattern`, which is tried only if `trigger` matches among a text's non-ASCII characters.

    ASCII control characters other than tab and line feed count as non-ASCII here. Both patterns are compiled,
    by `re` or by `regex`.
    """

    trigger: Any
    pattern: Any
    replacement: str | Callable[[re.Match[str]], str]


def _mend_word_broken_by_ocr(match: re.Match[str]) -> str:
    ending, space_after = match.groups()
    # Before a capital, the hyphen belongs to a compound.
    hyphen = "-" if ending[0].isupper() and not ending.isupper() else ""
    return hyphen + ending + ("\n" if space_after else "")


_SUBSTITUTIONS = (
    _Substitution(re.compile("\x1b"), _TERMINAL_ESCAPE_CODE, ""),
    _Substitution(_OTHER_LINE_END, _OTHER_LINE_END, "\n"),
    _Substitution(_PARAGRAPH_SEPARATOR, _PARAGRAPH_SEPARATOR, "\n\n"),
    _Substitution(re.compile("\u00ad"), _SOFT_HYPHEN_AT_LINE_END, "-\n"),
    _Substitution(_OTHER_SPACE, _OTHER_SPACE, " "),
    _Substitution(_INVISIBLE, _INVISIBLE, ""),
    _Substitution(re.compile("[\u200c\u200d]"), _NEEDLESS_JOINER, ""),
    _Substitution(_PRESENTATION_FORMS, _PRESENTATION_FORMS, lambda match: unicodedata.normalize("NFKC", match[0])),
    _Substitution(_DECORATION, _DECORATION, ""),
    _Substitution(_EXCESS_MARKS, _EXCESS_MARKS, r"\1"),
    _Substitution(re.compile("\u0301"), _STRESS_MARK, ""),
    _Substitution(re.compile("[\u1fbd\u1fbf\u0313\u0315\u0343]"), _GREEK_ELISION, "'"),
    _Substitution(re.compile("\u1fe4"), _ELIDED_RHO, "ρ'"),
    _Substitution(re.compile("¬"), _WORD_BROKEN_BY_OCR, _mend_word_broken_by_ocr),
    _Substitution(re.compile("[∣¦¬]"), _FORMER_LINE_BREAK, ""),
    _Substitution(re.compile("⸗"), re.compile("⸗"), "-"),
)

# Each ASCII mark, with the typographic marks that it replaces.
_TYPOGRAPHIC_MARKS = {'"': "“”„‟«»″＂", "'": "‘’‚‛‹›′ʼ＇", "-": "‐‑−", "--": "–‒—―⸺⸻"}
_ASCII_MARK_FOR = {mark: ascii_mark for ascii_mark, marks in _TYPOGRAPHIC_MARKS.items() for mark in marks}
_TYPOGRAPHIC_MARK = re.compile(f"[{''.join(_ASCII_MARK_FOR)}]")
# French sets spaces inside its guillemets, « so ». German turns them round, »so«, and the spaces outside must stay.
_OPENING_GUILLEMET_AND_SPACE = re.compile(r"([«‹])(?<![\w.,;!?-].)\s+")
_SPACE_BEFORE_CLOSING_GUILLEMET = re.compile(r"\s(?=[»›](?!\w))(?<=\S\s)")
# A run of hyphens is a dash. So is one hyphen between spaces, which Microsoft Word turns into a dash by itself.
# The spaces are the author's choice, and stay.
_DASH = re.compile(r"-(?:-+|(?<!\S-)(?!\S))")
_DASH_BETWEEN_DIGITS = re.compile(r"--(?<=\d--)(?=\d)")
_SPACED_ELLIPSIS = re.compile(r"\.(?: \.){2,}")
# Plain-text editions mark italics _like this_.
_ITALICS_UNDERSCORE = re.compile(r"_(?:(?<!\w_)_*(?=[^\W_])|(?<=[^\W_]_|[.,;:!?]_)_*(?!\w))")
_REPEATED_SPACES = re.compile("  +")


def normal_form(text: str) -> str:
    """Return the text in Unicode's NFC, with ASCII quotes, dashes and spaces, and no invisible characters.

    Line wrapping is undone, so that each paragraph is on one line.
    """
    text = unwrap(normalise_characters(text)).replace("\t", " ")
    # Each test with `in` is far cheaper than the substitution that it avoids.
    if "  " in text:
        text = _REPEATED_SPACES.sub(" ", text)
    if "_" in text:
        # An underscore may have stood between a letter and its accent.
        text = unicodedata.normalize("NFC", _ITALICS_UNDERSCORE.sub("", text))

    typographic_marks = set(_TYPOGRAPHIC_MARK.findall(unusual_characters(text)))
    if typographic_marks:
        if not typographic_marks.isdisjoint("«»‹›"):
            text = _OPENING_GUILLEMET_AND_SPACE.sub(r"\1", text)
            text = _SPACE_BEFORE_CLOSING_GUILLEMET.sub("", text)
        for mark in typographic_marks:
            text = text.replace(mark, _ASCII_MARK_FOR[mark])
    text = text.replace("``", '"').replace("''", '"')

    if ". ." in text:
        text = _SPACED_ELLIPSIS.sub(lambda match: match[0].replace(" ", ""), text)
    if "-" in text:
        text = _DASH.sub("--", text)
        text = _DASH_BETWEEN_DIGITS.sub("-", text)
    return text.strip()


def normalise_characters(text: str) -> str:
    """Return the text in Unicode's NFC, with ASCII spaces and line ends, no ligatures and no invisible characters."""
    non_ascii = unusual_characters(text)
    if not non_ascii:
        return text
    # Few texts need any substitution, and searching only their non-ASCII characters for a trigger is far cheaper.
    for trigger, pattern, replacement in _SUBSTITUTIONS:
        if trigger.search(non_ascii):
            text = pattern.sub(replacement, text)
            non_ascii = unusual_characters(text)
    return unicodedata.normalize("NFC", text)
