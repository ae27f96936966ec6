"""The CPU time of a night up to select, against the first build and against the same night on a tenth of the lake.

Every author has 40 comments over ten months, all long enough to be stored. One in a hundred is bilingual. The night
adds four comments by each author of the smaller lake, which is 1% of the larger. Each run is a process of its own.
"""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from benchmarks.speed.bench import Bench, Row, on_cores
from dtgrams.corpus.files import zstd
from dtgrams.corpus.synthetic import json_lines, synthetic_text

SMALL, LARGE = 7_500, 75_000
MONTHS, COMMENTS_PER_MONTH = 10, 4
_START_SPARK = "from dtgrams.cli.session import start_spark; from dtgrams.config import Spark; start_spark(Spark())"


def measure(bench: Bench) -> Iterator[Row]:
    folder = bench.work / "months"
    months = [(folder / str(size), size, month) for size in (LARGE, SMALL) for month in range(MONTHS)]
    on_cores(_write_month, [*months, (folder / "night", SMALL, MONTHS)])
    start, _ = _cpu_seconds("-c", _START_SPARK)
    first, night = {}, {}
    for size in (SMALL, LARGE):
        lake = bench.work / bench.fresh(f"nights-{size}")
        command = ("-m", "dtgrams", "run", "--lake", lake, "--until=select", folder / str(size))
        for costs, more, added in ((first, [], size * MONTHS), (night, [folder / "night"], SMALL)):
            seconds, said = _cpu_seconds(*command, *more)
            assert f"wrote {added * COMMENTS_PER_MONTH:,}" in said and f"en-de has {size // 100:,} authors" in said
            costs[size] = seconds - start
    stored = {size: f"{size * MONTHS * COMMENTS_PER_MONTH:,}" for size in (SMALL, LARGE)}
    what = f"{SMALL * COMMENTS_PER_MONTH:,} comments onto {stored[LARGE]}, less Spark's start of {start:.0f} CPU s"
    for against, seconds in (("the first build", first[LARGE]), (f"the same onto {stored[SMALL]}", night[SMALL])):
        yield (
            what,
            against,
            f"{night[LARGE]:.0f} CPU s",
            f"{seconds:.0f} CPU s",
            f"{night[LARGE] / seconds:.3f}× as much",
        )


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


def _cpu_seconds(*arguments: object) -> tuple[float, str]:
    """Of a Python process with its JVM and workers, and what it printed. It never waits for those, so we watch."""
    used: dict[int, float] = {}
    with tempfile.TemporaryFile("w+") as said:
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=said, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                for each in (process, *process.children(recursive=True)):
                    used[each.pid] = sum(each.cpu_times()[:2])
            time.sleep(0.2)
        said.seek(0)
        output = said.read()
    assert process.returncode == 0, output
    return sum(used.values()), output
