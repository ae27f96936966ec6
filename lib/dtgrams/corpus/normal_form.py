"""One spelling for all that an editor, a keyboard or a typesetter chose, and not the writer."""

import re
import unicodedata

import regex

from dtgrams.corpus.wrapping import unwrapped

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
# French sets spaces inside its quotation marks. German turns the marks round, and sets none.
_WITHIN_GUILLEMETS = re.compile(r"(?<![\w.,;!?-])([«‹])\s+|(?<=\S)\s([»›])(?!\w)")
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
    text = unwrapped(visible(text)).replace("\t", " ")
    if "  " in text:
        text = _SPACES.sub(" ", text)
    if "_" in text:
        text = _ITALICS.sub("", text)
    if not text.isascii():
        if any(mark in text for mark in "«»‹›"):
            text = _WITHIN_GUILLEMETS.sub(r"\1\2", text)
        text = _VARIANT.sub(lambda found: _PLAIN[found[0]], text)
    text = text.replace("``", '"').replace("''", '"')
    if ". ." in text:
        text = _SPACED_DOTS.sub(lambda found: found[0].replace(" ", ""), text)
    return _RANGE.sub("-", _DASH.sub("--", text)).strip()


def visible(text: str) -> str:
    """The text in NFC, with one kind of space and line end, and without what cannot be seen."""
    if (simple := text.replace("\r\n", "\n")).replace("\n", " ").isprintable():
        text = simple
        if text.isascii():
            return text
    else:
        text = _LINE_END.sub("\n", _TERMINAL_CODE.sub("", text)).replace("\u2029", "\n\n")
        text = _SOFT_HYPHEN_AT_END.sub("-\n", text)
    text = _INVISIBLE.sub("", _SPACE.sub(" ", text))
    if "\u200c" in text or "\u200d" in text:
        text = _IDLE_JOINER.sub("", text)
    text = _PRESENTATION_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unicodedata.normalize("NFC", _PILED_MARKS.sub(r"\1", text))
