"""A nightly run reads little more than what is new.

The test counts rows in Spark's event log. Unlike a time, that number does not depend on the machine's load.
"""

import json
import random

import pytest

from dtgrams import load_settings, run_pipeline
from dtgrams.corpus.synthetic.dump import synthetic_text
from processes import COMMAND_JVM_OPTIONS, DTGRAMS, finish, running
from support import write_dump

AUTHORS = 5_000
BILINGUAL = 500
MONTHS = 4
COMMENTS = 200_000
SETTINGS = ("ingest.min_chars=100", "ingest.min_words=5", "ingest.min_distinct_words=5", "select.min_chars=100")
WORDS = synthetic_text("anyone", "en", 0, 5_000).split()


def comment(author, number):
    """Return a comment with a stated language, which saves detecting it. One author in ten alternates languages."""
    language = ("en", "de")[number % 2 if author < BILINGUAL else author % 2]
    text = " ".join(random.Random(f"{author} {number}").choices(WORDS, k=40))
    return {"author": f"user_{author}", "id": f"{author}-{number}", "language": language, "text": text}


@pytest.fixture(scope="module")
def lake(spark, tmp_path_factory):
    root = tmp_path_factory.mktemp("large")
    per_author_and_month = COMMENTS // AUTHORS // MONTHS
    for month in range(MONTHS):
        numbers = range(month * per_author_and_month, (month + 1) * per_author_and_month)
        rows = [comment(author, number) for number in numbers for author in range(AUTHORS)]
        write_dump(root / f"in/{month}.jsonl", rows)
    built = run_pipeline(spark, [str(root / "in")], str(root / "lake"), load_settings(None, SETTINGS), until="select")
    assert built.read("comments").count() == COMMENTS
    return root / "lake"


def rows_read(folder, *command):
    """Run a command in a separate process, and return the number of rows that its tasks read from files."""
    (folder / "events").mkdir()
    conf = {"enabled": "true", "dir": folder / "events", "compress": "false", "rolling.enabled": "false"}
    logging = [f"--set=spark.conf.spark.eventLog.{key}={value}" for key, value in conf.items()]
    # What is read depends on the queries' plans, so they must be those that users get.
    default_plans = {"JAVA_TOOL_OPTIONS": COMMAND_JVM_OPTIONS}
    with running(*DTGRAMS, *command, *logging, log=folder / "log", **default_plans) as process:
        finish(process, folder / "log")
    [events] = (folder / "events").glob("local-*")
    tasks = [json.loads(line) for line in events.open() if line.startswith('{"Event":"SparkListenerTaskEnd"')]
    return sum(task.get("Task Metrics", {}).get("Input Metrics", {}).get("Records Read", 0) for task in tasks)


def test_ten_more_comments_read_a_fifth_of_the_stored_rows_at_most(lake, tmp_path, lake_status, ledger):
    night = write_dump(tmp_path / "night.jsonl", [comment(author, 99) for author in range(0, 1_000, 100)])
    rows = rows_read(tmp_path, "run", lake.parent / "in", night, "--lake", lake, "--until=select")
    assert ledger(lake)["ingest"] == ("done", 10, 10, {})
    assert lake_status(lake)["pairs"]["en-de"]["authors"] == BILINGUAL
    print(f"a night read {rows:,} rows")
    assert AUTHORS < rows <= COMMENTS / 5
