"""Building a style space: a vector space in which texts in different languages can be compared by style.

Its dimensions are patterns that languages share, such as sequences of tags. It is adapted to a background, which is
texts by people other than the candidates, or their statistics: each pattern's mean and deviation in each language.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from dtgrams.document import Document
from dtgrams.encoder.states import CONTENT_WORDS, FUNCTION_WORDS
from dtgrams.errors import InputError, LanguageError
from dtgrams.methods.background.encoder_space import EncoderSpace, pool_space
from dtgrams.methods.background.encoder_statistics import EncoderStatistics, encoder_of, encoder_statistics_of
from dtgrams.methods.background.reference import BackgroundStatistics, shipped_encoder_statistics, shipped_statistics
from dtgrams.methods.background.selection import (
    Background,
    ParserFingerprints,
    background_sample,
    encoder_statistics_source,
    missing_encoder_statistics_message,
    statistics_for,
    statistics_source,
)
from dtgrams.methods.background.statistics import statistics_of
from dtgrams.methods.background.style_space import Space, StyleSpace, shared_grams

# Returns, for each language, the texts whose statistics stand in for that language's if there are no others.
Fallback = Callable[[], Mapping[str, Sequence[Document]]]


class EncoderUse(NamedTuple):
    """The fingerprint of an encoder whose states join the patterns of style, and whether content words count too."""

    fingerprint: str
    with_subject: bool

    @property
    def pools(self) -> tuple[str, ...]:
        return (FUNCTION_WORDS, CONTENT_WORDS) if self.with_subject else (FUNCTION_WORDS,)


def encoder_use(texts: Sequence[Document], encoder: bool, with_subject: bool) -> EncoderUse | None:
    """Return what an estimator's two parameters ask for. Raise if they ask for states that the texts lack."""
    return EncoderUse(encoder_of(texts), with_subject) if encoder or with_subject else None


class AdaptedSpace(NamedTuple):
    """A style space, and what it was built from.

    Attributes:
        space: The space.
        source: Where its statistics came from: "background", "shipped", or None for the caller's fallback.
        background_texts: The sample of the background that was used. It is empty if the background is only
            statistics, or has too few texts in one of the languages.
    """

    space: Space
    source: str | None
    background_texts: list[Document]

    def background_mean(self, language: str) -> np.ndarray | None:
        """Return the mean vector of the background's texts in a language, or None if there are none."""
        texts = [text for text in self.background_texts if text.language == language]
        return self.space.rows(texts).mean(axis=0) if texts else None


def unit_centroids(sums: np.ndarray, background_mean: np.ndarray | None) -> np.ndarray:
    """Return each candidate's centroid as a unit vector, given the sum or the mean of their known texts' vectors.

    All texts of the tested kind and language lean in the direction of `background_mean`, whoever wrote them. It is
    taken out, since a candidate who happens to lie in that direction would otherwise win too often.
    """
    if background_mean is not None:
        direction = normalize(background_mean[None])
        sums = sums - (sums @ direction.T) * direction
    return normalize(sums)


def build_adapted_space(
    background: Background,
    parsers: ParserFingerprints,
    *,
    encoder: EncoderUse | None = None,
    fallback: Fallback | None = None,
    blocks: Sequence[str] | None = None,
    standardise: bool = True,
    whiten: bool = True,
) -> AdaptedSpace:
    """Choose the statistics of each language, build a style space on them, and whiten it.

    The statistics are the ones that are shipped with dtgrams, if those were made with the same parser models, moved
    towards the background's if it covers all the languages. If there are neither, they come from `fallback`.

    Args:
        background: Other people's parsed texts, or their statistics.
        parsers: The languages to compare, each with the fingerprint (a hash) of the models that parsed its texts.
        encoder: The encoder to add, if any. Its statistics are chosen in the same way.
        fallback: Gives texts to compute each language's statistics from. It is called only as a last resort.
        blocks: The names of the kinds of pattern to use, such as "function words". By default all are used.
        standardise: Whether to z-score each language.
        whiten: Whether to weight the grams, and to damp the directions in which texts by one author differ.

    Raises:
        LanguageError: If there are no statistics for these languages and no `fallback`.
    """
    source = statistics_source(background, parsers)
    if source is None and fallback:
        statistics = {language: statistics_of(texts) for language, texts in fallback().items()}
    else:
        statistics = statistics_for(background, parsers)
    space = StyleSpace(statistics, shared_grams(statistics, blocks), standardise)
    background_texts = background_sample(background, parsers)
    shipped_variation = shipped_statistics().variation
    if whiten and shipped_variation:
        exported = background.variation if isinstance(background, BackgroundStatistics) else None
        space.whiten(shipped_variation, exported if source == "background" else None, background_texts)
    if not encoder:
        return AdaptedSpace(space, source, background_texts)

    languages = sorted(parsers)
    encoder_source = encoder_statistics_source(background, languages, encoder.fingerprint)
    own = None
    if background_texts:
        own = encoder_statistics_of(background_texts)
    elif encoder_source == "background" and isinstance(background, BackgroundStatistics):
        own = background.encoder
    elif encoder_source is None:
        if not fallback:
            raise LanguageError(missing_encoder_statistics_message(languages))
        own = _stand_in_statistics(fallback())
        source = None
    if own and own.encoder != encoder.fingerprint:
        raise InputError("the background was encoded by another encoder than the known texts")
    shipped = shipped_encoder_statistics() if shipped_encoder_statistics().encoder == encoder.fingerprint else None
    pools = [pool_space(pool, languages, own, shipped) for pool in encoder.pools]
    return AdaptedSpace(EncoderSpace(space, encoder.fingerprint, pools), source, background_texts)


def _stand_in_statistics(texts_by_language: Mapping[str, Sequence[Document]]) -> EncoderStatistics:
    """Return an encoder's statistics, with each text counted as one in the language that it stands in for."""
    texts = [replace(text, language=language) for language, texts in texts_by_language.items() for text in texts]
    return encoder_statistics_of(texts)
