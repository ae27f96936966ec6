"""Authorship verification with likelihood ratios, within one language or across two.

A problem asks whether a questioned text is by the author of some known texts; those are its two sides. They are
compared with references, which are texts by other people. The references come from the background, a corpus that the
user gives for this purpose, and from the training problems.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from dtgrams.corpus.languages import assign_languages
from dtgrams.corpus.pan.verification_problems import Problem
from dtgrams.corpus.reader import as_documents
from dtgrams.document import Document
from dtgrams.errors import InputError, LanguageError, SettingsError
from dtgrams.features.names import DEFAULT_FEATURE_SET
from dtgrams.features.segments import number_keys
from dtgrams.methods.background.reference import BackgroundStatistics
from dtgrams.methods.background.selection import group_by_language
from dtgrams.methods.base import as_targets
from dtgrams.methods.calibration.model import MAX_UNLIKE, built_in_calibrations
from dtgrams.methods.calibration.validation import Adjustment, Validation, validate
from dtgrams.methods.calibration.views import NgramViews
from dtgrams.methods.reasons import Reason
from dtgrams.methods.verification.evidence import Measurement, Measurer
from dtgrams.methods.verification.graphs import GraphViews
from dtgrams.methods.verification.pairs import background_folds
from dtgrams.methods.verification.references import ReferencePool
from dtgrams.progress import log

VERIFICATION_METHODS = ("combined", "impostors", "lambdag", "isg")
_TRAINING_FOLDS = 5


class Assessment(NamedTuple):
    """The answer to one problem, and how it came about.

    Attributes:
        log_ratio: The natural logarithm of the likelihood ratio, for one author against two.
        abstention: Why the problem is outside the calibration, or an empty string if it is not.
        terms: What each view or score adds to the log ratio, before the bounds, the adjustment and any abstention.
        conditions: The amounts of text and of references, and the probability that those are `unlike` the texts.
        bounds: The smallest and the largest ratio that the built-in calibration supports.
        validation: The test of the calibration on training problems or on pairs from the background, if there was one.
        reasons: A function that returns the patterns in the questioned text that moved its main score most.
        uses_subject: Whether what the texts are about was measured too.
    """

    log_ratio: float
    abstention: str
    terms: dict[str, float]
    conditions: dict[str, float]
    bounds: tuple[float, float]
    validation: Validation | None
    reasons: Callable[[], Iterable[Reason]]
    uses_subject: bool = False


class Verifier(ClassifierMixin, BaseEstimator):
    """Says whether the texts of a `Problem` have one author, as a calibrated likelihood ratio.

    It measures the texts' similarity against references, which are texts by other people, and a logistic model turns
    the measures into a ratio. That model is built in, and is adjusted to the training problems, or else to pairs that
    are made from the background's authors. If the references are of another kind (such as genre), or if a side has
    hardly any text, the ratio is never above 1.

    The texts must be parsed (see `Parser`) for `lambdag` and `isg`, and across languages. Make problems with
    `Problem.of`, which gives each text its language.

    Args:
        method: `combined` compares several kinds of n-gram, and is the only method that works across languages. The
            others are `impostors`, `lambdag` and `isg`.
        background: Texts by other people. They and the training problems' texts are the references. At least 5 are
            needed, and dozens are better.
        statistics: Statistics of what is usual in each language, from `read_reference`. They are used across languages
            if the background has too few texts in either.
        feature_set: For `isg`, how the graphs are built; see `GraphClassifier`.
        wordnet: For `isg`, a WordNet folder to add synonyms from.
        encoder: Across languages, whether to add a multilingual encoder's view of the function words. All texts must
            then have passed through `Encoder`.
        with_subject: Whether also to add what the texts are about, as for `AdaptedClassifier`.

    Attributes:
        classes_: `[False, True]`, where True means "same author".
        background_: The background, with a language for each text.

    Examples:
        The letter is by B. Without training problems, the built-in calibration is used.

        >>> corpus = dtgrams.read_corpus("tutorial/known")
        >>> texts = [dtgrams.Document(text.text, "en", text.author) for text in corpus]
        >>> letter = dtgrams.read_corpus("tutorial/unknown/letter.txt")[0]
        >>> problems = [
        ...     dtgrams.Problem.of(name, [text for text in texts if text.author == name], letter) for name in "AB"
        ... ]
        >>> verifier = dtgrams.Verifier(background=texts).fit([], [])
        >>> verifier.predict(problems).tolist()
        [False, True]
    """

    def __init__(
        self,
        method: str = "combined",
        background: Sequence[Document] | None = None,
        statistics: BackgroundStatistics | None = None,
        feature_set: str = DEFAULT_FEATURE_SET,
        wordnet: str | None = None,
        encoder: bool = False,
        with_subject: bool = False,
    ) -> None:
        self.method = method
        self.background = background
        self.statistics = statistics
        self.feature_set = feature_set
        self.wordnet = wordnet
        self.encoder = encoder
        self.with_subject = with_subject

    def fit(self, X: Iterable[Problem], y: Any) -> Self:
        """Collect the references, and adjust the built-in calibration to the training problems.

        Args:
            X: Solved problems. There may be none.
            y: For each problem, whether its texts have one author.

        Returns:
            The fitted verifier.
        """
        problems = list(X)
        same = as_targets(y, "answer").astype(bool)
        check_training(self.method, same)
        self.classes_ = np.array([False, True])
        self.background_ = assign_languages(as_documents(self.background or ()))
        pool = ReferencePool(self.background_, problems, same.tolist())
        make_views = partial(GraphViews, self.feature_set, self.wordnet) if self.method == "isg" else NgramViews
        self.measurer_ = Measurer(
            self.method, pool, self.background_, self.statistics, make_views, self.encoder, self.with_subject
        )

        # The keys are a calibration's name for training problems, and the two sides' languages for background pairs.
        self.validations_: dict[Hashable, Validation | None] = {}
        # The keys are calibrations' names.
        self.max_unlike_: dict[str, float] = {}
        measurements = self.measurer_.measure([keep_one_known_language(problem, self.method) for problem in problems])
        for name in {measurement.calibration_name for measurement in measurements}:
            indices = np.flatnonzero([measurement.calibration_name == name for measurement in measurements])
            if len(set(same[indices])) == 2:
                # Problems with the same known texts stay in one fold.
                folds = number_keys([problems[index].known[0].text for index in indices]) % _TRAINING_FOLDS
                solved = [measurements[index] for index in indices]
                # Solved problems extend the calibration to references as unlike as theirs seem.
                unlike = [float(built_in_calibrations()[name].unlike(measured.evidence)) for measured in solved]
                self.max_unlike_[name] = max(MAX_UNLIKE, *unlike)
                built_in = _built_in(solved, self.max_unlike_[name])
                self.validations_[name] = validate(*built_in, same[indices], folds, from_background=False)
        return self

    def assess(self, X: Iterable[Problem]) -> list[Assessment]:
        """Return each problem's log ratio, together with what it rests on."""
        check_is_fitted(self)
        problems = [keep_one_known_language(problem, self.method) for problem in X]
        measurements = self.measurer_.measure(problems)
        return [self._assess(problem, measurement) for problem, measurement in zip(problems, measurements, strict=True)]

    def decision_function(self, X: Iterable[Problem]) -> np.ndarray:
        """Return the natural logarithm of each problem's likelihood ratio. Positive values favour one author."""
        return np.array([assessment.log_ratio for assessment in self.assess(X)])

    def predict_proba(self, X: Iterable[Problem]) -> np.ndarray:
        """Return each problem's probabilities of different authors and of one author, at even prior odds."""
        p_same = special.expit(self.decision_function(X))
        return np.column_stack([1 - p_same, p_same])

    def predict(self, X: Iterable[Problem]) -> np.ndarray:
        """Return for each problem whether its likelihood ratio favours one author."""
        return self.decision_function(X) > 0

    def _assess(self, problem: Problem, measurement: Measurement) -> Assessment:
        name, evidence, reasons = measurement
        calibration = built_in_calibrations()[name]
        validation = self.validations_.get(name) or self._background_validation(problem)
        adjustment = validation.adjustment if validation else Adjustment()
        max_unlike = self.max_unlike_.get(name, MAX_UNLIKE)
        [log_ratio] = adjustment.apply(*_built_in([measurement], max_unlike))
        lower, upper = calibration.bounds_for(evidence)
        conditions = {key: float(evidence[key]) for key in ("characters", "known characters", "references", "people")}
        return Assessment(
            # The built-in ratio is within the bounds already, but an adjustment may take it beyond them.
            log_ratio=float(np.clip(log_ratio, np.log(lower), np.log(upper))),
            abstention=str(calibration.abstentions(evidence, max_unlike)),
            terms={kind: float(term) for kind, term in calibration.terms(evidence).items()},
            conditions={**conditions, "unlike": float(calibration.unlike(evidence))},
            bounds=(lower, float(upper)),
            validation=validation,
            reasons=reasons,
            uses_subject=self.with_subject and len(problem.languages) > 1,
        )

    def _background_validation(self, problem: Problem) -> Validation | None:
        """Return the test on pairs from the background in a problem's languages, or None if there are too few."""
        languages = (str(problem.known[0].language), str(problem.unknown.language))
        if languages not in self.validations_:
            self.validations_[languages] = None
            if pairs := measure_background_pairs(self.measurer_, *languages):
                measurements, same, folds = zip(*pairs, strict=True)
                built_in = _built_in(measurements)
                self.validations_[languages] = validate(
                    *built_in, np.array(same), np.array(folds), from_background=True
                )
        return self.validations_[languages]


def measure_background_pairs(
    measurer: Measurer, known_language: str, questioned_language: str
) -> list[tuple[Measurement, bool, int]]:
    """Measure pairs from the references. Return each with whether it has one author, and with its fold's number."""
    pairs = []
    sides = (measurer.pool.in_language(known_language), measurer.pool.in_language(questioned_language))
    for number, fold in enumerate(background_folds(*sides)):
        try:
            measurements = measurer.measure(fold.problems, fold.people)
        except LanguageError:
            # Without the fold's people, too few texts are left to show what is usual in each language.
            return []
        pairs += [(measurement, same, number) for measurement, same in zip(measurements, fold.same, strict=True)]
    return pairs


def _built_in(measurements: Sequence[Measurement], max_unlike: float = MAX_UNLIKE) -> tuple[np.ndarray, np.ndarray]:
    """Return the log ratios that one built-in calibration gives, and whether it abstains from each."""
    calibration = built_in_calibrations()[measurements[0].calibration_name]
    evidence = {
        key: np.array([measured.evidence[key] for measured in measurements]) for key in measurements[0].evidence
    }
    return calibration.log_ratios(evidence), calibration.abstentions(evidence, max_unlike) != ""


def check_training(method: str, same: Sequence[bool] | np.ndarray) -> None:
    """Raise if the method is unknown, or if there are training problems and all have the same answer."""
    if method not in VERIFICATION_METHODS:
        raise SettingsError(f"unknown method '{method}'; choose from {', '.join(VERIFICATION_METHODS)}")
    if len(set(same)) == 1:
        raise InputError("the training problems need both answers: some by the same author and some not")


def keep_one_known_language(problem: Problem, method: str) -> Problem:
    """Return the problem with only the known texts in one language.

    That is the questioned text's language if any known text is in it, and otherwise the one with the most known text.

    Raises:
        LanguageError: If the two sides are then in different languages, and the method cannot compare those.
    """
    known_by_language = group_by_language(problem.known)
    language = problem.unknown.language
    if language not in known_by_language:
        if method != "combined":
            raise LanguageError(
                f"its texts are in {' and '.join(problem.languages)}, and only --method combined works across languages"
            )
        chars = {code: sum(len(text.text) for text in texts) for code, texts in known_by_language.items()}
        language = max(chars, key=lambda code: chars[code])
    known = tuple(text for text in problem.known if text.language == language)
    if left_out := len(problem.known) - len(known):
        log.warning(f"{problem.name}: only its known texts in '{language}' are used, which leaves out {left_out:,}")
    return Problem(problem.name, known, problem.unknown)
