"""Scoring a file of answers, ours or anyone's, with the measures of the PAN shared tasks on authorship analysis.

In verification, a problem asks whether some texts have one author, and its answer is a score from 0 to 1. In
attribution, a problem is a folder with candidate authors and unknown texts, and each text's answer is a name.
"""

from pathlib import Path
from statistics import fmean
from typing import Any

from dtgrams.corpus.pan.answers import PAN_UNKNOWN_AUTHOR, describe_problems, read_answers, read_authors, read_truth
from dtgrams.corpus.pan.attribution_problems import (
    GROUND_TRUTH_FILE,
    answers_name,
    attribution_problem_folders,
    problem_name,
)
from dtgrams.corpus.pan.verification_problems import find_truth
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation.measures import attribution_measures
from dtgrams.evaluation.pan import align_answers, pan_measures, randomization_test
from dtgrams.progress import log


def score(answers: str | Path, truth: str | Path, other: str | Path | None = None) -> dict[str, Any]:
    """Compute PAN's measures of a file of attribution or verification answers. This is `dtgrams score`.

    Args:
        answers: A file in one of PAN's formats, or the folder that holds it.
        truth: A file of the true answers, or the folder of problems that holds it.
        other: For verification, a second file of answers to test against the first.

    Returns:
        The measures by name. With `other`, each file's measures are under `first` and `second`, and `p` is the
            p-value of their difference in accuracy. For several attribution problems, each one's measures are under
            `problems`, and `f1_macro` is their mean.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("truth.txt").write_text("EN01 Y\\nEN02 N\\n")
        >>> _ = Path("answers.txt").write_text("EN01 0.9\\nEN02 0.5\\n")
        >>> dtgrams.score("answers.txt", "truth.txt")["c@1"]
        0.75
    """
    truth = Path(truth)
    attribution_folders = (
        [str(truth.parent)] if truth.name == GROUND_TRUTH_FILE else attribution_problem_folders(str(truth))
    )
    if attribution_folders:
        if other:
            raise SettingsError("two answers files can be compared only for verification")
        return _score_attribution(Path(answers), attribution_folders)
    truth_file = find_truth(str(truth)) if truth.is_dir() else None
    answer_paths = [str(path) for path in (answers, other) if path]
    return _score_verification(answer_paths, truth_file or str(truth))


def _score_verification(answer_paths: list[str], truth_file: str) -> dict[str, Any]:
    """Measure one file of answers, or two and their difference."""
    answer_sets = [read_answers(_answers_file(path)) for path in answer_paths]
    counted = {name for answers in answer_sets for name in answers}
    # PAN'13's truth also lists the problems of other languages, so only those that were answered count.
    # From PAN'20 on, the truth is a `.jsonl` file, and every problem in it counts, provided that one was answered.
    if truth_file.endswith(".jsonl"):
        listed = set(read_answers(truth_file))
        if counted & listed:
            counted |= listed
    true_answers = read_truth(truth_file, sorted(counted))
    for path, answers in zip(answer_paths, answer_sets, strict=True):
        if missing := sorted(true_answers.keys() - answers.keys()):
            log.warning(f'{path} has no answer for {describe_problems(missing)}, counted as "don\'t know"')

    # `first` has the first file's scores, and `same` whether each problem's texts truly have one author.
    first, same = align_answers(answer_sets[0], true_answers)
    if len(answer_sets) == 1:
        return pan_measures(first, same)
    second, _ = align_answers(answer_sets[1], true_answers)
    return {
        "first": pan_measures(first, same),
        "second": pan_measures(second, same),
        "p": randomization_test(first, second, same),
    }


def _answers_file(path: str) -> str:
    """Return the file of verification answers in a folder, or else the path itself."""
    for name in ("answers.jsonl", "answers.txt"):
        if Path(path, name).is_file():
            return str(Path(path, name))
    return path


def _score_attribution(answers: Path, folders: list[str]) -> dict[str, Any]:
    if len(folders) > 1 and not answers.is_dir():
        raise InputError(f"{answers}: for several problems, give the folder with each one's answers-PROBLEM.json")
    by_problem = {}
    for folder in folders:
        name = problem_name(folder)
        answers_file = answers / answers_name(name) if answers.is_dir() else answers
        by_problem[name] = _score_attribution_problem(str(answers_file), folder)
    if len(by_problem) == 1:
        return next(iter(by_problem.values()))
    mean_f1 = fmean(measures.get("f1_macro", 0) for measures in by_problem.values())
    return {"f1_macro": round(mean_f1, 4), "problems": by_problem}


def _score_attribution_problem(answers_file: str, folder: str) -> dict[str, Any]:
    true_authors = read_authors(str(Path(folder, GROUND_TRUTH_FILE)), "true-author")
    named_authors = read_authors(answers_file, "predicted-author")
    if true_authors.keys().isdisjoint(named_authors):
        raise InputError(f"{answers_file} answers none of the texts of {folder}")
    if missing := true_authors.keys() - named_authors.keys():
        log.warning(f"{answers_file} has no answer for {len(missing):,} texts; these count as {PAN_UNKNOWN_AUTHOR}")
    return attribution_measures(
        [_candidate_or_none(author) for author in true_authors.values()],
        [_candidate_or_none(named_authors.get(text)) for text in true_authors],
    )


def _candidate_or_none(author: str | None) -> str | None:
    return None if author == PAN_UNKNOWN_AUTHOR else author
