"""Measure every stage at one and at ten times a realistic size, on a local cluster of two executors with one core each.

The realistic size is 2 Reddit dumps of 2 GiB with 100 bilingual authors, which is more than Murauer and Specht 2021
found for any two languages. The SVM runs on their full grid of DT-grams. The dumps' texts are dealt at random to
made-up authors, so the scores mean nothing.
"""

import random
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.speed import dumps
from benchmarks.speed.bench import GIB, MIB, Bench, Comparison, run_in_new_process
from dtgrams.corpus.files.opening import zstd
from dtgrams.corpus.synthetic.dump import json_lines

DUMPS = 2
BILINGUAL_AUTHORS = 100
MIN_DOCUMENTS = 10
# Each dump has this many long comments by other people, beside its 1.2 million short ones.
LONG_COMMENTS_PER_DUMP = 18_000
CLUSTER = {"spark.master": "local-cluster[2,1,3072]", "spark.executor.memory": "3g", "spark.driver.memory": "2g"}
_SELECTION = f"select.min_documents={MIN_DOCUMENTS}"
# What the peak memory is measured for.
_DRIVER_PYTHON = "the driver's Python"
_DRIVER_HEAP = "the driver's heap after collection"
_LARGEST_WORKER = "the largest worker"


class Build(NamedTuple):
    """What one run of the whole pipeline cost.

    Attributes:
        stages: Each stage's row of the lake's `runs` table.
        peak_bytes: The peak memory of the driver's Python, of its heap and of the largest worker.
        table_bytes: The size of each table on disk.
    """

    stages: dict[str, dict[str, Any]]
    peak_bytes: dict[str, int]
    table_bytes: dict[str, int]


def measure(bench: Bench) -> Iterator[Comparison]:
    warm_up = _write_input(bench, dump_count=0, authors=12)
    inputs = [_write_input(bench, scale * DUMPS, scale * BILINGUAL_AUTHORS) for scale in (1, 10)]
    small, large = run_in_new_process(_build_lakes, bench.for_another_process(), warm_up, inputs)
    for stage, run in large.stages.items():
        ours = run["seconds"]
        theirs = small.stages[stage]["seconds"]
        what = f"{stage}, ten times the input: {run['read']:,} read"
        yield Comparison(what, "the input once", f"{ours:.0f} s", f"{theirs:.0f} s", f"{ours / theirs:.1f}× as long")
    for name, peak in large.peak_bytes.items():
        ours = peak / MIB
        theirs = small.peak_bytes[name] / MIB
        what = f"peak memory, {name}"
        yield Comparison(what, "the input once", f"{ours:,.0f} MiB", f"{theirs:,.0f} MiB", f"{ours / theirs:.2f}×")
    sizes = [f"{table} {size / 1e6:,.0f}" for table, size in large.table_bytes.items()]
    yield Comparison("disk, in MB", "", ", ".join(sizes))


def _build_lakes(bench: Bench, warm_up: str, inputs: list[str]) -> list[Build]:
    """Start the cluster, warm it up on a tiny input, and build a lake from each of `inputs`."""
    bench.use_local_cluster(CLUSTER)
    bench.run_pipeline(bench.reset_folder("growth"), [warm_up], "report", _SELECTION, "evaluate.draws=1")
    builds = []
    for folder in inputs:
        with _watching_memory(bench) as peak_bytes:
            lake_name = bench.reset_folder("growth")
            runs = bench.run_pipeline(lake_name, [folder], "report", _SELECTION, "features=dtgrams", "store.features=")
        stages = {stage: run.asDict() for stage, run in runs.items() if stage != "maintain"}
        builds.append(Build(stages, peak_bytes, _table_sizes(bench.work / lake_name)))
    bench.spark.stop()
    return builds


def _table_sizes(lake: Path) -> dict[str, int]:
    tables = [log.parent for log in sorted(lake.glob("*/_delta_log"))]
    return {table.name: sum(file.stat().st_size for file in table.rglob("*.parquet")) for table in tables}


def _write_input(bench: Bench, dump_count: int, authors: int) -> str:
    """Write a folder of dumps unless it exists, and return its path.

    Every dump has the same short comments, and then long ones of its own. With a `dump_count` of 0 there is one small
    file, which has only the bilingual authors' documents.
    """
    folder = bench.work / f"growth-{dump_count}-{authors}"
    if folder.exists():
        return str(folder)
    texts_by_language = {language: bench.texts_in(language) for language in ("en", "de")}
    short_comments = _write_short_comments(bench)
    generator = random.Random(0)
    documents = []
    for author in range(authors):
        for texts in texts_by_language.values():
            bodies = generator.sample(texts, MIN_DOCUMENTS + 1)
            documents += [{"author": f"writer_{author}", "body": body} for body in bodies]

    folder.mkdir()
    if dump_count == 0:
        (folder / "RC_0.zst").write_bytes(zstd.compress(json_lines(documents)))
    for number in range(dump_count):
        rows = documents[number::dump_count]
        rows += [_long_comment(generator, texts_by_language, dump_count) for _ in range(LONG_COMMENTS_PER_DUMP)]
        path = folder / f"RC_{number}.zst"
        shutil.copy(short_comments, path)
        with path.open("ab") as file:
            file.write(zstd.compress(json_lines(rows)))
    return str(folder)


def _write_short_comments(bench: Bench) -> Path:
    """Write 2 GiB of comments that are too short to be kept, unless they exist, with a real dump's zstd window."""
    path = bench.work / "short-rows.zst"
    if not path.exists():
        rows = dumps.synthetic_rows(" ".join(bench.texts_in("en")), seed=0)
        dumps.write_dump(path, (row for row in rows if len(row["body"]) < dumps.LONG_CHARS), 2 * GIB, window_log=31)
    return path


def _long_comment(generator: random.Random, texts_by_language: dict[str, list[str]], dump_count: int) -> dict[str, str]:
    """Return a comment that ingest keeps. One in twenty is German, and its writer has two comments on average."""
    language = "de" if generator.random() < 0.05 else "en"
    text = generator.choice(texts_by_language[language])
    author = f"user_{generator.randrange(dump_count * LONG_COMMENTS_PER_DUMP // 2)}"
    length = dumps.LONG_CHARS + int(generator.expovariate(1 / dumps.MEAN_EXCESS_CHARS))
    return {"author": author, "body": text[:length]}


@contextmanager
def _watching_memory(bench: Bench) -> Iterator[dict[str, int]]:
    """Yield a dictionary of peak memory in bytes, which two threads keep up to date during the block.

    A JVM takes whatever heap it is allowed, so its figure is what survives a garbage collection.
    """
    peak_bytes = {_DRIVER_PYTHON: 0, _DRIVER_HEAP: 0, _LARGEST_WORKER: 0}
    stop = threading.Event()
    driver = psutil.Process()
    memory_pools = bench.spark._jvm.java.lang.management.ManagementFactory.getMemoryPoolMXBeans()
    heap_pools = [pool for pool in memory_pools if pool.getType().name() == "HEAP"]

    def record(name: str, size: int) -> None:
        peak_bytes[name] = max(peak_bytes[name], size)

    def watch_python() -> None:
        while not stop.wait(timeout=1):
            # A worker may exit between the listing and the reading.
            with suppress(psutil.Error):
                record(_DRIVER_PYTHON, driver.memory_info().rss)
                for process in driver.children(recursive=True):
                    if "python" in process.name():
                        record(_LARGEST_WORKER, process.memory_info().rss)

    def watch_heap() -> None:
        while not stop.wait(timeout=15):
            bench.spark._jvm.System.gc()
            record(_DRIVER_HEAP, sum(pool.getCollectionUsage().getUsed() for pool in heap_pools))

    threads = [threading.Thread(target=watch_python), threading.Thread(target=watch_heap)]
    for thread in threads:
        thread.start()
    try:
        yield peak_bytes
    finally:
        stop.set()
        for thread in threads:
            thread.join()
