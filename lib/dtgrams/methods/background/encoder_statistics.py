"""Statistics of an encoder's states: what is usual in each language, and how one author's texts vary.

An encoder is a neural network that gives each token a vector, its state. A pool is a text's function words or its
content words, and a text has a mean state for each.
"""

from collections.abc import Sequence
from functools import partial

import msgspec
import numpy as np

from dtgrams.document import Document
from dtgrams.encoder.states import POOLS
from dtgrams.errors import InputError
from dtgrams.features.segments import segment_texts
from dtgrams.methods.background.statistics import STYLE_SEGMENT_CHARS, author_labels, count_authors
from dtgrams.methods.background.style_space import within_author_residuals
from dtgrams.methods.background.variation import TEXTS_PER_DIRECTION

_STORED_TYPE = np.dtype("<f4")
_STORED_DECIMALS = 5


class PoolStatistics(msgspec.Struct, frozen=True):
    """The statistics of one pool.

    Attributes:
        means: The mean state in each language, by language code.
        covariance: The upper triangle of the within-author covariance, row after row, as little-endian 32-bit floats.
    """

    means: dict[str, list[float]]
    covariance: bytes

    def __post_init__(self) -> None:
        widths = {len(mean) for mean in self.means.values()}
        values = np.frombuffer(self.covariance, _STORED_TYPE)
        if len(widths) != 1 or len(values) != self.width * (self.width + 1) // 2 or not np.isfinite(values).all():
            raise ValueError("the statistics of an encoder are damaged")

    @classmethod
    def of(cls, means: dict[str, np.ndarray], covariance: np.ndarray) -> "PoolStatistics":
        rounded = {language: mean.round(_STORED_DECIMALS).tolist() for language, mean in means.items()}
        return cls(rounded, covariance[np.triu_indices(len(covariance))].astype(_STORED_TYPE).tobytes())

    @property
    def width(self) -> int:
        return len(next(iter(self.means.values())))

    def covariance_matrix(self) -> np.ndarray:
        upper = np.zeros((self.width, self.width))
        upper[np.triu_indices(self.width)] = np.frombuffer(self.covariance, _STORED_TYPE)
        return upper + np.triu(upper, 1).T


class EncoderStatistics(msgspec.Struct, frozen=True):
    """The statistics of one encoder.

    Attributes:
        encoder: The encoder's fingerprint.
        authors: The number of people whose texts gave the mean in each language, by language code.
        residuals: The number of texts less the number of their authors, which is what the covariance rests on.
        pools: Each pool's statistics, by its name.
    """

    encoder: str
    authors: dict[str, int]
    residuals: int
    pools: dict[str, PoolStatistics]

    def __post_init__(self) -> None:
        is_whole = self.pools.keys() == set(POOLS) and all(
            pool.means.keys() == self.authors.keys() for pool in self.pools.values()
        )
        if not is_whole or min(self.residuals, *self.authors.values()) < 0:
            raise ValueError("the statistics of an encoder are damaged")

    def covers(self, encoder: str, languages: Sequence[str]) -> bool:
        return self.encoder == encoder and self.authors.keys() >= set(languages)


def encoder_of(texts: Sequence[Document]) -> str:
    """Return the fingerprint of the encoder that gave all these texts their states. Raise if there is none."""
    encoders = {text.states.encoder if text.states else None for text in texts}
    encoder = encoders.pop()
    if encoders or encoder is None:
        raise InputError(
            "this needs the states of one encoder for all texts, those of the background too: "
            "put dtgrams.Encoder() after dtgrams.Parser() in the pipeline"
        )
    return encoder


def mean_states(texts: Sequence[Document], pool: str, width: int | None = None) -> np.ndarray:
    """Return a row for each encoded text, with its mean state in a pool, or NaN if it has no word in that pool."""
    all_states = [text.states for text in texts if text.states]
    # A text without any sentence has states of width 0.
    rows = np.full((len(texts), width or max(states.width for states in all_states)), np.nan)
    for index, (text, states) in enumerate(zip(texts, all_states, strict=True)):
        mean = text.once(("mean state", pool), partial(states.mean, pool))
        if mean is None:
            continue
        if len(mean) != rows.shape[1]:
            raise InputError(
                "an encoder's states or statistics are damaged, since they differ in size; make them again"
            )
        rows[index] = mean
    return rows


def encoder_statistics_of(texts: Sequence[Document]) -> EncoderStatistics:
    """Compute the statistics of encoded texts, which may be in several languages."""
    encoder = encoder_of(texts)
    segments, _ = segment_texts(texts, STYLE_SEGMENT_CHARS)
    languages = np.array([str(segment.language) for segment in segments])
    codes = sorted(set(languages.tolist()))
    labels = author_labels(segments)
    residual_count = len(segments) - len(set(labels))
    pools = {}
    for pool in POOLS:
        rows = np.ma.masked_invalid(mean_states(segments, pool))
        means = {code: rows[languages == code].mean(axis=0).filled(0) for code in codes}
        centred = (rows - np.array([means[code] for code in languages])).filled(0)
        residuals = within_author_residuals(centred, labels)
        # The variance between all texts counts as one more residual, so that there is an estimate without any.
        scatter = residuals.T @ residuals + np.diag(centred.var(axis=0))
        pools[pool] = PoolStatistics.of(means, scatter / (residual_count + 1))
    authors = {code: count_authors([text for text in texts if text.language == code]) for code in codes}
    return EncoderStatistics(encoder, authors, residual_count, pools)


def without_single_texts(statistics: EncoderStatistics) -> EncoderStatistics:
    """Return statistics that are fit to publish, since their covariance is too coarse to reveal any one text.

    It keeps its strongest directions, one for every so many texts. All the others get the same variance.
    """
    rank = statistics.residuals // TEXTS_PER_DIRECTION
    pools = {}
    for name, pool in statistics.pools.items():
        deviations, correlations = standardised(pool.covariance_matrix())
        variances, directions = np.linalg.eigh(correlations)
        weakest = slice(0, max(1, pool.width - rank))
        variances[weakest] = variances[weakest].mean()
        covariance = (directions * variances) @ directions.T * np.outer(deviations, deviations)
        pools[name] = PoolStatistics.of({code: np.array(mean) for code, mean in pool.means.items()}, covariance)
    return msgspec.structs.replace(statistics, pools=pools)


def standardised(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the standard deviations and the correlations in a covariance matrix."""
    deviations = np.sqrt(covariance.diagonal().clip(1e-12))
    return deviations, covariance / np.outer(deviations, deviations)
