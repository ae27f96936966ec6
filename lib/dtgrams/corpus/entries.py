"""Listing the texts of a corpus, whatever form it has, before any is read.

Each text becomes an `Entry`, which is read separately, so that a caller can report a faulty text and go on to the next.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from dtgrams.corpus.files.conllu_texts import read_conllu_as_one_text, read_conllu_texts
from dtgrams.corpus.files.formats import CONLLU_SUFFIXES, TEXT_SUFFIXES, check_format, is_table, suffix_of
from dtgrams.corpus.files.layout import NO_AUTHOR_REASON, TextFile, layout_of, report_left_out, warn_of_numbered_authors
from dtgrams.corpus.files.listing import folder_contents, is_hidden
from dtgrams.corpus.files.locations import locate
from dtgrams.corpus.files.opening import open_bytes
from dtgrams.corpus.files.prose import read_prose
from dtgrams.corpus.files.table_folders import refuse_files_of_tables, unreadable_table_error
from dtgrams.corpus.tables.frames import frame_rows, is_frame, series_ids
from dtgrams.corpus.tables.number_grid import is_number_grid
from dtgrams.corpus.tables.row_type import Row, cell_text, clean_row_text, is_of_deleted_account, row_lost_much
from dtgrams.corpus.tables.rows import file_row, table_rows
from dtgrams.corpus.text.cleaning import clean_document, clean_text, loses_much_of_plain, without_surrogates
from dtgrams.corpus.text.names import DELETED_AUTHOR, name_key
from dtgrams.document import Document
from dtgrams.errors import InputError

# A path, a pandas DataFrame with a `text` column, a Series, an iterable of strings or Documents, or a Document.
Corpus = Any
# A message for each value of `Row.fault`, which says why a table's row could not be read.
_MESSAGE_BY_FAULT = {
    "not_json": "this is not JSON, or it nests too deeply; a JSONL file has one object on each line",
    "not_utf8": "this is not UTF-8; save the file as UTF-8",
    "not_an_object": "this is not a JSON object",
    "wrong_type": "text, author, id and language must be strings",
    "no_text": "there is no 'text'",
    "not_mail": "this message cannot be decoded",
    "submission": "this is a Reddit submission, and has no 'text'",
}
# R writes this for a missing value. Taken as a label, it would put unrelated texts into one `work` (a novel or other
# whole) or one `group` (texts with the same unknown author).
_R_MISSING_VALUE = "NA"


class NoProseError(InputError):
    """The text or its author's account was deleted, or a table's row has no prose. That is common, and only skipped."""


class Reading(NamedTuple):
    """A cleaned document, and whether cleaning left out more than half of its text."""

    document: Document
    lost_much: bool


class Entry(NamedTuple):
    """One text of a corpus, not yet read.

    Attributes:
        where: Its file, row or position, for messages.
        id: Its name in the results.
        author: Its author, if that is known without reading it.
        read: Returns the cleaned document, or raises `InputError`.
        is_row: Whether it is a table's row. An export has rows without any prose, which need not stop a command.
    """

    where: str
    id: str
    author: str | None
    read: Callable[[], Reading]
    is_row: bool = False


def is_path(corpus: Corpus) -> bool:
    return isinstance(corpus, str | PathLike)


def corpus_name(corpus: Corpus) -> str:
    """Return what messages call a corpus."""
    if is_path(corpus):
        return str(corpus)
    return "the DataFrame" if is_frame(corpus) else "the texts"


def list_entries(corpus: Corpus, needs_authors: bool = False) -> Iterator[Entry]:
    """Yield an entry for each text. With `needs_authors`, refuse a folder where an author has no readable text."""
    if is_number_grid(corpus):
        raise InputError(
            f"{corpus_name(corpus)}: this is a table of numbers, such as word frequencies, and texts are needed here. "
            "Only explore, crossval, and attribute's --known and --unknown take frequencies, and not on Spark"
        )
    if is_path(corpus):
        return _path_entries(str(corpus), needs_authors)
    if is_frame(corpus):
        return _table_entries(frame_rows(corpus), corpus_name(corpus))
    return _memory_entries([corpus] if isinstance(corpus, Document) else corpus)


def row_entry(row: Row, where: str, text_id: str) -> Entry:
    return Entry(where, text_id, row.author, partial(_read_row, row, where, text_id), is_row=True)


def iterate_texts(texts: Any) -> Iterator[Any]:
    """Iterate over texts in memory, and refuse an object whose items would not be its texts, such as a dict."""
    if isinstance(texts, Mapping | bytes) or not isinstance(texts, Iterable):
        raise InputError(f"expected a list of texts or a DataFrame, not {type(texts).__name__}")
    return iter(texts)


def document_of_string(text: object, where: str, text_id: str = "") -> Document:
    """Return a string as a cleaned document. Anything else, such as None or NaN, is refused."""
    if not isinstance(text, str):
        raise InputError(f"{where}: expected a string or a Document, not {text!r:.40}")
    return Document(clean_text(str(text)), id=text_id)


def _memory_entries(texts: Any) -> Iterator[Entry]:
    ids = series_ids(texts)
    for index, text in enumerate(iterate_texts(texts)):
        if isinstance(text, Document):
            yield Entry(text.id or f"text {index + 1}", text.id, text.author, partial(_read_document, text))
        else:
            text_id = ids[index] if ids else str(index + 1)
            where = f"text {text_id}"
            yield Entry(where, text_id, None, partial(_read_string, text, where, text_id))


def _read_document(document: Document) -> Reading:
    return _reading(clean_document(document), document.text)


def _read_string(text: object, where: str, text_id: str) -> Reading:
    return _reading(document_of_string(text, where, text_id), str(text))


def _reading(document: Document, source: str) -> Reading:
    return Reading(document, loses_much_of_plain(source, document.text))


def _read_file(path: str, name: str) -> Reading:
    prose = read_prose(path)
    return Reading(Document(prose.text, id=name, source=path), prose.lost_much)


def _table_entries(rows: Iterable[Row], table_name: str) -> Iterator[Entry]:
    for number, row in enumerate(rows, start=1):
        yield row_entry(row, f"{table_name}, row {number}", str(number if row.id is None else row.id))


def _path_entries(path: str, needs_authors: bool) -> Iterator[Entry]:
    filesystem, inner_path = locate(path)
    if not filesystem.exists(inner_path):
        # A very long "path" is a text that was passed by mistake.
        shown = path if len(path) < 300 else path[:60] + "..."
        raise InputError(f"{shown}: no such file or folder")
    # A path within the folder of a Delta, Iceberg or Hudi table is refused, as its files also hold deleted rows.
    refuse_files_of_tables([path])
    if filesystem.isdir(inner_path):
        folder = path.rstrip("/")
        for file in _text_files(folder, needs_authors):
            name = without_surrogates(file.name)
            yield Entry(f"{folder}/{name}", name, file.author, partial(_read_file_of_folder, folder, file, name))
    elif suffix_of(path) in CONLLU_SUFFIXES:
        for text in read_conllu_texts(path, without_surrogates(PurePosixPath(path).name)):
            yield Entry(text.source, text.id, text.author, partial(Reading, text, lost_much=False))
    elif _holds_one_text(path):
        name = without_surrogates(PurePosixPath(path).name)
        yield Entry(path, name, None, partial(_read_file, path, name))
    else:
        yield from _table_entries(table_rows(path, all_columns=True), path)


def _holds_one_text(path: str) -> bool:
    """Return whether a file is a single text rather than a table. Without a known suffix, its first bytes decide."""
    check_format(path)
    if suffix_of(path) in TEXT_SUFFIXES:
        return True
    if is_table(path):
        return False
    with open_bytes(path) as file:
        starts_like_json = file.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n[").startswith(b"{")
    return not starts_like_json


def _text_files(folder: str, needs_authors: bool) -> list[TextFile]:
    """Return the text files below a folder, and log every file that is left out."""
    files, table_folders = folder_contents(folder)
    if table_folders:
        raise unreadable_table_error(table_folders[0])
    texts, tables, left_out = layout_of(files, authors=needs_authors, conllu=True)
    left_out |= dict.fromkeys(tables, "a table: to read it, give its own path")
    if needs_authors:
        _refuse_lost_authors(folder, texts, left_out)
        left_out |= dict.fromkeys(_subfolders_without_texts(folder, texts), "an empty folder")
    report_left_out(folder, left_out)
    warn_of_numbered_authors(folder, texts)
    return texts


def _refuse_lost_authors(folder: str, texts: list[TextFile], left_out: Mapping[str, str]) -> None:
    """Raise if leaving files out would lose an author, whose unknown texts would then be attributed to someone else.

    `left_out` maps the path of each file that is not read to the reason.
    """
    authors = {name_key(text.author or "") for text in texts}
    has_subfolders = any("/" in text.name for text in texts)
    for name, reason in left_out.items():
        subfolder, _, rest = name.partition("/")
        if rest and name_key(subfolder) not in authors:
            raise InputError(f"{folder}/{name}: {reason}; {subfolder} has no text that can be read")
        # Without subfolders, authors come from names such as `Austen_Emma.txt`, so a misnamed file may hide one.
        if reason == NO_AUTHOR_REASON and not has_subfolders:
            raise InputError(f"{folder}/{name}: {reason}")


def _subfolders_without_texts(folder: str, texts: list[TextFile]) -> list[str]:
    authors = {name_key(text.author or "") for text in texts}
    filesystem, root = locate(folder)
    names = [PurePosixPath(path).name for path in filesystem.ls(root, detail=False) if filesystem.isdir(path)]
    return [f"{name}/" for name in names if name_key(name) not in authors and not is_hidden(name)]


def _read_file_of_folder(folder: str, file: TextFile, name: str) -> Reading:
    if suffix_of(name) in CONLLU_SUFFIXES:
        text = read_conllu_as_one_text(f"{folder}/{file.name}", name)
        labelled = replace(text, author=file.author or text.author, work=file.work or text.work)
        return Reading(labelled, lost_much=False)
    return _read_row(file_row(folder, file), f"{folder}/{name}", name)


def _read_row(row: Row, where: str, text_id: str) -> Reading:
    if row.fault == "no_text":
        # pandas, Parquet and JSON write an empty cell as a missing one.
        raise NoProseError(f"{where}: {_MESSAGE_BY_FAULT[row.fault]}")
    if row.fault:
        raise InputError(f"{where}: {_MESSAGE_BY_FAULT[row.fault]}")
    try:
        document = Document(
            clean_row_text(row),
            row.language,
            DELETED_AUTHOR if is_of_deleted_account(row) else row.author,
            text_id,
            work=_optional_label(row.work),
            group=_optional_label(row.group),
            source=where,
            columns=row.columns or {},
        )
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    return Reading(document, row_lost_much(row, document.text))


def _optional_label(cell: object) -> str | None:
    label = cell_text(cell)
    return None if label == _R_MISSING_VALUE else label
