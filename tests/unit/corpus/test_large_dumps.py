"""What makes a large dump quick to read must not change what is read."""

import json
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtgrams.corpus.files.opening import find_sources
from dtgrams.corpus.reddit.comments import CommentReader, Filters, RowCounts
from dtgrams.corpus.synthetic.dump import synthetic_text
from dtgrams.corpus.tables.rows import table_rows
from dtgrams.corpus.tables.short_comments import without_short
from dtgrams.corpus.text.language import detect, detect_quickly
from dtgrams.corpus.text.words import text_length
from dtgrams.errors import InputError
from dtgrams.stages.ingest.planning import BYTES_PER_TASK, deal
from support import comments, running_helpers, write_dump

tricky = st.lists(st.sampled_from(['"', "\\", '"body":"', '","', "text", "}", "\n", "é", "字", "😀", "abcde"])).map(
    "".join
)
values = tricky | st.none() | st.integers() | st.fixed_dictionaries({"body": tricky})
rows = st.fixed_dictionaries({"author": tricky, "body": tricky}) | st.dictionaries(
    st.sampled_from(["author", "body", "text", "link_body", "author_flair_text"]), values
)


@settings(max_examples=300)
@given(
    st.lists(rows, max_size=6), st.integers(0, 30), st.booleans(), st.sampled_from([",:", (", ", ": ")]), st.booleans()
)
def test_only_short_comments_are_passed_over_and_every_other_line_is_kept(found, least, ascii_only, marks, crlf):
    lines = [
        (json.dumps(row, ensure_ascii=ascii_only, separators=marks) + "\r" * crlf + "\n").encode() for row in found
    ]
    kept, short = without_short(b"".join(lines) + b"{", least)
    assert kept == [line for line in [*lines, b"{"] if line in kept] and kept[-1] == b"{"
    assert len(kept) + short == len(lines) + 1
    for row in (row for row, line in zip(found, lines, strict=True) if line not in kept):
        assert isinstance(row["author"], str) and "text" not in row
        assert "body" not in row or not isinstance(row["body"], str) or text_length(row["body"]) < least


@pytest.mark.parametrize("form", ['{{"author":"a","body":"{}"}}\n', '{{"body": "{}", "author": "a"}}\r\n'])
@pytest.mark.parametrize("least", [20, 200, 201, 1_000])
def test_a_short_comment_is_passed_over_up_to_the_last_byte(form, least):
    bodies = ("", "x" * (least - 1), "x" * least, 'x\\",' * (least // 4 + 1))
    assert [without_short(form.format(body).encode(), least)[1] for body in bodies] == [1, 1, 0, 0]


def test_a_row_that_is_cut_off_or_run_into_the_next_is_not_taken_for_a_short_comment():
    row = b'{"author":"a","body":"b"}'
    assert without_short(b"\n".join([row[:-1], row + row, row[1:], b""]), 20)[1] == 0


def read(path, helpers):
    counts = RowCounts()
    return list(CommentReader(Filters(min_chars=300)).read(find_sources([str(path)])[0], counts, helpers)), counts


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    long, short = comments(range(60), length=400), comments([0], length=100) * 500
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
from dtgrams.corpus.parallel import in_processes
for _ in in_processes(abs, itertools.count(), 2):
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
    while any(map(is_running, helpers)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@given(st.integers(0, 3_000), st.integers(0, 3_000), st.integers(0, 99))
def test_passages_give_the_language_of_the_whole_text_or_the_whole_text_is_read(english, german, number):
    parts = [synthetic_text("a", code, number, 3_000)[:size] for code, size in (("en", english), ("de", german))]
    texts = [*parts, " ".join(parts), "1 2 3 " * english, ""]
    for text, (language, probability) in zip(texts, detect_quickly(texts, 0.99), strict=True):
        whole = detect(text)
        assert (language, probability >= 0.99) == (whole[0], whole[1] >= 0.99)


@pytest.mark.parametrize(
    ("sizes", "tasks"),
    [
        ([0.001] * 100, [50, 50]),
        ([30], [1]),
        ([30] * 20, [1] * 8),
        ([0.5] * 10, [2] * 5),
    ],
)
def test_a_cluster_gets_as_many_tasks_as_the_input_calls_for(sizes, tasks):
    files = [SimpleNamespace(file=SimpleNamespace(size=size * BYTES_PER_TASK)) for size in sizes]
    assert list(map(len, deal(files, fewest=2, most=8))) == tasks
