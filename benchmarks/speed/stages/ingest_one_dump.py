"""Time the ingest stage on one dump of 2 GiB: with all cores against one, and as Parquet against JSON lines.

The times are those of the stage alone, in a session that has already ingested the same file once.
"""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.speed.bench import CORES, ROUNDS, Bench, Comparison, compare_rates, run_in_new_process
from benchmarks.speed.stages.ingest import IngestRun, ingest, write_small_dump
from dtgrams.corpus.files.opening import open_bytes

_ROWS_PER_GROUP = 100_000
_COLUMNS = ("id", "author", "subreddit", "body", "created_utc", "score", "link_id", "parent_id", "permalink", "_meta")


def measure(bench: Bench) -> Iterator[Comparison]:
    name = "real" if bench.real_dumps else "synthetic"
    dump = write_small_dump(bench, name)
    parquet = dump.with_suffix(".parquet")
    if not parquet.exists():
        _convert_to_parquet(dump, parquet)

    from_json, from_parquet = run_in_new_process(_median_runs, bench.for_another_process(), [dump, parquet], True)
    [all_cores] = run_in_new_process(_median_runs, bench.for_another_process(), [dump], False)
    assert from_json[1:] == from_parquet[1:] == all_cores[1:]
    rows = from_json.read
    yield compare_rates(
        f"2 GiB of {name} rows, {CORES} cores", "one core", "rows", rows, all_cores.seconds, from_json.seconds
    )
    yield compare_rates(
        "the same as Parquet, one core", "JSON lines", "rows", rows, from_parquet.seconds, from_json.seconds
    )


def _median_runs(bench: Bench, files: list[Path], on_one_core: bool) -> list[IngestRun]:
    """Ingest the files in turn, and return a run with the median time for each."""
    if on_one_core:
        bench.spark_conf = {"spark.master": "local[1]"}
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    _, *rounds = [[ingest(bench, file) for file in files] for _ in range(1 + ROUNDS)]
    bench.spark.stop()
    return [runs[0]._replace(seconds=median(run.seconds for run in runs)) for runs in zip(*rounds, strict=True)]


def _convert_to_parquet(dump: Path, parquet: Path) -> None:
    """Write the dump's main columns as strings. Ingest would not read any others."""
    schema = pa.schema(dict.fromkeys(_COLUMNS, pa.string()))
    # These rows repeat, so dictionaries would make the file far smaller than a real one.
    with open_bytes(str(dump)) as lines, pq.ParquetWriter(parquet, schema, use_dictionary=False) as writer:
        while rows := [orjson.loads(line) for line in islice(lines, _ROWS_PER_GROUP)]:
            columns = {name: [str(row[name]) if name in row else None for row in rows] for name in _COLUMNS}
            writer.write_table(pa.table(columns, schema))
