"""Rendering Reddit's Markdown as plain text, and recognising the notices that replace a removed comment."""

import re

import pyromark

# Reddit's dialect adds three things to standard Markdown: >!spoilers!<, ^superscripts, and #headings without a space.
_SPOILER = re.compile(r">!((?:(?!>!|\n\n).)*?)!<|^ {0,3}>!", re.DOTALL | re.MULTILINE)
# A caret that raises nothing, as in ^_^, is part of the text.
_SUPERSCRIPT = re.compile(r"(?<![\\^])\^+(?:\(((?:[^()\n]|\([^()\n]*\))*+)\)|(?=[^\W_]|[\[*]))")
_HEADING_WITHOUT_SPACE = re.compile(r"^(#{1,6})(?=[^#\s])", re.MULTILINE)
# A backslash and what it escapes are matched together, so that `\\<` is not taken for `\<`.
_ESCAPE_OR_BRACKET = re.compile(r"\\.|<")

_MARKDOWN = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH)
_TAG = re.compile(r"<(/?\w+)[^>]*>")
# Quotations and code are not the commenter's prose. These tags enter (1) or leave (-1) such a passage.
_SKIP_DEPTH_CHANGE = {"blockquote": 1, "/blockquote": -1, "code": 1, "/code": -1}
_PARAGRAPH_BREAK_TAGS = (
    *("/p", "ul", "/ul", "ol", "/ol", "/li", "/table", "/blockquote", "/pre"),
    *("/h1", "/h2", "/h3", "/h4", "/h5", "/h6"),
)
_SEPARATOR_FOR_TAG = {"/th": " ", "/td": " ", **dict.fromkeys(_PARAGRAPH_BREAK_TAGS, "\n\n")}

_REMOVAL_NOTICE = re.compile(
    r"\\?\[ ?(?:deleted|removed|unavailable)(?: (?:by|in|on|for|due) .{0,300})? ?\\?\]", re.IGNORECASE
)
# Some tools overwrite all that a user has posted. Their notice opens the text, or follows a few random words.
_OVERWRITE_NOTICE = re.compile(
    r"This (?:post|comment) (?:was|has been) (?:mass deleted and anonymi[sz]ed|overwritten (?:by|using|with))",
    re.IGNORECASE,
)
# In the second case, the notice is looked for within this many characters of the text's end.
_CLOSING_NOTICE_CHARS = 100


def render_reddit_markdown(markdown: str) -> str:
    """Return the text that Reddit shows for a comment, without its quotations, code and images."""
    if ">!" in markdown:
        markdown = _SPOILER.sub(lambda match: (match[1] or "").strip(), markdown)
    if "^" in markdown:
        markdown = _SUPERSCRIPT.sub(r"\1", markdown)
    if "#" in markdown:
        markdown = _HEADING_WITHOUT_SPACE.sub(r"\1 ", markdown)
    # Reddit shows HTML as it was typed. With `<` escaped, every tag in the output comes from Markdown's syntax.
    if "<" in markdown:
        markdown = _ESCAPE_OR_BRACKET.sub(lambda match: "&lt;" if match[0][-1] == "<" else match[0], markdown)
    html = _MARKDOWN.html(markdown)

    # Splitting the HTML at its few tags is far faster than reading the Markdown parser's events as Python objects.
    leading_text, *tags_and_texts = _TAG.split(html)
    pieces = [leading_text]
    skip_depth = 0
    for tag, text_after_tag in zip(tags_and_texts[::2], tags_and_texts[1::2], strict=True):
        skip_depth += _SKIP_DEPTH_CHANGE.get(tag, 0)
        if not skip_depth:
            pieces += (_SEPARATOR_FOR_TAG.get(tag, ""), text_after_tag)
    text = "".join(pieces)
    if "&" in text:
        text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"').replace("&amp;", "&")
    return text


def is_takedown(text: str) -> bool:
    """Return whether a cleaned text is only a notice of removal, such as `[ Removed by Reddit ]`."""
    return bool(
        _REMOVAL_NOTICE.fullmatch(text)
        or _OVERWRITE_NOTICE.match(text)
        or _OVERWRITE_NOTICE.search(text, len(text) - _CLOSING_NOTICE_CHARS)
    )
