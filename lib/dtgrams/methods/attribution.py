"""From known and unknown texts to answers that name a candidate only where one fits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from dtgrams.corpus.text.names import name_key
from dtgrams.corpus.text.words import text_length
from dtgrams.document import Document
from dtgrams.errors import InputError, LanguageError, SettingsError
from dtgrams.features.segments import join_texts
from dtgrams.methods.background.selection import Background, group_by_language, without_candidates
from dtgrams.methods.background.statistics import BackgroundStatistics
from dtgrams.methods.base import check_known_texts
from dtgrams.methods.calibration.calibrated import MAX_DOMAIN_SHIFT, Calibrated
from dtgrams.methods.planning import AttributionOptions, AttributionPlan, commonest, plan_for, with_languages
from dtgrams.methods.reasons import Reason, TextReasons
from dtgrams.progress import log, progress

SHORT_TEXT_CHARS = 1_000
# A candidate is named if they are likelier than all others and nobody together.
NAMING_THRESHOLD = 0.5
_AT_ONCE = 200

# Texts and the name of models in; parsed texts out.
ParseAll = Callable[[Sequence[Document], str], list[Document]]


@dataclass(frozen=True)
class Answer:
    """Who wrote an unknown text, or a group of them.

    Attributes:
        text: The text. For a group its texts are joined, and `id` is the group's name.
        author: `closest` if they fit, and otherwise None.
        ranking: Every candidate with the probability that they wrote it, best first. Empty if it was not answered.
        caution: Why the evidence is thin, or why there is no answer.
        method: The method's name.
        rival: The candidate that `closest` is set against: the second, unless another was named.
        grounds: If asked for, what speaks for `closest` against `rival`, in each of the text's languages.
    """

    text: Document
    author: str | None = None
    ranking: list[tuple[str, float]] = field(default_factory=list)
    caution: str = ""
    method: str = ""
    rival: str | None = None
    grounds: list[TextReasons] = field(default_factory=list, repr=False)

    @classmethod
    def refusing(cls, text: Document, reason: object) -> "Answer":
        return cls(text, caution=f"not answered: {reason}")

    @property
    def closest(self) -> str | None:
        return self.ranking[0][0] if self.ranking else None

    @property
    def probability(self) -> float | None:
        """That `closest` wrote it."""
        return self.ranking[0][1] if self.ranking else None


class _Finding(NamedTuple):
    """For the part of a question that is in one language."""

    text: Document
    known: Sequence[Document]
    probabilities: np.ndarray
    unlikeness: float
    method: str
    reasons: Callable[[int, int], list[Reason]]


class _Learnt(NamedTuple):
    """A fitted model, the known texts as it saw them, and its method's name."""

    model: Calibrated
    known: Sequence[Document]
    method: str


class AttributionTask:
    """One set of candidates and the unknown texts. Making it checks all input; `answers` does the work.

    Attributes:
        usual_language: The commonest among the known texts, which a text too short to tell is taken to be in.
        questions: Each unknown text, or group of them, as one text for each of its languages.
        plans: For each of those languages, how it is attributed.
        refusals: For each language that has no plan, why.
    """

    def __init__(
        self,
        known: Sequence[Document],
        unknown: Sequence[Document],
        background: Background = (),
        choices: AttributionOptions | None = None,
    ) -> None:
        self.candidates, self.choices = sorted({str(text.author) for text in known}), choices or AttributionOptions()
        if len(self.candidates) < 2:
            raise InputError("there is only one candidate author; attribution needs two, and `dtgrams verify` one")
        check_known_texts(known)
        self._known = with_languages(sorted(known, key=_in_order))
        self.usual_language = str(commonest(text.language for text in self._known))
        self.questions = self._questions(unknown)
        self._background = without_candidates(background, self.candidates, self._known)
        self.plans: dict[str, AttributionPlan] = {}
        self.refusals: dict[str, LanguageError] = {}
        self._learnt: dict[str, _Learnt] = {}
        for language in self._languages():
            self._plan(language)

    def learn(self, language: str, parse: ParseAll) -> None:
        """Fit the model for unknown texts in one language now, and keep it for later questions."""
        self._plan(language)
        if language in self.plans and language not in self._learnt:
            self._learnt[language] = self._fit(self.plans[language], parse)

    def about(self, unknown: Sequence[Document]) -> "AttributionTask":
        """The same candidates with other unknown texts. Only languages that were learnt are answered."""
        other = copy(self)
        other.questions, other.plans, other._learnt = self._questions(unknown), dict(self.plans), dict(self._learnt)
        other.refusals = {
            language: LanguageError(f"the candidates were not learnt for texts in '{language}'")
            for language in other._languages()
            if language not in self._learnt
        } | self.refusals
        return other

    def answers(
        self, parse: ParseAll, closed: bool = False, explain: bool = False, against: str | None = None
    ) -> list[Answer]:
        """One for each question. With `closed`, some candidate is taken to have written each."""
        rival = next((at for at, name in enumerate(self.candidates) if name_key(name) == name_key(against or "")), None)
        if against and rival is None:
            raise SettingsError(f"--against {against}: there is no such candidate")
        findings = defaultdict(list)
        for language, plan in self.plans.items():
            own = {at: text for at, texts in enumerate(self.questions) for text in texts if text.language == language}
            if not own:
                continue
            learnt = self._learnt.get(language) or self._fit(plan, parse)
            texts = parse(list(own.values()), plan.models) if plan.models else list(own.values())
            for place, finding in zip(own, self._findings(learnt, texts, closed), strict=True):
                findings[place].append(finding)
        return [self._answer(texts, findings[at], closed, explain, rival) for at, texts in enumerate(self.questions)]

    def _questions(self, unknown: Sequence[Document]) -> list[list[Document]]:
        labelled = (with_languages(texts, self.usual_language) for texts in _grouped(unknown))
        return [list(map(join_texts, group_by_language(texts).values())) for texts in labelled]

    def _languages(self) -> list[str]:
        return sorted({str(text.language) for question in self.questions for text in question})

    def _plan(self, language: str) -> None:
        if language not in self.plans and language not in self.refusals:
            try:
                self.plans[language] = plan_for(language, self._known, self._background, self.choices)
            except LanguageError as error:
                self.refusals[language] = error

    def _fit(self, plan: AttributionPlan, parse: ParseAll) -> _Learnt:
        known, background, method = plan.known, plan.background, plan.method
        if plan.models:
            known = parse(known, plan.models)
            background = background if isinstance(background, BackgroundStatistics) else parse(background, plan.models)
        log.info(f"learning {len(self.candidates):,} candidates from {len(known):,} texts with {method.name}")
        estimator = method.build(self.choices.feature, 0, background, **self.choices.params.get(method.name, {}))
        model = Calibrated(estimator, method.sharpness if plan.is_across else None)
        model.fit(known, [text.author for text in known])
        return _Learnt(model, known, method.name if self.choices.method == "auto" else self.choices.method)

    def _findings(self, learnt: _Learnt, texts: list[Document], closed: bool) -> Iterator[_Finding]:
        model, known, name = learnt
        for text, (shares, presence, unlikeness) in progress(_judged(model, texts), "attribute", "text", len(texts)):
            reasons = partial(model.method_.reasons, text)
            yield _Finding(text, known, shares if closed else shares * presence, unlikeness, name, reasons)

    def _answer(
        self, texts: list[Document], findings: list[_Finding], closed: bool, explain: bool, rival: int | None
    ) -> Answer:
        whole = replace(join_texts(texts), parse=None)
        left_out = [self.refusals[str(text.language)] for text in texts if text.language in self.refusals]
        if not findings:
            return Answer.refusing(whole, left_out[0])
        lengths = [text_length(each.text.text) for each in findings]
        probabilities = np.average([each.probabilities for each in findings], axis=0, weights=lengths)
        order = np.argsort(-probabilities, kind="stable")
        ranking = [(self.candidates[at], float(probabilities[at])) for at in order]
        cautions = {
            "short text": sum(lengths) < SHORT_TEXT_CHARS,
            "unlike the known texts": min(each.unlikeness for each in findings) >= MAX_DOMAIN_SHIFT,
            "no candidate stands out": ranking[0][1] <= 2 * ranking[1][1],
            **{f"some texts were left out: {reason}": True for reason in left_out},
        }
        other = int(order[1]) if rival is None or rival == order[0] else rival
        return Answer(
            whole,
            ranking[0][0] if closed or ranking[0][1] >= NAMING_THRESHOLD else None,
            ranking,
            "; ".join(caution for caution, holds in cautions.items() if holds),
            ", ".join(sorted({each.method for each in findings})),
            self.candidates[other],
            [TextReasons(each.text, each.known, each.reasons(order[0], other)) for each in findings if explain],
        )


def _judged(model: Calibrated, texts: list[Document]) -> Iterator[tuple[Document, tuple]]:
    for start in range(0, len(texts), _AT_ONCE):
        batch = texts[start : start + _AT_ONCE]
        yield from zip(batch, zip(*model.judge(batch), strict=True), strict=True)


def _grouped(texts: Iterable[Document]) -> Iterator[list[Document]]:
    """A group stands where its first text did. Its texts take its name, and keep their author if all agree."""
    groups = defaultdict(list)
    for place, text in enumerate(texts):
        groups[text.group or place].append(text)
    for own in groups.values():
        author = own[0].author if len({text.author for text in own}) == 1 else None
        yield [
            replace(text, id=text.group, author=author) if text.group else text for text in sorted(own, key=_in_order)
        ]


def _in_order(text: Document) -> tuple:
    """As a person would number them, and whatever order they were read in."""
    return text.author or "", len(text.id), text.id, text.text
