"""Adding an encoder's view of a text to a style space, the vector space in which languages are compared by style.

An encoder gives a text a mean state for each pool: its function words, and its content words. As with the patterns of
style, the language's usual state is subtracted, and the directions in which one author's texts vary are damped.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.methods.background.encoder_statistics import EncoderStatistics, encoder_of, mean_states, standardised
from dtgrams.methods.background.selection import share_of_own_authors
from dtgrams.methods.background.style_space import StyleSpace, share_of_own_texts
from dtgrams.methods.reasons import Reason

# Each pool's share of a vector's squared length, where all the patterns of style together have 1.
POOL_WEIGHT = 0.5
# Whitening adds this to the variance of every direction. The mean variance is 1.
WHITENING_FLOOR = 0.1


class PoolSpace(NamedTuple):
    """Turns texts' mean states in one pool into vectors of length 1.

    Attributes:
        pool: The pool's name.
        means: The usual state in each language, by language code.
        whitening: The matrix that a text's difference from that is multiplied with.
    """

    pool: str
    means: Mapping[str, np.ndarray]
    whitening: np.ndarray

    def rows(self, texts: Sequence[Document]) -> np.ndarray:
        """Return a row for each text. It is all zeros for a text that has no word in the pool."""
        usual = np.array([self.means[str(text.language)] for text in texts])
        differences = mean_states(texts, self.pool, len(self.whitening)) - usual
        return normalize(np.nan_to_num(differences) @ self.whitening)


class EncoderSpace:
    """A style space with further columns from an encoder. Its dot products are a weighted mean of its parts' cosines.

    Args:
        style: The space of the patterns of style.
        encoder: The encoder's fingerprint.
        pools: The spaces of the pools that are used.
    """

    def __init__(self, style: StyleSpace, encoder: str, pools: Sequence[PoolSpace]) -> None:
        self.style = style
        self.encoder = encoder
        self.pools = pools
        self._scale = 1 / np.sqrt(1 + POOL_WEIGHT * len(pools))

    def rows(self, texts: Sequence[Document]) -> np.ndarray:
        """Return a vector for each encoded text, as the rows of a matrix."""
        if encoder_of(texts) != self.encoder:
            raise InputError("these texts were encoded by another encoder than the known texts")
        by_pool = [np.sqrt(POOL_WEIGHT) * pool.rows(texts) for pool in self.pools]
        return self._scale * np.hstack([self.style.rows(texts), *by_pool])

    def reasons(self, texts: Sequence[Document], direction: np.ndarray) -> Iterator[Reason]:
        """Yield the reasons among the patterns of style. An encoder's columns stand for nothing that can be named."""
        return self.style.reasons(texts, self._scale * direction[: len(self.style.weights)])


def pool_space(
    pool: str, languages: Sequence[str], own: EncoderStatistics | None, shipped: EncoderStatistics | None
) -> PoolSpace:
    """Return a pool's space, from the shipped statistics moved towards the user's own as far as their size warrants.

    Both must be of the same encoder. `own` has all the languages, or else it is None and `shipped` has them.
    """
    if own is None:
        assert shipped is not None
        means = _means(shipped, pool, languages)
        covariance = shipped.pools[pool].covariance_matrix()
    else:
        means = _means(own, pool, languages)
        if shipped and shipped.covers(own.encoder, languages):
            share = share_of_own_authors(min(own.authors[language] for language in languages))
            usual = _means(shipped, pool, languages)
            means = {language: share * means[language] + (1 - share) * usual[language] for language in languages}
        covariance = own.pools[pool].covariance_matrix()
        # The shipped covariance holds for every language. Without it, the columns are taken to be uncorrelated.
        prior = shipped.pools[pool].covariance_matrix() if shipped else np.diag(covariance.diagonal())
        share = share_of_own_texts(own.residuals)
        covariance = share * covariance + (1 - share) * prior

    deviations, correlations = standardised(covariance)
    variances, directions = np.linalg.eigh(correlations)
    return PoolSpace(pool, means, directions / deviations[:, None] / np.sqrt(variances.clip(0) + WHITENING_FLOOR))


def _means(statistics: EncoderStatistics, pool: str, languages: Sequence[str]) -> dict[str, np.ndarray]:
    return {language: np.array(statistics.pools[pool].means[language]) for language in languages}
