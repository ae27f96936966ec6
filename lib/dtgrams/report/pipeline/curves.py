"""Accuracy curves: how attribution depends on the number of candidates and on the amount of known text.

A curve is measured over all the authors of a pair, which is two languages or subreddits that the pipeline compares.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from scipy import stats

from dtgrams.report.pipeline.crosstab import Crosstab


class CurvePoint(NamedTuple):
    """The accuracy for one pair, number of candidates and amount of known text. This is a row of `curves.csv`.

    Attributes:
        pair: The pair's name, such as `en-de`.
        candidates: The number of candidate authors.
        known: The number of known documents for each candidate.
        known_chars: The mean number of characters of known text for each candidate.
        accuracy: The mean of the authors' accuracies.
        ci_low: The lower end of its 95% confidence interval.
        ci_high: The upper end.
        chance: The accuracy of guessing at random.
        authors: The number of authors who were tested.
        texts: The number of texts that were tested.
        statistics: Which texts gave the means and deviations for standardising features: `background` (other
            authors), `shipped` (statistics that come with dtgrams) or `transductive` (the tested texts too).
        model: The method's name, which says whether it used an encoder, and the texts' subject.
    """

    pair: str
    candidates: int
    known: int
    known_chars: int
    accuracy: float
    ci_low: float
    ci_high: float
    chance: float
    authors: int
    texts: int
    statistics: str
    model: str = "adapted"


def curve_point(row: Mapping[str, Any]) -> CurvePoint:
    """Return the point for a row that Spark has aggregated, adding a 95% Student's t interval and the chance level.

    The row's `accuracy` and `deviation` are the mean and the standard deviation of the authors' accuracies.
    """
    accuracy = row["accuracy"]
    margin = stats.t.ppf(0.975, row["authors"] - 1) * row["deviation"] / math.sqrt(row["authors"])
    return CurvePoint(
        pair=row["pair"],
        candidates=row["candidates"],
        known=row["known"],
        known_chars=round(row["known_chars"]),
        accuracy=_rounded(accuracy),
        ci_low=_rounded(max(0, accuracy - margin)),
        ci_high=_rounded(min(1, accuracy + margin)),
        chance=_rounded(1 / row["candidates"]),
        authors=row["authors"],
        texts=row["texts"],
        statistics=row["statistics"],
        # An earlier release stored no name, and had only this method.
        model=row["model"] or "adapted",
    )


def accuracy_by_candidates(points: Sequence[CurvePoint]) -> Crosstab:
    """Return one pair's accuracies, with the numbers of known documents as rows and of candidates as columns."""
    return Crosstab(
        axes=("known", "candidates"),
        rows=[f"{count} known" for count in sorted({point.known for point in points})],
        columns=[f"{count:,}" for count in sorted({point.candidates for point in points})],
        cells={(f"{point.known} known", f"{point.candidates:,}"): point.accuracy for point in points},
    )


def accuracy_by_known_documents(points: Sequence[CurvePoint]) -> Crosstab:
    """Return one pair's accuracies, with the numbers of candidates as rows and of known documents as columns."""
    return Crosstab(
        axes=("candidates", "known"),
        rows=[f"{count:,} candidates" for count in sorted({point.candidates for point in points})],
        columns=[str(count) for count in sorted({point.known for point in points})],
        cells={(f"{point.candidates:,} candidates", str(point.known)): point.accuracy for point in points},
    )


def _rounded(proportion: float) -> float:
    """Drop the last digits, which depend on the order in which Spark summed the rows and so vary between runs."""
    return round(float(proportion), 6)
