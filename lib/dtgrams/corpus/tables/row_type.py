"""`Row`, the one record that every table format is read into, and how a mapping of columns to cells becomes one."""

import math
import re
from typing import Any

import msgspec

from dtgrams.corpus.text.cleaning import clean_comment, clean_text, loses_much_of_plain, without_surrogates
from dtgrams.document import LABELS

# The columns that hold the text. A table needs at least one of them.
TEXT_FIELDS = ("body", "text")
# The columns whose cells are turned into strings, and those whose cells are kept as they are.
STRING_FIELDS = (*TEXT_FIELDS, "author", "id", "subreddit", "language", "created_utc")
UNTYPED_FIELDS = ("work", "group")
# The Reddit dumps of the Arctic Shift project say in `_meta` whether a comment was deleted after they archived it.
META_COLUMNS = ("_meta", "_meta.was_deleted_later")
# Matches a true `was_deleted_later`, as JSON, Python, Spark and Hive print it. Our Spark reader uses this pattern too.
DELETED_LATER_PATTERN = r"""(?i)was_deleted_later["']?\s*(:|=|,|->)\s*["']?(true|1)\b"""
_DELETED_LATER = re.compile(DELETED_LATER_PATTERN)
# Columns that stay out of `Row.columns`: unnamed ones, and those that become attributes of a `Document`.
_NOT_EXTRA_COLUMNS = {"", *TEXT_FIELDS, *LABELS}
_NON_SCALAR = list | dict | bytes


class Meta(msgspec.Struct, gc=False):
    """The part of a Reddit comment's `_meta` field that dtgrams reads."""

    was_deleted_later: bool | None = None


class Row(msgspec.Struct, gc=False):
    """One row of input, before it is filtered. msgspec decodes a line of JSON straight into this type.

    A Reddit comment has a `body`, in Markdown. Any other text has a `text`. A row with neither has a `fault`.

    Attributes:
        created_utc: When the text was posted. Dumps of different years have a string, an integer or a float.
        work: The book or series that the text belongs to.
        group: A label shared by texts that have the same unknown author.
        fault: Why the row could not be read: `not_json`, `not_utf8`, `not_an_object`, `wrong_type`, `no_text`,
            `not_mail` for a message that cannot be decoded, or `submission` for a Reddit post that is not a comment.
        preselected: Whether the text is from the corpora of Murauer and Specht (2021), which are already filtered.
        is_clean: Whether `text` has been cleaned already.
        lost_much: Whether that cleaning left out more than half of it.
        columns: The row's cells other than its text and labels, such as a user's `genre`, if they were asked for.
    """

    body: str | None = None
    text: str | None = None
    author: str | None = None
    id: str | int | None = None
    subreddit: str | None = None
    language: str | None = None
    created_utc: str | float | None = None
    meta: Meta | None = msgspec.field(default=None, name="_meta")
    # The Spark pipeline does not use these two. They take any type, so that an odd value never makes it reject a row.
    work: Any = None
    group: Any = None
    # Only dtgrams sets the rest. Their JSON names start with a space, so that a file's own `fault` key is not read.
    fault: str | None = msgspec.field(default=None, name=" fault")
    preselected: bool = msgspec.field(default=False, name=" preselected")
    is_clean: bool = msgspec.field(default=False, name=" is_clean")
    lost_much: bool = msgspec.field(default=False, name=" lost_much")
    columns: dict[str, Any] | None = msgspec.field(default=None, name=" columns")


def row_from_mapping(mapping: Any, all_columns: bool = True) -> Row:
    """Build a `Row` from a dict of cells by column name. Unusable cells give a row with a `fault`.

    Args:
        mapping: The cells. Letter case and outer spaces in the column names are ignored.
        all_columns: Whether to keep the cells that `Row` has no field for, in `Row.columns`.
    """
    if not isinstance(mapping, dict):
        return Row(fault="not_an_object")
    cells = {name.strip().lower(): value for name, value in mapping.items() if not _is_missing(value)}
    if "body" not in cells and "text" not in cells:
        return _row_without_text(cells)

    fields: dict[str, Any] = {}
    for name in STRING_FIELDS:
        if name not in cells:
            continue
        if isinstance(cells[name], _NON_SCALAR):
            return Row(fault="wrong_type")
        value = without_surrogates(str(cells[name]))
        if name in TEXT_FIELDS:
            fields[name] = value
        else:
            fields[name] = value.strip() or None
    if cells.get("body") and not cells.get("text"):
        # In a table that has both columns, each row leaves one of them blank.
        fields.pop("text", None)
    for name in UNTYPED_FIELDS:
        fields[name] = cells.get(name)
    if all_columns:
        fields["columns"] = _extra_columns(cells)
    return Row(**fields, meta=_read_meta(cells))


def is_of_deleted_account(row: Row) -> bool:
    """Return whether a Reddit comment has no author. The library PRAW gives None for a deleted account."""
    return row.text is None and row.body is not None and (row.author or "").strip() in ("", "None")


def clean_row_text(row: Row) -> str:
    """Return the row's text, cleaned. A `body` is cleaned as Reddit's Markdown."""
    if row.text is None:
        return clean_comment(row.body or "")
    return row.text if row.is_clean else clean_text(row.text)


def row_lost_much(row: Row, cleaned: str) -> bool:
    """Return whether `cleaned`, the result of `clean_row_text`, is less than half of what the row or its file had."""
    return row.lost_much if row.is_clean else loses_much_of_plain(row.text or row.body or "", cleaned)


def cell_text(value: Any) -> str | None:
    """Return a cell of any type, such as a row's `work` or `group`, as a string, or None if it is blank."""
    if _is_missing(value):
        return None
    return without_surrogates(str(value)).strip() or None


def _is_missing(value: Any) -> bool:
    """Return whether a cell is None or NaN, which pandas writes for a blank. The strings `NA` and `null` are values."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def _row_without_text(cells: dict[str, Any]) -> Row:
    is_submission = "title" in cells and ("selftext" in cells or "url" in cells)
    # The id is kept so that a user can tell which row an error, or an empty answer, is about.
    row_id = without_surrogates(str(cells.get("id", ""))).strip() or None
    return Row(fault="submission" if is_submission else "no_text", id=row_id)


def _extra_columns(cells: dict[str, Any]) -> dict[str, Any]:
    """Return the cells that a `Document` has no attribute for, without blank and nested ones."""
    extra = {}
    for name, value in cells.items():
        if name in _NOT_EXTRA_COLUMNS or isinstance(value, _NON_SCALAR) or not str(value).strip():
            continue
        extra[name] = without_surrogates(value) if isinstance(value, str) else value
    return extra


def _read_meta(cells: dict[str, Any]) -> Meta | None:
    """Read `_meta`, which a table may hold as a struct, a map, either one as a string, or a column for each key."""
    for name in META_COLUMNS:
        if name in cells:
            # Once printed after the column's name, all those forms match one pattern.
            printed = f"{name}: {cells[name]}"
            return Meta(was_deleted_later=bool(_DELETED_LATER.search(printed)))
    return None
