import argparse
import os
import platform
import tempfile
from importlib import import_module
from pathlib import Path

PARTS = ("ingest", "parse", "count", "store", "spark_ml", "evaluate", "graphs", "workbench", "idle", "nights", "growth")
# Run only when they are named.
EXTRAS = ("official", "precision", "gpu")


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Each stage beside its peer. Run it on a machine that is otherwise idle."
    )
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"among {', '.join(PARTS)}, by default all; or {', '.join(EXTRAS)}"
    )
    parser.add_argument("--texts", help="a JSONL corpus of authors in English and German; by default synthetic text")
    parser.add_argument("--c10", type=Path, help="the C10 folder, for `graphs`; by default the English side of --texts")
    parser.add_argument("--corpus", type=Path, action="append", default=[], help="a folder of texts, for `workbench`")
    parser.add_argument("--dumps", type=Path, help="a folder of real Reddit dumps, for `ingest`")
    parser.add_argument("--work", type=Path, help="keep inputs and lakes here between runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*PARTS, *EXTRAS}:
        parser.error(f"unknown part {unknown.pop()}")
    # Every process, ours and the peers', gets one core's worth of threads. Set before NumPy is imported.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}\n")
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        inputs = (arguments.texts, arguments.c10, arguments.corpus, arguments.dumps)
        bench = import_module("benchmarks.speed.bench").Bench(work, *inputs)
        rows = (
            row for part in arguments.parts or PARTS for row in import_module(f"benchmarks.speed.{part}").measure(bench)
        )
        import_module("benchmarks.common").print_table(["what", "against", "ours", "theirs", "ratio"], rows)


if __name__ == "__main__":
    main()
