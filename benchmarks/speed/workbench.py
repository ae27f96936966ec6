"""`explore` and `crossval` with word features, each from start to exit, against a plain scikit-learn script."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.speed.bench import Bench, Row, timed
from dtgrams.corpus.synthetic.tutorial import write_corpus

RUNS = 3


def measure(bench: Bench) -> Iterator[Row]:
    write_corpus(bench.work / "tutorial")
    for corpus in bench.corpora or [bench.work / "tutorial/known"]:
        for command, options in (("explore", []), ("crossval", ["--methods=delta"])):
            calls = (
                ["-m", "dtgrams", command, corpus, *options, "--out", bench.work / command],
                [Path(__file__).with_name(f"plain_{command}.py"), corpus, bench.work / "plain"],
            )
            runs = [[timed(partial(_run, call))[0] for call in calls] for _ in range(RUNS)]
            ours, theirs = map(median, zip(*runs, strict=True))
            name = f"{command} {corpus.parent.name}/{corpus.name}"
            yield name, "a plain script", f"{ours:.1f} s", f"{theirs:.1f} s", f"{ours / theirs:.2f}× as long"


def _run(arguments: list) -> None:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
