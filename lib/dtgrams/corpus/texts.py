"""A small corpus, read whole and strictly, for the commands without Spark."""

from pathlib import PurePosixPath

from dtgrams.corpus.cleaning import clean_comment, clean_text
from dtgrams.corpus.files import is_text_file, locate, read_text
from dtgrams.corpus.language import language_code
from dtgrams.corpus.limits import MAX_TEXT_CHARS, check_text
from dtgrams.corpus.rows import Row, folder_rows, table_rows
from dtgrams.document import Document
from dtgrams.errors import InputError

_FAULTS = {
    "not_json": "this is not JSON; a JSONL file has one object on each line",
    "not_utf8": "this is not UTF-8; save the file as UTF-8",
    "not_an_object": "this is not a JSON object",
    "wrong_type": "text, author, id and language must be strings",
    "no_text": "there is no 'text'",
    "submission": "this is a Reddit submission, and has no 'text'",
}


def read_corpus(path: str, *, authors: bool = False) -> list[Document]:
    """Texts from a folder, a text file, or a JSONL, CSV or Parquet file. With `authors`, each must have one."""
    path = str(path)
    fs, inner = locate(path)
    if not fs.exists(inner):
        raise InputError(f"{path}: no such file or folder")
    if fs.isdir(inner):
        rows = folder_rows(path.rstrip("/"), flat=not authors)
        documents = [_document(row, f"{path.rstrip('/')}/{row.id}", "", authors) for row in rows]
    elif is_text_file(PurePosixPath(path).name):
        row = Row(text=read_text(path, MAX_TEXT_CHARS), id=PurePosixPath(path).name)
        documents = [_document(row, path, "", authors)]
    else:
        numbered = enumerate(table_rows(path), start=1)
        documents = [_document(row, f"{path}, row {number}", str(number), authors) for number, row in numbered]
    if not documents:
        layout = "a subfolder of .txt files for each author" if authors else ".txt files"
        raise InputError(f"{path}: found no texts; expected {layout}, or rows with a 'text'")
    return documents


def _document(row: Row, where: str, default_id: str, authors: bool) -> Document:
    if row.fault:
        raise InputError(f"{where}: {_FAULTS[row.fault]}")
    if authors and not row.author:
        raise InputError(f"{where}: a known text needs an author: a subfolder's name, or an 'author' field")
    text = clean_comment(row.body or "") if row.text is None else clean_text(row.text)
    check_text(text, where)
    try:
        language = language_code(row.language) if row.language else None
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    return Document(text, language, row.author, default_id if row.id is None else str(row.id))
