"""Reading `Row`s from a file, with the reader that its format needs."""

from collections.abc import Iterator

from dtgrams.corpus.files.formats import check_table_suffix, suffix_of
from dtgrams.corpus.files.layout import TextFile
from dtgrams.corpus.files.limits import MAX_LINE_BYTES
from dtgrams.corpus.files.mail import mailbox_messages, read_mail
from dtgrams.corpus.files.opening import open_bytes, read_text
from dtgrams.corpus.files.prose import mail_prose, read_prose
from dtgrams.corpus.tables.delimited import delimited_rows
from dtgrams.corpus.tables.json_rows import decode_leniently, json_rows
from dtgrams.corpus.tables.parquet import parquet_rows
from dtgrams.corpus.tables.row_type import STRING_FIELDS, Row, row_from_mapping
from dtgrams.corpus.tables.short_comments import SkipShortComments
from dtgrams.corpus.text.cleaning import without_surrogates
from dtgrams.errors import InputError


def table_rows(path: str, skip_short: SkipShortComments | None = None, *, all_columns: bool = False) -> Iterator[Row]:
    """Stream the rows of a CSV, TSV, Parquet, mbox or JSON file. Empty rows are passed over.

    Args:
        path: The file, which may be compressed. With any suffix but those of the other formats, it is read as JSON.
        skip_short: Allows the readers of JSON lines and Parquet to skip short Reddit comments without decoding them.
        all_columns: Whether `Row.columns` must hold the cells that `Row` has no field for. Reading is faster
            without them.
    """
    check_table_suffix(path)
    suffix = suffix_of(path)
    if suffix in (".csv", ".tsv", ".tab"):
        for cells in delimited_rows(path, unique_columns=STRING_FIELDS):
            yield row_from_mapping(cells, all_columns)
        return
    with open_bytes(path) as file:
        if suffix == ".parquet":
            yield from parquet_rows(file, path, skip_short, all_columns)
        elif suffix == ".mbox":
            yield from map(_mail_row, mailbox_messages(file, path))
        else:
            yield from json_rows(file, path, skip_short, all_columns)


def _mail_row(message: bytes) -> Row:
    try:
        mail = read_mail(message)
    except InputError:
        return Row(fault="not_mail")
    prose = mail_prose(mail)
    return Row(text=prose.text, author=mail.sender, id=mail.id, is_clean=True, lost_much=prose.lost_much)


def file_row(folder: str, file: TextFile) -> Row:
    """Read one text file of a corpus folder as a `Row`, whose id is the file's path relative to the folder."""
    path = f"{folder}/{file.name}"
    row_id = without_surrogates(file.name)
    if suffix_of(row_id) != ".json":
        prose = read_prose(path)
        row = Row(
            text=prose.text, author=file.author, id=row_id, work=file.work, is_clean=True, lost_much=prose.lost_much
        )
        if file.prefers_header and prose.author:
            # The rest of the name is then no title either.
            row.author, row.work = prose.author, None
        return row

    # The corpora of Murauer and Specht (2021) have one comment in each JSON file. Those comments are already free of
    # Markdown, so they go into `text`, which is cleaned as plain text, and not into `body`, which is read as Markdown.
    # They are also filtered, so `preselected` waives our minimum length.
    comment = decode_leniently(read_text(path, MAX_LINE_BYTES).encode())
    if comment.body is None:
        raise InputError(f"{path}: expected one comment as a JSON object with a body")
    return Row(
        text=comment.body,
        author=comment.author or file.author,
        id=row_id,
        subreddit=comment.subreddit,
        language=comment.language or None,
        preselected=True,
    )
