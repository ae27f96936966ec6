"""The one way in for texts: a path, DataFrame, Series, iterable or `Document` becomes checked `Document`s.

The corpus is held in memory. The Spark pipeline streams Reddit dumps of any size, with the reader in `corpus.reddit`.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from dtgrams.corpus.entries import (
    Corpus,
    Entry,
    NoProseError,
    Reading,
    corpus_name,
    document_of_string,
    is_path,
    iterate_texts,
    list_entries,
    row_entry,
)
from dtgrams.corpus.files.limits import check_corpus, check_text
from dtgrams.corpus.tables.frames import as_frame, is_frame, is_missing
from dtgrams.corpus.tables.row_type import Row
from dtgrams.corpus.text.markup import has_many_tags
from dtgrams.corpus.text.names import DELETED_AUTHOR, author_name, canonical_spellings, name_key
from dtgrams.corpus.text.reddit_markdown import is_takedown
from dtgrams.document import LABELS, Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.progress import log


class UnusableText(NamedTuple):
    """A text that cannot be used. `text` may hold no more than its id and author, and `where` names its file or row."""

    text: Document
    where: str
    reason: str


def read_corpus(path: Corpus, *, authors: bool = False) -> list[Document]:
    """Read, clean and check the texts of a corpus.

    Texts that Reddit marks as deleted, and a table's rows without any prose, are left out with a warning. Any other
    faulty text raises an error.

    Args:
        path: A folder of texts, one text's file, a table's file or a CoNLL-U file; a pandas DataFrame with a `text`
            column, or a Series; a list or another iterable of strings or `Document`s; or one `Document`.
        authors: Whether every text must have an author.

    Returns:
        A `Document` for each text. Each author's name is spelt one way.

    Examples:
        >>> texts = dtgrams.read_corpus("tutorial/known")
        >>> texts[0].author, sorted({text.author for text in texts})[-1]
        ('A', 'E')
    """
    documents, skipped = _read_all(path, authors, tolerated=NoProseError)
    if skipped and not documents:
        raise InputError(f"{skipped[0].where}: {skipped[0].reason}")
    places_by_reason = defaultdict(list)
    for text in skipped:
        places_by_reason[text.reason].append(text.where)
    for reason, places in places_by_reason.items():
        log.warning(f"{_first_of(places)}: left out, as {reason}")
    kept_authors = {name_key(text.author or "") for text in documents} | {"", DELETED_AUTHOR, "none"}
    lost_authors = {str(text.text.author) for text in skipped if name_key(text.text.author or "") not in kept_authors}
    if authors and lost_authors:
        log.warning(f"no text is left by {_first_of(sorted(lost_authors))}")
    return documents


def read_table(path: Corpus) -> Any:
    """Read a corpus into a pandas DataFrame, which can be filtered and passed to any function that takes a corpus.

    Args:
        path: A folder of texts, one text's file, a table's file, or anything else that `read_corpus` takes.

    Returns:
        A row for each text, with its `id`, `author`, `work` (the novel or other whole that it is part of), any other
        labels that it has, and the cleaned `text`.

    Examples:
        >>> table = dtgrams.read_table("tutorial/known")
        >>> list(table.columns)
        ['id', 'author', 'work', 'text']
    """
    return as_frame(read_corpus(path))


def read_unknown(corpus: Corpus) -> tuple[list[Document], list[UnusableText]]:
    """Read texts whose author is to be found. Return the usable ones and, in place of an error, the faulty ones."""
    return _read_all(corpus, needs_authors=False, tolerated=InputError)


def stream_unknown(path: str) -> Iterator[Document | UnusableText]:
    """Yield what `read_unknown` returns one text at a time, and so with no limit on the number of texts."""
    for entry in list_entries(path):
        yield _text_or_reason(entry)


def read_unknown_row(row: Row) -> Document | UnusableText:
    """Read one row of a table as `read_unknown` would."""
    return _text_or_reason(row_entry(row, "the row", str(row.id)))


def warn_of_doubtful_texts(lost_much: Sequence[str], with_tags: Sequence[str]) -> None:
    """Warn of texts of which cleaning left out most, and of plain ones that seem to be HTML, given their places."""
    if lost_much:
        log.warning(
            f"{_first_of(lost_much)}: more than half of the text is left out, as quotations, notes, labels or other "
            "words that are not the author's"
        )
    if with_tags:
        log.warning(
            f"{_first_of(with_tags)}: HTML's tags in this plain text are counted as part of it. If it is HTML, name "
            "the file .html, or put <html> before the text"
        )


def as_documents(texts: Corpus) -> list[Document]:
    """Return exactly one document for each item or row that an estimator was given.

    Strings and rows are cleaned. `Document`s pass unchanged, and so keep the counts that are cached on them.
    """
    if is_path(texts) or isinstance(texts, Document):
        raise InputError("expected a list of texts, not a single text or a path")
    if is_frame(texts):
        return [entry.read().document for entry in list_entries(texts)]
    return [
        text if isinstance(text, Document) else document_of_string(text, f"text {number}")
        for number, text in enumerate(iterate_texts(texts), start=1)
    ]


def clean_documents(texts: Corpus) -> list[Document]:
    """Do what `as_documents` does, but also clean the `Document`s that have not been parsed yet."""
    if is_path(texts) or isinstance(texts, Document):
        raise InputError("expected a list of texts, not a single text or a path")
    return [entry.read().document for entry in list_entries(texts)]


def with_one_spelling(texts: Sequence[Document], preferred: Sequence[Document] = ()) -> list[Document]:
    """Return the texts with each author's name spelt one way. The spellings of the `preferred` texts win."""
    spelling_by_key = canonical_spellings(text.author for text in texts) | canonical_spellings(
        text.author for text in preferred
    )
    spelling_by_name = {name: spelling_by_key.get(name_key(name)) for name in {text.author for text in texts} if name}
    respelt = []
    for text in texts:
        author = spelling_by_name.get(text.author or "")
        respelt.append(text if author == text.author else replace(text, author=author))
    return respelt


def column_values(texts: Sequence[Document], column: str) -> list[str | None]:
    """Return each text's value in a column, with one spelling for values that differ only in case, spacing etc.

    Raise if no text has a value. `work` (the novel or other whole that a text is part of) is exempt, since
    most corpora have no such column.
    """
    values = [text.label(column) for text in texts]
    if not any(values) and column != "work":
        present = {name for text in texts for name in (*LABELS, *text.columns) if text.label(name)}
        raise SettingsError(f"no text has a value for '{column}'; this corpus has {', '.join(sorted(present))}")
    spelling_by_key = canonical_spellings(values)
    return [spelling_by_key.get(name_key(value or "")) for value in values]


def _read_all(
    corpus: Corpus, needs_authors: bool, tolerated: type[InputError]
) -> tuple[list[Document], list[UnusableText]]:
    """Return the usable texts, and those whose error was of the `tolerated` type. Other errors are raised."""
    name = corpus_name(corpus)
    documents = []
    unusable = []
    lost_much = []
    with_tags = []
    total_chars = 0
    for count, entry in enumerate(list_entries(corpus, needs_authors), start=1):
        reading = _read_or_explain(entry, needs_authors, tolerated)
        if isinstance(reading, UnusableText):
            unusable.append(reading)
        else:
            documents.append(reading.document)
            total_chars += len(reading.document.text)
            if reading.lost_much:
                lost_much.append(entry.where)
            if has_many_tags(reading.document.text):
                with_tags.append(entry.where)
        check_corpus(count, total_chars, name)
    # An empty list is a plain way to leave an optional corpus out, but an empty folder or table is a mistake.
    if not documents and not unusable and (is_path(corpus) or is_frame(corpus)):
        layout = "a subfolder of texts for each author, files named Author_Title" if needs_authors else "text files"
        raise InputError(f"{name}: found no texts; expected {layout}, or rows with a 'text'")
    warn_of_doubtful_texts(lost_much, with_tags)
    return with_one_spelling(documents), unusable


def _first_of(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1:,} more"


def _text_or_reason(entry: Entry) -> Document | UnusableText:
    reading = _read_or_explain(entry, needs_authors=False, tolerated=InputError)
    return reading if isinstance(reading, UnusableText) else reading.document


def _read_or_explain(entry: Entry, needs_authors: bool, tolerated: type[InputError]) -> Reading | UnusableText:
    try:
        return _read_and_check(entry, needs_authors)
    except tolerated as error:
        labels = Document("", author=_author_of(entry.author), id=entry.id)
        return UnusableText(labels, entry.where, str(error).removeprefix(f"{entry.where}: "))


def _read_and_check(entry: Entry, needs_authors: bool) -> Reading:
    document, lost_much = entry.read()
    author = _author_of(document.author)
    if entry.is_row and not document.text.strip():
        raise NoProseError(f"{entry.where}: the text is empty, or has only quotations or pictures")
    if needs_authors and author == DELETED_AUTHOR:
        raise NoProseError(f"{entry.where}: it has no author, or its author's account is deleted")
    if needs_authors and not author:
        raise InputError(
            f"{entry.where}: a known text needs an author: a subfolder's name, a header's, or an 'author' field"
        )
    check_text(document.text, entry.where)
    if is_takedown(document.text):
        raise NoProseError(f"{entry.where}: this is a notice that the text was deleted or taken down")
    if author == DELETED_AUTHOR:
        author = None
    return Reading(document if author == document.author else replace(document, author=author), lost_much)


def _author_of(value: object) -> str | None:
    """Return an author's name in its normal form. A `Document` made from a DataFrame may hold a number or NaN here."""
    return None if is_missing(value) else author_name(str(value))
