"""The largest input that is read. Reddit allows 10,000 characters, and the longest comment known has 430,000."""

from dtgrams.errors import InputError

MAX_LINE_BYTES = 16 * 2**20
MAX_TEXT_CHARS = 2_000_000


def check_text(text: str, name: str) -> None:
    if not text.strip():
        raise InputError(f"{name}: the text is empty")
    if len(text) > MAX_TEXT_CHARS:
        raise InputError(f"{name}: the text has {len(text):,} characters and the limit is {MAX_TEXT_CHARS:,}; split it")
