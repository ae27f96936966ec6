"""Time the pipeline where it has little to do, against starting Spark and reading one Delta table.

The runs are the one of `make demo`, a night that adds one comment to its lake, and a run with nothing new. Each side is
a process of its own, timed from start to exit.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.speed.bench import ROOT, ROUNDS, Bench, Comparison, compare_times, run_python, timed
from dtgrams.corpus.synthetic.dump import json_lines, synthetic_comment, write_dump

READ_ONE_TABLE = Path(__file__).with_name("read_one_table.py")
_FLOOR = "starting Spark and reading a table"
_IDLE = "a run with nothing new"
# Ingest, select, parse, count, weight, evaluate and report.
_STAGE_COUNT = 7


def measure(bench: Bench) -> Iterator[Comparison]:
    dumps = bench.work / "demo-dumps"
    write_dump(dumps)
    # The comment is by one of the bilingual authors, so every stage has work.
    night = bench.work / "one-comment.jsonl"
    night.write_bytes(json_lines([synthetic_comment("writer_00", "en", 99)]))
    inputs_by_run = {"the demo's run": [dumps], "a night of one comment": [dumps, night], _IDLE: [dumps, night]}

    # This round is not timed, since it writes Spark's event log and may have to download the jars.
    lake = bench.work / bench.reset_folder("demo")
    jobs = {name: _count_jobs(bench, lake, inputs) for name, inputs in inputs_by_run.items()}

    seconds = defaultdict(list)
    for _ in range(ROUNDS):
        bench.reset_folder("demo")
        for name, inputs in inputs_by_run.items():
            run_seconds, log = timed(lambda inputs=inputs: _run(lake, inputs))
            assert log.count("nothing new") == (_STAGE_COUNT if name == _IDLE else 0), log
            seconds[name].append(run_seconds)
        seconds[_FLOOR].append(timed(lambda: run_python(READ_ONE_TABLE, lake / "sources"))[0])
    for name in inputs_by_run:
        yield compare_times(
            f"{name}, in {jobs[name]} Spark jobs", _FLOOR, median(seconds[name]), median(seconds[_FLOOR])
        )


def _run(lake: Path, inputs: list[Path], *options: str) -> str:
    return run_python("-m", "dtgrams", "run", *inputs, "--lake", lake, "--config", ROOT / "conf/demo.toml", *options)


def _count_jobs(bench: Bench, lake: Path, inputs: list[Path]) -> int:
    """Run the pipeline, and return the number of jobs in Spark's event log. Delta's own jobs are among them."""
    events = bench.work / bench.reset_folder("events")
    events.mkdir()
    conf = {"enabled": "true", "dir": events, "compress": "false", "rolling.enabled": "false"}
    _run(lake, inputs, *(f"--set=spark.conf.spark.eventLog.{key}={value}" for key, value in conf.items()))
    return sum(file.read_bytes().count(b'{"Event":"SparkListenerJobStart"') for file in events.glob("local-*"))
