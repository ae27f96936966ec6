"""Verification: whether a questioned text is by the author of the known ones."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from dtgrams.api.verification_task import VerificationTask
from dtgrams.evaluation.pan import aligned, pan_measures
from dtgrams.features.names import DEFAULT_FEATURE_SET
from dtgrams.methods.calibration.ratios import Calibration, Evidence, answer_scores
from dtgrams.methods.classifiers.graphs import Compare, similarities
from dtgrams.methods.reasons import TextReasons
from dtgrams.methods.verification.graphs import GraphVerifier
from dtgrams.methods.verification.verifier import Verifier
from dtgrams.report.citations import describe_method, method_note, parser_sentence
from dtgrams.report.grams.patterns import PatternFinder
from dtgrams.report.pages import render

_KNOWN = "the known texts"
_WEIGHING = (
    "Logistic regression turned it into a likelihood ratio, which was held within its empirical bounds "
    "([@vergeer2016]), and drawn towards 1 where the references were few or unlike the texts."
)


@dataclass(frozen=True)
class Verification:
    """The result of `verify`.

    Attributes:
        scores: By problem name, to four decimals. Above 0.5 says "same author", and exactly 0.5 "don't know".
        ratios: Likelihood ratios, same author against another, by problem name. Empty for `isg`, which gives none.
        measures: PAN's measures of the scores and Cllr, if the truth is known.
        weighed: For each ratio, its evidence and the calibration that weighed it.
        refusals: Why a problem was not answered. Its score is 0.5.
        task, settings: What was asked.
    """

    scores: dict[str, float]
    ratios: dict[str, float]
    measures: dict[str, object] | None
    weighed: dict[str, tuple[Evidence, Calibration]]
    refusals: dict[str, str]
    task: VerificationTask = field(repr=False)
    settings: dict[str, object]

    def verdict(self, name: str) -> str:
        """The answer to the problem of that name, in words."""
        score = self.scores[name]
        return "don't know" if score == 0.5 else "same author" if score > 0.5 else "different authors"

    def cautions(self, name: str) -> list[str]:
        """Why a problem's ratio was drawn towards 1, if it was by a tenth or more."""
        trust = self.weighed[name][0].trust if name in self.weighed else {}
        return [_CAUTIONS[condition] for condition, share in trust.items() if share <= 0.9]

    def explanation(self) -> str:
        """An HTML page with the reasons for each answer."""
        finder, task, patterns = PatternFinder(), self.task, {}
        for problem in (problem for problem in task.problems if problem.name in self.weighed):
            known = [replace(each, author=_KNOWN) for each in problem.known]
            grounds = TextReasons(problem.unknown, known, list(self.weighed[problem.name][0].reasons()))
            patterns[problem.name] = finder.patterns([grounds], [_KNOWN])
        sentences = [
            describe_method(task.method, self.settings),
            f"There were {len(task.background):,} background texts and {len(task.training):,} training problems.",
            _WEIGHING * (task.method != "isg"),
            parser_sentence(task.models),
        ]
        return render("verification.html", result=self, patterns=patterns, note=method_note(sentences))


_CAUTIONS = {
    "likeness": "the references are unlike these texts",
    "references": "there are few references",
    "reference authors": "the references are by few authors",
    "length": "there is little text",
}


def verify(
    task: VerificationTask,
    *,
    rule: str = "extrinsic",
    by: str = "profile",
    feature_set: str = DEFAULT_FEATURE_SET,
    wordnet: str | None = None,
    compare: Compare = similarities,
) -> Verification:
    """Say for each problem whether its texts have one author.

    Args:
        task: What `prepare` returned.
        rule, by, feature_set, wordnet: For `isg`; see `GraphVerifier`.
        compare: For `isg`, what compares the graphs. `comparing_on(spark)` does so on Spark.

    Example:
        result = verify(prepare("pan15/test", train="pan15/train", models="compact"))
        print(result.verdict("EN001"), result.ratios["EN001"], result.measures["auc"])
    """
    names, weighed = [problem.name for problem in task.problems], {}
    if task.method == "isg":
        graphs = GraphVerifier(rule, by, feature_set, task.background, wordnet, compare)
        found, ratios = graphs.fit(task.training).predict_proba(task.problems)[:, 1], {}
    else:
        verifier = Verifier(task.method, task.background, task.statistics).fit(task.training, task.training_answers)
        for name, evidence in zip(names, verifier.evidence(task.problems), strict=True):
            weighed[name] = evidence, verifier.calibrations_[evidence.calibration]
        ratios = {name: math.exp(evidence.log_ratio(calibration)) for name, (evidence, calibration) in weighed.items()}
        found = answer_scores(np.array(list(ratios.values())))
    # Rounded before they are measured, so that scoring the answers file gives the same figures.
    scores = {name: round(float(value), 4) for name, value in zip(names, found, strict=True)}
    scores |= dict.fromkeys(task.refusals, 0.5)
    measures = pan_measures(*aligned(scores, task.truth)) if task.truth else None
    settings: dict[str, object] = {"rule": rule, "by": by, "feature set": feature_set} if task.method == "isg" else {}
    return Verification(scores, ratios, measures, weighed, task.refusals, task, settings)
