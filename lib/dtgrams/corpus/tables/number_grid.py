"""Recognising a file or a DataFrame that is a grid of numbers with labels, as a table of word frequencies is."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from os import PathLike
from statistics import median
from typing import Any, NamedTuple

from dtgrams.corpus.files.formats import PLAIN_TEXT_SUFFIXES, suffix_of
from dtgrams.corpus.files.opening import read_text
from dtgrams.corpus.tables.delimited import open_lines
from dtgrams.corpus.tables.frames import is_frame
from dtgrams.errors import InputError
from dtgrams.output import unescape_formula

MAX_GRID_CHARS = 200_000_000
_SUFFIXES = {*PLAIN_TEXT_SUFFIXES, ".csv", ".tsv", ".tab", ".dat"}
_DELIMITERS = "\t;, "
# So many rows show whether a file is such a grid, if they hold so many numbers.
_SAMPLE_ROWS = 20
_MIN_NUMBERS = 6
# A title or notes may take this many lines above the header.
_MAX_LINES_ABOVE_HEADER = 6
# A column whose cells typically have more words than this holds texts, and not their names or labels.
_MAX_WORDS_IN_NAME = 8
# Beside a column `text`, fewer columns of whole numbers than this are votes, years and the like.
_MIN_COLUMNS_OF_COUNTS = 10
_NUMBER = re.compile(r"\s*[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?%?\s*")
# Such a comma cannot be one between thousands.
_DECIMAL_COMMA = re.compile(r"\d,(?!\d{3}(?!\d))\d")


class Grid(NamedTuple):
    """A header and rows of the same length. The first column has the rows' labels.

    Attributes:
        has_decimal_comma: Whether a comma in a number is its decimal point.
    """

    header: list[str]
    rows: list[list[Any]]
    has_decimal_comma: bool = False

    def column(self, index: int) -> list[Any]:
        return [row[index] for row in self.rows]

    def number_columns(self) -> list[int]:
        """Return the indices of the columns after the first that have more numbers than words."""
        indices = []
        for index in range(1, len(self.header)):
            cells = [str(row[index]) for row in self.rows[:_SAMPLE_ROWS] if str(row[index]).strip() not in ("", "NA")]
            if 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= len(cells):
                indices.append(index)
        return indices


def is_number_grid(corpus: object) -> bool:
    """Return whether a corpus is a file or a DataFrame of labelled numbers. Only its first rows are read."""
    if is_frame(corpus):
        return _looks_like_frequencies(_grid_of_frame(corpus, _SAMPLE_ROWS))
    return isinstance(corpus, str | PathLike) and _find_delimiter(str(corpus)) is not None


def read_number_grid(corpus: Any) -> Grid:
    """Return all cells of a corpus that `is_number_grid` has accepted."""
    if is_frame(corpus):
        return _grid_of_frame(corpus, len(corpus))
    path = str(corpus)
    lines = read_text(path, MAX_GRID_CHARS).split("\n")
    try:
        return _grid_of_lines(lines, str(_find_delimiter(path)))
    except (csv.Error, ValueError) as error:
        raise InputError(f"{path}: the table of frequencies is malformed ({error})") from error


def _find_delimiter(path: str) -> str | None:
    """Return the delimiter with which a file's first lines are a grid of numbers, or None if there is none."""
    if suffix_of(path) not in _SUFFIXES:
        return None
    try:
        with open_lines(path) as all_lines:
            lines = list(islice(filter(str.strip, all_lines), _SAMPLE_ROWS + 1))
    except InputError:
        # The reader of texts will report what is wrong with the file.
        return None
    for delimiter in _DELIMITERS:
        with suppress(csv.Error, ValueError):
            if _looks_like_frequencies(_grid_of_lines(lines, delimiter)):
                return delimiter
    return None


def _grid_of_lines(lines: Iterable[str], delimiter: str) -> Grid:
    """Raise `ValueError` unless there is a header, and every row has as many cells as the first."""
    all_rows = [cells for cells in _split_cells(lines, delimiter) if not cells[0].startswith("```")]
    # Prose has spaces too, so with that delimiter the header must come first.
    header, *rows = all_rows if delimiter == " " else all_rows[_header_index(all_rows) :]
    if not rows:
        raise ValueError("it has no rows")
    # R leaves the corner above the rows' labels out.
    if len(header) == len(rows[0]) - 1:
        header = ["", *header]
    for row in rows:
        if len(row) != len(header):
            raise ValueError(f"the row '{row[0][:40]}' has {len(row):,} cells under {len(header):,} columns")
    first_numbers = [cell for row in rows[:_SAMPLE_ROWS] for cell in row[1:] if _NUMBER.fullmatch(cell)]
    has_decimal_comma = delimiter == ";" or any(map(_DECIMAL_COMMA.search, first_numbers))
    grid = _with_labels_first(Grid(header, rows, has_decimal_comma))
    for row, label in zip(grid.rows, _clean_labels(grid.column(0)), strict=True):
        row[0] = label
    return grid._replace(header=[grid.header[0], *_clean_labels(grid.header[1:])])


def _header_index(rows: Sequence[Sequence[str]]) -> int:
    """Return the index of the first row that is about as wide as the rows of numbers, or 0 if none comes early."""
    widths = [sum(bool(cell.strip()) for cell in cells) for cells in rows[: _SAMPLE_ROWS + 1]]
    min_width = max(widths, default=0) - 1
    return next((index for index, width in enumerate(widths[: _MAX_LINES_ABOVE_HEADER + 1]) if width >= min_width), 0)


def _clean_labels(labels: Sequence[str]) -> list[str]:
    """Remove the labels' outer spaces if all have some. If only some have, they are part of a run of characters."""
    are_padded = all(label != label.strip() for label in labels)
    return [unescape_formula(label.strip() if are_padded else label) for label in labels]


def _split_cells(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    if delimiter == " ":
        # R's `write.table` escapes a quotation mark with a backslash.
        reader = csv.reader(map(str.strip, lines), delimiter=" ", skipinitialspace=True, escapechar="\\")
    else:
        reader = csv.reader(lines, delimiter=delimiter)
    return (cells for cells in reader if any(map(str.strip, cells)))


def _grid_of_frame(frame: Any, row_count: int) -> Grid:
    rows = frame.iloc[:row_count]
    header = [str(name) for name in (frame.index.name or "", *frame.columns)]
    cells = rows.to_numpy(dtype=object).tolist()
    return _with_labels_first(Grid(header, [[label, *row] for label, row in zip(rows.index, cells, strict=True)]))


def _with_labels_first(grid: Grid) -> Grid:
    """Drop blank columns and the row numbers that pandas and R add, and put the column of labels first."""
    kept = [index for index, name in enumerate(grid.header) if name or any(str(cell) for cell in grid.column(index))]
    with_words = sorted(set(kept[1:]) - set(grid.number_columns()))
    if with_words:
        first_cells = [str(cell) for cell in grid.column(kept[0])]
        are_whole = all(map(str.isdecimal, first_cells))
        if are_whole and not grid.header[kept[0]] and with_words[0] == kept[1]:
            kept = kept[1:]
        elif all(map(_NUMBER.fullmatch, first_cells)) and (not are_whole or grid.header[with_words[0]] == "word"):
            kept = [with_words[0], *(index for index in kept if index != with_words[0])]
    if kept == list(range(len(grid.header))):
        return grid
    rows = [[row[index] for index in kept] for row in grid.rows]
    return grid._replace(header=[grid.header[index] for index in kept], rows=rows)


def _looks_like_frequencies(grid: Grid) -> bool:
    number_columns = grid.number_columns()
    label_columns = set(range(len(grid.header))) - set(number_columns)
    numbers = [str(row[index]) for row in grid.rows for index in number_columns if _NUMBER.fullmatch(str(row[index]))]
    if len(numbers) < _MIN_NUMBERS or 2 * len(number_columns) < len(grid.header) - 1:
        return False
    if not all(_are_names(grid.column(index)) for index in label_columns):
        return False
    # A table of contents, with `Chapter 1` and `Chapter 2`, has one label many times.
    if len(grid.header) == 2 and len(set(map(str, grid.column(0)))) == 1:
        return False
    names = [name.strip().lower() for name in grid.header]
    text_columns = {index for index in label_columns if names[index] in ("text", "body")}
    if not text_columns or (len(names) == 3 and "word" in names):
        return True
    # In `frequencies.csv`, the column `text` comes first and has the texts' names.
    return text_columns == {0} and (len(number_columns) >= _MIN_COLUMNS_OF_COUNTS or _are_shares(numbers))


def _are_names(labels: Sequence[object]) -> bool:
    return median(len(str(label).split()) for label in labels) <= _MAX_WORDS_IN_NAME


def _are_shares(numbers: Sequence[str]) -> bool:
    """Return whether most numbers are from 0 to 1, and not whole, unlike the votes or years beside a table's texts."""
    values = [float(number.replace(",", ".").replace("%", "")) for number in numbers]
    return 2 * sum(0 < value < 1 for value in values) > sum(value != 0 for value in values)
