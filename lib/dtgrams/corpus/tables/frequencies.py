"""Reading a table of word frequencies, with its texts in the columns as stylo saves it, or in the rows as we do."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from dtgrams.corpus.tables.number_grid import Grid, read_number_grid
from dtgrams.corpus.tables.row_type import cell_text
from dtgrams.corpus.text.names import author_name
from dtgrams.document import Document, WordShares
from dtgrams.errors import InputError

# What the corner above the rows' labels may say.
_CORNERS_ABOVE_WORDS = {"word", "words", "gram", "feature", "features", "token", "term"}
_CORNERS_ABOVE_TEXTS = {"text", "texts", "id", "doc_id", "document", "file", "filename", "name", "title", "author"}
# A text's name has a capital, a digit or a separator, and a word seldom has.
_NAME_MARK = re.compile(r"[\d_/:]")
# So much more of one side's labels must look like names for the other side to be the words.
_MIN_DIFFERENCE = 0.3
# Frequencies that are not counts add up to no more than one of these. The tolerance is for rounding.
_SCALES = (1, 100, 1_000)
_TOLERANCE = 1.05
# `explore` numbers a text's samples as in `Emma#3`, and stylo as in `Emma_3`.
_SAMPLE_NUMBER = re.compile(r"[#_]\d+$")
_FRACTION = re.compile(r"\d*[.,]\d+")


def read_frequency_table(corpus: Any, name: str) -> list[Document]:
    """Return a document for each text in a table, with `frequencies` and no `text`. Errors call the table `name`."""
    grid = read_number_grid(corpus)
    if _FRACTION.fullmatch(str(grid.rows[0][0])):
        raise InputError(f"{name}: this is a table of numbers, but it has no column with the rows' labels")
    number_columns = grid.number_columns()
    values = _numbers(grid, number_columns, name)
    other_columns = sorted(set(range(1, len(grid.header))) - set(number_columns))
    if _is_total(grid.rows[-1][0], values):
        grid, values = grid._replace(rows=grid.rows[:-1]), values[:-1]
    if _is_total(grid.header[number_columns[-1]], values.T):
        number_columns, values = number_columns[:-1], values[:, :-1]
    row_labels = [str(label) for label in grid.column(0)]
    column_labels = [grid.header[index] for index in number_columns]

    if _has_words_in_rows(grid.header[0], row_labels, column_labels, name):
        if other_columns:
            raise InputError(f"{name}: the column '{grid.header[other_columns[0]]}' has words in place of numbers")
        words, text_names, values = row_labels, column_labels, values.T
        cells: list[dict[str, Any]] = [{} for _ in text_names]
    else:
        words, text_names = column_labels, row_labels
        cells = [{grid.header[index].strip().lower(): row[index] for index in (0, *other_columns)} for row in grid.rows]

    [(commonest, occurrences)] = Counter(words).most_common(1)
    if occurrences > 1:
        raise InputError(f"{name}: the table has the word '{commonest}' {occurrences} times")
    if not values.any(axis=1).all():
        raise InputError(f"{name}: all frequencies of {text_names[values.any(axis=1).argmin()]} are 0")
    shared_words = tuple(words)
    return [
        _document(text_name.strip(), labels, WordShares(shared_words, shares), name)
        for text_name, labels, shares in zip(text_names, cells, _as_shares(values, words, name), strict=True)
    ]


def _numbers(grid: Grid, columns: Sequence[int], name: str) -> np.ndarray:
    """Return some columns as a matrix. Raise, naming the cell, if one is not a number from 0 up."""

    def number(cell: Any) -> float:
        try:
            return float(cell.replace(",", ".") if grid.has_decimal_comma else cell)
        except (TypeError, ValueError):
            return np.nan

    values = np.array([[number(row[index]) for index in columns] for row in grid.rows])
    for row, column in np.argwhere(~(np.isfinite(values) & (values >= 0)))[:1]:
        cells, index = grid.rows[row], columns[column]
        hint = "; z-scores and distances will not do" if values[row, column] < 0 else ""
        raise InputError(
            f"{name}: a frequency is a number from 0 up, but row '{cells[0]}' has '{cells[index]}' "
            f"in column '{grid.header[index]}'{hint}"
        )
    return values


def _is_total(label: object, values: np.ndarray) -> bool:
    """Return whether the last row, which has this label, is a spreadsheet's sum of the others."""
    is_named = str(label).strip().lower() in ("total", "sum")
    return is_named and np.allclose(values[-1], values[:-1].sum(axis=0), rtol=_TOLERANCE - 1)


def _has_words_in_rows(corner: str, row_labels: Sequence[str], column_labels: Sequence[str], name: str) -> bool:
    corner = corner.strip().lower()
    if corner in _CORNERS_ABOVE_WORDS | _CORNERS_ABOVE_TEXTS:
        return corner in _CORNERS_ABOVE_WORDS
    difference = _share_of_names(column_labels) - _share_of_names(row_labels)
    if abs(difference) < _MIN_DIFFERENCE:
        raise InputError(
            f"{name}: this is a table of numbers, but it is not clear whether its rows are words or texts; "
            "if it has frequencies, put `word` or `id` in the corner above the rows' labels"
        )
    return difference > 0


def _share_of_names(labels: Sequence[str]) -> float:
    return sum(label != label.lower() or bool(_NAME_MARK.search(label)) for label in labels) / len(labels)


def _as_shares(values: np.ndarray, words: Sequence[str], name: str) -> np.ndarray:
    """Turn counts, percentages or rates per thousand into shares. `values` has a row for each text."""
    is_whole = values == values.round()
    totals = values.sum(axis=1, keepdims=True)
    if is_whole.all():
        return values / totals
    # Among fractions, a column of whole numbers is a year or a length.
    is_other_number = (is_whole & (values > 0)).all(axis=0) & (values.mean(axis=0) > values.mean() * len(words) / 2)
    if is_other_number.any():
        raise InputError(f"{name}: '{words[is_other_number.argmax()]}' is not a frequency like the others; remove it")
    for scale in _SCALES:
        if totals.max() <= _TOLERANCE * scale:
            return values / scale
    raise InputError(
        f"{name}: a text's frequencies add up to {totals.max():,.0f}; "
        "give counts, shares, percentages or rates per 1,000"
    )


def _document(text_name: str, cells: dict[str, Any], frequencies: WordShares, table_name: str) -> Document:
    """Return one text of a table. Its name gives its author and work, unless its other cells do."""
    author, work = _author_and_work(text_name)
    if "author" in cells:
        author = cell_text(cells["author"])
    return Document(
        "",
        author=author_name(author) if author else None,
        id=text_name,
        work=cell_text(cells.get("work")) or work,
        group=cell_text(cells.get("group")),
        source=f"{table_name}, {text_name}",
        columns={column: cell for column, cell in cells.items() if column not in ("", "text") and cell_text(cell)},
        frequencies=frequencies,
    )


def _author_and_work(text_name: str) -> tuple[str | None, str | None]:
    """Read `Austen: Emma`, `Austen/Emma` or `Austen_Emma`. The samples and chapters of one title are one work."""
    for separator in (": ", "/", "_"):
        author, _, title = text_name.partition(separator)
        if author and title:
            folder, _, chapter = title.partition("/")
            return author, f"{author}/{folder if chapter else _SAMPLE_NUMBER.sub('', title)}"
    return None, None
