"""The largest input that is read. docs/inputs.md lists these."""

from dtgrams.errors import InputError

MAX_LINE_BYTES = 16 * 2**20
# Python's own limit on recursion gives JSON lines about the same.
MAX_JSON_DEPTH = 1_000
# Reddit allows 10,000 characters, and the longest comment known has 430,000.
MAX_COMMENT_CHARS = 2_000_000
# Richardson's Clarissa has 5 million.
MAX_TEXT_CHARS = 10_000_000
# Of an HTML or XML file, or of the XML in a Word file. Its tree takes up to 25 times as much memory.
MAX_MARKUP_BYTES = 48 * 2**20
# Word and PDF files may have pictures.
MAX_DOCUMENT_BYTES = 256 * 2**20
MAX_PAGES = 20_000
# For the commands without Spark, which hold a corpus in memory.
MAX_CORPUS_TEXTS, MAX_CORPUS_CHARS = 1_000_000, 1_000_000_000


def check_text(text: str, name: str) -> None:
    if not text.strip():
        raise InputError(f"{name}: the text is empty")
    if len(text) > MAX_TEXT_CHARS:
        raise InputError(f"{name}: the text has {len(text):,} characters and the limit is {MAX_TEXT_CHARS:,}; split it")


def check_corpus(texts: int, chars: int, name: str) -> None:
    if texts > MAX_CORPUS_TEXTS or chars > MAX_CORPUS_CHARS:
        raise InputError(
            f"{name}: it has more than {MAX_CORPUS_TEXTS:,} texts or {MAX_CORPUS_CHARS:,} characters, which is the "
            "limit without Spark; give a part of it"
        )
