"""Learning from many authors how one author's texts vary, for the shipped reference and for a lake's export."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from dtgrams.document import Document
from dtgrams.features.segments import segment_texts
from dtgrams.methods.background.selection import group_by_language
from dtgrams.methods.background.statistics import STYLE_SEGMENT_CHARS, LanguageStatistics, author_labels, statistics_of
from dtgrams.methods.background.style_space import StyleSpace, within_author_residuals
from dtgrams.methods.background.variation import TEXTS_PER_DIRECTION, BlockVariation, Variation
from dtgrams.methods.base import means_by_label

MAX_RANK = 100
# This is more than a `StyleSpace` uses, because the space of each pair of languages chooses different grams.
_MAX_GRAMS_PER_BLOCK = 700
# A gram's weight is 1 plus this many times the ratio of its between-author variance to its within-author variance.
_WEIGHT_SLOPE = 5
_MAX_WEIGHT = 4


def common_grams(languages: Sequence[LanguageStatistics]) -> dict[str, np.ndarray]:
    """Return the ids of each block's grams that are most widespread on average over the languages."""
    grams = {}
    for name in languages[0].blocks:
        blocks = [language.blocks[name] for language in languages]
        ids = np.array(sorted({gram for block in blocks for gram in block.grams}), dtype=np.int64)
        shares = np.sum([block.values_of("shares", ids) for block in blocks], axis=0)
        if len(ids):
            grams[name] = np.sort(ids[np.argsort(-shares, kind="stable")[:_MAX_GRAMS_PER_BLOCK]])
    return grams


def learn_variation(
    corpora: Sequence[tuple[Sequence[Document], float]],
    grams: Mapping[str, np.ndarray],
    further_differences: np.ndarray | None = None,
) -> Variation | None:
    """Learn a weight for each gram, and the within-author covariance. Return None if too few authors have two texts.

    A gram's weight grows from 1 with the ratio of its variance between authors to that within an author's texts.

    Args:
        corpora: Parsed texts, each list with its weight in the result. Each language of each corpus is standardised by
            itself, so that no difference between corpora or languages is taken for one between authors.
        grams: The ids of each block's grams.
        further_differences: Vectors, as rows, whose directions say nothing about the author either. They are added to
            the covariance at the length that they have.
    """
    residuals = []
    between_authors = np.zeros(sum(map(len, grams.values())))
    text_count = 0
    for texts, weight in corpora:
        segments, _ = segment_texts(texts, STYLE_SEGMENT_CHARS)
        statistics = {language: statistics_of(own) for language, own in group_by_language(segments).items()}
        rows = StyleSpace(statistics, grams).standardised_rows(segments)
        labels = author_labels(segments)
        counts = np.bincount(labels)
        has_several = counts > 1
        if has_several.sum() < 2:
            continue
        residuals.append(within_author_residuals(rows, labels) * np.sqrt(weight / np.sum(counts - 1)))
        # The authors' means also differ by chance, the more so the fewer texts they have.
        by_chance = np.sum(residuals[-1] ** 2, axis=0) * np.mean(1 / counts[has_several])
        between_authors += weight * means_by_label(rows, labels)[has_several].var(axis=0, ddof=1) - by_chance
        text_count += int(counts[has_several].sum())
    rank = min(MAX_RANK, text_count // TEXTS_PER_DIRECTION)
    if not rank:
        return None

    all_residuals = np.vstack(residuals)
    within_authors = np.sum(all_residuals**2, axis=0) + 1e-12
    weights = np.clip(1 + _WEIGHT_SLOPE * between_authors / within_authors, 1, _MAX_WEIGHT)
    all_residuals *= weights
    _, singular_values, directions = randomized_svd(all_residuals, rank, random_state=0)
    factor = singular_values[:, None] * directions / (np.linalg.norm(all_residuals) + 1e-12)
    if further_differences is not None:
        lengths = np.linalg.norm(further_differences, axis=1, keepdims=True)
        factor = np.vstack([factor, normalize(further_differences * weights) * lengths])

    blocks = {}
    start = 0
    for name, ids in grams.items():
        columns = slice(start, start + len(ids))
        blocks[name] = BlockVariation.of(ids, weights[columns], factor[:, columns])
        start = columns.stop
    return Variation(text_count, len(factor), blocks)
