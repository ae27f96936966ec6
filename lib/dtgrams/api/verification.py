"""Verification: whether a questioned text is by the author of the known ones.

`prepare` and `verify` are two steps so that a caller can find faults in the input, and parse, before it starts Spark.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dtgrams.api.parsing import Parsing
from dtgrams.corpus.problems import (
    Problem,
    describe_problems,
    find_truth,
    read_answers,
    read_problems,
    read_training_problems,
    read_truth,
)
from dtgrams.corpus.texts import read_corpus
from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation.pan import aligned, pan_measures, randomization_test
from dtgrams.features.paths import DEFAULT_FEATURE_SET
from dtgrams.methods.isg import Compare, similarities
from dtgrams.methods.verification.calibrated import Verifier, answer_scores
from dtgrams.methods.verification.graphs import GraphVerifier
from dtgrams.syntax.parsing import with_languages

log = logging.getLogger("dtgrams")


@dataclass(frozen=True)
class Task:
    """The result of `prepare`: problems and reference texts, parsed if `method` needs trees.

    `truth` has the true answers to `problems`, as far as they are known. It serves only for the measures.
    """

    method: str
    problems: list[Problem]
    truth: dict[str, bool]
    training: list[Problem]
    training_answers: list[bool]
    background: list[Document]


@dataclass(frozen=True)
class Verification:
    """The result of `verify`.

    Attributes:
        scores: By problem name, to four decimals. Above 0.5 says "same author", and exactly 0.5 "don't know".
        ratios: Likelihood ratios, same author against another, by problem name. Empty for `isg`, which gives none.
        measures: PAN's measures of the scores, if the truth is known.
    """

    scores: dict[str, float]
    ratios: dict[str, float]
    measures: dict[str, object] | None

    def verdict(self, name: str) -> str:
        """The answer to the problem of that name, in words."""
        score = self.scores[name]
        return "don't know" if score == 0.5 else "same author" if score > 0.5 else "different authors"


def prepare(
    problems: str | None = None,
    *,
    known: str | None = None,
    unknown: str | None = None,
    train: str | None = None,
    background: str | None = None,
    truth: str | None = None,
    method: str = "combined",
    models: str = "official",
    language: str | None = None,
    cache: str | None = None,
) -> Task:
    """Read, check and parse the texts for `verify`.

    Args:
        problems: A folder of PAN-style problems, in place of `known` and `unknown`.
        known: A corpus of one author's texts.
        unknown: The questioned text, or a corpus in which each text makes a problem.
        train: A folder of solved problems, with a `truth.txt`.
        background: A corpus of other authors' texts.
        truth: A truth file. By default `truth.txt` in `problems`, if it is there.
        method: `combined`, `impostors`, `lambdag` or `isg`.
        models, language, cache: How to parse; see `Parsing`.

    Example:
        task = prepare(known="ann", unknown="letter.txt", background="others", models="compact")
    """
    questions = _read_problems(problems, known, unknown)
    truth_file = truth or (find_truth(problems) if problems else None)
    true_answers = read_truth(truth_file, [problem.name for problem in questions]) if truth_file else {}
    training, training_answers = read_training_problems(train) if train else ([], [])
    parsing = Parsing(models, language, cache)
    others = with_languages(parsing.in_language(read_corpus(background))) if background else []
    questions, training, others = _prepared(parsing, questions, training, others, trees=method != "impostors")
    return Task(method, questions, true_answers, training, training_answers, others)


def verify(
    task: Task,
    *,
    rule: str = "extrinsic",
    by: str = "profile",
    feature_set: str = DEFAULT_FEATURE_SET,
    wordnet: str | None = None,
    compare: Compare = similarities,
) -> Verification:
    """Say for each problem whether its texts have one author.

    Args:
        task: What `prepare` returned.
        rule, by, feature_set, wordnet: For `isg`; see `GraphVerifier`.
        compare: For `isg`, what compares the graphs. `comparing_on(spark)` does so on Spark.

    Example:
        result = verify(prepare("pan15/test", train="pan15/train", models="compact"))
        print(result.verdict("EN001"), result.ratios["EN001"], result.measures["auc"])
    """
    names = [problem.name for problem in task.problems]
    if task.method == "isg":
        # One problem has no others whose authors could be its rivals.
        rivals = task.background + (_known_texts(task.training) if len(task.problems) == 1 else [])
        verifier = GraphVerifier(rule, by, feature_set, rivals, wordnet, compare)
        found, ratios = verifier.fit(task.training).predict_proba(task.problems)[:, 1], {}
    else:
        values = _likelihood_ratios(task)
        found, ratios = answer_scores(values), dict(zip(names, values.tolist(), strict=True))
    # Rounded before they are measured, so that scoring the answers file gives the same figures.
    scores = {name: round(float(value), 4) for name, value in zip(names, found, strict=True)}
    return Verification(scores, ratios, pan_measures(*aligned(scores, task.truth)) if task.truth else None)


def score(answers: str, truth: str, other: str | None = None) -> dict[str, object]:
    """PAN's measures of an answers file.

    Args:
        answers: A file with lines such as `EN001 0.83`.
        truth: A file with lines such as `EN001 Y`.
        other: A second answers file. The result then has each file's measures as `first` and `second`, and as `p`
            the p-value of their difference in accuracy.

    Example:
        score("answers.txt", "pan15/test/truth.txt")["c@1"]
    """
    files = {path: read_answers(path) for path in (answers, other) if path}
    true_answers = read_truth(truth, sorted({name for scores in files.values() for name in scores}))
    for path, scores in files.items():
        if missing := sorted(true_answers.keys() - scores.keys()):
            log.warning(f'{path} has no answer for {describe_problems(missing)}; these count as "don\'t know"')
    first, same = aligned(files[answers], true_answers)
    if not other:
        return pan_measures(first, same)
    second, _ = aligned(files[other], true_answers)
    return {
        "first": pan_measures(first, same),
        "second": pan_measures(second, same),
        "p": randomization_test(first, second, same),
    }


def _read_problems(problems: str | None, known: str | None, unknown: str | None) -> list[Problem]:
    if problems and not known and not unknown:
        return read_problems(problems)
    if problems or not known or not unknown:
        raise SettingsError("give either a folder of problems, or --known and --unknown")
    known_texts, unknown_texts = read_corpus(known), read_corpus(unknown)
    if len({text.id for text in unknown_texts}) < len(unknown_texts):
        raise InputError(f"{unknown}: two texts have the same id, so their answers could not be told apart")
    if len({text.author for text in known_texts}) > 1:
        raise InputError(f"{known}: these texts have several authors; verify takes one, and attribute several")
    return [Problem.of("_".join(text.id.split()) or Path(unknown).name, known_texts, text) for text in unknown_texts]


def _likelihood_ratios(task: Task) -> np.ndarray:
    references = task.background
    if not task.training and not references and len(task.problems) > 1:
        log.warning(
            "without --train or --background, the other problems' known texts are the references (transductive)"
        )
        references = _known_texts(task.problems)
    verifier = Verifier(task.method, references).fit(task.training, task.training_answers)
    return np.exp(verifier.decision_function(task.problems))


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
