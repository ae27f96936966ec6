"""Leaving out what a message quotes from other people, as mail programs and forums mark it in plain text."""

import re

import regex

# A line that starts with one or more `>` and a space. Without a space, `>>so<<` has German quotation marks.
_QUOTED_LINE = r"[ \t]*>++(?:[ \t][^\n]*)?\r?(?:\n|\Z)"
# The line that introduces a quotation, such as "On Monday, Ann wrote:". It may be wrapped once, after its date.
_ATTRIBUTION = (
    r"(?:(?:On|Am|Le|El|Op|Em|Il) [^\n]{0,100}\d[^\n]{0,100}\n)?"
    r"[^\n]{0,200}\b(?:wrote|writes|schrieb|écrit|escribió|schreef|escreveu|scritto)\b[^\n]{0,120}:[ \t]*\r?\n\s*?"
)
_QUOTATION = re.compile(rf"^(?:{_ATTRIBUTION})?(?:^{_QUOTED_LINE})++", re.MULTILINE)
_ANY_QUOTED_LINE = re.compile(f"^{_QUOTED_LINE}", re.MULTILINE)
# Wrapping may bring a `>` to the start of a line. That line and the one before are then full, and the sentence goes on.
# Moved back to the line before, the `>` is not taken for a quotation's, now or if the text is cleaned again.
_WRAPPED_BEFORE_BRACKET = regex.compile(
    r"\r?\n> (?=[^\n]{50,}(?<![.!?:\r])\r?\n\p{Ll})(?<=^[^>\n][^\n]{50,}(?<![:\r])\r?\n> )", regex.MULTILINE
)
# Outlook does not mark the lines that it quotes. All that follows one of these headings is somebody else's.
_FORWARD_HEADING = re.compile(
    r"^[ \t]*-{4,12} ?(?:Original Message|Forwarded message|Ursprüngliche Nachricht|Weitergeleitete Nachricht"
    r"|Message d.origine|Message transféré|Mensaje original|Oorspronkelijk bericht|Mensagem original)"
    r" ?-{4,12}[ \t\r]*$",
    re.MULTILINE | re.IGNORECASE,
)
_REPLY_HEADER = re.compile(
    r"^(?:_{10,}\s*\n)?(?:From|Von|De|Van) ?: [^\n]+\n(?:Sent|Date|Gesendet|Envoyé|Enviado(?: el)?|Verzonden) ?: ",
    re.MULTILINE,
)
_SIGNATURE = re.compile(r"^(?:-- ?|Sent from my [\w ]{1,30}|Get Outlook for \w+.*)\r?$", re.MULTILINE)


def without_quotations(text: str) -> str:
    """Remove quoted lines with the line that introduces them, and any earlier message that is appended."""
    if "----" in text and (heading := _FORWARD_HEADING.search(text)):
        text = text[: heading.start()]
    if ">" in text and _ANY_QUOTED_LINE.search(text):
        text = _QUOTATION.sub("\n", _WRAPPED_BEFORE_BRACKET.sub(" >\n", text))
    return text


def own_words_of_mail(body: str) -> str:
    """Do what `without_quotations` does, and also remove what is only sure to be a signature or a reply in mail."""
    body = without_quotations(body)
    for pattern in (_REPLY_HEADER, _SIGNATURE):
        if match := pattern.search(body):
            body = body[: match.start()]
    return body
