"""`make test-kills`: every command that writes, killed at 100 seeded moments, and stopped by a full disk.

After each, the command is repeated, or an author is forgotten. It is too slow for CI.
"""

import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from dtgrams import Lake
from dtgrams.lake.files.folder import Folder
from lakes import (
    CONFIG,
    UP_TO_SELECT,
    USUAL_STAGES,
    assert_resumed,
    contents,
    files_with,
    lakes_before_each_stage,
    unpack_lake,
)
from processes import DTGRAMS, finish, kill, running, wait_for
from support import AUTHORS, comments, texts, write_dump

MOMENTS, FULL_DISKS = 100, 6
WORK = [*USUAL_STAGES, "forget", "remove", "migration", "export"]
AUTHOR = AUTHORS[2]
SETTINGS = ["--set=parse.chars_per_commit=8000", "--set=spark.conf.spark.sql.shuffle.partitions=1"]


class Trials:
    """The lake that each kind of work starts from, its command, and what must hold after it was stopped."""

    def __init__(self, spark, built, root, dtgrams):
        self.spark, self.built, self.before, self.dtgrams = spark, built, root, dtgrams
        lakes_before_each_stage(spark, built, root)
        self.night = write_dump(root / "night.zst", comments(range(4, 8), [*AUTHORS[:2], "newcomer"]))
        for work in ("forget", "remove", "export"):
            shutil.copytree(built / "lake", root / work)
        self.call("run", self.night, "--lake", root / "remove", "--until=weight")
        unpack_lake(root / "old", 2).rename(root / "migration")

    def call(self, *command):
        result = self.dtgrams(*command, spark=self.spark)
        assert result.status == 0, (command, result.err)

    def command(self, work, lake):
        arguments = {
            "forget": ("forget", AUTHOR),
            "remove": ("remove", self.night),
            "migration": ("run", "--until=select"),
            "export": ("export", "parses", "--names", "--out", lake.parent / "out/parses.jsonl"),
        }.get(work, ("run", self.built / "dumps", "--config", CONFIG, "--until", work))
        return *arguments, "--lake", lake

    def prepare(self, work, lake):
        lake.parent.mkdir(exist_ok=True)
        if work != "ingest":
            shutil.copytree(self.before / work, lake)

    @contextmanager
    def at_work(self, work, lake, root):
        """A process that has started Spark and reached the work."""
        log, temporary = root / "log", root / "tmp"
        temporary.mkdir()

        def has_arrived():
            if work in USUAL_STAGES[1:]:
                return f"{USUAL_STAGES[USUAL_STAGES.index(work) - 1]}: " in log.read_text()
            return any(temporary.glob("*/blockmgr-*"))

        with running(*DTGRAMS, *self.command(work, lake), *SETTINGS, log=log, TMPDIR=temporary) as process:
            wait_for(has_arrived, process, log)
            yield process, log

    def assert_it_finishes(self, work, lake):
        fresh = Lake(self.spark, str(self.built / "lake"))
        result = self.dtgrams(*self.command(work, lake), spark=self.spark)
        # A `remove` may have been killed after its last write.
        assert result.status == 0 or (work == "remove" and "has no source" in result.err), (lake, result.err)
        if work in USUAL_STAGES:
            assert_resumed(self.spark, self.built, lake, work)
        else:
            tables = [*UP_TO_SELECT, "gram_counts"] if work == "remove" else [*UP_TO_SELECT, "parses", "scores"]
            theirs, ours = contents(fresh, tables), contents(Lake(self.spark, str(lake)), tables)
            if work == "remove":
                # The night's documents may have displaced others, whose counts come back with the next run.
                assert set(ours.pop("gram_counts")) <= set(theirs.pop("gram_counts")), lake
            assert ours == theirs, lake

    def assert_forgotten(self, lake, temporary):
        self.call("forget", AUTHOR, "--lake", lake, "--in-advance")
        for needle in (AUTHOR, texts("de", [1], [AUTHOR])[0].text[:80]):
            assert files_with(lake, needle) == [], lake
        assert not list(temporary.glob("*/blockmgr-*")) and not list(temporary.glob("*/*.log")), temporary
        assert not list(lake.parent.glob("out/*.draft")), lake
        assert not Folder(str(lake)).state().erasing


@pytest.fixture
def trials(spark, built, tmp_path, dtgrams):
    return Trials(spark, built, tmp_path / "before", dtgrams)


def test_after_a_kill_at_any_moment_a_command_finishes_and_an_author_can_be_erased(trials, tmp_path, monkeypatch):
    def undisturbed(work):
        trials.prepare(work, lake := tmp_path / work / "lake")
        with trials.at_work(work, lake, lake.parent) as (process, log):
            began = time.monotonic()
            finish(process, log)
            return time.monotonic() - began

    def killed(number):
        """Gives no lake if the command was quicker this time, and had ended."""
        work, lake = WORK[number % len(WORK)], tmp_path / str(number) / "lake"
        trials.prepare(work, lake)
        with trials.at_work(work, lake, lake.parent) as (process, log):
            time.sleep(random.Random(number).random() * seconds[work])
            kill(process)
        assert process.returncode in (0, -signal.SIGKILL), log.read_text()
        return number, work, lake if process.returncode else None

    kills, tried = Counter(), 0
    with ThreadPoolExecutor(2) as pool:
        seconds = dict(zip(WORK, pool.map(undisturbed, WORK), strict=True))
        while kills.total() < MOMENTS:
            for number, work, lake in pool.map(killed, range(tried, tried := tried + MOMENTS - kills.total())):
                if lake is None:
                    continue
                if work in ("forget", "export") or (work != "remove" and number // len(WORK) % 2):
                    # As on one machine, where the killed command and the next have the same temporary folder.
                    with monkeypatch.context() as patch:
                        patch.setattr("tempfile.tempdir", str(lake.parent / "tmp"))
                        trials.assert_forgotten(lake, lake.parent / "tmp")
                else:
                    trials.assert_it_finishes(work, lake)
                kills[work] += 1
                print(number, work, flush=True)
    print(f"{kills.total()} kills in {tried} runs: {dict(kills)}")


def test_a_command_that_fills_the_disk_finishes_once_there_is_room(trials, tmp_path):
    def mount(disk, *options):
        return subprocess.run(["mount", "-t", "tmpfs", "-o", ",".join(options), "tmpfs", disk], capture_output=True)

    for number in range(FULL_DISKS):
        work, disk = ("forget", "remove")[number % 2], tmp_path / str(number) / "disk"
        disk.mkdir(parents=True)
        if mount(disk, "size=200m").returncode:
            pytest.skip("only root can make a small disk")
        try:
            trials.prepare(work, lake := disk / "lake")
            room = random.Random(number).randrange(16_000, 160_000)
            mount(disk, "remount", f"size={shutil.disk_usage(disk).used + room}").check_returncode()
            with trials.at_work(work, lake, disk.parent) as (process, log):
                assert process.wait() == 1
            assert "No space left" in log.read_text() and "Traceback" not in log.read_text(), log.read_text()
            mount(disk, "remount", "size=200m").check_returncode()
            if work == "forget":
                trials.assert_forgotten(lake, disk.parent / "tmp")
            else:
                trials.assert_it_finishes(work, lake)
        finally:
            subprocess.run(["umount", "--lazy", disk], check=True)
