"""Ingest of one dump: on one core against decompression alone, datatrove and Spark's JSON reader, and on all cores.

The last two peers get our own filters, and a part of the rows with a small zstd window, since they cannot open a
real dump's. Each side first starts its workers and loads its language model.
"""

import os
import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from benchmarks.speed import dumps
from benchmarks.speed.bench import CORES, Bench, Row, on_cores, rates, timed
from dtgrams.corpus.comments import Comment, CommentReader
from dtgrams.corpus.language import detect, detect_quickly
from dtgrams.corpus.rows import Row as DumpRow
from dtgrams.corpus.rows import prose_of


class Dump(NamedTuple):
    """`ours` has `frames` times the rows of `peers`."""

    name: str
    ours: Path
    peers: Path
    frames: int


def measure(bench: Bench) -> Iterator[Row]:
    made = _dumps(bench)
    [one] = on_cores(_on_one_core, [(bench.unstarted(), made)], 1)
    for dump, (ours, spark_seconds, spark_kept) in zip(made, one, strict=True):
        what = f"ingest, one core, {dump.name} ({ours['written'] / ours['read']:.1%} kept)"
        seconds, kept = on_cores(_datatrove, [dump.peers], 1)[0]
        assert kept == spark_kept == ours["written"] / dump.frames
        peers = {"datatrove": seconds * dump.frames, "Spark's JSON reader": spark_seconds * dump.frames}
        if shutil.which("zstd"):
            command = ["zstd", "-tq", "--long=31", dump.ours]
            peers = {"`zstd -t`": timed(lambda command=command: subprocess.run(command, check=True))[0]} | peers
        yield from (rates(what, peer, "rows", ours["read"], ours["seconds"], theirs) for peer, theirs in peers.items())
    _ingest(bench, made[0].peers)
    for dump, (alone, _, _) in zip(made, one, strict=True):
        ours = _ingest(bench, dump.ours)
        assert ours["written"] == alone["written"]
        what = f"one dump of {dump.name}, {CORES} cores"
        yield rates(what, "one core", "rows", ours["read"], ours["seconds"], alone["seconds"])
    if bench.dumps:
        yield _detection(bench.dumps)


def _dumps(bench: Bench) -> list[Dump]:
    """Real rows are few, so their window is shorter than one round of them: they then pack as a real dump does."""
    folder = bench.work / "dumps"
    folder.mkdir(exist_ok=True)
    real, large, small = (folder / f"{name}.zst" for name in ("real", "large-window", "small-window"))
    if bench.dumps and not real.exists():
        dumps.write_frame(dumps.real_rows(bench.dumps), 2**31, {real: 20})
    if not large.exists():
        prose = "\n\n".join(each.text for each in bench.texts if each.language == "en")
        dumps.write_frame(dumps.dump_rows(prose, 0), 2**31, {large: 31, small: 21})
    made = [Dump("real rows", dumps.repeated(real, 16), real, 16)] if bench.dumps else []
    return [*made, Dump("synthetic rows", dumps.repeated(large, 4), small, 4)]


def _ingest(bench: Bench, path: Path) -> dict:
    return bench.run(bench.fresh("ingested"), [str(path)], "ingest")["ingest"].asDict()


def _on_one_core(share: tuple[Bench, list[Dump]]) -> list[tuple[dict, float, int]]:
    """On Linux the JVM and its workers are held to one core too."""
    bench, made = share
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    bench.conf = {"spark.master": "local[1]"}
    _ingest(bench, made[0].peers)
    dumps.write_frame(dumps.dump_rows("Warm up. " * 1_000, 0), 2**26, {(warm := bench.work / "warm.zst"): 21})
    _spark_reader(bench, warm)
    found = [(_ingest(bench, dump.ours), *timed(lambda dump=dump: _spark_reader(bench, dump.peers))) for dump in made]
    bench.spark.stop()
    return found


def _kept(rows: Iterator[DumpRow]) -> Iterator[Comment]:
    while batch := list(islice(rows, 250)):
        yield from (each for each in CommentReader().judge(batch) if isinstance(each, Comment))


def _datatrove(path: Path) -> tuple[float, int]:
    """It only counts what it keeps, and writes nothing."""
    from datatrove.pipeline.readers import JsonlReader
    from loguru import logger

    logger.remove()
    detect("Warm up.")
    began = time.perf_counter()
    documents = JsonlReader(str(path.parent), glob_pattern=path.name, text_key="body", compression="zstd").run()
    rows = (DumpRow(body=each.text, author=each.metadata["author"]) for each in documents if len(each.text) >= 1_000)
    kept = sum(1 for _ in _kept(rows))
    return time.perf_counter() - began, kept


def _spark_reader(bench: Bench, path: Path) -> int:
    """With a declared schema, and the length filter in the JVM."""

    def sift(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            texts = [each.text for each in _kept(DumpRow(**row) for row in batch.to_pylist())]
            yield pa.record_batch({"text": pa.array(texts, pa.string())})

    rows = bench.spark.read.schema("id string, author string, subreddit string, created_utc string, body string")
    table = str(bench.work / bench.fresh("spark-reader"))
    rows.json(str(path)).where("length(body) >= 1000").mapInArrow(sift, "text string").write.save(table, "delta")
    return bench.spark.read.load(table, "delta").count()


def _detection(folder: Path) -> Row:
    """A comment counts as the same if both keep it with one language, or both drop it."""
    cleaned = (prose_of(DumpRow(body=row["body"])) for row in dumps.real_comments(folder))
    texts = [text for text in cleaned if len(text) >= dumps.LONG_CHARS]
    least = CommentReader().filters.min_language_probability
    detect(texts[0])
    (ours, quick), (theirs, whole) = timed(lambda: detect_quickly(texts, least)), timed(lambda: [*map(detect, texts)])
    labels = ([language if probability >= least else None for language, probability in each] for each in (quick, whole))
    same = sum(a == b for a, b in zip(*labels, strict=True))
    what = f"detect the language from passages ({same:,} of {len(texts):,} real comments the same)"
    return rates(what, "reading all of each", "texts", len(texts), ours, theirs)
