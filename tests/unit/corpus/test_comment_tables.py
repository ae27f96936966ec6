"""Reddit comments in Parquet and CSV give what they give in JSON."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dtgrams.corpus.files.sources import find_sources
from dtgrams.corpus.reddit.comments import CommentReader
from dtgrams.corpus.reddit.row_counts import RowCounts
from dtgrams.corpus.tables import parquet
from dtgrams.corpus.tables.rows import table_rows
from dtgrams.corpus.tables.short_comments import SkipShortComments
from dtgrams.errors import InputError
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


MIXED_ROWS = [
    *comments(range(2), ["ann"], ["en"], 1_100),
    *comments(range(300), ["bob"], ["en"], 80),
    # This comment is long enough, though it has few characters.
    {"author": "li", "id": "c", "body": "我们今天下午在公园里散步，看到很多人在湖边唱歌跳舞。" * 15},
    {"author": "cy", "id": "t", "body": "Short.", "text": comments([0], ["cy"], ["de"], 1_100)[0]["body"]},
    *({"author": author, "id": "n", "body": "Short."} for author in (None, "", " ", "None", "[deleted]")),
    {"author": "di", "id": "e", "body": ""},
    {"author": "ed", "id": "m", "body": None},
]


@pytest.mark.parametrize("names", [str, str.upper])
@pytest.mark.parametrize("string_type", [pa.string(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())])
def test_arrow_drops_only_the_comments_that_python_would_drop_as_short(tmp_path, monkeypatch, string_type, names):
    columns = {name: [row.get(name) for row in MIXED_ROWS] for name in ("author", "id", "body", "text")}
    table = pa.table({names(name): pa.array(cells, string_type) for name, cells in columns.items()})
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=100)
    skipped = []
    rows = list(table_rows(str(tmp_path / "a.parquet"), SkipShortComments(1_000, skipped.append)))
    assert (len(rows), sum(skipped)) == (9, 302)

    filtered_in_arrow = read(tmp_path / "a.parquet")
    monkeypatch.setattr(parquet, "_has_plain_comments", lambda schema: False)
    assert filtered_in_arrow == read(tmp_path / "a.parquet")
    assert {"ann", "cy"} <= {comment.author for comment in filtered_in_arrow[0]}


def test_a_column_of_the_wrong_type_fails_a_file_of_mostly_short_comments(tmp_path):
    rows = [row | {"subreddit": ["a list"]} for row in MIXED_ROWS[1:302]]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    with pytest.raises(InputError, match="wrong_type 301"):
        read(tmp_path / "a.parquet")
