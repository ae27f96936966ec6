"""Attribution by Burrows's Delta and its relatives: the candidate whose word frequencies are nearest to the text's.

What is counted is usually words, but it may be other short patterns (grams), such as runs of four characters. A feature
is the name of one kind of gram. The default, `WORDS_FEATURE`, is `words`: words split from the raw text, without a
parser.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.preprocessing import normalize

from dtgrams.document import Document
from dtgrams.features.blocks import FeatureBlock
from dtgrams.features.grams import cached_gram_counts
from dtgrams.features.names import WORDS_FEATURE
from dtgrams.features.segments import LONG_SEGMENT_CHARS, check_sample, flatten_segments, word_samples
from dtgrams.features.vectors.frequent import (
    DEFAULT_WORDS,
    ZScores,
    check_vocabulary,
    most_frequent,
    relative_frequencies,
    total_counts,
    weighted_moments,
)
from dtgrams.features.vectors.ids import Vector
from dtgrams.methods.base import Attributor, means_by_label
from dtgrams.methods.classifiers.distances import distance_named
from dtgrams.methods.reasons import Reason, strongest_reasons


class FrequentWords:
    """The most frequent words of the known texts, with the mean and standard deviation of each one's frequency.

    Args:
        known: The known texts.
        weights: How much each known text counts. They sum to 1.
        words: How many words to keep.
        feature: What is counted, if not words.
        culling: The percentage of the known texts that a word must occur in.

    Attributes:
        ids: The words' ids, the most frequent first.
        z_scores: Their means and standard deviations.
    """

    def __init__(
        self,
        known: Sequence[Document],
        weights: np.ndarray,
        words: int = DEFAULT_WORDS,
        feature: str = WORDS_FEATURE,
        culling: float = 0,
    ) -> None:
        self.feature = feature
        counts = [cached_gram_counts(document, feature) for document in known]
        self.ids = most_frequent(counts, words, culling, weights)
        mean, variance = weighted_moments(relative_frequencies(counts, self.ids), weights)
        # Among very few texts a word can seem to vary less than chance alone would make it. So its variance is at
        # least half of what Poisson sampling gives, which is the mean frequency over the length of the text.
        min_variance = mean * (weights @ (1 / total_counts(counts))) / 2
        self.z_scores = ZScores(mean, np.sqrt(np.maximum(variance, min_variance)))

    def frequencies(self, documents: Sequence[Document]) -> np.ndarray:
        """Return the words' relative frequencies, with a row for each text."""
        return relative_frequencies([cached_gram_counts(document, self.feature) for document in documents], self.ids)

    def unit_vectors(self, documents: Sequence[Document]) -> np.ndarray:
        """Return the words' z-scores, with an L2-normalised row for each text."""
        return normalize(self.z_scores.transform(self.frequencies(documents)))


class DeltaClassifier(Attributor):
    """Attributes texts within one language, by Burrows's Delta or a related distance over the most frequent words.

    Long texts are cut into samples. Each candidate's profile is the mean of their samples' vectors, and the candidate
    with the nearest profile wins. Words and characters need no parser.

    Args:
        words: How many of the most frequent words, or other grams, to use. The default is 300.
        distance: `cosine` (Cosine Delta, the default), `burrows`, `eder` or `argamon` (their authors' Deltas), `simple`
            (Eder's Simple distance) or `minmax`.
        feature: What is counted, such as `words` (the default), `char-4` (runs of four characters) or `pq-2-3-upos`
            (patterns of part-of-speech tags in dependency trees).
        culling: The percentage of the known samples that a word must occur in. The default, 0, drops no word.
        sample: The number of words in the samples that long texts are cut into, or 0 to keep texts whole. By default a
            long text is cut into as many equal samples of at least 6,000 characters as fit.

    Attributes:
        classes_: The candidates' names, sorted.
        frequent_words_: The words that were chosen, with their means and standard deviations.
        profiles_: A row for each candidate and a column for each of those words.

    Examples:
        >>> known = ["upon the hill, upon the sea", "on a hill, on a sea"]
        >>> classifier = dtgrams.DeltaClassifier(distance="burrows").fit(known, ["ann", "bob"])
        >>> classifier.predict(["on a lake"]).tolist()
        ['bob']
    """

    SEGMENT_CHARS = LONG_SEGMENT_CHARS

    def __init__(
        self,
        words: int = DEFAULT_WORDS,
        distance: str = "cosine",
        feature: str = WORDS_FEATURE,
        culling: float = 0,
        sample: int | None = None,
    ) -> None:
        self.words = words
        self.distance = distance
        self.feature = feature
        self.culling = culling
        self.sample = sample

    def _segments(self, documents: Sequence[Document]) -> tuple[list[Document], np.ndarray]:
        check_sample(self.sample)
        if self.sample is None:
            return super()._segments(documents)
        return flatten_segments([word_samples(document, self.sample) for document in documents])

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        check_vocabulary(self.words, self.culling)
        self.distance_ = distance_named(self.distance)
        sample_weights = self.distance_.weights(labels)
        self.frequent_words_ = FrequentWords(documents, sample_weights, self.words, self.feature, self.culling)
        self.profiles_ = means_by_label(self._rows(documents), labels)

    def _scores(self, documents: list[Document]) -> np.ndarray:
        distances = self.distance_.between(self._rows(documents), self.profiles_)
        return 1 - distances / self._distance_scales(distances)

    def _reasons(self, documents: list[Document], first: int, second: int) -> Iterator[Reason]:
        rows = self._rows(documents)
        # A word favours `first` by as much as it adds to the distance from `second` beyond the distance from `first`.
        differences = []
        for row in rows:
            from_first = self.distance_.contributions(row, self.profiles_[first])
            from_second = self.distance_.contributions(row, self.profiles_[second])
            differences.append(from_second - from_first)
        scales = self._distance_scales(self.distance_.between(rows, self.profiles_))
        contributions = np.mean(np.array(differences) / scales, axis=0)
        words = self.frequent_words_
        return strongest_reasons(FeatureBlock(words.feature), Vector(words.ids, contributions))

    def _rows(self, documents: list[Document]) -> np.ndarray:
        """Return a row for each text, with its z-scores or its frequencies, scaled as the distance requires."""
        frequencies = self.frequent_words_.frequencies(documents)
        return self.distance_.rows(frequencies, self.frequent_words_.z_scores.transform(frequencies))

    def _distance_scales(self, distances: np.ndarray) -> np.ndarray:
        """Return what each text's distances are divided by, as a column.

        A short or odd text is far from every candidate, so its distances count relative to their mean. The cosine
        distance does not have this fault, and is left as it is.
        """
        if self.distance_.is_cosine:
            return np.ones((len(distances), 1))
        return np.maximum(distances.mean(axis=1, keepdims=True), 1e-300)
