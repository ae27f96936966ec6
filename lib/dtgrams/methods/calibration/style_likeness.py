"""Whether a text is of the same kind as known texts in another language."""

import math
from collections.abc import Sequence

import numpy as np

from dtgrams.document import Document
from dtgrams.features.segments import evenly_spaced, excerpt, number_keys, segment_texts
from dtgrams.methods.background.statistics import STYLE_SEGMENT_CHARS
from dtgrams.methods.background.style_space import StyleSpace
from dtgrams.methods.base import means_by_label

MOST_KNOWN, MOST_PIECES = 200, 8
# By distance and by direction: how many deviations a change of language alone accounts for.
_SLACK = np.array([1, 3])
_LEAST_DEVIATIONS = np.array([0.08, 0.05])


class StyleLikeness:
    """Another kind shows in distance if the statistics are of the known texts' kind, and else in direction."""

    def __init__(self, space: StyleSpace, known: Sequence[Document], labels: np.ndarray) -> None:
        chosen = evenly_spaced(len(known), MOST_KNOWN)
        self.space, self.known, self.labels = space, [known[at] for at in chosen], number_keys(labels[chosen].tolist())
        self.longest = float(np.median([len(text.text) for text in self.known]))
        self.usual: dict[int, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}

    def unlikeness(self, text: Document) -> float:
        """By how many deviations the text is farther from the known texts than one candidate's are from the others'."""
        parts = segment_texts([text], int(min(STYLE_SEGMENT_CHARS, self.longest)))[0]
        parts = [parts[at] for at in evenly_spaced(len(parts), MOST_PIECES)]
        # Shorter texts are noisier, so the known ones are cut alike.
        cuts = max(1, round(self.longest / max(1, len(parts[0].text))))
        length = max(1, round(self.longest / 2 ** (math.ceil(2 * math.log2(cuts)) / 2)))
        if length not in self.usual:
            self.usual[length] = self._usual(length)
        centre, middle, deviation = self.usual[length]
        return float(
            np.max((_remoteness(self.space.standardised(parts), centre).mean(axis=0) - middle) / deviation - _SLACK)
        )

    def _usual(self, length: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = self.space.standardised([excerpt(text, length) for text in self.known])
        means = means_by_label(rows, self.labels)
        found = _remoteness(rows, (means.sum(axis=0) - means[self.labels]) / max(1, len(means) - 1))
        return means.mean(axis=0), np.median(found, axis=0), np.maximum(found.std(axis=0), _LEAST_DEVIATIONS)


def _remoteness(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """For each row its log squared distance from its centre, and how little of the centre lies in its direction."""
    squares, lengths = np.sum((rows - centres) ** 2, axis=1), np.linalg.norm(rows, axis=1) + 1e-12
    return np.column_stack([np.log(squares + 1e-12), -np.sum(rows * centres, axis=1) / lengths])
