"""Reading CSV and TSV files.

The header line and the delimiter are detected. So is whether the file uses double quotes to enclose its cells, or
has them as ordinary characters of the text: either way, a cell is read as it was typed.
"""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

from dtgrams.corpus.files.formats import MAGIC_BYTES_LENGTH, check_format, suffix_of
from dtgrams.corpus.files.limits import MAX_LINE_BYTES, MIB
from dtgrams.corpus.files.opening import open_bytes
from dtgrams.errors import InputError

# A title or blank lines may stand above the header.
_MAX_HEADER_LINE_NUMBER = 20
# Prose hardly ever has these delimiters, so files that use them often quote no cell at all.
_DELIMITERS_RARE_IN_PROSE = "\t|"
# A cell in double quotes, in which every other double quote is doubled.
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
# A comma or semicolon is taken for punctuation, not a delimiter, if a space follows it, or three digits as in 1,000.
_NOT_FOLLOWED_LIKE_PROSE = r"(?! |\d{3}\b(?![,;]))"


class _Header(NamedTuple):
    """A file's header line. `line_number` counts from 1, and `names` are in lower case."""

    line_number: int
    delimiter: str
    names: list[str]
    starts_with_quote: bool


def delimited_rows(path: str, unique_columns: Collection[str]) -> Iterator[dict[str, str]]:
    """Yield each row as a dict by lower-cased column name. Blank rows and repeats of the header are passed over.

    Raise `InputError` if the file is malformed, or if one of `unique_columns` occurs twice in its header.
    """
    csv.field_size_limit(MAX_LINE_BYTES)
    with open_lines(path) as lines:
        header = _find_header(lines, path)
        for name in unique_columns:
            if header.names.count(name) > 1:
                raise InputError(f"{path}: two columns are named '{name}'")
        looks_unquoted = not header.starts_with_quote and _looks_unquoted(lines, header)

    # A file with commas or semicolons needs quoting, so it is always read as quoted. If such a file looks unquoted,
    # it is refused, but only if a stray quote would make one cell swallow the following lines.
    ignore_quotes = looks_unquoted and header.delimiter in _DELIMITERS_RARE_IN_PROSE
    quoting: Any = csv.QUOTE_NONE if ignore_quotes else csv.QUOTE_MINIMAL
    column_count = len(header.names)
    with open_lines(path) as lines:
        row_lines = islice(lines, header.line_number, None)
        reader = csv.reader(row_lines, delimiter=header.delimiter, quoting=quoting, skipinitialspace=True, strict=True)
        lines_read = 0
        try:
            for cells in reader:
                if looks_unquoted and reader.line_num > lines_read + 1:
                    raise csv.Error("a quote opens here and closes lines later, though each line looks like a row")
                if "".join(cells[column_count:]).strip():
                    raise csv.Error(f"{len(cells)} cells under {column_count} columns")
                lines_read = reader.line_num
                if "".join(cells).strip() and _as_column_names(cells) != header.names:
                    yield dict(zip(header.names, cells, strict=False))
        except csv.Error as error:
            raise InputError(
                f"{path}, line {header.line_number + lines_read + 1}: not valid CSV ({error}); "
                "put each text in double quotes, and double those within it"
            ) from error


@contextmanager
def open_lines(path: str) -> Iterator[Iterator[str]]:
    """Provide an iterator over the file's lines, each with its line end."""
    with open_bytes(path) as file:
        check_format(path, file.peek(MAGIC_BYTES_LENGTH))
        text_file = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
        yield _lines_within_limit(text_file, path)


def _lines_within_limit(text_file: io.TextIOWrapper, path: str) -> Iterator[str]:
    while line := text_file.readline(MAX_LINE_BYTES + 1):
        if len(line) > MAX_LINE_BYTES:
            raise InputError(f"{path}: a line is longer than the limit of {MAX_LINE_BYTES // MIB} MiB")
        yield line


def _find_header(lines: Iterator[str], path: str) -> _Header:
    """Read up to the first line that has a `text` or `body` column under some delimiter, and describe that line."""
    # The delimiter that a line has most of is tried first. This order breaks ties.
    delimiters = ",;\t|" if suffix_of(path) == ".csv" else "\t,;|"
    first_line = ""
    for line_number, line in enumerate(islice(lines, _MAX_HEADER_LINE_NUMBER), start=1):
        first_line = first_line or line.strip()
        for delimiter in sorted(delimiters, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = _as_column_names(cells)
            if "text" in names or "body" in names:
                return _Header(line_number, delimiter, names, starts_with_quote=line.startswith('"'))
    hint = "it is HTML or XML" if first_line.startswith("<") else f"its first line is {first_line[:80]!r}"
    raise InputError(f"{path}: found no header with a 'text' column; {hint}")


def _looks_unquoted(lines: Iterable[str], header: _Header) -> bool:
    """Return whether the double quotes in the lines below the header seem to be part of the text.

    The first of these rules that applies decides:

    1. No, if the file has one column, since any line would pass for a whole row of it.
    2. No, if some line is not a whole row by itself.
    3. Yes, if some cell opens with a quote but is not properly quoted, which no CSV writer would produce.
    4. No, if some properly quoted cell holds doubled quotes, which is how a CSV writer escapes them.
    5. Otherwise yes.
    """
    column_count = len(header.names)
    delimiter_pattern = re.escape(header.delimiter)
    if header.delimiter not in _DELIMITERS_RARE_IN_PROSE:
        delimiter_pattern += _NOT_FOLLOWED_LIKE_PROSE
    cell_boundary = re.compile(delimiter_pattern)

    has_stray_quote = False
    has_doubled_quotes = False
    for line in lines:
        if line.isspace():
            continue
        cells = cell_boundary.split(line.rstrip("\r\n"))
        if len(cells) < column_count:
            return False
        # Too many cells may just mean commas in the prose, but a surplus tab or bar lies in a quoted cell.
        if header.delimiter in _DELIMITERS_RARE_IN_PROSE and "".join(cells[column_count:]).strip():
            return False
        for cell in cells:
            if not cell.startswith('"'):
                continue
            if not _QUOTED_CELL.fullmatch(cell.rstrip()):
                has_stray_quote = True
            elif '""' in cell:
                has_doubled_quotes = True
    return column_count > 1 and (has_stray_quote or not has_doubled_quotes)


def _as_column_names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]
