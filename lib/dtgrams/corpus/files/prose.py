"""Reading a file that holds one text: plain text, Markdown, HTML, XML, Word, PDF or e-mail."""

import re
from typing import NamedTuple

import pyromark

from dtgrams.corpus.files.formats import (
    BINARY_SUFFIXES,
    HTML_SUFFIXES,
    MARKDOWN_SUFFIXES,
    TABLE_SUFFIXES,
    XML_SUFFIXES,
    check_format,
    suffix_of,
)
from dtgrams.corpus.files.limits import MAX_MARKUP_BYTES, MAX_TEXT_CHARS, MAX_WORD_OR_PDF_BYTES, MIB, check_markup
from dtgrams.corpus.files.mail import Mail, read_mail
from dtgrams.corpus.files.opening import open_bytes, read_text
from dtgrams.corpus.text.cleaning import clean_prose, clean_text, loses_much
from dtgrams.corpus.text.markup import html_text, roughly_without_tags, states_markup, without_tags, xml_text
from dtgrams.corpus.text.not_prose import check_prose
from dtgrams.corpus.text.xml_source import header_author, parse_xml
from dtgrams.errors import InputError

_MARKDOWN = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_YAML_STYLE_METADATA_BLOCKS
)
# How a JSON file starts: `{"key":` or `[{"key":`.
_JSON_OPENING = re.compile(r'\s*+\[?\s*\{\s*"[^"\n]*"\s*:')


class Prose(NamedTuple):
    """A file's cleaned text, whether that is less than half of the file's words, and any author whom the file names."""

    text: str
    lost_much: bool = False
    author: str | None = None


def read_prose(path: str) -> Prose:
    """Read and clean a file's text. A file with an unknown suffix, or none, is read as plain text."""
    suffix = suffix_of(path)
    check_format(path)
    if suffix in TABLE_SUFFIXES:
        raise InputError(f"{path}: this is a table, and one text is needed here")
    content = _read_binary_file(path) if suffix in BINARY_SUFFIXES else _read_text_file(path, suffix)
    try:
        if isinstance(content, bytes):
            return _prose_from_binary(content, suffix)
        return _prose_from_text(content, suffix)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def mail_prose(mail: Mail) -> Prose:
    """Return the sender's own words, cleaned."""
    return _prose(clean_prose(mail.own_words), mail.body)


def _prose_from_binary(content: bytes, suffix: str) -> Prose:
    if suffix == ".eml":
        return mail_prose(read_mail(content))
    # The imports are here because few corpora need these libraries, and every Spark worker would load them.
    if suffix == ".docx":
        from dtgrams.corpus.files.word import word_text

        return Prose(clean_prose(word_text(content)))
    from dtgrams.corpus.files.pdf import pdf_text

    return Prose(clean_prose(pdf_text(content)))


def _prose_from_text(content: str, suffix: str) -> Prose:
    if suffix in MARKDOWN_SUFFIXES:
        markup = _MARKDOWN.html(content)
        check_markup(markup)
        return _prose(clean_prose(html_text(markup)), roughly_without_tags(markup))
    if suffix not in HTML_SUFFIXES | XML_SUFFIXES and not states_markup(content):
        check_prose(content)
        return _prose(clean_text(content), content)
    check_markup(content)
    if suffix not in XML_SUFFIXES:
        return _prose(clean_prose(without_tags(content)), roughly_without_tags(content))
    root = parse_xml(content)
    return _prose(clean_prose(xml_text(root, content)), roughly_without_tags(content), header_author(root))


def _prose(text: str, source: str, author: str | None = None) -> Prose:
    return Prose(text, loses_much(source, text), author)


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
