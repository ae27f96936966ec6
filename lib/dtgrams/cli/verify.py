"""`dtgrams verify` and `dtgrams score`."""

import json
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from dtgrams.cli.texts import Parsing, log
from dtgrams.corpus.problems import Problem, find_truth, read_answers, read_problems
from dtgrams.corpus.texts import read_corpus
from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation.pan import pan_measures, randomization_test
from dtgrams.methods.verification.calibrated import Verifier, answer_scores
from dtgrams.methods.verification.graphs import GraphVerifier
from dtgrams.output import text_output
from dtgrams.syntax.parsing import with_languages


def verify(arguments: Namespace) -> None:
    problems = _problems(arguments)
    truth_file = arguments.truth or (find_truth(arguments.problems) if arguments.problems else None)
    truth = _truth(truth_file, [problem.name for problem in problems]) if truth_file else {}
    training, answers = _training(arguments.train) if arguments.train else ([], [])
    parsing = Parsing(arguments)
    background = with_languages(parsing.in_language(read_corpus(arguments.background))) if arguments.background else []
    problems, training, background = _prepared(parsing, problems, training, background, arguments.method != "impostors")
    if arguments.method == "isg":
        scores = _by_graphs(arguments, problems, training, background)
    else:
        if not training and not background and len(problems) > 1:
            log.warning(
                "without --train or --background, the other problems' known texts are the references (transductive)"
            )
            background = _known_texts(problems)
        ratios = np.exp(Verifier(arguments.method, background).fit(training, answers).decision_function(problems))
        scores = answer_scores(ratios)
        if len(problems) == 1:
            verdict = "don't know" if scores[0] == 0.5 else "same author" if scores[0] > 0.5 else "different authors"
            log.info(f"{verdict}: the likelihood ratio, same author against another, is {ratios[0]:.3g}")
    written = {problem.name: round(float(score), 4) for problem, score in zip(problems, scores, strict=True)}
    with text_output(arguments.out) as file:
        file.writelines(f"{name} {score}\n" for name, score in written.items())
    log.info(f"wrote {len(written):,} answers to {arguments.out}")
    if truth:
        print(json.dumps(pan_measures(_aligned(written, truth), _same(truth)), indent=1))


def score(arguments: Namespace) -> None:
    files = {path: read_answers(path) for path in (arguments.answers, arguments.other) if path}
    truth = _truth(arguments.truth, sorted({name for answers in files.values() for name in answers}))
    for path, answers in files.items():
        if missing := sorted(truth.keys() - answers.keys()):
            log.warning(f'{path} has no answer for {_some(missing)}; these count as "don\'t know"')
    scores = [_aligned(files[path], truth) for path in (arguments.answers, arguments.other) if path]
    found = [pan_measures(each, _same(truth)) for each in scores]
    if arguments.other:
        print(
            json.dumps(
                {"first": found[0], "second": found[1], "p": randomization_test(scores[0], scores[1], _same(truth))},
                indent=1,
            )
        )
    else:
        print(json.dumps(found[0], indent=1))


def _problems(arguments: Namespace) -> list[Problem]:
    if arguments.problems and not arguments.known and not arguments.unknown:
        return read_problems(arguments.problems)
    if arguments.problems or not arguments.known or not arguments.unknown:
        raise SettingsError("give either a folder of problems, or --known and --unknown")
    known, unknown = read_corpus(arguments.known), read_corpus(arguments.unknown)
    if len({text.id for text in unknown}) < len(unknown):
        raise InputError(f"{arguments.unknown}: two texts have the same id, so their answers could not be told apart")
    if len({text.author for text in known}) > 1:
        raise InputError(
            f"{arguments.known}: these texts have several authors; verify takes one, and attribute several"
        )
    return [Problem.of("_".join(text.id.split()) or Path(arguments.unknown).name, known, text) for text in unknown]


def _training(folder: str) -> tuple[list[Problem], list[bool]]:
    problems, path = read_problems(folder), find_truth(folder)
    if path is None:
        raise InputError(f"{folder}: training problems need a truth.txt, with lines such as 'EN001 Y'")
    truth = _truth(path, [problem.name for problem in problems])
    return [problem for problem in problems if problem.name in truth], [
        truth[each.name] for each in problems if each.name in truth
    ]


def _truth(path: str, names: Sequence[str]) -> dict[str, bool]:
    """The true answers to the problems at hand."""
    truth = read_answers(path)
    if not set(truth.values()) <= {0, 1}:
        raise InputError(f"{path}: a truth file has Y or N for each problem, not scores")
    if not truth.keys() & set(names):
        raise InputError(f"{path} names none of these problems")
    if absent := sorted(truth.keys() - set(names)):
        log.warning(f"{path} also names {_some(absent)}, which are absent and left out")
    if unsolved := sorted(set(names) - truth.keys()):
        log.warning(f"{path} lacks {_some(unsolved)}, which are left out of training and measures")
    return {name: bool(truth[name]) for name in names if name in truth}


def _some(names: Sequence[str]) -> str:
    return f"{len(names)} problems ({', '.join(names[:3])}{', ...' * (len(names) > 3)})"


def _aligned(answers: Mapping[str, float], truth: Mapping[str, bool]) -> np.ndarray:
    return np.array([answers.get(name, 0.5) for name in truth])


def _same(truth: Mapping[str, bool]) -> np.ndarray:
    return np.array(list(truth.values()))


def _prepared(
    parsing: Parsing, problems: list[Problem], training: list[Problem], background: list[Document], trees: bool
) -> tuple[list[Problem], list[Problem], list[Document]]:
    """A text that several problems share becomes one document, so that all that is derived from it is made once."""
    texts = {text.text: text for problem in (*problems, *training) for text in problem.texts}
    distinct = parsing.in_language(list(texts.values()))
    languages = {text.language for text in distinct}
    background = [text for text in background if text.language in languages]
    ready = dict(zip(texts, parsing(distinct) if trees else distinct, strict=True))

    def shared(problem: Problem) -> Problem:
        known, unknown = tuple(ready[text.text] for text in problem.known), ready[problem.unknown.text]
        if len(found := {str(text.language) for text in (*known, unknown)}) > 1:
            raise InputError(
                f"{problem.name}: its texts are in {' and '.join(sorted(found))}; verification needs one language"
            )
        return Problem(problem.name, known, unknown)

    return list(map(shared, problems)), list(map(shared, training)), parsing(background) if trees else background


def _known_texts(problems: Sequence[Problem]) -> list[Document]:
    return [replace(text, author=problem.name) for problem in problems for text in problem.known]


def _by_graphs(
    arguments: Namespace, problems: list[Problem], training: list[Problem], background: list[Document]
) -> np.ndarray:
    if len(problems) == 1:
        # One problem has no fellows to be its rivals.
        background = background + _known_texts(training)
    verifier = GraphVerifier(arguments.rule, arguments.by, arguments.feature_set, background, arguments.wordnet)
    with ExitStack() as stack:
        if arguments.spark:
            from dtgrams.cli.session import spark_session
            from dtgrams.config import Spark

            spark = stack.enter_context(spark_session(arguments.session, Spark()))
            from dtgrams.api.compare import comparing_on

            verifier.set_params(compare=comparing_on(spark))
        return verifier.fit(training).predict_proba(problems)[:, 1]
