"""`make test-kills`: builds that are killed again and again, at 100 seeded moments in all. It is too slow for CI."""

import os
import random
import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from dtgrams import Lake
from dtgrams.stages.report import SCORES, SUMMARY
from lakes import CONFIG, contents
from processes import DTGRAMS, QUICK_JAVA, finish, kill, running, wait_for

MOMENTS, SEED = 100, int(os.environ.get("SEED", 0))
STAGES = ("ingest", "select", "parse", "count", "weight", "evaluate", "report")
SMALL_COMMITS = "--set=parse.chars_per_commit=8000"


def ended(log):
    """The stages that a run has got through."""
    return re.findall(r"^(\w+): (?:nothing new|read )", log.read_text(), re.MULTILINE)


def test_builds_that_are_killed_in_every_stage_end_like_an_undisturbed_one(spark, built, tmp_path, dtgrams):
    def command(lake):
        return "run", built / "dumps", "--lake", lake, "--config", CONFIG, SMALL_COMMITS

    # An undisturbed run says how long each stage takes, and saves Java's classes so that the others start sooner.
    java, classes, log = QUICK_JAVA["JAVA_TOOL_OPTIONS"], tmp_path / "classes.jsa", tmp_path / "log"
    saving = f"--set=spark.conf.spark.driver.extraJavaOptions=-XX:ArchiveClassesAtExit={classes}"
    with running(*DTGRAMS, *command(tmp_path / "timed"), saving, log=log) as process:
        finish(process, log)
    seconds = dict(Lake(spark, str(tmp_path / "timed")).read("runs").select("stage", "seconds").collect())
    time.sleep(30)
    quick = f"--set=spark.conf.spark.driver.extraJavaOptions=-XX:SharedArchiveFile={classes}"

    def killed_in(stage, lake, share):
        """Gives the stage that was in fact at work, or None if the run had ended."""
        log, place = lake.with_suffix(".log"), STAGES.index(stage)
        with running(*DTGRAMS, *command(lake), quick, log=log, JAVA_TOOL_OPTIONS=java) as process:
            wait_for(lambda: len(ended(log)) >= place and (lake / "settings.json").exists(), process, log)
            time.sleep(share * seconds[stage])
            if process.poll() is not None:
                finish(process, log)
                return None
            kill(process)
        return (*STAGES, "after the last")[len(ended(log))]

    def build(number):
        chance, lake = random.Random(f"{SEED} {number}"), tmp_path / f"lake-{number}"
        # The longer stages have more commits, and are killed twice.
        stages = sorted([*STAGES, "ingest", "select", "evaluate"], key=STAGES.index)
        return lake, [killed_in(stage, lake, chance.random()) for stage in stages]

    kills, expected, lakes = Counter(), contents(Lake(spark, str(built / "lake"))), 0
    with ThreadPoolExecutor(2) as pool:
        while kills.total() < MOMENTS:
            wanted = -(-(MOMENTS - kills.total()) // 10)
            for lake, stages in pool.map(build, range(lakes, lakes := lakes + wanted)):
                kills.update(filter(None, stages))
                result = dtgrams(*command(lake), spark=spark)
                assert result.status == 0, result.err
                assert contents(Lake(spark, str(lake))) == expected, lake
                assert all((lake / x).read_bytes() == (built / "lake" / x).read_bytes() for x in (SCORES, SUMMARY))
                assert not (lake / "incoming").exists()
    print(f"{kills.total()} kills in {lakes} builds: {dict(kills)}")
