"""Run each of `explore`'s analyses on a counted corpus, and return its tables with what the page says about them.

A gram is one thing that the feature counts, such as a word. An `Item` is a text, or a sample of one, with its grams.
A group is the texts that share a value in the column that the user chose, by default an author's texts. `words` is how
many of the most frequent grams are used, and `culling` is the percentage of the texts that a gram must occur in.

An unknown text has no group. A work is a novel or other whole that texts are parts of. Zeta finds the grams that tell
two sets of groups, its sides, apart. Rolling attribution compares each group with a window that moves along one text.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtgrams.api.explore.counted_corpus import CountedCorpus, GroupNames
from dtgrams.errors import InputError, SettingsError
from dtgrams.exploration import trees
from dtgrams.exploration.items import Item
from dtgrams.exploration.rolling import default_window, known_texts_for, rolling_table
from dtgrams.exploration.space import FrequencySpace, principal_components
from dtgrams.exploration.zeta import zeta_markers
from dtgrams.methods.classifiers.distances import Distance
from dtgrams.report.citations import join_with_and
from dtgrams.report.grams.glosses import gloss

# A text is chosen for rolling attribution by default only if it is this many windows long.
_MIN_WINDOWS_IN_DEFAULT_TEXT = 3


class ClusteringResult(NamedTuple):
    """The results of `run_clustering`.

    Attributes:
        tables: The tables that show which texts are alike, by the table's name.
        consensus_description: What the consensus tree was built from, such as "10 trees, from the 100 to 1,000 most
            frequent features".
    """

    tables: dict[str, pd.DataFrame]
    consensus_description: str


class ZetaResult(NamedTuple):
    """Zeta's table, with each side's name, each side's number of segments, and the number of words in a segment."""

    table: pd.DataFrame
    sides: tuple[str, str]
    segments: tuple[int, int]
    words: int


class RollingResult(NamedTuple):
    """The table of rolling attribution, with the text's name and the number of words in a window."""

    table: pd.DataFrame
    text: str
    window: int


def run_clustering(
    corpus: CountedCorpus,
    items: list[Item],
    words: int,
    culling: float,
    distance: Distance,
    linkage: str,
    resamples: int,
    seed: int,
) -> ClusteringResult:
    """Compute the items' frequencies, distances, dendrogram, consensus tree and principal components.

    The consensus tree keeps the branches that most of many dendrograms share. Those use ten sizes of vocabulary, and
    each size is drawn with replacement `resamples` times, or used once as it is if `resamples` is 0. The table `groups`
    says how well each group's texts cluster together. It is left out if there is no group to judge.
    """
    # The consensus tree needs a larger vocabulary than `words`. Everything else uses only the first `words` columns.
    largest_vocabulary = trees.vocabulary_sizes(words)[-1]
    space = FrequencySpace(items, largest_vocabulary, culling, corpus.standardised_languages)
    all_frequencies, all_z_scores = space.frequencies_and_z_scores(items)
    frequencies = all_frequencies[:, :words]
    z_scores = all_z_scores[:, :words]
    grams = corpus.gram_names(space.ids[:words])
    distances = pairwise_distances(distance, frequencies, z_scores)

    sizes = trees.vocabulary_sizes(words, available=len(space.ids))
    resampled_trees = [
        trees.tree_for_vocabulary(all_frequencies, all_z_scores, ranks, distance, linkage)
        for ranks in trees.draw_vocabularies(sizes, resamples, seed)
    ]
    description = f"{len(resampled_trees):,} trees, from the {sizes[0]:,} to {sizes[-1]:,} most frequent features"
    if resamples:
        description += f", drawn with replacement (seed {seed})"

    dendrogram = trees.tree_table(trees.cluster(distances, linkage), items, "height")
    leaf_order = list(dendrogram.text.dropna())
    pca, loadings = principal_components(z_scores, items, grams)
    loadings.insert(1, "meaning", [gloss(corpus.feature, gram) for gram in grams])
    tables = {
        "frequencies": table_by_text(frequencies, items, grams),
        "dendrogram": dendrogram,
        "consensus": trees.tree_table(trees.consensus(resampled_trees), items, "support"),
        "distances": table_by_text(distances, items, [item.name for item in items]).loc[leaf_order, leaf_order],
        "pca": pca,
        "loadings": loadings,
    }
    groups = trees.groups_table(resampled_trees, items, distances)
    if len(groups):
        tables["groups"] = groups
    return ClusteringResult(tables, description)


def run_zeta(
    corpus: CountedCorpus, first: GroupNames, second: GroupNames | None, segment_words: int | None, culling: float
) -> ZetaResult:
    """Contrast the `first` groups with the `second` by Zeta, or with all other groups if `second` is None."""
    _require_texts(corpus, "Zeta")
    first_groups = corpus.find_groups(first)
    if second:
        second_groups = corpus.find_groups(second)
    else:
        second_groups = [group for group in corpus.groups_by_size() if group not in first_groups]
    if not second_groups or set(first_groups) & set(second_groups):
        raise SettingsError(f"Zeta needs two sides that have no {corpus.by} in common")

    first_items = [item for item in corpus.items if item.group in first_groups]
    second_items = [item for item in corpus.items if item.group in second_groups]
    markers = zeta_markers(first_items, second_items, segment_words, culling)
    grams = corpus.gram_names(markers.ids)
    table = pd.DataFrame(
        {
            "gram": grams,
            "meaning": [gloss(corpus.feature, gram) for gram in grams],
            "zeta": markers.first_shares - markers.second_shares,
            "share_first": markers.first_shares,
            "share_second": markers.second_shares,
        }
    )
    second_name = join_with_and(second_groups) if second or len(second_groups) == 1 else "the rest"
    return ZetaResult(table, (join_with_and(first_groups), second_name), markers.segment_counts, markers.segment_words)


def run_rolling(
    corpus: CountedCorpus, text: Item, window: int | None, words: int, culling: float, distance: Distance
) -> RollingResult:
    """Attribute each window of one of the corpus's texts, with the groups as the candidates."""
    _require_texts(corpus, "rolling attribution")
    window = window or default_window(text)
    known = known_texts_for(text, corpus.items)
    # If each language gets its own z-scores, known texts in other languages can be used too.
    across_languages = bool(corpus.standardised_languages)
    table = rolling_table(text, known, window, words, culling, distance, across_languages)
    return RollingResult(table, text.name, window)


def default_rolling_text(corpus: CountedCorpus) -> Item | None:
    """Return the longest unknown text, or else the longest text whose group has another work.

    The latter shows how rolling attribution does on a text whose answer is known. Its own work is not used as known
    text, so its group needs another. Return None if no such text is long enough.
    """
    unknown_and_long_first = sorted(corpus.items, key=lambda item: (bool(item.group), -item.words, item.name))
    for item in unknown_and_long_first:
        if item.words < _MIN_WINDOWS_IN_DEFAULT_TEXT * default_window(item):
            continue
        if item.group is None or any(other.group == item.group for other in known_texts_for(item, corpus.items)):
            return item
    return None


def pairwise_distances(distance: Distance, frequencies: np.ndarray, z_scores: np.ndarray) -> np.ndarray:
    """Return the square matrix of distances between texts, which are the rows of both matrices."""
    rows = distance.rows(frequencies, z_scores)
    distances = distance.between(rows, rows)
    # Rounding can leave a text's cosine distance from itself slightly above 0.
    np.fill_diagonal(distances, 0)
    return distances


def table_by_text(values: np.ndarray, items: Sequence[Item], columns: list[str]) -> pd.DataFrame:
    """Return a matrix that has a row for each item as a table that is indexed by the items' names."""
    return pd.DataFrame(values, index=pd.Index([item.name for item in items], name="text"), columns=columns)


def _require_texts(corpus: CountedCorpus, analysis: str) -> None:
    if corpus.is_table:
        raise InputError(f"{analysis} cuts texts into parts, which a table of frequencies does not allow")
