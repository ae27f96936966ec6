"""Attributing unknown texts to a set of candidates, with a calibrated model for each language of the unknown texts.

The candidates are the authors of the known texts. A question is what gets one answer: an unknown text, or a group of
unknown texts by one author. The background is texts by other people, who are never named, or their statistics.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from dtgrams.corpus.languages import assign_languages, most_common_language
from dtgrams.corpus.text.names import name_key
from dtgrams.document import Document
from dtgrams.errors import InputError, LanguageError, SettingsError
from dtgrams.features.segments import join_texts
from dtgrams.methods.answers import Answer, LanguageResult, combine_results
from dtgrams.methods.background.selection import (
    Background,
    ParseFunction,
    background_in,
    group_by_language,
    hide_in_background,
    parse_background,
    without_candidates,
)
from dtgrams.methods.base import check_known_texts
from dtgrams.methods.calibration.calibrated import Calibrated
from dtgrams.methods.calibration.decision import DecisionRule
from dtgrams.methods.options import AttributionOptions
from dtgrams.methods.planning import AttributionPlan, plan_for
from dtgrams.progress import log, progress
from dtgrams.syntax.models import Models

_TEXTS_PER_BATCH = 200


class _FittedModel(NamedTuple):
    """A fitted model, the known texts that it learnt from (parsed if need be), and its method's name for `Answer`."""

    model: Calibrated
    known: Sequence[Document]
    method_name: str


class AttributionTask:
    """One set of candidates and the questions about them. Creating it checks all input, and `answers` does the work.

    Attributes:
        candidates: The candidates' names, sorted.
        main_language: The language of most known texts. It is assumed for an unknown text whose own cannot be detected.
        questions: Each question's texts, joined into one document for each of its languages.
        plans: For each of those languages, the method, known texts and parser models to use.
        refusals: For each language without a plan, the error that says why it cannot be attributed.
    """

    def __init__(
        self,
        known: Sequence[Document],
        unknown: Sequence[Document],
        background: Background,
        options: AttributionOptions,
    ) -> None:
        self.options = options
        self.candidates = sorted({str(text.author) for text in known})
        if len(self.candidates) < 2:
            raise InputError("there is only one candidate author; attribution needs two, and `dtgrams verify` one")
        check_known_texts(known)
        self._known = assign_languages(sorted(known, key=_reading_order), options.language)
        self.main_language = most_common_language(self._known)
        self.questions = self._make_questions(unknown)
        self._background = without_candidates(background, self.candidates, self._known)
        self.plans: dict[str, AttributionPlan] = {}
        self.refusals: dict[str, LanguageError] = {}
        self._fitted: dict[str, _FittedModel] = {}
        for language in self._question_languages():
            self._plan(language)

    def learn(self, language: str, parse: ParseFunction) -> None:
        """Fit the model for unknown texts in one language now, so that the copies from `with_unknown` can use it."""
        self._plan(language)
        if language in self.plans and language not in self._fitted:
            self._fitted[language] = self._fit(self.plans[language], parse)

    def prepare_for_other_languages(self, parse: ParseFunction) -> None:
        """Parse and encode the known texts and the background, for a `parse` function that remembers its results."""
        models = self.options.models or "auto"
        parse(self._known, models, self.options.encoder)
        for language in Models.named(models).languages():
            parse(background_in(language, self._background), models, self.options.encoder)

    def with_unknown(self, unknown: Sequence[Document]) -> "AttributionTask":
        """Return a copy with other unknown texts. It answers only the languages that `learn` was called for."""
        task = copy(self)
        task.questions = self._make_questions(unknown)
        task.plans = dict(self.plans)
        task._fitted = dict(self._fitted)
        task.refusals = dict(self.refusals)
        for language in task._question_languages():
            if language not in self._fitted and language not in self.refusals:
                task.refusals[language] = LanguageError(f"the candidates were not learnt for texts in '{language}'")
        return task

    def answers(
        self, parse: ParseFunction, rule: DecisionRule, explain: bool = False, against: str | None = None
    ) -> list[Answer]:
        """Return an answer for each question.

        Args:
            parse: Parses the texts if the method needs trees, and encodes them if it needs an encoder's states.
            rule: When a candidate is named.
            explain: Whether to find the reasons for each answer.
            against: The candidate whom the reasons compare with the closest. By default the second.
        """
        rival = self._candidate_number(against) if against else None
        results_by_question = defaultdict(list)
        for language, plan in self.plans.items():
            text_by_question = self._texts_in(language)
            if not text_by_question:
                continue
            fitted = self._fitted.get(language) or self._fit(plan, parse)
            texts = list(text_by_question.values())
            if plan.models:
                texts = parse(texts, plan.models, plan.encoder)
            texts = [self.options.word_filter.apply(text) for text in texts]
            results = progress(_predict(fitted, texts), "attribute", "text", len(texts))
            for number, result in zip(text_by_question, results, strict=True):
                results_by_question[number].append(result)

        answers = []
        for number, texts in enumerate(self.questions):
            whole = replace(join_texts(texts), parse=None, states=None)
            refusals = [self.refusals[str(text.language)] for text in texts if text.language in self.refusals]
            answer = combine_results(
                whole,
                results_by_question[number],
                self.candidates,
                refusals=refusals,
                rule=rule,
                explain=explain,
                rival=rival,
            )
            answers.append(answer)
        return answers

    def _make_questions(self, unknown: Sequence[Document]) -> list[list[Document]]:
        questions = []
        for texts in group_by_writer(unknown):
            # Each question gets its languages by itself, so that no answer depends on the other unknown texts.
            labelled = assign_languages(texts, self.options.language, expected=[self.main_language])
            questions.append([join_texts(in_language) for in_language in group_by_language(labelled).values()])
        return questions

    def _question_languages(self) -> list[str]:
        return sorted({str(text.language) for question in self.questions for text in question})

    def _texts_in(self, language: str) -> dict[int, Document]:
        """Return, by question number, the text of each question that has one in this language."""
        return {
            number: text
            for number, question in enumerate(self.questions)
            for text in question
            if text.language == language
        }

    def _candidate_number(self, name: str) -> int:
        keys = [name_key(candidate) for candidate in self.candidates]
        if name_key(name) not in keys:
            raise SettingsError(f"--against {name}: there is no such candidate")
        return keys.index(name_key(name))

    def _plan(self, language: str) -> None:
        if language in self.plans or language in self.refusals:
            return
        try:
            self.plans[language] = plan_for(language, self._known, self._background, self.options)
        except LanguageError as error:
            self.refusals[language] = error

    def _fit(self, plan: AttributionPlan, parse: ParseFunction) -> _FittedModel:
        known = plan.known
        background = plan.background
        word_filter = self.options.word_filter
        if plan.models:
            known = parse(known, plan.models, plan.encoder)
        if plan.models and (plan.is_across or plan.method.takes_background or word_filter.mask_content):
            background = parse_background(background, plan.models, parse, plan.encoder)
        known = [word_filter.apply(text) for text in known]
        background = hide_in_background(background, word_filter)
        word_filter.report(known)
        method = plan.method
        log.info(f"learning {len(self.candidates):,} candidates from {len(known):,} texts with {method.name}")
        classifier = method.build(self.options.feature, 0, background, **self.options.params)
        model = Calibrated(classifier, background=background)
        model.fit(known, [text.author for text in known])
        if not plan.is_across:
            # Otherwise each Spark worker would build the calibration again, in its own copy of the model.
            model.prepare_for_known_language()
        is_as_asked = self.options.method != "auto" and not method.encoder
        return _FittedModel(model, known, self.options.method if is_as_asked else method.name)


def _predict(fitted: _FittedModel, texts: list[Document]) -> Iterator[LanguageResult]:
    """Yield the result for each text. They are scored in batches, which bounds the memory."""
    for start in range(0, len(texts), _TEXTS_PER_BATCH):
        batch = texts[start : start + _TEXTS_PER_BATCH]
        log_ratios, abstentions = fitted.model.weigh(batch)
        for index, text in enumerate(batch):
            find_reasons = partial(fitted.model.method_.reasons, text)
            yield LanguageResult(
                text, fitted.known, log_ratios[index], abstentions[index], fitted.method_name, find_reasons
            )


def group_by_writer(texts: Iterable[Document]) -> Iterator[list[Document]]:
    """Yield the texts of each `group`, and every other text alone, in the order in which they first appear.

    A group's texts take its name as their id. They keep their author only if all have the same one.
    """
    groups = defaultdict(list)
    for index, text in enumerate(texts):
        groups[text.group or index].append(text)
    for members in groups.values():
        name = members[0].group
        if not name:
            yield members
            continue
        author = members[0].author if len({text.author for text in members}) == 1 else None
        yield [replace(text, id=name, author=author) for text in sorted(members, key=_reading_order)]


def _reading_order(text: Document) -> tuple:
    """Sort by author and then by id, with 9 before 10, so that no result depends on the order of the input."""
    return text.author or "", len(text.id), text.id, text.text
