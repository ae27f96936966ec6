"""Reading, checking and parsing the input of `verify`.

This is a step of its own so that the command line can refuse bad input before it starts Spark.

A problem asks whether one questioned (or unknown) text is by the author of some known texts. Most methods measure the
likeness of the two against reference texts by other people. Those come from the background, a corpus that the user
gives, and from the training problems, whose answers are known. The graph paper's rules for the method `isg` need no
reference texts. Only `lambdag`, `isg`, masking content words and problems across languages need a parser.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache as memoised
from pathlib import Path

from dtgrams.api.parsing import CorpusParser, read_background, warn_of_refusals
from dtgrams.corpus.entries import Corpus, corpus_name, is_path
from dtgrams.corpus.languages import assign_languages
from dtgrams.corpus.pan.answers import read_truth
from dtgrams.corpus.pan.verification_problems import Problem, find_truth, read_training_problems, read_usable_problems
from dtgrams.corpus.reader import read_corpus, read_unknown
from dtgrams.corpus.repeats import split_off_copies, warn_of_copies, without_repeats
from dtgrams.document import Document
from dtgrams.encoder.models import encoder_name
from dtgrams.errors import InputError, LanguageError, SettingsError
from dtgrams.features.word_filter import WordFilter
from dtgrams.methods.background.reference import BackgroundStatistics
from dtgrams.methods.background.selection import (
    Background,
    background_sample,
    check_encoder,
    choose_background,
    without_candidates,
)
from dtgrams.methods.options import refuse_encoder_options
from dtgrams.methods.verification.references import ReferencePool
from dtgrams.methods.verification.verifier import check_training, keep_one_known_language
from dtgrams.progress import log
from dtgrams.syntax.models import Models


@dataclass(frozen=True)
class VerificationTask:
    """Problems and reference texts, parsed if the method needs trees.

    Attributes:
        method: The verification method's name.
        is_calibrated: Whether the answers are likelihood ratios. They are not with the graph paper's rules.
        problems: The problems that can be answered.
        refusals: For each problem that cannot be answered, its name and the reason.
        truth: The true answers, as far as they are known. They serve only to compute the measures.
        training: Solved problems.
        training_answers: For each solved problem, whether its texts have one author.
        background: Other people's texts.
        statistics: What is usual in each language, if the user gave a file of statistics as the background.
        models: A description of the parser models, or an empty string if nothing was parsed.
        encoder: The name of the encoder that is used for problems across languages, if any.
        with_subject: Whether what the texts are about is used for those too.
        word_filter: The words that are hidden in all the texts.
    """

    method: str
    is_calibrated: bool
    problems: list[Problem]
    refusals: dict[str, str]
    truth: dict[str, bool]
    training: list[Problem]
    training_answers: list[bool]
    background: list[Document]
    statistics: BackgroundStatistics | None
    models: str = ""
    encoder: str | None = None
    with_subject: bool = False
    word_filter: WordFilter = field(default_factory=WordFilter)


def prepare_verification(
    problems: str | None = None,
    *,
    known: Corpus | None = None,
    unknown: Corpus | None = None,
    train: str | None = None,
    background: Corpus | None = None,
    truth: str | None = None,
    method: str = "combined",
    models: str | None = None,
    language: str | None = None,
    cache: str | None = None,
    is_calibrated: bool = True,
    encoder: bool | str | None = None,
    with_subject: bool = False,
    word_filter: WordFilter | None = None,
) -> VerificationTask:
    """Read, check and parse all texts. The arguments are those of `dtgrams.verify` and of `VerificationTask`."""
    if method != "combined":
        refuse_encoder_options(method, "--method combined", encoder, with_subject)
    questions, refusals = _read_problems(problems, known, unknown)
    truth_file = truth or (find_truth(str(problems)) if problems else None)
    names = [problem.name for problem in questions] + list(refusals)
    true_answers = read_truth(str(truth_file), names) if truth_file else {}
    training, training_answers = read_training_problems(str(train)) if train else ([], [])
    if language:
        questions = [_with_texts(problem, assign_languages(problem.texts, language)) for problem in questions]
        training = [_with_texts(problem, assign_languages(problem.texts, language)) for problem in training]
    if is_calibrated:
        check_training(method, training_answers)

    given = read_background(background, language)
    task = VerificationTask(
        method, is_calibrated, questions, refusals, true_answers, training, training_answers, [], None
    )
    if not isinstance(given, BackgroundStatistics):
        task = replace(task, background=list(given))
    elif method == "combined":
        task = replace(task, statistics=given)
    else:
        raise SettingsError(f"a file of statistics is for --method combined; '{method}' needs a background of texts")
    task = _with_stand_in_background(task)
    task = replace(task, encoder=encoder_name(encoder, with_subject), with_subject=with_subject)
    task = replace(task, word_filter=word_filter or WordFilter())

    checker = _ProblemChecker(task, models)
    task = checker.keep_answerable()
    if task.encoder and not any(len(problem.languages) > 1 for problem in task.problems):
        log.warning("--encoder and --with-subject are not used, since they are for problems across languages")
        task = replace(task, encoder=None, with_subject=False)
    if checker.needed_models:
        task = _parse_task(task, checker.models_for_all(), CorpusParser(cache))
    if task.word_filter:
        # A text that several problems share stays one document, so that it is counted only once.
        task = _with_each_text(task, memoised(task.word_filter.apply))
        task.word_filter.report([text for problem in task.problems for text in problem.texts])
    return task


class _ProblemChecker:
    """Finds out, without parsing, which problems can be answered and which parser models they need."""

    def __init__(self, task: VerificationTask, requested_models: str | None) -> None:
        self.task = task
        self.requested_models = requested_models
        self.references = ReferencePool(task.background, task.training, task.training_answers)
        # The name of the parser models that each kind of problem needs. The key is the problem's languages, and
        # whether there are several and the background has enough texts in each.
        self.needed_models: dict[tuple[tuple[str, ...], bool], str] = {}

    def keep_answerable(self) -> VerificationTask:
        """Return the task with only the problems that can be answered. Raise if there are none."""
        training = [self._check(problem) for problem in self.task.training]
        problems = []
        refusals = dict(self.task.refusals)
        for problem in self.task.problems:
            try:
                problems.append(self._check(problem))
            except LanguageError as error:
                refusals[problem.name] = str(error)
        if not problems:
            raise InputError(next(iter(refusals.values()), "there are no questioned texts"))
        warn_of_refusals(refusals.values())
        languages = {text.language for problem in problems + training for text in problem.texts}
        background = [text for text in self.task.background if text.language in languages]
        return replace(self.task, problems=problems, refusals=refusals, training=training, background=background)

    def models_for_all(self) -> str:
        """Return the parser models for all texts, or raise if the problems need different ones.

        Choosing one of them would make a problem's answer depend on which other problems come with it.
        """
        needed = set(self.needed_models.values())
        if len(needed) > 1:
            raise SettingsError("only some of these problems need the compact models' statistics; choose --models")
        return needed.pop()

    def _check(self, original: Problem) -> Problem:
        """Return the problem with its known texts in one language, or raise `LanguageError` with its name."""
        try:
            problem = keep_one_known_language(original, self.task.method)
            self.task.word_filter.check_comparison(problem.languages)
            if self.task.is_calibrated:
                self.references.check_enough(problem)
            if _needs_parser(problem, self.task):
                self._note_needed_models(problem)
        except LanguageError as error:
            raise LanguageError(f"{original.name}: {error}") from error
        return problem

    def _note_needed_models(self, problem: Problem) -> None:
        """Record which parser models a problem needs.

        A problem in two languages needs statistics of what is usual in each. Unless the background has enough texts to
        compute them from, ready-made statistics are used, and the texts must be parsed with the models that made those.
        """
        languages = problem.languages
        others: Background = self.task.background
        sample = []
        if len(languages) > 1:
            known_authors = {text.author for text in problem.known if text.author}
            others = without_candidates(others, known_authors, problem.texts)
            sample = background_sample(others, languages)
        key = (tuple(languages), bool(sample))
        if key not in self.needed_models:
            choice = choose_background(languages, sample or self.task.statistics or others, self.requested_models)
            if self.task.encoder:
                check_encoder(self.task.encoder, choice.background, languages)
            unparsed_languages = {str(text.language) for text in problem.texts if not text.parse}
            self.needed_models[key] = Models.named(choice.models).ensure_available(unparsed_languages).name


def _needs_parser(problem: Problem, task: VerificationTask) -> bool:
    return task.method in ("lambdag", "isg") or len(problem.languages) > 1 or task.word_filter.mask_content


def _with_stand_in_background(task: VerificationTask) -> VerificationTask:
    """Add other problems' known texts to the background, where a method would otherwise have nobody to compare with."""
    if not task.is_calibrated:
        # The extrinsic rule asks whether the known author is more similar than the other problems' authors are. A
        # single problem has no others, so the training problems' authors stand in.
        if len(task.problems) == 1:
            return replace(task, background=task.background + _known_texts(task.training))
    elif not task.training and not task.background and len(task.problems) > 1:
        log.warning(
            "without --train or --background, the other problems' known texts are the references (transductive)"
        )
        return replace(task, background=_known_texts(task.problems))
    return task


def _read_problems(
    folder: str | None, known: Corpus | None, unknown: Corpus | None
) -> tuple[list[Problem], dict[str, str]]:
    """Return the problems, and the reason why each unusable questioned text makes none, by its problem's name."""
    if not folder and known is not None and unknown is not None:
        return _problems_of_one_author(known, unknown)
    if not folder or known is not None or unknown is not None:
        raise SettingsError("give either a folder of problems, or --known and --unknown")
    problems, unusable = read_usable_problems(str(folder))
    for problem in problems:
        warn_of_copies(problem.known, [problem.unknown])
    return problems, {name: f"{text.where}: {text.reason}" for name, text in unusable.items()}


def _problems_of_one_author(known: Corpus, unknown: Corpus) -> tuple[list[Problem], dict[str, str]]:
    """Make a problem of each unknown text, all with the same known texts."""
    known_texts = read_corpus(known)
    questioned, unusable = read_unknown(unknown)
    authors = sorted({text.author or "nobody" for text in known_texts})
    if not authors:
        raise InputError("there are no known texts")
    if len(authors) > 1:
        raise InputError(
            f"{corpus_name(known)}: these texts have several authors; verify takes one, and attribute several. "
            f"They are {', '.join(authors[:5])}; if that is wrong, put them in one subfolder"
        )
    default_name = Path(unknown).name if is_path(unknown) else "unknown"

    def name_of(text: Document) -> str:
        # PAN's answer files separate the name from the score by white space.
        return "_".join(text.id.split()) or default_name

    questioned, copies = split_off_copies(known_texts, questioned)
    unusable += copies
    known_texts = without_repeats(known_texts)
    names = [name_of(text) for text in questioned] + [name_of(text.text) for text in unusable]
    if len(set(names)) < len(names):
        raise InputError(
            f"{corpus_name(unknown)}: two texts have the same id, so their answers could not be told apart"
        )
    problems = [Problem.of(name_of(text), known_texts, text) for text in questioned]
    return problems, {name_of(text.text): f"{text.where}: {text.reason}" for text in unusable}


def _parse_task(task: VerificationTask, models: str, parser: CorpusParser) -> VerificationTask:
    """Parse the texts in the languages of the problems that need it.

    A text that several problems share becomes one document, so that it is counted only once.
    """
    problems = task.problems + task.training
    languages = {text.language for problem in problems if _needs_parser(problem, task) for text in problem.texts}
    all_texts = [*(text for problem in problems for text in problem.texts), *task.background]
    unique = {(text.text, text.author, text.language): text for text in all_texts if text.language in languages}
    parsed_by_key = dict(zip(unique, parser.parse(list(unique.values()), models, task.encoder), strict=True))
    parsed = _with_each_text(task, lambda text: parsed_by_key.get((text.text, text.author, text.language), text))
    return replace(parsed, models=parser.label)


def _with_each_text(task: VerificationTask, change: Callable[[Document], Document]) -> VerificationTask:
    """Return the task with `change` applied to the texts of its problems, training problems and background."""

    def changed(problems: Sequence[Problem]) -> list[Problem]:
        return [_with_texts(problem, [change(text) for text in problem.texts]) for problem in problems]

    background = [change(text) for text in task.background]
    return replace(task, problems=changed(task.problems), training=changed(task.training), background=background)


def _with_texts(problem: Problem, texts: Sequence[Document]) -> Problem:
    """Return the problem with other documents, given as in `Problem.texts`: the questioned one first."""
    unknown, *known = texts
    return Problem(problem.name, tuple(known), unknown)


def _known_texts(problems: Sequence[Problem]) -> list[Document]:
    """Return the problems' known texts, each with its problem's name as the author."""
    return [replace(text, author=problem.name) for problem in problems for text in problem.known]
