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
from dtgrams.corpus.files.opening import find_sources, zstd
from dtgrams.corpus.reader import read_corpus
from dtgrams.corpus.reddit.comments import CommentReader, Filters, RowCounts
from dtgrams.corpus.synthetic.dump import json_lines, synthetic_comment
from dtgrams.errors import InputError
from support import comments

ROWS = comments(range(2), length=1_100)
TABLE = [["id", "author", "text"], ["1", "Zoë", 'One; two, "three".\n\nFour.'], ["2", "Bo", "Fünf."]]


def zstd_with_a_2_gib_window(content):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return packer.compress(content) + packer.flush()


PACKERS = {
    "a.zst": zstd_with_a_2_gib_window,
    "a.bz2": bz2.compress,
    "a.xz": lzma.compress,
    "a.gz": gzip.compress,
    "a.ndjson": bytes,
}


def sift(path, content=None, reader=None):
    if content is not None:
        path.write_bytes(content)
    counts = RowCounts()
    return list((reader or CommentReader()).read(find_sources([str(path)])[0], counts)), counts


def as_csv(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue().encode()


@pytest.mark.parametrize("name", PACKERS)
def test_every_archive_gives_the_same_comments(tmp_path, name):
    kept, _ = sift(tmp_path / name, PACKERS[name](json_lines(ROWS)))
    assert [(each.id, each.language, each.text) for each in kept] == [
        (row["id"], row["subreddit"], row["body"]) for row in ROWS
    ]


def test_the_zstd_fixture_has_a_window_that_plain_readers_refuse():
    with pytest.raises(zstd.ZstdError, match="memory"):
        zstd.decompress(zstd_with_a_2_gib_window(json_lines(ROWS)))


@pytest.mark.parametrize("name", PACKERS)
def test_a_truncated_file_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=f"{name}: .*truncated"):
        sift(tmp_path / name, PACKERS[name](json_lines(ROWS))[:-30])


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
        sift(tmp_path / name, content)


def test_each_dropped_row_is_counted_under_its_reason(tmp_path):
    good = synthetic_comment("Nanobot", "en", 0)
    changes = {
        "deleted": [{"author": "[deleted]"}, {"_meta": {"was_deleted_later": True}}],
        "bot": [{"author": "AutoModerator"}, {"author": "de-ModTeam"}],
        "too_short": [{"body": "Yes."}] * 300 + [{"body": "&gt; " + good["body"]}],
        "too_few_words": [{"body": "spam " * 300}],
        "too_long": [{"body": "a" * 2_000_001}],
        "no_author": [{"author": None}],
        "erased": [{"author": "gone"}],
    }
    content = (
        json_lines([good, *(good | change for each in changes.values() for change in each)]) + b"[" * 100_000 + b"\n"
    )
    kept, counts = sift(tmp_path / "a.ndjson", content, CommentReader(is_erased="gone".__eq__))
    assert [comment.author for comment in kept] == ["Nanobot"]
    assert counts.dropped == {reason: len(each) for reason, each in changes.items()} | {"not_json": 1}
    assert counts.read == content.count(b"\n")


def test_reading_in_blocks_equals_reading_line_by_line(tmp_path, monkeypatch):
    odd = [b"\n", json_lines([ROWS[0] | {"body": ROWS[0]["body"] + "\ud83d"}]), b"oops\n"]
    content = b"".join(json_lines([*ROWS, ROWS[0] | {"body": "Yes."}] * 2) + line for line in odd)
    whole = sift(tmp_path / "a.ndjson", content)
    assert (len(whole[0]), whole[1].dropped) == (6 * len(ROWS) + 1, {"not_json": 1, "too_short": 6})
    for size in (1, 5_000):
        monkeypatch.setattr("dtgrams.corpus.tables.rows._BLOCK_BYTES", size)
        assert sift(tmp_path / "a.ndjson") == whole


def test_rows_of_every_era_are_read(tmp_path):
    rows = [
        ROWS[0] | {"created_utc": each, "edited": each, "body": ROWS[0]["body"] + "\ud83d"} for each in ("17", 17, 17.0)
    ]
    assert [(each.created, each.text) for each in sift(tmp_path / "a.json", json_lines(rows))[0]] == [
        (17, ROWS[0]["body"])
    ] * 3
    assert len(sift(tmp_path / "array.json", json.dumps(ROWS, indent=1).encode())[0]) == len(ROWS)


def test_a_lake_within_the_input_folder_is_no_input(tmp_path):
    (tmp_path / "lake/report").mkdir(parents=True)
    for name in ("RC_2020-01.zst", "lake/lake.json", "lake/report/scores.csv", "lake/report/summary.txt"):
        (tmp_path / name).touch()
    assert [source.path for source in find_sources([str(tmp_path)])] == [str(tmp_path / "RC_2020-01.zst")]


def test_the_papers_corpora_are_taken_as_they_are(tmp_path):
    (tmp_path / "ann/de").mkdir(parents=True)
    (tmp_path / "ann/de/000001.json").write_text(
        json.dumps({"author": "ann", "language": "de", "subreddit": "de", "body": "Kurz."})
    )
    [comment], _ = sift(tmp_path, reader=CommentReader(Filters()))
    assert (comment.author, comment.language, comment.kind, comment.text) == ("ann", "de", "preselected", "Kurz.")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", as_csv(TABLE)),
        ("a.csv", b"\xef\xbb\xbf" + as_csv([["ID", " Author", "TEXT"], [], ["", "", ""], *TABLE[1:]], delimiter=";")),
        ("a.csv", as_csv([["My texts"], *TABLE]).replace(b"\n\n", b"\r\n\r\n")),
        ("a.tsv", as_csv(TABLE, delimiter="\t")),
        (
            "a.jsonl",
            b"\xef\xbb\xbf"
            + json_lines(dict(zip(["ID", "Author", "Text"], row, strict=True)) for row in TABLE[1:]).replace(
                b"\n", b"\r\n\r\n"
            ),
        ),
        ("a.parquet", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_tables_as_people_save_them_read_like_clean_ones(tmp_path, name, content):
    if content is None:
        pq.write_table(pa.table(dict(zip(TABLE[0], zip(*TABLE[1:], strict=True), strict=True))), tmp_path / name)
    else:
        (tmp_path / name).write_bytes(content)
    assert [[each.id, each.author, each.text] for each in read_corpus(tmp_path / name)] == TABLE[1:]


def test_folders_as_people_save_them_read_like_clean_ones(tmp_path):
    files = {
        "ann/1.TXT": b"\xef\xbb\xbfOne.\r\nTwo.\r\n",
        "ann/.DS_Store": b"\0",
        "ann/._1.txt": b"\0",
        "__MACOSX/ann/1.txt": b"\0",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert [(each.id, each.author, each.text) for each in read_corpus(tmp_path)] == [("ann/1.TXT", "ann", "One.\nTwo.")]


@pytest.mark.parametrize(("content", "cause"), [(b" \n", "empty"), ("Größe".encode("latin-1"), "not UTF-8")])
def test_a_text_that_cannot_be_read_is_named(tmp_path, content, cause):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(InputError, match=f"a.txt: .*{cause}"):
        read_corpus(tmp_path)
