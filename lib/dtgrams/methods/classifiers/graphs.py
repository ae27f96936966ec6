"""Attribution by the similarity of integrated syntactic graphs (Gómez-Adorno et al. 2016).

Such a graph merges the dependency trees of all the sentences in one or more texts. It is described by the shortest path
from its root to each node, and those paths are stored as one sparse vector. A feature set says what the nodes are and
what is counted along a path.
"""

from collections.abc import Callable, Sequence

import numpy as np

from dtgrams.document import Document
from dtgrams.errors import SettingsError
from dtgrams.features.graphs.paths import path_vector
from dtgrams.features.graphs.synonyms import wordnet_synonyms
from dtgrams.features.names import DEFAULT_FEATURE_SET
from dtgrams.features.vectors.ids import Vector
from dtgrams.features.vectors.products import dot_products
from dtgrams.methods.base import Attributor, group_by_label

# The documents that are merged into one graph.
Profile = Sequence[Document]
# A function with the parameters and the result of `similarities`, such as one that does the work on Spark.
Compare = Callable[[Sequence[Document], Sequence[Profile], str, str | None], np.ndarray]


def graph_vector(profile: Profile, feature_set: str, wordnet: str | None = None) -> Vector:
    """Return the path vector of the graph of some parsed texts. With a WordNet folder, synonyms are added as nodes."""

    def build() -> Vector:
        parses = [document.trees for document in profile]
        synonyms = wordnet_synonyms(wordnet) if wordnet else None
        return path_vector(parses, feature_set, synonyms)

    if len(profile) == 1:
        return profile[0].once(("graph", feature_set, wordnet), build)
    return build()


def similarities(
    texts: Sequence[Document], profiles: Sequence[Profile], feature_set: str, wordnet: str | None = None
) -> np.ndarray:
    """Return the similarity of each text's graph (rows) to each profile's graph (columns).

    The similarity is a sum over the nodes that both graphs have, of the cosine between their two paths to that node.
    """
    text_vectors = [graph_vector([text], feature_set, wordnet) for text in texts]
    profile_vectors = [graph_vector(profile, feature_set, wordnet) for profile in profiles]
    return dot_products(text_vectors, profile_vectors)


def split_profiles(texts_by_author: Sequence[Profile], by: str) -> tuple[list[Profile], np.ndarray]:
    """Return the profiles to build graphs of, and the index of each author's first profile.

    If `by` is "profile", all of an author's texts make one graph. If it is "instance", each text makes one.
    """
    if by == "profile":
        return list(texts_by_author), np.arange(len(texts_by_author))
    if by == "instance":
        profiles: list[Profile] = [[text] for texts in texts_by_author for text in texts]
        counts = [len(texts) for texts in texts_by_author]
        return profiles, np.cumsum([0, *counts])[:-1]
    raise SettingsError(f"by must be 'profile' or 'instance', not '{by}'")


class GraphClassifier(Attributor):
    """Attributes texts by the similarity of integrated syntactic graphs (Gómez-Adorno et al. 2016).

    The dependency trees of a text are merged into one graph, and graphs are compared by their shortest paths. The
    author of the most similar known graph wins. All texts must be parsed first; see `Parser`.

    Args:
        feature_set: What the nodes are and what a path counts. `MorSyn` has words as nodes, and counts tags and
            relations. `LemFreq` has lemmas instead, and weights the edges by frequency. `LemFreqLexMor` also counts the
            lemmas on a path, and `LemFreqLexMorVocSuf` (the default) their vowels and suffixes too. `Wordless` is like
            `LemFreq`, but names each node by the relations of its dependents.
        by: `profile` to build one graph of all of an author's texts, or `instance` to build one for each known text.
        wordnet: A WordNet folder. If it is given, each word's synonyms are added to the graph.

    Attributes:
        classes_: The candidates' names, sorted.
        vectors_: The path vector of each known graph, ordered by candidate.
        starts_: The index in `vectors_` of each candidate's first graph.

    Examples:
        >>> texts = ["The old cat sleeps in the garden.", "We quickly sold our house.", "The cat eats in the garden."]
        >>> *known, unknown = dtgrams.Parser(models="compact", language="en").transform(texts)
        >>> dtgrams.GraphClassifier().fit(known, ["ann", "bob"]).predict([unknown]).tolist()
        ['ann']
    """

    def __init__(self, feature_set: str = DEFAULT_FEATURE_SET, by: str = "profile", wordnet: str | None = None) -> None:
        self.feature_set = feature_set
        self.by = by
        self.wordnet = wordnet

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        profiles, self.starts_ = split_profiles(group_by_label(documents, labels), self.by)
        self.vectors_ = [graph_vector(profile, self.feature_set, self.wordnet) for profile in profiles]

    def _scores(self, documents: list[Document]) -> np.ndarray:
        vectors = [graph_vector([document], self.feature_set, self.wordnet) for document in documents]
        graph_similarities = dot_products(vectors, self.vectors_)
        best_of_each_candidate = np.maximum.reduceat(graph_similarities, self.starts_, axis=1)
        # On a logarithmic scale, the gap between two candidates does not grow with the text's length.
        return np.log1p(best_of_each_candidate)
