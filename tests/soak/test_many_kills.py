"""`make test-kills`: the kill test at 100 seeded moments. It is too slow for CI."""

import random
import shutil
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from lakes import CONFIG, USUAL_STAGES, assert_resumed, lakes_before_each_stage
from processes import DTGRAMS, finish, kill, running, wait_for

MOMENTS = 100
# Small commits, and a Spark that starts as quickly as the tests' own.
SETTINGS = [
    "--set=parse.chars_per_commit=8000",
    "--set=spark.conf.spark.sql.shuffle.partitions=1",
    "--set=spark.conf.spark.sql.codegen.wholeStage=false",
    "--set=spark.conf.spark.sql.codegen.factoryMode=NO_CODEGEN",
]


def test_a_run_that_is_killed_at_any_moment_ends_like_an_undisturbed_one(spark, built, tmp_path, dtgrams):
    before = lakes_before_each_stage(spark, built, tmp_path / "before")

    def command(lake, stage):
        return "run", built / "dumps", "--lake", lake, "--config", CONFIG, "--until", stage

    @contextmanager
    def at_work(lake, stage):
        """A run that has just reached the stage."""
        log, place = lake.with_suffix(".log"), USUAL_STAGES.index(stage)

        def has_arrived():
            return f"{USUAL_STAGES[place - 1]}: " in log.read_text() if place else (lake / "settings.json").exists()

        if place:
            shutil.copytree(before / stage, lake)
        with running(*DTGRAMS, *command(lake, stage), *SETTINGS, log=log) as process:
            wait_for(has_arrived, process, log)
            yield process, log

    def undisturbed(stage):
        with at_work(tmp_path / stage, stage) as (process, log):
            began = time.monotonic()
            finish(process, log)
            return time.monotonic() - began

    def killed(number):
        """Gives no lake if the run was quicker this time, and had ended."""
        stage, lake = USUAL_STAGES[number % len(USUAL_STAGES)], tmp_path / f"lake-{number}"
        with at_work(lake, stage) as (process, log):
            time.sleep(random.Random(number).random() * seconds[stage])
            kill(process)
        assert process.returncode in (0, -signal.SIGKILL), log.read_text()
        return stage, lake if process.returncode else None

    kills, tried = Counter(), 0
    with ThreadPoolExecutor(2) as pool:
        seconds = dict(zip(USUAL_STAGES, pool.map(undisturbed, USUAL_STAGES), strict=True))
        while kills.total() < MOMENTS:
            for stage, lake in pool.map(killed, range(tried, tried := tried + MOMENTS - kills.total())):
                if lake:
                    result = dtgrams(*command(lake, stage), spark=spark)
                    assert result.status == 0, result.err
                    assert_resumed(spark, built, lake, stage)
                    kills[stage] += 1
    print(f"{kills.total()} kills in {tried} runs: {dict(kills)}")
