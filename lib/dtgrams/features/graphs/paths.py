"""A graph's shortest paths as one sparse vector, such that a dot product is the sum of path cosines."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from dtgrams.errors import SettingsError
from dtgrams.features.graphs.graph import ROOT, Graph, Node, Synonyms
from dtgrams.features.vectors.ids import PLACES, Vector, hash_of, hashes
from dtgrams.syntax.trees import Parse


@dataclass(frozen=True)
class FeatureSet:
    """How a graph is built, and what its paths count besides tags and relations."""

    nodes: str
    weighted: bool
    words: bool = False
    spelling: bool = False


FEATURE_SETS = {
    "MorSyn": FeatureSet("words", weighted=False),
    "LemFreq": FeatureSet("lemmas", weighted=True),
    "LemFreqLexMor": FeatureSet("lemmas", weighted=True, words=True),
    "LemFreqLexMorVocSuf": FeatureSet("lemmas", weighted=True, words=True, spelling=True),
    # Ours: a node is a tag with its dependents' relations, so that graphs of two languages share nodes.
    "Wordless": FeatureSet("dependents", weighted=True),
}


def feature_set_named(name: str) -> FeatureSet:
    if name not in FEATURE_SETS:
        raise SettingsError(f"unknown feature set '{name}'; choose from {', '.join(FEATURE_SETS)}")
    return FEATURE_SETS[name]


def graph_of(parses: Iterable[Parse], name: str, synonyms: Synonyms | None = None) -> Graph:
    feature_set = feature_set_named(name)
    return Graph.of(parses, feature_set.nodes, feature_set.weighted, synonyms)


def path_vector(parses: Iterable[Parse], name: str, synonyms: Synonyms | None = None) -> Vector:
    """Each path's counts at unit length, under ids that join its end node with what is counted."""
    feature_set, steps = feature_set_named(name), graph_of(parses, name, synonyms).steps
    if not steps:
        return Vector(np.zeros(0, dtype=np.int64), np.zeros(0))
    nodes = np.array([_node_ids(node, feature_set.words, feature_set.spelling) for node in steps])
    own = np.column_stack([nodes[:, 1:], hashes(f"relation {step.relation}" for step in steps.values())])
    counted, columns = np.unique(own, return_inverse=True)
    adds = sparse.csr_matrix((np.ones(own.size), columns.ravel(), np.arange(0, own.size + 1, own.shape[1])))
    paths = (_on_path(steps) @ adds).tocoo()
    lengths = np.sqrt(np.bincount(paths.row, paths.data**2))
    return Vector(nodes[paths.row, 0] * PLACES[0] + counted[paths.col], paths.data / lengths[paths.row])


def _on_path(steps: dict) -> sparse.csr_matrix:
    """A row for each path, with a 1 for each node on it."""
    numbers = {node: number for number, node in enumerate([ROOT, *steps], start=-1)}
    heads = np.array([numbers[step.head] for step in steps.values()])
    rows, columns = [np.arange(len(heads))], [np.arange(len(heads))]
    while (goes_on := heads[columns[-1]] >= 0).any():
        rows.append(rows[-1][goes_on])
        columns.append(heads[columns[-1]][goes_on])
    places = (np.concatenate(rows), np.concatenate(columns))
    return sparse.csr_matrix((np.ones(len(places[0])), places))


@lru_cache(maxsize=200_000)
def _node_ids(node: Node, words: bool, spelling: bool) -> tuple[int, ...]:
    """The node's own id, then the ids of what a path counts for it."""
    word, tag = node
    names = [f"node {word} {tag}", f"tag {tag}", *([f"word {word}"] if words else [])]
    if spelling:
        vowels = re.findall("[aeiouy]", unicodedata.normalize("NFD", word))
        names += [f"vowels {''.join(vowels)}", f"vowel set {''.join(sorted(set(vowels)))}", f"suffix {word[-3:]}"]
    return tuple(map(hash_of, names))
