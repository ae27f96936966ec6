"""Explain the answers of `dtgrams.attribute`, and write the paragraph on their method that a user can cite.

An answer ranks the candidate authors for one unknown text. It is explained by patterns: words, characters or pieces of
dependency trees that favour the closest candidate or a rival, who is by default the runner-up. A pattern's `gram` is
its text, its `block` names its kind, and its `example` is a passage that shows it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dtgrams.document import Document
from dtgrams.features.segments import word_count
from dtgrams.language_codes import language_name
from dtgrams.methods.attribution import Answer, AttributionTask
from dtgrams.methods.background.reference import BackgroundStatistics
from dtgrams.methods.background.selection import Background
from dtgrams.methods.calibration.decision import DecisionRule
from dtgrams.methods.planning import AttributionPlan
from dtgrams.progress import progress
from dtgrams.report.citations import (
    MethodNote,
    describe_method,
    encoder_sentences,
    join_with_and,
    method_note,
    parser_sentence,
)
from dtgrams.report.grams.pattern import Pattern
from dtgrams.report.grams.pattern_finder import PatternFinder
from dtgrams.report.pages import render
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import parse_documents
from dtgrams.trees import Parse

# An answer shows only this many of its best candidates.
MAX_RANKED_CANDIDATES = 10
_PATTERN_COLUMNS = (
    "id",
    "speaks_for",
    "block",
    "gram",
    "meaning",
    "weight",
    "example",
    "writer",
    "rate",
    "unmasked_words",
)
_CALIBRATION_SENTENCE = (
    "The normalised scores were calibrated to likelihood ratios by a logistic model ([@morrison2013]) that was fitted "
    "on many other corpora, and Bayes's rule turned the ratios into probabilities."
)

# Parses of example passages, by the passage's text and language.
_ParsesByPassage = dict[tuple[str, str | None], Parse]


@dataclass(frozen=True)
class Explanation:
    """The reasons for some answers, which can be shown as a page or as a table.

    Attributes:
        answers: The answers.
        patterns: A list of patterns for each answer.
        note: The paragraph on the method, with its references.
        rule: The prior, and the probability from which a candidate was named.
        is_across: Whether any text was attributed across languages, which is far less reliable.
        has_background: Whether the user's background was used.
        uses_encoder: Whether an encoder was used, whose share in an answer no pattern shows.
        uses_subject: Whether what the texts are about was used too.
        hidden_words: A sentence on the words that were hidden, or an empty string.
    """

    answers: Sequence[Answer]
    patterns: Sequence[Sequence[Pattern]]
    note: MethodNote
    rule: DecisionRule
    is_across: bool
    has_background: bool
    uses_encoder: bool = False
    uses_subject: bool = False
    hidden_words: str = ""

    def page(self, notebook: bool = False) -> str:
        """Return an HTML page or, for a notebook, only its body."""
        return render(
            "explanation.html",
            notebook=notebook,
            answers=self.answers,
            patterns=self.patterns,
            note=self.note,
            rule_description=describe_rule(self.rule),
            is_across=self.is_across,
            has_background=self.has_background,
            uses_encoder=self.uses_encoder,
            uses_subject=self.uses_subject,
            hidden_words=self.hidden_words,
        )

    def table(self) -> Any:
        """Return a DataFrame with a row for each answer, pattern and candidate.

        `writer` is the candidate, and `rate` is how often they use the pattern per 1,000 words. Each pattern also has a
        row with no `writer`, for its rate in the unknown text. For a pattern of the masked text, `unmasked_words` has
        the words that are not starred out, separated by spaces.
        """
        import pandas as pd

        rows: list[tuple[object, ...]] = []
        for answer, patterns in zip(self.answers, self.patterns, strict=True):
            for pattern in patterns:
                speaks_for = answer.closest if pattern.weight > 0 else answer.rival
                example = pattern.example.text if pattern.example else None
                cells = (
                    answer.text.id,
                    speaks_for,
                    pattern.block,
                    pattern.gram,
                    pattern.gloss,
                    pattern.weight,
                    example,
                )
                unmasked_words = " ".join(pattern.unmasked_words) or None
                rows.append((*cells, None, pattern.rate, unmasked_words))
                rows += [(*cells, writer, rate, unmasked_words) for writer, rate in pattern.writer_rates.items()]
        return pd.DataFrame(rows, columns=_PATTERN_COLUMNS)


def find_patterns(answers: Sequence[Answer]) -> list[list[Pattern]]:
    """Return the patterns behind each answer."""
    finder = PatternFinder()
    return [
        finder.patterns(answer.reasons, _candidates_to_show(answer))
        for answer in progress(answers, "explain", "answer")
    ]


def with_parsed_examples(
    patterns_by_answer: list[list[Pattern]], models: str | None, cache: str | None
) -> list[list[Pattern]]:
    """Parse the patterns' examples if the method needed no parser, so that they can be drawn as trees.

    `models` names the parser models (None lets dtgrams choose), and `cache` is a folder that keeps parses.
    """
    parses = _parse_examples(patterns_by_answer, Models.named(models or "auto"), cache)
    with_trees = []
    for patterns in patterns_by_answer:
        with_trees.append([_with_parsed_example(pattern, parses) for pattern in patterns])
    return with_trees


def _candidates_to_show(answer: Answer) -> list[str]:
    """Return the best candidates, and the rival however low that candidate ranks."""
    return [
        name for rank, (name, _) in enumerate(answer.ranking) if rank < MAX_RANKED_CANDIDATES or name == answer.rival
    ]


def _parse_examples(patterns_by_answer: list[list[Pattern]], models: Models, cache: str | None) -> _ParsesByPassage:
    """Parse the examples that have no parse yet, except in languages whose models would have to be downloaded."""
    unparsed = set()
    for patterns in patterns_by_answer:
        for pattern in patterns:
            if pattern.example and not pattern.example.parse:
                unparsed.add((pattern.example.text, str(pattern.example.source.language)))
    languages = {language for _, language in unparsed}
    available_languages = {language for language in languages if models.has(language)}
    passages = [Document(text, language) for text, language in sorted(unparsed) if language in available_languages]
    if not passages:
        return {}
    parsed = parse_documents(passages, models.name, cache)
    return {(passage.text, passage.language): passage.trees for passage in parsed}


def _with_parsed_example(pattern: Pattern, parses: _ParsesByPassage) -> Pattern:
    """Return the pattern with a parse added to its example, if the example lacks one and `parses` has it."""
    example = pattern.example
    if not example or example.parse:
        return pattern
    parse = parses.get((example.text, example.source.language))
    return replace(pattern, example=example.with_parse(parse)) if parse else pattern


def attribution_note(tasks: Sequence[AttributionTask], rule: DecisionRule, models: str) -> MethodNote:
    """Return the paragraph that describes how some attribution tasks were answered, with its references.

    Args:
        tasks: The tasks. A task is a set of candidates and unknown texts. For each language of those texts it has a
            plan: the method and the known texts to use.
        rule: The prior, and the probability from which a candidate was named.
        models: The name of the parser and its models, or an empty string if nothing was parsed.
    """
    sentences = []
    for task in tasks:
        for plan in task.plans.values():
            # A sentence on the known texts of each of several tasks would swamp the paragraph.
            if len(tasks) == 1:
                sentences.append(_known_texts_sentence(task, plan))
            sentences += _method_sentences(task, plan)
    return method_note([*sentences, _CALIBRATION_SENTENCE, describe_rule(rule), parser_sentence(models)])


def describe_rule(rule: DecisionRule) -> str:
    """Return two sentences that state the prior, and the probability from which a candidate was named."""
    if rule.is_closed:
        prior = (
            "One of the candidates was assumed to have written each text (a prior of 1), and all were equally likely."
        )
    else:
        prior = f"The prior probability that some candidate wrote a text was {rule.prior:g}, shared equally among them."
    if rule.is_closed and rule.name_from == 0:
        return f"{prior} The closest candidate was always named."
    return f"{prior} The closest candidate was named only if their probability was at least {rule.name_from:g}."


def statistics_sentence(background: Background) -> str:
    """Return a sentence on the background: the texts or statistics that show a method what is usual in a language."""
    if isinstance(background, BackgroundStatistics):
        source = "a file of statistics, and from those that come with dtgrams if they suit the parser"
    elif background:
        source = f"{len(background):,} texts by other people, and from dtgrams' own statistics if they suit the parser"
    else:
        source = "the statistics that come with dtgrams"
    return f"The usual frequencies in each language came from {source}."


def _known_texts_sentence(task: AttributionTask, plan: AttributionPlan) -> str:
    """Return a sentence on the number, size and languages of the known texts that a plan uses."""
    languages = join_with_and(sorted({language_name(text.language) for text in plan.known}))
    words = sum(word_count(text) for text in plan.known)
    return (
        f"The {len(task.candidates):,} candidates were known from {len(plan.known):,} texts "
        f"of {words:,} words in all, in {languages}."
    )


def _method_sentences(task: AttributionTask, plan: AttributionPlan) -> Iterator[str]:
    """Yield sentences on a plan's method, and on whom its scores were normalised against."""
    method = plan.method
    yield task.options.word_filter.describe()
    yield describe_method(method.name, method.settings_with(task.options.feature, task.options.params))
    yield encoder_sentences(plan.encoder, method.with_subject)
    if method.takes_background:
        yield statistics_sentence(plan.background)
    cohort = "the other candidates"
    if plan.background and not isinstance(plan.background, BackgroundStatistics):
        cohort += f" and a background of {len(plan.background):,} texts by other people, who could not be named"
    yield f"Each candidate's scores were normalised against {cohort}."
