"""Measure the CPU time of a night, which is a run up to the select stage that adds one new dump to an existing lake.

A night on a large lake is compared with that lake's first build, and with the same night on a lake a tenth as large.

Every author has 40 comments over ten months, all long enough to be stored. One author in a hundred is bilingual. The
night adds four comments by each author of the small lake, which makes 1% of the large one.

Starting Spark has two costs: making the session, and then loading and compiling Spark's own code during the first
queries. So each night is measured twice: as a command in a new process, less the cost of making the session, and in a
warm session that has already done the night on the small lake. The first build is a command too, and has the same
start-up costs subtracted.
"""

import os
import random
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import psutil

from benchmarks.speed.bench import Bench, Comparison, run_in_processes, run_python
from dtgrams import Lake, run_pipeline
from dtgrams.corpus.files.opening import zstd
from dtgrams.corpus.synthetic.dump import json_lines, synthetic_text

# The numbers of authors in the two lakes.
SMALL = 7_500
LARGE = 75_000
MONTHS = 10
COMMENTS_PER_MONTH = 4
AUTHORS_PER_BILINGUAL = 100
_START_SPARK = """
from dtgrams.cli.session import start_spark
from dtgrams.config import SparkSettings
start_spark(SparkSettings())
"""


def measure(bench: Bench) -> Iterator[Comparison]:
    _write_dumps(bench)
    making_session = _cpu_seconds(partial(run_python, "-c", _START_SPARK))
    first_build = {}
    cold_night = {}
    for authors in (SMALL, LARGE):
        lake = bench.work / bench.reset_folder(f"nights-{authors}")
        history, new_dump = _input_folders(bench, authors)
        first_build[authors] = _cpu_seconds_of_command(lake, history)
        cold_night[authors] = _cpu_seconds_of_command(_copy_lake(bench, authors), history, new_dump)

    # The first night in this process only warms its session up.
    _cpu_seconds_in_session(bench, SMALL)
    warm_night = {authors: _cpu_seconds_in_session(bench, authors) for authors in (SMALL, LARGE)}

    whole_start = cold_night[LARGE] - warm_night[LARGE]
    yield from _compare("Spark started and warm", whole_start, warm_night, first_build[LARGE])
    less_session = {authors: seconds - making_session for authors, seconds in cold_night.items()}
    yield from _compare("a new process, less making the session", making_session, less_session, first_build[LARGE])


def _compare(label: str, start_up: float, night: dict[int, float], first_build: float) -> Iterator[Comparison]:
    """Yield the two rows for one way of measuring. All values are CPU seconds, and `night` is without `start_up`."""
    comments_per_author = MONTHS * COMMENTS_PER_MONTH
    added = SMALL * COMMENTS_PER_MONTH
    what = f"{added:,} comments onto {LARGE * comments_per_author:,}; {label} ({start_up:.0f} CPU s)"
    ours = night[LARGE]
    peers = {"the first build": first_build - start_up, f"the same onto {SMALL * comments_per_author:,}": night[SMALL]}
    for against, theirs in peers.items():
        yield Comparison(what, against, f"{ours:.0f} CPU s", f"{theirs:.0f} CPU s", f"{ours / theirs:.3f}×")


def _cpu_seconds_of_command(lake: Path, *inputs: Path) -> float:
    return _cpu_seconds(partial(run_python, "-m", "dtgrams", "run", "--until=select", "--lake", lake, *inputs))


def _cpu_seconds_in_session(bench: Bench, authors: int) -> float:
    """Run the night on a copy of a lake in this process's session, and check the result."""
    lake_path = str(_copy_lake(bench, authors))
    inputs = [str(folder) for folder in _input_folders(bench, authors)]
    seconds = _cpu_seconds(partial(run_pipeline, bench.spark, inputs, lake_path, until="select"))
    lake = Lake(bench.spark, lake_path)
    assert lake.read("comments").count() == (authors * MONTHS + SMALL) * COMMENTS_PER_MONTH
    bilinguals = lake.read("documents").where("size(pairs) > 0").select("author").distinct()
    assert bilinguals.count() == authors // AUTHORS_PER_BILINGUAL
    return seconds


def _copy_lake(bench: Bench, authors: int) -> Path:
    """Copy a lake's first build, and delete earlier copies.

    The copy gets a new name, since a session remembers tables. No file of a lake is ever changed in place, so hard
    links will do.
    """
    for earlier_copy in bench.work.glob("night-*"):
        shutil.rmtree(earlier_copy)
    return shutil.copytree(bench.work / f"nights-{authors}", bench.work / f"night-{uuid4().hex}", copy_function=os.link)


def _input_folders(bench: Bench, authors: int) -> tuple[Path, Path]:
    """Return the folder of a lake's first ten months of dumps, and the folder of the night's dump."""
    return bench.work / "months" / str(authors), bench.work / "months" / "night"


def _write_dumps(bench: Bench) -> None:
    months = []
    for authors in (LARGE, SMALL):
        history, new_dump = _input_folders(bench, authors)
        months += [(history, authors, month) for month in range(MONTHS)]
    run_in_processes(_write_month, [*months, (new_dump, SMALL, MONTHS)])


def _write_month(folder: Path, authors: int, month: int) -> None:
    path = folder / f"RC_{month:02}.zst"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        numbers = range(month * COMMENTS_PER_MONTH, (month + 1) * COMMENTS_PER_MONTH)
        rows = (_comment(author, number) for number in numbers for author in range(authors))
        path.write_bytes(zstd.compress(json_lines(rows)))


def _comment(author: int, number: int) -> dict[str, Any]:
    """Return one comment of an author. Bilinguals alternate between languages, and a tenth of the rest write German."""
    generator = random.Random(author * 1_000 + number)
    is_bilingual = author % AUTHORS_PER_BILINGUAL == 0
    is_german = number % 2 == 1 if is_bilingual else author % 10 == 1
    # 16 sentences are about 3,500 characters, which is enough to be selected as a document. 6 are about 1,400.
    is_long = is_bilingual or generator.random() < 0.05
    sentences = generator.choices(_sentence_pool("de" if is_german else "en"), k=16 if is_long else 6)
    return {
        "id": f"c{author}x{number}",
        "author": f"user_{author}",
        "subreddit": f"sub{generator.randrange(3) + author % 500}",
        "created_utc": 1_500_000_000 + number,
        "body": " ".join(sentences),
    }


@cache
def _sentence_pool(language: str) -> list[str]:
    return [synthetic_text(f"style {number}", language, 0, 190) for number in range(20_000)]


def _cpu_seconds(work: Callable[[], object]) -> float:
    """Return the CPU time that this process and all its descendants use during a call.

    No parent waits for the JVMs and Spark's workers, so their times are lost when they exit. They are therefore polled
    while they live, and the time of the polling is subtracted.
    """
    before = _cpu_seconds_by_process()
    polling_start = time.thread_time()
    latest = dict(before)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not wait([running], timeout=0.2).done:
            latest.update(_cpu_seconds_by_process())
        running.result()
    latest.update(_cpu_seconds_by_process())
    polling_seconds = time.thread_time() - polling_start
    return sum(latest.values()) - sum(before.values()) - polling_seconds


def _cpu_seconds_by_process() -> dict[int, float]:
    """Return the CPU time so far of this process and of each living descendant, by process id."""
    this_process = psutil.Process()
    seconds = {}
    for process in (this_process, *this_process.children(recursive=True)):
        # A process may exit between the listing and the reading.
        with suppress(psutil.Error):
            times = process.cpu_times()
            seconds[process.pid] = times.user + times.system
    return seconds
