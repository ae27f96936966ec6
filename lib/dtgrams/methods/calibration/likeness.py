"""Whether a text is of the same kind as a set of others. What was learnt on them holds for no other kind."""

import math
import re
from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse

from dtgrams.document import Document
from dtgrams.features import surface
from dtgrams.features.segments import evenly_spaced, number_keys, segment_texts, work_of
from dtgrams.features.vectors.ids import Vector, as_matrix, document_frequencies

PIECE_CHARS = 2_500
MOST_PIECES, MOST_WINDOWS = 400, 8
COMMON_TOKENS = 100
NEAREST_SHARE, FEWEST_NEAREST = 0.1, 3
# Very few or very uniform texts would make any difference seem large.
_LEAST_DEVIATION = 0.01
_SHORTEST_WINDOW = 50
_DIGIT = re.compile(r"\d")


class Likeness:
    """Compares a text with its nearest tenth of `texts`, by all tokens and by the commonest alone.

    Args:
        texts: In one language.
        groupings: Each has a key for every text, such as its author. What is usual is how near a text comes to those
            with other keys.
    """

    def __init__(self, texts: Sequence[Document], *groupings: Sequence[Hashable]) -> None:
        parts, owners = segment_texts(texts, PIECE_CHARS)
        chosen = evenly_spaced(len(parts), MOST_PIECES)
        self.texts, self.owners = [parts[at].text for at in chosen], owners[chosen]
        # Texts that all have one key are set against one another.
        keys = (number_keys(each)[self.owners] for each in groupings)
        self.groupings = [each if np.ptp(each) else np.arange(len(each)) for each in keys]
        counts = list(map(_counts, self.texts))
        spread = document_frequencies(counts)
        self.tokens = spread.ids
        self.common = np.sort(np.argsort(-spread.values, kind="stable")[:COMMON_TOKENS])
        self.profiles = self._profiles(counts)
        self.longest = float(np.median(list(map(len, self.texts))))
        self.usual: dict[int, list[tuple[int, int, float, float]]] = {}

    def unlikeness(self, text: Document, allowed: np.ndarray | None = None) -> float:
        """By how many deviations the text is farther from the others than they are from one another.

        `allowed` says for each of the others whether it may be a neighbour.
        """
        length = self._length(text)
        if length not in self.usual:
            self.usual[length] = self._usual(length)
        windows = self._similarities(_windows(text.text, length))
        if allowed is not None and allowed[self.owners].any():
            windows = [each[:, allowed[self.owners]] for each in windows]
        found = (
            (middle - _nearest(windows[view], count).mean()) / deviation
            for view, count, middle, deviation in self.usual[length]
        )
        return float(np.mean(list(found)))

    def _length(self, text: Document) -> int:
        """Similarity grows with length, so both sides are cut to one of a few lengths."""
        steps = math.ceil(3 * math.log2(self.longest / min(self.longest, max(len(text.text), _SHORTEST_WINDOW))))
        return max(1, int(self.longest / 2 ** (steps / 3)))

    def _among_themselves(self, length: int) -> tuple[np.ndarray, list[np.ndarray]]:
        """The places of the texts that are long enough, and their similarities to all."""
        tested = np.flatnonzero([len(text) >= length for text in self.texts])
        return tested, self._similarities([_windows(self.texts[at], length, most=1)[0] for at in tested])

    def _usual(self, length: int) -> list[tuple[int, int, float, float]]:
        """For each view and grouping: the view, the number of neighbours, and their usual similarity and deviation."""
        (tested, views), found = self._among_themselves(length), []
        for keys in self.groupings:
            is_other = keys[tested, None] != keys
            count = max(1, min(max(FEWEST_NEAREST, int(NEAREST_SHARE * len(keys))), is_other.sum(axis=1).min()))
            for view, similarities in enumerate(views):
                nearest = _nearest(np.where(is_other, similarities, 0), count)
                found.append((view, count, float(np.median(nearest)), math.hypot(nearest.std(), _LEAST_DEVIATION)))
        return found

    def _similarities(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Bhattacharyya coefficients, in both views."""
        every, common = self._profiles(list(map(_counts, texts)))
        return [(every @ self.profiles[0].T).toarray(), common @ self.profiles[1].T]

    def _profiles(self, counts: list[Vector]) -> tuple[sparse.csr_matrix, np.ndarray]:
        totals = np.array([max(1, each.values.sum()) for each in counts])
        shares = sparse.diags(1 / totals) @ as_matrix(counts, self.tokens)
        common = shares[:, self.common].toarray()
        return shares.sqrt(), np.sqrt(np.column_stack([common, (1 - common.sum(axis=1)).clip(0)]))


class CandidateLikeness(Likeness):
    """Also compares a text with one candidate's. Among varied texts, another kind finds neighbours more easily."""

    def __init__(self, texts: Sequence[Document], labels: np.ndarray) -> None:
        works = list(map(work_of, texts))
        super().__init__(texts, labels.tolist(), works)
        self.labels, self.works = labels[self.owners], number_keys(works)[self.owners]
        self.own: dict[int, np.ndarray] = {}

    def unlikeness_to(self, text: Document, label: int) -> float:
        """The mean of `unlikeness` and the same against this candidate's texts, by the commonest tokens."""
        length, general = self._length(text), self.unlikeness(text)
        if length not in self.own:
            self.own[length] = self._own_similarities(length)
        usual = self.own[length]
        if len(usual) < FEWEST_NEAREST or label not in self.labels:
            return general
        found = self._similarities(_windows(text.text, length))[1][:, self.labels == label].mean()
        return float(general + (np.median(usual) - found) / math.hypot(usual.std(), _LEAST_DEVIATION)) / 2

    def _own_similarities(self, length: int) -> np.ndarray:
        """How like each text is to its author's other works, if there are any."""
        tested, (_, common) = self._among_themselves(length)
        is_own = (self.labels[tested, None] == self.labels) & (self.works[tested, None] != self.works)
        has_any = is_own.any(axis=1)
        return common[has_any].mean(axis=1, where=is_own[has_any])


def _counts(text: str) -> Vector:
    return surface.words(_DIGIT.sub("0", text), sizes=(1,)).counts()


def _windows(text: str, length: int, most: int = MOST_WINDOWS) -> list[str]:
    """Evenly spaced."""
    count = max(1, min(most, len(text) // length))
    starts = (max(0, len(text) * (2 * place + 1) // (2 * count) - length // 2) for place in range(count))
    return [text[start : start + length] for start in starts]


def _nearest(similarities: np.ndarray, count: int) -> np.ndarray:
    return np.sort(similarities, axis=1)[:, -count:].mean(axis=1)
