"""The calibration: from the evidence for each candidate to a likelihood ratio, or to an abstention.

There are two logistic models. One gives the log-likelihood ratio. The other gives the probability that the cohort, the
people whom a text is compared with, writes another kind of text. Each is a weighted sum of features, such as the text's
similarity to the candidate. A feature's weight is itself a weighted sum of conditions, which are circumstances such as
the text's length and the cohort's size. The numbers are in `calibrations.json`, which
`python -m benchmarks.calibration fit` writes. `comparison.py` describes the evidence.
"""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from scipy import special

from dtgrams.methods.calibration.references import SEGMENT_CHARS

CALIBRATIONS_FILE = "calibrations.json"
# The calibration abstains if the unknown text, or all of a candidate's known text, is shorter than this.
MIN_CHARS = 250
# It also abstains above this probability that the cohort is of another kind than the texts. Beside such a cohort, any
# two texts of one kind seem to have one author.
MAX_UNLIKE = 0.4
SHORT_TEXT = "short text"
UNLIKE_COHORT = "unlike cohort"

_MEASURES = ("candidate", "nearest", "others", "self", "others' self", "usual")
# A view's typical deviation counts for as much as this many references.
_PRIOR_REFERENCES = 6
# Features grow only logarithmically beyond about this many deviations, so that no single one can decide an answer.
_LINEAR_RANGE = 4
# With few people to compare with, the right ratio differs most from case to case. So a margin is taken off every log
# ratio. It is whole up to the first of these numbers of people, and shrinks to 0 at the second.
_FEW_PEOPLE = (3, 8)
# Where each person's works share far more words than different people's do, people are told apart by their subjects. A
# stranger on a candidate's subject then looks like that candidate, and the cohort cannot show how many such strangers
# there are. So a second margin is taken off. It is interpolated between two values of `_own_vocabulary`.
_MARGIN_BY_OWN_VOCABULARY = {0.6: 0.0, 1.0: 4.0}
# That doubt is no evidence against a candidate, so it takes at most this share of a positive log ratio.
_MAX_MARGIN_SHARE = 0.9
# The ratio's weights stop changing once a candidate has this much known text.
_MAX_KNOWN_CHARS = 15_000
# A log ratio is left as it is up to this share of the way to a bound, and the rest of the way is compressed.
_UNCHANGED_SHARE = 0.8

Evidence = Mapping[str, np.ndarray]
# A feature's weight is the sum of `weights[feature][condition]` times that condition's value, over all conditions.
Weights = dict[str, dict[str, float]]


class Calibration(NamedTuple):
    """The fitted numbers for one sort of evidence. All methods work on arrays of any one shape.

    Attributes:
        deviations: For each view, the typical standard deviation of the similarity between different people's texts.
        unlike_weights: The weights that give the log odds that the cohort writes another kind of text.
        weights: The weights that give the log-likelihood ratio.
        bounds: The smallest and the largest ratio that the calibration's trials can justify.
        few_people_margin: What is taken off a log ratio if there are few people to compare with.
    """

    deviations: dict[str, float]
    unlike_weights: Weights
    weights: Weights
    bounds: tuple[float, float]
    few_people_margin: float

    def unlike(self, evidence: Evidence) -> np.ndarray:
        """Return the probability that the cohort is of another kind than the text and the candidate's texts."""
        conditions = cohort_conditions(evidence)
        features = {**evidence, "constant": conditions["constant"]}
        return special.expit(sum(_terms(self.unlike_weights, features, conditions).values()))

    def features(self, evidence: Evidence, conditions: Evidence) -> dict[str, np.ndarray]:
        """Return the scores, and each view's measures in deviations of the similarity between different people."""
        scores = {name: evidence[name] for name in evidence if name.endswith(": score")}
        references = evidence["references"]
        for view, typical in self.deviations.items():
            sum_of_squares = references * evidence[f"{view}: deviation"] ** 2 + _PRIOR_REFERENCES * typical**2
            deviation = np.sqrt(sum_of_squares / (references + _PRIOR_REFERENCES))
            scores |= {f"{view}: {measure}": evidence[f"{view}: {measure}"] / deviation for measure in _MEASURES}
        return {
            **{name: _LINEAR_RANGE * np.arcsinh(values / _LINEAR_RANGE) for name, values in scores.items()},
            **{f"conditions: {name}": conditions[name] for name in ("constant", "one work", "known length")},
        }

    def conditions(self, evidence: Evidence) -> dict[str, np.ndarray]:
        """Return the circumstances that change how much each feature counts in the likelihood ratio."""
        # A work's segments share its subject, so one long work, known or unknown, counts for no more than one segment.
        has_several_works = evidence["several works"]
        max_known_chars = np.where(has_several_works, _MAX_KNOWN_CHARS, SEGMENT_CHARS)
        known_chars = np.clip(evidence["known characters"], 1_000, max_known_chars)
        return cohort_conditions(evidence) | {
            "two people": (evidence["people"] == 2) * (1 - evidence["authorless"]),
            "unlike": self.unlike(evidence),
            "length": np.log(np.clip(evidence["characters"], MIN_CHARS, SEGMENT_CHARS) / SEGMENT_CHARS),
            "one work": 1 - has_several_works,
            "known length": np.log(known_chars / 10_000),
        }

    def terms(self, evidence: Evidence) -> dict[str, np.ndarray]:
        """Return what each view or score adds to the log ratio, before the bounds and any abstention apply."""
        conditions = self.conditions(evidence)
        terms = _terms(self.weights, self.features(evidence, conditions), conditions)
        terms["conditions"] -= np.interp(evidence["people"], _FEW_PEOPLE, (self.few_people_margin, 0))
        if "words" in self.deviations:
            largest = _MAX_MARGIN_SHARE * np.maximum(sum(terms.values()), 0)
            terms["conditions"] -= np.minimum(_margin(_own_vocabulary(evidence), _MARGIN_BY_OWN_VOCABULARY), largest)
        return terms

    def log_ratios(self, evidence: Evidence) -> np.ndarray:
        """Return the natural logarithm of each likelihood ratio, before any abstention applies."""
        return apply_soft_bounds(np.sum(list(self.terms(evidence).values()), axis=0), self.bounds_for(evidence))

    def bounds_for(self, evidence: Evidence) -> tuple[float, np.ndarray]:
        """Return the bounds, with the upper one lowered where there is little text by other people.

        A few texts may all be peculiar, and beside them any ordinary text looks like the candidate's.
        """
        count = evidence["others' references"]
        return self.bounds[0], np.minimum(self.bounds[1], count * (count + 1) / 2)

    def abstentions(self, evidence: Evidence, max_unlike: float = MAX_UNLIKE) -> np.ndarray:
        """Return why the evidence is outside what was calibrated, or an empty string where it is not."""
        is_short = np.minimum(evidence["characters"], evidence["known characters"]) < MIN_CHARS
        return np.select([is_short, self.unlike(evidence) > max_unlike], [SHORT_TEXT, UNLIKE_COHORT], "")


def cohort_conditions(evidence: Evidence) -> dict[str, np.ndarray]:
    """Return the conditions that describe the cohort: how few people it has, and what share of them are anonymous."""
    people = evidence["people"]
    return {"constant": np.ones_like(people), "few people": 1 / people, "no authors": evidence["authorless"]}


def _own_vocabulary(evidence: Evidence) -> np.ndarray:
    """Return by how much the log cosine of words is higher between one person's works than between two people's.

    This is the mean over the candidate and the cohort.
    """
    people = evidence["people"]
    return (evidence["words: self"] + (people - 1) * evidence["words: others' self"]) / people


def _terms(weights: Weights, features: Evidence, conditions: Evidence) -> dict[str, np.ndarray]:
    """Return the weighted sum of each view's features."""
    terms: dict[str, np.ndarray] = {}
    for name, weight_by_condition in weights.items():
        view = name.partition(":")[0]
        weight = sum(value * conditions[condition] for condition, value in weight_by_condition.items())
        terms[view] = terms.get(view, 0) + weight * features[name]
    return terms


def _margin(amounts: np.ndarray, margin_by_amount: Mapping[float, float]) -> np.ndarray:
    return np.interp(amounts, list(margin_by_amount), list(margin_by_amount.values()))


def apply_soft_bounds(log_ratios: np.ndarray, bounds: tuple[float, float | np.ndarray]) -> np.ndarray:
    """Keep log ratios between the logarithms of the smallest and the largest ratio in `bounds`.

    A large value approaches its bound without reaching it. Clipping would make all such values equal.
    """
    limits = np.abs(np.log(np.where(log_ratios > 0, bounds[1], bounds[0])))
    unchanged = np.minimum(np.abs(log_ratios), _UNCHANGED_SHARE * limits)
    excess = np.abs(log_ratios) - unchanged
    room = (1 - _UNCHANGED_SHARE) * limits
    return np.sign(log_ratios) * (unchanged + room * excess / np.maximum(room + excess, 1e-12))


def abstain(log_ratios: np.ndarray, abstains: np.ndarray) -> np.ndarray:
    """Weaken the log ratios of the texts for which `abstains` is true. The candidates are on the last axis.

    Such a text keeps its ranking, but no ratio is above 1, and the logarithms are halved.
    """
    weakened = (log_ratios - np.maximum(log_ratios.max(axis=-1, keepdims=True), 0)) / 2
    return np.where(abstains[..., None], weakened, log_ratios)


def across_calibration_name(encoder: bool, with_subject: bool) -> str:
    """Return the name of the calibration across languages. Each of the two options has its own."""
    if with_subject:
        return "across+encoder+subject"
    return "across+encoder" if encoder else "across"


@cache
def built_in_calibrations() -> dict[str, Calibration]:
    """Return the calibrations by name: `within` a language, three across, and one for each other method of `verify`."""
    stored = json.loads((files("dtgrams.methods.calibration") / CALIBRATIONS_FILE).read_text(encoding="utf-8"))
    return {name: Calibration(**fields) for name, fields in stored.items()}
