"""Time the ingest stage on one dump, which is a zstd-compressed file of Reddit comments.

On one core it is compared with decompression alone, with datatrove and with Spark's JSON reader. Then all cores are
compared with one. The two readers cannot open a file with a real dump's large zstd window, so they get a part of the
rows with a small window, and their times are scaled up. Each side first starts its workers and loads its
language model.
"""

import os
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import orjson

from benchmarks.speed import dumps
from benchmarks.speed.bench import CORES, GIB, MIB, ROUNDS, Bench, Comparison, compare_rates, run_in_new_process, timed
from benchmarks.speed.stages.ingest_peers import BATCH_ROWS, read_with_datatrove, read_with_spark
from dtgrams.corpus.files.opening import open_bytes
from dtgrams.corpus.reddit.comments import CommentReader
from dtgrams.corpus.tables.row_type import Row, clean_row_text
from dtgrams.corpus.tables.short_comments import drop_short_comments
from dtgrams.corpus.text.cleaning import clean_comment
from dtgrams.corpus.text.language import detect, detect_quickly


class Dump(NamedTuple):
    """One kind of input. dtgrams reads `full_file`, which has the rows of the peers' `small_file` `repeats` times."""

    name: str
    full_file: Path
    small_file: Path
    repeats: int


class IngestRun(NamedTuple):
    """The time of one run of the ingest stage, and its numbers of rows."""

    seconds: float
    read: int
    written: int


class OneCoreRuns(NamedTuple):
    """What dtgrams and Spark's JSON reader did with one dump, in the same one-core session."""

    ours: IngestRun
    spark_seconds: float
    spark_kept: int


class Round(NamedTuple):
    """One run of every side on one dump. The peers' seconds are for as many rows as dtgrams read."""

    one_core: IngestRun
    all_cores: IngestRun
    peer_seconds: dict[str, float]


def measure(bench: Bench) -> Iterator[Comparison]:
    inputs = _write_dumps(bench)
    # The first run only warms the session up.
    ingest(bench, inputs[0].small_file)
    rounds_by_dump = defaultdict(list)
    for _ in range(ROUNDS):
        one_core_runs = run_in_new_process(_run_on_one_core, bench.for_another_process(), inputs)
        for dump, runs in zip(inputs, one_core_runs, strict=True):
            rounds_by_dump[dump].append(_finish_round(bench, dump, runs))
    for dump, rounds in rounds_by_dump.items():
        yield from _compare_rounds(dump, rounds)
        yield _measure_steps(dump, rounds[0].one_core.read)
    if bench.real_dumps:
        yield _measure_language_detection(bench.real_dumps)


def write_small_dump(bench: Bench, name: str) -> Path:
    """Write 2 GiB of `real` or `synthetic` rows unless the file exists, and return its path."""
    path = bench.work / f"dumps/{name}.zst"
    if path.exists():
        return path
    path.parent.mkdir(exist_ok=True)
    if name == "synthetic":
        dumps.write_dump(path, dumps.synthetic_rows("\n\n".join(bench.texts_in("en")), seed=0), 2 * GIB, window_log=21)
    else:
        # The real rows are few and are repeated. A window too short to see the repeats makes them compress as a real
        # dump does.
        assert bench.real_dumps
        dumps.write_dump(path, dumps.real_rows(bench.real_dumps), 2 * GIB, window_log=20)
    return path


def _write_dumps(bench: Bench) -> list[Dump]:
    """Write the inputs unless they exist: synthetic rows, and real ones if the user gave some."""
    inputs = []
    if bench.real_dumps:
        real = write_small_dump(bench, "real")
        inputs.append(Dump("real rows", dumps.write_repeated(real, 16, window_log=20), real, 16))
    synthetic = write_small_dump(bench, "synthetic")
    inputs.append(Dump("synthetic rows", dumps.write_repeated(synthetic, 4, window_log=31), synthetic, 4))
    return inputs


def ingest(bench: Bench, path: Path) -> IngestRun:
    run = bench.run_pipeline(bench.reset_folder("ingested"), [str(path)], "ingest")["ingest"]
    return IngestRun(run.seconds, run.read, run.written)


def _run_on_one_core(bench: Bench, inputs: list[Dump]) -> list[OneCoreRuns]:
    """Run dtgrams and Spark's reader on each dump. On Linux the JVM and its workers are held to one core too."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    bench.spark_conf = {"spark.master": "local[1]"}
    ingest(bench, inputs[0].small_file)
    warm_up_file = bench.work / "warm.zst"
    dumps.write_dump(warm_up_file, dumps.synthetic_rows("Warm up. " * 1_000, seed=0), 64 * MIB, window_log=21)
    read_with_spark(bench, warm_up_file)

    runs = []
    for dump in inputs:
        ours = ingest(bench, dump.full_file)
        spark_seconds, spark_kept = timed(partial(read_with_spark, bench, dump.small_file))
        runs.append(OneCoreRuns(ours, spark_seconds, spark_kept))
    bench.spark.stop()
    return runs


def _finish_round(bench: Bench, dump: Dump, one_core: OneCoreRuns) -> Round:
    """Run the remaining sides on a dump, and check that all of them keep the same number of comments."""
    datatrove_seconds, datatrove_kept = run_in_new_process(read_with_datatrove, dump.small_file)
    all_cores = ingest(bench, dump.full_file)
    kept = one_core.ours.written
    assert kept == all_cores.written == datatrove_kept * dump.repeats == one_core.spark_kept * dump.repeats
    peer_seconds = {}
    if shutil.which("zstd"):
        peer_seconds["`zstd -t`"], _ = timed(
            lambda: subprocess.check_call(["zstd", "-tq", "--long=31", dump.full_file])
        )
    peer_seconds["datatrove"] = datatrove_seconds * dump.repeats
    peer_seconds["Spark's JSON reader"] = one_core.spark_seconds * dump.repeats
    return Round(one_core.ours, all_cores, peer_seconds)


def _compare_rounds(dump: Dump, rounds: list[Round]) -> Iterator[Comparison]:
    """Yield a row for each peer and one for all cores, from the median times."""
    _, read, written = rounds[0].one_core
    one_core = median(result.one_core.seconds for result in rounds)
    all_cores = median(result.all_cores.seconds for result in rounds)
    what = f"ingest, one core, {dump.name} ({written / read:.1%} kept)"
    for peer in rounds[0].peer_seconds:
        theirs = median(result.peer_seconds[peer] for result in rounds)
        yield compare_rates(what, peer, "rows", read, one_core, theirs)
    yield compare_rates(f"one dump of {dump.name}, {CORES} cores", "one core", "rows", read, all_cores, one_core)


def _measure_steps(dump: Dump, full_file_rows: int) -> Comparison:
    """Return a row with the microseconds that each step of reading takes for one comment."""
    seconds_by_step = run_in_new_process(_time_steps, dump.small_file)
    figures = [
        f"{step} {1e6 * seconds * dump.repeats / full_file_rows:.2f}" for step, seconds in seconds_by_step.items()
    ]
    return Comparison(f"µs for each of the {dump.name}, outside Spark", "", ", ".join(figures))


def _time_steps(path: Path) -> dict[str, float]:
    """Read a dump as the ingest stage does but without Spark, and return the seconds of each step."""
    seconds_by_step: dict[str, float] = defaultdict(float)

    def run_step(name: str, work: Callable[..., Any], *arguments: object) -> Any:
        seconds, result = timed(partial(work, *arguments))
        seconds_by_step[name] += seconds
        return result

    def clean_all(bodies: list[str]) -> list[str]:
        return [clean_comment(body) for body in bodies]

    detect("Warm up.")
    # The real reader also frees one large buffer first. After that, glibc keeps the memory of each block for the next.
    bytes(16 * MIB)
    filters = CommentReader().filters
    long_bodies = []
    with open_bytes(str(path)) as file:
        while block := run_step("unpacking", lambda: file.read(MIB) + file.readline()):
            lines, _ = run_step("sifting", drop_short_comments, block, filters.min_chars)
            for line in lines:
                body = orjson.loads(line)["body"]
                if len(body) >= filters.min_chars:
                    long_bodies.append(body)
    for start in range(0, len(long_bodies), BATCH_ROWS):
        texts = run_step("cleaning", clean_all, long_bodies[start : start + BATCH_ROWS])
        run_step("language", detect_quickly, texts, filters.min_language_probability)
    return seconds_by_step


def _measure_language_detection(folder: Path) -> Comparison:
    """Compare detecting a language from passages with reading the whole comment.

    The two agree on a comment if both keep it with the same language, or both drop it.
    """
    cleaned = [clean_row_text(Row(body=row["body"])) for row in dumps.real_comments(folder)]
    texts = [text for text in cleaned if len(text) >= dumps.LONG_CHARS]
    min_probability = CommentReader().filters.min_language_probability

    def kept_language(language: str, probability: float) -> str | None:
        return language if probability >= min_probability else None

    # This loads the language model before the clock starts.
    detect(texts[0])
    ours, from_passages = timed(lambda: detect_quickly(texts, min_probability))
    theirs, from_whole_texts = timed(lambda: [detect(text) for text in texts])
    agreeing = sum(
        kept_language(*quick) == kept_language(*whole)
        for quick, whole in zip(from_passages, from_whole_texts, strict=True)
    )
    what = f"detect the language from passages ({agreeing:,} of {len(texts):,} real comments the same)"
    return compare_rates(what, "reading all of each", "texts", len(texts), ours, theirs)
