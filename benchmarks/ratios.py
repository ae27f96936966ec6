"""Fit and measure the likelihood ratios of `verify`.

weights      fit `BUILT_IN_CALIBRATIONS` of dtgrams.methods.calibration.ratios
backgrounds  how the ratios fare when the background is small, or of another kind than the problems
across       how they fare across languages

A background is texts by other people, which show how alike two texts by different authors usually are. A problem's
evidence is the raw scores that a calibration weighs into a ratio. Cllr is the log-likelihood-ratio cost: 0 is
perfect, and ratios with a cost of 1 or more are of no use.
"""

from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.common import format_percentage, print_table, run_command
from benchmarks.pairs import ProblemSet, bilingual_problems, english_problems, random_sample
from benchmarks.verification import PAN_SETS, read_pan_set
from dtgrams import Document, Verifier
from dtgrams.evaluation.pan import cllr
from dtgrams.features.segments import evenly_spaced
from dtgrams.methods.calibration.ratios import (
    BUILT_IN_CALIBRATIONS,
    WEIGHT_DEVIATIONS,
    Calibration,
    Evidence,
    answer_scores,
    calibrate,
)
from dtgrams.methods.verification.verifier import VERIFICATION_METHODS

DEVELOPMENT_CORPORA = {
    "news": "benchmarks/c10/C10train",
    "books": "books/en-de.jsonl",
    "speeches": "parliaments/europarl-en-de.jsonl",
}
TEST_CORPORA = {
    "news": "benchmarks/c10/C10test",
    "Reddit": "reddit-topics/askreddit-worldnews.jsonl",
    "novels": "books/en-es.jsonl",
    "speeches": "parliaments/quebec-en-fr.jsonl",
}
SMALL_BACKGROUND_SIZES = (6, 12, 25)
# Only this many problems of a corpus are tried with the small and the mixed backgrounds.
SUBSET_PROBLEMS = 30
# A score of this or more is a confident "same author", and a score of exactly a half is "don't know".
CONFIDENT_SCORE = 0.9
UNDECIDED_SCORE = 0.5
_NO_BOUNDS = (1e-9, 1e9)


class LabelledEvidence(NamedTuple):
    """The evidence of some problems, and the true answer to each."""

    evidence: list[Evidence]
    is_same_author: Sequence[bool]


class Scores(NamedTuple):
    """The problems' scores from 0 to 1, with the calibration's bounds on the ratio and without them."""

    bounded: np.ndarray
    unbounded: np.ndarray


def fit_built_in_calibrations(arguments: Namespace) -> None:
    """Print each calibration's weights and bounds, fitted to PAN's training sets and the development corpora.

    No test text is read.
    """
    _print_calibrations(["across"], _cross_language_evidence(arguments))
    # The default method's evidence includes that of the other two methods, so one pass serves all three.
    _print_calibrations(VERIFICATION_METHODS, _same_language_evidence(arguments))


def print_scores_by_background(arguments: Namespace) -> None:
    """Print how the built-in calibration does with each sort of background, on corpora that it was not fitted to."""
    problem_sets = {kind: english_problems(arguments, path, 20) for kind, path in TEST_CORPORA.items()}

    def of_other_kinds(kind: str) -> list[list[Document]]:
        return [random_sample(other.background, 60) for name, other in problem_sets.items() if name != kind]

    # For each row, a function from the problems' kind to the backgrounds that they are tried with.
    backgrounds_by_row: dict[str, Callable[[str], list[list[Document]]]] = {
        "60 texts of their kind": lambda kind: [random_sample(problem_sets[kind].background, 60)],
        "8 texts of their kind": lambda kind: [random_sample(problem_sets[kind].background, 8)],
        "60 texts of one other kind": of_other_kinds,
        "60 texts of each other kind": lambda kind: [[text for texts in of_other_kinds(kind) for text in texts]],
    }

    def rows() -> Iterator[list[object]]:
        for label, backgrounds_for in backgrounds_by_row.items():
            scores = []
            answers = []
            for kind, problem_set in problem_sets.items():
                for background in backgrounds_for(kind):
                    scores.append(_score(problem_set, background))
                    answers += problem_set.is_same_author
            yield _background_row(label, scores, np.array(answers))

    confident_columns = ["two authors at 0.9 or more", "without the bounds", "one author at 0.9 or more"]
    print_table(["background", "pairs", *confident_columns, "don't know", "Cllr"], rows())


def print_cross_language_scores(arguments: Namespace) -> None:
    """Print AUC and Cllr across languages, with the speakers who are in no problem as the background."""

    def row(corpus: str) -> list[object]:
        directions = bilingual_problems(arguments, f"parliaments/{corpus}")
        scores = np.concatenate([_score(direction, direction.background).bounded for direction in directions])
        is_same_author = np.concatenate([direction.is_same_author for direction in directions])
        low, high = stats.bootstrap(
            (is_same_author, scores),
            roc_auc_score,
            paired=True,
            n_resamples=500,
            method="percentile",
            random_state=0,
            vectorized=False,
        ).confidence_interval
        auc = f"{roc_auc_score(is_same_author, scores):.2f} ({low:.2f}–{high:.2f})"
        return [corpus, len(is_same_author), auc, cllr(scores, is_same_author)]

    corpora = ("europarl-en-de", "belgium-nl-fr", "europarl-en-fr", "europarl-en-nl")
    print_table(["across languages", "pairs", "AUC", "Cllr"], (row(corpus) for corpus in corpora))


def _print_calibrations(names: Iterable[str], batches: Iterable[LabelledEvidence]) -> None:
    """Fit each named calibration to all the evidence, and print its name, problem count, weights and bounds."""
    batches = list(batches)
    evidence = [problem_evidence for batch in batches for problem_evidence in batch.evidence]
    is_same_author = np.concatenate([batch.is_same_author for batch in batches])
    # A wide prior around zero leaves the weights to the data.
    wide_deviations = {kind: 10 * deviation for kind, deviation in WEIGHT_DEVIATIONS.items()}
    for name in names:
        zero_weights = Calibration(dict.fromkeys(BUILT_IN_CALIBRATIONS[name].weights, 0.0), (1, 1))
        fitted = calibrate(evidence, is_same_author, zero_weights, wide_deviations)
        weights = {kind: round(weight, 2) for kind, weight in fitted.weights.items()}
        bounds = [float(f"{bound:.2g}") for bound in fitted.bounds]
        print(name, len(is_same_author), weights, bounds, flush=True)


def _same_language_evidence(arguments: Namespace) -> Iterator[LabelledEvidence]:
    """Yield the evidence of English problems, with large backgrounds, small ones and mixtures of other kinds."""
    subsets = {}
    for kind, path in DEVELOPMENT_CORPORA.items():
        problems, answers, background = english_problems(arguments, path, 90)
        yield _gather_evidence(ProblemSet(problems, answers, background), random_sample(background, 150))
        subsets[kind] = ProblemSet(problems[:SUBSET_PROBLEMS], answers[:SUBSET_PROBLEMS], background)
        for size in SMALL_BACKGROUND_SIZES:
            yield _gather_evidence(subsets[kind], random_sample(background, size))

    for name in PAN_SETS:
        problems, truth = read_pan_set(arguments, name, "train")
        yield LabelledEvidence(Verifier().fit(problems, truth).training_evidence_, truth.tolist())
        chosen = evenly_spaced(len(problems), SUBSET_PROBLEMS)
        questioned_texts = [problem.unknown for problem in problems]
        subsets[name] = ProblemSet([problems[index] for index in chosen], truth[chosen].tolist(), questioned_texts)

    for name, subset in subsets.items():
        mixed_background = []
        for other_name, other_subset in subsets.items():
            if other_name != name:
                mixed_background += random_sample(other_subset.background, 25)
        yield _gather_evidence(subset, mixed_background)


def _cross_language_evidence(arguments: Namespace) -> Iterator[LabelledEvidence]:
    """Yield the evidence of cross-language problems, with backgrounds of several sizes and of the wrong kind."""
    for corpus in ("parliaments/europarl-en-de", "parliaments/belgium-nl-fr", "books/en-de"):
        for direction in bilingual_problems(arguments, corpus):
            for size in (24, 60, 600):
                yield _gather_evidence(direction, random_sample(direction.background, size))
            # A background in one language only needs the shipped statistics for the other. They are made from the
            # books, and so are not tried on them.
            if not corpus.startswith("books"):
                known_language = direction.problems[0].known[0].language
                in_known_language = [text for text in direction.background if text.language == known_language]
                yield _gather_evidence(direction, random_sample(in_known_language, 100))

    speeches = bilingual_problems(arguments, "parliaments/europarl-en-de")
    books = bilingual_problems(arguments, "books/en-de")
    for tested, other_kind in ((speeches, books), (books, speeches)):
        for direction, other_direction in zip(tested, other_kind, strict=True):
            yield _gather_evidence(direction, random_sample(other_direction.background, 200))


def _gather_evidence(problem_set: ProblemSet, background: list[Document]) -> LabelledEvidence:
    """Return the evidence that a verifier finds with this background and no training problems."""
    verifier = Verifier(background=background).fit([], [])
    return LabelledEvidence(verifier.evidence(problem_set.problems), problem_set.is_same_author)


def _score(problem_set: ProblemSet, background: list[Document]) -> Scores:
    """Score the problems by the built-in calibration.

    Its bounds alone keep most scores below 0.9, so the unbounded scores are needed to see what its other guards do.
    """
    evidence = _gather_evidence(problem_set, background).evidence

    def scores_by(calibration: Calibration) -> np.ndarray:
        return answer_scores(np.exp([problem_evidence.log_ratio(calibration) for problem_evidence in evidence]))

    built_in = BUILT_IN_CALIBRATIONS[evidence[0].calibration_name]
    return Scores(scores_by(built_in), scores_by(built_in._replace(bounds=_NO_BOUNDS)))


def _background_row(label: str, batches: list[Scores], is_same_author: np.ndarray) -> list[object]:
    bounded = np.concatenate([scores.bounded for scores in batches])
    unbounded = np.concatenate([scores.unbounded for scores in batches])
    return [
        label,
        len(is_same_author),
        format_percentage(bounded[~is_same_author] >= CONFIDENT_SCORE),
        format_percentage(unbounded[~is_same_author] >= CONFIDENT_SCORE),
        format_percentage(bounded[is_same_author] >= CONFIDENT_SCORE),
        format_percentage(bounded == UNDECIDED_SCORE),
        cllr(bounded, is_same_author),
    ]


if __name__ == "__main__":
    run_command(
        __doc__,
        {
            "weights": fit_built_in_calibrations,
            "backgrounds": print_scores_by_background,
            "across": print_cross_language_scores,
        },
    )
