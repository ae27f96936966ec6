"""Verification: whether a questioned text is by the author of the known texts.

One such question is a problem. Its texts are measured against references, which are texts by other people. File
formats, scores and measures are those of PAN, the shared tasks on authorship analysis.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from dtgrams.api.verification_task import VerificationTask, prepare_verification
from dtgrams.corpus.entries import Corpus
from dtgrams.errors import SettingsError
from dtgrams.evaluation.pan import align_answers, pan_measures
from dtgrams.features.names import DEFAULT_FEATURE_SET
from dtgrams.methods.calibration.ratios import Calibration, Evidence, answer_scores
from dtgrams.methods.classifiers.graphs import Compare, similarities
from dtgrams.methods.options import check_graph_options, refuse_options
from dtgrams.methods.reasons import TextReasons
from dtgrams.methods.verification.graphs import GraphVerifier
from dtgrams.methods.verification.verifier import Verifier
from dtgrams.report.citations import MethodNote, describe_method, method_note, parser_sentence
from dtgrams.report.grams.patterns import PatternFinder
from dtgrams.report.pages import render

# PAN's score for "don't know".
_UNDECIDED = 0.5
# What the explanation calls the known author, who may have no name.
_KNOWN_AUTHOR = "the known texts"
# In `Verification.note` this follows a sentence on the method's score, which is what "it" refers to. `method_note`
# turns `[@vergeer2016]` into a citation. That paper's bounds are the most extreme ratios that solved problems justify.
_CALIBRATION_SENTENCE = (
    "Logistic regression turned it into a likelihood ratio, which was held within its empirical bounds "
    "([@vergeer2016]), and drawn towards 1 where the references were few or unlike the texts."
)
# A likelihood ratio needs four conditions to be reliable, such as enough text. Each gets a "trust" from 0 (not met) to
# 1 (fully met). The ratio's logarithm is multiplied by all four trusts, so a low one draws the ratio towards 1.
# These are the warnings that the user sees for a condition whose trust is at most `_MAX_TRUST_WITH_CAUTION`.
_CAUTION_BY_CONDITION = {
    "likeness": "the references are unlike these texts",
    "references": "there are few references",
    "reference authors": "the references are by few authors",
    "length": "there is little text",
}
_MAX_TRUST_WITH_CAUTION = 0.9


class GraphOptions(NamedTuple):
    """The options of the `isg` method, which compares integrated syntactic graphs. `verify` describes each."""

    rule: str
    by: str
    feature_set: str
    wordnet: str | None


@dataclass(frozen=True)
class Verification:
    """The result of `verify`. Its dicts are keyed by the problem's name.

    Attributes:
        scores: PAN's scores, to four decimals. Above 0.5 means "same author", and exactly 0.5 "don't know".
        ratios: The likelihood ratios, same author against another. Empty for `isg`, which gives none.
        measures: PAN's measures of the scores by name, such as `auc` and `c@1`, or None if no true answers are known.
        evidence: What was measured for each ratio, and the calibration: the weights and bounds that made it a ratio.
        task: The texts that were compared.
        settings: The options of `isg`, for the paragraph in `note`. Empty for the other methods.
    """

    scores: dict[str, float]
    ratios: dict[str, float]
    measures: dict[str, object] | None
    evidence: dict[str, tuple[Evidence, Calibration]] = field(repr=False)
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

    def cautions(self, name: str) -> list[str]:
        """Return the reasons for which a problem's likelihood ratio was drawn towards 1."""
        if name not in self.evidence:
            return []
        evidence, _ = self.evidence[name]
        conditions = [condition for condition, trust in evidence.trust.items() if trust <= _MAX_TRUST_WITH_CAUTION]
        return [_CAUTION_BY_CONDITION[condition] for condition in conditions]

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
            describe_method(task.method, self.settings),
            f"There were {len(task.background):,} background texts and {len(task.training):,} training problems.",
        ]
        if task.method != "isg":
            sentences.append(_CALIBRATION_SENTENCE)
        return method_note([*sentences, parser_sentence(task.models)])

    @property
    def explanation(self) -> str:
        """An HTML page with the reasons for each answer. It is made each time it is read."""
        finder = PatternFinder()
        patterns = {}
        for problem in self.task.problems:
            if problem.name not in self.evidence:
                continue
            evidence, _ = self.evidence[problem.name]
            known = [replace(text, author=_KNOWN_AUTHOR) for text in problem.known]
            reasons = TextReasons(problem.unknown, known, list(evidence.reasons()))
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
        background: Other authors' texts of the same kind, as references. It may instead be a file from
            `dtgrams export reference`, with statistics of what is usual in each language.
        truth: A file of true answers, to compute the measures. By default the one in `problems`, if there is one.
        method: `impostors` compares character 4-grams, `lambdag` uses language models of grammar, and `combined`
            mixes several such measures. `isg` compares integrated syntactic graphs, which merge dependency trees.
        rule: For `isg`, when to say yes. `extrinsic`, the default, does so if no other author is more similar than the
            known one. `intrinsic` does so if the similarity is above its mean over the problems in `train`.
        by: For `isg`, whether to build a graph for each author (`profile`) or each text (`instance`).
        feature_set: For `isg`, the name of a way to build the graphs, such as `MorSyn`.
        wordnet: For `isg`, a WordNet folder to add synonyms from.
        models: The parser models: `auto` (the default), `compact`, `official`, `default_fast`, or a folder in Stanza's
            layout.
        language: The language of all texts. By default each text's is detected.
        cache: A folder that keeps parses for later calls.

    Returns:
        The answers, by problem name in `scores` and `ratios`, and as a DataFrame in `table`.

    Examples:
        >>> texts = dtgrams.read_table("tutorial/known")
        >>> result = dtgrams.verify(
        ...     known=texts[texts.author == "B"],
        ...     unknown="tutorial/unknown/letter.txt",
        ...     background=texts[texts.author != "B"],
        ...     method="impostors",
        ... )
        >>> result.verdict("letter.txt"), result.cautions("letter.txt")
        ('same author', ['there are few references', 'the references are by few authors'])
    """
    options = checked_graph_options(method, rule=rule, by=by, feature_set=feature_set, wordnet=wordnet)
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
    )
    return answer_problems(task, options)


def checked_graph_options(
    method: str,
    *,
    rule: str | None = None,
    by: str | None = None,
    feature_set: str | None = None,
    wordnet: str | None = None,
) -> GraphOptions:
    """Check the options of `isg`, refuse them for any other method, and fill in their defaults."""
    if method != "isg":
        refuse_options(method, "--method isg", rule=rule, by=by, feature_set=feature_set, wordnet=wordnet)
    if rule not in (None, "extrinsic", "intrinsic"):
        raise SettingsError(f"--rule must be 'extrinsic' or 'intrinsic', not '{rule}'")
    check_graph_options(feature_set, by, wordnet)
    return GraphOptions(rule or "extrinsic", by or "profile", feature_set or DEFAULT_FEATURE_SET, wordnet)


def answer_problems(task: VerificationTask, options: GraphOptions, compare: Compare = similarities) -> Verification:
    """Answer the problems that `prepare_verification` has read and parsed.

    Only `isg` uses `options` and `compare`. `compare` computes the graphs' similarities, by default in this process. A
    caller may pass a function that computes them on Spark.
    """
    names = [problem.name for problem in task.problems]
    evidence_by_name = {}
    ratios = {}
    settings: dict[str, object] = {}
    if task.method == "isg":
        graphs = GraphVerifier(options.rule, options.by, options.feature_set, task.background, options.wordnet, compare)
        values = graphs.fit(task.training).predict_proba(task.problems)[:, 1]
        settings = {"rule": options.rule, "by": options.by, "feature set": options.feature_set}
    else:
        verifier = Verifier(task.method, task.background, task.statistics).fit(task.training, task.training_answers)
        for name, evidence in zip(names, verifier.evidence(task.problems), strict=True):
            calibration = verifier.calibrations_[evidence.calibration_name]
            evidence_by_name[name] = (evidence, calibration)
            ratios[name] = math.exp(evidence.log_ratio(calibration))
        # Turn the likelihood ratios into PAN's scores from 0 to 1.
        values = answer_scores(np.array(list(ratios.values())))
    # The scores are rounded before they are measured, so that `dtgrams score` gives the same figures for their file.
    scores = {name: round(float(value), 4) for name, value in zip(names, values, strict=True)}
    scores |= dict.fromkeys(task.refusals, _UNDECIDED)
    measures = pan_measures(*align_answers(scores, task.truth)) if task.truth else None
    return Verification(scores, ratios, measures, evidence_by_name, task, settings)
