"""One small corpus with its settings, and ways to compare lakes."""

import io

import pyarrow.parquet as pq

from dtgrams.lake.schemas import TABLES
from dtgrams.lake.tables import Lake
from support import DATA, comments, write_dump

CONFIG = DATA / "small.toml"
RESULTS = [table for table in TABLES if table not in ("runs", "sources") and not table.startswith("spare_")]


def write_months(folder):
    """Six authors with four documents in each language, over two files that share one comment."""
    first, second = comments([0, 1]), comments([2, 3])
    write_dump(folder / "RC_2020-01.zst", [*first, *comments([9], ["passer_by"], length=50)])
    write_dump(folder / "RC_2020-02.zst", [*second, first[0], *comments([0], ["monoglot"], ["en"])])
    return folder


def contents(lake: Lake, tables=RESULTS):
    """Each table's rows in one order, without what depends on where the input lay."""
    return {table: sorted(map(_comparable, lake.read(table).drop("source").toArrow().to_pylist())) for table in tables}


def _comparable(row):
    if "weights" in row:
        # A vector's entries are in no set order, and a sum's last digits depend on it.
        row["grams"] = sorted(zip(row["grams"], (round(weight, 9) for weight in row.pop("weights")), strict=True))
    return repr(row)


def decoded(path):
    """All that a file holds, with Parquet unpacked, its footer's statistics included."""
    content = path.read_bytes()
    if content.startswith(b"PAR1") and content.endswith(b"PAR1"):
        content += repr(pq.read_table(io.BytesIO(content)).to_pylist()).encode()
    return content.lower()


def files_with(root, needle):
    return sorted(
        str(path.relative_to(root))
        for path in root.rglob("*")
        if path.is_file() and needle.lower().encode() in decoded(path)
    )
