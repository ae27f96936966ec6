"""Domain shift across languages: how far a text differs in kind, such as genre, from known texts in another language.

Words cannot be compared across languages, so the shift is measured on vectors in a `StyleSpace`. That space has
patterns that languages share, such as sequences of tags. It z-scores each language by a background of other people's
texts, so its origin is the typical background text. The known texts are those of the candidate authors.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtgrams.document import Document
from dtgrams.features.segments import evenly_spaced, excerpt, number_keys, segment_texts
from dtgrams.methods.background.statistics import STYLE_SEGMENT_CHARS
from dtgrams.methods.background.style_space import StyleSpace
from dtgrams.methods.base import means_by_label

MAX_SAMPLED_TEXTS = 200
MAX_SEGMENTS = 8
# The known texts are cut to one of a ladder of lengths, which halves every this many steps.
_LENGTHS_PER_HALVING = 2
# The next two arrays have a value for each of the two measures of `_distance_and_direction`.
# A change of language alone causes a shift of this many standard deviations, which is subtracted.
_SHIFT_FROM_LANGUAGE = np.array([1, 3])
# The known texts' standard deviation is taken to be at least this.
_MIN_DEVIATIONS = np.array([0.08, 0.05])


class _Baseline(NamedTuple):
    """How far each known text lies from the texts of the candidates other than its author, at one length of text.

    Attributes:
        centre: The mean of the candidates' mean vectors.
        medians: The known texts' median for each of the two measures of `_distance_and_direction`.
        deviations: Their standard deviation for each measure.
    """

    centre: np.ndarray
    medians: np.ndarray
    deviations: np.ndarray


class StyleDomainShift:
    """Measures how much farther a text is from the known texts than one candidate's texts are from the others'.

    It takes the larger of two measures. If the background is of the same kind as the known texts, those lie around the
    origin, and a text of another kind stands out by its distance. Otherwise the known texts lie off to one side, and
    a text of another kind stands out by its direction.

    Args:
        space: The space in which to compare.
        known: The known texts, parsed.
        labels: The number of each known text's candidate.
    """

    def __init__(self, space: StyleSpace, known: Sequence[Document], labels: np.ndarray) -> None:
        chosen = evenly_spaced(len(known), MAX_SAMPLED_TEXTS)
        self.space = space
        self.known = [known[index] for index in chosen]
        # The sample may miss some candidates, so the labels are numbered again without gaps.
        self.labels = number_keys(labels[chosen].tolist())
        self.median_length = float(np.median([len(text.text) for text in self.known]))
        self.baselines_by_length: dict[int, _Baseline] = {}

    def measure(self, text: Document) -> float:
        """Return a parsed text's domain shift, in standard deviations."""
        segments, _ = segment_texts([text], int(min(STYLE_SEGMENT_CHARS, self.median_length)))
        segments = [segments[index] for index in evenly_spaced(len(segments), MAX_SEGMENTS)]
        length = self._excerpt_length(segments[0])
        if length not in self.baselines_by_length:
            self.baselines_by_length[length] = self._baseline(length)
        baseline = self.baselines_by_length[length]
        measures = _distance_and_direction(self.space.unnormalised_rows(segments), baseline.centre).mean(axis=0)
        return float(np.max((measures - baseline.medians) / baseline.deviations - _SHIFT_FROM_LANGUAGE))

    def _excerpt_length(self, segment: Document) -> int:
        """Return the length to which the known texts are cut, which is a step of the ladder near the segment's length.

        Shorter texts are noisier, so the baseline must be measured at about the same length as the text. Texts are cut
        into a whole number of parts, so the ratio of the lengths is rounded before the step is chosen.
        """
        times_shorter = max(1, round(self.median_length / max(1, len(segment.text))))
        steps = math.ceil(_LENGTHS_PER_HALVING * math.log2(times_shorter))
        return max(1, round(self.median_length / 2 ** (steps / _LENGTHS_PER_HALVING)))

    def _baseline(self, length: int) -> _Baseline:
        rows = self.space.unnormalised_rows([excerpt(text, length) for text in self.known])
        candidate_means = means_by_label(rows, self.labels)
        # Each text is measured against the mean of the candidates other than its author.
        other_candidates = max(1, len(candidate_means) - 1)
        centres = (candidate_means.sum(axis=0) - candidate_means[self.labels]) / other_candidates
        measures = _distance_and_direction(rows, centres)
        return _Baseline(
            centre=candidate_means.mean(axis=0),
            medians=np.median(measures, axis=0),
            deviations=np.maximum(measures.std(axis=0), _MIN_DEVIATIONS),
        )


def _distance_and_direction(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return two columns that both grow as a row becomes less like its centre.

    The first is the logarithm of the squared distance between them. The second is minus the centre's projection onto
    the row's direction. `centres` is one vector for all rows, or has one for each row.
    """
    squared_distances = np.sum((rows - centres) ** 2, axis=1)
    row_lengths = np.linalg.norm(rows, axis=1) + 1e-12
    projections = np.sum(rows * centres, axis=1) / row_lengths
    return np.column_stack([np.log(squared_distances + 1e-12), -projections])
