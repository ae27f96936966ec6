"""Every stage at one and ten times a realistic size, on a local cluster of two executors with one core each.

The size is 2 dumps of 2 GiB and 100 bilingual authors, more than the paper found in any pair, with the paper's grid of
DT-grams for the SVM. The dumps' texts are real prose given to made-up names, so the scores mean nothing.
"""

import os
import random
import shutil
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pyspark

from benchmarks.speed import dumps
from benchmarks.speed.bench import Bench, Row, on_cores
from dtgrams.corpus.files.opening import zstd
from dtgrams.corpus.synthetic.dump import json_lines

DUMPS, AUTHORS, DOCUMENTS = 2, 100, 10
# In each dump, beside its 1.2 million short rows.
LONG_COMMENTS = 18_000
CLUSTER = {"spark.master": "local-cluster[2,1,3072]", "spark.executor.memory": "3g", "spark.driver.memory": "2g"}
SETTINGS = (f"select.min_documents={DOCUMENTS}", "features=dtgrams", "store.features=")
_PARTS = ("the driver's Python", "the driver's heap after collection", "the largest worker")


def measure(bench: Bench) -> Iterator[Row]:
    inputs = [_write(bench, 0, 12), _write(bench, DUMPS, AUTHORS), _write(bench, 10 * DUMPS, 10 * AUTHORS)]
    [[(small, small_peak, _), (large, large_peak, disk)]] = on_cores(_runs, [(bench.unstarted(), inputs)], 1)
    for stage, own in large.items():
        ours, theirs = own["seconds"], small[stage]["seconds"]
        what = f"{stage}, ten times the input: {own['read']:,} read"
        yield what, "the input once", f"{ours:.0f} s", f"{theirs:.0f} s", f"{ours / theirs:.1f}× as long"
    for part in _PARTS:
        ours, theirs = large_peak[part] / 2**20, small_peak[part] / 2**20
        yield (
            f"peak memory, {part}",
            "the input once",
            f"{ours:,.0f} MiB",
            f"{theirs:,.0f} MiB",
            f"{ours / theirs:.2f}×",
        )
    yield "disk, in MB", "", ", ".join(f"{table} {size / 1e6:,.0f}" for table, size in disk.items()), "", ""


def on_a_cluster(bench: Bench, conf: dict[str, str]) -> None:
    """Spark's own master, workers and executors as processes on loopback. Call it before the session starts."""
    os.environ |= {"SPARK_HOME": str(Path(pyspark.__file__).parent), "SPARK_LOCAL_IP": "127.0.0.1"}
    os.environ.setdefault("SPARK_SCALA_VERSION", "2.13")
    bench.conf = conf


def _runs(share: tuple[Bench, list[str]]) -> list[tuple[dict, Counter, dict[str, int]]]:
    bench, (warming, *inputs) = share
    on_a_cluster(bench, CLUSTER)
    bench.run(bench.fresh("growth"), [warming], "report", SETTINGS[0], "evaluate.draws=1")
    found = []
    for folder in inputs:
        with _peaks(bench) as peaks:
            stages = bench.run(bench.fresh("growth"), [folder], "report", *SETTINGS)
        tables = (log.parent for log in sorted((bench.work / "growth").glob("*/_delta_log")))
        disk = {table.name: sum(path.stat().st_size for path in table.rglob("*.parquet")) for table in tables}
        found.append(({name: row.asDict() for name, row in stages.items() if name != "maintain"}, peaks, disk))
    bench.spark.stop()
    return found


def _write(bench: Bench, files: int, authors: int) -> str:
    """Each dump has the same short rows, and then long comments of its own."""
    folder, short = bench.work / f"growth-{files}-{authors}", bench.work / "short-rows.zst"
    if folder.exists():
        return str(folder)
    chance, texts = (
        random.Random(0),
        {code: [x.text for x in bench.texts if x.language == code] for code in ("en", "de")},
    )
    if not short.exists():
        rows = (row for row in dumps.dump_rows(" ".join(texts["en"]), 0) if len(row["body"]) < dumps.LONG_CHARS)
        dumps.write_frame(short, rows, 2**31, 31)
    documents = [
        {"author": f"writer_{author}", "body": text}
        for author in range(authors)
        for own in texts.values()
        for text in chance.sample(own, DOCUMENTS + 1)
    ]
    folder.mkdir()
    for number in range(max(1, files)):
        rows = documents[number :: max(1, files)]
        for _ in range(LONG_COMMENTS * bool(files)):
            text = chance.choice(texts["de" if chance.random() < 0.05 else "en"])
            author = f"user_{chance.randrange(files * LONG_COMMENTS // 2)}"
            rows.append({"author": author, "body": text[: 1_000 + int(chance.expovariate(1 / 700))]})
        path = folder / f"RC_{number}.zst"
        shutil.copy(short, path) if files else path.touch()
        with path.open("ab") as file:
            file.write(zstd.compress(json_lines(rows)))
    return str(folder)


@contextmanager
def _peaks(bench: Bench) -> Iterator[Counter]:
    """A JVM takes what heap it is allowed, so what counts there is what survives collection."""
    peaks: Counter[str] = Counter()
    stop, this = threading.Event(), psutil.Process()
    pools = bench.spark._jvm.java.lang.management.ManagementFactory.getMemoryPoolMXBeans()
    heap = [pool for pool in pools if pool.getType().name() == "HEAP"]

    def watch() -> None:
        while not stop.wait(1):
            with suppress(psutil.Error):
                workers = [each.memory_info().rss for each in this.children(recursive=True) if "python" in each.name()]
                now = {_PARTS[0]: this.memory_info().rss, _PARTS[2]: max(workers, default=0)}
                peaks.update(Counter(now) - peaks)

    def collect() -> None:
        while not stop.wait(15):
            bench.spark._jvm.System.gc()
            peaks.update(Counter({_PARTS[1]: sum(pool.getCollectionUsage().getUsed() for pool in heap)}) - peaks)

    threads = [threading.Thread(target=each) for each in (watch, collect)]
    for thread in threads:
        thread.start()
    try:
        yield peaks
    finally:
        stop.set()
        for thread in threads:
            thread.join()
