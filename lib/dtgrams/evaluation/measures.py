"""Measures of attribution: macro-F1, accuracy, the score that chance would give, and calibration error."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import precision_score, recall_score

from dtgrams.evaluation.significance import wilson_interval

_PERMUTATIONS = 100
_DECIMALS = 4
# In an array of names, this stands for an author who is no candidate, or for an answer that names nobody.
_NO_NAME = ""


class AuthorCounts(NamedTuple):
    """The counts that F1 is computed from. Each array has an entry for each author.

    Attributes:
        written: The texts that the author wrote.
        attributed: The texts that were attributed to the author.
        correct: The texts that the author wrote and that were attributed to them.
    """

    written: np.ndarray
    attributed: np.ndarray
    correct: np.ndarray


def count_by_author(
    true_codes: np.ndarray, predicted_codes: np.ndarray, weights: np.ndarray | None = None
) -> AuthorCounts:
    """Count each author's texts. Authors are numbered from 0, and `weights` says how often each text counts."""
    if weights is None:
        weights = np.ones(len(true_codes))
    author_count = max(true_codes.max(), predicted_codes.max()) + 1
    return AuthorCounts(
        written=np.bincount(true_codes, weights, author_count),
        attributed=np.bincount(predicted_codes, weights, author_count),
        correct=np.bincount(true_codes, weights * (true_codes == predicted_codes), author_count),
    )


def f1_by_author(counts: AuthorCounts) -> np.ndarray:
    """Return each author's F1, which is 0 for an author who neither wrote a text nor was given one."""
    totals = counts.written + counts.attributed
    return 2 * counts.correct / np.where(totals > 0, totals, 1)


def macro_f1(counts: AuthorCounts, is_included: np.ndarray | None = None) -> float:
    """Return the unweighted mean of the authors' F1: of all authors, or of those that `is_included` marks.

    This equals scikit-learn's `f1_score(average="macro")`, whose input checks are too slow for thousands of calls.
    """
    f1 = f1_by_author(counts)
    return float(f1.mean() if is_included is None else f1[is_included].mean())


class Measures(NamedTuple):
    """The scores of one set of predictions. The fields are columns of the Spark pipeline's table `scores`.

    Attributes:
        chance: The mean macro-F1 of the same predictions against randomly permuted true authors.
        authors: Every true or predicted author, sorted.
        author_f1: The F1 of each of `authors`.
    """

    f1_macro: float
    accuracy: float
    chance: float
    authors: list[str]
    author_f1: list[float]


def measure(true: Sequence[str], predicted: Sequence[str], seed: int = 0) -> Measures:
    """Score predictions that each name an author. `seed` is for the permutations behind `chance`."""
    authors, codes = np.unique([*true, *predicted], return_inverse=True)
    true_codes = codes[: len(true)]
    predicted_codes = codes[len(true) :]
    counts = count_by_author(true_codes, predicted_codes)

    # Permuting the true authors changes only `counts.correct`, and F1 is proportional to that. So the mean F1 is the F1
    # of the correct texts summed over all permutations, divided by the number of permutations.
    repeated = np.tile(true_codes, (_PERMUTATIONS, 1))  # (permutations, texts)
    permuted = np.random.default_rng(seed).permuted(repeated, axis=1)
    correct_by_chance = np.bincount(permuted[permuted == predicted_codes], minlength=len(authors))
    chance_f1 = f1_by_author(counts._replace(correct=correct_by_chance)) / _PERMUTATIONS

    return Measures(
        f1_macro=macro_f1(counts),
        accuracy=float(np.mean(true_codes == predicted_codes)),
        chance=float(chance_f1.mean()),
        authors=authors.tolist(),
        author_f1=f1_by_author(counts).tolist(),
    )


def attribution_measures(
    true: Sequence[str | None], named: Sequence[str | None], closest: Sequence[str | None] = ()
) -> dict[str, Any]:
    """Score open-set attribution, in which a text may be by a stranger and an answer may name nobody.

    Args:
        true: Each text's author, or None for a stranger: someone who is not a candidate.
        named: The author that each text was attributed to, or None if nobody was named.
        closest: The best candidate for each text, whether or not they were named, if that is known.

    Returns:
        The number of `texts`, the `accuracy` and its 95% `accuracy_interval`. Naming nobody is correct for a stranger.
        If candidates wrote some texts, there are also `precision`, `recall` and `f1_macro`, averaged over those
        candidates as in the PAN 2019 shared task. If `closest` is given too, `closest_accuracy` is its accuracy on the
        candidates' texts. If strangers wrote some texts, `strangers_named` is the share of those that were attributed
        to a candidate.

    Examples:
        >>> attribution_measures(["ann", "bob", None], ["ann", None, None], ["ann", "bob", "ann"])["f1_macro"]
        0.5
    """
    true_names = _name_array(true)
    given_names = _name_array(named)
    closest_names = _name_array(closest)
    is_by_candidate = true_names != _NO_NAME
    hits = int(np.sum(true_names == given_names))

    shares = {"accuracy": hits / len(true_names)}
    if is_by_candidate.any():
        shares.update(_averages_over_candidates(true_names, given_names))
        if len(closest_names):
            shares["closest_accuracy"] = np.mean(closest_names[is_by_candidate] == true_names[is_by_candidate])
    if not is_by_candidate.all():
        shares["strangers_named"] = np.mean(given_names[~is_by_candidate] != _NO_NAME)
    return {
        "texts": len(true_names),
        **{name: round(float(share), _DECIMALS) for name, share in shares.items()},
        "accuracy_interval": [round(end, _DECIMALS) for end in wilson_interval(hits, len(true_names))],
    }


def calibration_error(probabilities: np.ndarray, correct: np.ndarray, bins: int = 10) -> float:
    """Return the expected calibration error, over bins of equal width.

    `probabilities` has the probability of each text's best candidate, and `correct` says whether they wrote it.
    """
    bin_of_text = np.minimum((probabilities * bins).astype(int), bins - 1)
    gap_by_bin = np.bincount(bin_of_text, probabilities - correct)
    return float(np.abs(gap_by_bin).sum() / len(correct))


def _name_array(names: Sequence[str | None]) -> np.ndarray:
    return np.array([name or _NO_NAME for name in names])


def _averages_over_candidates(true_names: np.ndarray, given_names: np.ndarray) -> dict[str, float]:
    """Return precision, recall and F1, each averaged over the candidates who wrote at least one of the texts."""
    names, codes = np.unique(np.concatenate([true_names, given_names]), return_inverse=True)
    true_codes, given_codes = np.split(codes, 2)
    counts = count_by_author(true_codes, given_codes)
    is_included = (counts.written > 0) & (names != _NO_NAME)
    options = {"labels": np.flatnonzero(is_included), "average": "macro", "zero_division": 0}
    return {
        "precision": precision_score(true_codes, given_codes, **options),
        "recall": recall_score(true_codes, given_codes, **options),
        "f1_macro": macro_f1(counts, is_included),
    }
