"""Time and memory at ten times the input, and inputs of awkward shapes."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, product

import psutil

from benchmarks.speed.bench import CORES, Bench, Row
from dtgrams.corpus.files import zstd
from dtgrams.corpus.synthetic import json_lines, synthetic_comment
from dtgrams.stages import STAGE_NAMES

SETTINGS = ("select.min_chars=1000", "select.min_documents=10", "select.min_authors=2")
AUTHORS, PROLIFIC, FILES = 15, 100_000, 1_000


def measure(bench: Bench) -> Iterator[Row]:
    # The first run starts the workers, and shows them their largest batches.
    _, (small, small_peak), (large, large_peak) = (_whole_run(bench, authors) for authors in (2, AUTHORS, 10 * AUTHORS))
    for stage in (name for name in STAGE_NAMES if name in small):
        ours, theirs = large[stage].seconds, small[stage].seconds
        yield (
            f"{stage}, ten times the input",
            "the input once",
            f"{ours:.0f} s",
            f"{theirs:.0f} s",
            f"{ours / theirs:.1f}× as long",
        )
    for part in ("driver's Python", "largest worker", "JVM heap after collection"):
        ours, theirs = large_peak[part] / 2**20, small_peak[part] / 2**20
        yield (
            f"peak memory, {part}",
            "the input once",
            f"{ours:,.0f} MiB",
            f"{theirs:,.0f} MiB",
            f"{ours / theirs:.2f}× as much",
        )

    usual = list(_rows(AUTHORS))
    texts = [
        synthetic_comment("prolific", language, number) for language, number in product(("en", "de"), range(1_000))
    ]
    flood = (
        texts[at % len(texts)] | {"id": str(at), "body": f"{texts[at % len(texts)]['body']} {at}"}
        for at in range(PROLIFIC)
    )
    shapes = {
        f"one author with {PROLIFIC:,} comments": (list(chain(usual, flood)), CORES),
        f"{FILES:,} small files": (usual * 4, FILES),
    }
    for label, (rows, files) in shapes.items():
        stages = bench.run(bench.fresh("shape"), [_write(bench, rows, files)], "select", *SETTINGS)
        assert stages["ingest"].read == len(rows)
        yield label, "", ", ".join(f"{name} {stages[name].seconds:.0f} s" for name in ("ingest", "select")), "", ""


def _rows(authors: int) -> Iterator[dict]:
    return (
        synthetic_comment(f"writer_{a}", language, n)
        for a, language, n in product(range(authors), ("en", "de"), range(10))
    )


def _write(bench: Bench, rows: list[dict], files: int) -> str:
    folder = bench.work / bench.fresh("growth-input")
    folder.mkdir()
    for number in range(files):
        (folder / f"RC_{number}.zst").write_bytes(zstd.compress(json_lines(rows[number::files])))
    return str(folder)


def _whole_run(bench: Bench, authors: int) -> tuple[dict, Counter]:
    folder = _write(bench, list(_rows(authors)), CORES)
    with _peaks(bench) as peaks:
        return bench.run(bench.fresh("growth"), [folder], "report", *SETTINGS), peaks


@contextmanager
def _peaks(bench: Bench) -> Iterator[Counter]:
    """A JVM takes what heap it is allowed, so what counts there is what survives collection."""
    peaks: Counter[str] = Counter()
    stop, this = threading.Event(), psutil.Process()
    pools = bench.spark._jvm.java.lang.management.ManagementFactory.getMemoryPoolMXBeans()
    heap = [pool for pool in pools if pool.getType().name() == "HEAP"]

    def watch() -> None:
        while not stop.wait(0.25):
            with suppress(psutil.Error):
                workers = [each.memory_info().rss for each in this.children(recursive=True) if "python" in each.name()]
                now = {"driver's Python": this.memory_info().rss, "largest worker": max(workers, default=0)}
                peaks.update(Counter(now) - peaks)

    def collect() -> None:
        while not stop.wait(5):
            bench.spark._jvm.System.gc()
            peaks.update(
                Counter({"JVM heap after collection": sum(pool.getCollectionUsage().getUsed() for pool in heap)})
                - peaks
            )

    threads = [threading.Thread(target=each) for each in (watch, collect)]
    for thread in threads:
        thread.start()
    try:
        yield peaks
    finally:
        stop.set()
        for thread in threads:
            thread.join()
