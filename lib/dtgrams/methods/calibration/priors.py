"""How scores become probabilities before any known text is seen. `python -m benchmarks.priors` fits the constants."""

from typing import Any, NamedTuple

import numpy as np

# How often a text of the known texts' kind is taken to be by no candidate, before it is seen.
STRANGERS = 0.1
# The priors were fitted up to the second of each, and go no further.
USUAL_CHARS, LONGEST_CHARS = 3_000, 30_000
USUAL_CANDIDATES, MOST_CANDIDATES = 6, 15


class Prior(NamedTuple):
    """The constants for one kind of problem.

    Attributes:
        sharpness: The logarithm of the softmax's factor, for `USUAL_CHARS` and `USUAL_CANDIDATES`.
        by_length, by_number: What it gains with the logarithm of the text's length, and of the candidates' number.
        presence: The log-odds that some candidate wrote the text are these weights times `presence_evidence`.
    """

    sharpness: float
    by_length: float
    by_number: float
    presence: tuple[float, ...]

    def factor(self, scores: np.ndarray, lengths: Any) -> np.ndarray:
        """A column: what each text's standard scores are multiplied by."""
        longer = np.log(np.minimum(lengths, LONGEST_CHARS) / USUAL_CHARS)
        return np.exp(self.sharpness + self.by_length * longer + self.by_number * _more(scores))[:, None]


WITHIN = Prior(0.43, 0.24, 0.14, (0.26, 0.66, 0.48, -0.87, -2.01))
# Pieces of one work flatter a method, and nothing shows by how much.
ONE_WORK = Prior(0.09, 0.19, 0.57, (-0.14, 0.59, 0.2, 0.19, -1.59))
ACROSS = Prior(0.47, 0.41, 0.02, (-0.38, 0.99, 0.23, 0.0, -3.23))


def presence_evidence(scores: np.ndarray, typical: np.ndarray, unlikeness: Any, lengths: Any) -> np.ndarray:
    """For each text: 1, the best score's lead, the number of candidates, the score's shortfall, and the unlikeness.

    Args:
        scores: Sharpened. Large ones add ever less.
        typical: In the same form, what each candidate's own unseen texts score. The shortfall is from that.
        unlikeness, lengths: Of each text. In a short one much of the unlikeness is chance.
    """
    second, best = np.sort(scores, axis=1)[:, -2:].T
    shortfall = np.arcsinh(typical[np.arange(len(best)), scores.argmax(axis=1)]) - np.arcsinh(best)
    unlike = np.maximum(unlikeness, 0) * (np.minimum(lengths, USUAL_CHARS) / USUAL_CHARS) ** 0.3
    columns = (1, np.arcsinh(best - second), _more(scores), shortfall.clip(0), unlike)
    return np.column_stack(np.broadcast_arrays(*columns))


def _more(scores: np.ndarray) -> np.ndarray:
    """Among few candidates, a stranger is often much nearer to one than to the rest."""
    return np.log(np.isfinite(scores).sum(axis=1).clip(max=MOST_CANDIDATES) / USUAL_CANDIDATES)
