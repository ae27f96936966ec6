"""Attribution by Delta: the candidate whose frequent words are nearest to the text's."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.preprocessing import normalize

from dtgrams.document import Document
from dtgrams.features.blocks import FeatureBlock
from dtgrams.features.grams import counts_of
from dtgrams.features.names import WORDS
from dtgrams.features.segments import LONG_SEGMENT_CHARS, check_sample, flatten_segments, word_samples
from dtgrams.features.vectors.frequent import (
    DEFAULT_WORDS,
    check_vocabulary,
    most_frequent,
    relative_frequencies,
    sizes,
)
from dtgrams.features.vectors.ids import Vector
from dtgrams.methods.base import Attributor, means_by_label
from dtgrams.methods.classifiers.distances import distance_named
from dtgrams.methods.reasons import Reason, strongest_reasons


class FrequentWords:
    """The known texts' most frequent grams. `weights` sum to 1, and say how much each text counts."""

    def __init__(
        self,
        known: Sequence[Document],
        weights: np.ndarray,
        words: int = DEFAULT_WORDS,
        feature: str = WORDS,
        culling: float = 0,
    ) -> None:
        self.feature, counts = feature, [counts_of(each, feature) for each in known]
        self.ids = most_frequent(counts, words, culling, weights)
        frequencies = relative_frequencies(counts, self.ids)
        self.mean = weights @ frequencies
        # Among very few texts a word can seem to vary less than chance alone would make it.
        by_chance = self.mean * (weights @ (1 / sizes(counts))) / 2
        self.deviation = np.sqrt(np.maximum(weights @ (frequencies - self.mean) ** 2, by_chance))

    def measures(self, documents: Sequence[Document]) -> tuple[np.ndarray, np.ndarray]:
        """Their relative frequencies and z-scores."""
        frequencies = relative_frequencies([counts_of(each, self.feature) for each in documents], self.ids)
        return frequencies, (frequencies - self.mean) / self.deviation

    def rows(self, documents: Sequence[Document]) -> np.ndarray:
        """Unit vectors of z-scores."""
        return normalize(self.measures(documents)[1])

    def reasons(self, parts: np.ndarray) -> Iterator[Reason]:
        return strongest_reasons(FeatureBlock(self.feature), Vector(self.ids, parts))


class DeltaClassifier(Attributor):
    """The candidate whose mean profile is nearest to the text. With words or characters it needs no parser.

    Args:
        words: How many of the most frequent words, or other grams, to use.
        distance: `cosine`, `burrows`, `eder`, `argamon`, `simple` or `minmax`.
        feature: What is counted, such as `words`, `char-4` or `pq-2-3-upos`.
        culling: The percentage of the known samples that a word must be in.
        sample: The number of words in the samples that long texts are cut into, or 0 for whole texts.
            By default a sample has 6,000 characters.

    Example:
        >>> known = ["upon the hill, upon the sea", "on a hill, on a sea"]
        >>> DeltaClassifier(distance="burrows").fit(known, ["ann", "bob"]).predict(["on a lake"])
        array(['bob'], dtype='<U3')
    """

    PIECE_CHARS = LONG_SEGMENT_CHARS

    def __init__(
        self,
        words: int = DEFAULT_WORDS,
        distance: str = "cosine",
        feature: str = WORDS,
        culling: float = 0,
        sample: int | None = None,
    ) -> None:
        self.words = words
        self.distance = distance
        self.feature = feature
        self.culling = culling
        self.sample = sample

    def _pieces(self, documents: Sequence[Document]) -> tuple[list[Document], np.ndarray]:
        check_sample(self.sample)
        if self.sample is None:
            return super()._pieces(documents)
        return flatten_segments([word_samples(each, self.sample) for each in documents])

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        check_vocabulary(self.words, self.culling)
        self.distance_ = distance_named(self.distance)
        self.space_ = FrequentWords(documents, self.distance_.weights(labels), self.words, self.feature, self.culling)
        self.profiles_ = means_by_label(self._rows(documents), labels)

    def _scores(self, documents: list[Document]) -> np.ndarray:
        distances = self.distance_.between(self._rows(documents), self.profiles_)
        return 1 - distances / self._units(distances)

    def _reasons(self, documents: list[Document], first: int, second: int) -> Iterator[Reason]:
        rows, parts = self._rows(documents), self.distance_.parts
        gaps = [parts(row, self.profiles_[second]) - parts(row, self.profiles_[first]) for row in rows]
        return self.space_.reasons(np.mean(gaps / self._units(self.distance_.between(rows, self.profiles_)), axis=0))

    def _rows(self, documents: list[Document]) -> np.ndarray:
        return self.distance_.rows(*self.space_.measures(documents))

    def _units(self, distances: np.ndarray) -> np.ndarray:
        """But for the cosine, a short or odd text is far from everyone, so a distance counts against their mean."""
        means = distances.mean(axis=1, keepdims=True)
        return np.ones_like(means) if self.distance_.is_cosine else np.maximum(means, 1e-300)
