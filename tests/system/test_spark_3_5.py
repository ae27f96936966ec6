"""Spark 3.5 beside Databricks 15.4's libraries. `make test-system` installs those, and runs the demo on Spark 4.1."""

import json
import re
import signal

import pytest

from dtgrams import Lake
from lakes import contents, files_with
from processes import finish, kill, wait_for
from support import AUTHORS, ROOT

OLD, DEMO = ROOT / "build/spark-3.5", ROOT / "build/demo"


@pytest.fixture
def on_3_5(start, tmp_path):
    def call(*arguments):
        places = {"SPARK_HOME": next(OLD.glob("lib/*/site-packages/pyspark")), "PYSPARK_PYTHON": OLD / "bin/python"}
        return start(OLD / "bin/dtgrams", *arguments, log=tmp_path / "log", **places), tmp_path / "log"

    return call


def test_the_demo_has_the_same_scores_though_it_is_killed_and_its_lake_goes_on_under_spark_4(
    spark, on_3_5, tmp_path, dtgrams
):
    lake = tmp_path / "lake"
    command = ("run", DEMO / "dumps", "--lake", lake, "--config", ROOT / "conf/demo.toml")
    process, log = on_3_5(*command, "--set=parse.chars_per_commit=100000")
    wait_for(lambda: any(lake.glob("parses/_delta_log/*.json")), process, log)
    kill(process)
    assert process.returncode == -signal.SIGKILL
    assert re.search(r"parse: \d+ documents .*; \d+ are done", finish(*on_3_5(*command)))
    assert (lake / "report/scores.csv").read_bytes() == (DEMO / "lake/report/scores.csv").read_bytes()
    runs = Lake(spark, str(lake)).read("runs")
    assert runs.where("stage = 'report'").first().packages["spark"].startswith("3.5.")
    assert [(row.status, row.written) for row in runs.where("stage = 'run'").collect()] == [("killed", 0)]
    result = dtgrams(*command, "--set=evaluate.draws=6", spark=spark)
    assert result.status == 0, result.err
    stages = json.loads(dtgrams("status", "--lake", lake, "--json").out)["stages"]
    assert [stages[name]["read"] for name in ("ingest", "parse", "count")] == [0, 0, 0]


def test_spark_3_5_changes_a_lake_of_spark_4_as_that_would(spark, built, copy, on_3_5):
    assert "Erased 8 comments" in finish(*on_3_5("forget", AUTHORS[1], "--lake", copy))
    assert files_with(copy, AUTHORS[1]) == []
    before, after = (contents(Lake(spark, str(lake)), ["comments", "parses"]) for lake in (built / "lake", copy))
    assert after == {table: [row for row in rows if AUTHORS[1] not in row] for table, rows in before.items()}
