"""Recognising a plain file that is not prose, and whose names, numbers or codes would be counted as style."""

import re

from dtgrams.errors import InputError

# So much of a file's start shows what it is.
_SAMPLE_CHARS = 20_000
_MIN_LINES = 4
_MIN_NUMBERS = 20
_MAX_SHARE_OF_NUMBERS = 0.6
_TIME = r"\d{1,2}[:.]\d\d(?::\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
_DATE = r"\d{1,4}[./-]\d{1,2}[./-]\d{1,4}"
# A time and a sender, as WhatsApp, Signal, Telegram and IRC write them. A diary's entry has no sender.
_CHAT_LINE = re.compile(
    rf"[\u200e\[(]*(?:{_DATE},?\s)?{_TIME}[\])]?(?:\s-)?\s(?:[^\s:][^:]{{0,40}}:\s|<[^<>]{{1,40}}>\s)"
)
# Each pattern for a line, the share of lines from which it marks the file, and what the file then is.
_KINDS = (
    (
        _CHAT_LINE,
        0.25,
        "a chat export, with dates and perhaps several senders; give a table with the columns author and text",
    ),
    (re.compile(r"\d+(?:\t[^\t]*){9}$"), 0.4, "CoNLL-U, and not prose; name it .conllu"),
    (re.compile(r"[\d:]{5,8}[,.]\d{3} --> \d"), 0.1, "a file of subtitles; give their text without the times"),
    (re.compile(r"[A-Za-z0-9+/]{60,}={0,2}$"), 0.5, "encoded in Base64; decode it, or if it is mail, name it .eml"),
)
_MAIL_HEADERS = re.compile(r"(?:From \S.*\n)?(?:[A-Za-z][\w-]*:.*\n(?:[ \t].*\n)*){3,}")
# A memo may start with From, To and Date too, but it has none of these.
_TECHNICAL_HEADER = re.compile(r"^(?:MIME-Version|Message-ID|Received|Return-Path):", re.MULTILINE | re.IGNORECASE)
_NUMBER = re.compile(r'"?[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?%?"?')
_CELL_SEPARATOR = re.compile(r"[\s;,|]+")


def check_prose(content: str) -> None:
    """Raise `InputError`, naming what the file is, if its content plainly is not prose."""
    sample = content[:_SAMPLE_CHARS]
    headers = _MAIL_HEADERS.match(sample)
    if headers and _TECHNICAL_HEADER.search(headers[0]):
        raise InputError("this is an e-mail with its headers; name it .eml, or .mbox if it holds several")
    lines = [line.strip() for line in sample.splitlines() if line.strip()]
    for pattern, share, description in _KINDS:
        if sum(bool(pattern.match(line)) for line in lines) >= max(_MIN_LINES, share * len(lines)):
            raise InputError(f"this is {description}")
    cells = _CELL_SEPARATOR.split(sample.strip())
    if sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= max(_MIN_NUMBERS, _MAX_SHARE_OF_NUMBERS * len(cells)):
        raise InputError(
            "this is a table of numbers, such as word frequencies, and not a text; if it has frequencies, "
            "give its own path, and see that every row has a label and as many numbers as the others"
        )
