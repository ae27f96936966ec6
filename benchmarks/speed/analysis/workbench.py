"""Time the commands `explore`, `crossval` and `attribute` within one language, against plain scikit-learn scripts.

Each side is a process of its own, timed from start to exit. The scripts are the files plain_COMMAND.py.
"""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.speed.bench import ROUNDS, Bench, Comparison, compare_times, run_python, timed
from dtgrams.corpus.synthetic.tutorial import write_corpus


def measure(bench: Bench) -> Iterator[Comparison]:
    write_corpus(bench.work / "tutorial")
    for corpus in bench.workbench_corpora or [bench.work / "tutorial/known"]:
        yield _compare_with_script(bench, corpus, "explore")
        yield _compare_with_script(bench, corpus, "crossval", "--methods=delta")
        yield _compare_with_script(bench, corpus, "crossval")
    if bench.c10:
        yield _compare_with_script(bench, bench.c10, "attribute")


def _compare_with_script(bench: Bench, corpus: Path, command: str, *options: str) -> Comparison:
    script = Path(__file__).with_name(f"plain_{command}.py")
    our_seconds = []
    their_seconds = []
    for _ in range(ROUNDS):
        our_seconds.append(_seconds_to_run("-m", "dtgrams", command, corpus, *options, "--out", bench.work / command))
        their_seconds.append(_seconds_to_run(script, corpus, bench.work / "plain"))
    what = " ".join([command, *options, f"{corpus.parent.name}/{corpus.name}"])
    return compare_times(what, "a plain script", median(our_seconds), median(their_seconds))


def _seconds_to_run(*python_arguments: object) -> float:
    seconds, _ = timed(lambda: run_python(*python_arguments))
    return seconds
