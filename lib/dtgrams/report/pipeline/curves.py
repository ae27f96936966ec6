"""The accuracy over all of a pair's authors, by the number of candidates and the amount of known text."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from scipy import stats

from dtgrams.report.pipeline.paper import Grid


class CurvePoint(NamedTuple):
    """`known` is documents for each candidate, with `known_chars` characters on average. `texts` were tested."""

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


def curve_point(row: Mapping[str, Any]) -> CurvePoint:
    """From the mean and the `deviation` of the authors' accuracies, with Student's 95% interval."""
    margin = stats.t.ppf(0.975, row["authors"] - 1) * row["deviation"] / math.sqrt(row["authors"])
    shares = {
        "accuracy": row["accuracy"],
        "ci_low": max(0, row["accuracy"] - margin),
        "ci_high": min(1, row["accuracy"] + margin),
        "chance": 1 / row["candidates"],
    }
    # The last digits of a sum depend on the order of its rows.
    cells = {**row, **{name: round(float(share), 6) for name, share in shares.items()}}
    return CurvePoint._make(cells[name] for name in CurvePoint._fields)._replace(known_chars=round(row["known_chars"]))


def curve_grids(points: Sequence[CurvePoint]) -> tuple[Grid, Grid]:
    """One pair's accuracy against the number of candidates, and against the amount of known text."""
    candidates, known = (sorted({getattr(each, name) for each in points}) for name in ("candidates", "known"))
    return (
        Grid(
            ("known", "candidates"),
            [f"{count} known" for count in known],
            [f"{count:,}" for count in candidates],
            {(f"{each.known} known", f"{each.candidates:,}"): each.accuracy for each in points},
        ),
        Grid(
            ("candidates", "known"),
            [f"of {count:,}" for count in candidates],
            list(map(str, known)),
            {(f"of {each.candidates:,}", str(each.known)): each.accuracy for each in points},
        ),
    )
