"""Time a `dtgrams run` that has nothing new to do, against starting Spark and reading one Delta table.

Each side is a process of its own, timed from start to exit.
"""

from collections.abc import Iterator

from benchmarks.speed.bench import Bench, Comparison, compare_times, run_python, timed

# Ingest, select, parse, count, weight, evaluate and report.
_STAGE_COUNT = 7
_READ_ONE_TABLE = """
import sys
from dtgrams.cli.session import start_spark
from dtgrams.config import SparkSettings
start_spark(SparkSettings()).read.load(sys.argv[1], "delta").collect()
"""


def measure(bench: Bench) -> Iterator[Comparison]:
    lake_name = bench.reset_folder("idle", copy_of=bench.parsed_lake)
    bench.run_pipeline(lake_name, [bench.corpus], "report")
    lake = bench.work / lake_name

    ours, log = timed(lambda: run_python("-m", "dtgrams", "run", bench.corpus, "--lake", lake, "--models", "compact"))
    assert log.count("nothing new") == _STAGE_COUNT, log
    theirs, _ = timed(lambda: run_python("-c", _READ_ONE_TABLE, lake / "sources"))
    yield compare_times("a run with nothing new", "starting Spark and reading a table", ours, theirs)
