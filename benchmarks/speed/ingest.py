"""Ingest of one dump: on one core against decompression alone, datatrove and Spark's JSON reader, and on all cores.

The last two peers get our own filters, and a part of the rows with a small zstd window, since they cannot open a
real dump's. Each side first starts its workers and loads its language model.
"""

import os
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import orjson
import pyarrow as pa

from benchmarks.speed import dumps
from benchmarks.speed.bench import CORES, ROUNDS, Bench, Row, on_cores, rates, timed
from dtgrams.corpus.files.opening import open_bytes
from dtgrams.corpus.reddit.comments import Comment, CommentReader
from dtgrams.corpus.tables.row_type import Row as DumpRow
from dtgrams.corpus.tables.row_type import clean_row_text
from dtgrams.corpus.tables.short_comments import drop_short_comments
from dtgrams.corpus.text.cleaning import clean_comment
from dtgrams.corpus.text.language import detect, detect_quickly

_BATCH_ROWS = 250


class Times(NamedTuple):
    read: int
    written: int
    seconds: dict[str, float]


class Dump(NamedTuple):
    """`ours` has the rows of `peers`, several `times`."""

    name: str
    ours: Path
    peers: Path
    times: int


def measure(bench: Bench) -> Iterator[Row]:
    made = _dumps(bench)
    _ingest(bench, made[0].peers)
    for dump, rounds in zip(made, zip(*(_round(bench, made) for _ in range(ROUNDS)), strict=True), strict=True):
        read, written = rounds[0].read, rounds[0].written
        seconds = {side: median(each.seconds[side] for each in rounds) for side in rounds[0].seconds}
        alone, together = seconds.pop("one core"), seconds.pop("all cores")
        what = f"ingest, one core, {dump.name} ({written / read:.1%} kept)"
        yield from (rates(what, peer, "rows", read, alone, theirs) for peer, theirs in seconds.items())
        yield rates(f"one dump of {dump.name}, {CORES} cores", "one core", "rows", read, together, alone)
        [steps] = on_cores(_steps, [dump.peers], 1)
        shares = (f"{step} {1e6 * spent * dump.times / read:.2f}" for step, spent in steps.items())
        yield f"µs for each of the {dump.name}, outside Spark", "", ", ".join(shares), "", ""
    if bench.dumps:
        yield _detection(bench.dumps)


def _round(bench: Bench, made: list[Dump]) -> list[Times]:
    """Every side once, for each dump."""
    [one], found = on_cores(_on_one_core, [(bench.unstarted(), made)], 1), []
    for dump, (alone, spark_seconds, spark_kept) in zip(made, one, strict=True):
        [(datatrove, kept)], together = on_cores(_datatrove, [dump.peers], 1), _ingest(bench, dump.ours)
        assert alone["written"] == together["written"] == kept * dump.times == spark_kept * dump.times
        seconds = {"one core": alone["seconds"], "all cores": together["seconds"]}
        if shutil.which("zstd"):
            seconds["`zstd -t`"] = timed(partial(subprocess.check_call, ["zstd", "-tq", "--long=31", dump.ours]))[0]
        seconds |= {"datatrove": datatrove * dump.times, "Spark's JSON reader": spark_seconds * dump.times}
        found.append(Times(alone["read"], alone["written"], seconds))
    return found


def _steps(path: Path) -> dict[str, float]:
    """The seconds of each step in reading a file."""
    spent: Counter[str] = Counter()

    def step(name: str, work: Callable[..., Any], *arguments: object) -> Any:
        seconds, result = timed(partial(work, *arguments))
        spent[name] += seconds
        return result

    detect("Warm up.")
    # As the reader does, so that glibc keeps each block's memory.
    bytes(2**24)
    filters, bodies = CommentReader().filters, []
    with open_bytes(str(path)) as file:
        while block := step("unpacking", lambda: file.read(2**20) + file.readline()):
            lines, _ = step("sifting", drop_short_comments, block, filters.min_chars)
            bodies += (body for line in lines if len(body := orjson.loads(line)["body"]) >= filters.min_chars)
    for start in range(0, len(bodies), _BATCH_ROWS):
        texts = step("cleaning", list, map(clean_comment, bodies[start : start + _BATCH_ROWS]))
        step("language", detect_quickly, texts, filters.min_language_probability)
    return spent


def _dumps(bench: Bench) -> list[Dump]:
    """Real rows are few, so their window is shorter than one round of them: they then pack as a real dump does."""
    folder = bench.work / "dumps"
    folder.mkdir(exist_ok=True)
    real, synthetic = folder / "real.zst", folder / "synthetic.zst"
    if bench.dumps and not real.exists():
        dumps.write_frame(real, dumps.real_rows(bench.dumps), 2**31, 20)
    if not synthetic.exists():
        prose = "\n\n".join(each.text for each in bench.texts if each.language == "en")
        dumps.write_frame(synthetic, dumps.dump_rows(prose, 0), 2**31, 21)
    made = [Dump("real rows", dumps.repeated(real, 16, 20), real, 16)] if bench.dumps else []
    return [*made, Dump("synthetic rows", dumps.repeated(synthetic, 4, 31), synthetic, 4)]


def _ingest(bench: Bench, path: Path) -> dict:
    return bench.run(bench.fresh("ingested"), [str(path)], "ingest")["ingest"].asDict()


def _on_one_core(share: tuple[Bench, list[Dump]]) -> list[tuple[dict, float, int]]:
    """On Linux the JVM and its workers are held to one core too."""
    bench, made = share
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    bench.conf = {"spark.master": "local[1]"}
    _ingest(bench, made[0].peers)
    dumps.write_frame(warm := bench.work / "warm.zst", dumps.dump_rows("Warm up. " * 1_000, 0), 2**26, 21)
    _spark_reader(bench, warm)
    found = [(_ingest(bench, dump.ours), *timed(lambda dump=dump: _spark_reader(bench, dump.peers))) for dump in made]
    bench.spark.stop()
    return found


def _kept(rows: Iterator[DumpRow]) -> Iterator[Comment]:
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield from (each for each in CommentReader().filter_rows(batch) if isinstance(each, Comment))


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
    cleaned = (clean_row_text(DumpRow(body=row["body"])) for row in dumps.real_comments(folder))
    texts = [text for text in cleaned if len(text) >= dumps.LONG_CHARS]
    least = CommentReader().filters.min_language_probability
    detect(texts[0])
    (ours, quick), (theirs, whole) = timed(lambda: detect_quickly(texts, least)), timed(lambda: [*map(detect, texts)])
    labels = ([language if probability >= least else None for language, probability in each] for each in (quick, whole))
    same = sum(a == b for a, b in zip(*labels, strict=True))
    what = f"detect the language from passages ({same:,} of {len(texts):,} real comments the same)"
    return rates(what, "reading all of each", "texts", len(texts), ours, theirs)
