"""Limits on the size of input. docs/inputs.md lists them for users."""

from dtgrams.errors import InputError

MIB = 2**20

# One line of a file, or one item of a JSON array.
MAX_LINE_BYTES = 16 * MIB
# The nesting of a JSON array. A file of JSON lines needs no such limit, as Python's recursion limit is about the same.
MAX_JSON_DEPTH = 1_000
# One Reddit comment. Reddit allows 10,000 characters, but the longest comment known has 430,000.
MAX_COMMENT_CHARS = 2_000_000
# Any other text. Richardson's novel Clarissa has 5 million characters.
MAX_TEXT_CHARS = 10_000_000
# An HTML or XML file, or the XML within a Word file. The parsed tree takes up to 25 times as much memory.
MAX_MARKUP_BYTES = 48 * MIB
# The tags and attributes in such a file. Each takes about 250 bytes in the parsed tree.
MAX_MARKUP_NODES = 3_000_000
# A whole Word or PDF file or e-mail, which may hold pictures.
MAX_WORD_OR_PDF_BYTES = 256 * MIB
MAX_PDF_PAGES = 20_000
MAX_PDF_MEMORY_BYTES = 1_024 * MIB
# The mean size of a row in a Parquet file: a text of `MAX_TEXT_CHARS` in any script.
MAX_PARQUET_ROW_BYTES = 4 * MAX_TEXT_CHARS
# A whole corpus, for the commands that run without Spark and hold it in memory.
MAX_CORPUS_TEXTS = 1_000_000
MAX_CORPUS_CHARS = 1_000_000_000


def check_text(text: str, name: str) -> None:
    """Raise `InputError` if a text is blank or too long. `name` identifies the text in the message."""
    if not text.strip():
        raise InputError(f"{name}: the text is empty")
    if len(text) > MAX_TEXT_CHARS:
        raise InputError(f"{name}: the text has {len(text):,} characters and the limit is {MAX_TEXT_CHARS:,}; split it")


def check_markup(source: str) -> None:
    """Raise `InputError` if some HTML or XML has too many tags and attributes to be parsed."""
    if source.count("<") - source.count("</") + source.count('="') + source.count("='") > MAX_MARKUP_NODES:
        raise InputError(f"it has more than {MAX_MARKUP_NODES:,} tags and attributes, which is the limit; split it")


def check_corpus(texts: int, chars: int, name: str) -> None:
    """Raise `InputError` if a corpus with these numbers of texts and characters is too large to hold in memory."""
    if texts > MAX_CORPUS_TEXTS or chars > MAX_CORPUS_CHARS:
        raise InputError(
            f"{name}: it has more than {MAX_CORPUS_TEXTS:,} texts or {MAX_CORPUS_CHARS:,} characters, which is the "
            "limit without Spark; give a part of it"
        )
