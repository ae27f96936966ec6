"""Attribution: which of several candidates wrote each unknown text, if any did.

The candidates are the authors of the known texts. A problem is one set of candidates with its unknown texts. A
benchmark's folder, such as one from the PAN shared tasks, may hold several problems.
"""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from dtgrams.api.parsing import CorpusParser, read_background, warn_of_refusals
from dtgrams.corpus.attribution_input import AttributionProblem, read_attribution_input
from dtgrams.corpus.entries import Corpus
from dtgrams.corpus.pan.answers import PAN_UNKNOWN_AUTHOR
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation.measures import attribution_measures
from dtgrams.methods.answers import Answer
from dtgrams.methods.attribution import AttributionTask
from dtgrams.methods.background.selection import Background
from dtgrams.methods.calibration.decision import decision_rule
from dtgrams.methods.options import AttributionOptions, attribution_options
from dtgrams.progress import log
from dtgrams.report.citations import MethodNote
from dtgrams.report.explanation import MAX_RANKED_CANDIDATES, Explanation, attribution_note, find_patterns

COLUMNS = ("id", "author", "closest", "probability", "caution", "method", "ranking")
# Unknown texts with the same `group` get one answer. `together=True` puts them all in a group of this name.
_GROUP_OF_ALL = "together"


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
    method: str = "auto",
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
        background: Other people's texts, or a file of their statistics from `dtgrams export reference`. It shows the
            method `adapted` what is usual in each language.
        method: A method's name. Within one language, `auto` is `blend`, which mixes character and word n-grams. Across
            languages it is `adapted`, which compares syntax.
        closed: Whether some candidate wrote each text, so that one is always named. By default this holds only for
            the folder of a closed-set benchmark.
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
    """
    if against and not explain:
        raise SettingsError("--against chooses the candidate for --explain, and does nothing without it")
    other_texts = read_background(background, language)
    options = attribution_options(
        method,
        has_background=bool(other_texts),
        feature=feature,
        words=words,
        culling=culling,
        sample=sample,
        feature_set=feature_set,
        by=by,
        wordnet=wordnet,
        models=models,
        language=language,
    )
    inputs = read_attribution_input(problems, known, unknown)
    if closed is not None:
        inputs = [replace(problem, is_closed=closed) for problem in inputs]
    tasks = [_make_task(problem, together, other_texts, options) for problem in inputs]
    _check_answerable(inputs, tasks)
    # A task has a plan for each language of unknown texts that it can answer. A plan is across languages if some
    # candidate has no known text in that language.
    is_across = any(plan.is_across for task in tasks for plan in task.plans.values())
    if other_texts and method == "auto" and not is_across:
        log.warning("--background is not used: it is for texts in another language than the known ones")

    parser = CorpusParser(cache)
    all_answers: list[Answer] = []
    by_problem = {}
    measures = {}
    for problem, task in zip(inputs, tasks, strict=True):
        answers = task.answers(parser.parse, decision_rule(closed=problem.is_closed), explain, against)
        answers += [Answer.not_answered(unusable.text, unusable.reason) for unusable in problem.unusable]
        by_problem[problem.name] = answers
        all_answers += [_with_id_prefix(answer, problem.id_prefix) for answer in answers]
        if problem_measures := _measure(answers, task.candidates):
            measures[problem.name] = problem_measures

    note = attribution_note(
        [(task, problem.is_closed) for problem, task in zip(inputs, tasks, strict=True)], parser.label
    )
    explanation = None
    if explain:
        explanation = Explanation(all_answers, find_patterns(all_answers, models, cache), note, is_across)
    return Attribution(all_answers, by_problem, measures, note, explanation)


def answer_row(answer: Answer) -> list[object]:
    """Return an answer's cell for each of `COLUMNS`."""
    ranking = {author: round(probability, 4) for author, probability in answer.ranking[:MAX_RANKED_CANDIDATES]}
    probability = ranking[answer.closest] if answer.closest else None
    ranking_json = json.dumps(ranking, ensure_ascii=False)
    return [answer.text.id, answer.author, answer.closest, probability, answer.caution, answer.method, ranking_json]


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
