"""Spark 3.5 beside Databricks 15.4's libraries, which `make test-system` installs."""

import json
import re
import signal

import pytest

from dtgrams import Lake
from lakes import CONFIG, contents, files_with
from processes import COMMAND_JVM_OPTIONS, finish, kill, wait_for
from support import AUTHORS, ROOT

OLD = ROOT / "build/spark-3.5"


@pytest.fixture
def on_3_5(start, tmp_path):
    def call(*arguments):
        environment = {
            "SPARK_HOME": next(OLD.glob("lib/*/site-packages/pyspark")),
            "PYSPARK_PYTHON": OLD / "bin/python",
            "JAVA_TOOL_OPTIONS": COMMAND_JVM_OPTIONS,
        }
        return start(OLD / "bin/dtgrams", *arguments, log=tmp_path / "log", **environment), tmp_path / "log"

    return call


def test_a_run_has_the_same_scores_though_it_is_killed_and_its_lake_goes_on_under_spark_4(
    spark, built, scores, on_3_5, tmp_path, dtgrams
):
    lake = tmp_path / "lake"
    command = ("run", built / "dumps", "--lake", lake, "--config", CONFIG)
    process, log = on_3_5(*command, "--set=parse.chars_per_commit=4000")
    wait_for(lambda: any(lake.glob("parses/_delta_log/*.json")), process, log)
    kill(process)
    assert process.returncode == -signal.SIGKILL
    to_parse, done = re.search(r"parse: (\d+) documents .*; (\d+) are done", finish(*on_3_5(*command))).groups()
    assert int(to_parse) + int(done) == 49
    assert (lake / "report/scores.csv").read_bytes() == scores
    runs = Lake(spark, str(lake)).read("runs")
    assert runs.where("stage = 'report'").first().packages["spark"].startswith("3.5.")
    assert [(row.status, row.written) for row in runs.where("stage = 'run'").collect()] == [("killed", 0)]
    result = dtgrams(*command, "--set=evaluate.draws=3", "--until=evaluate", spark=spark)
    assert result.status == 0, result.err
    stages = json.loads(dtgrams("status", "--lake", lake, "--json").out)["stages"]
    assert [stages[name]["read"] for name in ("ingest", "parse", "count")] == [0, 0, 0]


def test_spark_3_5_changes_a_lake_of_spark_4_as_that_would(spark, built, copy, on_3_5):
    assert "Erased 8 comments" in finish(*on_3_5("forget", AUTHORS[1], "--lake", copy))
    assert files_with(copy, AUTHORS[1]) == []
    before, after = (contents(Lake(spark, str(lake)), ["comments", "parses"]) for lake in (built / "lake", copy))
    assert after == {table: [row for row in rows if AUTHORS[1] not in row] for table, rows in before.items()}
