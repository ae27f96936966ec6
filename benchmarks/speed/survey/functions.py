"""Time every Python function and estimator that needs no Spark.

Each call runs in a new process, so that it finds no cache filled. Importing the libraries is not counted.
"""

import os
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import dtgrams
from benchmarks.speed.bench import Bench, Comparison, run_in_new_process, timed
from benchmarks.speed.survey.floors import FLOORS
from benchmarks.speed.survey.inputs import Inputs, compare_sizes, write_inputs
from dtgrams.methods.background.reference import shipped_statistics

ENGLISH = "english.jsonl"
KNOWN = "known.jsonl"
UNKNOWN = "unknown.jsonl"


class Case(NamedTuple):
    """A call that is given the input's authors, and runs within its folder. `floor` runs on all English texts."""

    call: Callable[[tuple[str, ...]], object]
    floor: str = "count"


def _classify(classifier: Any, unknown: str = UNKNOWN, parse: bool = False) -> object:
    known_texts = dtgrams.read_corpus(KNOWN)
    unknown_texts = dtgrams.read_corpus(unknown)
    authors = [text.author for text in known_texts]
    if parse:
        known_texts = dtgrams.Parser().transform(known_texts)
        unknown_texts = dtgrams.Parser().transform(unknown_texts)
    return classifier.fit(known_texts, authors).predict(unknown_texts)


def _vectorise(vectorizer: Any) -> object:
    return vectorizer.fit_transform(dtgrams.read_corpus(ENGLISH))


def _parsed_problems() -> list[Any]:
    parser = dtgrams.Parser()
    problems = []
    for problem in dtgrams.read_problems("problems"):
        *known, unknown = parser.transform([*problem.known, problem.unknown])
        problems.append(dtgrams.Problem.of(problem.name, known, unknown))
    return problems


CASES = {
    "read_corpus": Case(lambda _: dtgrams.read_corpus(ENGLISH)),
    "read_table": Case(lambda _: dtgrams.read_table(ENGLISH)),
    "read_problems": Case(lambda _: dtgrams.read_problems("problems")),
    "read_reference": Case(lambda _: dtgrams.read_reference("reference.json")),
    "load_settings": Case(lambda _: dtgrams.load_settings()),
    "attribute": Case(lambda _: dtgrams.attribute(known=KNOWN, unknown=UNKNOWN)),
    "verify": Case(lambda _: dtgrams.verify(known="first_author.jsonl", unknown=UNKNOWN, background="others.jsonl")),
    "score": Case(lambda _: dtgrams.score("answers.txt", "problems/truth.txt")),
    "crossval": Case(lambda _: dtgrams.crossval(ENGLISH)),
    "explore": Case(lambda _: dtgrams.explore(ENGLISH)),
    "frequencies": Case(lambda _: dtgrams.frequencies(ENGLISH)),
    "distances": Case(lambda _: dtgrams.distances(dtgrams.frequencies(ENGLISH))),
    "zeta": Case(lambda authors: dtgrams.zeta(ENGLISH, *authors[:2])),
    "rolling": Case(lambda _: dtgrams.rolling("others.jsonl", "text.txt")),
    "BlendClassifier": Case(lambda _: _classify(dtgrams.BlendClassifier())),
    "DeltaClassifier": Case(lambda _: _classify(dtgrams.DeltaClassifier())),
    "Calibrated": Case(lambda _: _classify(dtgrams.Calibrated(dtgrams.DeltaClassifier()))),
    "CnnClassifier": Case(lambda _: _classify(dtgrams.CnnClassifier("char-2", epochs=1))),
    "GramVectorizer": Case(lambda _: _vectorise(dtgrams.GramVectorizer("char-3"))),
    "LifeVectorizer": Case(lambda _: _vectorise(dtgrams.LifeVectorizer())),
    "Doc2VecVectorizer": Case(lambda _: _vectorise(dtgrams.Doc2VecVectorizer("words"))),
    "Parser": Case(lambda _: _vectorise(dtgrams.Parser()), "parse"),
    "Encoder": Case(lambda _: dtgrams.Encoder().transform(_vectorise(dtgrams.Parser())), "parse"),
    "AdaptedClassifier": Case(lambda _: _classify(dtgrams.AdaptedClassifier(), "german.jsonl", parse=True), "parse"),
    "GraphClassifier": Case(lambda _: _classify(dtgrams.GraphClassifier(), parse=True), "parse"),
    "GraphVerifier": Case(
        lambda _: dtgrams.GraphVerifier(rule="extrinsic").fit([]).predict(_parsed_problems()), "parse"
    ),
    "Verifier": Case(
        lambda _: (
            dtgrams.Verifier(background=dtgrams.read_corpus(KNOWN))
            .fit([], [])
            .predict(dtgrams.read_problems("problems"))
        )
    ),
}


def measure(bench: Bench) -> Iterator[Comparison]:
    sizes = write_inputs(bench)
    for inputs in sizes:
        (inputs.folder / "reference.json").write_bytes(shipped_statistics().to_json())
        truth = Path(inputs.path("problems/truth.txt")).read_text()
        (inputs.folder / "answers.txt").write_text(truth.replace(" Y", " 0.9").replace(" N", " 0.4"))
    for name, case in CASES.items():
        ours = [run_in_new_process(_time_case, inputs, name) for inputs in sizes]
        theirs = [_floor_seconds(inputs, case.floor) for inputs in sizes]
        yield compare_sizes(f"`{name}`", FLOORS[case.floor][1], ours, theirs)


@cache
def _floor_seconds(inputs: Inputs, floor: str) -> float:
    return run_in_new_process(_time_floor, inputs, floor)


def _time_case(inputs: Inputs, name: str) -> float:
    os.chdir(inputs.folder)
    getattr(dtgrams, name)
    _import_libraries(CASES[name].floor)
    seconds, _ = timed(lambda: CASES[name].call(inputs.authors))
    return seconds


def _time_floor(inputs: Inputs, floor: str) -> float:
    _import_libraries(floor)
    seconds, _ = timed(lambda: FLOORS[floor][0](inputs.path(ENGLISH)))
    return seconds


def _import_libraries(floor: str) -> None:
    import_module("sklearn.feature_extraction.text")
    if floor == "parse":
        import_module("stanza")
