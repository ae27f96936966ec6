"""Where spaces belong in markup that does not show them, such as TEI with an element for each token.

While a text is extracted, three placeholder characters record what is known about each gap, and `resolve_marks` then
replaces them. They are Unicode noncharacters, which are reserved for a program's internal use.
"""

import re
from itertools import pairwise

import regex
from lxml import etree

from dtgrams.corpus.text.words import UNSPACED_CHARACTER

# No white space may stand here, unless it ends a paragraph.
JOIN = "\ufdd0"
# A space belongs here, unless punctuation on either side or the script has none.
MAYBE_SPACE = "\ufdd1"
# A word goes on after a break in the line or the page, so a hyphen before the break is the typesetter's.
WORD_GOES_ON = "\ufdd2"

_TOKEN_TAGS = ("{*}w", "{*}pc", "{*}c")
_TYPESETTERS_HYPHEN = regex.compile(rf"(?<=\p{{L}})[-¬‐⸗\u00ad]\s*+(?={WORD_GOES_ON}[\s{WORD_GOES_ON}]*\p{{Ll}})")
_MARKED_GAP = re.compile(rf"(?<![\s{JOIN}-{WORD_GOES_ON}])\s*+[{JOIN}-{WORD_GOES_ON}][\s{JOIN}-{WORD_GOES_ON}]*+")
_CLOSING = regex.compile(r"[.,;:!?…”。，、！？；：\p{Pe}]")
_OPENING = regex.compile(r"[¿¡。，、！？；：\p{Ps}]")
_UNSPACED = regex.compile(UNSPACED_CHARACTER)
# These endings are tokens of their own in English, and the tokens before them in French and Italian.
_ENCLITIC = re.compile(r"(?i)n['’]t\b|['’](?:s|m|d|re|ve|ll)\b")
_ELIDED = re.compile(r"(?i)\b(?:[cdjlmnst]|qu|un|[a-z]{1,4}ll)['’]\Z")


def mark_token_spacing(root: etree._Element) -> bool:
    """Add marks between the tokens of a tokenised text, and return whether it is one.

    TEI's attribute `join` says where no space stands. Without it, the file's own spaces count, unless it has none
    between its words or has them before its punctuation too.
    """
    tokens = [token for token in root.iter(*_TOKEN_TAGS) if next(token.iterancestors("{*}w"), None) is None]
    has_joins = any(token.get("join") for token in tokens)
    if not has_joins and _shows_its_spaces(tokens):
        return False
    for token in tokens:
        join = token.get("join")
        if join in ("left", "both", "overlap") or (not has_joins and _CLOSING.match(token.text or "")):
            token.text = JOIN + (token.text or "")
        if join in ("right", "both") or (not has_joins and _OPENING.fullmatch(token.text or "")):
            token.tail = JOIN + (token.tail or "")
        else:
            token.tail = MAYBE_SPACE + (token.tail or "")
    return True


def resolve_marks(text: str) -> str:
    """Replace each run of marks and white space with what it stands for."""

    def resolve(match: re.Match[str]) -> str:
        gap = match[0]
        if WORD_GOES_ON in gap:
            return ""
        if "\n\n" in gap:
            return "\n\n"
        if JOIN in gap:
            return ""
        if "\n" in gap:
            return "\n"
        before, after = text[max(0, match.start() - 7) : match.start()], text[match.end() : match.end() + 4]
        return " " if gap.strip(MAYBE_SPACE) or _needs_space(before, after) else ""

    if WORD_GOES_ON in text:
        text = _TYPESETTERS_HYPHEN.sub("", text)
    return _MARKED_GAP.sub(resolve, text)


def _needs_space(before: str, after: str) -> bool:
    if _CLOSING.match(after) or _OPENING.match(before[-1:]) or _ENCLITIC.match(after) or _ELIDED.search(before):
        return False
    return not (_UNSPACED.match(before[-1:]) and _UNSPACED.match(after))


def _shows_its_spaces(tokens: list[etree._Element]) -> bool:
    """Return whether the tokens are spaced like prose: mostly with a space between words, and none before `,` or `.`.

    A file that runs its `<w>` elements together is not, and neither is one that puts each on a line of its own.
    """
    between_words = []
    before_punctuation = []
    for token, following in pairwise(tokens):
        if token.getnext() is following and (token.text or "").strip():
            is_spaced = bool(token.tail) or (token.text or "").endswith(" ") or (following.text or "").isspace()
            if (following.text or "") in (",", "."):
                before_punctuation.append(is_spaced)
            elif (following.text or "").isspace() or (following.text or "")[:1].isalnum():
                between_words.append(is_spaced)
    return 2 * sum(between_words) >= len(between_words) and 2 * sum(before_punctuation) <= len(before_punctuation)
