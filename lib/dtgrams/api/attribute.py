"""Attribution: which of several candidates wrote each unknown text, if any did."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from dtgrams.api.parsing import Corpus, Parsing, known_texts, unknown_texts
from dtgrams.corpus.pan.answers import NOBODY
from dtgrams.corpus.pan.attribution_problems import (
    attribution_problems,
    is_open_set,
    problem_name,
    read_attribution_problem,
)
from dtgrams.corpus.pan.verification_problems import report_unused
from dtgrams.corpus.reader import UnusableText, with_one_spelling
from dtgrams.corpus.repeats import already_known, without_repeats
from dtgrams.corpus.text.language import detect
from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation.measures import attribution_measures
from dtgrams.features.graphs.paths import feature_set_named
from dtgrams.features.graphs.synonyms import wordnet_synonyms
from dtgrams.features.names import DEFAULT_FEATURE_SET
from dtgrams.methods.attribution import Answer, AttributionTask
from dtgrams.methods.catalog import delta_options, method_named
from dtgrams.methods.planning import AttributionOptions
from dtgrams.progress import log
from dtgrams.report.citations import MethodNote
from dtgrams.report.explanation import RANKED, Explanation, attribution_note, patterns_of

TOGETHER = "together"
COLUMNS = ("id", "author", "closest", "probability", "caution", "method", "transductive", "ranking")


@dataclass(frozen=True)
class Attribution:
    """The result of `attribute`.

    Attributes:
        answers: One for each unknown text or group. Those for texts that could not be read end their problem's.
        by_problem: The same answers by their problem's name, which their ids then lack.
        measures: Accuracy, F1 and the like, for each problem whose unknown texts come with their true authors.
        note: A paragraph on the method, with references.
    """

    answers: list[Answer]
    by_problem: dict[str, list[Answer]]
    measures: dict[str, dict[str, object]]
    note: MethodNote
    _explained: Explanation | None = field(repr=False)

    @property
    def table(self) -> Any:
        """The answers as a DataFrame, with the columns of the command's CSV file."""
        import pandas as pd

        return pd.DataFrame(self.rows(), columns=COLUMNS)

    @property
    def explanation(self) -> str | None:
        """An HTML page with the reasons for each answer, if they were asked for."""
        return self._explained.page() if self._explained else None

    @property
    def patterns(self) -> Any:
        """Those reasons as a DataFrame, with a row for each answer, pattern and writer."""
        if not self._explained:
            raise SettingsError("the patterns are found only with explain=True")
        return self._explained.table()

    def rows(self) -> list[list[object]]:
        return list(map(answer_row, self.answers))

    def _repr_html_(self) -> str:
        return self._explained.page(notebook=True) if self._explained else self.table.to_html(index=False, na_rep="")


def answer_row(answer: Answer) -> list[object]:
    """A cell for each of `COLUMNS`."""
    ranking = {author: round(probability, 4) for author, probability in answer.ranking[:RANKED]}
    found = [answer.text.id, answer.author, answer.closest, ranking.get(answer.closest or "")]
    # No answer depends on the other unknown texts.
    return [*found, answer.caution, answer.method, "false", json.dumps(ranking, ensure_ascii=False)]


class _Problem(NamedTuple):
    name: str
    known: list[Document]
    unknown: list[Document]
    unusable: list[UnusableText]
    is_closed: bool
    is_benchmark: bool = True
    prefix: str = ""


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
    feature_set: str = DEFAULT_FEATURE_SET,
    by: str = "profile",
    wordnet: str | None = None,
    models: str | None = None,
    language: str | None = None,
    cache: str | None = None,
) -> Attribution:
    """Say for each unknown text which candidate wrote it, if any did. `dtgrams attribute` calls this.

    Args:
        problems: A folder in PAN'18's, PAN'19's or C10's layout, in place of `known` and `unknown`.
        known: The candidates' texts, with authors. Like the next two, a path, a DataFrame or a list of `Document`s.
        unknown: The texts to attribute. Their authors, if given, serve only for the measures.
        background: Other people's texts, or a file from `export reference`: what is usual in each language.
        method: `auto`, or a method's name.
        closed: Whether some candidate wrote each text. By default only in folders of a closed-set benchmark.
        together: Whether all unknown texts are by one writer.
        explain: Whether to find the reasons for each answer.
        against: The candidate whom those set against the closest. By default the second.
        feature: For Delta and its relatives, `svm`, `xgboost`, `doc2vec` and `cnn`.
        words, culling, sample: For Delta and its relatives; see `DeltaClassifier`.
        feature_set, by, wordnet: For `isg`; see `GraphClassifier`.
        models: `auto` (the default), `compact`, `official`, or a folder in Stanza's layout.
        language, cache: How to parse; see `Parsing`.

    Example:
        for answer in attribute(known="candidates", unknown="letters").answers:
            print(answer.text.id, answer.author or "nobody", answer.closest, answer.probability)
    """
    choices = choices_of(method, feature, (words, culling, sample), feature_set, by, wordnet, models)
    parsing = Parsing(language=language, cache=cache)
    others = parsing.read_background(background)
    inquiries = []
    for problem in map(_each_text_once, _read_problems(problems, known, unknown)):
        texts = [replace(text, group=TOGETHER) for text in problem.unknown] if together else problem.unknown
        try:
            inquiry = AttributionTask(parsing.in_language(problem.known), parsing.in_language(texts), others, choices)
        except InputError as error:
            raise InputError(f"{problem.name}: {error}") from error
        inquiries.append((problem, inquiry))
    _report_refusals(inquiries)

    answers: list[Answer] = []
    by_problem, measures = {}, {}
    closures = [problem.is_closed if closed is None else closed for problem, _ in inquiries]
    for (problem, inquiry), is_closed in zip(inquiries, closures, strict=True):
        found = inquiry.answers(parsing.using, is_closed, explain, against)
        found += [Answer.refusing(each.text, each.reason) for each in problem.unusable]
        answers += [replace(each, text=replace(each.text, id=problem.prefix + each.text.id)) for each in found]
        by_problem[problem.name] = found
        true = [answer.text.author for answer in found]
        if all(true) and set(true) & {*inquiry.candidates, NOBODY}:
            measures[problem.name] = attribution_measures(
                [author if author in inquiry.candidates else None for author in true],
                [answer.author for answer in found],
                [answer.closest for answer in found],
            )
    note = attribution_note(list(zip((inquiry for _, inquiry in inquiries), closures, strict=True)), parsing.label)
    is_across = any(plan.is_across for _, inquiry in inquiries for plan in inquiry.plans.values())
    explained = Explanation(answers, patterns_of(answers, models, cache), note, is_across) if explain else None
    return Attribution(answers, by_problem, measures, note, explained)


def choices_of(
    method: str,
    feature: str | None,
    delta: tuple[int | None, float | None, int | None],
    feature_set: str,
    by: str,
    wordnet: str | None,
    models: str | None,
) -> AttributionOptions:
    """`attribute`'s options, checked. `delta` has its words, culling and sample."""
    declared = method_named(method)
    if feature and declared.trees != "by feature":
        raise SettingsError(f"'{method}' has features of its own: --feature is for Delta, svm and their like")
    if declared.is_delta:
        return AttributionOptions(method, feature, {declared.name: delta_options(*delta)}, models)
    if any(each is not None for each in delta):
        raise SettingsError(f"--words, --culling and --sample are for Delta and its relatives, and not for '{method}'")
    if declared.name != "isg":
        return AttributionOptions(method, feature, models=models)
    feature_set_named(feature_set)
    if wordnet:
        wordnet_synonyms(wordnet)
    return AttributionOptions(method, feature_set, {"isg": {"by": by, "wordnet": wordnet}}, models)


def _each_text_once(problem: _Problem) -> _Problem:
    """A benchmark's own repeats are answered, since its published figures count them."""
    unknown = with_one_spelling(problem.unknown, problem.known)
    repeated = already_known(problem.known, unknown, refuse=not problem.is_benchmark)
    refused = {each.text for each in repeated}
    return problem._replace(
        known=without_repeats(problem.known),
        unknown=[text for text in unknown if text not in refused],
        unusable=[*problem.unusable, *repeated],
    )


def _report_refusals(inquiries: list[tuple[_Problem, AttributionTask]]) -> None:
    """Before the work starts. If it would answer nothing, it does not."""
    reasons = [
        *(str(error) for _, inquiry in inquiries for error in inquiry.refusals.values()),
        *(f"{each.where}: {each.reason}" for problem, _ in inquiries for each in problem.unusable),
    ]
    if not any(inquiry.plans for _, inquiry in inquiries):
        raise InputError(reasons[0] if reasons else "there are no unknown texts")
    for reason in list(dict.fromkeys(reasons))[:10]:
        log.warning(f"will not be answered: {reason}")


def _read_problems(problems: str | None, known: Corpus | None, unknown: Corpus | None) -> Iterator[_Problem]:
    is_path, has_known, has_unknown = isinstance(known, str | PathLike), _is_given(known), _is_given(unknown)
    root = str(problems or (known if is_path and attribution_problems(str(known)) else ""))
    if not root and has_known and has_unknown:
        name = str(known) if is_path else "known"
        yield _Problem(name, known_texts(known), *unknown_texts(unknown), is_closed=False, is_benchmark=False)
    elif not root or (problems and (has_known or has_unknown)):
        raise SettingsError("give either --known and --unknown, or one folder of problems")
    elif folders := attribution_problems(root):
        is_closed = not any(map(is_open_set, folders))
        if folders != [root]:
            report_unused(Path(root), {*(Path(each).name for each in folders), "collection-info.json"}, "no problem")
        for folder in folders:
            own, texts, unusable = read_attribution_problem(folder)
            if has_unknown and folders == [root]:
                texts, unusable = unknown_texts(unknown)
                is_closed &= (
                    isinstance(unknown, str | PathLike) and Path(unknown).resolve().parent == Path(root).resolve()
                )
            # A problem is in one language.
            language = detect(" ".join(text.text[:1_000] for text in own))[0]
            own, texts = ([replace(text, language=language) for text in each] for each in (own, texts))
            prefix = "" if folders == [root] else f"{Path(folder).name}/"
            yield _Problem(problem_name(folder), own, texts, unusable, is_closed, not has_unknown, prefix)
    else:
        train, test = (sorted(Path(root).glob(f"*{side}")) for side in ("train", "test"))
        if (len(train), len(test)) != (1, 1):
            raise InputError(f"{root}: expected PAN'18 or PAN'19 problems, or a train and a test folder as in C10")
        report_unused(Path(root), {train[0].name, test[0].name}, "in neither the train nor the test folder")
        yield _Problem(root, known_texts(train[0]), *unknown_texts(test[0]), is_closed=True)


def _is_given(corpus: Corpus | None) -> bool:
    return corpus is not None and (isinstance(corpus, PathLike) or len(corpus) > 0)
