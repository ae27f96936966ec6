"""The built-in constants that turn attribution scores into probabilities, before any known text adjusts them.

There are two models. A softmax gives each candidate's probability on the assumption that one of them wrote the text.
A logistic model gives `p_in_set`, the probability that one of them did. `python -m benchmarks.priors` fits both.

Scores here are standard scores: a method's raw scores, put on a scale that is the same for all methods. The inverse
temperature is what they are multiplied by before the softmax.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# The prior probability that a text of the same kind as the known texts is by a stranger, who is none of the candidates.
P_STRANGER = 0.1
# The constants describe a text of this length among this many candidates.
TYPICAL_CHARS = 3_000
TYPICAL_CANDIDATES = 6
# The constants were fitted up to these sizes. A longer text, or more candidates, count as only this many.
MAX_FITTED_CHARS = 30_000
MAX_FITTED_CANDIDATES = 15
# The domain shift is how far a text differs in kind, such as genre, from the known texts. In a short text it is partly
# chance, so it is multiplied by (length / `TYPICAL_CHARS`) to this power.
_SHORT_TEXT_EXPONENT = 0.3


class Prior(NamedTuple):
    """The constants for one kind of attribution problem.

    Attributes:
        log_inverse_temperature: The logarithm of the softmax's inverse temperature, for a text of `TYPICAL_CHARS`
            among `TYPICAL_CANDIDATES`.
        length_slope: How much that logarithm grows with the logarithm of the text's length.
        candidates_slope: How much it grows with the logarithm of the number of candidates.
        in_set_weights: The weights of the logistic model of `p_in_set`, one for each column of `in_set_features`.
    """

    log_inverse_temperature: float
    length_slope: float
    candidates_slope: float
    in_set_weights: tuple[float, ...]

    def inverse_temperature(self, scores: np.ndarray, lengths: ArrayLike) -> np.ndarray:
        """Return each text's inverse temperature, as a column to multiply its standard scores by.

        `scores` has a row for each text, and serves only to count the candidates. `lengths` are in characters.
        """
        log_length = np.log(np.minimum(lengths, MAX_FITTED_CHARS) / TYPICAL_CHARS)
        logarithms = (
            self.log_inverse_temperature
            + self.length_slope * log_length
            + self.candidates_slope * _log_relative_candidates(scores)
        )
        return np.exp(logarithms)[:, None]


# For texts in the same language as the known texts.
WITHIN = Prior(0.43, 0.24, 0.14, (0.26, 0.66, 0.48, -0.87, -2.01))
# For when most candidates' known texts all come from one work, such as one novel. Testing on other parts of the same
# work overestimates accuracy, and nothing shows by how much, so these constants are more cautious.
ONE_WORK = Prior(0.09, 0.19, 0.57, (-0.14, 0.59, 0.2, 0.19, -1.59))
# For texts in another language than the known texts.
ACROSS = Prior(0.47, 0.41, 0.02, (-0.38, 0.99, 0.23, 0.0, -3.23))


def in_set_features(
    logits: np.ndarray, typical_logits: np.ndarray, domain_shift: ArrayLike, lengths: ArrayLike
) -> np.ndarray:
    """Return the inputs of the logistic model of `p_in_set`, with a row for each text.

    The five columns are:

    1. the constant 1, for the intercept;
    2. the best candidate's lead over the second best;
    3. the logarithm of the number of candidates, since among few a stranger is often much nearer to one than the rest;
    4. how far the best candidate's logit falls short of what that candidate's own unseen texts get;
    5. the domain shift, discounted for short texts.

    Logits pass through arcsinh, so that large ones add less and less.

    Args:
        logits: Standard scores times the inverse temperature, with a row for each text and a column for each candidate.
        typical_logits: In the same shape, the logit that each candidate typically gets for their own unseen texts.
        domain_shift: How far each text differs in kind from the known texts, in standard deviations.
        lengths: Each text's number of characters.
    """
    second_best, best = np.sort(logits, axis=1)[:, -2:].T
    lead = np.arcsinh(best - second_best)
    typical_for_best = typical_logits[np.arange(len(best)), logits.argmax(axis=1)]
    shortfall = (np.arcsinh(typical_for_best) - np.arcsinh(best)).clip(0)
    discount = (np.minimum(lengths, TYPICAL_CHARS) / TYPICAL_CHARS) ** _SHORT_TEXT_EXPONENT
    discounted_shift = np.maximum(domain_shift, 0) * discount
    return np.column_stack(np.broadcast_arrays(1, lead, _log_relative_candidates(logits), shortfall, discounted_shift))


def _log_relative_candidates(scores: np.ndarray) -> np.ndarray:
    """Return for each row the logarithm of its number of candidates over `TYPICAL_CANDIDATES`.

    A candidate who was left out of a test has the score minus infinity, and is not counted.
    """
    candidates = np.isfinite(scores).sum(axis=1).clip(max=MAX_FITTED_CANDIDATES)
    return np.log(candidates / TYPICAL_CANDIDATES)
