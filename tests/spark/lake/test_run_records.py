"""What a lake records of its runs, and what its exports hide."""

import json
import os
import signal
from collections import Counter

import pytest

from dtgrams import DtgramsError, Lake, run_pipeline
from dtgrams.engine.workers import errors_from_workers
from dtgrams.lake.arrow import map_rows
from lakes import CONFIG


def test_each_run_has_an_id_and_one_that_failed_before_spark_has_a_row_too(spark, copy, tmp_path, dtgrams, monkeypatch):
    def outcomes(frame):
        return [(row.stage, row.status, row.run_id, row.error) for row in frame.orderBy("number").collect()]

    def last_run():
        """Return the last run as `status` shows it on a machine without Java."""
        with monkeypatch.context() as patch:
            patch.setenv("JAVA_HOME", str(tmp_path))
            return json.loads(dtgrams("status", "--lake", copy, "--json").out)["last_run"]

    first = last_run()
    lake = Lake(spark, str(copy))
    assert first["state"] == "done"
    assert {row.run_id for row in lake.read("runs").collect()} == {first["id"]}
    assert "parse: " in (copy / f"logs/{first['id']}.log").read_text()

    with pytest.raises(DtgramsError, match="no such file"):
        run_pipeline(spark, str(tmp_path / "RC_*.zst"), str(copy))
    failed = ("run", "failed", last_run()["id"], f"{tmp_path}/RC_*.zst: no such file or folder")
    assert outcomes(lake.read("runs"))[-1] == failed
    for _ in range(2):
        run_pipeline(spark, [], str(copy), until="select")
    assert outcomes(spark.read.load(str(copy / "runs"), "delta")).count(failed) == 1
    assert last_run()["application_id"] == spark.sparkContext.applicationId
    last_log = (copy / f"logs/{last_run()['id']}.log").read_text()
    assert "select: " in last_log
    assert dtgrams("status", "--lake", copy, "--check", "--max-age=1").status == 0
    assert "en-de: 6 authors" in dtgrams("status", "--lake", copy, "--config", CONFIG).out
    # Other thresholds are worked out on Spark.
    other = dtgrams("status", "--lake", copy, "--set=select.min_documents=3", spark=spark)
    assert "min_documents=3" in other.out


def test_a_worker_that_is_killed_is_explained(spark):
    def kill_worker(rows):
        os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(DtgramsError, match=r"a Python worker died.*memory"), errors_from_workers():
        map_rows(spark.range(1, numPartitions=1), kill_worker, "id long").collect()


def test_exported_scores_do_not_show_which_draws_an_author_is_in(spark, built, tmp_path, dtgrams):
    def count_draws_by_author(*options):
        dtgrams("export", "scores", "--lake", built / "lake", "--out", tmp_path / "a.jsonl", *options, spark=spark)
        rows = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
        # Within a draw, configurations can still be compared author by author.
        assert len({(row["draw"], *row["authors"]) for row in rows}) == 2
        appearances = {(author, row["draw"]) for row in rows for author in row["authors"]}
        return Counter(author for author, _ in appearances)

    assert set(count_draws_by_author("--names").values()) == {1, 2}
    assert list(count_draws_by_author().values()) == [1] * 10
