"""Time parts of dtgrams beside their peers, and print one table. Run it on a machine that is otherwise idle."""

import argparse
import os
import platform
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

# Each part's module within this package. A module is imported only if its part runs, since peers are optional packages.
DEFAULT_PARTS = {
    "ingest": "stages.ingest",
    "one_dump": "stages.ingest_one_dump",
    "parse": "stages.parse",
    "encode": "stages.encode",
    "count": "stages.count",
    "store": "stages.store",
    "spark_ml": "analysis.spark_ml",
    "evaluate": "stages.evaluate",
    "graphs": "analysis.graphs",
    "workbench": "analysis.workbench",
    "fixed_costs": "runs.fixed_costs",
    "nights": "runs.nights",
    "growth": "runs.growth",
    "official": "stages.official",
    "commands": "survey.commands",
    "functions": "survey.functions",
    "spark_functions": "survey.spark_functions",
    "jobs": "survey.jobs",
}
# These run only when they are named.
EXTRA_PARTS = {"gpu": "stages.gpu"}
ALL_PARTS = DEFAULT_PARTS | EXTRA_PARTS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parts_help = f"any of {', '.join(ALL_PARTS)}; by default all but {' and '.join(EXTRA_PARTS)}"
    parser.add_argument("parts", nargs="*", metavar="PART", help=parts_help)
    parser.add_argument("--texts", help="a JSONL corpus of authors in English and German; by default synthetic text")
    parser.add_argument("--c10", type=Path, help="the C10 folder, for `workbench` and `graphs`")
    parser.add_argument("--corpus", type=Path, action="append", default=[], help="a folder of texts, for `workbench`")
    parser.add_argument("--dumps", type=Path, help="a folder of real Reddit dumps, for `ingest`")
    parser.add_argument("--work", type=Path, help="keep inputs and lakes here between runs")
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part not in ALL_PARTS:
            parser.error(f"unknown part {part}; choose among {', '.join(ALL_PARTS)}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    # Every process, ours and the peers', gets one thread. NumPy reads this when it is imported, so the imports follow.
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from benchmarks.common import print_table
    from benchmarks.speed.bench import Bench, Comparison

    def rows(bench: Bench) -> Iterator[Comparison]:
        for part in arguments.parts or DEFAULT_PARTS:
            yield from import_module(f"benchmarks.speed.{ALL_PARTS[part]}").measure(bench)

    print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}\n")
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).absolute()
        work.mkdir(parents=True, exist_ok=True)
        print_table(
            Comparison._fields, rows(Bench(work, arguments.texts, arguments.c10, arguments.corpus, arguments.dumps))
        )


if __name__ == "__main__":
    main()
