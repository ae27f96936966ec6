"""The shortcuts that make a large dump fast to read must not change what is read."""

import json
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtgrams.corpus.files.sources import find_sources
from dtgrams.corpus.reddit.comments import CommentReader, Filters
from dtgrams.corpus.reddit.row_counts import RowCounts
from dtgrams.corpus.synthetic.dump import synthetic_text
from dtgrams.corpus.tables.rows import table_rows
from dtgrams.corpus.tables.short_comments import drop_short_comments
from dtgrams.corpus.text.language import detect, detect_quickly
from dtgrams.corpus.text.words import text_length
from dtgrams.errors import InputError
from dtgrams.stages.ingest.planning import INPUT_BYTES_PER_TASK, assign_to_tasks
from support import comments, running_helpers, write_dump

# Strings that look like JSON's own syntax, or whose characters take several bytes.
FRAGMENTS = ['"', "\\", '"body":"', '","', "text", "}", "\n", "é", "字", "😀", "abcde"]
tricky_strings = st.lists(st.sampled_from(FRAGMENTS)).map("".join)
json_values = tricky_strings | st.none() | st.integers() | st.fixed_dictionaries({"body": tricky_strings})
comment_rows = st.fixed_dictionaries({"author": tricky_strings, "body": tricky_strings})
odd_rows = st.dictionaries(st.sampled_from(["author", "body", "text", "link_body", "author_flair_text"]), json_values)


@settings(max_examples=300)
@given(
    rows=st.lists(comment_rows | odd_rows, max_size=6),
    min_chars=st.integers(0, 30),
    ascii_only=st.booleans(),
    separators=st.sampled_from([(",", ":"), (", ", ": ")]),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_only_short_comments_are_skipped_and_every_other_line_is_kept(
    rows, min_chars, ascii_only, separators, line_end
):
    # A short comment may be kept because of what follows it, so equal lines must be told apart.
    rows = [{"id": number, **row} for number, row in enumerate(rows)]
    lines = [(json.dumps(row, ensure_ascii=ascii_only, separators=separators) + line_end).encode() for row in rows]
    unterminated = b"{"
    kept, skipped = drop_short_comments(b"".join(lines) + unterminated, min_chars)

    assert kept.pop() == unterminated
    kept_in_original_order = [line for line in lines if line in kept]
    assert kept == kept_in_original_order
    assert len(kept) + skipped == len(lines)
    skipped_rows = [row for row, line in zip(rows, lines, strict=True) if line not in kept]
    for row in skipped_rows:
        assert isinstance(row["author"], str)
        assert "text" not in row
        # A row whose only `body` string lies in a nested object may be skipped too, since it has no text to keep.
        if isinstance(row.get("body"), str):
            assert text_length(row["body"]) < min_chars


@pytest.mark.parametrize("form", ['{{"author":"a","body":"{}"}}\n', '{{"body": "{}", "author": "a"}}\r\n'])
@pytest.mark.parametrize("min_chars", [20, 200, 201, 1_000])
def test_a_short_comment_is_skipped_up_to_the_last_byte(form, min_chars):
    def is_skipped(body):
        _, skipped = drop_short_comments(form.format(body).encode(), min_chars)
        return skipped == 1

    assert is_skipped("")
    assert is_skipped("x" * (min_chars - 1))
    assert not is_skipped("x" * min_chars)
    # An escaped quote does not end the body.
    assert not is_skipped('x\\",' * (min_chars // 4 + 1))


def test_a_row_that_is_cut_off_or_run_into_the_next_is_not_taken_for_a_short_comment():
    row = b'{"author":"a","body":"b"}'
    assert drop_short_comments(b"\n".join([row[:-1], row + row, row[1:], b""]), 20)[1] == 0


def read(path, helpers):
    """Return the kept comments and the counts of rows. `helpers` is the number of extra processes."""
    [source] = find_sources([str(path)])
    counts = RowCounts()
    kept = list(CommentReader(Filters(min_chars=300)).read(source, counts, helpers))
    return kept, counts


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    long = comments(range(60), length=400)
    short = comments([0], length=100) * 500
    return write_dump(tmp_path_factory.mktemp("large") / "a.zst", [*long[:300], *short, {}, *long[300:], *short])


def test_helpers_and_reading_ahead_give_the_same_comments_in_the_same_order(dump):
    alone, counts = read(dump, 0)
    assert (len(alone), counts.dropped) == (720, {"too_short": 12_000, "no_text": 1})
    assert counts.read == sum(1 for _ in table_rows(str(dump)))
    assert read(dump, 3) == (alone, counts)


def test_faults_reach_the_reader_through_helpers_and_leave_none_running(dump, tmp_path):
    (tmp_path / "cut.zst").write_bytes(dump.read_bytes()[:-20])
    with pytest.raises(InputError, match="the archive is truncated"):
        read(tmp_path / "cut.zst", 3)
    corpus = [
        {"author": "a", "text": synthetic_text("a", "en", 0, 400), "language": code} for code in ["en"] * 300 + ["zz"]
    ]
    with pytest.raises(InputError, match="row 301: 'zz' is not a language"):
        read(write_dump(tmp_path / "corpus.jsonl", corpus), 1)
    assert not running_helpers()


def test_helpers_end_when_their_task_is_killed():
    code = """import itertools, os, time
from dtgrams.corpus.parallel import map_in_processes
for _ in map_in_processes(abs, itertools.count(), 2):
    print(flush=True)
    time.sleep(600)"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as task:
        task.stdout.readline()
        helpers = psutil.Process(task.pid).children()
        task.kill()
    assert len(helpers) >= 2

    def is_running(helper):
        try:
            return helper.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 120
    while any(is_running(helper) for helper in helpers):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@given(st.integers(0, 3_000), st.integers(0, 3_000), st.integers(0, 99))
def test_passages_give_the_language_of_the_whole_text_or_the_whole_text_is_read(english, german, number):
    parts = [synthetic_text("a", code, number, 3_000)[:size] for code, size in (("en", english), ("de", german))]
    texts = [*parts, " ".join(parts), "1 2 3 " * english, ""]
    for text, (language, probability) in zip(texts, detect_quickly(texts, 0.99), strict=True):
        whole_language, whole_probability = detect(text)
        assert language == whole_language
        assert (probability >= 0.99) == (whole_probability >= 0.99)


@pytest.mark.parametrize(
    ("sizes", "files_per_task"),
    [
        ([0.001] * 100, [50, 50]),
        ([30], [1]),
        ([30] * 20, [1] * 8),
        ([0.5] * 10, [2] * 5),
    ],
)
def test_a_cluster_gets_as_many_tasks_as_the_input_calls_for(sizes, files_per_task):
    files = [SimpleNamespace(file=SimpleNamespace(size=size * INPUT_BYTES_PER_TASK)) for size in sizes]
    assert [len(task) for task in assign_to_tasks(files, fewest=2, most=8)] == files_per_task
