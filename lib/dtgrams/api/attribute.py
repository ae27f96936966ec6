"""Attribution: which of several candidates wrote each unknown text, if any did.

The candidates are the authors of the known texts. A problem is one set of candidates with its unknown texts. A
benchmark's folder, such as one from the PAN shared tasks, may hold several problems.
"""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from dtgrams.api.parsing import read_background, warn_of_refusals
from dtgrams.api.saved_model import (
    ModelOptions,
    RememberingParser,
    SavedModel,
    load_model,
    options_with_model,
    save_model,
)
from dtgrams.corpus.attribution_input import AttributionProblem, problem_with_known, read_attribution_input
from dtgrams.corpus.entries import Corpus, is_path
from dtgrams.corpus.pan.answers import PAN_UNKNOWN_AUTHOR
from dtgrams.corpus.pan.attribution_problems import attribution_input_paths
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation.measures import attribution_measures
from dtgrams.methods.answers import Answer
from dtgrams.methods.attribution import AttributionTask
from dtgrams.methods.background.selection import Background
from dtgrams.methods.background.statistics import BackgroundStatistics
from dtgrams.methods.calibration.decision import DecisionRule, decision_rule
from dtgrams.methods.options import AttributionOptions, attribution_options
from dtgrams.output import check_targets
from dtgrams.progress import log
from dtgrams.report.citations import MethodNote, join_with_and
from dtgrams.report.explanation import MAX_RANKED_CANDIDATES, Explanation, attribution_note, find_patterns

COLUMNS = (
    "id",
    "author",
    "closest",
    "probability",
    "caution",
    "method",
    "ranking",
    "likelihood_ratio",
    "likelihood_ratios",
)
# Unknown texts with the same `group` get one answer. `together=True` puts them all in a group of this name.
_GROUP_OF_ALL = "together"
# PAN'19's measure, macro-F1 over the candidates, rewards a name that is more likely right than wrong.
_PAN19_NAME_FROM = 0.5
# With this many candidates, they show well enough how other people write, and no background is suggested.
_MANY_CANDIDATES = 10
_SUGGESTED_BACKGROUND_AUTHORS = 15


@dataclass(frozen=True)
class Attribution:
    """The result of `attribute`.

    Attributes:
        answers: An `Answer` for each unknown text, or for each group of texts that are marked as having one author.
            Texts that could not be read come after the others.
        by_problem: The same answers by the name of their problem, for a folder with several problems.
        measures: Accuracy, F1 and the like, for each problem whose unknown texts come with their true authors.
        note: A paragraph that describes the method, with references.
    """

    answers: list[Answer]
    by_problem: dict[str, list[Answer]]
    measures: dict[str, dict[str, object]]
    note: MethodNote
    _explanation: Explanation | None = field(repr=False)

    @property
    def table(self) -> Any:
        """The answers as a DataFrame, with the columns of the command's CSV file."""
        import pandas as pd

        return pd.DataFrame(self.rows(), columns=COLUMNS)

    @property
    def explanation(self) -> str | None:
        """An HTML page with the reasons for each answer. It is None without `explain=True`."""
        return self._explanation.page() if self._explanation else None

    @property
    def patterns(self) -> Any:
        """A DataFrame of the patterns behind each answer, and how often the text and each candidate use them.

        It needs `explain=True`.
        """
        if not self._explanation:
            raise SettingsError("the patterns are found only with explain=True")
        return self._explanation.table()

    def rows(self) -> list[list[object]]:
        """Return the rows of `table` as lists."""
        return [answer_row(answer) for answer in self.answers]

    def _repr_html_(self) -> str:
        if self._explanation:
            return self._explanation.page(notebook=True)
        return self.table.to_html(index=False, na_rep="")


def attribute(
    problems: str | None = None,
    *,
    known: Corpus | None = None,
    unknown: Corpus | None = None,
    background: Corpus | None = None,
    model: str | None = None,
    save: str | None = None,
    method: str | None = None,
    prior: float | None = None,
    name_from: float | None = None,
    closed: bool | None = None,
    together: bool = False,
    explain: bool = False,
    against: str | None = None,
    feature: str | None = None,
    words: int | None = None,
    culling: float | None = None,
    sample: int | None = None,
    feature_set: str | None = None,
    by: str | None = None,
    wordnet: str | None = None,
    models: str | None = None,
    language: str | None = None,
    cache: str | None = None,
) -> Attribution:
    """Say for each unknown text which candidate wrote it, if any did. This is the command `dtgrams attribute`.

    An option that does not apply to the chosen method raises an error.

    Args:
        problems: A folder in the layout of the benchmarks PAN'18, PAN'19 or C10, in place of `known` and `unknown`.
        known: The candidates' texts, with authors, in any form that `read_corpus` takes.
        unknown: The texts to attribute. If they have authors, those serve only to compute the measures.
        background: Texts of the same kind by other people, who are never named. They show how strangers write, and so
            let more texts be named. Across languages it may also be a file of statistics from
            `dtgrams export reference`.
        model: A file that `save` wrote, in place of `known`, `background` and the method's options. Loading it runs no
            code.
        save: A file to keep what was learnt in. With it, `unknown` may be left out. The file holds every word of the
            known and the background texts, and their authors' names.
        method: A method's name. The default, `auto`, is `blend` within one language, which mixes character and word
            n-grams. Across languages it is `adapted`, which compares syntax.
        prior: How likely it is beforehand that some candidate wrote a text. By default 0.5.
        name_from: The probability from which the closest candidate is named as the `author`. The default is set so
            that a stranger's text is seldom named. It is 0.5 for PAN'19's folders, and 0 with a prior of 1.
        closed: Whether some candidate wrote each text, which is a prior of 1. By default this holds only for the
            folder of a closed-set benchmark.
        together: Whether all unknown texts are by one author, and so get one answer.
        explain: Whether to find the reasons for each answer.
        against: The candidate whom the reasons compare with the closest one. By default the second closest.
        feature: What to count, such as `char-4` for character 4-grams. It applies to Burrows's Delta and its
            relatives, and to the methods `svm`, `xgboost`, `doc2vec` and `cnn`.
        words: For Delta, how many of the most frequent words to use.
        culling: For Delta, the percentage of samples that a word must occur in.
        sample: For Delta, the number of words in a sample of a long text, or 0 for whole texts.
        feature_set: For the method `isg`, which merges dependency trees into integrated syntactic graphs, the name of
            a way to build the graphs, such as `MorSyn`.
        by: For `isg`, whether to build a graph for each author (`profile`) or each text (`instance`).
        wordnet: For `isg`, a WordNet folder to add synonyms from.
        models: The parser models: `auto` (the default), `compact`, `official`, `default_fast`, or a folder in Stanza's
            layout.
        language: The language of all texts. By default each text's is detected.
        cache: A folder that keeps parses for later calls.

    Returns:
        The answers, as objects in `answers` and as a DataFrame in `table`.

    Examples:
        >>> result = dtgrams.attribute(known="tutorial/known", unknown="tutorial/unknown/letter.txt")
        >>> [answer] = result.answers
        >>> answer.text.id, answer.closest
        ('letter.txt', 'B')

        A saved model answers later without the known texts.

        >>> _ = dtgrams.attribute(known="tutorial/known", save="writers.model")
        >>> later = dtgrams.attribute(model="writers.model", unknown="tutorial/unknown/letter.txt")
        >>> later.answers[0].ratios == answer.ratios
        True
    """
    if against and not explain:
        raise SettingsError("--against chooses the candidate for --explain, and does nothing without it")
    # This checks the rule's options before any text is read.
    decision_rule(prior, name_from, closed)
    if save:
        save = os.path.expanduser(save)
        check_targets(save, inputs=input_paths(problems, known, unknown, background, model, wordnet))
    if save and unknown is None and not problems:
        unknown = []
        if together or explain or (prior, name_from, closed) != (None, None, None):
            raise SettingsError(
                "without --unknown there are no answers for --prior, --name-from, --closed, --together or --explain. "
                "A model does not keep these options: give them later, with --model"
            )
    given = ModelOptions(method, feature, words, culling, sample, feature_set, by, wordnet, models, language)
    if model:
        inputs, material = _read_with_model(model, problems, known, unknown, background, given)
    else:
        inputs, material = _read_without_model(problems, known, unknown, background, given)
    if save and len(inputs) > 1:
        raise SettingsError(f"{problems or known} holds several problems, and --save can keep only one of them")

    options = attribution_options(**material.options.given())
    rule = decision_rule(prior, name_from, closed, _default_rule(inputs[0]))
    tasks = [_make_task(problem, together, material.background, options) for problem in inputs]
    parser = RememberingParser(cache, material.parses)
    only_saves = bool(save) and not inputs[0].unknown and not inputs[0].unusable
    if not only_saves:
        _check_answerable(inputs, tasks)
    if save:
        _learn_and_save(tasks[0], material, parser, save)
    warn_if_background_is_unused(material.background, tasks)

    result = _answer(inputs, tasks, parser, rule, explain, against)
    if not material.background and not rule.is_closed:
        _suggest_background(result.answers)
    return result


def input_paths(problems: str | None, *inputs: Corpus | None) -> list[str]:
    """Return the files and folders that a call reads, which no output may replace."""
    paths = [str(given) for given in inputs if is_path(given)]
    return paths + attribution_input_paths(problems) if problems else paths


def answer_row(answer: Answer) -> list[object]:
    """Return an answer's cell for each of `COLUMNS`."""
    ranking = {author: round(probability, 4) for author, probability in answer.ranking[:MAX_RANKED_CANDIDATES]}
    # Ratios span many powers of ten, so they are rounded to significant digits.
    ratios = {author: float(f"{answer.ratios[author]:.4g}") for author in ranking}
    return [
        answer.text.id,
        answer.author,
        answer.closest,
        ranking[answer.closest] if answer.closest else None,
        answer.caution,
        answer.method,
        json.dumps(ranking, ensure_ascii=False),
        ratios[answer.closest] if answer.closest else None,
        json.dumps(ratios, ensure_ascii=False),
    ]


def warn_if_background_is_unused(background: Background, tasks: Sequence[AttributionTask]) -> None:
    """Warn if the user gave a background, and it serves for no language of the unknown texts."""
    # A task has a plan for each language of unknown texts that it can answer.
    languages = sorted({language for task in tasks for language in task.plans})
    is_used = any(plan.background for task in tasks for plan in task.plans.values())
    if not background or not languages or is_used:
        return
    if isinstance(background, BackgroundStatistics):
        reason = "a file of statistics serves only the adapted method, so give other people's texts"
    else:
        reason = "it has too few texts in the languages compared, by people other than the candidates"
    log.warning(f"--background is not used for texts in {join_with_and(map(repr, languages))}: {reason}")


def _read_without_model(
    problems: str | None, known: Corpus | None, unknown: Corpus | None, background: Corpus | None, given: ModelOptions
) -> tuple[list[AttributionProblem], SavedModel]:
    """Return the problems, and what a model of the first would hold before any text is parsed."""
    # This checks the method's options before any text is read.
    attribution_options(**given.given())
    other_texts = read_background(background, given.language)
    inputs = read_attribution_input(problems, known, unknown)
    return inputs, SavedModel(inputs[0].known_as_read, other_texts, given, parses={})


def _read_with_model(
    path: str,
    problems: str | None,
    known: Corpus | None,
    unknown: Corpus | None,
    background: Corpus | None,
    given: ModelOptions,
) -> tuple[list[AttributionProblem], SavedModel]:
    """Return the one problem that a model makes with the unknown texts, and the model with this call's options."""
    if problems or known is not None or background is not None:
        raise SettingsError(
            "--model has its own known texts and background, so it cannot go with --known, --background "
            "or a folder of problems"
        )
    if unknown is None:
        raise SettingsError("give --unknown, the texts that --model is to attribute")
    saved = load_model(os.path.expanduser(path))
    options = options_with_model(saved.options, given)
    return [problem_with_known(str(path), saved.known, unknown)], replace(saved, options=options)


def _default_rule(problem: AttributionProblem) -> DecisionRule:
    """Return the rule that the input asks for. All problems of one folder ask for the same."""
    if problem.is_closed:
        return decision_rule(closed=True)
    return decision_rule(name_from=_PAN19_NAME_FROM if problem.is_pan19 else None)


def _learn_and_save(task: AttributionTask, material: SavedModel, parser: RememberingParser, path: str) -> None:
    """Learn the unknown texts' languages, or without any the known texts' main language, and save the model.

    This comes before the unknown texts are parsed, so that nothing of them is in the file.
    """
    for language in list(task.plans) or [task.main_language]:
        task.learn(language, parser.parse)
    if not task.plans:
        raise task.refusals[task.main_language]
    save_model(replace(material, parses=parser.parses), path)


def _answer(
    problems: list[AttributionProblem],
    tasks: list[AttributionTask],
    parser: RememberingParser,
    rule: DecisionRule,
    explain: bool,
    against: str | None,
) -> Attribution:
    all_answers: list[Answer] = []
    by_problem = {}
    measures = {}
    for problem, task in zip(problems, tasks, strict=True):
        answers = task.answers(parser.parse, rule, explain, against)
        answers += [Answer.not_answered(unusable.text, unusable.reason) for unusable in problem.unusable]
        by_problem[problem.name] = answers
        all_answers += [_with_id_prefix(answer, problem.id_prefix) for answer in answers]
        if problem_measures := _measure(answers, task.candidates):
            measures[problem.name] = problem_measures

    note = attribution_note(tasks, rule, parser.label)
    explanation = None
    if explain:
        plans = [plan for task in tasks for plan in task.plans.values()]
        explanation = Explanation(
            all_answers,
            find_patterns(all_answers, tasks[0].options.models, parser.cache),
            note,
            rule,
            is_across=any(plan.is_across for plan in plans),
            has_background=any(plan.background for plan in plans),
        )
    return Attribution(all_answers, by_problem, measures, note, explanation)


def _suggest_background(answers: list[Answer]) -> None:
    """Say that a background would help, if a text among few candidates was answered but got no name."""
    if any(not answer.author and 0 < len(answer.ranking) < _MANY_CANDIDATES for answer in answers):
        log.info(
            f"with so few candidates, texts by {_SUGGESTED_BACKGROUND_AUTHORS} or more other people of the same kind, "
            "given with --background, would let more texts be named"
        )


def _make_task(
    problem: AttributionProblem, together: bool, background: Background, options: AttributionOptions
) -> AttributionTask:
    unknown = problem.unknown
    if together:
        unknown = [replace(text, group=_GROUP_OF_ALL) for text in unknown]
    try:
        return AttributionTask(problem.known, unknown, background, options)
    except InputError as error:
        raise InputError(f"{problem.name}: {error}") from error


def _check_answerable(problems: list[AttributionProblem], tasks: list[AttributionTask]) -> None:
    """Warn about texts that cannot be answered, and raise if none can."""
    reasons = [str(error) for task in tasks for error in task.refusals.values()]
    reasons += [f"{text.where}: {text.reason}" for problem in problems for text in problem.unusable]
    if not any(task.plans for task in tasks):
        raise InputError(reasons[0] if reasons else "there are no unknown texts")
    warn_of_refusals(reasons)


def _with_id_prefix(answer: Answer, prefix: str) -> Answer:
    return replace(answer, text=replace(answer.text, id=prefix + answer.text.id))


def _measure(answers: list[Answer], candidates: list[str]) -> dict[str, object] | None:
    """Return accuracy and the like, or None unless every text has a true author.

    At least one true author must be a candidate, or be PAN's mark for an author who is not a candidate.
    """
    true_authors = [answer.text.author for answer in answers]
    if not all(true_authors) or set(true_authors).isdisjoint([*candidates, PAN_UNKNOWN_AUTHOR]):
        return None
    return attribution_measures(
        [author if author in candidates else None for author in true_authors],
        [answer.author for answer in answers],
        [answer.closest for answer in answers],
    )
