"""Real processes that are stopped, and what the lake and the temporary folder hold afterwards."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

from lakes import CONFIG, files_with
from processes import DTGRAMS, SPARK, finish, kill, wait_for
from support import AUTHORS, ROOT

SUBMIT = (SPARK / "bin/spark-submit", "--properties-file", ROOT / "conf/laptop.conf", "--driver-memory", "1g")


def last_run(dtgrams, lake):
    return json.loads(dtgrams("status", "--lake", lake, "--json").out)["last_run"]


def test_a_killed_run_is_recorded_and_its_private_scratch_space_is_cleared_by_forget(
    spark, built, tmp_path, start, dtgrams
):
    lake, log, temporary = tmp_path / "lake", tmp_path / "log", tmp_path / "tmp"
    temporary.mkdir()
    process = start(*DTGRAMS, "run", built / "dumps", "--lake", lake, "--config", CONFIG, log=log, TMPDIR=temporary)
    wait_for(lambda: any(lake.glob("documents/*.parquet")), process, log)
    assert last_run(dtgrams, lake)["state"] == "running"
    kill(process)
    run = last_run(dtgrams, lake)
    assert run["state"] == "killed" and run["application_id"].startswith("local-")
    assert "ingest: read 52" in Path(run["log"]).read_text()
    [scratch] = temporary.iterdir()
    assert any(scratch.glob("blockmgr-*/*/shuffle*")) and scratch.stat().st_mode & 0o077 == 0

    # This process has another temporary folder than the run had.
    assert dtgrams("forget", AUTHORS[0], "--lake", lake, spark=spark).status == 0
    assert (files_with(lake, AUTHORS[0]), list(temporary.iterdir())) == ([], [])


def test_a_job_under_spark_submit_records_a_sigterm_and_leaves_no_scratch_space(built, tmp_path, start, dtgrams):
    lake, log, disk = tmp_path / "lake", tmp_path / "log", tmp_path / "disk"
    job = (ROOT / "jobs/run_job.py", built / "dumps", "--lake", lake, "--config", CONFIG)
    process = start(*SUBMIT, "--conf", f"spark.local.dir={disk}", *job, log=log)
    wait_for(lambda: "ingest: read" in log.read_text(), process, log)
    assert any(disk.glob("dtgrams-scratch-*/blockmgr-*"))
    os.killpg(process.pid, signal.SIGTERM)
    process.wait()
    wait_for(lambda: not any(disk.rglob("shuffle*")) and last_run(dtgrams, lake)["ended"], None, log)
    run = last_run(dtgrams, lake)
    assert (run["state"], run["error"]) == ("killed", "it was stopped by SIGTERM")
    assert all(part in Path(run["log"]).read_text() for part in (run["application_id"], "ingest: read 52", "SIGTERM"))


@pytest.mark.thorough
def test_the_nightly_script_builds_a_lake_stage_by_stage(built, scores, tmp_path, start, dtgrams):
    lake, log, path = tmp_path / "lake", tmp_path / "log", f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    options = {"SUBMIT": " ".join(map(str, SUBMIT)), "METRICS": "a.prom", "PATH": path, "RETRY_SECONDS": 0}
    finish(start(ROOT / "jobs/nightly.sh", lake, CONFIG, built / "dumps", log=log, **options), log)
    assert (lake / "report/scores.csv").read_bytes() == scores
    assert dtgrams("status", "--lake", lake, "--check").status == 0
    assert f'dtgrams_pair_authors{{lake="{lake}",pair="en-de"}} 6.0' in (tmp_path / "a.prom").read_text()
