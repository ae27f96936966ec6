"""Verification: whether a questioned text is by the author of the known texts.

One such question is a problem. Its texts are measured against references, which are texts by other people. File
formats, scores and measures are those of PAN, the shared tasks on authorship analysis.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from dtgrams.api.verification_task import VerificationTask, prepare_verification
from dtgrams.corpus.entries import Corpus
from dtgrams.corpus.files.word_lists import WordList
from dtgrams.errors import SettingsError
from dtgrams.evaluation.pan import align_answers, pan_measures
from dtgrams.features.names import DEFAULT_FEATURE_SET
from dtgrams.features.word_filter import WordFilter
from dtgrams.methods.calibration.model import UNLIKE_COHORT
from dtgrams.methods.calibration.validation import Validation
from dtgrams.methods.classifiers.graphs import Compare, similarities
from dtgrams.methods.options import check_graph_options, refuse_options
from dtgrams.methods.reasons import TextReasons
from dtgrams.methods.verification.graphs import GraphVerifier
from dtgrams.methods.verification.verifier import Assessment, Verifier
from dtgrams.report.citations import MethodNote, describe_method, encoder_sentences, method_note, parser_sentence
from dtgrams.report.grams.pattern_finder import PatternFinder
from dtgrams.report.pages import render
from dtgrams.report.validation import ValidationSummary, summarise_validation

# PAN's score for "don't know".
_UNDECIDED = 0.5
# Between this likelihood ratio and its inverse, the answer is "don't know".
UNDECIDED_RATIO = 1.1
# What the explanation calls the known author, who may have no name.
_KNOWN_AUTHOR = "the known texts"
# In `Verification.note` this follows a sentence on the method's score, which is what "it" refers to. `method_note`
# turns `[@vergeer2016]` into a citation. That paper's bounds are the most extreme ratios that solved problems justify.
_CALIBRATION_SENTENCE = (
    "It was normalised against the references, and a logistic model that was fitted on many corpora turned it into a "
    "likelihood ratio, which was held within its empirical bounds ([@vergeer2016])."
)
# With less than these, an answer comes with a caution.
_ENOUGH_REFERENCES = 20
_ENOUGH_PEOPLE = 5
_ENOUGH_CHARS = 1_000


class GraphOptions(NamedTuple):
    """The options of the `isg` method, which compares integrated syntactic graphs. `verify` describes each."""

    rule: str
    by: str
    feature_set: str
    wordnet: str | None

    @property
    def is_calibrated(self) -> bool:
        return self.rule == "calibrated"


@dataclass(frozen=True)
class Verification:
    """The result of `verify`. Its dicts are keyed by the problem's name.

    Attributes:
        scores: PAN's scores, to four decimals. Above 0.5 means "same author", and exactly 0.5 "don't know".
        ratios: The likelihood ratios, same author against another. Empty with the graph paper's rules.
        measures: PAN's measures of the scores by name, such as `auc` and `c@1`, or None if no true answers are known.
        evidence: What each ratio rests on: its terms, the amounts of text, and any reason to abstain.
        task: The texts that were compared.
        settings: The options of `isg`, for the paragraph in `note`. Empty for the other methods.
    """

    scores: dict[str, float]
    ratios: dict[str, float]
    measures: dict[str, object] | None
    evidence: dict[str, Assessment] = field(repr=False)
    task: VerificationTask = field(repr=False)
    settings: dict[str, object] = field(repr=False)

    @property
    def refusals(self) -> dict[str, str]:
        """For each problem that was not answered, the reason. Such a problem's score is 0.5."""
        return self.task.refusals

    def verdict(self, name: str) -> str:
        """Return the answer to a problem in words."""
        if self.scores[name] == _UNDECIDED:
            return "don't know"
        return "same author" if self.scores[name] > _UNDECIDED else "different authors"

    def uses_subject(self, name: str) -> bool:
        """Return whether the answer to a problem also rests on what its texts are about."""
        return name in self.evidence and self.evidence[name].uses_subject

    def cautions(self, name: str) -> list[str]:
        """Return the reasons to be wary of a problem's likelihood ratio."""
        if name not in self.evidence:
            return []
        assessment = self.evidence[name]
        conditions = assessment.conditions
        applies = {
            "the references are unlike these texts": assessment.abstention == UNLIKE_COHORT,
            "there are few references": conditions["references"] < _ENOUGH_REFERENCES,
            # One of the people is the known author.
            "the references are by few authors": conditions["people"] - 1 < _ENOUGH_PEOPLE,
            "there is little text": min(conditions["characters"], conditions["known characters"]) < _ENOUGH_CHARS,
            "the texts' subject was used as well as their style": self.uses_subject(name),
        }
        return [caution for caution in applies if applies[caution]]

    @property
    def validations(self) -> list[ValidationSummary]:
        """The tests of the calibration on training problems or on pairs from the background, with each one's `cllr`."""
        distinct: dict[int, Validation] = {}
        for assessment in self.evidence.values():
            if assessment.validation:
                distinct[id(assessment.validation)] = assessment.validation
        return [summarise_validation(validation, UNDECIDED_RATIO) for validation in distinct.values()]

    @property
    def table(self) -> Any:
        """The answers as a DataFrame, with the columns `id`, `verdict`, `score`, `likelihood_ratio` and `caution`."""
        import pandas as pd

        rows = []
        for name, score in self.scores.items():
            caution = (
                f"not answered: {self.refusals[name]}" if name in self.refusals else "; ".join(self.cautions(name))
            )
            rows.append((name, self.verdict(name), score, self.ratios.get(name), caution))
        return pd.DataFrame(rows, columns=["id", "verdict", "score", "likelihood_ratio", "caution"])

    @property
    def note(self) -> MethodNote:
        """A paragraph that describes the method, with the publications that it cites."""
        task = self.task
        sentences = [
            task.word_filter.describe(),
            describe_method(task.method, self.settings),
            encoder_sentences(task.encoder, task.with_subject),
            f"There were {len(task.background):,} background texts and {len(task.training):,} training problems.",
        ]
        if task.is_calibrated:
            sentences += [_CALIBRATION_SENTENCE, *(validation.sentence for validation in self.validations)]
        return method_note([*sentences, parser_sentence(task.models)])

    @property
    def explanation(self) -> str:
        """An HTML page with the reasons for each answer. It is made each time it is read."""
        finder = PatternFinder()
        patterns = {}
        for problem in self.task.problems:
            if problem.name not in self.evidence:
                continue
            known = [replace(text, author=_KNOWN_AUTHOR) for text in problem.known]
            reasons = TextReasons(problem.unknown, known, list(self.evidence[problem.name].reasons()))
            patterns[problem.name] = finder.patterns([reasons], [_KNOWN_AUTHOR])
        return render("verification.html", result=self, patterns=patterns, note=self.note)

    def _repr_html_(self) -> str:
        return self.table.to_html(index=False, na_rep="")


def verify(
    problems: str | None = None,
    *,
    known: Corpus | None = None,
    unknown: Corpus | None = None,
    train: str | None = None,
    background: Corpus | None = None,
    truth: str | None = None,
    method: str = "combined",
    rule: str | None = None,
    by: str | None = None,
    feature_set: str | None = None,
    wordnet: str | None = None,
    models: str | None = None,
    language: str | None = None,
    cache: str | None = None,
    encoder: bool | str | None = None,
    with_subject: bool = False,
    word_list: WordList | None = None,
    stop_list: WordList | None = None,
    delete_pronouns: bool = False,
    mask_content: bool = False,
) -> Verification:
    """Say for each questioned text whether the author of the known texts wrote it. This is `dtgrams verify`.

    An option that does not apply to the chosen method raises an error.

    Args:
        problems: In place of `known` and `unknown`, problems as in the PAN shared tasks: a folder with a subfolder for
            each, or a `pairs.jsonl` with a line for each.
        known: One author's texts, in any form that `read_corpus` takes.
        unknown: The questioned texts. Each makes a problem, which is named by the text's id.
        train: A folder of solved problems, with a truth file. They calibrate the likelihood ratios, and their texts
            serve as references: the other people's texts that a problem is measured against.
        background: Other authors' texts of the same kind, as references. If they have authors, pairs of them test and
            adjust the calibration. It may instead be a file from `dtgrams export reference`, with statistics of what is
            usual in each language.
        truth: A file of true answers, to compute the measures. By default the one in `problems`, if there is one.
        method: `combined` compares several kinds of n-gram, and needs no parser within one language. `impostors`
            compares character 4-grams, `lambdag` uses language models of grammar, and `isg` compares integrated
            syntactic graphs, which merge dependency trees.
        rule: For `isg`, how to decide. `calibrated` gives likelihood ratios, as the other methods do. The graph paper's
            `extrinsic` rule says yes if no other author is more similar than the known one, and its `intrinsic` rule if
            the similarity is above its mean over the problems in `train`. The default is `calibrated` if there is
            `train` or `background` and no `by`, and otherwise `extrinsic`.
        by: For `isg`, whether to build a graph for each author (`profile`) or each text (`instance`).
        feature_set: For `isg`, the name of a way to build the graphs, such as `MorSyn`.
        wordnet: For `isg`, a WordNet folder to add synonyms from.
        models: The parser models: `auto` (the default), `compact`, `official`, `default_fast`, or a folder in Stanza's
            layout.
        language: The language of all texts. By default each text's is detected.
        cache: A folder that keeps parses, and an encoder's states, for later calls.
        encoder: Across languages, adds a multilingual encoder's view of the function words. It is True for the default
            encoder, or the name of any on the Hugging Face hub, or a folder. It needs the extra `encoder`.
        with_subject: Across languages, also adds what the texts are about. That is right more often, but it is no
            longer style alone. It implies `encoder`.
        word_list: The only words that are counted, as a file's path or a list. Every other word is hidden.
        stop_list: Words to hide, as a file's path or a list.
        delete_pronouns: Whether to hide personal, possessive and reflexive pronouns.
        mask_content: Whether to hide nouns, names, full verbs, adjectives and numbers. This needs the parser.

    Returns:
        The answers, by problem name in `scores` and `ratios`, and as a DataFrame in `table`.

    Examples:
        >>> texts = dtgrams.read_table("tutorial/known")
        >>> result = dtgrams.verify(
        ...     known=texts[texts.author == "B"],
        ...     unknown="tutorial/unknown/letter.txt",
        ...     background=texts[texts.author != "B"],
        ... )
        >>> result.verdict("letter.txt"), result.cautions("letter.txt")
        ('same author', ['the references are by few authors'])
    """
    has_references = train is not None or background is not None
    options = checked_graph_options(method, has_references, rule=rule, by=by, feature_set=feature_set, wordnet=wordnet)
    task = prepare_verification(
        problems,
        known=known,
        unknown=unknown,
        train=train,
        background=background,
        truth=truth,
        method=method,
        models=models,
        language=language,
        cache=cache,
        is_calibrated=options.is_calibrated,
        encoder=encoder,
        with_subject=with_subject,
        word_filter=WordFilter.of(word_list, stop_list, delete_pronouns, mask_content),
    )
    return answer_problems(task, options)


def checked_graph_options(
    method: str,
    prefers_calibrated: bool = False,
    *,
    rule: str | None = None,
    by: str | None = None,
    feature_set: str | None = None,
    wordnet: str | None = None,
) -> GraphOptions:
    """Check the options of `isg`, refuse them for any other method, and fill in their defaults.

    `prefers_calibrated` says whether the default rule for `isg` may be `calibrated`, which needs references.
    """
    if method != "isg":
        refuse_options(method, "--method isg", rule=rule, by=by, feature_set=feature_set, wordnet=wordnet)
    if rule not in (None, "calibrated", "extrinsic", "intrinsic"):
        raise SettingsError(f"--rule must be 'calibrated', 'extrinsic' or 'intrinsic', not '{rule}'")
    if rule == "calibrated" and by:
        raise SettingsError("--by is for --rule extrinsic and --rule intrinsic")
    check_graph_options(feature_set, by, wordnet)
    if rule is None:
        rule = "calibrated" if method != "isg" or (prefers_calibrated and not by) else "extrinsic"
    return GraphOptions(rule, by or "profile", feature_set or DEFAULT_FEATURE_SET, wordnet)


def answer_problems(task: VerificationTask, options: GraphOptions, compare: Compare = similarities) -> Verification:
    """Answer the problems that `prepare_verification` has read and parsed.

    Only the graph paper's rules use `compare`, which computes the graphs' similarities, by default in this process. A
    caller may pass a function that computes them on Spark.
    """
    names = [problem.name for problem in task.problems]
    assessments = {}
    ratios = {}
    settings: dict[str, object] = {}
    if task.method == "isg":
        settings = {"rule": options.rule, "feature set": options.feature_set}
    if task.is_calibrated:
        verifier = Verifier(
            task.method,
            task.background,
            task.statistics,
            options.feature_set,
            options.wordnet,
            encoder=bool(task.encoder),
            with_subject=task.with_subject,
        )
        verifier.fit(task.training, task.training_answers)
        assessments = dict(zip(names, verifier.assess(task.problems), strict=True))
        ratios = {name: math.exp(assessment.log_ratio) for name, assessment in assessments.items()}
        values = [_pan_score(ratio) for ratio in ratios.values()]
    else:
        graphs = GraphVerifier(options.rule, options.by, options.feature_set, task.background, options.wordnet, compare)
        values = graphs.fit(task.training).predict_proba(task.problems)[:, 1].tolist()
        settings["by"] = options.by
    # The scores are rounded before they are measured, so that `dtgrams score` gives the same figures for their file.
    scores = {name: round(float(value), 4) for name, value in zip(names, values, strict=True)}
    scores |= dict.fromkeys(task.refusals, _UNDECIDED)
    measures = pan_measures(*align_answers(scores, task.truth)) if task.truth else None
    return Verification(scores, ratios, measures, assessments, task, settings)


def _pan_score(ratio: float) -> float:
    """Return the probability of one author at even prior odds, or exactly 0.5 for "don't know"."""
    return _UNDECIDED if 1 / UNDECIDED_RATIO < ratio < UNDECIDED_RATIO else ratio / (1 + ratio)
