"""A run with nothing new, against starting Spark and reading one Delta table. Each is a process of its own."""

import subprocess
import sys
from collections.abc import Iterator

from benchmarks.speed.bench import Bench, Row, timed

_READ_ONE_TABLE = """
import sys
from dtgrams.cli.session import start_spark
from dtgrams.config import Spark
start_spark(Spark()).read.load(sys.argv[1], "delta").collect()
"""


def measure(bench: Bench) -> Iterator[Row]:
    name = bench.fresh("idle", bench.parsed_lake)
    bench.run(name, [bench.corpus], "report")
    lake = bench.work / name

    def python(*arguments: object) -> str:
        return subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True, text=True).stderr

    ours, said = timed(lambda: python("-m", "dtgrams", "run", bench.corpus, "--lake", lake, "--models", "compact"))
    assert said.count("nothing new") == 7
    theirs, _ = timed(lambda: python("-c", _READ_ONE_TABLE, lake / "sources"))
    yield (
        "a run with nothing new",
        "starting Spark and reading a table",
        f"{ours:.1f} s",
        f"{theirs:.1f} s",
        f"{ours / theirs:.2f}× as long",
    )
