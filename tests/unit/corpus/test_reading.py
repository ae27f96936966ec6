"""Reading dumps, tables and folders in the forms in which people have them."""

import bz2
import csv
import gzip
import io
import json
import lzma

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dtgrams.corpus.files.limits import MAX_LINE_BYTES
from dtgrams.corpus.files.opening import zstd
from dtgrams.corpus.files.sources import find_sources
from dtgrams.corpus.reader import read_corpus
from dtgrams.corpus.reddit.comments import CommentReader, Filters
from dtgrams.corpus.reddit.row_counts import RowCounts
from dtgrams.corpus.synthetic.dump import json_lines, synthetic_comment
from dtgrams.errors import InputError
from support import comments, write_files

BOM = b"\xef\xbb\xbf"
ROWS = comments(range(2), length=1_100)
TABLE = [["id", "author", "text"], ["1", "Zoë", 'One; two, "three".\n\nFour.'], ["2", "Bo", "Fünf."]]


def zstd_with_a_2_gib_window(content):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return compressor.compress(content) + compressor.flush()


COMPRESSORS = {
    "a.zst": zstd_with_a_2_gib_window,
    "a.bz2": bz2.compress,
    "a.xz": lzma.compress,
    "a.gz": gzip.compress,
    "a.ndjson": bytes,
}


def read_comments(path, content=None, reader=None):
    """Return the comments that the pipeline keeps, and its counts of rows. Any `content` is written first."""
    if content is not None:
        path.write_bytes(content)
    counts = RowCounts()
    [source] = find_sources([str(path)])
    reader = reader or CommentReader()
    return list(reader.read(source, counts)), counts


def as_csv(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue().encode()


def as_dicts(header, rows):
    return [dict(zip(header, row, strict=True)) for row in rows]


def as_parquet(table):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(as_dicts(table[0], table[1:])), file)
    return file.getvalue()


@pytest.mark.parametrize("name", COMPRESSORS)
def test_every_archive_gives_the_same_comments(tmp_path, name):
    kept, _ = read_comments(tmp_path / name, COMPRESSORS[name](json_lines(ROWS)))
    assert [(comment.id, comment.language, comment.text) for comment in kept] == [
        (row["id"], row["subreddit"], row["body"]) for row in ROWS
    ]


def test_the_zstd_fixture_has_a_window_that_plain_readers_refuse():
    with pytest.raises(zstd.ZstdError, match="memory"):
        zstd.decompress(zstd_with_a_2_gib_window(json_lines(ROWS)))


@pytest.mark.parametrize("name", COMPRESSORS)
def test_a_truncated_file_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=f"{name}: .*truncated"):
        read_comments(tmp_path / name, COMPRESSORS[name](json_lines(ROWS))[:-30])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.zst", b"not an archive", "corrupt"),
        ("RS_2020-01.ndjson", json_lines([{"author": "a", "title": "t", "selftext": ""}] * 3), "submissions"),
        ("a.ndjson", json_lines(ROWS) + b"oops\noops\n", "2 of 26 rows read are bad"),
        ("a.ndjson", b"", "no rows"),
        ("a.ndjson", json_lines(ROWS).decode().encode("utf-16"), "UTF-16"),
        ("a.ndjson", b"x" * (MAX_LINE_BYTES + 1), "longer than the limit"),
        ("a.json", json.dumps(ROWS).encode()[:-9], "truncated"),
        ("a.csv", b"author,words\na,b\n", "no header with a 'text'"),
        ("a.parquet", b"PAR1", "Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_comments(tmp_path / name, content)


def test_each_dropped_row_is_counted_under_its_reason(tmp_path):
    good = synthetic_comment("Nanobot", "en", 0)
    changes_by_reason = {
        "deleted": [{"author": "[deleted]"}, {"_meta": {"was_deleted_later": True}}],
        "bot": [{"author": "AutoModerator"}, {"author": "de-ModTeam"}],
        "too_short": [{"body": "Yes."}] * 300 + [{"body": "&gt; " + good["body"]}],
        "too_few_words": [{"body": "spam " * 300}],
        "too_long": [{"body": "a" * 2_000_001}],
        "no_account": [{"author": None}],
        "erased": [{"author": "gone"}],
    }
    rows = [good]
    for changes in changes_by_reason.values():
        rows += [good | change for change in changes]
    too_deeply_nested = b"[" * 100_000 + b"\n"
    content = json_lines(rows) + too_deeply_nested
    kept, counts = read_comments(tmp_path / "a.ndjson", content, CommentReader(is_erased=lambda name: name == "gone"))
    assert [comment.author for comment in kept] == ["Nanobot"]
    assert counts.dropped == {reason: len(changes) for reason, changes in changes_by_reason.items()} | {"not_json": 1}
    assert counts.read == content.count(b"\n")


def test_reading_in_blocks_equals_reading_line_by_line(tmp_path, monkeypatch):
    odd = [b"\n", json_lines([ROWS[0] | {"body": ROWS[0]["body"] + "\ud83d"}]), b"oops\n"]
    content = b"".join(json_lines([*ROWS, ROWS[0] | {"body": "Yes."}] * 2) + line for line in odd)
    kept, counts = read_comments(tmp_path / "a.ndjson", content)
    assert len(kept) == 6 * len(ROWS) + 1
    assert counts.dropped == {"not_json": 1, "too_short": 6}
    for size in (1, 5_000):
        monkeypatch.setattr("dtgrams.corpus.tables.json_rows._BLOCK_BYTES", size)
        assert read_comments(tmp_path / "a.ndjson") == (kept, counts)


def test_rows_of_every_era_are_read(tmp_path):
    body = ROWS[0]["body"]
    rows = [ROWS[0] | {"created_utc": time, "edited": time, "body": body + "\ud83d"} for time in ("17", 17, 17.0)]
    kept, _ = read_comments(tmp_path / "a.json", json_lines(rows))
    assert [(comment.created, comment.text) for comment in kept] == [(17, body)] * 3
    assert len(read_comments(tmp_path / "array.json", json.dumps(ROWS, indent=1).encode())[0]) == len(ROWS)


def test_a_lake_within_the_input_folder_is_no_input(tmp_path):
    (tmp_path / "lake/report").mkdir(parents=True)
    for name in ("RC_2020-01.zst", "lake/lake.json", "lake/report/scores.csv", "lake/report/summary.txt"):
        (tmp_path / name).touch()
    assert [source.path for source in find_sources([str(tmp_path)])] == [str(tmp_path / "RC_2020-01.zst")]


def test_the_corpora_of_murauer_and_specht_need_no_minimum_length(tmp_path):
    (tmp_path / "ann/de").mkdir(parents=True)
    (tmp_path / "ann/de/000001.json").write_text(
        json.dumps({"author": "ann", "language": "de", "subreddit": "de", "body": "Kurz."})
    )
    [comment], _ = read_comments(tmp_path, reader=CommentReader(Filters()))
    assert (comment.author, comment.language, comment.kind, comment.text) == ("ann", "de", "preselected", "Kurz.")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", as_csv(TABLE)),
        ("a.csv", BOM + as_csv([["ID", " Author", "TEXT"], [], ["", "", ""], *TABLE[1:]], delimiter=";")),
        ("a.csv", as_csv([["My texts"], *TABLE]).replace(b"\n\n", b"\r\n\r\n")),
        ("a.tsv", as_csv(TABLE, delimiter="\t")),
        ("a.jsonl", BOM + json_lines(as_dicts(["ID", "Author", "Text"], TABLE[1:])).replace(b"\n", b"\r\n\r\n")),
        ("a.parquet", as_parquet(TABLE)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_tables_as_people_save_them_read_like_clean_ones(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert [[document.id, document.author, document.text] for document in read_corpus(tmp_path / name)] == TABLE[1:]


def test_folders_as_people_save_them_read_like_clean_ones(tmp_path):
    files = {
        "ann/1.TXT": BOM + b"One.\r\nTwo.\r\n",
        "ann/.DS_Store": b"\0",
        "ann/._1.txt": b"\0",
        "__MACOSX/ann/1.txt": b"\0",
    }
    [document] = read_corpus(write_files(tmp_path, files))
    assert (document.id, document.author, document.text) == ("ann/1.TXT", "ann", "One.\nTwo.")


@pytest.mark.parametrize(("content", "cause"), [(b" \n", "empty"), ("Größe".encode("latin-1"), "not UTF-8")])
def test_a_text_that_cannot_be_read_is_named(tmp_path, content, cause):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(InputError, match=f"a.txt: .*{cause}"):
        read_corpus(tmp_path)


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_a_quoted_cell_may_hold_the_delimiter(tmp_path, delimiter):
    (tmp_path / "a.csv").write_text(f'author{delimiter}text\nann{delimiter}"one{delimiter}two"\n')
    [document] = read_corpus(tmp_path / "a.csv")
    assert document.text == f"one{delimiter}two".replace("\t", " ")
