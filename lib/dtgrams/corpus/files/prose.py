"""Reading a file that holds one text: plain text, Markdown, HTML, XML, Word or PDF."""

import re

import pyromark

from dtgrams.corpus.files.formats import (
    HTML_SUFFIXES,
    MARKDOWN_SUFFIXES,
    TABLE_SUFFIXES,
    XML_SUFFIXES,
    check_format,
    suffix_of,
)
from dtgrams.corpus.files.limits import MAX_MARKUP_BYTES, MAX_TEXT_CHARS, MAX_WORD_OR_PDF_BYTES, MIB
from dtgrams.corpus.files.opening import open_bytes, read_text
from dtgrams.corpus.text.cleaning import clean_prose, clean_text
from dtgrams.corpus.text.markup import without_tags, xml_text
from dtgrams.errors import InputError

_MARKDOWN = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_YAML_STYLE_METADATA_BLOCKS
)
# How a JSON file starts: `{"key":` or `[{"key":`.
_JSON_OPENING = re.compile(r'\s*+\[?\s*\{\s*"[^"\n]*"\s*:')


def read_prose(path: str) -> str:
    """Return a file's text, cleaned. A file with an unknown suffix, or none, is read as plain text."""
    suffix = suffix_of(path)
    check_format(path)
    if suffix in TABLE_SUFFIXES:
        raise InputError(f"{path}: this is a table, and one text is needed here")
    content = _read_binary_file(path) if suffix in (".docx", ".pdf") else _read_text_file(path, suffix)
    try:
        if isinstance(content, bytes):
            return _prose_from_binary(content, suffix)
        return _prose_from_text(content, suffix)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _prose_from_binary(content: bytes, suffix: str) -> str:
    # The imports are here because few corpora need these libraries, and every Spark worker would load them.
    if suffix == ".docx":
        from dtgrams.corpus.files.word import word_text

        return clean_prose(word_text(content))
    from dtgrams.corpus.files.pdf import pdf_text

    return clean_prose(pdf_text(content))


def _prose_from_text(content: str, suffix: str) -> str:
    if suffix in MARKDOWN_SUFFIXES:
        return clean_prose(without_tags(_MARKDOWN.html(content)))
    if suffix in HTML_SUFFIXES:
        return clean_prose(without_tags(content))
    if suffix in XML_SUFFIXES:
        return clean_prose(xml_text(content))
    return clean_text(content)


def _read_text_file(path: str, suffix: str) -> str:
    # The limit counts characters. Markup is mostly ASCII, so its limit in bytes serves for those too.
    limit = MAX_MARKUP_BYTES if suffix in HTML_SUFFIXES | XML_SUFFIXES else MAX_TEXT_CHARS
    content = read_text(path, limit)
    if _JSON_OPENING.match(content):
        raise InputError(f"{path}: this is JSON, not a text; if it has a text in each row, name it .jsonl")
    return content.replace("\0", "")


def _read_binary_file(path: str) -> bytes:
    with open_bytes(path) as file:
        content = file.read(MAX_WORD_OR_PDF_BYTES + 1)
    if len(content) > MAX_WORD_OR_PDF_BYTES:
        raise InputError(f"{path}: the file has more than {MAX_WORD_OR_PDF_BYTES // MIB} MiB, which is the limit")
    return content
