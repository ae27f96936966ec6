"""Ingest against decompression alone, datatrove and Spark's JSON reader. The last two get our own filters."""

import json
import random
import shutil
import string
import subprocess
import time
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from benchmarks.speed.bench import CORES, Bench, Row, on_cores, rates, timed
from dtgrams.corpus.comments import Comment, CommentReader
from dtgrams.corpus.files import zstd
from dtgrams.corpus.rows import Row as DumpRow

# Writing rows is slow, so each file repeats its archive: 8 GiB in all. Real files are far larger still.
DISTINCT_BYTES, REPEATS = 2 * 2**30, 4
LONG_SHARE = 0.015
_FLAGS = (
    "approved_at_utc approved_by archived associated_award author_flair_background_color author_flair_css_class "
    "author_flair_template_id author_flair_text author_flair_text_color author_is_blocked author_patreon_flair "
    "author_premium banned_at_utc banned_by can_gild can_mod_post collapsed collapsed_because_crowd_control "
    "collapsed_reason collapsed_reason_code comment_type distinguished edited is_submitter likes locked mod_note "
    "mod_reason_by mod_reason_title no_follow num_reports removal_reason report_reasons saved score_hidden "
    "send_replies stickied top_awarded_type unrepliable_reason"
)
_LISTS = "all_awardings author_flair_richtext awarders mod_reports treatment_tags user_reports"
_NUMBERS = "controversiality downs gilded score total_awards_received ups retrieved_on updated_on created created_utc"


def dump_rows(prose: str, seed: int) -> Iterator[dict]:
    """Rows with the fields of 2023, about 1.8 kB each, of which 1.5% have 1,000 characters."""
    chance = random.Random(seed)
    fixed = {name: (None, False)[len(name) % 3 == 0] for name in _FLAGS.split()} | {name: [] for name in _LISTS.split()}
    while True:
        names = ["".join(chance.choices(string.ascii_lowercase + string.digits, k=7)) for _ in range(4)]
        length = (
            1_000 + chance.expovariate(1 / 700)
            if chance.random() < LONG_SHARE
            else min(990, chance.expovariate(1 / 160))
        )
        start, subreddit = chance.randrange(len(prose)), f"sub{int(chance.paretovariate(0.4))}"
        yield (
            {"_meta": {"retrieved_2nd_on": 1_700_000_000 + start}, "gildings": {}, "subreddit_type": "public"}
            | fixed
            | {
                name: 1_700_000_000 + start if "_on" in name or "created" in name else start % 7
                for name in _NUMBERS.split()
            }
            | {"id": names[0], "name": f"t1_{names[0]}", "link_id": f"t3_{names[1]}", "parent_id": f"t1_{names[2]}"}
            | {"author": f"user_{names[3]}", "author_fullname": f"t2_{names[3]}", "author_flair_type": "text"}
            | {"subreddit": subreddit, "subreddit_id": f"t5_{subreddit}", "subreddit_name_prefixed": f"r/{subreddit}"}
            | {"permalink": f"/r/{subreddit}/comments/{names[1]}/{prose[start : start + 45]}/{names[0]}/"}
            | {"body": prose[start : start + int(length)]}
        )


def write_dumps(folder: Path, prose: str, size: int, seed: int) -> None:
    """One file twice: with the 2 GiB window of real dumps, and with a small one that the peers can open."""
    rows, files = dump_rows(prose, seed), []
    for kind, window in (("large", 31), ("small", 21)):
        (folder / kind).mkdir(parents=True, exist_ok=True)
        files.append(
            zstd.open(folder / kind / f"RC_{seed}.zst", "wb", options={zstd.CompressionParameter.window_log: window})
        )
    while size > 0:
        chunk = "".join(json.dumps(next(rows), separators=(",", ":")) + "\n" for _ in range(500)).encode()
        size -= len(chunk)
        for file in files:
            file.write(chunk)
    for file in files:
        file.close()


def measure(bench: Bench) -> Iterator[Row]:
    folder = bench.work / "dumps"
    if not folder.exists():
        prose = "\n\n".join(each.text for each in bench.texts if each.language == "en")
        on_cores(partial(write_dumps, folder, prose, DISTINCT_BYTES // CORES), range(CORES))
        for path in folder.glob("*/*.zst"):
            path.write_bytes(path.read_bytes() * REPEATS)
        write_dumps(folder / "warm", prose, 2**24, 0)
    large, small = (sorted((folder / kind).iterdir()) for kind in ("large", "small"))
    # Each side first starts its workers and loads its language model.
    for path in range(CORES):
        shutil.copy(folder / "warm/large/RC_0.zst", folder / f"warm/large/RC_copy{path}.zst")
    bench.run(bench.fresh("ingested"), [str(folder / "warm/large")], "ingest")
    _spark_reader(bench, [folder / "warm/small/RC_0.zst"] * CORES)

    ours = bench.run(bench.fresh("ingested"), [str(folder / "large")], "ingest")["ingest"]
    row = partial(rates, "ingest", unit="rows", amount=ours.read, ours=ours.seconds)
    if shutil.which("zstd"):
        yield row("`zstd -dc` alone", theirs=max(on_cores(_decompress, large)))
    seconds, kept = zip(*on_cores(_datatrove, small), strict=True)
    assert sum(kept) == ours.written
    yield row("datatrove", theirs=max(seconds))
    seconds, kept = timed(lambda: _spark_reader(bench, small))
    assert kept == ours.written
    yield row("Spark's JSON reader", theirs=seconds)


def _decompress(path: Path) -> float:
    return timed(lambda: subprocess.run(["zstd", "-dc", "--long=31", path], stdout=subprocess.DEVNULL, check=True))[0]


def _datatrove(path: Path) -> tuple[float, int]:
    """It only counts what it keeps, and writes nothing."""
    from datatrove.pipeline.readers import JsonlReader
    from loguru import logger

    logger.remove()
    reader = CommentReader()
    reader.judge(DumpRow(body=" ".join(map(str, range(500))), author="a"))
    began = time.perf_counter()
    documents = JsonlReader(str(path.parent), glob_pattern=path.name, text_key="body", compression="zstd").run()
    rows = (DumpRow(body=each.text, author=each.metadata["author"]) for each in documents if len(each.text) >= 1_000)
    kept = sum(isinstance(reader.judge(row), Comment) for row in rows)
    return time.perf_counter() - began, kept


def _spark_reader(bench: Bench, paths: list[Path]) -> int:
    """With a declared schema, and the length filter in the JVM."""

    def sift(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        reader = CommentReader()
        for batch in batches:
            judged = (reader.judge(DumpRow(**row)) for row in batch.to_pylist())
            yield pa.record_batch(
                {"text": pa.array([each.text for each in judged if isinstance(each, Comment)], pa.string())}
            )

    rows = bench.spark.read.schema("id string, author string, subreddit string, created_utc string, body string")
    table = str(bench.work / bench.fresh("spark-reader"))
    rows.json(list(map(str, paths))).where("length(body) >= 1000").mapInArrow(sift, "text string").write.save(
        table, "delta"
    )
    return bench.spark.read.load(table, "delta").count()
