"""Reading a table of word frequencies, with its texts in the columns as stylo saves it, or in the rows as we do."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from dtgrams.corpus.tables.number_grid import Grid, read_number_grid
from dtgrams.corpus.tables.row_type import cell_text
from dtgrams.corpus.text.names import author_name
from dtgrams.document import LABELS, Document, WordShares
from dtgrams.errors import InputError
from dtgrams.progress import log

# What the corner above the rows' labels may say.
_CORNERS_ABOVE_WORDS = {"word", "words", "gram", "feature", "features", "token", "term"}
_CORNERS_ABOVE_TEXTS = {"text", "texts", "id", "doc_id", "document", "file", "filename", "name", "title", "author"}
# A text's name has a capital, a digit or a separator, and a word seldom has.
_NAME_MARK = re.compile(r"[\d_/:]")
# So much more of one side's labels must look like names for the other side to be the words.
_MIN_DIFFERENCE = 0.3
# Frequencies that are not counts add up to no more than one of these. The tolerance is for rounding.
_SCALES = {"shares": 1, "percentages": 100, "rates per 1,000": 1_000}
_TOLERANCE = 1.05
# `explore` numbers a text's samples as in `Emma#3`, and stylo as in `Emma_3`.
_SAMPLE_NUMBER = re.compile(r"[#_]\d+$")
_SUMMARY_NAMES = {"total", "sum", "all", "mean", "average", "rank"}
_LENGTH_NAMES = ("total", "sum", "length", "tokens", "words", "n")
_LABEL_NAMES = {*_LENGTH_NAMES, *LABELS, "year", "date", "chapter", "label", "class", "genre", "index", "mean", "rank"}
_MIN_TEXTS_FOR_ODD_COLUMN = 8
_WORDS_IN_LOG = 5
_FRACTION = re.compile(r"\d*[.,]\d+")


class _Table(NamedTuple):
    """Numbers with a row for each text and a column for each word, and each text's other cells by their columns."""

    names: list[str]
    words: list[str]
    values: np.ndarray
    cells: list[dict[str, Any]]


def read_frequency_table(corpus: Any, name: str) -> list[Document]:
    """Return a document for each text in a table, with `frequencies` and no `text`. Errors call the table `name`."""
    table = _with_texts_in_rows(read_number_grid(corpus), name)
    table = _without_other_numbers(_without_summaries(table, name), name)
    if not table.values.size:
        raise InputError(f"{name}: this is a table of numbers, but it has no frequencies of words")
    [(commonest, occurrences)] = Counter(table.words).most_common(1)
    if occurrences > 1:
        raise InputError(f"{name}: the table has the word '{commonest}' {occurrences} times")
    has_words = table.values.any(axis=1)
    if not has_words.all():
        raise InputError(f"{name}: all frequencies of {table.names[has_words.argmin()]} are 0")

    all_shares, unit = _as_shares(table, name)
    words = tuple(table.words)
    frequent = ", ".join(repr(words[index]) for index in np.argsort(-all_shares.mean(axis=0))[:_WORDS_IN_LOG])
    log.info(f"{name}: read as {unit} of {len(words):,} words in {len(table.names):,} texts, led by {frequent}")
    return [
        _document(text_name.strip(), cells, WordShares(words, shares), name)
        for text_name, cells, shares in zip(table.names, table.cells, all_shares, strict=True)
    ]


def _with_texts_in_rows(grid: Grid, name: str) -> _Table:
    if _FRACTION.fullmatch(str(grid.rows[0][0])):
        raise InputError(f"{name}: this is a table of numbers, but it has no column with the rows' labels")
    number_columns = grid.number_columns()
    other_columns = sorted(set(range(1, len(grid.header))) - set(number_columns))
    if len(number_columns) == 1 and other_columns:
        raise InputError(
            f"{name}: this table has only one column of numbers; if it has a row for each word of each text, "
            "pivot it, so that it has a column for each text"
        )
    values = _numbers(grid, number_columns, name)
    row_labels = [str(label) for label in grid.column(0)]
    column_labels = [grid.header[index] for index in number_columns]
    if not _has_words_in_rows(grid.header[0], row_labels, column_labels, name):
        cells = [{grid.header[index].strip().lower(): row[index] for index in (0, *other_columns)} for row in grid.rows]
        return _Table(row_labels, column_labels, values, cells)
    if other_columns:
        raise InputError(f"{name}: the column '{grid.header[other_columns[0]]}' has words in place of numbers")
    return _Table(column_labels, row_labels, values.T, [{} for _ in column_labels])


def _without_summaries(table: _Table, name: str) -> _Table:
    """Leave out a spreadsheet's totals and the like, where they stand among the texts."""
    kept = []
    for index, text_name in enumerate(table.names):
        if text_name.strip().lower() in _SUMMARY_NAMES:
            log.warning(f"{name}: '{text_name}' is left out, as it is not a text")
        else:
            kept.append(index)
    names = [table.names[index] for index in kept]
    return _Table(names, table.words, table.values[kept], [table.cells[index] for index in kept])


def _without_other_numbers(table: _Table, name: str) -> _Table:
    """Turn the numbers that stand among the words but are no frequencies, such as years, into the texts' labels.

    `year` and `total` are words too. So such a column is a label only if it is larger than every word's, or has whole
    numbers among fractions.
    """
    is_named = np.array([word.lower() in _LABEL_NAMES or word == "All" for word in table.words])
    if is_named.all() or not table.values.size:
        return table._replace(values=table.values[:, :0])
    is_whole = (table.values == table.values.round()).all(axis=0)
    means = table.values.mean(axis=0)
    stands_out = means > means[~is_named].max()
    if not is_whole[~is_named].all():
        stands_out |= is_whole & (means > 0)
    is_label = is_named & stands_out
    for column in np.flatnonzero(is_label):
        log.warning(f"{name}: '{table.words[column]}' is not counted as a word, as its numbers are unlike the others")
        for cells, value in zip(table.cells, table.values[:, column], strict=True):
            cells[table.words[column].lower()] = f"{value:.15g}"
    return table._replace(words=list(compress(table.words, ~is_label)), values=table.values[:, ~is_label])


def _numbers(grid: Grid, columns: Sequence[int], name: str) -> np.ndarray:
    """Return some columns as a matrix. Raise, naming the cell, if one is not a number from 0 up."""

    def number(cell: Any) -> float:
        if isinstance(cell, str):
            cell = (cell.replace(",", ".") if grid.has_decimal_comma else cell).removesuffix("%")
        try:
            return float(cell)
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


def _as_shares(table: _Table, name: str) -> tuple[np.ndarray, str]:
    """Return the table's numbers as shares, and what they were: counts, shares, percentages or rates per thousand."""
    values = table.values
    is_whole = values == values.round()
    totals = values.sum(axis=1)
    if is_whole.all():
        return values / _lengths(table, totals)[:, None], "counts"
    # A rounded frequency may be whole in a few texts by chance, but not in many, and it does not outweigh all the rest.
    is_odd = (is_whole & (values > 0)).all(axis=0)
    if len(values) < _MIN_TEXTS_FOR_ODD_COLUMN:
        is_odd &= 2 * values.mean(axis=0) > totals.mean()
    if is_odd.any():
        raise InputError(
            f"{name}: '{table.words[is_odd.argmax()]}' has whole numbers and others have fractions; remove it if it is "
            "no frequency, and write counts without a mark between thousands"
        )
    for unit, scale in _SCALES.items():
        if totals.max() <= _TOLERANCE * scale:
            return values / scale, unit
    raise InputError(
        f"{name}: the frequencies of {table.names[totals.argmax()]} add up to {totals.max():,.0f}; "
        "give counts, shares, percentages or rates per 1,000"
    )


def _lengths(table: _Table, listed_counts: np.ndarray) -> np.ndarray:
    """Return each text's number of words if the table gives it, and otherwise the sum of its listed words' counts."""
    for column in _LENGTH_NAMES:
        if all(str(cells.get(column)).isdecimal() for cells in table.cells):
            lengths = np.array([int(cells[column]) for cells in table.cells])
            if (lengths >= listed_counts).all():
                return lengths
    return listed_counts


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
