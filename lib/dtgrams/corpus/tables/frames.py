"""pandas DataFrames as tables of texts. pandas is slow to import, so it is imported only to make a DataFrame."""

from collections.abc import Iterator, Sequence
from typing import Any

from dtgrams.corpus.tables.row_type import Row, row_from_mapping
from dtgrams.document import LABELS, Document
from dtgrams.errors import InputError


def is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "iloc")


def is_missing(value: object) -> bool:
    """Return whether a value is None or one of pandas' missing values."""
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>", "NaT"))


def series_ids(texts: Any) -> list[str]:
    """Return the index of a pandas Series, as ids, if that index holds strings. Otherwise return an empty list."""
    if hasattr(texts, "iloc") and texts.index.inferred_type == "string":
        return list(texts.index)
    return []


def frame_rows(frame: Any) -> Iterator[Row]:
    """Return a `Row` for each of a DataFrame's rows. An index of strings stands in for a missing `id` column."""
    names = [str(name).strip().lower() for name in frame.columns]
    if not {"text", "body"} & set(names):
        raise InputError(f"the DataFrame has no 'text' column, only {', '.join(names) or 'an index'}")
    if len(set(names)) < len(names):
        raise InputError(f"two of the DataFrame's columns are named '{max(names, key=names.count)}'")
    # pandas turns a column of whole numbers into floats if it has a blank. `convert_dtypes` undoes that.
    cells = frame.set_axis(names, axis=1).convert_dtypes().astype(object)
    if "id" not in names and frame.index.inferred_type == "string":
        cells["id"] = frame.index
    records = cells.where(cells.notna(), None).to_dict("records")
    return (row_from_mapping(record) for record in records)


def as_frame(documents: Sequence[Document]) -> Any:
    """Return a DataFrame of the documents' labels (`id`, `author` and so on), other non-empty columns, and `text`."""
    import pandas as pd

    rows = []
    for document in documents:
        labels = {name: getattr(document, name) for name in LABELS}
        rows.append({**labels, **document.columns})
    return pd.DataFrame(rows).dropna(axis=1, how="all").assign(text=[document.text for document in documents])
