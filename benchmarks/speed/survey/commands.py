"""Time every command that needs no Spark, from start to exit."""

import shlex
from collections.abc import Iterator
from functools import cache

from benchmarks.speed.bench import Bench, Comparison, run_python, timed
from benchmarks.speed.survey import floors
from benchmarks.speed.survey.inputs import Inputs, compare_sizes, write_inputs
from dtgrams.corpus.files.conllu import write_conllu
from dtgrams.corpus.reader import read_corpus
from dtgrams.syntax.parsing import parse_documents

_ATTRIBUTE = "attribute --known known.jsonl --unknown unknown.jsonl --out answers.csv"
_COUNT_ALL = ("count", "english.jsonl")
_PARSE_ALL = ("parse", "english.jsonl")
# Each command, with its floor and the floor's file. The commands run in this order, within the input's folder.
COMMANDS = {
    _ATTRIBUTE: _COUNT_ALL,
    f"{_ATTRIBUTE} --explain why.html": _COUNT_ALL,
    f"{_ATTRIBUTE} --mask-content": _PARSE_ALL,
    f"{_ATTRIBUTE} --method isg": _PARSE_ALL,
    "attribute --known known.jsonl --unknown german.jsonl --out answers.csv": _PARSE_ALL,
    "attribute --known known.jsonl --unknown german.jsonl --out answers.csv --encoder": _PARSE_ALL,
    "attribute --known known.jsonl --save writers.model": ("count", "known.jsonl"),
    "attribute --model writers.model --unknown unknown.jsonl --out answers.csv": ("count", "unknown.jsonl"),
    "verify --known first_author.jsonl --unknown unknown.jsonl --background others.jsonl --out one.txt": _COUNT_ALL,
    "verify problems --out answers.txt": _COUNT_ALL,
    "score answers.txt --truth problems/truth.txt": _COUNT_ALL,
    "crossval english.jsonl --out accuracy": _COUNT_ALL,
    "crossval english.jsonl --open --out accuracy": _COUNT_ALL,
    "crossval english.jsonl --methods delta --vocabulary-sizes 100:1000:100 --out accuracy": _COUNT_ALL,
    "crossval bilingual.jsonl --out accuracy": ("parse", "bilingual.jsonl"),
    "explore english.jsonl --out pictures": _COUNT_ALL,
    "explore others.jsonl --rolling text.txt --out pictures": _COUNT_ALL,
    "grams text.txt --feature anc-2-upos char-3": ("parse", "text.txt"),
    "graph text.txt --out graph.svg": ("parse", "text.txt"),
    "models check en --sample text.txt": ("parse", "text.txt"),
    "models fetch en --models compact --to fetched": ("count", "text.txt"),
    "models train en --train text.conllu --dev text.conllu --effort 0.001 --to trained": ("parse", "text.txt"),
    "generate dumps": _COUNT_ALL,
}


def measure(bench: Bench) -> Iterator[Comparison]:
    sizes = write_inputs(bench)
    for inputs in sizes:
        [document] = parse_documents(read_corpus(inputs.path("text.txt")), "compact")
        (inputs.folder / "text.conllu").write_text("".join(write_conllu(document.trees, "text")), encoding="utf-8")
    for command, (floor, file) in COMMANDS.items():
        ours = [_seconds_to_run(inputs, "-m", "dtgrams", *shlex.split(command)) for inputs in sizes]
        theirs = [_floor_seconds(inputs, floor, file) for inputs in sizes]
        yield compare_sizes(f"`{command}`", floors.FLOORS[floor][1], ours, theirs)


@cache
def _floor_seconds(inputs: Inputs, floor: str, file: str) -> float:
    return _seconds_to_run(inputs, floors.__file__, floor, file)


def _seconds_to_run(inputs: Inputs, *python_arguments: str) -> float:
    seconds, _ = timed(lambda: run_python(*python_arguments, folder=inputs.folder))
    return seconds
