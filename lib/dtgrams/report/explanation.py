"""The reasons for attributions, and the paragraph on their method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from dtgrams.document import Document
from dtgrams.features.segments import word_count
from dtgrams.language_codes import language_name
from dtgrams.methods.answers import NAMING_THRESHOLD
from dtgrams.methods.attribution import Answer, AttributionTask
from dtgrams.methods.background.selection import Background
from dtgrams.methods.background.statistics import BackgroundStatistics
from dtgrams.methods.planning import AttributionPlan
from dtgrams.progress import progress
from dtgrams.report.citations import MethodNote, describe_method, join_with_and, method_note, parser_sentence
from dtgrams.report.grams.patterns import Pattern, PatternFinder
from dtgrams.report.pages import render
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import parse_documents

RANKED = 10
_PATTERN_COLUMNS = ("id", "speaks_for", "block", "gram", "meaning", "weight", "example", "writer", "rate")


@dataclass(frozen=True)
class Explanation:
    """`patterns` has a list for each answer."""

    answers: Sequence[Answer]
    patterns: Sequence[Sequence[Pattern]]
    note: MethodNote
    is_across: bool

    def page(self, notebook: bool = False) -> str:
        return render("explanation.html", notebook=notebook, **vars(self))

    def table(self) -> Any:
        """A row for each answer, pattern and writer. The unknown text's own rate has no writer."""
        import pandas as pd

        rows = [
            (answer.text.id, answer.closest if each.weight > 0 else answer.rival, *_cells(each), writer, rate)
            for answer, own in zip(self.answers, self.patterns, strict=True)
            for each in own
            for writer, rate in ((None, each.rate), *each.rates.items())
        ]
        return pd.DataFrame(rows, columns=_PATTERN_COLUMNS)


def patterns_of(answers: Sequence[Answer], models: str | None, cache: str | None) -> list[list[Pattern]]:
    """Where the method parsed nothing, the examples alone are parsed, if that needs no download."""
    finder, parser = PatternFinder(), Models.named(models or "auto")
    found = [
        finder.patterns(
            answer.reasons, [name for at, (name, _) in enumerate(answer.ranking) if at < RANKED or name == answer.rival]
        )
        for answer in progress(answers, "explain", "answer")
    ]
    bare = {
        (each.example.text, str(each.example.source.language))
        for own in found
        for each in own
        if each.example and not each.example.parse
    }
    languages = {language for language in {language for _, language in bare} if parser.has(language)}
    wanted = [Document(*each) for each in sorted(bare) if each[1] in languages]
    parsed = parse_documents(wanted, parser.name, cache) if wanted else []
    parses = {(each.text, each.language): each.trees for each in parsed}

    def with_tree(each: Pattern) -> Pattern:
        example = each.example
        parse = example and not example.parse and parses.get((example.text, example.source.language))
        return replace(each, example=example.parsed(parse)) if example and parse else each

    return [list(map(with_tree, own)) for own in found]


def attribution_note(inquiries: Sequence[tuple[AttributionTask, bool]], models: str) -> MethodNote:
    """Each inquiry comes with whether it was closed. `models` is the parser's label."""
    sentences = [
        sentence
        for inquiry, closed in inquiries
        for plan in inquiry.plans.values()
        for sentence in _sentences(inquiry, plan, closed, with_corpus=len(inquiries) == 1)
    ]
    return method_note([*dict.fromkeys(sentences), parser_sentence(models)])


def statistics_sentence(background: Background) -> str:
    """For a method that must know what is usual in each language."""
    if isinstance(background, BackgroundStatistics):
        return "What is usual in each language came from a file of statistics, or else from those of dtgrams."
    source = f"{len(background):,} texts by other people" if background else "the statistics that come with dtgrams"
    return f"What is usual in each language came from {source}."


def _sentences(inquiry: AttributionTask, plan: AttributionPlan, closed: bool, with_corpus: bool) -> list[str]:
    method, choices = plan.method, inquiry.options
    languages, words = (
        join_with_and(sorted({language_name(text.language) for text in plan.known})),
        sum(map(word_count, plan.known)),
    )
    corpus = f"The {len(inquiry.candidates):,} candidates were known from {len(plan.known):,} texts"
    calibration = "on other corpora" if plan.is_across else "on held-out works, from priors fitted on other corpora"
    return [
        f"{corpus} of {words:,} words in all, in {languages}." * with_corpus,
        describe_method(method.name, method.settings_with(choices.feature, choices.params)),
        statistics_sentence(plan.background) * method.takes_background,
        f"Probabilities were calibrated {calibration}, with all candidates equally likely beforehand.",
        "One of the candidates was taken to have written each text."
        if closed
        else f"The writer could be a stranger, and a candidate was named from a probability of {NAMING_THRESHOLD}.",
    ]


def _cells(each: Pattern) -> tuple[object, ...]:
    return each.block, each.gram, each.gloss, each.weight, each.example and each.example.text
