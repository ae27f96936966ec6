"""CSV and TSV. A cell is what was typed in it, whether the file quotes its cells or not."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from dtgrams.corpus.files.formats import check_format, suffix_of
from dtgrams.corpus.files.limits import MAX_LINE_BYTES
from dtgrams.corpus.files.opening import open_bytes
from dtgrams.errors import InputError

_HEADER_WITHIN_LINES = 20
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


class _Header(NamedTuple):
    """`lines` is the number of lines up to the first row."""

    lines: int
    delimiter: str
    names: list[str]
    is_quoted: bool


def delimited_rows(path: str, fields: Collection[str]) -> Iterator[dict[str, str]]:
    """Each row by its columns' lower-cased names. No two columns may have the same name among `fields`."""
    csv.field_size_limit(MAX_LINE_BYTES)
    with _lines(path) as lines:
        header = _find_header(lines, path)
        if twice := [name for name in fields if header.names.count(name) > 1]:
            raise InputError(f"{path}: two columns are named '{twice[0]}'")
        is_bare = not header.is_quoted and _are_quotes_text(lines, header)
    # Tab-separated files often have no quoting. Others always do, so they are refused only if that makes a difference.
    quoting: Any = csv.QUOTE_NONE if is_bare and header.delimiter in "\t|" else csv.QUOTE_MINIMAL
    with _lines(path) as lines:
        rows = islice(lines, header.lines, None)
        reader = csv.reader(rows, delimiter=header.delimiter, quoting=quoting, skipinitialspace=True, strict=True)
        done = 0
        try:
            for cells in reader:
                if is_bare and reader.line_num > done + 1:
                    raise csv.Error("a quote opens here and closes lines later, though each line looks like a row")
                if "".join(cells[len(header.names) :]).strip():
                    raise csv.Error(f"{len(cells)} cells under {len(header.names)} columns")
                done = reader.line_num
                if "".join(cells).strip() and _names(cells) != header.names:
                    yield dict(zip(header.names, cells, strict=False))
        except csv.Error as error:
            raise InputError(
                f"{path}, line {header.lines + done + 1}: not valid CSV ({error}); "
                "put each text in double quotes, and double those within it"
            ) from error


@contextmanager
def _lines(path: str) -> Iterator[Iterator[str]]:
    def checked(line: str) -> str:
        if len(line) > MAX_LINE_BYTES:
            raise InputError(f"{path}: a line is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB")
        return line

    with open_bytes(path) as file:
        check_format(path, file.peek(64))
        text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
        yield map(checked, iter(partial(text.readline, MAX_LINE_BYTES + 1), ""))


def _find_header(lines: Iterator[str], path: str) -> _Header:
    """The first line with a text column, and the delimiter that makes it so."""
    first = ""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN_LINES), start=1):
        first = first or line.strip()
        for delimiter in sorted(",;\t|" if suffix_of(path) == ".csv" else "\t,;|", key=line.count, reverse=True):
            names = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if "text" in names or "body" in names:
                return _Header(number, delimiter, names, is_quoted=line.startswith('"'))
    seen = "it is HTML or XML" if first.startswith("<") else f"its first line is {first[:80]!r}"
    raise InputError(f"{path}: found no header with a 'text' column; {seen}")


def _are_quotes_text(lines: Iterable[str], header: _Header) -> bool:
    """Whether every line is a whole row by itself, and no cell is quoted as only a program would."""
    columns, delimiter = len(header.names), header.delimiter
    # A comma before a space, or within a number, is more likely prose.
    partings = re.compile(re.escape(delimiter) + ("" if delimiter in "\t|" else r"(?! |\d{3}\b(?![,;]))"))
    has_doubled = has_stray = False
    for line in filter(str.strip, lines):
        cells = partings.split(line.rstrip("\r\n"))
        if len(cells) < columns or (delimiter == "\t" and "".join(cells[columns:]).strip()):
            return False
        for cell in (cell for cell in cells if cell.startswith('"')):
            is_whole = _QUOTED.fullmatch(cell.rstrip())
            has_doubled, has_stray = has_doubled or bool(is_whole and '""' in cell), has_stray or not is_whole
    return (columns > 1 and has_stray) or not (has_doubled or columns == 1)


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]
