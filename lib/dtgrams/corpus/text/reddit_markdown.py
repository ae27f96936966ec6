"""Reddit's Markdown, and the notices that stand in place of a comment."""

import re

import pyromark

_SPOILER = re.compile(r">!((?:(?!>!|\n\n).)*?)!<|^ {0,3}>!", re.DOTALL | re.MULTILINE)
# A caret that raises nothing, as in ^_^, is the writer's.
_SUPERSCRIPT = re.compile(r"(?<![\\^])\^+(?:\(((?:[^()\n]|\([^()\n]*\))*+)\)|(?=[^\W_]|[\[*]))")
_HEADING = re.compile(r"^(#{1,6})(?=[^#\s])", re.MULTILINE)
_MARKDOWN = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH)
# Reading the page's few tags takes a fraction of the time of Markdown's events as Python objects.
_TAG = re.compile(r"<(/?\w+)[^>]*>")
_NOT_THEIR_PROSE = {"blockquote": 1, "/blockquote": -1, "code": 1, "/code": -1}
_PARTING = dict.fromkeys(("/th", "/td"), " ") | dict.fromkeys(
    ("/p", "ul", "/ul", "ol", "/ol", "/li", "/table", "/blockquote", "/pre", *(f"/h{n}" for n in range(1, 7))), "\n\n"
)
_NOTICE = re.compile(r"\\?\[ ?(?:deleted|removed|unavailable)(?: (?:by|in|on|for|due) .{0,300})? ?\\?\]", re.IGNORECASE)
# What tools leave when an author has them overwrite all that they posted.
_OVERWRITTEN = re.compile(
    r"This (?:post|comment) (?:was|has been) (?:mass deleted and anonymi[sz]ed|overwritten (?:by|using|with))",
    re.IGNORECASE,
)


def rendered(markdown: str) -> str:
    """The text as Reddit shows it, without quotes, code and images."""
    if ">!" in markdown:
        markdown = _SPOILER.sub(lambda found: (found[1] or "").strip(), markdown)
    if "^" in markdown:
        markdown = _SUPERSCRIPT.sub(r"\1", markdown)
    if "#" in markdown:
        markdown = _HEADING.sub(r"\1 ", markdown)
    # Reddit shows HTML as it was typed, so every tag in the page is Markdown's own.
    first, *rest = _TAG.split(_MARKDOWN.html(markdown.replace("<", "&lt;")))
    parts, skipping = [first], 0
    for tag, following in zip(rest[::2], rest[1::2], strict=True):
        skipping += _NOT_THEIR_PROSE.get(tag, 0)
        if not skipping:
            parts += _PARTING.get(tag, ""), following
    text = "".join(parts)
    if "&" in text:
        text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"').replace("&amp;", "&")
    return text


def is_takedown(text: str) -> bool:
    """Whether a cleaned text is a notice such as `[ Removed by Reddit ]`."""
    # An overwriting tool's notice opens the text, or closes a few random words.
    return bool(_NOTICE.fullmatch(text) or _OVERWRITTEN.match(text) or _OVERWRITTEN.search(text, len(text) - 100))
