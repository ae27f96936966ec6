"""One text from one file, in any format that is read."""

import re
from collections.abc import Callable

import pyromark

from dtgrams.corpus.files.formats import HTML, MARKDOWN, TABLES, XML, check_format, suffix_of
from dtgrams.corpus.files.limits import MAX_DOCUMENT_BYTES, MAX_MARKUP_BYTES, MAX_TEXT_CHARS
from dtgrams.corpus.files.opening import open_bytes, read_text
from dtgrams.corpus.text.cleaning import clean_prose, clean_text
from dtgrams.corpus.text.markup import without_tags, xml_text
from dtgrams.errors import InputError

_OPTIONS = pyromark.Options
_MARKDOWN = pyromark.Markdown(
    options=_OPTIONS.ENABLE_TABLES | _OPTIONS.ENABLE_STRIKETHROUGH | _OPTIONS.ENABLE_YAML_STYLE_METADATA_BLOCKS
)
_JSON_ROWS = re.compile(r'\s*+\[?\s*\{\s*"[^"\n]*"\s*:')


def read_prose(path: str) -> str:
    """The file's text, cleaned. A suffix that says nothing is taken for plain text."""
    suffix = suffix_of(path)
    check_format(path)
    if suffix in TABLES:
        raise InputError(f"{path}: this is a table, and one text is needed here")
    source = _bytes(path) if suffix in (".docx", ".pdf") else _source(path, suffix)
    try:
        return clean_prose(reader(source)) if (reader := _reader(suffix)) else clean_text(str(source))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _reader(suffix: str) -> Callable[..., str] | None:
    # Few corpora need these two libraries, and every Spark worker would load them.
    if suffix == ".docx":
        from dtgrams.corpus.files.word import word_text

        return word_text
    if suffix == ".pdf":
        from dtgrams.corpus.files.pdf import pdf_text

        return pdf_text
    if suffix in MARKDOWN:
        return lambda source: without_tags(_MARKDOWN.html(source))
    return without_tags if suffix in HTML else xml_text if suffix in XML else None


def _source(path: str, suffix: str) -> str:
    source = read_text(path, MAX_MARKUP_BYTES if suffix in HTML | XML else MAX_TEXT_CHARS)
    if _JSON_ROWS.match(source):
        raise InputError(f"{path}: this is JSON, not a text; if it has a text in each row, name it .jsonl")
    return source.replace("\0", "")


def _bytes(path: str) -> bytes:
    with open_bytes(path) as file:
        content = file.read(MAX_DOCUMENT_BYTES + 1)
    if len(content) > MAX_DOCUMENT_BYTES:
        raise InputError(f"{path}: the file has more than {MAX_DOCUMENT_BYTES // 2**20} MiB, which is the limit")
    return content
