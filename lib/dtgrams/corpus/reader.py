"""A small corpus, read whole, for the commands without Spark."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from dtgrams.corpus.files.formats import TEXTS, check_format, is_table, suffix_of
from dtgrams.corpus.files.layout import NO_AUTHOR, TextFile, layout_of, report_left_out
from dtgrams.corpus.files.limits import check_corpus, check_text
from dtgrams.corpus.files.locations import locate
from dtgrams.corpus.files.opening import folder_contents, is_hidden, open_bytes
from dtgrams.corpus.files.prose import read_prose
from dtgrams.corpus.files.table_folders import refusal, refuse_files_of_tables
from dtgrams.corpus.tables.frames import frame_rows, is_frame
from dtgrams.corpus.tables.rows import Row, cell_text, file_row, prose_of, table_rows
from dtgrams.corpus.text.cleaning import clean_document, without_surrogates
from dtgrams.corpus.text.language import language_code
from dtgrams.corpus.text.names import DELETED, author_name, name_key, spellings
from dtgrams.corpus.text.reddit_markdown import is_takedown
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.progress import log

# A path, or a pandas DataFrame with a table's columns.
Source = Any

_FAULTS = {
    "not_json": "this is not JSON, or it nests too deeply; a JSONL file has one object on each line",
    "not_utf8": "this is not UTF-8; save the file as UTF-8",
    "not_an_object": "this is not a JSON object",
    "wrong_type": "text, author, id and language must be strings",
    "no_text": "there is no 'text'",
    "submission": "this is a Reddit submission, and has no 'text'",
}


class UnusableText(NamedTuple):
    """A text that could not be read. `text` has what is known of it, and `where` is its file or row."""

    text: Document
    where: str
    reason: str


class _Entry(NamedTuple):
    where: str
    id: str
    author: str | None
    read: Callable[[], Row]


class _TakenDownError(InputError):
    """What Reddit shows in place of a text or its author. Dumps are full of these."""


def read_corpus(path: Source, *, authors: bool = False) -> list[Document]:
    """Texts from a folder, a single text's file, a table or a DataFrame. With `authors`, each must have one."""
    documents, gone = _read(path, authors, tolerated=_TakenDownError)
    if gone:
        if not documents:
            raise InputError(f"{gone[0].where}: {gone[0].reason}")
        log.warning(f"{gone[0].where}: left out, as {gone[0].reason}; so are {len(gone):,} deleted texts in all")
    return documents


def read_unknown(path: Source) -> tuple[list[Document], list[UnusableText]]:
    """Like `read_corpus`, but a fault in one text leaves the others to be read."""
    return _read(path, authors=False, tolerated=InputError)


def stream_unknown(path: str) -> Iterator[Document | UnusableText]:
    """`read_unknown` one text at a time, and so with no limit on their number."""
    return (_text_or_fault(entry, authors=False, tolerated=InputError) for entry in _entries(path, authors=False))


def unknown_text(row: Row) -> Document | UnusableText:
    """The same for one row of a table."""
    return _text_or_fault(_Entry("the row", str(row.id), row.author, lambda: row), False, InputError)


def sift(texts: Iterable[Document]) -> tuple[list[Document], list[UnusableText]]:
    """The same for texts that are already in memory."""
    documents, unusable = [], []
    for text in texts:
        try:
            documents.append(_checked(clean_document(text), text.id or "a text"))
        except InputError as error:
            unusable.append(_unusable(text, text.id or "a text", error))
    return documents, unusable


def with_one_spelling(texts: Sequence[Document], first: Sequence[Document] = ()) -> list[Document]:
    """The texts, with each author's name spelt one way: as among the texts of `first`, if it is there."""
    chosen = spellings(text.author for text in texts) | spellings(text.author for text in first)
    names = {name: chosen.get(name_key(name)) for name in {text.author for text in texts} if name is not None}
    return [
        text if text.author is None or names[text.author] == text.author else replace(text, author=names[text.author])
        for text in texts
    ]


def _read(source: Source, authors: bool, tolerated: type[InputError]) -> tuple[list[Document], list[UnusableText]]:
    documents, unusable, chars = [], [], 0
    path = "the DataFrame" if is_frame(source) else str(source)
    entries = _row_entries(frame_rows(source), path) if is_frame(source) else _entries(path, authors)
    for count, entry in enumerate(entries, start=1):
        text = _text_or_fault(entry, authors, tolerated)
        if isinstance(text, UnusableText):
            unusable.append(text)
        else:
            documents.append(text)
            chars += len(text.text)
        check_corpus(count, chars, path)
    if not documents and not unusable:
        layout = "a subfolder of texts for each author, files named Author_Title" if authors else "text files"
        raise InputError(f"{path}: found no texts; expected {layout}, or rows with a 'text'")
    return with_one_spelling(documents), unusable


def _text_or_fault(entry: _Entry, authors: bool, tolerated: type[InputError]) -> Document | UnusableText:
    try:
        return _document(entry, authors)
    except tolerated as error:
        return _unusable(Document("", None, author_name(entry.author), entry.id), entry.where, error)


def _unusable(text: Document, where: str, error: InputError) -> UnusableText:
    return UnusableText(text, where, str(error).removeprefix(f"{where}: "))


def _entries(path: str, authors: bool) -> Iterator[_Entry]:
    fs, inner = locate(path)
    if not fs.exists(inner):
        raise InputError(f"{path if len(path) < 300 else path[:60] + '...'}: no such file or folder")
    refuse_files_of_tables([path])
    if fs.isdir(inner):
        folder = path.rstrip("/")
        for each in _text_files(folder, authors):
            name = without_surrogates(each.name)
            yield _Entry(f"{folder}/{name}", name, each.author, partial(file_row, folder, each))
    elif _is_one_text(path):
        yield _Entry(path, PurePosixPath(path).name, None, lambda: Row(text=read_prose(path), is_clean=True))
    else:
        yield from _row_entries(table_rows(path, whole=True), path)


def _row_entries(rows: Iterable[Row], table: str) -> Iterator[_Entry]:
    for number, row in enumerate(rows, start=1):
        yield _Entry(
            f"{table}, row {number}", str(number if row.id is None else row.id), row.author, partial(copy, row)
        )


def _is_one_text(path: str) -> bool:
    check_format(path)
    if suffix_of(path) in TEXTS or is_table(path):
        return suffix_of(path) in TEXTS
    with open_bytes(path) as file:
        return not file.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n[").startswith(b"{")


def _text_files(folder: str, authors: bool) -> list[TextFile]:
    """A candidate who dropped out unseen would leave their texts to be given to another."""
    files, table_folders = folder_contents(folder)
    if table_folders:
        raise refusal(table_folders[0])
    texts, tables, left_out = layout_of(files, authors=authors)
    left_out |= dict.fromkeys(tables, "a table: to read it, give its own path")
    present = {name_key(each.author or "") for each in texts}
    has_subfolders = any("/" in each.name for each in texts)
    for name, reason in left_out.items() if authors else ():
        owner, _, inner = name.partition("/")
        if inner and name_key(owner) not in present:
            raise InputError(f"{folder}/{name}: {reason}; {owner} has no text that can be read")
        if reason == NO_AUTHOR and not has_subfolders:
            raise InputError(f"{folder}/{name}: {reason}")
    fs, root = locate(folder)
    for name in (PurePosixPath(path).name for path in fs.ls(root, detail=False) if authors and fs.isdir(path)):
        if name_key(name) not in present and not is_hidden(name):
            left_out[f"{name}/"] = "an empty folder"
    report_left_out(folder, left_out)
    return texts


def _document(entry: _Entry, authors: bool) -> Document:
    row, where = entry.read(), entry.where
    if row.fault:
        raise InputError(f"{where}: {_FAULTS[row.fault]}")
    author = author_name(row.author)
    if authors and author == DELETED:
        raise _TakenDownError(f"{where}: its author's account is deleted")
    if authors and not author:
        raise InputError(f"{where}: a known text needs an author: a subfolder's name, or an 'author' field")
    try:
        text, language = prose_of(row), language_code(row.language) if row.language else None
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    author, work, group = None if author == DELETED else author, cell_text(row.work), cell_text(row.group)
    document = Document(
        text, language, author, entry.id, work=work, group=group, source=where, columns=row.columns or {}
    )
    return _checked(document, where)


def _checked(document: Document, where: str) -> Document:
    check_text(document.text, where)
    if is_takedown(document.text):
        raise _TakenDownError(f"{where}: this is a notice that the text was deleted or taken down")
    return document
