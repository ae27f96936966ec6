"""Fitting the calibrations to measured trials, with or without one kind of text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmarks.bounds import empirical_bounds
from benchmarks.evidence import ACROSS_OPTIONS, Measured
from benchmarks.trials import OUTSIDE_THE_FIT, kind_of
from dtgrams.methods.calibration.comparison import Evidence
from dtgrams.methods.calibration.logistic import Answers, fit_logistic
from dtgrams.methods.calibration.model import Calibration, Weights, cohort_conditions
from dtgrams.methods.calibration.views import COSINE_VIEWS

# The views and scores that each calibration uses.
_SOURCES = {
    "within": (*COSINE_VIEWS, "standardised shapes", "discriminant"),
    **dict.fromkeys(ACROSS_OPTIONS, ("style", "discriminant")),
    "impostors": ("rounds won", "lead over impostors"),
    "lambdag": ("LambdaG",),
    "isg": ("graphs",),
}
# The standard deviation of each weight's prior, once its feature is standardised. Across languages the trials have
# few people, so their weights are held nearer to 0.
_PRIOR_DEVIATION = 0.2
_ACROSS_PRIOR_DEVIATION = 0.04
_UNLIKE_PRIOR_DEVIATION = 0.1
_UNLIKE_MEASURES = ("distance", "gap", "deviation", "candidate", "self", "others' self", "others", "usual")
# The training data for the model of an unlike cohort. Each row has some scenarios, whether their cohorts are unlike,
# and their total weight in the fit. Missing a wrong background costs more than abstaining from a right one. Candidates
# of two kinds are rare, and are hard to tell from distinctive authors of one kind.
_UNLIKE_SCENARIOS = (
    (("like", "like, few people", "like, no authors", "15 background authors"), False, 1.3),
    (("unlike", "mixed", "unlike, no authors"), True, 3),
    (("alone", "little known", "one known work", "unequal known"), False, 2),
    (("two kinds", "two kinds, one known work"), True, 0.05),
)
# These margins are not fitted. They are about the least with which no corpus has over 15% of its strangers named among
# two or three candidates.
_FEW_PEOPLE_MARGIN = 0.7
_ENCODER_MARGINS = {"across+encoder": 0.9, "across+encoder+subject": 1.1}
# No ratio is more extreme than this, whatever the trials seem to justify, because they share many texts.
_MAX_RATIO = 1_000


def fit_calibrations(measured: dict[str, list[Measured]], without_kind: str | None = None) -> dict[str, Calibration]:
    """Fit each calibration to its trials, leaving out those of one kind of text."""
    calibrations: dict[str, Calibration] = {}
    for name, all_trials in measured.items():
        trials = [trial for trial in all_trials if kind_of(trial.corpus) != without_kind]
        rows, evidence = _rows_of([trial for trial in trials if trial.scenario not in OUTSIDE_THE_FIT])
        if name in ("within", *ACROSS_OPTIONS):
            unlike_weights = _fit_unlike(rows, evidence, COSINE_VIEWS if name == "within" else ["style"])
        else:
            unlike_weights = calibrations["within"].unlike_weights
        calibrations[name] = _fit_ratios(name, rows, evidence, unlike_weights)
    return calibrations


def _rows_of(trials: Sequence[Measured]) -> tuple[pd.DataFrame, Evidence]:
    """Return a row for each pair of a text and a candidate, and the evidence in the same order."""
    questions = pd.concat(
        pd.DataFrame(
            {
                "kind": kind_of(trial.corpus),
                "corpus": trial.corpus,
                "scenario": trial.scenario,
                "candidates": trial.is_author.shape[1],
                "form": trial.forms,
                "by_candidate": trial.is_author.any(axis=1),
            }
        )
        for trial in trials
    ).reset_index(drop=True)
    # Candidates' and strangers' texts get equal total weights, as a prior of one half says.
    setting = ["corpus", "scenario", "candidates", "form"]
    weights = questions.groupby(setting).by_candidate.transform("sum")
    weights = weights / questions.groupby([*setting, "by_candidate"]).form.transform("size")
    # A kind with many corpora, such as novels, must not decide the fit by itself.
    evened = weights / np.sqrt(weights.groupby(questions.kind).transform("sum"))
    questions["weight"] = evened * weights.sum() / evened.sum()

    rows = questions.loc[questions.index.repeat(questions.candidates)].reset_index(names="question")
    rows["is_author"] = np.concatenate([trial.is_author.ravel() for trial in trials])
    rows["has_texts"] = np.concatenate([np.tile(trial.is_author.any(axis=0), len(trial.forms)) for trial in trials])
    return rows, {key: np.concatenate([trial.evidence[key].ravel() for trial in trials]) for key in trials[0].evidence}


def _fit_unlike(rows: pd.DataFrame, evidence: Evidence, views: Sequence[str]) -> Weights:
    """Fit the probability that a cohort is of another kind than the text and the candidate."""
    is_unlike = np.zeros(len(rows), dtype=bool)
    weights = np.zeros(len(rows))
    for scenarios, are_unlike, total_weight in _UNLIKE_SCENARIOS:
        # In trials of two kinds, only the candidates who wrote some of the unknown texts are of those texts' kind.
        is_used = rows.scenario.isin(scenarios) & (rows.has_texts | (rows.candidates == 1))
        shares = (rows.weight / rows.candidates)[is_used]
        is_unlike[is_used] = are_unlike
        weights[is_used] = total_weight * shares / shares.sum()
    weights *= rows.weight[rows.candidates == 1].sum() / 2

    names = [f"{view}: {name}" for view in views for name in _UNLIKE_MEASURES]
    features = {name: evidence[name] for name in names} | {"constant": np.ones(len(rows))}
    answers = Answers(np.arange(len(rows)), is_unlike, weights)
    return _fit_weights(features, cohort_conditions(evidence), answers, _UNLIKE_PRIOR_DEVIATION)


def _fit_ratios(calibration_name: str, rows: pd.DataFrame, evidence: Evidence, unlike_weights: Weights) -> Calibration:
    sources = _SOURCES[calibration_name]
    views = [view for view in sources if f"{view}: deviation" in evidence]
    deviations = {view: float(np.median(evidence[f"{view}: deviation"])) for view in views}
    margin = _ENCODER_MARGINS.get(calibration_name, _FEW_PEOPLE_MARGIN)
    calibration = Calibration(deviations, unlike_weights, {}, (1 / _MAX_RATIO, _MAX_RATIO), margin)
    conditions = calibration.conditions(evidence)
    features = calibration.features(evidence, conditions)
    features = {name: features[name] for name in features if name.partition(":")[0] in (*sources, "conditions")}
    answers = Answers(rows.question.to_numpy(), rows.is_author.to_numpy(), rows.weight.to_numpy())
    prior_deviation = _ACROSS_PRIOR_DEVIATION if calibration_name in ACROSS_OPTIONS else _PRIOR_DEVIATION
    weights = _fit_weights(features, conditions, answers, prior_deviation)
    calibration = calibration._replace(weights=weights)

    is_compared = (rows.is_author | ~rows.by_candidate).to_numpy() & (calibration.abstentions(evidence) == "")
    log_ratios = sum(calibration.terms(evidence).values())
    lower, upper = empirical_bounds(log_ratios[is_compared], answers.is_author[is_compared])
    return calibration._replace(bounds=(max(lower, 1 / _MAX_RATIO), min(upper, _MAX_RATIO)))


def _fit_weights(features: Evidence, conditions: Evidence, answers: Answers, prior_deviation: float) -> Weights:
    """Fit a weight for each feature under each condition, on the rows whose answers have a weight."""
    is_used = answers.weights > 0
    columns = np.array([(feature * values)[is_used] for feature in features.values() for values in conditions.values()])
    # The columns are standardised, so that one prior suits them all. The column of ones is the intercept, and is scaled
    # so that its prior has a standard deviation of 1.
    intercept = np.flatnonzero(np.all(columns == 1, axis=1))[0]
    means, scales = columns.mean(axis=1), columns.std(axis=1) + 1e-9
    means[intercept], scales[intercept] = 0, prior_deviation
    answers = Answers(*(values[is_used] for values in answers))
    prior = (np.zeros(len(scales)), np.full(len(scales), prior_deviation))
    fitted = fit_logistic((columns.T - means) / scales, answers, *prior) / scales
    fitted[intercept] -= fitted @ means
    by_feature = fitted.reshape(len(features), len(conditions))
    return {name: dict(zip(conditions, row, strict=True)) for name, row in zip(features, by_feature, strict=True)}
