"""How the lake records an input table: in parts, with a hash of every row.

To the lake (the pipeline's set of Delta tables and files), each part is a separate source, like an input file. The
lake's `input_rows` table has the hash of every row that a part was read from, whether the row was kept or dropped.
Comparing hashes shows which rows are new and which are gone.
"""

import json
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import uuid4

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.lake.delta.sql import is_one_of, person_sql
from dtgrams.lake.input_comments import COMMENT_COLUMNS
from dtgrams.lake.input_tables import OpenTable
from dtgrams.lake.sources import TABLE_PART, StoredSource
from dtgrams.lake.store import Store

# When one row is deleted from an input table, the rest of its part is read again, so parts must not be too large.
ROWS_PER_PART = 5_000_000


@dataclass(frozen=True)
class TableState:
    """The state of an input table when it was read. Each of its parts stores this as JSON, in `places`.

    Attributes:
        kind: `delta` for a table given by path, `catalog` for one given by name, or `dataframe`.
        columns: The table's names for our columns, as given with `--columns`.
        delta_id, version: The id and version of a Delta table. Other tables have neither.
    """

    kind: str
    columns: dict[str, str]
    delta_id: str | None
    version: int | None

    @classmethod
    def of_table(cls, table: OpenTable) -> "TableState":
        """Return the table's present state."""
        return cls(table.table_input.kind, dict(table.table_input.columns), table.delta_id, table.version)

    @classmethod
    def of_part(cls, part: StoredSource) -> "TableState":
        """Return the state that the part's table had when it was last read."""
        return cls(**json.loads(part.places[part.path]))

    def as_signature(self) -> str:
        return json.dumps(vars(self))


def parts_named(sources: Iterable[StoredSource], table_name: str) -> list[StoredSource]:
    """Return the sources that are parts of the table with this name."""
    return [source for source in sources if source.is_table_part and source.path == table_name]


def with_hashes(store: Store, rows: DataFrame) -> DataFrame:
    """Add the columns `row`, a hash of the whole row, and `person`, a hash of its author's name in any spelling.

    Both are salted with the lake's secret key, because row hashes stay in the lake after `dtgrams forget` erases an
    author.
    """
    salt = F.lit(store.folder.names().salt("rows"))
    cells = []
    for name in COMMENT_COLUMNS:
        # Spark's hash skips nulls. Without the flag, ("a", null) and (null, "a") would have the same hash.
        cells += [F.col(name).isNull(), F.col(name)]
    return rows.withColumns({"row": F.xxhash64(salt, *cells), "person": F.xxhash64(salt, F.expr(person_sql("author")))})


def stored_hashes(store: Store, parts: Iterable[StoredSource]) -> DataFrame:
    """Return `source` and `row`, the hash, for every input row that these parts were read from."""
    return store.read("input_rows").where(is_one_of("source", (part.source for part in parts)))


def split_into_parts(rows: DataFrame, filters: str) -> tuple[list[StoredSource], DataFrame]:
    """Split new rows into parts. Return the parts, and the rows with the name of their part as `source`.

    `rows` has the columns of `with_hashes`, and the `reason` why a row is dropped, which is null for a kept row.
    `filters` is the hash of the settings that decided this.
    """
    part_count = max(1, math.ceil(rows.count() / ROWS_PER_PART))
    # An author's rows stay in one part, since they are often deleted together.
    part_number = F.pmod("person", F.lit(part_count))
    rows = rows.withColumn("source", F.concat(F.lit(f"{uuid4().hex[:24]}-"), part_number.cast("string")))

    counts: dict[str, dict[str | None, int]] = defaultdict(dict)
    for source, reason, count in rows.groupBy("source", "reason").count().collect():
        counts[source][reason] = count
    parts = []
    for source, count_by_reason in sorted(counts.items()):
        written = count_by_reason.get(None, 0)
        dropped = {reason: count for reason, count in count_by_reason.items() if reason}
        parts.append(StoredSource(source, TABLE_PART, filters, {}, written, dropped))
    return parts, rows
