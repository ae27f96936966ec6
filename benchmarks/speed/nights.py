"""The CPU time of a night up to select, against the first build and against the same night on a tenth of the lake.

Every author has 40 comments over ten months, all long enough to be stored. One in a hundred is bilingual. The night
adds four comments by each author of the smaller lake, which is 1% of the larger.

Spark's start has two parts: making the session, and then loading and compiling Spark's own code during the first
queries. So each night runs twice: as a command in a new process, less the first part, and in a session that has done
the same night on the smaller lake before. The first build is a command too, and is relieved of the same amounts.
"""

import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from uuid import uuid4

import psutil

from benchmarks.speed.bench import Bench, Row, on_cores
from dtgrams import Lake, run_pipeline
from dtgrams.corpus.files.opening import zstd
from dtgrams.corpus.synthetic.dump import json_lines, synthetic_text

SMALL, LARGE = 7_500, 75_000
MONTHS, COMMENTS_PER_MONTH = 10, 4
_START_SPARK = "from dtgrams.cli.session import start_spark; from dtgrams.config import Spark; start_spark(Spark())"


def measure(bench: Bench) -> Iterator[Row]:
    folder = bench.work / "months"
    months = [(folder / str(size), size, month) for size in (LARGE, SMALL) for month in range(MONTHS)]
    on_cores(_write_month, [*months, (folder / "night", SMALL, MONTHS)])
    session, first, cold = _cpu_seconds(partial(_python, "-c", _START_SPARK)), {}, {}
    for size in (SMALL, LARGE):
        lake, inputs = bench.work / bench.fresh(f"nights-{size}"), [folder / str(size), folder / "night"]
        command = partial(_python, "-m", "dtgrams", "run", "--until=select", "--lake")
        first[size] = _cpu_seconds(partial(command, lake, inputs[0]))
        cold[size] = _cpu_seconds(partial(command, _copy(bench, size), *inputs))
    _night_in_session(bench, SMALL)
    warm = {size: _night_in_session(bench, size) for size in (SMALL, LARGE)}
    stored = {size: size * MONTHS * COMMENTS_PER_MONTH for size in (SMALL, LARGE)}
    for how, start, night in (
        ("Spark started and warm", cold[LARGE] - warm[LARGE], warm),
        ("a new process, less making the session", session, {size: cold[size] - session for size in cold}),
    ):
        what = f"{SMALL * COMMENTS_PER_MONTH:,} comments onto {stored[LARGE]:,}; {how} ({start:.0f} CPU s)"
        peers = {"the first build": first[LARGE] - start, f"the same onto {stored[SMALL]:,}": night[SMALL]}
        for against, theirs in peers.items():
            yield what, against, f"{night[LARGE]:.0f} CPU s", f"{theirs:.0f} CPU s", f"{night[LARGE] / theirs:.3f}×"


def _night_in_session(bench: Bench, size: int) -> float:
    lake, inputs = str(_copy(bench, size)), [str(bench.work / "months" / name) for name in (str(size), "night")]
    seconds = _cpu_seconds(partial(run_pipeline, bench.spark, inputs, lake, until="select"))
    tables = Lake(bench.spark, lake)
    assert tables.read("comments").count() == (size * MONTHS + SMALL) * COMMENTS_PER_MONTH
    assert tables.read("documents").where("size(pairs) > 0").select("author").distinct().count() == size // 100
    return seconds


def _copy(bench: Bench, size: int) -> Path:
    """Under a new name, since a session remembers tables. No file of a lake is changed in place, so links will do."""
    for earlier in bench.work.glob("night-*"):
        shutil.rmtree(earlier)
    return shutil.copytree(bench.work / f"nights-{size}", bench.work / f"night-{uuid4().hex}", copy_function=os.link)


def _write_month(share: tuple[Path, int, int]) -> None:
    folder, authors, month = share
    path = folder / f"RC_{month:02}.zst"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        numbers = range(month * COMMENTS_PER_MONTH, (month + 1) * COMMENTS_PER_MONTH)
        rows = (_comment(author, number) for number in numbers for author in range(authors))
        path.write_bytes(zstd.compress(json_lines(rows)))


def _comment(author: int, number: int) -> dict:
    is_bilingual, chance = author % 100 == 0, random.Random(author * 1_000 + number)
    language = ("en", "de")[number % 2 if is_bilingual else author % 10 == 1]
    # About 3,500 characters for a document, and 1,400 for the others.
    sentences = chance.choices(_sentences(language), k=16 if is_bilingual or chance.random() < 0.05 else 6)
    return {
        "id": f"c{author}x{number}",
        "author": f"user_{author}",
        "subreddit": f"sub{chance.randrange(3) + author % 500}",
        "created_utc": 1_500_000_000 + number,
        "body": " ".join(sentences),
    }


@cache
def _sentences(language: str) -> list[str]:
    return [synthetic_text(f"style {number}", language, 0, 190) for number in range(20_000)]


def _python(*arguments: object) -> None:
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def _cpu_seconds(work: Callable[[], object]) -> float:
    """Of this process and all below it. Nobody waits for JVMs and workers, so they are watched while they live."""

    def now() -> dict[int, float]:
        used = {}
        for each in (psutil.Process(), *psutil.Process().children(recursive=True)):
            with suppress(psutil.Error):
                used[each.pid] = sum(each.cpu_times()[:2])
        return used

    # The watching itself is not charged.
    before, watched = now(), time.thread_time()
    after = dict(before)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not wait([running], timeout=0.2).done:
            after |= now()
        running.result()
    return sum((after | now()).values()) - sum(before.values()) - (time.thread_time() - watched)
