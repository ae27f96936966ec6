"""One spelling for all that an editor, a keyboard or a typesetter chose, and not the writer."""

import re
import unicodedata
from typing import Any

import regex

from dtgrams.corpus.text.words import non_ascii_characters
from dtgrams.corpus.text.wrapping import unwrapped

_LINE_END = re.compile("\r{1,3}\n|\r?\n?\f\r?\n?|[\r\v\x1c-\x1e\x85\u2028]")
_SPACE = re.compile("[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]")
# Joiners are spelling in Arabic's and India's scripts, and build emoji.
_JOINING = r"[[\u0600-\u0dff]\p{Extended_Pictographic}\p{Emoji_Modifier}]"
_INVISIBLE = regex.compile(
    r"[[\p{Cc}\p{Cs}\p{Default_Ignorable_Code_Point}\ufff9-\ufffc]--[\t\n\u200c\u200d]]+", regex.V1
)
_IDLE_JOINER = regex.compile(rf"(?<!{_JOINING})[\u200c\u200d]+", regex.V1)
# No script has more marks on a letter (Unicode's stream-safe limit), and normalising a run takes its length squared.
_PILED_MARKS = regex.compile(r"(\p{M}{30})\p{M}+")
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;]{0,30}[A-Za-z]")
_SOFT_HYPHEN_AT_END = re.compile("\u00ad[ \t]*\n")
# Ligatures, the long s, the ellipsis, and letters of another width or font. All of NFKC would also change x² and ½.
_PRESENTATION_FORMS = re.compile(
    "[Ĳĳſ…\ufb00-\ufdf0\ufe70-\ufefc\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f\U0001d400-\U0001d7ff]+"
)
# Each has a sign among a text's unusual characters, a pattern, and what takes its place.
_STEPS: tuple[tuple[Any, Any, Any], ...] = (
    (re.compile("\x1b"), _TERMINAL_CODE, ""),
    (_LINE_END, _LINE_END, "\n"),
    (re.compile("\u2029"), re.compile("\u2029"), "\n\n"),
    (re.compile("\u00ad"), _SOFT_HYPHEN_AT_END, "-\n"),
    (_SPACE, _SPACE, " "),
    (_INVISIBLE, _INVISIBLE, ""),
    (re.compile("[\u200c\u200d]"), _IDLE_JOINER, ""),
    (_PRESENTATION_FORMS, _PRESENTATION_FORMS, lambda found: unicodedata.normalize("NFKC", found[0])),
    (_PILED_MARKS, _PILED_MARKS, r"\1"),
)
# French sets spaces inside its quotation marks. German turns the marks round, and sets none.
_OPENING, _CLOSING = re.compile(r"([«‹])(?<![\w.,;!?-].)\s+"), re.compile(r"\s(?=[»›](?!\w))(?<=\S\s)")
_VARIANTS = {'"': "“”„‟«»″＂", "'": "‘’‚‛‹›′ʼ＇", "-": "‐‑−", "--": "–‒—―⸺⸻"}
_VARIANT = re.compile(f"[{''.join(_VARIANTS.values())}]")
_PLAIN = {variant: plain for plain, variants in _VARIANTS.items() for variant in variants}
# Word turns a hyphen between spaces into a dash. The spaces themselves are the writer's.
_DASH, _RANGE = re.compile(r"-(?:-+|(?<!\S-)(?!\S))"), re.compile(r"--(?<=\d--)(?=\d)")
_SPACED_DOTS = re.compile(r"\.(?: \.){2,}")
# Plain-text editions mark italics _so_.
_ITALICS = re.compile(r"_(?:(?<!\w_)_*(?=[^\W_])|(?<=[^\W_]_|[.,;:!?]_)_*(?!\w))")
_SPACES = re.compile("  +")


def normal_form(text: str) -> str:
    """The text in NFC, with plain quotes, dashes and spaces, nothing invisible, and its lines unwrapped."""
    text = unwrapped(without_invisible_characters(text)).replace("\t", " ")
    if "  " in text:
        text = _SPACES.sub(" ", text)
    if "_" in text:
        text = _ITALICS.sub("", text)
    if variants := set(_VARIANT.findall(non_ascii_characters(text))):
        if not variants.isdisjoint("«»‹›"):
            text = _CLOSING.sub("", _OPENING.sub(r"\1", text))
        for variant in variants:
            text = text.replace(variant, _PLAIN[variant])
    text = text.replace("``", '"').replace("''", '"')
    if ". ." in text:
        text = _SPACED_DOTS.sub(lambda found: found[0].replace(" ", ""), text)
    return (_RANGE.sub("-", _DASH.sub("--", text)) if "-" in text else text).strip()


def without_invisible_characters(text: str) -> str:
    """The text in NFC, with one kind of space and line end, and without what cannot be seen."""
    if not (others := non_ascii_characters(text)):
        return text
    # Few texts need any of these steps, which the unusual characters alone show at a fraction of the cost.
    for sign, pattern, replacement in _STEPS:
        if sign.search(others):
            others = non_ascii_characters(text := pattern.sub(replacement, text))
    return unicodedata.normalize("NFC", text)
