"""Marking answer files, ours or anyone's, as PAN's organisers do."""

from pathlib import Path
from statistics import fmean

from dtgrams.corpus.pan.answers import NOBODY, describe_problems, read_answers, read_authors, read_truth
from dtgrams.corpus.pan.attribution_problems import TRUTH, answers_name, attribution_problems, problem_name
from dtgrams.corpus.pan.verification_problems import find_truth
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation.measures import attribution_measures
from dtgrams.evaluation.pan import aligned, pan_measures, randomization_test
from dtgrams.progress import log


def score(answers: str, truth: str, other: str | None = None) -> dict[str, object]:
    """PAN's measures of an answers file.

    Args:
        answers: A file in one of PAN's formats, or the folder that holds it.
        truth: A truth file, or the folder of problems that holds it.
        other: For verification, a second answers file. The result then has each file's measures as `first` and
            `second`, and as `p` the p-value of their difference in accuracy.

    Example:
        score("answers.txt", "pan15/test/truth.txt")["c@1"]
    """
    problems = [str(Path(truth).parent)] if Path(truth).name == TRUTH else attribution_problems(truth)
    if not problems:
        return _verification_scores(answers, (Path(truth).is_dir() and find_truth(truth)) or truth, other)
    if other:
        raise SettingsError("two answers files can be compared only for verification")
    return _attribution_scores(answers, problems)


def _verification_scores(answers: str, truth: str, other: str | None) -> dict[str, object]:
    files = {path: read_answers(_answers_file(path)) for path in (answers, other) if path}
    answered = {name for scores in files.values() for name in scores}
    # PAN'13's truth names problems of other languages too. From PAN'20 on, all that it names count.
    if truth.endswith(".jsonl") and answered & (listed := read_answers(truth).keys()):
        answered |= listed
    true_answers = read_truth(truth, sorted(answered))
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


def _answers_file(path: str) -> str:
    return next((str(each) for name in ("jsonl", "txt") if (each := Path(path, f"answers.{name}")).is_file()), path)


def _attribution_scores(answers: str, problems: list[str]) -> dict[str, object]:
    """One problem's measures; or each one's under `problems`, and the mean of their F1."""
    if len(problems) > 1 and not Path(answers).is_dir():
        raise InputError(f"{answers}: for several problems, give the folder with each one's answers-PROBLEM.json")
    found = {}
    for folder in problems:
        path = str(Path(answers, answers_name(problem_name(folder)))) if Path(answers).is_dir() else answers
        true, named = read_authors(str(Path(folder, TRUTH)), "true-author"), read_authors(path, "predicted-author")
        if not true.keys() & named.keys():
            raise InputError(f"{path} answers none of the texts of {folder}")
        if missing := true.keys() - named.keys():
            log.warning(f"{path} has no answer for {len(missing):,} texts; these count as {NOBODY}")
        truth, guesses = ([None if (x := each.get(text)) == NOBODY else x for text in true] for each in (true, named))
        found[problem_name(folder)] = attribution_measures(truth, guesses)
    if len(found) == 1:
        return next(iter(found.values()))
    return {"f1_macro": round(fmean(each.get("f1_macro", 0) for each in found.values()), 4), "problems": found}
