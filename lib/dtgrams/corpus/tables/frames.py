"""pandas DataFrames as tables of texts. pandas is imported only to make one."""

from collections.abc import Iterator, Sequence
from typing import Any

from dtgrams.corpus.tables.rows import Row, row_of
from dtgrams.document import LABELS, Document
from dtgrams.errors import InputError


def is_frame(source: object) -> bool:
    return hasattr(source, "columns") and hasattr(source, "iloc")


def frame_rows(frame: Any) -> Iterator[Row]:
    """The rows that the same table would give as a file. An index of names stands in for a missing `id`."""
    names = [str(name).strip().lower() for name in frame.columns]
    if not {"text", "body"} & set(names):
        raise InputError(f"the DataFrame has no 'text' column, only {', '.join(names) or 'an index'}")
    if len(set(names)) < len(names):
        raise InputError(f"two of the DataFrame's columns are named '{max(names, key=names.count)}'")
    # pandas turns whole numbers into floats beside a blank, and has several kinds of blank.
    cells = frame.set_axis(names, axis=1).convert_dtypes().astype(object)
    if "id" not in names and frame.index.inferred_type == "string":
        cells["id"] = frame.index
    return map(row_of, cells.where(cells.notna(), None).to_dict("records"))


def as_frame(documents: Sequence[Document]) -> Any:
    """A row for each text, with its labels, its other columns and `text`. Labels that no text has are left out."""
    import pandas as pd

    rows = [{**{name: getattr(each, name) for name in LABELS}, **each.columns} for each in documents]
    return pd.DataFrame(rows).dropna(axis=1, how="all").assign(text=[each.text for each in documents])
