"""Reddit comments in Parquet and CSV give what they give in JSON."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dtgrams.corpus.files.sources import find_sources
from dtgrams.corpus.reddit.comments import CommentReader
from dtgrams.corpus.reddit.row_counts import RowCounts
from support import comments, write_dump

ROWS = [
    row | {"_meta": {"was_deleted_later": number == 1, "is_edited": True}}
    for number, row in enumerate(comments(range(3), ["ann"], ["en"], 1_100))
]
META_FORMS = {
    "struct": lambda frame: frame,
    "JSON": lambda frame: frame.assign(_meta=frame["_meta"].map(json.dumps)),
    "columns": lambda frame: pd.json_normalize(frame.to_dict("records")),
}
TIME_FORMS = {
    "seconds": lambda seconds: seconds,
    "naive": lambda seconds: pd.to_datetime(seconds, unit="s"),
    "zoned": lambda seconds: pd.to_datetime(seconds, unit="s", utc=True).dt.tz_convert("Asia/Tokyo"),
    "BigQuery": lambda seconds: pd.to_datetime(seconds, unit="s").dt.strftime("%Y-%m-%d %H:%M:%S UTC"),
}


def read(path):
    """Return the comments that are kept, and the number dropped for each reason."""
    counts = RowCounts()
    [source] = find_sources([str(path)])
    kept = list(CommentReader().read(source, counts))
    return kept, counts.dropped


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.parametrize("times", TIME_FORMS)
@pytest.mark.parametrize("meta", META_FORMS)
def test_deleted_comments_are_dropped_and_times_kept(tmp_path, meta, times, suffix):
    frame = META_FORMS[meta](pd.DataFrame(ROWS))
    frame["created_utc"] = TIME_FORMS[times](frame["created_utc"])
    getattr(frame, f"to_{suffix}")(tmp_path / f"a.{suffix}", index=False)
    kept, dropped = read(tmp_path / f"a.{suffix}")
    assert (kept, dropped) == read(write_dump(tmp_path / "a.zst", ROWS))
    assert [comment.created for comment in kept] == [1_500_000_000, 1_500_000_002]
    assert dropped == {"deleted": 1}


def test_meta_may_be_a_map(tmp_path):
    maps = pa.array([list(row["_meta"].items()) for row in ROWS], pa.map_(pa.string(), pa.bool_()))
    pq.write_table(pa.Table.from_pylist(ROWS).drop(["_meta"]).append_column("_meta", maps), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet")[1] == {"deleted": 1}
