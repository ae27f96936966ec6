"""Turn an integrated syntactic graph into one sparse vector, so that a dot product gives the similarity of two graphs.

The graph merges all dependency trees of a text, and has one shortest path from its root to each node. A path is
described by counts of *attributes*, such as the tags and relations along it. The similarity of two graphs (Gómez-Adorno
et al. 2016) is the sum, over the nodes that both have, of the cosine between their paths to that node.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from dtgrams.errors import SettingsError
from dtgrams.features.graphs.graph import ROOT, Graph, Node, Step, Synonyms
from dtgrams.features.vectors.ids import POSITION_MULTIPLIERS, Vector, hash_label, hash_labels
from dtgrams.trees import Parse

_SUFFIX_LETTERS = 3


@dataclass(frozen=True)
class FeatureSet:
    """How a graph is built, and which attributes its paths count besides tags and relations.

    Attributes:
        nodes: What names a word's node: `words`, `lemmas`, or the relations of its `dependents`.
        weighted: Whether an edge's weight depends on frequencies.
        counts_words: Whether a path counts its words.
        counts_spelling: Whether a path counts each word's sequence of vowels, set of vowels and suffix.
    """

    nodes: str
    weighted: bool
    counts_words: bool = False
    counts_spelling: bool = False


FEATURE_SETS = {
    "MorSyn": FeatureSet("words", weighted=False),
    "LemFreq": FeatureSet("lemmas", weighted=True),
    "LemFreqLexMor": FeatureSet("lemmas", weighted=True, counts_words=True),
    "LemFreqLexMorVocSuf": FeatureSet("lemmas", weighted=True, counts_words=True, counts_spelling=True),
    # This one is not in Gómez-Adorno et al. Its nodes have no words, so that the graphs of two languages share nodes.
    "Wordless": FeatureSet("dependents", weighted=True),
}


def feature_set_named(name: str) -> FeatureSet:
    """Return the feature set with this name, or raise `SettingsError` if there is none."""
    if name not in FEATURE_SETS:
        raise SettingsError(f"unknown feature set '{name}'; choose from {', '.join(FEATURE_SETS)}")
    return FEATURE_SETS[name]


def build_graph(parses: Iterable[Parse], feature_set_name: str, synonyms: Synonyms | None = None) -> Graph:
    """Merge the trees of one or more documents into a graph, in the way that a feature set prescribes."""
    feature_set = feature_set_named(feature_set_name)
    return Graph.of(parses, feature_set.nodes, feature_set.weighted, synonyms)


def path_vector(parses: Iterable[Parse], feature_set_name: str, synonyms: Synonyms | None = None) -> Vector:
    """Return the vector of the graph that merges these trees.

    It has the L2-normalised attribute counts of every path. An entry's id combines the attribute with the path's end
    node, so that a dot product compares only paths that end at the same node.
    """
    feature_set = feature_set_named(feature_set_name)
    steps = build_graph(parses, feature_set_name, synonyms).steps
    if not steps:
        return Vector(np.zeros(0, dtype=np.int64), np.zeros(0))

    node_hashes = np.array([_hash_node(node, feature_set.counts_words, feature_set.counts_spelling) for node in steps])
    node_ids = node_hashes[:, 0]
    relation_ids = hash_labels(f"relation {step.relation}" for step in steps.values())
    attribute_ids, node_attributes = _attribute_matrix(np.column_stack([node_hashes[:, 1:], relation_ids]))

    # Row `i` counts the attributes on the path to node `i`.
    counts = (_path_matrix(steps) @ node_attributes).tocoo()
    norms = np.sqrt(np.bincount(counts.row, weights=counts.data**2))
    ids = node_ids[counts.row] * POSITION_MULTIPLIERS[0] + attribute_ids[counts.col]
    return Vector(ids, counts.data / norms[counts.row])


def _attribute_matrix(ids_by_node: np.ndarray) -> tuple[np.ndarray, sparse.csr_matrix]:
    """Return the distinct attribute ids, and a (nodes, attributes) matrix with a 1 where a node has an attribute.

    `ids_by_node` has a row of attribute ids for each node.
    """
    attribute_ids, columns = np.unique(ids_by_node, return_inverse=True)
    row_starts = np.arange(0, ids_by_node.size + 1, ids_by_node.shape[1])
    return attribute_ids, sparse.csr_matrix((np.ones(ids_by_node.size), columns.ravel(), row_starts))


def _path_matrix(steps: Mapping[Node, Step]) -> sparse.csr_matrix:
    """Return a (nodes, nodes) matrix in which row `i` has a 1 for each node on the path to node `i`, but the root."""
    number_by_node = {node: number for number, node in enumerate([ROOT, *steps], start=-1)}
    heads = np.array([number_by_node[step.head] for step in steps.values()])

    # Climb all paths at once, one level at a time. A path drops out when it reaches the root, whose number is -1.
    rows = []
    columns = []
    paths = np.arange(len(heads))
    current_nodes = np.arange(len(heads))
    while len(paths):
        rows.append(paths)
        columns.append(current_nodes)
        next_nodes = heads[current_nodes]
        is_below_root = next_nodes >= 0
        paths = paths[is_below_root]
        current_nodes = next_nodes[is_below_root]

    all_rows = np.concatenate(rows)
    return sparse.csr_matrix((np.ones(len(all_rows)), (all_rows, np.concatenate(columns))))


@lru_cache(maxsize=200_000)
def _hash_node(node: Node, counts_words: bool, counts_spelling: bool) -> tuple[int, ...]:
    """Return the id of the node itself, followed by the ids of its attributes."""
    word, tag = node
    names = [f"node {word} {tag}", f"tag {tag}"]
    if counts_words:
        names.append(f"word {word}")
    if counts_spelling:
        # Decomposing separates a vowel from its accent.
        vowels = re.findall("[aeiouy]", unicodedata.normalize("NFD", word))
        names.append(f"vowels {''.join(vowels)}")
        names.append(f"vowel set {''.join(sorted(set(vowels)))}")
        names.append(f"suffix {word[-_SUFFIX_LETTERS:]}")
    return tuple(hash_label(name) for name in names)
