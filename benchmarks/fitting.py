"""Fitting the calibrations to measured trials, with or without one kind of text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmarks.evidence import Measured
from benchmarks.trials import kind_of
from dtgrams.methods.calibration.bounds import empirical_bounds
from dtgrams.methods.calibration.comparison import Evidence
from dtgrams.methods.calibration.logistic import Answers, fit_logistic
from dtgrams.methods.calibration.model import Calibration
from dtgrams.methods.calibration.views import COSINE_VIEWS

# The views and scores that each calibration uses.
_SOURCES = {
    "within": (*COSINE_VIEWS, "standardised shapes", "discriminant"),
    "across": ("style", "discriminant"),
    "impostors": ("rounds won", "lead over impostors"),
    "lambdag": ("LambdaG",),
    "isg": ("graphs",),
}
# The standard deviation of each weight's prior, once its feature is scaled to a mean square of 1. Across languages
# the trials have few people, so their weights are held nearer to 0.
_PRIOR_DEVIATION = 0.2
_ACROSS_PRIOR_DEVIATION = 0.05
_UNLIKE_PRIOR_DEVIATION = 0.1
# There are few trials with candidates of two kinds, but they are where strangers get confident names.
_TWO_KINDS_WEIGHT = 4
_UNLIKE_MEASURES = ("mean distance", "nearest distance", "deviation", "candidate", "self", "others")
_LIKE_SCENARIOS = ("like", "like, few people", "like, no authors")
_UNLIKE_SCENARIOS = ("unlike", "mixed", "unlike, no authors")
# No ratio is more extreme than this, whatever the trials seem to justify, because they share many texts.
_MAX_RATIO = 1_000


def fit_calibrations(measured: dict[str, list[Measured]], without_kind: str | None = None) -> dict[str, Calibration]:
    """Fit each calibration to its trials, leaving out those of one kind of text."""
    calibrations: dict[str, Calibration] = {}
    for name, all_trials in measured.items():
        trials = [trial for trial in all_trials if kind_of(trial.corpus) != without_kind]
        rows, evidence = _rows_of(trials)
        if name in ("within", "across"):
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
    weights[questions.scenario == "candidates of two kinds"] *= _TWO_KINDS_WEIGHT
    # A kind with many corpora, such as novels, must not decide the fit by itself.
    evened = weights / np.sqrt(weights.groupby(questions.kind).transform("sum"))
    questions["weight"] = evened * weights.sum() / evened.sum()

    rows = questions.loc[questions.index.repeat(questions.candidates)].reset_index(names="question")
    rows["is_author"] = np.concatenate([trial.is_author.ravel() for trial in trials])
    return rows, {key: np.concatenate([trial.evidence[key].ravel() for trial in trials]) for key in trials[0].evidence}


def _fit_unlike(rows: pd.DataFrame, evidence: Evidence, views: Sequence[str]) -> dict[str, float]:
    """Fit the probability that a background is of another kind, at even prior odds."""
    names = [f"{view}: {name}" for view in views for name in _UNLIKE_MEASURES]
    names.append("authorless")
    is_used = rows.scenario.isin(_LIKE_SCENARIOS + _UNLIKE_SCENARIOS).to_numpy()
    is_unlike = rows.scenario[is_used].isin(_UNLIKE_SCENARIOS).to_numpy()
    weights = rows.weight[is_used].to_numpy()
    weights = weights * weights.sum() / 2 / np.bincount(is_unlike, weights)[is_unlike.astype(int)]
    values = np.column_stack([evidence[name][is_used] for name in names])
    means, deviations = values.mean(axis=0), values.std(axis=0)
    features = np.column_stack([(values - means) / deviations, np.ones(len(values))])
    prior_deviations = np.append(np.full(len(names), _UNLIKE_PRIOR_DEVIATION), 1)
    answers = Answers(np.arange(len(values)), is_unlike, weights)
    *slopes, intercept = fit_logistic(features, answers, np.zeros(len(names) + 1), prior_deviations)
    return {**dict(zip(names, slopes / deviations, strict=True)), "constant": intercept - slopes @ (means / deviations)}


def _fit_ratios(
    calibration_name: str, rows: pd.DataFrame, evidence: Evidence, unlike_weights: dict[str, float]
) -> Calibration:
    sources = _SOURCES[calibration_name]
    prior_deviation = _ACROSS_PRIOR_DEVIATION if calibration_name == "across" else _PRIOR_DEVIATION
    views = [view for view in sources if f"{view}: deviation" in evidence]
    deviations = {view: float(np.median(evidence[f"{view}: deviation"])) for view in views}
    calibration = Calibration(deviations, unlike_weights, {}, (1 / _MAX_RATIO, _MAX_RATIO))
    conditions = calibration.conditions(evidence)
    features = calibration.features(evidence)
    names = [name for name in features if name.partition(":")[0] in (*sources, "conditions")]
    columns = np.array([features[name] * values for name in names for values in conditions.values()], np.float32).T
    scales = np.sqrt(np.mean(columns**2, axis=0) + 1e-9)
    answers = Answers(rows.question.to_numpy(), rows.is_author.to_numpy(), rows.weight.to_numpy())
    fitted = fit_logistic(columns / scales, answers, np.zeros(len(scales)), np.full(len(scales), prior_deviation))
    by_feature = (fitted / scales).reshape(len(names), len(conditions))
    weights = {name: dict(zip(conditions, row, strict=True)) for name, row in zip(names, by_feature, strict=True)}

    is_compared = (rows.is_author | ~rows.by_candidate).to_numpy() & (calibration.abstentions(evidence) == "")
    log_ratios = columns @ (fitted / scales)
    lower, upper = empirical_bounds(log_ratios[is_compared], answers.is_author[is_compared])
    return calibration._replace(weights=weights, bounds=(max(lower, 1 / _MAX_RATIO), min(upper, _MAX_RATIO)))
