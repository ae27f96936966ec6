"""A lake's tables as single files. Rows stream through the driver, so their number is not limited by its memory."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from dtgrams.engine.workers import batches_of
from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.lake.tables import Lake
from dtgrams.output import replacing, text_output, write_csv
from dtgrams.stages.count import readable_counts
from dtgrams.syntax.conllu import write_conllu
from dtgrams.syntax.trees import Parse

_FORMATS = (".jsonl", ".ndjson", ".csv", ".parquet", ".conllu")
_NAMES = ("author", "authors", "profile")
_ROWS_PER_PARTITION = 2_000


def check_format(what: str, out: str) -> None:
    allowed = _FORMATS if what == "parses" else _FORMATS[:-1]
    if Path(out).suffix.lower() not in allowed:
        raise SettingsError(f"--out {out}: the suffix chooses the format, and {what} can be {', '.join(allowed)}")


def table_for(lake: Lake, what: str, names: bool, features: Sequence[str] = ()) -> DataFrame:
    table = "gram_counts" if what == "counts" else what
    if not lake.exists(table):
        raise DtgramsError(f"the lake has no {what} yet; `dtgrams run` makes them")
    rows = lake.read(table)
    if what == "counts":
        held = sorted(row.feature for row in rows.select("feature").distinct().collect())
        # The driver takes a partition at a time, and each stored row becomes about a thousand.
        return readable_counts(lake, features or held, partitions=rows.count() // 200 + 1)
    # A comment's id leads straight to its author on Reddit.
    rows = rows.drop("key") if names else rows.drop("key", "comment_ids")
    order = ["pair", "feature", "model", "params", "train", "draw"] if what == "scores" else ["id"]
    return rows.repartitionByRange(rows.count() // _ROWS_PER_PARTITION + 1, *order).sortWithinPartitions(*order)


def export(lake: Lake, frame: DataFrame, out: str, names: bool) -> int:
    """Write a DataFrame to one local file, with authors as pseudonyms unless `names`. Gives the number of rows."""
    show, written = str if names else lake.folder.names().pseudonym, 0

    def rows() -> Iterator[dict[str, Any]]:
        nonlocal written
        for row in frame.toLocalIterator():
            written += 1
            yield _renamed(row.asDict(), show)

    suffix = Path(out).suffix.lower()
    if suffix == ".parquet":
        _write_parquet(rows(), frame.limit(0).toArrow().schema, out)
        return written
    with text_output(out) as file:
        if suffix == ".csv":
            write_csv(file, frame.columns, (map(_flat, row.values()) for row in rows()))
        elif suffix == ".conllu":
            for row in rows():
                about = {name: row[name] for name in ("author", "language", "models")}
                file.writelines(write_conllu(Parse.from_row(row), row["id"], **about))
        else:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows())
    return written


def _renamed(row: dict[str, Any], show: Callable[[str], str]) -> dict[str, Any]:
    for column in row.keys() & _NAMES:
        row[column] = list(map(show, row[column])) if isinstance(row[column], list) else show(row[column])
    return row


def _flat(cell: object) -> object:
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, list) else cell


def _write_parquet(rows: Iterable[dict[str, Any]], schema: pa.Schema, out: str) -> None:
    with replacing(Path(out)) as draft, pq.ParquetWriter(draft, schema) as writer:
        for batch in batches_of(rows, schema, 10_000):
            writer.write_batch(batch)
