"""A night costs what is new. Spark's event log counts the rows, which do not depend on the machine's load."""

import json
import random

import pytest

from dtgrams import load_settings, run_pipeline
from dtgrams.corpus.synthetic.dump import synthetic_text
from processes import DTGRAMS, finish, running
from support import write_dump

AUTHORS, BILINGUAL, MONTHS, COMMENTS = 5_000, 500, 4, 200_000
SETTINGS = ("ingest.min_chars=100", "ingest.min_words=5", "ingest.min_distinct_words=5", "select.min_chars=100")
WORDS = synthetic_text("anyone", "en", 0, 5_000).split()


def comment(author, number):
    """One author in ten writes both languages in turn. They are stated, which spares the test their detection."""
    language = ("en", "de")[number % 2 if author < BILINGUAL else author % 2]
    text = " ".join(random.Random(f"{author} {number}").choices(WORDS, k=40))
    return {"author": f"user_{author}", "id": f"{author}-{number}", "language": language, "text": text}


@pytest.fixture(scope="module")
def lake(spark, tmp_path_factory):
    root = tmp_path_factory.mktemp("large")
    for month in range(MONTHS):
        numbers = range(month * COMMENTS // AUTHORS // MONTHS, (month + 1) * COMMENTS // AUTHORS // MONTHS)
        write_dump(root / f"in/{month}.jsonl", [comment(author, each) for each in numbers for author in range(AUTHORS)])
    built = run_pipeline(spark, [str(root / "in")], str(root / "lake"), load_settings(None, SETTINGS), until="select")
    assert built.read("comments").count() == COMMENTS
    return root / "lake"


def rows_read(folder, *command):
    """Runs a command in a process of its own. Gives the rows that its tasks read from files, and its output."""
    (folder / "events").mkdir()
    conf = {"enabled": "true", "dir": folder / "events", "compress": "false", "rolling.enabled": "false"}
    logging = [f"--set=spark.conf.spark.eventLog.{key}={value}" for key, value in conf.items()]
    with running(*DTGRAMS, *command, *logging, log=folder / "log") as process:
        output = finish(process, folder / "log")
    [events] = (folder / "events").glob("local-*")
    tasks = [json.loads(line) for line in events.open() if line.startswith('{"Event":"SparkListenerTaskEnd"')]
    return sum(task.get("Task Metrics", {}).get("Input Metrics", {}).get("Records Read", 0) for task in tasks), output


def test_ten_more_comments_read_a_fifth_of_the_stored_rows_at_most(lake, tmp_path):
    night = write_dump(tmp_path / "night.jsonl", [comment(author, 99) for author in range(0, 1_000, 100)])
    rows, output = rows_read(tmp_path, "run", lake.parent / "in", night, "--lake", lake, "--until=select")
    assert "ingest: read 10, wrote 10" in output
    assert f"en-de has {BILINGUAL:,} authors" in output
    print(f"a night read {rows:,} rows")
    assert AUTHORS < rows <= COMMENTS / 5
