"""The peers of the ingest stage: datatrove's reader and Spark's JSON reader, each followed by dtgrams' own filters."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa

from benchmarks.speed.bench import Bench
from benchmarks.speed.dumps import LONG_CHARS
from dtgrams.corpus.reddit.comments import Comment, CommentReader
from dtgrams.corpus.tables.row_type import Row
from dtgrams.corpus.text.language import detect

# Comments are cleaned and given their languages this many at a time.
BATCH_ROWS = 250


def read_with_datatrove(path: Path) -> tuple[float, int]:
    """Return the seconds that datatrove takes for a dump, and the number of comments kept. Nothing is written."""
    from datatrove.pipeline.readers import JsonlReader
    from loguru import logger

    logger.remove()
    # This loads the language model before the clock starts.
    detect("Warm up.")
    start = time.perf_counter()
    documents = JsonlReader(str(path.parent), glob_pattern=path.name, text_key="body", compression="zstd").run()
    long_rows = (
        Row(body=document.text, author=document.metadata["author"])
        for document in documents
        if len(document.text) >= LONG_CHARS
    )
    kept = sum(1 for _ in _kept_comments(long_rows))
    return time.perf_counter() - start, kept


def read_with_spark(bench: Bench, path: Path) -> int:
    """Read a dump into a Delta table with Spark's JSON reader, and return the number of comments kept.

    The reader is given its best chance: the schema is declared, and short comments are dropped in the JVM.
    """

    def filter_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            texts = [comment.text for comment in _kept_comments(Row(**row) for row in batch.to_pylist())]
            yield pa.record_batch({"text": pa.array(texts, pa.string())})

    reader = bench.spark.read.schema("id string, author string, subreddit string, created_utc string, body string")
    table = str(bench.work / bench.reset_folder("spark-reader"))
    long_rows = reader.json(str(path)).where(f"length(body) >= {LONG_CHARS}")
    long_rows.mapInArrow(filter_batches, "text string").write.save(table, "delta")
    return bench.spark.read.load(table, "delta").count()


def _kept_comments(rows: Iterator[Row]) -> Iterator[Comment]:
    """Yield the comments that pass the ingest stage's cleaning and filters."""
    while batch := list(islice(rows, BATCH_ROWS)):
        for outcome in CommentReader().filter_rows(batch):
            if isinstance(outcome, Comment):
                yield outcome
