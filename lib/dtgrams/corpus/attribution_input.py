"""Reading the input of `attribute`: a user's known and unknown texts, or a benchmark's folder.

Known texts are by the candidate authors, and unknown texts are to be attributed to them. The benchmarks are those of
PAN, a series of shared tasks on authorship analysis (2018 and 2019), and the news corpus C10.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dtgrams.corpus.entries import Corpus, is_path
from dtgrams.corpus.pan.attribution_problems import (
    attribution_problem_folders,
    is_open_set,
    problem_name,
    read_attribution_problem,
)
from dtgrams.corpus.pan.verification_problems import report_unused
from dtgrams.corpus.reader import UnusableText, read_corpus, read_unknown, with_one_spelling
from dtgrams.corpus.repeats import split_off_copies, warn_of_copies, without_repeats
from dtgrams.corpus.text.language import detect
from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError

_CHARS_TO_DETECT_LANGUAGE = 1_000


@dataclass(frozen=True)
class AttributionProblem:
    """One set of candidates and the texts to attribute to them.

    Attributes:
        name: What messages and measures call the problem.
        known: The candidates' texts, without repeats.
        unknown: The texts to attribute.
        unusable: The unknown texts that get no answer, because they are unreadable or are copies of known texts.
        is_closed: Whether every unknown text is sure to be by one of the candidates.
        is_pan19: Whether the unknown texts are those of an open-set problem in the layout of PAN'19.
        is_benchmark: Whether the unknown texts are a published test set.
        id_prefix: What is put before the texts' ids, to keep those of several problems apart.
        known_as_read: The candidates' texts with their repeats, for a saved model.
    """

    name: str
    known: list[Document]
    unknown: list[Document]
    unusable: list[UnusableText]
    is_closed: bool = False
    is_pan19: bool = False
    is_benchmark: bool = False
    id_prefix: str = ""
    known_as_read: Sequence[Document] = ()


def read_attribution_input(
    folder: str | None, known: Corpus | None, unknown: Corpus | None
) -> list[AttributionProblem]:
    """Return the problems in a benchmark's `folder`, or the one problem that `known` and `unknown` make."""
    has_only_folder = folder and known is None and unknown is None
    # `attribution_problem_folders` lists the folders of PAN problems at a path, and is empty for any other path.
    if has_only_folder and attribution_problem_folders(str(folder)):
        problems = _read_pan(str(folder), None)
    elif has_only_folder:
        problems = [_read_c10(str(folder))]
    elif not folder and is_path(known) and attribution_problem_folders(str(known)):
        problems = _read_pan(str(known), unknown)
    elif not folder and known is not None and unknown is not None:
        name = str(known) if is_path(known) else "known"
        problems = [AttributionProblem(name, read_corpus(known, authors=True), *read_unknown(unknown))]
    else:
        raise SettingsError("give either --known and --unknown, or --model and --unknown, or one folder of problems")
    return [_without_copies(problem) for problem in problems]


def problem_with_known(name: str, known: Sequence[Document], unknown: Corpus) -> AttributionProblem:
    """Return the problem for known texts that have been read and cleaned already, such as those of a saved model."""
    return _without_copies(AttributionProblem(name, list(known), *read_unknown(unknown)))


def _read_pan(root: str, other_unknown: Corpus | None) -> list[AttributionProblem]:
    """Read PAN'18's or PAN'19's problems. If `root` is one problem, `other_unknown` may replace its unknown texts."""
    folders = attribution_problem_folders(root)
    is_single = folders == [root]
    if not is_single:
        if other_unknown is not None:
            raise SettingsError(f"{root} holds several problems, and --unknown can go with only one of them")
        used_names = {Path(folder).name for folder in folders} | {"collection-info.json"}
        report_unused(Path(root), used_names, "no problem")
    is_closed = not any(is_open_set(folder) for folder in folders)

    problems = []
    for folder in folders:
        known, unknown, unusable = read_attribution_problem(folder)
        are_own_texts = True
        if other_unknown is not None:
            unknown, unusable = read_unknown(other_unknown)
            are_own_texts = is_path(other_unknown) and Path(other_unknown).resolve().parent == Path(root).resolve()
        # Only the problem's own unknown texts are sure to be in its language, and in a closed set by its candidates.
        language, _ = detect(" ".join(text.text[:_CHARS_TO_DETECT_LANGUAGE] for text in known))
        if are_own_texts:
            unknown = [replace(text, language=language) for text in unknown]
        problem = AttributionProblem(
            name=problem_name(folder),
            known=[replace(text, language=language) for text in known],
            unknown=unknown,
            unusable=unusable,
            is_closed=is_closed and are_own_texts,
            is_pan19=not is_closed and are_own_texts,
            is_benchmark=other_unknown is None,
            id_prefix="" if is_single else f"{Path(folder).name}/",
        )
        problems.append(problem)
    return problems


def _read_c10(root: str) -> AttributionProblem:
    """Read a folder with one subfolder whose name ends in `train` and one whose name ends in `test`."""
    train_folders = sorted(Path(root).glob("*train"))
    test_folders = sorted(Path(root).glob("*test"))
    if len(train_folders) != 1 or len(test_folders) != 1:
        raise InputError(f"{root}: expected PAN'18 or PAN'19 problems, or a train and a test folder as in C10")
    [train], [test] = train_folders, test_folders
    report_unused(Path(root), {train.name, test.name}, "in neither the train nor the test folder")
    known = read_corpus(train, authors=True)
    unknown, unusable = read_unknown(test)
    return AttributionProblem(root, known, unknown, unusable, is_closed=True, is_benchmark=True)


def _without_copies(problem: AttributionProblem) -> AttributionProblem:
    """Remove repeated known texts, and set aside unknown texts that are copies of known ones.

    A benchmark's copies only cause a warning, because its published results count them. The unknown texts' authors,
    where given, are also respelt to match the candidates' names.
    """
    unknown = with_one_spelling(problem.unknown, problem.known)
    copies: list[UnusableText] = []
    if problem.is_benchmark:
        warn_of_copies(problem.known, unknown)
    else:
        unknown, copies = split_off_copies(problem.known, unknown)
    return replace(
        problem,
        known=without_repeats(problem.known),
        known_as_read=problem.known,
        unknown=unknown,
        unusable=problem.unusable + copies,
    )
