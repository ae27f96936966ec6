"""Reading, checking and parsing for `verify`. It is a step of its own, so that all this is done before Spark starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dtgrams.api.parsing import Parsing
from dtgrams.corpus.pan.answers import read_truth
from dtgrams.corpus.pan.verification_problems import Problem, find_truth, read_training_problems, sift_problems
from dtgrams.corpus.reader import read_corpus, read_unknown
from dtgrams.corpus.repeats import already_known, without_repeats
from dtgrams.document import Document
from dtgrams.errors import InputError, LanguageError, SettingsError
from dtgrams.methods.background.selection import Background, background_sample, without_candidates
from dtgrams.methods.background.statistics import BackgroundStatistics
from dtgrams.methods.planning import models_with_statistics
from dtgrams.methods.verification.references import References
from dtgrams.methods.verification.verifier import check_training, comparable
from dtgrams.progress import log
from dtgrams.syntax.models import Models


@dataclass(frozen=True)
class VerificationTask:
    """The result of `prepare`: problems and reference texts, parsed if `method` needs trees.

    Attributes:
        refusals: For each problem that cannot be answered, why.
        truth: The true answers, as far as they are known. They serve only for the measures.
        models: The label of the parser's models, if any parsed.
    """

    method: str
    problems: list[Problem]
    refusals: dict[str, str]
    truth: dict[str, bool]
    training: list[Problem]
    training_answers: list[bool]
    background: list[Document]
    statistics: BackgroundStatistics | None
    models: str = ""


def prepare(
    problems: str | None = None,
    *,
    known: str | None = None,
    unknown: str | None = None,
    train: str | None = None,
    background: str | None = None,
    truth: str | None = None,
    method: str = "combined",
    models: str | None = None,
    language: str | None = None,
    cache: str | None = None,
) -> VerificationTask:
    """Read, check and parse the texts for `verify`.

    Args:
        problems: A folder of PAN-style problems or a `pairs.jsonl`, in place of `known` and `unknown`.
        known: A corpus of one author's texts.
        unknown: The questioned text, or a corpus in which each text makes a problem.
        train: A folder of solved problems, with a `truth.txt`.
        background: A corpus of other authors' texts, or a file from `export reference`.
        truth: A truth file. By default the one in `problems`, if there is one.
        method: `combined`, `impostors`, `lambdag` or `isg`.
        models: `auto` (the default), `compact`, `official`, or a folder in Stanza's layout.
        language, cache: How to parse; see `Parsing`.

    Example:
        task = prepare(known="ann", unknown="letter.txt", background="others", models="compact")
    """
    parsing = Parsing(language=language, cache=cache)
    questions, refusals = _read_problems(problems, known, unknown)
    truth_file = truth or (find_truth(problems) if problems else None)
    true_answers = read_truth(truth_file, [*(each.name for each in questions), *refusals]) if truth_file else {}
    training, answers = read_training_problems(train) if train else ([], [])
    questions, training = (
        [_with_texts(each, parsing.in_language(each.texts)) for each in side] for side in (questions, training)
    )
    given = parsing.read_background(background)
    statistics, others = (given, []) if isinstance(given, BackgroundStatistics) else (None, list(given))
    if method != "isg":
        check_training(method, answers)
    if method == "isg" and len(questions) == 1:
        # One problem has no others whose authors could be its rivals.
        others += _known_texts(training)
    elif method != "isg" and not training and not others and len(questions) > 1:
        log.warning(
            "without --train or --background, the other problems' known texts are the references (transductive)"
        )
        others = _known_texts(questions)

    checker = _Checker(method, others, statistics, References(others, training, answers), models)
    training = [checker.checked(each) for each in training]
    usable = []
    for problem in questions:
        try:
            usable.append(checker.checked(problem))
        except LanguageError as error:
            refusals[problem.name] = str(error)
    if not usable:
        raise InputError(next(iter(refusals.values())))
    for reason in list(refusals.values())[:10]:
        log.warning(f"will not be answered: {reason}")

    languages = {text.language for problem in (*usable, *training) for text in problem.texts}
    others = [text for text in others if text.language in languages]
    if method != "impostors":
        parsing.models = checker.one_choice()
        usable, training, others = _parsed(parsing, usable, training, others)
    return VerificationTask(
        method, usable, refusals, true_answers, training, answers, others, statistics, parsing.label
    )


class _Checker:
    """Finds what would keep a problem from being answered, and which models it needs."""

    def __init__(
        self,
        method: str,
        others: list[Document],
        statistics: BackgroundStatistics | None,
        references: References,
        models: str | None,
    ) -> None:
        self.method, self.others, self.statistics, self.references = method, others, statistics, references
        self.chosen = models
        self.models: dict[object, str] = {}

    def checked(self, given: Problem) -> Problem:
        try:
            problem = comparable(given, self.method)
            if self.method != "isg":
                self.references.usable(problem)
            if self.method != "impostors":
                self._choose_models(problem)
        except LanguageError as error:
            raise LanguageError(f"{given.name}: {error}") from error
        if len(problem.known) < len(given.known):
            log.warning(f"{given.name}: only its known texts in '{problem.known[0].language}' are used")
        return problem

    def one_choice(self) -> str:
        """All texts get one parser, which must not change with the other problems that came along."""
        if len(needed := set(self.models.values())) > 1:
            raise SettingsError("only some of these problems need the compact models' statistics; choose --models")
        return needed.pop()

    def _choose_models(self, problem: Problem) -> None:
        languages, enough = problem.languages, []
        others: Background = self.others
        if len(languages) > 1:
            others = without_candidates(others, {text.author for text in problem.known} - {None}, problem.texts)
            enough = background_sample(others, languages)
        if (key := (*languages, bool(enough))) not in self.models:
            models = models_with_statistics(languages, enough or self.statistics or others, self.chosen)
            self.models[key] = Models.named(models).stage(languages).name


def _read_problems(
    problems: str | None, known: str | None, unknown: str | None
) -> tuple[list[Problem], dict[str, str]]:
    """The problems, and by name why the others' questioned texts could not be read."""
    if problems and not known and not unknown:
        found, unusable = sift_problems(problems)
        for problem in found:
            already_known(problem.known, [problem.unknown], refuse=False)
        return found, {name: f"{each.where}: {each.reason}" for name, each in unusable.items()}
    if problems or not known or not unknown:
        raise SettingsError("give either a folder of problems, or --known and --unknown")
    known_texts, (texts, unread) = read_corpus(known), read_unknown(unknown)
    if len(authors := sorted({text.author or "nobody" for text in known_texts})) > 1:
        raise InputError(
            f"{known}: these texts have several authors; verify takes one, and attribute several. "
            f"They are {', '.join(authors[:5])}; if that is wrong, put them in one subfolder"
        )
    repeated = already_known(known_texts, texts, refuse=True)
    refused, known_texts = {each.text for each in repeated}, without_repeats(known_texts)
    texts, unread = [text for text in texts if text not in refused], unread + repeated
    names = ["_".join(text.id.split()) or Path(unknown).name for text in (*texts, *(each.text for each in unread))]
    if len(set(names)) < len(names):
        raise InputError(f"{unknown}: two texts have the same id, so their answers could not be told apart")
    refusals = {name: f"{each.where}: {each.reason}" for name, each in zip(names[len(texts) :], unread, strict=True)}
    return [Problem.of(name, known_texts, text) for name, text in zip(names, texts, strict=False)], refusals


def _parsed(
    parsing: Parsing, problems: list[Problem], training: list[Problem], background: list[Document]
) -> tuple[list[Problem], list[Problem], list[Document]]:
    """A text that several problems share becomes one document, so that all that is derived from it is made once."""
    texts = {(text.text, text.author): text for problem in (*problems, *training) for text in problem.texts}
    parsed = parsing([*texts.values(), *background])
    ready = dict(zip(texts, parsed, strict=False))
    problems, training = (
        [_with_texts(each, [ready[text.text, text.author] for text in each.texts]) for each in side]
        for side in (problems, training)
    )
    return problems, training, parsed[len(texts) :]


def _with_texts(problem: Problem, texts: Sequence[Document]) -> Problem:
    return Problem(problem.name, tuple(texts[1:]), texts[0])


def _known_texts(problems: Sequence[Problem]) -> list[Document]:
    return [replace(text, author=problem.name) for problem in problems for text in problem.known]
