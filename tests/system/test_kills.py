"""Commands that are killed at chosen points. tests/soak kills them at random moments."""

import random
import re
import shutil
import signal
import time

import pytest

from dtgrams import Lake
from lakes import CONFIG, UP_TO_SELECT, assert_resumed, contents, lakes_before_each_stage, unpack_lake
from processes import DTGRAMS, finish, kill, wait_for
from support import AUTHORS, comments, write_dump

# Each stage, with what appears in the lake when it gets going or makes its first commit.
MOMENTS = [
    ("ingest", "staging"),
    ("ingest", "comments/_delta_log/*.json"),
    ("select", "staging/1-*"),
    ("select", "documents/_delta_log/*.json"),
    ("parse", "parses/_delta_log/*.json"),
    ("count", "encodings"),
    ("count", "gram_counts/*/*.parquet"),
    ("weight", "samples"),
    ("weight", "tfidf/*/*/*/*.parquet"),
    ("evaluate", "predictions/_delta_log/*.json"),
    ("evaluate", "scores/_delta_log/*.json"),
    ("evaluate", "curves"),
    ("report", "report/scores.csv"),
]
SMALL_COMMITS = "--set=parse.chars_per_commit=4000"


@pytest.fixture
def kill_when(start, tmp_path):
    """A function that starts a command, and kills it as soon as a condition holds."""

    def call(condition, *arguments):
        log = tmp_path / "log"
        process = start(*DTGRAMS, *arguments, log=log)
        wait_for(condition, process, log)
        kill(process)
        assert process.returncode == -signal.SIGKILL

    return call


def test_a_build_that_is_killed_between_two_commits_of_each_kind_of_stage_ends_like_an_undisturbed_one(
    spark, built, scores, tmp_path, kill_when, dtgrams
):
    """Ingest and select each have their own way to resume. Evaluate has the one that all later stages share."""
    lake = tmp_path / "lake"
    command = ("run", built / "dumps", "--lake", lake, "--config", CONFIG)
    kill_when(lambda: any(lake.glob("comments/_delta_log/*.json")), *command)
    kill_when(lambda: any(lake.glob("documents/_delta_log/*.json")), *command)
    assert dtgrams(*command, "--until=weight", spark=spark).status == 0
    kill_when(lambda: any(lake.glob("predictions/_delta_log/*.json")), *command)
    result = dtgrams(*command, spark=spark)
    assert result.status == 0, result.err
    assert contents(Lake(spark, str(lake))) == contents(Lake(spark, str(built / "lake")))
    assert (lake / "report/scores.csv").read_bytes() == scores
    assert not (lake / "incoming").exists()


@pytest.fixture(scope="module")
def before(spark, built, tmp_path_factory):
    return lakes_before_each_stage(spark, built, tmp_path_factory.mktemp("before"))


@pytest.mark.thorough
@pytest.mark.parametrize(("stage", "sign"), MOMENTS)
def test_a_killed_run_resumes_and_ends_like_an_undisturbed_one(
    spark, built, before, tmp_path, start, dtgrams, stage, sign
):
    lake, log = tmp_path / "lake", tmp_path / "log"
    if stage != "ingest":
        shutil.copytree(before / stage, lake)
    command = ("run", built / "dumps", "--lake", lake, "--config", CONFIG, SMALL_COMMITS)
    process = start(*DTGRAMS, *command, log=log)
    wait_for(lambda: any(lake.glob(sign)), process, log)
    time.sleep(random.Random(sign).uniform(0, 0.4))
    kill(process)
    assert process.returncode == -signal.SIGKILL
    kept = Lake(spark, str(lake)).read("parses").count()
    result = dtgrams(*command[:-1], "--until", stage, spark=spark)
    assert result.status == 0, result.err
    if stage == "parse":
        assert 0 < kept < 49
        assert int(re.search(r"parse: read (\d+)", result.err)[1]) == 49 - kept
    assert_resumed(spark, built, lake, stage)


@pytest.mark.parametrize("table", [pytest.param("tallies", marks=pytest.mark.thorough), "documents"])
def test_a_night_that_is_killed_leaves_no_trace_once_its_input_is_taken_out(
    spark, built, copy, tmp_path, kill_when, dtgrams, table
):
    night = write_dump(tmp_path / "night.zst", comments(range(4, 8), [*AUTHORS[:2], "newcomer"]))
    kill_when(lambda: any(copy.glob(f"{table}/_delta_log/*1.json")), "run", night, "--lake", copy)
    # Whether the lake had got as far as listing it depends on the moment.
    dtgrams("remove", night, "--lake", copy, spark=spark)
    assert dtgrams("run", "--lake", copy, "--until=select", spark=spark).status == 0
    assert contents(Lake(spark, str(copy)), UP_TO_SELECT) == contents(Lake(spark, str(built / "lake")), UP_TO_SELECT)


@pytest.mark.parametrize("kills", [1, pytest.param(3, marks=pytest.mark.thorough)])
def test_a_migration_survives_being_killed(spark, built, tmp_path, kill_when, dtgrams, kills):
    lake = unpack_lake(tmp_path, 1)
    commits = len(list(lake.glob("parses/_delta_log/*.json")))
    moments = (
        lambda: len(list(lake.glob("parses/_delta_log/*.json"))) > commits,
        lambda: (lake / "tallies").exists(),
        lambda: (lake / "encodings").exists(),
    )
    for has_come in moments[:kills]:
        kill_when(has_come, "status", "--lake", lake)
        assert "migrating_from" in (lake / "lake.json").read_text()
    result = dtgrams("run", "--lake", lake, spark=spark)
    assert all(f"{stage}: read 0," in result.err for stage in ("parse", "count", "weight")), result.err
    assert contents(Lake(spark, str(lake))) == contents(Lake(spark, str(built / "lake")))
    assert Lake(spark, str(lake)).store.read_all("parses").count() == 49 + 24


def test_of_two_runs_at_once_one_works_and_the_other_is_told(spark, built, tmp_path, start):
    command = (*DTGRAMS, "ingest", built / "dumps", "--lake", tmp_path / "lake", "--config", CONFIG)
    runs = {log: start(*command, log=log) for log in (tmp_path / "a.log", tmp_path / "b.log")}
    by_status = {process.wait(): log for log, process in runs.items()}
    assert "another run is writing" in by_status[1].read_text()
    # A slow machine logs its progress before the summary.
    expected = r"(ingest: \d of 2 files.*\n)*ingest: read 52, wrote 50, .*\n"
    assert re.fullmatch(expected, finish(runs[by_status[0]], by_status[0]))
    assert "delta-spark" in next((tmp_path / "lake/logs").iterdir()).read_text()
    assert Lake(spark, str(tmp_path / "lake")).read("comments").count() == 50
