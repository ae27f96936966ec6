"""Texts in different languages as vectors in one space. Most of their variance is the language, and it is removed."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from sklearn.preprocessing import normalize

from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.features.blocks import StyleBlock
from dtgrams.features.segments import evenly_spaced, number_keys, segment_texts, work_of
from dtgrams.features.vectors.ids import Vector
from dtgrams.methods.background.statistics import STYLE_SEGMENT_CHARS, LanguageStatistics, root_frequencies
from dtgrams.methods.base import means_by_label
from dtgrams.methods.reasons import Reason, strongest_reasons

# Each block's part in a vector's squared length. Any other block has 1.
WEIGHTS = {
    "general words": 6,
    "function words": 2,
    "function word pairs": 2,
    "function word triples": 1.5,
    "function word roles": 1.5,
    "function words in one sentence": 1.5,
    "repetition": 1.5,
    "word lengths": 0.5,
    "distances": 0.25,
}
GRAMS_PER_BLOCK = 400
# A gram that hardly varies in one language would otherwise swamp the rest.
DEVIATION_FLOOR = 0.3
# Whitening only damps directions in which an author varies many times more than in the average one.
WHITENING_FLOOR = 20
MOST_WHITENED = 1_000


class StyleSpace:
    """Standardises each language by its own statistics, over the grams that are widespread in all of them.

    Args:
        statistics: By language.
        blocks: The blocks to use, all by default.
        standardise: Whether to standardise.
    """

    def __init__(
        self,
        statistics: Mapping[str, LanguageStatistics],
        blocks: Sequence[str] | None = None,
        standardise: bool = True,
    ) -> None:
        self.statistics, names = statistics, blocks or next(iter(statistics.values())).blocks
        grams = {name: _widespread(name, list(statistics.values())) for name in names}
        self.grams = {name: ids for name, ids in grams.items() if len(ids)}
        if not self.grams:
            raise InputError("these texts are too short to have any pattern in common")
        self.scaling = {
            (language, name): _scaling(usual, name, ids) if standardise else (0, 1)
            for language, usual in statistics.items()
            for name, ids in self.grams.items()
        }
        self.directions, self.damping = np.zeros((0, sum(map(len, self.grams.values())))), np.zeros(0)

    def whiten_by(self, texts: Sequence[Document]) -> None:
        """Damp what differs between one author's texts: in one language the subject, and across two the language."""
        parts = segment_texts(texts, STYLE_SEGMENT_CHARS)[0]
        parts = [parts[at] for at in evenly_spaced(len(parts), MOST_WHITENED)]
        rows, labels = self._unwhitened(parts), number_keys([part.author or work_of(part) for part in parts])
        deviations = rows - means_by_label(rows, labels)[labels]
        variances, vectors = np.linalg.eigh(deviations @ deviations.T)
        kept = variances > 1e-9
        if not kept.any():
            return
        self.directions = (vectors[:, kept] / np.sqrt(variances[kept])).T @ deviations
        self.damping = 1 - (1 + variances[kept] * rows.shape[1] / (WHITENING_FLOOR * variances[kept].sum())) ** -0.5

    def rows(self, texts: Sequence[Document]) -> np.ndarray:
        """A unit vector for each text."""
        return normalize(self._whitened(self._unwhitened(texts)))

    def reasons(self, texts: Sequence[Document], weights: np.ndarray) -> Iterator[Reason]:
        """The grams with the greatest parts in the texts' mean row times `weights`."""
        rows = self._unwhitened(texts)
        lengths = np.linalg.norm(self._whitened(rows), axis=1, keepdims=True) + 1e-12
        parts, start = (rows / lengths).mean(axis=0) * self._whitened(weights), 0
        for name, ids in self.grams.items():
            for reason in strongest_reasons(StyleBlock(name), Vector(ids, parts[start : (start := start + len(ids))])):
                usual = {code: own.blocks[name].mean_share(reason.gram) for code, own in self.statistics.items()}
                yield reason._replace(usual=usual)

    def standardised(self, texts: Sequence[Document]) -> np.ndarray:
        """Before any scaling to unit length, so that a text far from what is usual stays far."""
        return np.hstack([rows * np.sqrt(weight / rows.shape[1]) for rows, weight in self._blocks(texts)])

    def _unwhitened(self, texts: Sequence[Document]) -> np.ndarray:
        return normalize(np.hstack([normalize(rows) * np.sqrt(weight) for rows, weight in self._blocks(texts)]))

    def _blocks(self, texts: Sequence[Document]) -> Iterator[tuple[np.ndarray, float]]:
        languages = np.array([str(text.language) for text in texts])
        for name, ids in self.grams.items():
            rows = root_frequencies(texts, name, ids)
            for language in set(languages.tolist()):
                mean, scale = self.scaling[language, name]
                rows[languages == language] = (rows[languages == language] - mean) / scale
            yield rows, WEIGHTS.get(name, 1)

    def _whitened(self, rows: np.ndarray) -> np.ndarray:
        return rows - (rows @ self.directions.T * self.damping) @ self.directions


def _widespread(block: str, statistics: list[LanguageStatistics]) -> np.ndarray:
    """The grams that most texts have in the language where they are rarest."""
    own = [each.blocks[block] for each in statistics]
    grams = np.array(own[0].grams, dtype=np.int64)
    shares = np.min([each.at("shares", grams) for each in own], axis=0)
    best = np.argsort(-shares, kind="stable")[:GRAMS_PER_BLOCK]
    return np.sort(grams[best[shares[best] > 0]])


def _scaling(usual: LanguageStatistics, block: str, grams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    own = usual.blocks[block]
    deviations = own.at("deviations", grams)
    return own.at("means", grams), deviations + DEVIATION_FLOOR * deviations.mean() + 1e-12
