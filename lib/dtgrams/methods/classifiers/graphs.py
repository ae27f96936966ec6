"""Attribution by the similarity of integrated syntactic graphs."""

from collections.abc import Callable, Sequence

import numpy as np

from dtgrams.document import Document
from dtgrams.errors import SettingsError
from dtgrams.features.graphs.paths import path_vector
from dtgrams.features.graphs.synonyms import wordnet_synonyms
from dtgrams.features.names import DEFAULT_FEATURE_SET
from dtgrams.features.vectors.ids import Vector
from dtgrams.features.vectors.products import dot_products
from dtgrams.methods.base import Attributor

# The documents that are merged into one graph.
Profile = Sequence[Document]
# Texts, profiles, feature set and WordNet folder in; a row of similarities for each text out.
Compare = Callable[[Sequence[Document], Sequence[Profile], str, str | None], np.ndarray]


def graph_vector(profile: Profile, feature_set: str, wordnet: str | None = None) -> Vector:
    def build() -> Vector:
        return path_vector(
            [each.trees for each in profile], feature_set, wordnet_synonyms(wordnet) if wordnet else None
        )

    return profile[0].once(("graph", feature_set, wordnet), build) if len(profile) == 1 else build()


def similarities(
    texts: Sequence[Document], profiles: Sequence[Profile], feature_set: str, wordnet: str | None = None
) -> np.ndarray:
    """Every text against every profile: the sum of path cosines over the end nodes that both graphs have."""
    left = [graph_vector([text], feature_set, wordnet) for text in texts]
    return dot_products(left, [graph_vector(profile, feature_set, wordnet) for profile in profiles])


def split_profiles(groups: Sequence[Profile], by: str) -> tuple[list[Profile], np.ndarray]:
    """The graphs to build for groups of known texts, and where each group's graphs start."""
    if by not in ("profile", "instance"):
        raise SettingsError(f"by must be 'profile' or 'instance', not '{by}'")
    if by == "profile":
        return list(groups), np.arange(len(groups))
    return [[each] for group in groups for each in group], np.cumsum([0, *map(len, groups)])[:-1]


class GraphClassifier(Attributor):
    """The author of the most similar graph: one for each author (`profile`) or each known text (`instance`).

    `wordnet` is a WordNet folder, and turns synonym expansion on.
    """

    def __init__(self, feature_set: str = DEFAULT_FEATURE_SET, by: str = "profile", wordnet: str | None = None) -> None:
        self.feature_set = feature_set
        self.by = by
        self.wordnet = wordnet

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        groups = [[documents[place] for place in np.flatnonzero(labels == label)] for label in range(labels.max() + 1)]
        profiles, self.starts_ = split_profiles(groups, self.by)
        self.vectors_ = [graph_vector(profile, self.feature_set, self.wordnet) for profile in profiles]

    def _scores(self, documents: list[Document]) -> np.ndarray:
        """On a logarithmic scale, where the gap between two candidates doesn't grow with the text's length."""
        vectors = [graph_vector([each], self.feature_set, self.wordnet) for each in documents]
        return np.log1p(np.maximum.reduceat(dot_products(vectors, self.vectors_), self.starts_, axis=1))
