"""Deciding by Bayes's rule: from each candidate's likelihood ratio to probabilities, and to a name or none.

A candidate's likelihood ratio says how much likelier a text is if they wrote it than if a stranger did. A stranger is
an author who is none of the candidates. Verification is the case of one candidate.
"""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy import special

from dtgrams.errors import SettingsError

DEFAULT_PRIOR = 0.5
# `python -m benchmarks.calibration table` shows how many strangers are named from this probability.
DEFAULT_NAME_FROM = 0.6


@dataclass(frozen=True)
class DecisionRule:
    """When a candidate is named as a text's author.

    Attributes:
        prior: How likely it is beforehand that some candidate wrote the text. All candidates share it equally.
        name_from: The probability from which the closest candidate is named.
    """

    prior: float = DEFAULT_PRIOR
    name_from: float = DEFAULT_NAME_FROM

    @property
    def is_closed(self) -> bool:
        """Whether some candidate is known to have written the text."""
        return self.prior == 1

    def probabilities(self, log_ratios: np.ndarray) -> np.ndarray:
        """Return each candidate's probability, from natural log-likelihood ratios with the candidates on the last axis.

        What the probabilities lack of 1 is the probability of a stranger.
        """
        weighted = log_ratios + np.log(self.prior / log_ratios.shape[-1])
        log_total = special.logsumexp(weighted, axis=-1, keepdims=True)
        if not self.is_closed:
            log_total = np.logaddexp(log_total, np.log1p(-self.prior))
        return np.exp(weighted - log_total)

    def names(self, probability: float, abstains: bool) -> bool:
        """Return whether the closest candidate is named. `abstains` says that the text is outside the calibration."""
        return probability >= self.name_from and (self.is_closed or not abstains)


def decision_rule(
    prior: float | None = None,
    name_from: float | None = None,
    closed: bool | None = None,
    default: DecisionRule | None = None,
) -> DecisionRule:
    """Check the user's options, and return their rule. None stands for an option that was not given.

    `closed` is short for a prior of 1, with which the closest candidate is always named unless `name_from` is given.
    `default` is the rule that the input asks for, such as a benchmark's.
    """
    if prior is not None and not (isinstance(prior, Real) and 0 < prior <= 1):
        raise SettingsError(f"--prior must be a probability above 0 and at most 1, not {prior!r}")
    if name_from is not None and not (isinstance(name_from, Real) and 0 <= name_from <= 1):
        raise SettingsError(f"--name-from must be a probability from 0 to 1, not {name_from!r}")
    if closed is not None and prior is not None and closed != (prior == 1):
        raise SettingsError(f"--closed means --prior 1, so this setting of it cannot go with --prior {prior}")

    default = default or DecisionRule()
    if closed:
        prior = 1.0
    elif prior is None:
        prior = DEFAULT_PRIOR if closed is False and default.is_closed else default.prior
    if name_from is None and prior == 1:
        name_from = 0.0
    elif name_from is None:
        name_from = DEFAULT_NAME_FROM if default.is_closed else default.name_from
    return DecisionRule(float(prior), float(name_from))
